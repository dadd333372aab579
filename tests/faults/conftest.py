import pytest

import workflow as wf
from tests.cli.conftest import command  # noqa: F401
from tests.faults.children import PROGRAM, Child


@pytest.fixture
def start(tmp_path):
    """Start a `Child`, which does not outlive the test."""
    children = []

    def started(function, *arguments, **options):
        children.append(Child(tmp_path, function, *arguments, **options))
        return children[-1]

    yield started
    for child in children:
        child.kill()


@pytest.fixture(scope="session")
def model(engine):
    model = wf.compile_model(PROGRAM, engine=engine)
    model.build()
    return model
