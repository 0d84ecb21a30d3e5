"""Every claim of the two papers and of this package's extensions, checked by experiment."""

from sim.experiments.paper.verification.running import verify

__all__ = ["verify"]
