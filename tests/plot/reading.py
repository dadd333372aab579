"""Reading the numbers and words off a figure or a grid."""

import numpy as np
from bokeh.models import Div, GridPlot, Title


def drawn(p, name, *fields):
    """The named renderer's values, by the glyph's own field names."""
    (renderer,) = [each for each in p.renderers if each.name == name]
    return [np.asarray(renderer.data_source.data[getattr(renderer.glyph, field)]) for field in fields]


def panels(layout):
    (grid,) = layout.select({"type": GridPlot})
    return [child for child, *_ in grid.children]


def caption(p):
    items = (
        [item for item in p.below if isinstance(item, Title)]
        if hasattr(p, "below")
        else p.select({"type": Div})
    )
    return " ".join(" ".join(item.text.split()) for item in items)
