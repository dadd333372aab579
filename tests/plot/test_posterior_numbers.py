"""The numbers that the posterior plots put on the page."""

import numpy as np
import pytest
from bokeh.models import Line, Scatter, Segment
from scipy import stats

from tests.plot.posterior_figures import caption, drawn, funnel, legend, panels
from tests.stats.trees import tree
from workflow.plot.posterior import corner, intervals, marginal_ecdf, parallel_coordinates, rank, trace


def inside(curves, x, y):
    """By the even-odd rule, so that a curve within a curve is a hole."""
    crossings = np.zeros(len(x), dtype=int)
    for xs, ys in curves:
        assert (xs[0], ys[0]) == (xs[-1], ys[-1])
        for x0, y0, x1, y1 in zip(xs, ys, xs[1:], ys[1:], strict=False):
            if y0 != y1:
                crossings += ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return crossings % 2 == 1


def contour(p, mass, label="posterior"):
    (renderer,) = p.select(name=f"contours of {label}")
    data = renderer.data_source.data
    return [(x, y) for x, y, each in zip(data["xs"], data["ys"], data["mass"], strict=True) if each == mass]


SHAPES = {
    "normal": lambda u, v: (u, v),
    "ridge": lambda u, v: (1e6 + u, 1e-6 * (u + 0.01 * v)),
    "banana": lambda u, v: (u, u**2 + 0.5 * v),
    "funnel": lambda u, v: (np.exp(u), np.exp(u) * v),
    "bounded": lambda u, v: (abs(u), stats.norm.cdf(v)),
    "two modes": lambda u, v: (u + 8 * np.sign(u * v), v),
    "Cauchy": lambda u, v: stats.cauchy.ppf(stats.norm.cdf([u, v])),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_contour_encloses_the_mass_that_it_says(shape):
    random = np.random.default_rng(1)
    x, y = SHAPES[shape](*random.normal(size=(2, 4000)))
    fresh = SHAPES[shape](*random.normal(size=(2, 20_000)))
    plot = corner({"x": x, "y": y})
    assert "50% and 95%" in caption(plot)
    for mass in (0.5, 0.95):
        curves = contour(panels(plot)[1], mass)
        assert inside(curves, x, y).mean() == pytest.approx(mass, abs=0.01)
        error = np.sqrt(mass * (1 - mass) * (1 / 4000 + 1 / 20_000))
        assert inside(curves, *fresh).mean() == pytest.approx(mass, abs=0.01 + 3 * error)


def test_each_fit_has_the_contour_of_its_own_normal():
    u, v = np.random.default_rng(1).normal(size=(2, 20_000))
    plot = corner({"near": {"x": u, "y": v}, "far": {"x": 10 + u, "y": v}}, percentiles=[80])
    for label, centre in [("near", 0), ("far", 10)]:
        ((x, y),) = contour(panels(plot)[1], 0.8, label)
        assert np.hypot(x - centre, y) == pytest.approx(np.sqrt(stats.chi2.ppf(0.8, 2)), rel=0.06)
    assert legend(plot) == ["near", "far"]


def test_corner_marks_the_divergent_draws_and_colours_the_rest_by_chain():
    a, b = np.arange(12.0).reshape(2, 6), np.arange(12.0).reshape(2, 6) ** 2
    fit = tree(posterior={"a": a, "b": b}, sample_stats={"diverging": np.isin(a, [2, 9])})
    plot = corner(fit, color_by_chain=True)
    assert np.array(drawn(panels(plot)[1], "divergent", "x", "y")).tolist() == [[2, 9], [4, 81]]
    x, y, colors = drawn(panels(plot)[1], "posterior", "x", "y", "fill_color")
    assert sorted(x) == [0, 1, 3, 4, 5, 6, 7, 8, 10, 11]
    assert np.array_equal(y, x**2)
    assert len(set(colors[x < 6])) == len(set(colors[x >= 6])) == 1 < len(set(colors))
    assert legend(plot) == ["chain 1", "chain 2", "divergent (2)"]


def test_a_frame_cuts_a_far_tail_but_never_a_divergence():
    a = np.append(np.linspace(0, 1, 998), [-1e3, 1e6])[None]
    plot = corner(tree(posterior={"a": a}, sample_stats={"diverging": a < 0}))
    frame = panels(plot)[0].x_range
    assert frame.start < -1e3 < 1 < frame.end < 1e3
    assert "far tails of a" in caption(plot)


def test_whole_numbers_have_a_bar_each():
    (p,) = panels(corner({"k": [0, 0, 0, 2]}))
    x, y = drawn(p, "posterior", "x", "y")
    assert np.interp([0, 1, 2], x, y).tolist() == [0.75, 0, 0.25]


def test_trace_shows_every_draw_and_divergence():
    fit = funnel(2)
    tau, flags = fit.posterior["tau"].values, fit.sample_stats["diverging"].values
    p = trace(fit, "tau", log="tau")
    assert drawn(p, "chains", "ys")[0] == pytest.approx(np.log10(tau))
    x, y = drawn(p, f"divergent ({flags.sum()})", "x", "y")
    assert np.array_equal(x, np.nonzero(flags)[1])
    assert y == pytest.approx(np.log10(tau[flags]))


def test_a_long_trace_keeps_its_spikes():
    chain = np.zeros(100_003)
    chain[[12_345, 100_002]] = 7, -7
    p = trace({"a": chain})
    (x,), (y,) = drawn(p, "chains", "xs", "ys")
    assert len(x) <= 8000
    assert dict(zip(x[y != 0], y[y != 0], strict=True)) == {12_345: 7, 100_002: -7}


def test_rank_counts_each_chain_among_all():
    draws = np.random.default_rng(1).normal([[0], [0], [1]], size=(3, 200))
    p = rank({"a": draws}, bins=10)
    expected = [np.histogram(chain, 10, (0.5, 600.5))[0] for chain in stats.rankdata(draws).reshape(3, 200)]
    assert np.array_equal(drawn(p, "chains", "ys")[0][:, ::2], expected)
    assert drawn(p, "even mixing", "y")[0].tolist() == [20, 20]


def test_ties_favour_no_chain():
    (counts,) = drawn(rank({"a": np.ones((4, 1000))}), "chains", "ys")
    assert stats.chi2_contingency(counts[:, ::2]).pvalue > 1e-4


@pytest.mark.parametrize("plot", [trace, rank])
def test_the_scalar_that_mixes_worst_is_shown(plot):
    draws = np.random.default_rng(1).normal(size=(4, 100, 50))
    draws[2, :, 36] += 3
    p = plot({"b": draws}, max_shown=1)
    assert "b[37]" in p.xaxis.axis_label + p.yaxis.axis_label


@pytest.mark.parametrize(
    ("scale", "expected"),
    [("z", stats.zscore), ("rank", lambda x: (stats.rankdata(x) - 0.5) / len(x)), (None, np.asarray)],
)
def test_parallel_coordinates_put_the_divergences_on_top(scale, expected):
    fit = funnel(2, draws=100)
    flags = fit.sample_stats["diverging"].values.ravel()
    lines = np.column_stack([expected(fit.posterior[name].values.ravel()) for name in ("tau", "mu")])
    p = parallel_coordinates(fit, ["tau", "mu"], scale=scale)
    label = f"divergent ({flags.sum()})"
    assert drawn(p, "draws", "ys")[0] == pytest.approx(lines[~flags])
    assert drawn(p, label, "ys")[0] == pytest.approx(lines[flags])
    assert [each.name for each in p.renderers if each.name] == ["draws", label]


def test_parallel_coordinates_find_the_scalar_behind_the_divergences():
    draws = np.random.default_rng(1).normal(size=(4, 100, 50))
    fit = tree(posterior={"b": draws}, sample_stats={"diverging": draws[:, :, 36] < -1.5})
    assert "b[37]" in parallel_coordinates(fit, max_shown=2).xaxis.major_label_overrides.values()


def normal_and_its_prior():
    scores = stats.norm.ppf((np.arange(4000) + 0.5) / 4000).reshape(4, 1000)
    return tree(posterior={"a": 1 + scores}, prior={"a": 3 * scores})


def test_the_ecdfs_are_the_posterior_and_prior_cdfs():
    p = marginal_ecdf(normal_and_its_prior(), prior=True)
    at = np.linspace(-2, 4, 13)
    for name, truth in [("posterior", stats.norm(1)), ("prior", stats.norm(0, 3))]:
        assert np.interp(at, *drawn(p, name, "x", "y", glyph=Line)) == pytest.approx(truth.cdf(at), abs=0.003)
    assert legend(p) == ["posterior", "prior"]


def test_the_intervals_are_central():
    fit = normal_and_its_prior()
    p = intervals(fit, prior=fit, percentiles=[90])
    for name, truth in [("posterior", stats.norm(1)), ("prior", stats.norm(0, 3))]:
        ends = np.ravel(drawn(p, name, "x0", "x1", glyph=Segment))
        assert ends == pytest.approx(truth.interval(0.9), abs=0.01)
        assert drawn(p, name, "x", glyph=Scatter)[0] == pytest.approx(truth.median(), abs=1e-9)


def test_a_fit_that_lacks_a_scalar_leaves_its_row_empty():
    p = intervals({"one": {"a": [1, 2, 3]}, "two": {"b": [7, 8, 9], "a": [4, 5, 6]}})
    rows = p.yaxis.major_label_overrides
    for label, expected in [("one", {"a": 2}), ("two", {"a": 5, "b": 8})]:
        x, y = drawn(p, label, "x", "y", glyph=Scatter)
        assert {rows[round(row)]: median for median, row in zip(x, y, strict=True)} == expected
