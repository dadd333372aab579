"""Predictive bands along a covariate, with the data on top."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.models import LayoutDOM, LogScale
from bokeh.plotting import figure
from numpy.typing import ArrayLike

from workflow.errors import DataError, WorkflowError
from workflow.plot.cells import Cells, by_group, read_cells
from workflow.plot.panels import Panels
from workflow.plot.style import DATA_COLOR, MODEL_COLOR, band_masses, band_names, shades
from workflow.stats.arrays import Floats
from workflow.stats.predictive_checks import Bands, dots_to_draw, medians, regression_bands
from workflow.steps.quantities.recipes import derived_variables
from workflow.steps.tables import listed
from workflow.steps.trees import Fit, as_tree, variables

Column = str | ArrayLike
# With no more values of x than this, a ribbon would suggest predictions between them.
FEW_VALUES = 3
MANY_DOTS = 300

_TITLES = {
    "posterior_predictive": "Posterior predictive regression",
    "prior_predictive": "Prior predictive regression",
    "predictions": "Predictions",
}


def predictive_regression(
    fit: Fit,
    x: Column | None = None,
    *,
    residuals: bool = False,
    by: Column | None = None,
    outcome: str | None = None,
    group: str | None = None,
    data: ArrayLike | None = None,
    percentiles: Sequence[float] = (95, 80, 50),
    color: str = MODEL_COLOR,
    data_color: str = DATA_COLOR,
    p: figure | None = None,
    **figure_options: Any,
) -> LayoutDOM:
    """Central bands of the replicates at each x, their median, and the data.

    Args:
        x: A data variable's name, or its values; by default the only one that fits the outcome.
        residuals: Subtract each observation's own predictive median from it and from its replicates.
        by: A data variable's name, or its values. Each value gets a panel.
        group: By default `predictions` if the tree has them, with the fitted data on top.
        data: The outcome at each x, in place of the observed values.
    """
    tree, masses = as_tree(fit), band_masses(percentiles)
    if group is None and variables(tree, "predictions") and not (residuals and data is None):
        group = "predictions"
    cells = read_cells(tree, outcome, group, data)
    name, group = cells.replicates.outcome, cells.replicates.group
    if residuals and cells.replicates.observed is None:
        raise DataError(f"residuals need the observed {name} at each x; give the values as data=")
    x = _only_covariate(cells) if x is None else x
    along, parts = _numbers(cells, x), by_group(cells, by)
    fitted = _fitted_data(tree, name, x, by) if group == "predictions" and data is None else {}

    panels = Panels(len(parts), p, figure_options)
    for title, part, own in parts:
        panel = panels.add(
            {
                "title": title or ("Residuals" if residuals else _TITLES[group]),
                "x_axis_label": x if isinstance(x, str) else getattr(x, "name", None) or "x",
                "y_axis_label": f"{name} minus predictive median" if residuals else name,
            }
        )
        if residuals and isinstance(panel.y_scale, LogScale):
            raise WorkflowError("residuals can be negative, so their axis cannot be logarithmic")
        centres = medians(part.values) if residuals else np.zeros(part.values.shape[1])
        bands = regression_bands(along[own], part.values, centres, masses)
        dots = fitted.get(title) if part.observed is None else (along[own], part.observed - centres)
        panels.notes += part.notes
        if isinstance(panel.y_scale, LogScale) and min(bands.lower.min(), dots[1].min() if dots else 1) <= 0:
            panels.notes.append("Values of 0 or less lie off the log axis.")
            bands = bands.positive()
        _draw_bands(panel, bands, masses, color)
        if dots:
            panels.notes += _draw_data(panel, dots[0], dots[1], data_color)
    return panels.finish(share="xy")


def _only_covariate(cells: Cells) -> str:
    if len(names := cells.covariates()) != 1:
        advice = f"name one of {listed(names)}" if names else "give an array of values"
        raise WorkflowError(f"say what to plot {cells.replicates.outcome} against, as x=: {advice}")
    return names[0]


def _numbers(cells: Cells, x: Column) -> Floats:
    values = cells.values_of(x, "x")
    if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
        raise DataError("x must hold a finite number for each observation; for categories, use by=")
    return values.astype(float)


def _fitted_data(tree: Any, name: str, x: Column, by: Column | None) -> dict[str, tuple[Floats, Floats]]:
    """The points of the fit by panel. Arrays in place of names describe only the new data, so give none."""
    named = isinstance(x, str) and (by is None or isinstance(by, str))
    if not named or name not in derived_variables(tree, "posterior_predictive"):
        return {}
    cells = read_cells(tree, name, "posterior_predictive", None)
    along = _numbers(cells, x)
    parts = by_group(cells, by)
    return {title: (along[own], part.observed) for title, part, own in parts if part.observed is not None}


def _draw_bands(p: figure, bands: Bands, masses: list[float], color: str) -> None:
    is_ribbon = len(bands.at) > FEW_VALUES
    for mass, shade, lower, upper in zip(
        masses, shades(color, len(masses)), bands.lower, bands.upper, strict=True
    ):
        if is_ribbon:
            p.varea(x=bands.at, y1=lower, y2=upper, fill_color=shade, **band_names(mass))
        else:
            p.segment(bands.at, lower, bands.at, upper, color=shade, line_width=18, **band_names(mass))
    style: dict[str, Any] = {"line_color": color, "line_width": 2, "legend_label": "median", "name": "median"}
    if is_ribbon:
        p.line(x=bands.at, y=bands.median, line_join="bevel", **style)
    else:
        p.scatter(x=bands.at, y=bands.median, marker="dash", size=18, **style)


def _draw_data(p: figure, x: Floats, y: Floats, color: str) -> list[str]:
    shown = dots_to_draw(x, y)
    size, alpha = (2.5, 0.5) if len(shown) > MANY_DOTS else (5, 0.85)
    p.scatter(
        x[shown],
        y[shown],
        size=size,
        alpha=alpha,
        color=color,
        line_width=0,
        legend_label="data",
        name="data",
    )
    note = f"Of {len(x):,} points, {len(shown):,} are drawn: an even choice, and the strays."
    return [note] if len(shown) < len(x) else []
