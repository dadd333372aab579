"""Reading the posterior plots back, and a fit to draw."""

import numpy as np
from bokeh.models import GridPlot, Legend, Title

from tests.stats.trees import tree


def funnel(size, draws=200):
    random = np.random.default_rng(1)
    mu, tau = random.normal(size=(4, draws)), random.lognormal(size=(4, draws))
    theta = mu[..., None] + tau[..., None] * random.normal(size=(4, draws, size))
    return tree(posterior={"mu": mu, "tau": tau, "theta": theta}, sample_stats={"diverging": tau < 0.2})


def panels(plot):
    """Row by row, less the strips for the title and legend."""
    return [p for p, *_ in plot.children if p.axis] if isinstance(plot, GridPlot) else [plot]


def drawn(p, name, *fields, glyph=object):
    (renderer,) = [each for each in p.renderers if each.name == name and isinstance(each.glyph, glyph)]
    return [np.asarray(renderer.data_source.data[getattr(renderer.glyph, field)]) for field in fields]


def caption(plot):
    return " ".join(" ".join(title.text.split()) for title in plot.select({"type": Title}))


def legend(plot):
    (found,) = plot.select({"type": Legend})
    return [item.label.value for item in found.items]
