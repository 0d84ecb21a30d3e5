"""Streams, the adversaries that make them, and logs read as streams."""

from sim.streams.stream import Adversary, Stream

__all__ = ["Adversary", "Stream"]
