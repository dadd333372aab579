"""The predictive ECDF: bands of replicated data sets, with the data on top."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import iqplot
import numpy as np
import pandas as pd
from bokeh.models import LayoutDOM, LogScale
from bokeh.plotting import figure
from numpy.typing import ArrayLike

from workflow.errors import WorkflowError
from workflow.plot.cells import by_group, read_cells
from workflow.plot.panels import Panels
from workflow.plot.style import (
    DATA_COLOR,
    MODEL_COLOR,
    band_masses,
    band_names,
    shades,
    tick_whole_numbers,
    zoom_to,
)
from workflow.stats.arrays import Floats
from workflow.stats.ecdf import (
    MAX_POINTS,
    Curves,
    OrderStatistics,
    evenly_spaced,
    order_statistics,
    staircase,
)
from workflow.stats.predictive_checks import shared_bulk, thinned
from workflow.steps.compare import check_named
from workflow.steps.replicates import Replicates
from workflow.steps.trees import Fit

Difference = Literal["ecdf", "iecdf"] | None

# The panels share this many steps, so that a grid stays a small file.
GRID_POINTS = 8000

_TITLES = {
    "posterior_predictive": "Posterior predictive check",
    "prior_predictive": "Prior predictive check",
    "predictions": "Predictions",
}


def predictive_ecdf(
    fit: Fit | Mapping[str, Fit],
    *,
    by: str | ArrayLike | None = None,
    outcome: str | None = None,
    group: str | None = None,
    data: ArrayLike | None = None,
    diff: Difference = None,
    percentiles: Sequence[float] = (95, 80, 50),
    color: str = MODEL_COLOR,
    data_color: str = DATA_COLOR,
    p: figure | None = None,
    **figure_options: Any,
) -> LayoutDOM:
    """Central bands of the replicates' ECDFs, their median, and the data's ECDF.

    A dict of fits gives a panel for each, and so does each value of `by`, a data variable's name or values.
    `group` is the first that the tree holds of posterior_predictive, prior_predictive and predictions.
    `diff="ecdf"` subtracts the median ECDF at each value, and `diff="iecdf"` the median value at each height.
    The plot goes on the figure `p`, or on a new one made with `figure_options`, such as x_axis_type="log".
    """
    masses = band_masses(percentiles)
    fits = _by_name(fit)
    parts = [
        (", ".join(filter(None, [name, level])), part)
        for name, each in fits.items()
        for level, part, _ in by_group(read_cells(each, outcome, group, data), by)
    ]
    panels = Panels(len(parts), p, figure_options, columns=len(parts) // len(fits) if by is not None else 0)
    spans, may_zoom = [], p is None and diff != "iecdf" and "x_range" not in figure_options
    for title, replicates in parts:
        panel = panels.add(_labels(replicates, diff) | ({"title": title} if title else {}))
        ordered = order_statistics(replicates.values, replicates.observed, masses)
        panels.notes += _draw(
            panel, replicates, ordered, masses, diff, color, data_color, GRID_POINTS // len(parts)
        )
        spans.append(ordered)
        if isinstance(panel.x_scale, LogScale):
            may_zoom = False
        elif replicates.discrete and p is None:
            tick_whole_numbers(panel)
    if may_zoom and (bulk := shared_bulk(spans)):
        zoom_to(panels.figures[0], *bulk)
        low, high = min(each.smaller.min() for each in spans), max(each.larger.max() for each in spans)
        panels.notes.append(f"The bands run past the frame, from {low:.3g} to {high:.3g}.")
    return panels.finish(share="xy")


def _by_name(fit: Any) -> dict[str, Fit]:
    # A tree is a mapping too.
    if hasattr(fit, "attrs") or not isinstance(fit, Mapping):
        return {"": fit}
    check_named(fit)
    return {str(name): each for name, each in fit.items()}


def _draw(
    p: figure,
    replicates: Replicates,
    ordered: OrderStatistics,
    masses: list[float],
    diff: Difference,
    color: str,
    data_color: str,
    points: int,
) -> list[str]:
    """Draw one panel, and give the notes for its caption."""
    log_x, log_y = isinstance(p.x_scale, LogScale), isinstance(p.y_scale, LogScale)
    if (diff == "iecdf" and log_x) or (diff == "ecdf" and log_y):
        raise WorkflowError(f"diff={diff!r} gives negative differences, so their axis cannot be logarithmic")

    curves = ordered.inverse_ecdf() if diff == "iecdf" else ordered.ecdf(log_x=log_x)
    if len(curves.at) == 0:
        needed = "positive values for a log axis" if log_x else "finite values"
        raise WorkflowError(f"{replicates.outcome} has no {needed}, so there is nothing to plot")
    curves = thinned(curves, points)
    if diff:
        curves = curves.minus_median()
    # A log axis cannot show zero, so the bands stop at half the smallest step.
    floor = 0.5 / len(ordered.median) if log_y else -np.inf

    _draw_bands(p, curves, masses, color, floor, sideways=diff == "iecdf")
    if diff and curves.data is not None:
        _draw_steps(p, curves.at, curves.data, "data", data_color, floor, sideways=diff == "iecdf")
    elif ordered.data is not None:
        _draw_data_ecdf(p, ordered.data, data_color, min(points, MAX_POINTS))

    notes = list(replicates.notes)
    if log_x and (ordered.smaller.min() <= 0 or (ordered.data is not None and ordered.data[0] <= 0)):
        notes.append("Values of 0 or less count, but lie off the log axis.")
    return notes


def _labels(replicates: Replicates, diff: Difference) -> dict[str, Any]:
    name = replicates.outcome
    axes = {
        None: (name, "ECDF"),
        "ecdf": (name, "ECDF minus median"),
        "iecdf": (f"{name} minus median", "ECDF"),
    }
    if diff not in axes:
        raise WorkflowError(f"diff must be None, 'ecdf' or 'iecdf', but got {diff!r}")
    return {"title": _TITLES[replicates.group], "x_axis_label": axes[diff][0], "y_axis_label": axes[diff][1]}


def _draw_bands(
    p: figure, curves: Curves, masses: list[float], color: str, floor: float, sideways: bool
) -> None:
    # An infinite edge would leave a gap, so it is drawn as far out as anything finite reaches.
    edges = np.concatenate([curves.lower.ravel(), curves.upper.ravel(), curves.median])
    finite = edges[np.isfinite(edges)]
    limits = max(floor, finite.min()), finite.max()
    for mass, shade, lower, upper in zip(
        masses, shades(color, len(masses)), curves.lower, curves.upper, strict=True
    ):
        at, low = staircase(curves.at, np.clip(lower, *limits))
        _, high = staircase(curves.at, np.clip(upper, *limits))
        style: dict[str, Any] = {"fill_color": shade, **band_names(mass)}
        if sideways:
            p.harea(y=at, x1=low, x2=high, **style)
        else:
            p.varea(x=at, y1=low, y2=high, **style)
    _draw_steps(p, curves.at, curves.median, "median", color, floor, sideways)


def _draw_steps(
    p: figure, at: Floats, values: Floats, name: str, color: str, floor: float, sideways: bool
) -> None:
    corners = staircase(at, np.maximum(values, floor))
    x, y = corners[::-1] if sideways else corners
    p.line(x=x, y=y, line_color=color, line_width=2, line_join="bevel", legend_label=name, name=name)


def _draw_data_ecdf(p: figure, ordered: Floats, color: str, points: int) -> None:
    # Evenly spaced order statistics have the same ECDF, to well within a pixel.
    shown = pd.DataFrame({"value": ordered[evenly_spaced(len(ordered), points)]})
    style: dict[str, Any] = {
        "line_color": color,
        "line_join": "bevel",
        "legend_label": "data",
        "name": "data",
    }
    iqplot.ecdf(shown, q="value", p=p, style="staircase", line_kwargs=style)
