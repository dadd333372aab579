"""Values that should be uniform: the ranks of simulation-based calibration, and LOO-PIT."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from bokeh.models import ColumnDataSource, HoverTool, LayoutDOM
from bokeh.plotting import figure

from workflow.errors import WorkflowError
from workflow.plot.panels import Panels
from workflow.plot.style import (
    DATA_COLOR,
    GUIDE_COLOR,
    MODEL_COLOR,
    SERIES_COLORS,
    add_caption,
    figure_for,
    shades,
)
from workflow.stats.predictive_checks import dots_to_draw
from workflow.stats.rank_counts import bin_count_band
from workflow.stats.uniformity import UniformEcdf
from workflow.steps import pvalue
from workflow.steps.sbc import Sbc
from workflow.steps.sbc.trial import KEPT_DRAWS
from workflow.steps.tables import counted, listed
from workflow.steps.trees import Fit

Names = str | Sequence[str] | None

DEFAULT_PANELS = 12
MARKERS = ("circle", "triangle", "square", "diamond", "inverted_triangle", "hex", "plus")
BAND_COLOR = shades(MODEL_COLOR, 3)[0]


def loo_pit(
    result: Fit | pvalue.LooPit,
    *,
    outcome: str | None = None,
    diff: bool = True,
    level: float = pvalue.LEVEL,
    p: figure | None = None,
    **figure_options: Any,
) -> figure:
    """The ECDF of the LOO-PIT values, in a band that a uniform sample leaves anywhere with chance `level`."""
    _check_level(level)
    if not isinstance(result, pvalue.LooPit):
        result = pvalue.loo_pit(result, outcome=outcome)
    elif outcome not in (None, result.outcome):
        raise WorkflowError(f"this is the LOO-PIT of {result.outcome}; for that of {outcome}, pass the fit")
    labels = {"title": f"LOO-PIT of {result.outcome}", "x_axis_label": "probability integral transform"}
    p = figure_for(p, labels | _ecdf_axis(diff), figure_options)
    _draw_uniform_ecdf(p, result.ecdf(level), diff, "data", level)
    add_caption(p, [result.warning] if result.warning else [])
    return p


def sbc_ecdf(
    result: Sbc, names: Names = None, *, diff: bool = True, p: figure | None = None, **figure_options: Any
) -> LayoutDOM:
    """The ECDF of each quantity's ranks, in a band that is simultaneous over all ranks and quantities."""
    chosen, notes = _chosen(result, names, DEFAULT_PANELS)
    panels = Panels(len(chosen), p, figure_options)
    for name in chosen:
        labels = {"title": _title(result, name), "x_axis_label": "fractional rank of the truth"}
        level = result.threshold * len(result.names)
        _draw_uniform_ecdf(panels.add(labels | _ecdf_axis(diff)), result.ecdf(name), diff, "ranks", level)
    panels.notes += notes
    return panels.finish(share="x")


def sbc_histogram(
    result: Sbc, names: Names = None, *, p: figure | None = None, **figure_options: Any
) -> LayoutDOM:
    """Each quantity's ranks in the bins of its test, and the range of a bin's count if they are uniform."""
    chosen, notes = _chosen(result, names, DEFAULT_PANELS)
    panels = Panels(len(chosen), p, figure_options)
    for name in chosen:
        panel = panels.add(
            {"title": _title(result, name), "x_axis_label": "rank of the truth", "y_axis_label": "trials"}
        )
        counts = result.histogram(name)
        edges = np.linspace(0, KEPT_DRAWS + 1, len(counts) + 1)
        lower, upper = bin_count_band(sum(counts), len(counts), 0.99)
        band: dict[str, Any] = {
            "fill_color": BAND_COLOR,
            "legend_label": "99% band for a bin",
            "name": "band",
        }
        panel.varea(x=edges[[0, -1]], y1=[lower] * 2, y2=[upper] * 2, **band)
        bars: dict[str, Any] = {
            "color": DATA_COLOR,
            "fill_alpha": 0.3,
            "legend_label": "ranks",
            "name": "ranks",
        }
        panel.quad(left=edges[:-1], right=edges[1:], bottom=0, top=counts, **bars)
        mean = [sum(counts) / len(counts)] * 2
        panel.line(edges[[0, -1]], mean, line_color=GUIDE_COLOR, line_dash="dashed", legend_label="uniform")
    panels.notes += notes
    return panels.finish(share="xy")


def sbc_shrinkage(
    result: Sbc, names: Names = None, *, p: figure | None = None, **figure_options: Any
) -> figure:
    """Each trial's z-score of the posterior mean, against the share of the prior's variance removed."""
    _check_sbc(result)
    usable = result.ranks.filter(pl.col("z_score").is_finite() & pl.col("shrinkage").is_finite())
    chosen, notes = _chosen(result, names, len(MARKERS), among=set(usable["name"]))
    if len(chosen) > len(MARKERS):
        raise WorkflowError(f"{len(chosen):,} quantities cannot be told apart; name at most {len(MARKERS)}")
    labels = {
        "title": "Recovery of the true values",
        "x_axis_label": "shrinkage: 1 - posterior variance / prior variance",
        "y_axis_label": "z-score: (mean - truth) / sd",
    }
    p = figure_for(p, labels, figure_options)
    p.hspan(y=[-2, 2], line_color=GUIDE_COLOR, line_dash="dashed")
    dots: list[Any] = []
    for name, color, marker in zip(chosen, SERIES_COLORS, MARKERS, strict=False):
        own = usable.filter(pl.col("name") == name)
        own = own[dots_to_draw(own["shrinkage"].to_numpy(), own["z_score"].to_numpy())]
        source = ColumnDataSource(
            {key: own[key].to_numpy() for key in ("trial", "truth", "shrinkage", "z_score")}
        )
        style: dict[str, Any] = {"color": color, "marker": marker, "size": 6, "alpha": 0.6, "line_width": 0}
        dots.append(p.scatter("shrinkage", "z_score", source=source, legend_label=name, name=name, **style))
    p.add_tools(
        HoverTool(renderers=dots, tooltips=[("quantity", "$name"), ("trial", "@trial"), ("truth", "@truth")])
    )
    add_caption(p, ["About 95% of the z-scores should lie between the dashed lines.", *notes])
    return p


def _check_sbc(result: object) -> None:
    if not isinstance(result, Sbc):
        raise WorkflowError(f"expected the result of sbc(), but got a {type(result).__name__}")


def _chosen(
    result: Sbc, names: Names, at_most: int, among: set[str] | None = None
) -> tuple[list[str], list[str]]:
    """The quantities to draw, and notes. A vector's name stands for its elements."""
    _check_sbc(result)
    available = [name for name in result.names if among is None or name in among]
    if not available:
        raise WorkflowError("no quantity has results to draw; print the result to see why")
    failed = result.trials["error"].count()
    notes = [f"Left out, as they failed: {counted(failed, 'trial')}."] if failed else []
    chosen = []
    for wanted in [names] if isinstance(names, str) else names or ():
        if not (found := [name for name in available if wanted in (name, name.partition("[")[0])]):
            raise WorkflowError(f"there is nothing to draw for {wanted}; choose from {listed(available)}")
        chosen += found
    if chosen or len(available) <= at_most:
        return list(dict.fromkeys(chosen or available)), notes
    p_values = dict(result.table.select("name", "p_value").rows())
    notes.append(f"These are the {at_most} of {len(available):,} quantities with the lowest p-values.")
    return sorted(available, key=p_values.__getitem__)[:at_most], notes


def _title(result: Sbc, name: str) -> str:
    pattern = result.table.filter(pl.col("name") == name)["posterior"][0]
    return f"{name}: {pattern}" if pattern else name


def _check_level(level: float) -> None:
    if not 0 < level <= 0.5:
        raise WorkflowError(f"level is the chance of leaving the band, such as 0.05, but got {level}")


def _ecdf_axis(diff: bool) -> dict[str, str]:
    return {"y_axis_label": "ECDF minus uniform" if diff else "ECDF"}


def _draw_uniform_ecdf(p: figure, found: UniformEcdf, diff: bool, name: str, level: float) -> None:
    # The ECDF is known and tested only at these points, so they are joined straight.
    base = found.at if diff else np.zeros_like(found.at)
    band: dict[str, Any] = {
        "fill_color": BAND_COLOR,
        "legend_label": f"{100 * (1 - level):g}% simultaneous band",
    }
    p.varea(x=found.at, y1=found.lower - base, y2=found.upper - base, name="band", **band)
    p.line(found.at, found.at - base, line_color=GUIDE_COLOR, line_dash="dashed", legend_label="uniform")
    p.line(found.at, found.ecdf - base, line_color=DATA_COLOR, line_width=2, legend_label=name, name=name)
