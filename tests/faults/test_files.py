"""Every file is written whole or not at all, and one that is damaged later is never read as good."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import h5py
import numpy as np
import pytest

import workflow as wf
from tests.faults import children
from tests.faults.children import DATA, PROGRAM, limit_file_size


@pytest.fixture(scope="module")
def fit():
    return wf.sample(wf.compile_model(PROGRAM, engine="embedded"), DATA, chains=2, draws=100, seed=1)


def write_plot(fit, path):
    wf.plot.save(wf.plot.trace(fit), path)


def write_depfile(fit, path):
    from workflow.cli.programs import _write_depfile

    _write_depfile(path, [str(PROGRAM)] * 10)


def write_trials(fit, path):
    with ThreadPoolExecutor(1) as executor:
        wf.sbc(
            wf.compile_model(PROGRAM, engine="embedded"), DATA, trials=20, out=path.parent, executor=executor
        )


def on_a_full_disk(write, fit, path, size):
    limit_file_size(size)
    with pytest.raises(wf.WorkflowError, match=r"cannot write .*File too large"):
        write(fit, path)


@pytest.mark.parametrize(
    ("write", "size"),
    [
        (wf.save, 2000),
        (wf.save, 50_000),
        (write_plot, 2000),
        (partial(wf.report, prior=False), 2000),
        (write_depfile, 100),
        (write_trials, 100),
    ],
)
def test_a_full_disk_leaves_the_old_file_and_no_scratch(start, fit, tmp_path, write, size):
    (folder := tmp_path / "results").mkdir()
    (folder / "old").write_text("whole")
    child = start(on_a_full_disk, write, fit, folder / "old", size)
    assert (child.status(), child.errors()) == (0, "")
    assert {file.name: file.read_text() for file in folder.iterdir()} == {"old": "whole"}


def print_to_a_full_disk():
    limit_file_size(200)
    with open("printed", "w") as sys.stdout:
        children.command("code", PROGRAM)


def test_standard_output_on_a_full_disk_is_an_error(start):
    child = start(print_to_a_full_disk)
    assert child.status() == 2
    assert child.errors() == "Error: cannot write the output: File too large; check the free space\n"


def test_a_private_file_stays_private_and_a_link_stays_a_link(fit, tmp_path):
    wf.save(fit, tmp_path / "fit.nc").chmod(0o600)
    (tmp_path / "link.nc").symlink_to("fit.nc")
    wf.save(fit.isel(draw=slice(5)), tmp_path / "link.nc")
    assert (tmp_path / "fit.nc").stat().st_mode & 0o777 == 0o600
    assert wf.load(tmp_path / "fit.nc")["posterior"].sizes["draw"] == 5


def test_only_a_file_is_replaced(fit, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(wf.WorkflowError, match="folder or a device"):
        wf.save(fit, tmp_path / "pipe")
    assert (tmp_path / "pipe").is_fifo()


def test_a_flipped_bit_or_a_cut_anywhere_in_a_fit_is_noticed(fit, tmp_path):
    whole = wf.save(fit, tmp_path / "fit.nc").read_bytes()
    for place in np.random.default_rng(1).integers(len(whole) - 100, size=20).tolist():
        flipped = bytearray(whole)
        flipped[place] ^= 1
        for damaged in (flipped, whole[:place]):
            (tmp_path / "fit.nc").write_bytes(damaged)
            with pytest.raises(wf.WorkflowError, match=r"cannot read .*fit\.nc.*damaged"):
                wf.load(tmp_path / "fit.nc")


def test_a_fit_that_another_program_has_edited_still_opens(fit, tmp_path):
    with h5py.File(wf.save(fit, tmp_path / "fit.nc"), "r+") as file:
        file["posterior/mu"][0, 0] = 7
    assert wf.load(tmp_path / "fit.nc")["posterior"]["mu"][0, 0] == 7


@pytest.mark.filterwarnings("ignore::workflow.WorkflowWarning")
def test_fits_and_reports_do_not_name_the_users_folders(command, tmp_path):
    (folder := tmp_path / "secrèt-project" / "parts").mkdir(parents=True)
    # With no prior and a replicate that overflows, it has refusals and notes that give places.
    (folder / "counts.stan").write_text("y ~ poisson_log(rate + 30);\nz ~ wiener(1, 0.1, 0.5, rate);")
    program = "data { int y; real z; } parameters { real rate; } model {\n#include parts/counts.stan\n}"
    (folder.parent / "a.stan").write_text(program)
    (folder.parent / "b.stan").write_text('parameters { real x; } model { reject("never"); }')
    programs = [folder.parent / "a.stan", folder.parent / "b.stan"]
    options = ["--set=y=2", "--set=z=1", "--engine=embedded", "--draws=50", "--warmup=50", "--chains=2"]
    done = command("run", *programs, *options, "--seed=1", "--save=.")
    assert "-project" in done.err
    assert "parts/counts.stan, line 2" in wf.load("a.nc").attrs["refusals"]
    assert "never (b.stan, line 1)" in (tmp_path / "report.html").read_text()
    for name in ("a.nc", "report.html"):
        assert b"t-project" not in (tmp_path / name).read_bytes()
