"""One scalar at a time: its ECDF, or its intervals, for several fits and the prior."""

from collections.abc import Sequence
from typing import Any

import iqplot
import numpy as np
import pandas as pd
from bokeh.models import ColumnDataSource, GridPlot, HoverTool, LogScale
from bokeh.plotting import figure

from workflow.errors import WorkflowError
from workflow.plot.posterior import panels
from workflow.plot.posterior.samples import Fits, Names, Sample
from workflow.plot.posterior.selection import Labels, select
from workflow.plot.style import figure_for
from workflow.stats.ecdf import evenly_spaced
from workflow.stats.marginals import central_intervals, extent, finite
from workflow.steps.summary import Draws
from workflow.steps.tables import listed

# For all the curves of a panel together; each keeps enough to be right to a pixel.
MAX_STEPS, MIN_STEPS = 1000, 300
MEDIAN_MARK: dict[str, Any] = {"size": 7, "fill_color": "white", "line_width": 1.5}


def marginal_ecdf(
    fit: Fits,
    names: Names = None,
    *,
    prior: Draws | bool = False,
    labels: Labels = None,
    log: Names = None,
    color: panels.Colors = None,
    group: str | None = None,
    max_shown: int = 9,
    columns: int = 3,
    p: figure | None = None,
    **figure_options: Any,
) -> figure | GridPlot:
    """The ECDF of each scalar's draws, in a panel of its own.

    `fit` may be a dict of fits, to overlay. `prior` is a prior simulation, or True for the fit's own prior
    group. One scalar gives one figure, which may be `p`.
    """
    shown = select(fit, names, labels=labels, log=log, group=group, max_shown=max_shown, prior=prior)
    defaults = [{"x_axis_label": label, "y_axis_label": "ECDF"} for label in shown.labels.values()]
    figures = panels.panels_for(defaults, (200, 160), p, figure_options)
    steps = max(MIN_STEPS, MAX_STEPS // len(shown.samples))
    colors = panels.sample_colors(shown.samples, color)
    cut = []
    for panel, scalar in zip(figures, shown.labels, strict=True):
        for sample, line_color in reversed(list(zip(shown.samples, colors, strict=True))):
            if scalar in sample.scalars:
                ordered = np.sort(finite(sample.scalars[scalar]))
                table = pd.DataFrame({"value": ordered[evenly_spaced(len(ordered), steps)]})
                style = {"line_color": line_color, "line_join": "bevel", "name": sample.label}
                iqplot.ecdf(table, q="value", p=panel, style="staircase", line_kwargs=style)
        low, high, is_cut = extent(shown.draws_of(scalar))
        if is_cut and p is None and "x_range" not in figure_options and not _is_log(panel):
            panel.x_range = panels.padded(low, high)
            cut.append(scalar)
    if cut:
        shown.notes.append(f"The far tails of {listed(cut)} lie outside the frames.")
    keys = panels.sample_keys(shown.samples, colors)
    return panels.arrange(figures, columns, keys, shown.notes, figure_options.get("title"))


def intervals(
    fit: Fits,
    names: Names = None,
    *,
    prior: Draws | bool = False,
    percentiles: Sequence[float] = (95, 50),
    labels: Labels = None,
    log: Names = None,
    color: panels.Colors = None,
    group: str | None = None,
    max_shown: int = 40,
    p: figure | None = None,
    **figure_options: Any,
) -> figure:
    """A row for each scalar: its median, and central intervals that hold `percentiles` of its draws.

    `fit` may be a dict of fits, to set side by side. `prior` is a prior simulation, or True for the fit's
    own prior group.
    """
    masses = panels.masses_of(percentiles)
    if not masses:
        raise WorkflowError("percentiles is empty; give at least one, such as (95, 50)")
    shown = select(fit, names, labels=labels, log=log, group=group, max_shown=max_shown, prior=prior)
    scalars, count = list(shown.labels), len(shown.samples)
    defaults: dict[str, Any] = {"x_axis_label": "value", "y_range": (len(scalars) - 0.4, -0.6)}
    if "height" not in figure_options:
        defaults["frame_height"] = max(130 + 23 * count, len(scalars) * (10 + 10 * count))
    p = figure_for(p, defaults, figure_options)
    panels.name_ticks(p.yaxis, list(shown.labels.values()))
    p.ygrid.visible = False

    widths = dict(zip((f"{100 * mass:g}%" for mass in masses), np.linspace(1.5, 5, len(masses)), strict=True))
    colors = panels.sample_colors(shown.samples, color)
    for at, sample in enumerate(shown.samples):
        source = _interval_source(sample, scalars, masses, offset=0.7 * ((at + 0.5) / count - 0.5))
        common: dict[str, Any] = {"source": source, "line_color": colors[at], "name": sample.label}
        for share, width in widths.items():
            p.segment(f"lower {share}", "row", f"upper {share}", "row", line_width=width, **common)
        medians = p.scatter("median", "row", **MEDIAN_MARK, **common)
        ends = [(share, f"@{{lower {share}}} to @{{upper {share}}}") for share in widths]
        tooltips = [("name", "@scalar"), ("median", "@median"), *ends]
        p.add_tools(HoverTool(renderers=[medians], tooltips=tooltips, visible=False))
    keys = [
        *panels.sample_keys(shown.samples, colors),
        panels.Key("median", "scatter", {**MEDIAN_MARK, "line_color": "black"}),
        *(panels.line_key(f"middle {share}", "black", line_width=width) for share, width in widths.items()),
    ]
    return panels.annotate(p, keys, shown.notes)


def _is_log(p: figure) -> bool:
    return isinstance(p.x_scale, LogScale)


def _interval_source(
    sample: Sample, scalars: list[str], masses: list[float], offset: float
) -> ColumnDataSource:
    rows = {scalar: row + offset for row, scalar in enumerate(scalars) if scalar in sample.scalars}
    found = [central_intervals(sample.scalars[scalar], masses) for scalar in rows]
    data: dict[str, Any] = {"scalar": list(rows), "row": list(rows.values())}
    data["median"] = [median for median, _, _ in found]
    for at, mass in enumerate(masses):
        data[f"lower {100 * mass:g}%"] = [lower[at] for _, lower, _ in found]
        data[f"upper {100 * mass:g}%"] = [upper[at] for _, _, upper in found]
    return ColumnDataSource(data)
