"""Every notebook runs from top to bottom for a reader who has no compiler."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parent
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(path):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]


@each_notebook
def test_notebook_runs(path, tmp_path, monkeypatch):
    # With no CmdStan to be found, the default engine is the embedded one.
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("STAN_WORKFLOW_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("CMDSTAN", raising=False)
    notebook = nbformat.read(path, as_version=4)
    claims = [claim for cell in notebook.cells for claim in cell.metadata.get("claims", [])]
    notebook.cells += [nbformat.v4.new_code_cell(f"assert {claim}") for claim in claims]
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": FOLDER}}).execute()


@each_notebook
def test_notebook_holds_no_outputs(path):
    assert not any(cell.outputs or cell.execution_count for cell in code_cells(path))


def test_notebooks_share_one_install_cell():
    assert len({code_cells(path)[0].source for path in NOTEBOOKS}) == 1


@each_notebook
def test_readme_lists_notebook(path):
    assert f"]({path.name})" in (FOLDER / "README.md").read_text()
