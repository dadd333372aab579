"""How each run of sequential Monte Carlo went from the prior to the posterior."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from bokeh.models import LayoutDOM
from bokeh.plotting import figure

from workflow.errors import WorkflowError
from workflow.plot.panels import Panels
from workflow.plot.style import SERIES_COLORS, tick_whole_numbers
from workflow.steps.methods.checks import SMC_STAGES
from workflow.steps.trees import Fit, as_tree, axis_labels, variables

_LABELS = {
    "temperature": "temperature",
    "ess": "ESS of the weights",
    "acceptance": "share of moves accepted",
    "moves": "moves of each particle",
    "distinct": "distinct particles",
    "ancestors": "surviving prior draws",
    "log_mean_weight": "gain in log evidence",
}


def smc_history(
    fit: Fit,
    quantities: str | Sequence[str] = ("temperature", "ess", "acceptance", "ancestors"),
    *,
    p: figure | None = None,
    **figure_options: Any,
) -> LayoutDOM:
    """A panel for each of `quantities` of the fit's `smc_stages`, with a line for each run."""
    if not (stages := variables(as_tree(fit), SMC_STAGES)):
        raise WorkflowError('this fit has no SMC history; sample with method="smc"')
    names = [quantities] if isinstance(quantities, str) else list(quantities)
    if not names or not set(names) <= _LABELS.keys():
        raise WorkflowError(f"choose quantities from {', '.join(_LABELS)}, not {quantities!r}")
    panels = Panels(len(names), p, figure_options)
    for name in names:
        scale = "log" if name == "temperature" else "linear"
        panel = panels.add({"x_axis_label": "stage", "y_axis_label": _LABELS[name], "y_axis_type": scale})
        history = stages[name].transpose("chain", "stage")
        for chain, values, color in zip(axis_labels(history, "chain"), history.values, cycle(SERIES_COLORS)):
            reached = ~np.isnan(values)
            points, label = (history["stage"].values[reached], values[reached]), f"chain {chain}"
            panel.line(*points, color=color, line_width=1.5, legend_label=label, name=label)
            panel.scatter(*points, color=color, size=4, legend_label=label)
        if p is None:
            tick_whole_numbers(panel)
            if name not in ("temperature", "log_mean_weight") and "y_range" not in figure_options:
                panel.y_range.update(start=0)
    return panels.finish(share="x")
