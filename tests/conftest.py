"""The `engine` fixture, which runs a test once on each engine."""

import os

import pytest

from workflow.engines import get_engine
from workflow.errors import EngineError


def require(name):
    """Skip the test if the engine is missing; with REQUIRE_ENGINES set, fail it."""
    try:
        get_engine(name)
    except EngineError as error:
        (pytest.fail if os.environ.get("REQUIRE_ENGINES") else pytest.skip)(str(error))


def pytest_runtest_setup(item):
    # Before any fixture, so that none of them tries to compile.
    if item.get_closest_marker("cmdstan"):
        require("cmdstan")


@pytest.fixture(scope="session", params=["embedded", pytest.param("cmdstan", marks=pytest.mark.cmdstan)])
def engine(request):
    """The name of an engine."""
    require(request.param)
    return request.param
