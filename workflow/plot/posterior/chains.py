"""Whether the chains agree: their traces, and histograms of their ranks."""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh.models import DataRange1d, GridPlot
from bokeh.plotting import figure

from workflow.errors import WorkflowError
from workflow.plot.posterior import panels
from workflow.plot.posterior.samples import Names, Sample
from workflow.plot.posterior.selection import Labels, check_count, select
from workflow.stats.arrays import Floats
from workflow.stats.marginals import envelope, finite, half_chain_spread, rank_shares
from workflow.stats.uniformity import histogram
from workflow.steps.summary import Draws

# For all the chains of a panel together.
MAX_TRACE_POINTS = 8000
EVEN_MIXING = "even mixing"


def trace(
    fit: Draws,
    names: Names = None,
    *,
    labels: Labels = None,
    log: Names = None,
    group: str | None = None,
    max_shown: int = 8,
    columns: int = 2,
    p: figure | None = None,
    **figure_options: Any,
) -> figure | GridPlot:
    """Each chain's draws in order, with divergences marked: a panel for each scalar.

    Of more than `max_shown` scalars, those whose chains agree least are shown. One scalar gives one figure,
    which may be `p`.
    """
    shown = select(fit, names, labels=labels, log=log, group=group, max_shown=max_shown, priority=_worst)
    sample = shown.only_sample("trace")
    chains, length = sample.divergent.shape
    per_chain = max(2, MAX_TRACE_POINTS // chains)
    if length > per_chain:
        shown.notes.append("The chains are long, so each short stretch is drawn by its two extremes.")
    divergent = shown.thinned(sample.divergent, panels.MAX_DIVERGENT_MARKS, "divergences")
    mark = panels.divergent_key(sample)
    shared = {"x_axis_label": "draw", "x_range": DataRange1d(range_padding=0.02)}
    defaults = [{**shared, "y_axis_label": label} for label in shown.labels.values()]
    figures = panels.panels_for(defaults, (340, 130), p, figure_options)
    for panel, scalar in zip(figures, shown.labels, strict=True):
        draws = sample.scalars[scalar]
        kept = [envelope(chain, per_chain).astype(np.int32) for chain in draws]
        values = [chain[at] for chain, at in zip(draws, kept, strict=True)]
        _draw_chains(panel, kept, values, line_width=0.8, line_alpha=0.7)
        if len(divergent):
            panel.scatter(divergent % length, draws.ravel()[divergent], name=mark.label, **mark.style)
    keys = panels.chain_keys(sample) + ([mark] if len(divergent) else [])
    return panels.arrange(figures, columns, keys, shown.notes, figure_options.get("title"))


def rank(
    fit: Draws,
    names: Names = None,
    *,
    labels: Labels = None,
    bins: int = 20,
    group: str | None = None,
    max_shown: int = 9,
    columns: int = 3,
    p: figure | None = None,
    **figure_options: Any,
) -> figure | GridPlot:
    """A histogram for each chain of its draws' ranks among all the chains'. Vehtari et al. (2021).

    Chains that agree are all flat. Of more than `max_shown` scalars, those whose chains agree least are
    shown. One scalar gives one figure, which may be `p`.
    """
    check_count("bins", bins)
    shown = select(fit, names, labels=labels, log=None, group=group, max_shown=max_shown, priority=_worst)
    sample = shown.only_sample("rank")
    if len(sample.chains) == 1:
        raise WorkflowError("rank compares chains, but the fit has one; sample with chains=4, or use trace")
    defaults = [
        {
            "x_axis_label": f"rank of {label}",
            "y_axis_label": "draws",
            "y_range": DataRange1d(start=0),
        }
        for label in shown.labels.values()
    ]
    figures = panels.panels_for(defaults, (200, 150), p, figure_options)
    even = panels.line_key(EVEN_MIXING, "black", line_width=1, line_dash="dashed")
    for panel, scalar in zip(figures, shown.labels, strict=True):
        shares = rank_shares(sample.scalars[scalar])
        total = finite(shares).size
        counts = [np.repeat(histogram(finite(chain), bins), 2) for chain in shares]
        edges = np.repeat(np.linspace(0, total, bins + 1), 2)[1:-1]
        _draw_chains(panel, [edges] * len(counts), counts, line_width=1.5)
        panel.line([0, total], [total / bins / len(counts)] * 2, name=EVEN_MIXING, **even.style)
    keys = [*panels.chain_keys(sample), even]
    return panels.arrange(figures, columns, keys, shown.notes, figure_options.get("title"))


def _worst(_: Sample) -> tuple[str, Callable[[Floats], float]]:
    return "whose chains agree least", half_chain_spread


def _draw_chains(p: figure, xs: list[Any], ys: list[Any], **style: Any) -> None:
    colors = panels.distinct_colors(len(xs))
    p.multi_line(xs=xs, ys=ys, line_color=colors, line_join="bevel", name="chains", **style)
