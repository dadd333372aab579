"""Labels in a table, followed to everything that a user reads."""

import html
import warnings

import numpy as np
import pytest
from bokeh.models import ColumnDataSource, Title

import workflow as wf

PROGRAM = """
data {
  int N, J, S;
  array[N] int<lower=1, upper=J> county;
  array[J] int<lower=1, upper=S> state;
  vector[N] y;
}
parameters { vector[S] b; vector[J] a; }
model {
  b ~ normal(0, 5);
  a ~ normal(b[state], 5);
  y ~ normal(a[county], 0.1);
}"""
MARKUP = '</script><b id="x">O\'Brien & Co'
STATES = {"Cook, East": "MN", "Genève": "MN", MARKUP: "$$WI$$"}


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    """The last row is alone in its county, so that leaving it out changes the posterior too much for LOO."""
    counties = ["Cook, East", "Genève"] * 8 + [MARKUP]
    y = np.random.default_rng(1).normal(0, 0.1, len(counties))
    rows = [
        f'"{county.replace(chr(34), 2 * chr(34))}";{STATES[county]};{value:.4f}'
        for county, value in zip(counties, y, strict=True)
    ]
    folder = tmp_path_factory.mktemp("labels")
    (folder / "radon.csv").write_text("\n".join(["County;State;y", *rows]), encoding="cp1252")
    model = wf.compile_model(code=PROGRAM, engine="embedded")
    with warnings.catch_warnings(action="ignore", category=wf.WorkflowWarning):
        fit = wf.sample(model, wf.load_data(model, folder / "radon.csv"), chains=2, draws=500, seed=1)
    return wf.load(wf.save(fit, folder / "fit.nc"))


def test_the_summary_names_both_levels(fit):
    expected = {*(f"a[{county}]" for county in STATES), "b[MN]", "b[$$WI$$]"}
    assert set(wf.summary(fit)["name"]) == expected


def test_diagnostics_name_the_group_whose_chains_disagree(fit):
    apart = fit.copy(deep=True)
    apart.posterior["a"].loc[{"chain": 0, "a_dim_0": "Genève"}] += 10
    assert "a[Genève]" in str(wf.diagnose(apart))


def test_loo_says_which_groups_a_flagged_point_is_in(fit):
    groups = f"county {MARKUP}, state $$WI$$"
    with pytest.warns(wf.WorkflowWarning) as caught:
        result = wf.loo(fit)
    assert f"y[17] ({result.pareto_k[16]:.2f}; {groups})" in str(caught[0].message)
    assert result.table["groups"].to_list() == [
        *["county Cook, East, state MN", "county Genève, state MN"] * 8,
        groups,
    ]
    figure = wf.plot.pareto_k(result, fit=fit)
    rows = [row for source in figure.select({"type": ColumnDataSource}) for row in source.data.get("row", ())]
    assert sum("county = Genève" in row for row in rows) == 8
    assert any("y[17] (county </script>" in each.text for each in figure.select({"type": Title}))


def test_plots_show_labels_and_can_be_asked_for_one(fit):
    figure = wf.plot.intervals(fit, ["a[Cook, East]", "b[MN]"])
    assert list(figure.yaxis[0].major_label_overrides.values()) == ["a[Cook, East]", "b[MN]"]
    for by, expected in [("county", "county = Genève"), ("state", "state = MN")]:
        assert expected in {each.text for each in wf.plot.predictive_ecdf(fit, by=by).select({"type": Title})}


def test_in_the_report_labels_are_text(fit, tmp_path):
    wf.report(fit, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<b id=" not in page
    assert f"a[{MARKUP}]" in html.unescape(page)
    assert "<b id=" not in wf.summary(fit)._repr_html_()
