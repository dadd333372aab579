"""Plots of the draws of parameters."""

from workflow.plot.posterior.chains import rank, trace
from workflow.plot.posterior.marginals import intervals, marginal_ecdf
from workflow.plot.posterior.pairs import corner
from workflow.plot.posterior.parallel import parallel_coordinates

__all__ = ["corner", "intervals", "marginal_ecdf", "parallel_coordinates", "rank", "trace"]
