"""Batch statistics on spot checks: audits of a live model, and fits of how labels change."""

from sim.estimation.auditing import audit
from sim.estimation.fitting import fit
from sim.estimation.sheets import Design

__all__ = ["Design", "audit", "fit"]
