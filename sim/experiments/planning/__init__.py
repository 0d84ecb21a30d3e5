"""The search for a decision."""
