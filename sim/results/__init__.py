"""Runs and studies: plain data."""
