"""A run that is harmed gives one clear error, and the next one works."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import workflow as wf
from tests.faults import children
from tests.faults.children import DATA, PROGRAM, limit_file_size, settings
from workflow.engines.cmdstan import output

SHORT = {"chains": 2, "warmup": 100, "draws": 100}


@pytest.fixture
def on_cmdstan():
    model = wf.compile_model(PROGRAM, engine="cmdstan")
    model.build()
    return model


def assert_works(model, y=DATA["y"]):
    mu = wf.sample(model, DATA | {"y": y}, **SHORT, seed=1)["posterior"]["mu"]
    assert mu.shape == (2, 100)
    # The posterior's sd is at most 1/2.
    assert float(mu.mean()) == pytest.approx(sum(y) / (len(y) + 1), abs=0.3)


def assert_one_error(child, words):
    assert child.status() == 2, child.errors()
    assert child.errors().count("Error: ") == 1
    assert re.search(words, child.errors()), child.errors()
    assert (child.files(), child.descendants()) == ([], [])


@pytest.mark.cmdstan
def test_a_killed_chain_stops_the_others_and_gives_no_fit(start, on_cmdstan):
    arguments = ["sample", PROGRAM, *settings(), "--engine=cmdstan", "--draws=1", "--thin=1000000000"]
    child = start(children.command, *arguments, "--parallel-chains=2")
    child.wait_for_process("thin=1000000000").kill()
    assert_one_error(child, r"ended by a signal \(Killed\)")
    assert_works(on_cmdstan)


def with_file_size(size, *arguments):
    limit_file_size(size)
    children.command(*arguments)


@pytest.mark.cmdstan
def test_a_disk_that_fills_while_cmdstan_writes(start, on_cmdstan):
    child = start(with_file_size, 50_000, "sample", PROGRAM, *settings(), "--engine=cmdstan")
    assert_one_error(child, "File size limit|cut off")
    assert_works(on_cmdstan)


@pytest.mark.cmdstan
@pytest.mark.parametrize("kept", [0, 0.9])
def test_output_that_is_cut_off_is_never_taken_for_a_fit(on_cmdstan, monkeypatch, kept):
    """On a full disk CmdStan exits with success."""
    read = output.read_csv

    def read_what_is_left(file, *arguments):
        os.truncate(file, int(file.stat().st_size * kept))
        return read(file, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(output, "read_csv", read_what_is_left)
        with pytest.raises(wf.EngineError, match=r"cut off.*TMPDIR"):
            wf.sample(on_cmdstan, DATA, **SHORT)
    assert_works(on_cmdstan)


def test_a_reject_at_every_start_gives_stans_reason_and_line(command, model, engine):
    done = command("sample", PROGRAM, *settings(refuse=1), f"--engine={engine}")
    assert (done.status, done.err.count("Error: "), os.listdir()) == (2, 1, [])
    assert re.search(r"no point to start from.*this model refuses \(.*faults.stan, line 13\)", done.err)
    assert_works(model)


def test_threads_fit_different_data_at_once(model):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda centre: assert_works(model, [centre] * 3), [0.0, 5.0, 10.0, 15.0]))


def test_generated_quantities_differ_between_chains_follow_the_draws_and_repeat(model):
    options = {"chains": 3, "thin": 3, "warmup": 50, "draws": 20, "seed": 1}
    first, again = (wf.sample(model, DATA, **options)["posterior"] for _ in range(2))
    assert len(np.unique(first["noise"])) == 60
    assert (first["twice"] == 2 * first["mu"]).all()
    assert first.identical(again)


def test_odd_names_and_a_model_folder_that_is_read_only(start, model, engine, tmp_path):
    folder = tmp_path / "José's models (v2) & #1"
    folder.mkdir()
    (folder / "mon modèle.stan").write_text('#include "la suite.stan"\n')
    (folder / "la suite.stan").write_bytes(PROGRAM.read_bytes())
    (folder / "données 1.csv").write_text("y\n1\n2\n3\n")
    folder.chmod(0o555)
    # Root may write anywhere, but not without changing this.
    changed = folder.stat().st_mtime_ns
    arguments = [
        folder / "mon modèle.stan",
        "--data",
        folder / "données 1.csv",
        "--set=refuse=0",
        "--set=work=0",
    ]
    child = start(
        children.command, "sample", *arguments, f"--engine={engine}", "--draws=50", "-o", "é t/é.nc"
    )
    assert child.status() == 0, child.errors()
    assert child.files() == ["é t", "é.nc"]
    assert folder.stat().st_mtime_ns == changed
    assert wf.load(child.work / "é t" / "é.nc")["log_likelihood"]["y"].shape == (4, 50, 3)
