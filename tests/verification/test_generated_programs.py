"""No wrong result of the embedded engine is returned for generated programs. `campaign.py` runs more."""

from collections import Counter
from functools import partial
from unittest.mock import patch

import pytest

from tests.verification.campaign import FAILURES, run_campaign
from tests.verification.cmdstan_batch import judge_on_cmdstan
from tests.verification.judge import Outcome, judge_program
from tests.verification.program_generator import generate_program
from workflow.engines.embedded import parts

SEEDS = range(40)


def assert_no_failure(verdicts, program_count):
    assert len(verdicts) == program_count
    assert {seed: verdict for seed, verdict in verdicts.items() if verdict.outcome in FAILURES} == {}
    # An engine that refused every program would have no failure either.
    counts = Counter(verdict.outcome for verdict in verdicts.values())
    assert counts[Outcome.RIGHT] > program_count / 2, counts


def judge_without_workarounds(program, verify):
    with patch.object(parts, "PASSES", ()):
        return judge_program(program, verify=verify)


def test_a_seed_determines_the_program():
    assert generate_program(0).code == generate_program(0).code != generate_program(1).code


def test_every_returned_row_matches_the_sequential_evaluator():
    assert_no_failure(dict(run_campaign(SEEDS)), len(SEEDS))


def test_verification_refuses_the_wrong_results_that_workarounds_prevent():
    unverified = dict(run_campaign(SEEDS, partial(judge_without_workarounds, verify=False)))
    wrong_seeds = [seed for seed, verdict in unverified.items() if verdict.outcome == Outcome.WRONG_RETURNED]
    # Another order of the same draws is no wrong result, so a density or a deterministic value must differ.
    assert any(not unverified[seed].detail.startswith("draw") for seed in wrong_seeds), unverified
    verified = dict(run_campaign(wrong_seeds, partial(judge_without_workarounds, verify=True)))
    assert {verdict.outcome for verdict in verified.values()} == {Outcome.REFUSED_BY_VERIFICATION}


@pytest.mark.cmdstan
def test_the_evaluator_and_the_embedded_engine_match_cmdstan():
    programs = [generate_program(seed) for seed in SEEDS[:5]]
    assert_no_failure(dict(judge_on_cmdstan(programs)), len(programs))
