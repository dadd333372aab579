import os

import pytest

from tests.derive.random_programs import random_case
from tests.derive.verdict import check_case


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_PROGRAMS", 25))))
def test_a_random_program_passes_the_oracle(seed):
    case = random_case(seed)
    print(case.code)
    check_case(case)
