"""The numbers that the predictive ECDF puts on the page."""

import json

import numpy as np
import pytest
from bokeh.embed import json_item
from bokeh.models import DataRange1d, Line
from bokeh.plotting import figure
from scipy import stats

import workflow as wf
from tests.plot.reading import caption, panels
from tests.stats.trees import tree, variable

# 199 replicates: {1, 2} + shift, for each shift from -99 to 99.
SHIFTED = np.arange(-99.0, 100).reshape(1, -1, 1) + np.array([1, 2])


def posterior(replicates, observed):
    return tree(posterior_predictive={"y": replicates}, observed_data={"y": observed})


def curve(p, name, *fields):
    """The named renderer's points, by the glyph's own field names."""
    (renderer,) = [r for r in p.renderers if r.name == name and ("%" in name or isinstance(r.glyph, Line))]
    return [np.asarray(renderer.data_source.data[getattr(renderer.glyph, field)]) for field in fields]


def height(p, name, at, along="x", value="y"):
    """What a reader sees at `at`, with the plotted points joined by straight lines."""
    return np.interp(at, *curve(p, name, along, value))


def test_counts_are_true_steps():
    p = wf.plot.predictive_ecdf(posterior(np.tile([0, 0, 1, 1], (1, 50, 1)), [0, 1, 0, 0]))
    at = [-1e-9, 1e-9, 0.999, 1.001]
    assert height(p, "data", at).tolist() == [0, 0.75, 0.75, 1]
    assert height(p, "median", at).tolist() == [0, 0.5, 0.5, 1]
    assert p.xaxis.ticker.min_interval == 1


@pytest.mark.parametrize("mass", [95, 80, 50])
def test_bands_are_percentiles_of_the_replicates_ecdfs(mass):
    replicates = np.random.default_rng(0).normal(size=(3, 333, 40))
    p = wf.plot.predictive_ecdf(posterior(replicates, np.zeros(40)))
    at = np.linspace(-3, 3, 61)
    ecdfs = [stats.ecdf(replicate).cdf.evaluate(at) for replicate in replicates.reshape(-1, 40)]
    expected = np.percentile(ecdfs, [50 - mass / 2, 50, 50 + mass / 2], axis=0, method="inverted_cdf")
    band = f"{mass}%"
    found = [height(p, band, at, value="y1"), height(p, "median", at), height(p, band, at, value="y2")]
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_the_difference_of_ecdfs():
    p = wf.plot.predictive_ecdf(posterior(SHIFTED, [0, 5]), diff="ecdf")
    at = [-0.5, 0.5, 1.5, 3, 6]
    assert height(p, "data", at).tolist() == [0, 0.5, 0, -0.5, 0]
    assert height(p, "95%", at, value="y1").tolist() == [0, 0, -0.5, -1, -1]
    assert height(p, "95%", at, value="y2").tolist() == [1, 1, 0.5, 0, 0]


def test_the_difference_of_inverse_ecdfs():
    p = wf.plot.predictive_ecdf(posterior(SHIFTED, [5, 0]), diff="iecdf", percentiles=[50])
    assert height(p, "data", [0.25, 0.75], along="y", value="x").tolist() == [-1, 3]
    assert [set(edge) for edge in curve(p, "50%", "x1", "x2")] == [{-50}, {50}]


def test_a_prior_needs_no_data_and_can_be_given_some():
    prior = tree(prior_predictive={"y": SHIFTED})
    p = wf.plot.predictive_ecdf(prior)
    assert p.title.text == "Prior predictive check"
    assert not p.select(name="data")
    assert height(wf.plot.predictive_ecdf(prior, data=[7, 9]), "data", 8) == 0.5


def test_cells_that_are_not_observations_are_left_out():
    scored = {"y_scored": ("y_dim_0", [False, True, True])}
    replicates = variable("y", np.tile([-50.0, 1, 2], (1, 20, 1))).assign_coords(scored)
    p = wf.plot.predictive_ecdf(posterior(replicates, [-50.0, 1, 3]))
    assert height(p, "median", [0, 1.5]).tolist() == [0, 0.5]
    assert height(p, "data", [0, 2.5]).tolist() == [0, 0.5]


def test_failed_replicates_are_counted_in_the_caption():
    values = np.tile([1.0, 2.0], (1, 20, 1))
    values[0, :15] = [np.nan, 9]
    with pytest.warns(wf.WorkflowWarning, match="15 of 20 replicates failed"):
        p = wf.plot.predictive_ecdf(posterior(variable("y", values, note="One step ahead."), [1, 2]))
    assert caption(p) == "15 of 20 replicates failed (NaN) and are left out. One step ahead."
    assert height(p, "median", [1.5, 2.5]).tolist() == [0.5, 1]


def test_zeros_still_count_on_a_log_axis():
    fit = posterior(np.tile([0, 0, 10, 100], (1, 20, 1)), [0, 1, 1, 100])
    p = wf.plot.predictive_ecdf(fit, x_axis_type="log")
    assert curve(p, "median", "x")[0].min() > 0
    assert (height(p, "median", 50), height(p, "data", 50)) == (0.75, 0.75)
    assert "off the log axis" in caption(p)


def test_heavy_tails_do_not_squeeze_the_bulk():
    values = np.linspace(0, 1, 100)
    light = wf.plot.predictive_ecdf(posterior(np.tile(values, (1, 20, 1)), values))
    assert isinstance(light.x_range, DataRange1d)
    heavy = wf.plot.predictive_ecdf(posterior(np.tile([*values[:-1], 1e6], (1, 20, 1)), values))
    assert (heavy.x_range.start, heavy.x_range.end) == pytest.approx((-0.05, 1.05))
    assert "from 0 to 1e+06" in caption(heavy)


def test_a_large_outcome_is_drawn_with_few_points_to_within_a_pixel():
    values = np.random.default_rng(0).normal(size=50_000)
    p = wf.plot.predictive_ecdf(posterior(np.tile(values, (1, 5, 1)), values))
    at = np.linspace(-4, 4, 200)
    for name in ["data", "median"]:
        assert len(curve(p, name, "x")[0]) < 4000
        np.testing.assert_allclose(height(p, name, at), stats.ecdf(values).cdf.evaluate(at), atol=1 / 300)


def test_an_existing_figure_is_drawn_on():
    p = figure()
    assert wf.plot.predictive_ecdf(posterior(SHIFTED, [0, 5]), p=p) is p
    assert height(p, "data", 1) == 0.5


def test_a_panel_for_each_model_and_group():
    data = {"observed_data": {"y": [0, 10, 1, 11]}, "constant_data": {"g": [2, 1, 2, 1]}}
    fits = {
        name: tree(posterior_predictive={"y": np.tile([shift, 20, shift, 30], (1, 9, 1))}, **data)
        for name, shift in [("a", 3), ("b", 5)]
    }
    found = panels(wf.plot.predictive_ecdf(fits, by="g"))
    assert [p.title.text for p in found] == ["a, g = 1", "a, g = 2", "b, g = 1", "b, g = 2"]
    assert [height(p, "data", 10.5) for p in found] == [0.5, 1, 0.5, 1]
    assert [height(p, "median", [4, 25]).tolist() for p in found] == [[0, 0.5], [1, 1], [0, 0.5], [0, 1]]
    assert all(p.x_range is found[0].x_range for p in found)


def test_zooming_on_one_panels_bulk_hides_no_other_panel():
    values = np.linspace(0, 1, 100)
    heavy = posterior(np.tile([*values[:-1], 1e6], (1, 20, 1)), values)
    shifted = posterior(np.tile(values + 9, (1, 20, 1)), values)
    first, _ = panels(wf.plot.predictive_ecdf({"heavy": heavy, "shifted": shifted}))
    assert (first.x_range.start, first.x_range.end) == pytest.approx((-0.5, 10.5))


def test_many_large_panels_stay_small():
    values = np.random.default_rng(0).normal(size=(1, 5, 100_000))
    grid = wf.plot.predictive_ecdf(posterior(values, values[0, 0]), by=np.arange(100_000) % 12)
    assert len(json.dumps(json_item(grid))) < 2e6


def test_the_names_of_models_are_not_taken_for_tex():
    fits = dict.fromkeys(["$$$a$$", r"\(b\) \[c\]"], posterior(SHIFTED, [0, 5]))
    for name, p in zip(fits, panels(wf.plot.predictive_ecdf(fits)), strict=True):
        assert p.title.text.replace("\u200b", "") == name
        assert not any(delimiter in p.title.text for delimiter in ["$$", r"\(", r"\["])


def test_a_saved_page_needs_no_network(tmp_path):
    p = wf.plot.predictive_ecdf(posterior(SHIFTED, [0, 5]))
    page = wf.plot.save(p, tmp_path / "check.html").read_text(encoding="utf-8")
    assert "Posterior predictive check" in page
    assert "<script src=" not in page.replace(' type="text/javascript"', "")


@pytest.mark.parametrize(
    ("fit", "options", "message"),
    [
        (posterior(SHIFTED, [0, 5]), {"by": [1, 2], "p": figure()}, "has 2 panels"),
        (posterior(SHIFTED, [0, 5]), {"by": "g"}, "not in the fit's data"),
        ({}, {}, "dict of fits"),
        (posterior(SHIFTED, [0, 5]), {"diff": True}, "diff must be"),
        (posterior(SHIFTED, [0, 5]), {"percentiles": [0.95]}, "between 1 and 100"),
        (posterior(SHIFTED, [0, 5]), {"data": [1, 2, 3]}, r"shape \(2,\), but the data have shape \(3,\)"),
        (posterior(SHIFTED, [0, 5]), {"diff": "iecdf", "x_axis_type": "log"}, "cannot be logarithmic"),
        (posterior(SHIFTED, [0, 5]), {"colour": "red"}, "colour"),
        (posterior(SHIFTED - 200, [-1, -1]), {"x_axis_type": "log"}, "no positive values"),
        (posterior(SHIFTED * np.nan, [0, 5]), {}, "all 199 replicates of y failed"),
        (tree(posterior_predictive={"a": SHIFTED, "b": SHIFTED}), {}, "choose the outcome: a, b"),
        (tree({"refusals": json.dumps({"replicates": "line 9: wiener has no rng"})}), {}, "line 9: wiener"),
    ],
)
def test_mistakes(fit, options, message):
    with pytest.raises(wf.WorkflowError, match=message):
        wf.plot.predictive_ecdf(fit, **options)
