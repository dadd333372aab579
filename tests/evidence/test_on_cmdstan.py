"""Evidence and refits on CmdStan, with one compiled program."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import workflow as wf
from tests.evidence.cases import CASES, PAIRS, Case, Y, ordered_pair

pytestmark = pytest.mark.cmdstan

# Four independent models in one, so their log evidences add.
CASE = Case(
    """
    data { array[1] int pick; vector[2] a; vector[3] b; array[4] vector[2] pairs; }
    parameters { simplex[3] p; ordered[2] m; unit_vector[3] u; cholesky_factor_corr[2] L; }
    model {
      m ~ std_normal();
      L ~ lkj_corr_cholesky(3);
      pick ~ categorical(p);
      a ~ normal(m, 1);
      b ~ normal(u, 1);
      pairs ~ multi_normal_cholesky([0, 0]', L);
    }""",
    {"pick": [2], "a": Y[:2], "b": Y[:3], "pairs": PAIRS},
    np.log(1 / 3)
    + sum(CASES[name].log_evidence for name in ("ordered pair", "unit vector", "cholesky factor")),
)


@pytest.fixture(scope="module")
def fit():
    return CASE.fit("cmdstan")


def test_cmdstans_jacobians_belong_to_the_transforms_that_bridge_sampling_uses(fit):
    assert wf.evidence(fit).log_evidence == pytest.approx(CASE.log_evidence, abs=0.02)


def test_refits(fit):
    # The smaller or larger of two normals, plus noise, is skew normal.
    alone = stats.skewnorm.logpdf(Y[:2], np.array([-1, 1]) / np.sqrt(3), scale=np.sqrt(2))
    with ThreadPoolExecutor(1) as executor:
        found = wf.kfold(fit, outcome="a", executor=executor)
    assert (np.abs(found.pointwise - (ordered_pair(Y[:2]) - alone[::-1])) < 4 * found.mcse).all()
    assert found.mcse.max() < 0.05
