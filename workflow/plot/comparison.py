"""Models side by side, and the observations on which LOO is unreliable."""

from typing import Any

import numpy as np
import polars as pl
from bokeh.models import ColumnDataSource, FixedTicker, HoverTool, LinearAxis
from bokeh.plotting import figure

from workflow.errors import WorkflowError
from workflow.plot.rows import data_rows
from workflow.plot.style import (
    DATA_COLOR,
    GUIDE_COLOR,
    MODEL_COLOR,
    add_caption,
    draw_level,
    figure_for,
    plain,
    tick_whole_numbers,
)
from workflow.stats.predictive_checks import MAX_DOTS, dots_to_draw
from workflow.steps.compare import Fits
from workflow.steps.compare import compare as compare_fits
from workflow.steps.criteria import estimate_loo
from workflow.steps.observations import OutcomeChoice
from workflow.steps.scores import Criterion, Loo
from workflow.steps.tables import counted, listed
from workflow.steps.trees import Fit, as_tree

ROW_HEIGHT = 55
DIFFERENCE_OFFSET = 0.25
_WEIGHTS = {"stacking": "stacking", "akaike": "Akaike", "pseudo_bma_plus": "pseudo-BMA+"}


def compare(
    fits: Fits | pl.DataFrame, *, weights: str = "stacking", p: figure | None = None, **figure_options: Any
) -> figure:
    """Each model's estimate and its difference from the best, with one standard error, and its weight.

    `fits` is the table of `compare`, or what that takes. `weights` names one of the table's columns.
    """
    if weights not in _WEIGHTS:
        raise WorkflowError(f"weights must be one of {', '.join(_WEIGHTS)}, but got {weights!r}")
    table = fits if isinstance(fits, pl.DataFrame) else compare_fits(fits)
    needed = {"model", "estimate", "se", "diff", "dse", "rank", "warning", weights}
    if not needed <= set(table.columns) or table.is_empty():
        raise WorkflowError("this table is not a comparison; pass what compare() returns, or a dict of fits")
    estimate, se, diff, dse = (table[name].to_numpy() for name in ("estimate", "se", "diff", "dse"))
    rows, others = np.arange(len(table))[::-1], table["rank"].to_numpy() > 1
    # The table's first note opens with its criterion and scale.
    criterion = next(iter(getattr(table, "notes", ())), "estimate").partition(". ")[0]
    defaults: dict[str, Any] = {"title": "Model comparison", "x_axis_label": criterion}
    if "height" not in figure_options:
        defaults["frame_height"] = ROW_HEIGHT * max(2, len(table))
    had_legend = p is None or bool(getattr(p, "legend", ()))
    p = figure_for(p, defaults | {"y_range": (-0.6, len(table) - 0.5)}, figure_options)

    p.vspan(x=[estimate[0] - diff[0]], line_color=GUIDE_COLOR, line_dash="dashed")
    _draw_errors(p, estimate, se, rows, "estimate", "estimate ± se", MODEL_COLOR, "circle")
    if others.any():
        heights, label = rows[others] - DIFFERENCE_OFFSET, "difference from best ± se"
        _draw_errors(p, estimate[others], dse[others], heights, "difference", label, DATA_COLOR, "triangle")

    ticker: Any = FixedTicker(ticks=rows.tolist())
    names = [plain(name) + " *" * flagged for name, flagged in table.select("model", "warning").rows()]
    p.yaxis.update(ticker=ticker, major_label_overrides=dict(zip(ticker.ticks, names, strict=True)))
    p.ygrid.visible = False
    shares = LinearAxis(
        ticker=ticker,
        major_label_overrides={row: f"{w:.2f}" for row, w in zip(ticker.ticks, table[weights], strict=True)},
        major_label_text_font_size="12px",
        axis_label=f"{_WEIGHTS[weights]} weight",
        axis_label_text_font_style="normal",
        name="weights",
    )
    p.right = [shares, *p.right]
    if not had_legend:
        # Bokeh would put it over the best model.
        p.add_layout(p.legend[0], "right")
    if table["warning"].any():
        add_caption(p, ["* This estimate is unreliable; the comparison's table says why."])
    return p


def _draw_errors(
    p: figure, x: Any, error: Any, y: Any, name: str, label: str, color: str, marker: str
) -> None:
    p.segment(x - error, y, x + error, y, color=color, line_width=2, legend_label=label, name=f"{name} error")
    p.scatter(x, y, color=color, marker=marker, size=9, legend_label=label, name=name)


def pareto_k(
    result: Fit | Loo,
    *,
    fit: Fit | None = None,
    outcome: OutcomeChoice = None,
    p: figure | None = None,
    **figure_options: Any,
) -> figure:
    """Each observation's Pareto k. Hovering shows its row of the data.

    `result` is a fit, or what `loo` returned, which has no covariates unless its `fit` is given too.
    """
    if not isinstance(result, Criterion):
        fit, result = result, estimate_loo(result, "log", outcome, 1.0)
    elif outcome is not None:
        raise WorkflowError("outcome= applies only to a fit; pass it to loo() instead")
    if not isinstance(result, Loo):
        raise WorkflowError(f"{result.title} has no Pareto k; pass the fit, or the result of loo()")
    k, labels = result.pareto_k, result.labels
    finite, flagged = np.isfinite(k), k > result.good_k
    top = max(1.0, k[finite].max(initial=0)) + 0.2
    heights = np.where(finite, k, np.where(flagged, top, 0))
    worst = np.argsort(-heights, kind="stable")[: flagged.sum()]
    shown = np.union1d(dots_to_draw(np.arange(len(k), dtype=float), heights), worst[:MAX_DOTS])

    defaults = {"title": "Reliability of LOO", "x_axis_label": "observation", "y_axis_label": "Pareto k"}
    panel = figure_for(p, defaults, figure_options)
    columns = {
        "position": shown + 1,
        "height": heights[shown],
        "k": k[shown],
        "elpd": result.pointwise[shown],
        "label": np.array([labels[index] for index in shown], dtype=object),
        "row": np.array(
            data_rows(result.outcomes, None if fit is None else as_tree(fit), shown), dtype=object
        ),
    }
    dots: list[Any] = []
    kinds: list[tuple[str, Any, dict[str, Any]]] = [
        ("good", ~flagged[shown], {"color": MODEL_COLOR, "size": 5, "alpha": 0.7, "line_width": 0}),
        ("unreliable", flagged[shown], {"color": DATA_COLOR, "size": 9, "marker": "triangle"}),
    ]
    for name, own, style in kinds:
        if own.any():
            source = ColumnDataSource({key: values[own] for key, values in columns.items()})
            dots.append(
                panel.scatter("position", "height", source=source, legend_label=name, name=name, **style)
            )
    draw_level(panel, result.good_k, f"limit, {result.good_k:.2f}")
    tips = [("observation", "@label"), ("Pareto k", "@k{0.00}"), ("elpd", "@elpd{0.00}"), ("data", "@row")]
    panel.add_tools(HoverTool(renderers=dots, tooltips=tips))
    if p is None:
        tick_whole_numbers(panel)

    notes = []
    if len(worst):
        groups = [each and f" ({each})" for each in result.group_labels]
        notes.append(f"Above the limit, worst first: {listed(labels[at] + groups[at] for at in worst)}.")
    if not finite.all():
        count = counted(int((~finite).sum()), "value")
        notes.append(f"Not finite: {count}, drawn at {top:.2g} if too high, and otherwise at 0.")
    if len(shown) < len(k):
        notes.append("The points are thinned where they are dense.")
    add_caption(panel, notes)
    return panel
