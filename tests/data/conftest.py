import pytest


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file, line ends as they are, and gives its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
