"""A `while` loop that is endless only at some parameter values or random draws."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.engines.blocks import BLOCKS, assert_values
from tests.engines.programs import embedded
from workflow.engines import Inputs, Nuts
from workflow.engines.embedded.loop_limits import limit_while_loops
from workflow.errors import EngineError
from workflow.language import infer_types, parse

ENDLESS_ABOVE_LIMIT = """data { real limit; } parameters { real x; } model {
    real t = 1;
    while (t > 0.5) t *= x > limit ? 1 : 0.4;
    x ~ normal(t, 1);
}"""
SETTINGS = Nuts(chains=2, warmup=150, draws=2000, metric="diag_e", inits=0.1)


def test_only_the_run_that_reaches_the_limit_stops():
    program = embedded(ENDLESS_ABOVE_LIMIT)
    with ThreadPoolExecutor(2) as pool:
        endless, finite = (
            pool.submit(program.sample, Inputs({"limit": limit}), SETTINGS, progress=False)
            for limit in (3.0, 1e300)
        )
    with pytest.raises(EngineError, match="line 3: this while loop did not end within 1,000,000 iterations"):
        endless.result()
    assert finite.result().values["x"].shape == (2, 2000)


def test_a_rejection_loop_that_cannot_accept_names_its_line():
    program = embedded("""functions { real above_rng(real bound) {
        real u = 0;
        while (1) { u = uniform_rng(0, 5); if (u > bound) break; }
        return u;
    } } parameters { real x; } generated quantities { real draw = above_rng(x); }""")
    with pytest.raises(EngineError, match="line 3: this while loop"):
        program.generate(Inputs({}), {"x": np.array([1.0, 6.0])}, count=2, seed=1)


@pytest.mark.parametrize("block", BLOCKS)
def test_a_loop_that_ends_keeps_its_value(block):
    body = "real term = 1; int n = 0; while (term > 1e-16) { s += term; n += 1; term *= exp(x) / n; }"
    assert_values(body, block, lambda x: np.exp(np.exp(x)))


@pytest.mark.parametrize(
    "loop",
    [
        "real t = 8; while (t > 1) { t /= 2; target += t * x; }",
        "int n = 1; while (n <= 9 && n < x) n += 1;",
        "int n = 9; while (n > 0) { if (x > n) break; n = n - 1; }",
    ],
)
def test_a_loop_that_is_bounded_or_depends_only_on_data_is_unchanged(loop):
    program = infer_types(parse(f"parameters {{ real x; }} model {{ {loop} }}"))
    assert limit_while_loops(program) == program
