from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.refits import exact


@pytest.fixture(scope="session")
def regression():
    return exact.fit(exact.REGRESSION, {"x": exact.X, "y": exact.Y})


@pytest.fixture
def executor():
    """Spares each test the start of worker processes."""
    with ThreadPoolExecutor(1) as pool:
        yield pool
