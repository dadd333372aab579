"""A report on real fits, as a browser shows it."""

from bokeh.layouts import row
from bokeh.plotting import figure

import workflow as wf
from tests.report.browser import chromium
from tests.report.pages import MARKUP, verdict

# For each plot, how many pixels of its canvases are strongly coloured. Axes and text are grey.
COLOURED_PIXELS = """(async () => {
  while (!document.body.dataset.drawn || !Bokeh.documents.every((each) => each.is_idle))
    await new Promise((resume) => setTimeout(resume, 50));
  const canvases = (node) => [...node.querySelectorAll("*")].flatMap((each) =>
    each.tagName == "CANVAS" ? [each] : each.shadowRoot ? canvases(each.shadowRoot) : []);
  return [...document.querySelectorAll(".plot")].map((plot) => {
    let count = 0;
    for (const canvas of canvases(plot).filter((each) => each.width && each.getBoundingClientRect().height)) {
      const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      for (let at = 0; at < data.length; at += 4) count += Math.abs(data[at] - data[at + 2]) > 60;
    }
    return [plot.parentElement.querySelector("h4").textContent, count];
  });
})()"""
COMMON = [
    "Marginal ECDFs",
    "Posterior predictive ECDF of y",
    "ECDF difference of y",
    "LOO-PIT of y",
    "Pareto k",
]


def test_every_plot_is_drawn_offline_and_text_stays_text(written, tmp_path):
    with chromium(tmp_path) as tab:
        tab.open(written.path)
        plots = tab.evaluate(COLOURED_PIXELS)
        headings = tab.evaluate("[...document.querySelectorAll('h1, h2')].map((each) => each.textContent)")
        code = tab.evaluate("[...document.querySelectorAll('details pre')].map((each) => each.textContent)")
        first = tab.evaluate("document.body.firstElementChild.innerText")
        assert tab.errors == []
        assert tab.requests == [written.path.resolve().as_uri()]
    assert [title for title, _ in plots] == [
        "Predictive scores",
        *["Traces", *COMMON],
        *["Prior predictive ECDF of y", "Traces", "Pairs of parameters", *COMMON],
    ]
    assert [title for title, pixels in plots if pixels < 200] == []
    assert headings == [MARKUP, "All models", "narrow", MARKUP]
    assert any(MARKUP in each and "log_lik" in each and "normal_rng" in each for each in code)
    assert all(" ".join(each.text.split()) in first for each in written.verdicts)


def test_the_right_model_passes_and_the_narrow_one_fails(written):
    assert {each.status for each in written.verdicts if each.model == MARKUP} == {"passed", "result"}
    misfit = verdict(written, "narrow", "Predictions")
    assert (misfit.status, written.ok) == ("failed", False)
    assert "too narrow" in misfit.text
    assert f"{MARKUP} predicts better than narrow" in verdict(written, None, "Comparison").text


def test_a_flat_prior_costs_only_the_steps_that_need_a_prior(written):
    refused = [each for each in written.verdicts if each.status == "not checked"]
    assert [(each.model, each.topic) for each in refused] == [
        ("narrow", "Prior"),
        ("narrow", "Prior sensitivity"),
    ]
    assert "mu" in refused[0].text
    assert "2 could not be made" in written.headline


def test_the_seed_and_versions_are_recorded(written):
    page = written.path.read_text(encoding="utf-8")
    assert page.count("<td>seed</td><td>20240607</td>") == page.count("<td>embedded version</td>") == 2


def test_a_saved_figure_can_be_saved_again_in_a_layout(tmp_path):
    first, second = figure(title="first plot"), figure(title="second plot")
    for each in (first, second):
        each.line([0, 1], [0, 1])
    wf.plot.save(first, tmp_path / "one.html")
    page = wf.plot.save(row(first, second), tmp_path / "both.html").read_text(encoding="utf-8")
    assert "first plot" in page
    assert "second plot" in page
