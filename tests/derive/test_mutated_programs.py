import random
from pathlib import Path

import pytest

from tests.derive.cases import PROGRAMS
from tests.derive.mutation import damaged, goes_through, mutated

FILES = sorted([*PROGRAMS.rglob("*.stan"), *(Path(__file__).parents[2] / "stan_models").glob("*.stan")])


@pytest.mark.parametrize(("change", "fewest_valid"), [(mutated, 30), (damaged, 1)])
def test_a_changed_program_gives_a_result_or_a_workflow_error(change, fewest_valid):
    rng, valid = random.Random(1), 0
    for file in rng.sample(FILES, 120):
        text = change(file.read_text(encoding="utf-8"), rng)
        try:
            valid += goes_through(text)
        except Exception as error:
            error.add_note(text)
            raise
    assert valid >= fewest_valid
