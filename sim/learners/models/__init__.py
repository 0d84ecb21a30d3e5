"""Adapters that make a learner of a model from another library."""
