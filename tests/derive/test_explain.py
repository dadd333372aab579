"""`explain`, `observed=`, and the text that `stan_code` prints."""

import json

import pytest

import workflow as wf
from tests.derive.cases import load
from tests.derive.running import compiled

COMMENTED = """// A regression.
data {
  int N;  // rows
  vector[N] x;
  vector[N] y;
}
parameters {
  /* The slope,
     in braces: } */
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0, 1);  // weakly informative
  target += exponential_lpdf(s | 1) + normal_lpdf(y | b * x, s);
}  // the end
"""


def test_each_statement_has_its_line_and_role():
    explanation = wf.explain(compiled(COMMENTED))
    roles = {each.line: set(each.role.split(" and ")) for each in explanation.statements}
    assert roles == {14: {"prior"}, 15: {"prior", "likelihood of y"}}
    assert [(each.name, each.unit) for each in explanation.outcomes] == [("y", "one element of y")]
    assert explanation.ok
    assert json.loads(json.dumps(explanation.to_dict()))["outcomes"][0]["log_lik"]["derived"]


def test_a_refusal_is_printed_with_its_line():
    case = load("16_user_densities/without_rng")
    line, _ = case.refusal("replicates")
    explanation = wf.explain(compiled(case.code))
    assert not explanation.ok
    assert f"no; line {line}:" in str(explanation)
    assert "real decay_rng(real rate)" in explanation.outcomes[0].replicates.reason


@pytest.mark.parametrize(
    ("name", "product", "words"),
    [
        ("06_censoring/branches", "replicates", "uncensored"),
        ("11_series/ar1", "log_lik", "conditional"),
        ("13_transformed/log_inline", "log_lik", "Jacobian"),
        ("13_transformed/difference_of_two", "log_lik", "transformed data"),
        ("19_weights/weight_first", "log_lik", "weight"),
        ("26_latents/centred", "log_lik", "reuse the fitted"),
    ],
)
def test_what_could_mislead_is_said(name, product, words):
    (outcome,) = wf.explain(compiled(load(name).code)).outcomes
    assert words in " ".join(getattr(outcome, product).notes)


def test_observed_decides_which_data_are_outcomes():
    code = load("14_data_on_the_right/measurement_error").code
    for observed, expected in (None, {"x", "y"}), ("y", {"y"}), (["x", "y"], {"x", "y"}):
        assert {each.name for each in wf.explain(compiled(code, observed=observed)).outcomes} == expected


def test_observed_must_name_data():
    with pytest.raises(wf.WorkflowError, match=r"observed names b.*\(N, x, y\)"):
        compiled(COMMENTED, observed="b")


def test_the_printed_posterior_keeps_every_line_in_order():
    printed = iter(wf.stan_code(compiled(COMMENTED)).splitlines())
    for line in COMMENTED.replace("  // the end", "").splitlines():
        assert any(each.startswith(line) for each in printed), line
    assert "// the end" in wf.stan_code(compiled(COMMENTED))


def test_the_printed_prior_keeps_the_comments_on_its_data_and_needs_no_outcome():
    printed = wf.stan_code(compiled(COMMENTED), "prior")
    assert printed.startswith("// A regression.\ndata {\n  int N;  // rows\n  vector[N] x;\n}")
