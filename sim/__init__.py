"""snapshot-sim."""
