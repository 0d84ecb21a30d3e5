"""Replicates, comparisons and sweeps, where they run, and their store."""
