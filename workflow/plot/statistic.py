"""A statistic of the data, among those of the replicates."""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh.plotting import figure
from numpy.typing import ArrayLike

from workflow.errors import WorkflowError
from workflow.plot.style import DATA_COLOR, MODEL_COLOR, add_caption, figure_for, shades
from workflow.stats.predictive_checks import histogram_edges
from workflow.steps.pvalue import statistics
from workflow.steps.trees import Fit


def predictive_statistic(
    fit: Fit,
    statistic: Callable[..., Any],
    *,
    outcome: str | None = None,
    group: str | None = None,
    data: ArrayLike | None = None,
    mid: bool = False,
    color: str = MODEL_COLOR,
    data_color: str = DATA_COLOR,
    p: figure | None = None,
    **figure_options: Any,
) -> figure:
    """A histogram of the replicates' statistic, the data's as a line, and `predictive_pvalue`."""
    found = statistics(fit, statistic, outcome, group, data)
    p_value, of_data, of_replicates = found.p_value(mid), found.of_data[0], found.of_replicates
    finite = of_replicates[np.isfinite(of_replicates)]
    if not (len(finite) and np.isfinite(of_data)):
        raise WorkflowError("the statistic is infinite for the data or for every replicate; choose another")

    name = getattr(statistic, "__name__", "<lambda>").replace("<lambda>", "statistic")
    verdict = f"= {p_value:.3g}" if p_value else f"< {1 / len(of_replicates):.2g}"
    title = f"Predictive check of {name}: {'mid ' * mid}p {verdict}"
    p = figure_for(p, {"title": title, "x_axis_label": name, "y_axis_label": "replicates"}, figure_options)
    counts, edges = np.histogram(finite, histogram_edges(finite))
    p.quad(
        left=edges[:-1],
        right=edges[1:],
        bottom=0,
        top=counts.tolist(),
        fill_color=shades(color, 1)[0],
        line_color="white",
        legend_label="replicates",
        name="replicates",
    )
    line: dict[str, Any] = {"line_color": data_color, "line_width": 3, "legend_label": "data", "name": "data"}
    p.line(x=[of_data, of_data], y=[0, 1.05 * counts.max()], **line)
    notes = [f"p is the share of the {len(of_replicates):,} replicates at or above {of_data:.4g}."]
    if mid:
        notes.append("A tie counts as a half.")
    if outside := len(of_replicates) - counts.sum():
        notes.append(f"Replicates far beyond the frame: {outside:,}.")
    add_caption(p, notes)
    return p
