"""Bokeh figures. Their numbers are computed elsewhere."""

from workflow.plot.calibration import loo_pit, sbc_ecdf, sbc_histogram, sbc_shrinkage
from workflow.plot.comparison import compare, pareto_k
from workflow.plot.discrete import binary_calibration, rootogram
from workflow.plot.ecdf import predictive_ecdf
from workflow.plot.page import save
from workflow.plot.posterior import corner, intervals, marginal_ecdf, parallel_coordinates, rank, trace
from workflow.plot.regression import predictive_regression
from workflow.plot.smc import smc_history
from workflow.plot.statistic import predictive_statistic

__all__ = [
    "binary_calibration",
    "compare",
    "corner",
    "intervals",
    "loo_pit",
    "marginal_ecdf",
    "parallel_coordinates",
    "pareto_k",
    "predictive_ecdf",
    "predictive_regression",
    "predictive_statistic",
    "rank",
    "rootogram",
    "save",
    "sbc_ecdf",
    "sbc_histogram",
    "sbc_shrinkage",
    "smc_history",
    "trace",
]
