"""What all figures have in common."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.colors import RGB
from bokeh.models import BasicTicker, Range1d
from bokeh.models.annotations.labels import Title
from bokeh.models.annotations.legends import Legend
from bokeh.plotting import figure

from workflow.errors import WorkflowError

# Blue and vermilion, which differ under every common colour blindness (Okabe and Ito).
MODEL_COLOR = "#0072B2"
DATA_COLOR = "#D55E00"
GUIDE_COLOR = "#555555"
SERIES_COLORS = (MODEL_COLOR, DATA_COLOR, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
CAPTION_WIDTH = 75


def new_figure(defaults: dict[str, Any], options: dict[str, Any]) -> figure:
    """A figure with its legend beside the frame, where it hides nothing. `options` override `defaults`."""
    frame = {f"frame_{side}": size for side, size in [("width", 420), ("height", 300)] if side not in options}
    try:
        p = figure(**{"toolbar_location": "above", **frame, **defaults, **options})
    except (AttributeError, ValueError) as error:
        raise WorkflowError(f"Bokeh's figure refused an option: {error}") from error
    p.toolbar.logo = None
    p.toolbar.autohide = True
    p.axis.axis_label_text_font_style = "normal"
    p.axis.axis_label_text_font_size = "14px"
    p.axis.major_label_text_font_size = "12px"
    p.add_layout(Legend(location="top_left", border_line_color=None, click_policy="hide"), "right")
    return p


def figure_for(p: figure | None, defaults: dict[str, Any], options: dict[str, Any]) -> figure:
    """The user's figure `p`, or a new one. The text in `defaults` is shown as it is."""
    if p is None:
        literal = {key: plain(value) if isinstance(value, str) else value for key, value in defaults.items()}
        return new_figure(literal, options)
    if not isinstance(p, figure):
        raise WorkflowError(f"p must be a figure from bokeh.plotting, but is a {type(p).__name__}")
    if options:
        raise WorkflowError(f"{', '.join(options)} cannot apply to an existing figure; set it on p")
    return p


def plain(text: str) -> str:
    """Text that Bokeh will not take for TeX: a space of no width splits each opening delimiter."""
    return re.sub(r"\$(?=\$)|\\(?=[(\[])", "\\g<0>\u200b", text)


def band_masses(percentiles: Sequence[float]) -> list[float]:
    """The share of the replicates in each band, widest first."""
    widths = np.atleast_1d(percentiles)
    if widths.size == 0 or not np.all((widths >= 1) & (widths <= 100)):
        raise WorkflowError(
            f"percentiles must lie between 1 and 100, such as (95, 50), but got {percentiles}"
        )
    return sorted({float(width) / 100 for width in widths}, reverse=True)


def band_names(mass: float) -> dict[str, Any]:
    """The options that name a central band's renderer, and enter it in the legend."""
    return {"legend_label": f"middle {100 * mass:g}%", "name": f"{100 * mass:g}%"}


def draw_level(p: figure, height: float, label: str) -> None:
    """A line of reference across the whole frame."""
    p.hspan(y=[height], line_color=GUIDE_COLOR, line_dash="dashed", legend_label=label, name=label)


def tick_whole_numbers(p: figure) -> None:
    p.xaxis.ticker = BasicTicker(min_interval=1, num_minor_ticks=0)


def zoom_to(p: figure, low: float, high: float) -> None:
    margin = 0.05 * (high - low)
    p.x_range = Range1d(start=low - margin, end=high + margin)


def shades(color: str, count: int) -> list[str]:
    """Tints of a colour such as "#0072B2", lightest first."""
    try:
        full = RGB.from_hex_string(color)
    except ValueError:
        raise WorkflowError(f"give the colour in hex, such as '{MODEL_COLOR}', not {color!r}") from None
    strengths = [0.6 * (step + 1) / count for step in range(count)]
    return [
        RGB(*(round(255 + strength * (part - 255)) for part in (full.r, full.g, full.b))).to_hex()
        for strength in strengths
    ]


def add_caption(p: figure, notes: Sequence[str]) -> None:
    if notes:
        text = "\n".join(textwrap.fill(note, CAPTION_WIDTH) for note in notes)
        p.add_layout(Title(text=plain(text), text_font_style="normal", text_font_size="11px"), "below")
