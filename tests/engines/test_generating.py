"""Generated quantities, densities and transforms at given draws."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import stats

from tests.engines.programs import DATA, SHORT, cases, draws_at, inputs, place, pooled
from workflow.engines import Inputs, get_engine
from workflow.errors import EngineError
from workflow.language import parse

MU = np.array([-1.5, 0.5, -0.5, 2.0, 3.0, -0.25, 1.5])


def generate(engine, draws, *, seed=1, **changes):
    return cases(engine).generate(inputs(**changes), draws, count=len(draws["mu"]), seed=seed)


def first_multiple(x):
    return np.select([x < -1, x < 0, x < 1], [x, 2 * x, 3 * x], 4 * x)


def test_outputs_equal_scipys(engine):
    draws = draws_at(MU)
    result = generate(engine, draws, output=2)
    values = {name: value[:, 0] for name, value in result.values.items()}
    mu, sigma = draws["mu"], draws["sigma"]
    assert not result.failed.any()
    assert values["log_lik"] == pytest.approx(stats.norm.logpdf(DATA["y"], mu, sigma), rel=1e-12)
    tails = stats.norm.logcdf(1, mu, sigma) - stats.gamma.logsf(1, 2, scale=1 / sigma)
    assert values["tails"] == pytest.approx(tails.ravel(), rel=1e-10)
    assert values["sorted"] == pytest.approx(np.sort(draws["shares"][:, 0]), rel=1e-12)
    assert np.array_equal(values["echo"], draws["grid"][:, 0])
    assert np.array_equal(values["doubled"], 2 * MU)
    assert np.array_equal(values["multiple"], first_multiple(MU))
    assert np.isnan([values["undefined"], values["unassigned"]]).all()


def test_outputs_that_are_switched_off_are_absent(engine):
    assert set(generate(engine, draws_at(MU)).values) == {"doubled", "shifted"}


def test_a_second_pass_follows_the_thinned_chains_and_their_simplex(engine):
    samples = cases(engine).sample(inputs(), replace(SHORT, chains=3, thin=3), progress=False)
    result = generate(engine, pooled(samples), output=2)
    assert not result.failed.any()
    assert np.array_equal(result.values["twice"].reshape(3, 50, 1), 2 * samples.values["mu"])


def test_random_outputs_differ_between_rows_and_seeds_and_repeat_with_the_seed(engine):
    def noise(seed):
        return generate(engine, draws_at(np.zeros(200)), output=1, seed=seed).values["noise"]

    assert np.array_equal(noise(1), noise(1))
    assert len(np.unique([noise(1), noise(2)])) == 400


@pytest.mark.parametrize("free", [0, 1])
def test_simulation_with_a_return_inside_a_loop(engine, free):
    def simulate(seed):
        return cases(engine).simulate(inputs(output=1, free=free), count=2000, seed=seed).values

    values = simulate(1)
    assert set(values) == {"noise", "positive"}
    assert stats.kstest(values["noise"].ravel(), stats.norm.cdf).pvalue > 1e-4
    assert stats.kstest(values["positive"].ravel(), stats.halfnorm.cdf).pvalue > 1e-4
    assert np.array_equal(values["noise"], simulate(1)["noise"])
    assert not np.isin(values["noise"], simulate(2)["noise"]).any()


def test_a_program_with_no_parameters_generates(engine):
    result = cases(engine).generate(inputs(output=1, free=0), {}, count=5, seed=1)
    assert len(np.unique(result.values["noise"])) == 5
    assert np.array_equal(result.values["shifted"][4], DATA["centre"] + 1)
    assert cases(engine).log_density(inputs(free=0), {}) == [0]


@pytest.mark.parametrize(
    ("output", "words", "comment"),
    [(3, "mu is 0.5", "reject"), (4, "exponential_rng", "argument"), (6, "negative", "bound")],
)
def test_a_row_that_throws_stays_in_place_with_its_reason_and_line(engine, output, words, comment):
    result = generate(engine, draws_at(MU), output=output)
    assert np.array_equal(result.failed, MU > 0)
    assert np.array_equal(result.values["kept"].ravel(), np.where(MU > 0, np.nan, MU), equal_nan=True)
    assert words in result.reasons[0]
    assert f"{place(comment)})" in result.reasons[0]


def test_rows_go_on_after_an_index_out_of_range(engine):
    result = generate(engine, draws_at(MU), output=5)
    assert np.array_equal(result.values["kept"].ravel(), np.where(MU > 0, np.nan, MU), equal_nan=True)
    assert "out of" in result.reasons[0]


def test_outputs_are_still_named_when_every_row_throws(engine):
    result = generate(engine, draws_at(MU), output=7)
    assert result.failed.all()
    assert np.isnan(result.values["kept"]).all()
    assert place("overflow") in result.reasons[0]
    assert np.isnan(generate(engine, draws_at([np.nan] * 2), output=2).values["twice"]).all()


def draws_with_faults():
    """Rows 1, 2, 4 and 6 are invalid. Row 3 is on the edge of its simplex, and is valid."""
    draws = draws_at(MU)
    draws["sigma"][1] = -1
    draws["mu"][2] = np.nan
    draws["shares"][3] = [0, 0.25, 0.25, 0.25, 0.25]
    draws["shares"][4] = 0.3
    draws["mu"][6] = 1e7
    return draws, np.isin(np.arange(len(MU)), [1, 2, 4, 6])


def test_an_invalid_draw_fails_alone(engine):
    draws, invalid = draws_with_faults()
    result = generate(engine, draws, output=2)
    assert np.array_equal(result.failed, invalid)
    assert np.array_equal(result.values["twice"].ravel(), np.where(invalid, np.nan, 2 * MU), equal_nan=True)
    assert np.array_equal(np.isnan(cases(engine).log_density(inputs(), draws)), invalid)


def test_the_density_is_the_one_that_nuts_sees(engine):
    samples = cases(engine).sample(inputs(kind=2), SHORT, progress=False)
    density = cases(engine).log_density(inputs(kind=2), pooled(samples))
    assert density == pytest.approx(samples.stats["lp"].ravel(), rel=1e-9)


def test_the_density_keeps_a_return_inside_a_loop_and_goes_on_after_a_rejection(engine):
    mu = np.array([6, *MU, 7, 8, 0])
    plain, added = (cases(engine).log_density(inputs(kind=kind), draws_at(mu)) for kind in (0, 1))
    assert added - plain == pytest.approx(np.where(mu > 5, np.nan, first_multiple(mu)), nan_ok=True)


def test_transforms_invert_each_other(engine):
    draws = draws_at(MU)
    points = cases(engine).unconstrain(inputs(), draws)
    assert points.shape == (len(MU), 13)
    assert points[:, 1] == pytest.approx(np.log(draws["sigma"]).ravel())
    for name, value in cases(engine).constrain(inputs(), points).items():
        assert value == pytest.approx(draws[name])


def test_draws_of_the_wrong_shape_are_refused(engine):
    draws = draws_at(MU)
    with pytest.raises(EngineError, match="draws of grid have shape"):
        generate(engine, draws | {"grid": draws["grid"].swapaxes(2, 3)})


@pytest.mark.cmdstan
def test_the_engines_agree():
    given = inputs(kind=2, output=2)
    draws = pooled(cases("embedded").sample(inputs(kind=2), SHORT, progress=False))
    ours, theirs = cases("embedded"), cases("cmdstan")
    assert ours.log_density(given, draws) == pytest.approx(theirs.log_density(given, draws), rel=1e-10)
    values, reference = (each.generate(given, draws, count=100, seed=1).values for each in (ours, theirs))
    assert set(values) == set(reference)
    for name in reference:
        assert values[name] == pytest.approx(reference[name], rel=1e-10, nan_ok=True)


@cache
def random_data(engine):
    return get_engine(engine).build(
        parse("""
        transformed data { real secret = std_normal_rng(); }
        parameters { array[2] vector<lower=0>[2] x; }
        transformed parameters { real seen = secret; }
        model { for (i in 1:2) x[i] ~ normal(secret, 1); }
        generated quantities {
          real again = secret;
          real noise = std_normal_rng();
          array[2] vector[2] echo = x;
          if (x[1, 1] > 100) reject("too large");
        }
        """)
    )


def test_random_transformed_data_follows_the_data_seed_alone(engine):
    program, given = random_data(engine), Inputs({}, data_seed=3)
    samples = program.sample(given, replace(SHORT, draws=60), progress=False)
    (secret,) = np.unique(samples.values["seen"])
    draws = pooled(samples)
    results = [program.generate(given, draws, count=120, seed=seed) for seed in (3, 4)]
    results.append(program.simulate(given, count=120, seed=5))
    assert {value for result in results for value in result.values["again"]} == {secret}
    assert len({secret, *(value for result in results for value in result.values["noise"])}) == 361
    assert results[0].values["echo"] == pytest.approx(draws["x"], rel=1e-14)
    assert program.log_density(given, draws) == pytest.approx(samples.stats["lp"].ravel())
    assert program.simulate(Inputs({}, data_seed=4), count=1, seed=5).values["again"] != secret


def test_rows_fail_alone_with_random_transformed_data(engine):
    x = np.ones((6, 2, 2))
    x[:, 0, 0] = [1, -1, 2, 500, 3, -2]
    result = random_data(engine).generate(Inputs({}), {"x": x}, count=6, seed=1)
    assert result.values["echo"][:, 0, 0] == pytest.approx([1, np.nan, 2, np.nan, 3, np.nan], nan_ok=True)
    assert "too large" in result.reasons[1]


def test_data_are_checked_anew_after_other_data_of_the_same_sizes(engine):
    built, draws = cases(engine), draws_at([0.0, 1.0])
    assert not built.generate(inputs(), draws, count=2, seed=1).failed.any()
    bad = inputs(counts=np.array([1, -7, 2]))
    for run in (
        lambda: built.generate(bad, draws, count=2, seed=1),
        lambda: built.log_density(bad, draws),
        lambda: built.sample(bad, SHORT, progress=False),
    ):
        with pytest.raises(EngineError, match=r"(?s)could not run the program on this data.*counts.*-7"):
            run()
