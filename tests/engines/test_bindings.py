"""The wrappers around stanli's C interface."""

import re

import numpy as np

from tests.engines.programs import ROOT
from workflow.engines import Nuts
from workflow.engines.backend import Leg
from workflow.engines.embedded.library import Model, RandomStream, Upto
from workflow.engines.embedded.sampler import Sampler
from workflow.engines.messages import Printed

PRIVATE_NAME = re.compile(r"\bstanli\._(?!_)|\bfrom stanli\b.* import .*\b_|\bCDLL\(.*stanli")


def test_only_bindings_uses_private_names_of_stanli():
    users = [
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / "workflow").rglob("*.py")
        if PRIVATE_NAME.search(path.read_text(encoding="utf-8"))
    ]
    assert users == ["workflow/engines/embedded/bindings.py"]


def test_models_share_a_random_stream():
    def draw_values(statements, seed):
        model = Model(f"generated quantities {{ {statements} }}", "{}", 1, Printed())
        return model.constrain(np.empty((1, 0)), Upto.GENERATED_QUANTITIES, seed).table[0].tolist()

    first, second = "real x = normal_rng(0, 1);", "real y = gamma_rng(2, 3);"
    stream = RandomStream(7)
    assert draw_values(first, stream) + draw_values(second, stream) == draw_values(first + second, 7)


def test_sampler_returns_points_and_constrained_values():
    code = "parameters { real<lower=0> x; } model { x ~ exponential(1); }"
    sampler = Sampler(code, "{}", 1, Printed(), fast=False)
    leg = Leg(Nuts(chains=2, warmup=10, draws=5, metric="diag_e"), starts=np.zeros((2, 1)))
    draws = sampler.run(leg, lambda chain, done: None, constrained=True)
    assert draws.points.shape == (2, 5, 1)
    np.testing.assert_allclose(draws.values, np.exp(draws.points))
    assert sampler.run(leg, lambda chain, done: None).values is None
