import numpy as np
import pytest
from scipy import special, stats

from tests.derive.cases import DATA, cases_in, load
from tests.derive.oracle import checks
from tests.derive.running import AtPoint, compiled
from tests.derive.verdict import check_case

CASES = [each for each in cases_in("[0-9]*/*.stan") if each.setting("needs") != "cmdstan"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_passes_the_oracle_or_is_refused(case):
    check_case(case)


POINT = {"a": 0.4, "b": 0.7, "s": 0.9, "phi": 1.5, "p": 0.3}
X = np.array(DATA["x"])
BETA = np.array([0.5, -0.5, 0.2])
# Where the program's density is not that of its replicates, or cannot be moved one cell at a time.
REPLICATE_LAWS = [
    ("06_censoring/index_arrays", "t", stats.weibull_min(1.5, 0, np.exp(0.7 * X))),
    ("06_censoring/separate_vectors", "v", stats.norm(0.4, 0.9)),
    ("06_censoring/tobit", "y", stats.norm(0.7 * X, 0.9)),
    ("22_several_outcomes/one_gates_the_other", "hit", stats.bernoulli(0.3)),
]


def replicates_of(name, point=POINT):
    case = load(name)
    model = compiled(case.code)
    return AtPoint(
        model, case.data, {each.name: point[each.name] for each in model.program.parameters}
    ).replicates()


@pytest.mark.parametrize(("name", "outcome", "law"), REPLICATE_LAWS, ids=[each[0] for each in REPLICATE_LAWS])
def test_replicates_follow_their_known_law(name, outcome, law):
    checks.assert_follows(replicates_of(name)[outcome], law)


def test_a_continuous_hurdle_has_its_share_of_zeros():
    t = replicates_of("08_zeros/hurdle_lognormal")["t"]
    checks.assert_follows(t == 0, stats.bernoulli(0.3))
    checks.assert_follows((np.log(t + (t == 0)) - X)[t > 0], stats.norm(0.4, 0.9))


def test_multinomial_rows_keep_their_totals():
    counts = replicates_of("09_multivariate/multinomial", {"beta": BETA})["C"]
    totals = np.sum(DATA["C"], axis=1)
    assert (counts.sum(axis=2) == totals).all()
    checks.assert_follows(
        counts[..., 0], stats.binom(totals, special.softmax(BETA * [[1], [2]], axis=1)[:, 0])
    )
