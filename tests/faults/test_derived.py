"""A failure in a derived quantity never costs the posterior draws, and never leaves a wrong quantity."""

import itertools
import warnings

import numpy as np
import pytest

import workflow as wf
from tests.whole.test_large import DATA, line
from workflow.engines.cmdstan import process
from workflow.engines.embedded import library
from workflow.steps import sample as sample_step

FEW = {name: each[:5] for name, each in DATA.items()}
SHORT = {"chains": 1, "warmup": 20, "draws": 10, "seed": 1, "progress": False}
LOSSES = {"twice", "log_likelihood", "posterior_predictive"}


def losses_when_each_call_fails(model, monkeypatch, owner, name, fail):
    """Fail the first call of `name` after sampling, then the second...: what each fit lacks, and why."""
    whole = wf.sample(model, FEW, **SHORT)
    original, prove = getattr(owner, name), sample_step.prove
    for number in itertools.count():
        calls = itertools.count()

        def faulty(*arguments, number=number, calls=calls, **options):
            result = original(*arguments, **options)
            if next(calls) == number:
                fail(result)
            return result

        def armed(*arguments, faulty=faulty):
            patch.setattr(owner, name, faulty)
            return prove(*arguments)

        with monkeypatch.context() as patch, warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            patch.setattr(sample_step, "prove", armed)
            fit = wf.sample(model, FEW, **SHORT)
        if next(calls) <= number:
            return
        assert {"a", "b", "s", "rise"} <= set(fit.posterior)
        for group in fit.children:
            assert all(each.equals(whole[group][key]) for key, each in fit[group].data_vars.items())
        lost = LOSSES - {*fit.children, *fit.posterior}
        assert lost, f"the failure of call {number} went unnoticed"
        if "log_likelihood" in lost:
            with pytest.raises(wf.DerivationError, match="Cannot derive log_lik"):
                wf.loo(fit)
        yield frozenset(lost), " ".join(str(each.message) for each in said)


def assert_each_is_lost_alone(found, reason):
    losses, messages = zip(*found, strict=True)
    assert set(losses) == {frozenset(LOSSES - {"twice"}), *(frozenset([each]) for each in LOSSES)}
    assert all(reason in each for each in messages)


@pytest.mark.parametrize(
    ("fail", "reason"), [(lambda _: np.empty(2**55), "memory ran out"), (lambda _: {}[0], "KeyError")]
)
def test_any_exception(fail, reason, monkeypatch):
    found = losses_when_each_call_fails(line("embedded"), monkeypatch, library.Model, "constrain", fail)
    assert_each_is_lost_alone(found, reason)


@pytest.mark.cmdstan
def test_a_killed_cmdstan(monkeypatch):
    def start_and_kill(child):
        child.kill()
        child.wait()
        # It may have finished first.
        child.returncode = -9

    found = losses_when_each_call_fails(line("cmdstan"), monkeypatch, process, "_start", start_and_kill)
    assert_each_is_lost_alone(found, "signal")
