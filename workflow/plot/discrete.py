"""Predictive checks for counts and for 0/1 outcomes, where an ECDF shows little."""

from typing import Any

import numpy as np
from bokeh.plotting import figure
from numpy.typing import ArrayLike

from workflow.engines.interface import check_whole
from workflow.errors import DataError, WorkflowError
from workflow.plot.style import (
    DATA_COLOR,
    GUIDE_COLOR,
    MODEL_COLOR,
    add_caption,
    band_masses,
    band_names,
    figure_for,
    shades,
    tick_whole_numbers,
)
from workflow.stats.arrays import Floats
from workflow.stats.predictive_checks import count_frequencies, reliability
from workflow.steps.replicates import Replicates, read_replicates
from workflow.steps.trees import Fit

OBSERVATIONS_PER_BIN, MIN_BINS, MAX_BINS = 20, 3, 10
NOTABLE_SHARE = 0.001


def rootogram(
    fit: Fit,
    *,
    hanging: bool = False,
    max_count: int | None = None,
    outcome: str | None = None,
    group: str | None = None,
    data: ArrayLike | None = None,
    percentile: float = 90,
    color: str = MODEL_COLOR,
    data_color: str = DATA_COLOR,
    p: figure | None = None,
    **figure_options: Any,
) -> figure:
    """The square root of how often each count occurs, in the data and in the replicates.

    With `hanging`, the data's bars hang from the expected values, and should end near zero.
    """
    (mass,) = band_masses([percentile])
    if max_count is not None:
        check_whole("max_count", max_count, 0)
    replicates = read_replicates(fit, outcome, group, data)
    name, observed = replicates.outcome, _observed(replicates)
    if not all(np.array_equal(each, np.round(each)) for each in (observed, replicates.values[0])):
        raise DataError(f"a rootogram is for counts, and {name} is not whole; use predictive_ecdf()")
    found = count_frequencies(replicates.values, observed, mass, max_count)
    at, expected, seen = found.bands.at, np.sqrt(found.expected), np.sqrt(found.observed)
    lower, upper = np.sqrt(found.bands.lower[0]), np.sqrt(found.bands.upper[0])
    bottom = expected - seen if hanging else np.zeros_like(seen)
    if hanging:
        lower, upper = expected - upper, expected - lower

    title = "Hanging rootogram" if hanging else "Rootogram"
    labels = {"title": title, "x_axis_label": name, "y_axis_label": "square root of frequency"}
    panel = figure_for(p, labels, figure_options)
    bars: dict[str, Any] = {
        "fill_color": shades(data_color, 2)[0],
        "line_color": data_color,
        "legend_label": "data",
    }
    panel.vbar(x=at, bottom=bottom, top=bottom + seen, width=0.8 * found.width, name="data", **bars)
    if hanging:
        panel.hspan(y=[0], line_color=GUIDE_COLOR)
    panel.segment(at, lower, at, upper, color=color, line_width=2, **band_names(mass))
    panel.scatter(at, expected, color=color, size=6, legend_label="expected", name="expected")
    if p is None:
        tick_whole_numbers(panel)

    notes = list(replicates.notes)
    if found.width > 1:
        notes.append(f"Each bar pools {found.width:,.0f} counts; max_count= shows the low ones alone.")
    unseen = len(observed) - found.observed.sum()
    if unseen or found.beyond >= NOTABLE_SHARE:
        notes.append(
            f"Beyond the frame: {unseen:,.0f} of the data, and {found.beyond:.1%} of the replicated values."
        )
    add_caption(panel, notes)
    return panel


def binary_calibration(
    fit: Fit,
    *,
    bins: int | None = None,
    outcome: str | None = None,
    group: str | None = None,
    data: ArrayLike | None = None,
    percentile: float = 90,
    color: str = MODEL_COLOR,
    data_color: str = DATA_COLOR,
    p: figure | None = None,
    **figure_options: Any,
) -> figure:
    """The share of ones against the predicted probability, in `bins` of about equally many observations."""
    (mass,) = band_masses([percentile])
    replicates = read_replicates(fit, outcome, group, data)
    name, observed = replicates.outcome, _observed(replicates)
    values = replicates.values
    if not np.isin([*np.unique(observed), *np.unique(values[0]), values.min(), values.max()], [0, 1]).all():
        raise DataError(f"{name} has values other than 0 and 1; use rootogram() or predictive_ecdf()")
    if len(values) < 2:
        raise WorkflowError(f"there is only one replicate of {name}; take more draws")
    if bins is None:
        bins = min(MAX_BINS, max(MIN_BINS, len(observed) // OBSERVATIONS_PER_BIN))
    check_whole("bins", bins, 1)
    found = reliability(values, observed, bins, mass)

    labels = {
        "title": "Calibration",
        "x_axis_label": f"predicted probability that {name} = 1",
        "y_axis_label": f"share with {name} = 1",
    }
    p = figure_for(p, labels, figure_options)
    at, lower, upper = found.bands.at, found.bands.lower[0], found.bands.upper[0]
    p.segment(at, lower, at, upper, color=shades(color, 1)[0], line_width=7, **band_names(mass))
    ends = [min(at.min(), lower.min()), max(at.max(), upper.max())]
    p.line(ends, ends, line_color=GUIDE_COLOR, line_dash="dashed", legend_label="calibrated")
    p.scatter(at, found.observed, color=data_color, size=8, legend_label="data", name="data")
    sizes = " to ".join(f"{size:,}" for size in sorted({found.sizes.min(), found.sizes.max()}))
    add_caption(p, [*replicates.notes, f"Observations in each point: {sizes}."])
    return p


def _observed(replicates: Replicates) -> Floats:
    if replicates.observed is None:
        raise DataError(
            f"the tree holds no observed {replicates.outcome} to compare with; give the values as data="
        )
    return replicates.observed
