"""Panels, and the one legend and caption that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from bokeh.core.properties import Color
from bokeh.layouts import gridplot
from bokeh.models import BasicTicker, FixedTicker, GridPlot, Range1d
from bokeh.models.annotations.legends import Legend, LegendItem
from bokeh.models.renderers.glyph_renderer import GlyphRenderer
from bokeh.palettes import viridis
from bokeh.plotting import figure

from workflow.errors import WorkflowError
from workflow.plot.posterior.samples import Sample, as_list
from workflow.plot.posterior.selection import check_count
from workflow.plot.style import DATA_COLOR, SERIES_COLORS, add_caption, figure_for, new_figure
from workflow.stats.ecdf import evenly_spaced

Colors = str | Sequence[str] | None

# Vermilion is kept for divergences.
COLORS = [color for color in SERIES_COLORS if color != DATA_COLOR]
PRIOR_COLOR = "#999999"
DIVERGENT_MARK: dict[str, Any] = {
    "marker": "diamond",
    "size": 9,
    "line_color": "black",
    "line_width": 0.5,
}
MAX_DIVERGENT_MARKS = 500
MAX_KEYED_CHAINS = 8
STRIP_WIDTH = 560
# A fixed margin lines the frames up. Bokeh's own alignment clips a panel that has no axes.
ALIGNED = {"frame_align": False, "min_border_left": 80, "min_border_right": 16}


@dataclass(frozen=True)
class Key:
    """A line of the legend. A click on it hides a lone figure's renderers that are named `label`."""

    label: str
    glyph: Literal["line", "scatter"]
    style: dict[str, Any]


def line_key(label: str, color: str, **style: Any) -> Key:
    return Key(label, "line", {"line_color": color, "line_width": 3, **style})


def divergent_key(sample: Sample, color: str | None = None) -> Key:
    """Among several fits, each one's divergences take its `color`."""
    whose = f" in {sample.label}" if color else ""
    style = {**DIVERGENT_MARK, "fill_color": color or DATA_COLOR}
    return Key(f"divergent{whose} ({sample.divergent.sum():,})", "scatter", style)


def distinct_colors(count: int) -> list[str]:
    """Past the few that everyone tells apart, a ramp, less its faint yellow end."""
    if count <= len(COLORS):
        return COLORS[:count]
    ramp = viridis(256)
    return [ramp[round(at)] for at in np.linspace(0, 230, count)]


def sample_colors(samples: Sequence[Sample], given: Colors) -> list[str]:
    """The prior comes last, and is grey."""
    count = sum(not sample.is_prior for sample in samples)
    colors = distinct_colors(count) if given is None else as_list(given)
    if len(colors) != count or not all(map(Color().is_valid, colors)):
        raise WorkflowError(
            f"color needs {count}, one for each fit, such as '{COLORS[0]}', but got {given!r}"
        )
    return colors + [PRIOR_COLOR] * (len(samples) - count)


def sample_keys(samples: Sequence[Sample], colors: Sequence[str]) -> list[Key]:
    return [line_key(sample.label, color) for sample, color in zip(samples, colors, strict=True)]


def chain_keys(sample: Sample) -> list[Key]:
    colors = distinct_colors(len(sample.chains))
    return [
        line_key(f"chain {sample.chains[at]}", colors[at])
        for at in evenly_spaced(len(colors), MAX_KEYED_CHAINS)
    ]


def small_figure(size: tuple[int, int], defaults: dict[str, Any], options: dict[str, Any]) -> figure:
    """A panel of a grid. The grid takes the title."""
    frame = {f"frame_{side}": at for side, at in zip(("width", "height"), size, strict=True)}
    frame = {name: at for name, at in frame.items() if name.removeprefix("frame_") not in options}
    options = {name: value for name, value in options.items() if name != "title"}
    p = new_figure({"tools": "pan,box_zoom,reset,save", **ALIGNED, **frame, **defaults}, options)
    p.right = []
    p.axis.major_label_text_font_size = "11px"
    p.grid.visible = False
    for axis in p.axis:
        if type(axis.ticker) is BasicTicker:
            axis.ticker.update(desired_num_ticks=4, num_minor_ticks=0)
    return p


def panels_for(
    defaults: Sequence[dict[str, Any]], size: tuple[int, int], p: figure | None, options: dict[str, Any]
) -> list[figure]:
    """A figure for each set of defaults. A lone one has the full size, and may be the user's own."""
    if len(defaults) == 1:
        # `figure_for` would keep a custom label from being typeset.
        return [new_figure(defaults[0], options) if p is None else figure_for(p, {}, options)]
    if p is not None:
        raise WorkflowError(f"p holds one panel, but this plot has {len(defaults)}; name one scalar")
    return [small_figure(size, each, options) for each in defaults]


def annotate(p: figure, keys: Sequence[Key], notes: Sequence[str]) -> figure:
    if not p.legend:
        p.add_layout(Legend(border_line_color=None, click_policy="hide"), "right")
    legend: Any = p.legend[0]
    for key in keys:
        drawn = [each for each in p.renderers if isinstance(each, GlyphRenderer) and each.name == key.label]
        swatch = getattr(p, key.glyph)(x=[np.nan], y=[np.nan], **key.style)
        legend.items.append(LegendItem(label=key.label, renderers=[swatch, *drawn]))
    add_caption(p, list(dict.fromkeys(notes)))
    return p


def arrange(
    panels: Sequence[figure], columns: int, keys: Sequence[Key], notes: Sequence[str], title: Any
) -> figure | GridPlot:
    check_count("columns", columns)
    if len(panels) == 1:
        return annotate(panels[0], keys, notes)
    return grid([panels[at : at + columns] for at in range(0, len(panels), columns)], keys, notes, title)


def grid(rows: Sequence[Sequence[Any]], keys: Sequence[Key], notes: Sequence[str], title: Any) -> GridPlot:
    """The panels, with the title above them, and the legend and caption below."""
    footer = _strip(None)
    fits_a_row = sum(45 + 7 * len(key.label) for key in keys) <= STRIP_WIDTH
    per_row = (
        len(keys) if fits_a_row else max(1, STRIP_WIDTH // (45 + 7 * max(len(key.label) for key in keys)))
    )
    legend = Legend(location="top_left", ncols=per_row, border_line_color=None, margin=0, spacing=6)
    footer.add_layout(legend, "below")
    panels = gridplot([list(row) for row in rows], toolbar_location="right", toolbar_options={"logo": None})
    panels.toolbar.autohide = True
    # The strips also span a spare column, which takes what they are wider than the panels.
    columns = max(map(len, rows))
    panels.update(cols=["max-content"] * columns + ["1fr"])
    panels.children = [
        *([(_strip(title), 0, 0, 1, columns + 1)] if title else []),
        *((p, row + 1, column) for p, row, column, *_ in panels.children),
        (annotate(footer, keys, notes), len(rows) + 1, 0, 1, columns + 1),
    ]
    return panels


def name_ticks(axes: Any, labels: Sequence[str]) -> None:
    """Numbered positions, unlike factors, allow TeX and equal labels."""
    axes.ticker = FixedTicker(ticks=list(range(len(labels))))
    axes.major_label_overrides = dict(enumerate(labels))


def padded(low: float, high: float) -> Range1d:
    margin = 0.05 * (high - low)
    return Range1d(start=low - margin, end=high + margin)


def masses_of(percentiles: Sequence[float]) -> list[float]:
    """The shares of the draws, largest first."""
    widths = np.atleast_1d(percentiles)
    if widths.dtype.kind not in "iuf" or not np.all((widths >= 1) & (widths < 100)):
        raise WorkflowError(
            f"percentiles must be at least 1 and below 100, such as (95, 50), but got {percentiles}"
        )
    return sorted({float(width) / 100 for width in widths}, reverse=True)


def _strip(title: Any) -> figure:
    """A figure with no frame to speak of. Unlike a Div, it is drawn as text and exports with the panels."""
    blank = {"x_axis_type": None, "y_axis_type": None, "x_range": (0, 1), "y_range": (0, 1), "tools": ""}
    size = {"frame_width": STRIP_WIDTH, "frame_height": 1, "toolbar_location": None}
    p = new_figure({**blank, **size, **ALIGNED, "outline_line_color": None}, {"title": title})
    p.right = []
    # Bokeh warns of a figure with no glyph.
    p.line(x=[], y=[])
    return p
