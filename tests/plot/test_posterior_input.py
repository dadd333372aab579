"""What the posterior plots accept, what they leave out, and what they refuse."""

import json

import numpy as np
import pytest
from bokeh.embed import json_item
from bokeh.models import Div, Scatter
from bokeh.plotting import figure

from tests.plot.posterior_figures import caption, drawn, funnel, legend, panels
from tests.stats.trees import tree, variable
from workflow.errors import WorkflowError
from workflow.plot.posterior import corner, intervals, marginal_ecdf, parallel_coordinates, rank, trace

PLOTS = [corner, trace, rank, parallel_coordinates, marginal_ecdf, intervals]
FIT = funnel(2)


def rows(p):
    return list(p.yaxis.major_label_overrides.values())


@pytest.fixture(scope="module")
def large():
    return funnel(998, draws=1000)


@pytest.mark.parametrize("plot", PLOTS)
def test_a_thousand_parameters_make_a_small_page_that_says_what_is_left_out(plot, large):
    made = plot(large)
    assert "Of 1,000 scalars" in caption(made)
    assert len(json.dumps(json_item(made))) < 2e6


@pytest.mark.parametrize("plot", PLOTS)
def test_constants_and_failed_draws_are_plotted_and_reported(plot):
    flawed = np.random.default_rng(1).normal(size=(2, 100))
    flawed[0, :3] = np.nan, np.inf, -np.inf
    arrays = {"a": flawed, "b": np.full((2, 100), 0.3), "c": np.full((2, 100), np.nan)}
    made = plot(arrays, title="Mine", background_fill_color="ivory")
    assert "a (3 of 200), c (200 of 200)" in caption(made)
    assert "Mine" in caption(made)
    assert {p.background_fill_color for p in panels(made)} == {"ivory"}


@pytest.mark.parametrize("plot", PLOTS[1:])
def test_one_panel_goes_on_an_existing_figure(plot):
    p = figure()
    assert plot(FIT, "theta" if plot is parallel_coordinates else "mu", p=p) is p
    assert legend(p)


def test_names_pick_vectors_and_elements_in_order():
    matrix = np.broadcast_to([[1.0, 2], [3, 4]], (1, 5, 2, 2))
    p = intervals({"L": matrix, "v": matrix[:, :, 0] + 10}, ["v", "L[2, 1]"])
    assert rows(p) == ["v[1]", "v[2]", "L[2,1]"]
    assert drawn(p, "posterior", "x", glyph=Scatter)[0].tolist() == [11, 12, 3]


def test_labels_go_by_variable_element_or_position():
    labels = {"theta[2]": "B", "theta": "θ"}
    assert rows(intervals(FIT, labels=labels, log="tau")) == ["mu", "log₁₀ tau", "θ[1]", "B"]
    _, pair, _ = panels(corner(FIT, "theta", labels=["A", r"$$\beta$$"]))
    assert (pair.xaxis.axis_label, pair.yaxis.axis_label) == ("A", r"$$\beta$$")


def test_the_default_is_the_parameters_with_no_variable_crowded_out():
    ones = np.ones((1, 5, 9))
    derived = variable("d", ones, block="generated quantities")
    fit = tree(posterior={"d": derived, "b": ones, "sigma": ones[..., 0]})
    assert rows(intervals(fit, max_shown=3)) == ["b[1]", "b[2]", "sigma"]
    assert rows(intervals(fit, "d[4]")) == ["d[4]"]


def test_a_prior_simulation_is_called_the_prior():
    assert legend(marginal_ecdf(tree(prior={"a": [[1.0, 2]]}))) == ["prior"]


def test_each_fit_has_its_own_colour_and_divergences():
    count = FIT.sample_stats["diverging"].values.sum()
    plot = corner({"a": FIT, "b": FIT}, "theta", color=["red", "navy"])
    assert legend(plot) == ["a", "b", f"divergent in a ({count})", f"divergent in b ({count})"]
    marks = [each.glyph.fill_color for each in panels(plot)[1].renderers if each.name == "divergent"]
    assert marks == ["red", "navy"]


def test_names_are_neither_html_nor_tex():
    plot = marginal_ecdf({"<b>one</b>": {"$$a$$": [1, 2], "b": [1, 2]}})
    assert legend(plot) == ["<b>one</b>"]
    assert not list(plot.select({"type": Div}))
    label = panels(plot)[0].xaxis.axis_label
    assert label != label.replace("\u200b", "") == "$$a$$"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: corner(FIT, "sigma"), "sigma; choose from mu, tau, theta"),
        (lambda: corner(FIT, "theta[0]"), r"theta\[0\], which is not among theta\[1\]"),
        (lambda: corner(FIT, labels=["a"]), "1 entries for the 4 scalars"),
        (lambda: corner(FIT, log="mu"), "mu goes down to -"),
        (lambda: corner(FIT, percentiles=[0.95]), "such as"),
        (lambda: corner(FIT, x_axis_type="log"), "use labels= and log="),
        (lambda: corner(FIT, color="reddish"), "one for each fit"),
        (lambda: corner({"a": FIT, "b": FIT}, color_by_chain=True), "takes one fit"),
        (lambda: corner(np.ones((400, 3))), "400 chains of 3 draws"),
        (lambda: corner({"a": [1, 2], "b": [1, 2, 3]}), "dict of dicts"),
        (lambda: trace("fit.nc"), "load"),
        (lambda: trace(FIT, p=figure()), "name one scalar"),
        (lambda: trace(FIT, colour="red"), "refused an option"),
        (lambda: trace(FIT, max_shown=0), "max_shown must be"),
        (lambda: rank(FIT.isel(chain=[0])), "compares chains"),
        (lambda: parallel_coordinates(FIT, "mu"), "at least two"),
        (lambda: intervals(FIT, prior=True), "prior_predictive"),
        (lambda: intervals({"a": [np.nan]}), "no finite draws"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(WorkflowError, match=message):
        call()
