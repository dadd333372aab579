"""Parallel coordinates: a line for each draw, to show where the divergences gather."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
from bokeh.plotting import figure

from workflow.errors import WorkflowError
from workflow.plot.posterior import panels
from workflow.plot.posterior.samples import Names, Sample
from workflow.plot.posterior.selection import Labels, select
from workflow.plot.style import DATA_COLOR, MODEL_COLOR, figure_for
from workflow.stats.arrays import Floats
from workflow.stats.marginals import displacement, rank_shares, z_scores
from workflow.steps.summary import Draws

MAX_LINES = 600
MAX_DIVERGENT_LINES = 200

_SCALES: dict[str | None, tuple[str, Callable[[Floats], Floats]]] = {
    "z": ("standard deviations from the mean", z_scores),
    "rank": ("share of draws below", rank_shares),
    None: ("value", np.asarray),
}


def parallel_coordinates(
    fit: Draws,
    names: Names = None,
    *,
    labels: Labels = None,
    log: Names = None,
    scale: Literal["z", "rank"] | None = "z",
    group: str | None = None,
    max_shown: int = 30,
    p: figure | None = None,
    **figure_options: Any,
) -> figure:
    """Each draw as a line across the scalars, with the divergent ones on top.

    `scale` puts the scalars on one axis: by z-score, by rank, or as they are. Of more than `max_shown`
    scalars, those in which the divergent draws lie farthest from the rest are shown.
    """
    if scale not in _SCALES:
        raise WorkflowError(f"scale must be 'z', 'rank' or None, but got {scale!r}")
    axis_label, rescale = _SCALES[scale]
    shown = select(fit, names, labels=labels, log=log, group=group, max_shown=max_shown, priority=_suspects)
    sample = shown.only_sample("parallel_coordinates")
    count = len(shown.labels)
    if count < 2:
        raise WorkflowError("parallel_coordinates needs at least two scalars; name more, or use trace")
    defaults: dict[str, Any] = {"x_axis_label": "parameter", "y_axis_label": axis_label}
    if "width" not in figure_options:
        defaults["frame_width"] = max(420, 22 * count)
    p = figure_for(p, {**defaults, "x_range": (-0.3, count - 0.7)}, figure_options)
    panels.name_ticks(p.xaxis, list(shown.labels.values()))
    p.xaxis.major_label_orientation = 0.8

    lines = np.column_stack([rescale(sample.scalars[scalar]).ravel() for scalar in shown.labels])
    ordinary = lines[shown.thinned(~sample.divergent, MAX_LINES, "ordinary draws")]
    divergent = lines[shown.thinned(sample.divergent, MAX_DIVERGENT_LINES, "divergences")]
    keys = []
    for label, color, rows, ink in [
        ("draws", MODEL_COLOR, ordinary, 40),
        (panels.divergent_key(sample).label, DATA_COLOR, divergent, 30),
    ]:
        if len(rows):
            xs, alpha = [list(range(count))] * len(rows), min(0.8, ink / len(rows))
            p.multi_line(xs=xs, ys=list(rows), line_color=color, line_alpha=alpha, name=label)
            keys.append(panels.line_key(label, color))
    return panels.annotate(p, keys, shown.notes)


def _suspects(sample: Sample) -> tuple[str, Callable[[Floats], float]] | None:
    if not sample.divergent.any():
        return None
    return "in which the divergences stand out most", partial(displacement, marked=sample.divergent)
