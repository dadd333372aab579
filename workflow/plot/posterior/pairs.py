"""The corner plot: every pair of scalars, with their histograms on the diagonal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import iqplot
import numpy as np
import pandas as pd
from bokeh.models import ColumnDataSource, GridPlot, Range1d
from bokeh.plotting import figure

from workflow.errors import WorkflowError
from workflow.plot.posterior import panels
from workflow.plot.posterior.samples import Fits, Names, Sample
from workflow.plot.posterior.selection import Labels, Selection, select
from workflow.stats.arrays import Floats
from workflow.stats.contours import mass_contours
from workflow.stats.marginals import bin_edges, extent, finite
from workflow.steps.summary import Draws
from workflow.steps.tables import listed

MAX_DOTS = 4000
# The frames of a row share this many pixels, within the limits for one.
ROW_WIDTH, MIN_FRAME, MAX_FRAME = 720, 110, 220
# Pixels of frame that level tick labels need for each of their characters.
ROOM_PER_DIGIT = 36
PER_AXIS_OPTIONS = ("p", "x_range", "y_range", "x_axis_type", "y_axis_type", "x_axis_label", "y_axis_label")


@dataclass(frozen=True)
class _Layer:
    """A sample as drawn. All panels share its sources, which keeps the page small and links selections."""

    sample: Sample
    color: str
    by_chain: bool
    dots: ColumnDataSource
    divergent: ColumnDataSource
    mark: panels.Key


def corner(
    fit: Fits,
    names: Names = None,
    *,
    labels: Labels = None,
    log: Names = None,
    percentiles: Sequence[float] = (95, 50),
    color: panels.Colors = None,
    color_by_chain: bool = False,
    prior: Draws | bool = False,
    group: str | None = None,
    max_shown: int = 6,
    **figure_options: Any,
) -> GridPlot:
    """Draws of each pair of scalars, with divergences on top and contours around `percentiles` of the draws.

    `fit` may be a dict of fits, to overlay. `names` picks variables or elements, such as ["theta[2]", "tau"],
    and `log` those to show as logarithms. `labels` is a dict by name, or a list. `percentiles=()` leaves out
    the contours. `figure_options` go to every panel.
    """
    if refused := [option for option in PER_AXIS_OPTIONS if option in figure_options]:
        raise WorkflowError(
            f"corner is a grid with an axis for each scalar, so it takes no {', '.join(refused)}; "
            "use labels= and log="
        )
    masses = panels.masses_of(percentiles)
    shown = select(fit, names, labels=labels, log=log, group=group, max_shown=max_shown, prior=prior)
    colors = panels.sample_colors(shown.samples, color)
    if color_by_chain:
        keys = panels.chain_keys(shown.only_sample("corner with color_by_chain"))
    else:
        keys = panels.sample_keys(shown.samples, colors)
    layers = [_layer(shown, *each, color_by_chain) for each in zip(shown.samples, colors, strict=True)]
    # The prior is the widest, so it goes underneath.
    layers.sort(key=lambda layer: not layer.sample.is_prior)

    rows = _frames(shown, figure_options)
    scalars = list(shown.labels)
    contoured = False
    for y, row in zip(scalars, rows, strict=True):
        for x, p in zip(scalars, row, strict=False):
            present = [layer for layer in layers if {x, y} <= layer.sample.scalars.keys()]
            if x == y:
                _draw_histograms(p, present, x)
            else:
                contoured |= _draw_pair(p, present, x, y, masses, alone=len(layers) == 1)
    if contoured:
        shares = " and ".join(f"{100 * mass:g}%" for mass in reversed(masses))
        shown.notes.insert(0, f"Contours enclose {shares} of the draws.")
    keys += [layer.mark for layer in layers if layer.sample.divergent.any()]
    return panels.grid(rows, keys, shown.notes, figure_options.get("title"))


def _layer(shown: Selection, sample: Sample, color: str, by_chain: bool) -> _Layer:
    whose = f" of {sample.label}" if len(shown.samples) > 1 else ""
    ordinary = shown.thinned(~sample.divergent, MAX_DOTS // len(shown.samples), f"draws{whose}")
    divergent = shown.thinned(sample.divergent, panels.MAX_DIVERGENT_MARKS, f"divergences{whose}")
    draws = sample.divergent.shape[1]
    # In order of draw, so that the last chain does not cover the others.
    ordinary = ordinary[np.argsort(ordinary % draws, kind="stable")]
    dots, marks = (
        ColumnDataSource({_field(scalar): values.ravel()[at] for scalar, values in sample.scalars.items()})
        for at in (ordinary, divergent)
    )
    if by_chain:
        dots.data["color"] = np.array(panels.distinct_colors(len(sample.chains)))[ordinary // draws].tolist()
    several_diverged = sum(each.divergent.any() for each in shown.samples) > 1
    mark = panels.divergent_key(sample, color if several_diverged else None)
    return _Layer(sample, color, by_chain, dots, marks, mark)


def _field(scalar: str) -> str:
    """Keeps a parameter called "color" apart from the colours."""
    return f"draws of {scalar}"


def _frames(shown: Selection, options: dict[str, Any]) -> list[list[figure]]:
    ranges, cut, digits = [], [], 0
    for scalar in shown.labels:
        low, high, is_cut = extent(shown.draws_of(scalar))
        for sample in (each for each in shown.samples if scalar in each.scalars):
            marked = finite(sample.scalars[scalar][sample.divergent])
            kept = np.append(marked, bin_edges(sample.scalars[scalar]))
            low, high = kept.min(initial=low), kept.max(initial=high)
        ranges.append(panels.padded(low, high))
        digits = max(digits, _tick_length(low, high))
        cut += [scalar] * is_cut
    if cut:
        shown.notes.append(f"The far tails of {listed(cut)} lie outside the frames.")
    texts = list(shown.labels.values())
    side = int(np.clip(ROW_WIDTH // len(texts), MIN_FRAME, MAX_FRAME))
    slant = 0.8 if digits * ROOM_PER_DIGIT > side else 0.0

    def frame(row: int, column: int) -> figure:
        axes = {"x_range": ranges[column], **({"y_range": ranges[row]} if column < row else {})}
        tools = {"tools": "pan,box_zoom,box_select,reset,save", "min_border_right": 4}
        margin = {"min_border_left": 4 if column else max(80, 45 + 7 * digits)}
        p = panels.small_figure((side, side), {**axes, **tools, **margin}, options)
        p.xaxis.update(axis_label=texts[column], visible=row == len(texts) - 1, major_label_orientation=slant)
        p.yaxis.update(axis_label=texts[row], visible=column == 0 < row)
        p.outline_line_color = "#BBBBBB"
        return p

    return [[frame(row, column) for column in range(row + 1)] for row in range(len(texts))]


def _tick_length(low: float, high: float) -> int:
    """About how many characters the longest tick label has."""
    decimals = max(0, -int(np.floor(np.log10((high - low) / 4))))
    return max(len(f"{end:.{decimals}f}") for end in (low, high))


def _draw_histograms(p: figure, layers: list[_Layer], scalar: str) -> None:
    tallest = 0.0
    for layer in layers:
        draws = layer.sample.scalars[scalar]
        edges = bin_edges(draws)
        parts: list[tuple[Floats, str]] = [(draws, layer.color)]
        if layer.by_chain and len(draws) <= panels.MAX_KEYED_CHAINS:
            parts = list(zip(draws, panels.distinct_colors(len(draws)), strict=True))
        for values, color in parts:
            values = finite(values)
            counts, _ = np.histogram(values, edges)
            if not counts.any():
                continue
            tallest = max(tallest, counts.max() / counts.sum() / (edges[1] - edges[0]))
            iqplot.histogram(
                pd.DataFrame({"value": values}),
                q="value",
                p=p,
                bins=edges,
                density=True,
                rug=False,
                style="step_filled",
                line_kwargs={"line_color": color, "line_width": 1.5, "name": layer.sample.label},
                fill_kwargs={"fill_color": color, "fill_alpha": 0.25 / len(parts)},
            )
    p.y_range = Range1d(start=0, end=1.08 * tallest)


def _draw_pair(p: figure, layers: list[_Layer], x: str, y: str, masses: list[float], alone: bool) -> bool:
    """Whether any contour was drawn."""
    fields: dict[str, Any] = {"x": _field(x), "y": _field(y)}
    for layer in layers:
        count = len(layer.dots.data[_field(x)])
        alpha = float(np.clip((1200 if layer.by_chain else 500) / max(1, count * len(layers)), 0.1, 0.7))
        color = "color" if layer.by_chain else layer.color
        style: dict[str, Any] = {"size": 2.5, "fill_color": color, "fill_alpha": alpha, "line_color": None}
        p.scatter(source=layer.dots, name=layer.sample.label, **fields, **style)
    contoured = [_draw_contours(p, layer, x, y, masses, alone) for layer in layers if masses]
    for layer in layers:
        if layer.sample.divergent.any():
            mark = {**layer.mark.style, "size": 7}
            p.scatter(source=layer.divergent, name="divergent", **fields, **mark)
    return any(contoured)


def _draw_contours(p: figure, layer: _Layer, x: str, y: str, masses: list[float], alone: bool) -> bool:
    found = mass_contours(layer.sample.scalars[x].ravel(), layer.sample.scalars[y].ravel(), masses)
    curves = [(mass, curve) for mass, each in zip(masses, found, strict=True) for curve in each]
    if curves:
        source = {
            "xs": [curve[:, 0] for _, curve in curves],
            "ys": [curve[:, 1] for _, curve in curves],
            "mass": [mass for mass, _ in curves],
        }
        color = "#222222" if alone else layer.color
        name = f"contours of {layer.sample.label}"
        p.multi_line("xs", "ys", source=ColumnDataSource(source), color=color, line_width=1.3, name=name)
    return bool(curves)
