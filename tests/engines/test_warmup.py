"""The pilot finds the metric that theory gives, leaves the posterior alone, and gives way where it fails."""

from dataclasses import replace

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats

from tests.engines.programs import cases, inputs
from workflow.engines import Inputs, Nuts, get_engine
from workflow.engines.backend import LostChainError, Trace
from workflow.engines.embedded import sampler
from workflow.engines.messages import Printed
from workflow.engines.warmup import run_nuts
from workflow.engines.warmup.metric import BLENDED, FISHER, dense, diagonal
from workflow.engines.warmup.pilot import Pilot
from workflow.errors import EngineError
from workflow.language import parse


def covariance_of(random, dimension):
    scales = 10 ** random.uniform(-4, 4, dimension)
    return stats.wishart(dimension + 1, np.eye(dimension)).rvs(random_state=random) * np.outer(scales, scales)


def normal_trace(random, covariance, iterations, chains=4):
    root = np.linalg.cholesky(covariance)
    unit = random.normal(size=(chains, iterations, len(covariance)))
    points = unit @ root.T
    return Trace(points, -unit @ np.linalg.inv(root), {"lp__": -(unit**2).sum(axis=-1) / 2}, points[:, -1])


def dense_of(trace, weight=FISHER):
    drawn = (trace.points, trace.gradients, weight)
    return dense(*drawn, diagonal(*drawn, np.ones(trace.points.shape[-1])))


@pytest.mark.parametrize("seed", range(10))
def test_the_dense_metric_of_a_normal_is_its_covariance_even_across_modes(seed):
    random = np.random.default_rng(seed)
    covariance = covariance_of(random, int(random.integers(2, 12)))
    trace = normal_trace(random, covariance, 40)
    modes = 100 * random.normal(size=(4, 1, len(covariance))) * np.sqrt(np.diag(covariance))
    found = dense_of(replace(trace, points=trace.points + modes))
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    assert whitening @ found.inverse @ whitening.T == pytest.approx(np.eye(len(covariance)), abs=0.02)
    assert found.normality > 0.999


@pytest.mark.parametrize("seed", range(3))
def test_chance_correlations_promise_no_gain(seed):
    random = np.random.default_rng(seed)
    points = random.logistic(size=(4, 40, 90))
    found = dense_of(Trace(points, -np.tanh(points / 2), {}, points[:, -1]), BLENDED)
    assert found.gain < 1.15
    # The sample covariance of as many draws has a condition number near 50.
    assert np.linalg.cond(found.inverse) < 3


def test_a_chain_that_is_very_far_out_does_not_spoil_the_metric_of_the_others():
    random = np.random.default_rng(1)
    trace = normal_trace(random, np.diag([4.0, 0.25]), 60)
    trace.gradients[0] *= 1e100
    trace.statistics["lp__"][0] = -1e100 * random.uniform(1, 100, 60) ** 8
    np.testing.assert_allclose(Pilot(trace, 0).metric().inverses[1:], [[4, 0.25]] * 3)


@pytest.mark.parametrize("seed", range(3))
def test_a_ridge_gets_a_dense_metric_only_if_its_width_is_steady(seed):
    random = np.random.default_rng(seed)
    steady = normal_trace(random, np.array([[1, 0.99], [0.99, 1]]), 2000)
    # As in a funnel: the correlation of position and force falls to exp(-2^2 / 2).
    uneven = replace(steady, gradients=steady.gradients * random.lognormal(0, 2, (4, 2000, 1)))
    assert dense_of(uneven, BLENDED).gain > 2
    assert [Pilot(each, 0).metric().kind for each in (steady, uneven)] == ["dense_e", "diag_e"]


def test_a_coordinate_that_has_not_moved_keeps_its_variance():
    trace = normal_trace(np.random.default_rng(0), np.diag([4.0, 1.0]), 20)
    trace.points[..., 1] = trace.gradients[..., 1] = 1
    assert diagonal(trace.points, trace.gradients, FISHER, np.array([7, 7])) == pytest.approx([4, 7])
    assert dense_of(trace) is None


class Scripted:
    """A backend whose chains draw exactly from a correlated normal, unless told otherwise."""

    def __init__(self, *, apart=0.0, lost_at=None, diverges=False, drift=0.0):
        self.apart, self.lost_at, self.diverges, self.drift = apart, lost_at, diverges, drift
        self.explored, self.kept = [], []
        self.random = np.random.default_rng(0)

    def explore(self, leg, report):
        if leg.number == self.lost_at:
            raise LostChainError("lost")
        self.explored.append(leg)
        trace = normal_trace(self.random, np.array([[1, 0.9], [0.9, 1]]), leg.settings.iterations)
        trace.points[0] += self.apart
        return trace

    def run_nuts(self, leg, report):
        self.kept.append(leg)
        lp = -self.random.exponential(size=(4, 200))
        lp[:, 10:] += self.drift
        return ["lp__", "divergent__"], np.dstack([lp, np.full_like(lp, self.diverges)])


def scripted(settings=None, **script):
    backend = Scripted(**script)
    return backend, run_nuts(backend, settings or Nuts(), 0, lambda chain, done: None)


@pytest.mark.parametrize("warmup", [150, 151, 199, 333, 1000, 2500])
def test_a_given_warmup_is_spent_in_full_and_no_random_numbers_are_used_twice(warmup):
    backend, chains = scripted(Nuts(warmup=warmup))
    (last,) = backend.kept
    assert sum(leg.settings.iterations for leg in backend.explored) + last.settings.warmup == warmup
    assert (chains.warmup, chains.metric) == (warmup, "dense_e")
    ids = [each for leg in [*backend.explored, last] for each in leg.chain_ids]
    assert len(set(ids)) == len(ids)


@pytest.mark.parametrize("script", [{"apart": 50}, {"lost_at": 2}, {"drift": 20}])
def test_where_the_pilot_fails_stan_warms_up_from_the_start(script):
    backend, chains = scripted(**script)
    leg = backend.kept[-1]
    assert (leg.number, leg.starts, leg.inverse_metrics) == (0, None, None)
    assert (chains.warmup, chains.metric) == (1000, "diag_e")


def test_longer_steps_are_taken_only_by_default_and_kept_only_if_none_diverges():
    def deltas(*settings, **script):
        return [leg.settings.adapt_delta for leg in scripted(*settings, **script)[0].kept]

    assert max(deltas()) < 0.8
    assert deltas(diverges=True)[-1] == 0.8
    assert deltas(Nuts(adapt_delta=0.95)) == [0.95]


def sample(code, seed=1, **settings):
    built = get_engine("embedded").build(parse(code))
    return built.sample(Inputs({}, {}, seed), Nuts(**settings), progress=False)


def assert_moments(draws, law):
    for method, found, exact in [("mean", draws.mean(), law.mean()), ("sd", draws.std(), law.std())]:
        assert abs(found - exact) < 4 * array_stats.mcse(draws, chain_axis=0, draw_axis=1, method=method)


RIDGE = """
    parameters { real a; real b; real<lower=0> c; real<lower=0, upper=1> d; }
    model { a ~ normal(5000, 100); b ~ normal(a / 1000, 0.001); c ~ gamma(2, 50); d ~ beta(1, 9); }
"""


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("chains", [1, 4])
def test_a_narrow_ridge_far_from_the_start_gets_a_dense_metric_and_its_own_moments(seed, chains):
    samples = sample(RIDGE, seed, chains=chains)
    assert samples.adaptation["metric"] == "dense_e"
    assert_moments(samples.values["a"], stats.norm(5000, 100))
    assert_moments(samples.values["b"] - samples.values["a"] / 1000, stats.norm(0, 0.001))
    assert_moments(samples.values["c"], stats.gamma(2, scale=1 / 50))
    assert_moments(samples.values["d"], stats.beta(1, 9))


def test_many_independent_coordinates_keep_a_diagonal_metric():
    samples = sample("parameters { vector[90] z; } model { z ~ logistic(0, 3); }")
    assert samples.adaptation["metric"] == "diag_e"
    assert samples.adaptation["warmup"] < 500


def test_chains_in_different_modes_stay_there_for_r_hat_to_see():
    code = """
        parameters { real x; }
        model { target += log_mix(0.5, normal_lpdf(x | -30, 1), normal_lpdf(x | 30, 2)); }
    """
    x = sample(code, chains=2, inits=[{"x": -30}, {"x": 30}]).values["x"]
    assert_moments(x[:1], stats.norm(-30, 1))
    assert_moments(x[1:], stats.norm(30, 2))


def test_stanlis_fast_mode_is_dropped_if_its_density_differs(monkeypatch):
    translate = sampler.translate
    monkeypatch.setattr(
        sampler, "translate", lambda text, fast: translate(text.replace("3", "4") if fast else text, fast)
    )
    assert_moments(sample("parameters { real x; } model { x ~ normal(3, 1); }").values["x"], stats.norm(3, 1))


def test_a_program_that_only_the_fast_mode_refuses_is_sampled(monkeypatch):
    translate = sampler.translate
    monkeypatch.setattr(sampler, "translate", lambda text, fast: translate("model {" if fast else text, fast))
    assert_moments(sample("parameters { real x; } model { x ~ normal(3, 1); }").values["x"], stats.norm(3, 1))


@pytest.mark.parametrize("parallel_chains", [1, 2, 3])
def test_each_chain_reports_its_own_progress_to_the_end(engine, parallel_chains):
    built, done = cases(engine), {}
    settings = Nuts(chains=3, draws=20, parallel_chains=parallel_chains)
    run_nuts(built.bind(inputs(), Printed()), settings, 0, done.__setitem__)
    assert done == dict.fromkeys([1, 2, 3], settings.iterations)


def test_each_engine_hands_the_pilots_metric_and_place_to_its_sampler(engine):
    samples = cases(engine).sample(inputs(), Nuts(draws=200), progress=False)
    assert samples.adaptation["warmup"] < 500
    # With no metric, the step would have to suit the grid's scale of 0.01.
    assert samples.stats["step_size"].min() > 0.1
    assert (np.ptp(samples.stats["step_size"], axis=1) == 0).all()


@pytest.mark.parametrize("metric", ["auto", "diag_e"])
def test_an_improper_posterior_is_named_in_stans_words(engine, metric):
    built = get_engine(engine).build(parse("parameters { real a; } model { }"))
    with pytest.raises(EngineError, match="Posterior is improper"):
        built.sample(Inputs({}, {}, 1), Nuts(metric=metric), progress=False)
