"""Simulation-based calibration: draw from the prior, simulate, fit, rank."""

from workflow.steps.sbc.calibrate import sbc
from workflow.steps.sbc.result import Sbc

__all__ = ["Sbc", "sbc"]
