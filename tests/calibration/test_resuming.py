"""A run that is kept in a folder."""

import itertools
import json

import pytest

from tests.calibration.programs import DATA, NORMAL_MEAN, normal_mean, same, serially
from workflow import WorkflowError
from workflow.steps.sbc import calibrate
from workflow.steps.sbc.folder import Folder


def failing_fourth():
    count = itertools.count(1)

    def simulator(random, data):
        values = normal_mean(random, data)
        # No point has a finite density, so the sampler cannot start.
        return {"mu": [0.25, 0.5], "y": values["y"] * 1e200} if next(count) == 4 else values

    return simulator


@pytest.fixture
def started(monkeypatch):
    """The numbers of the trials that are run."""
    numbers, run_trial = [], calibrate.run_trial

    def recording(task):
        numbers.append(task.number)
        return run_trial(task)

    monkeypatch.setattr(calibrate, "run_trial", recording)
    return numbers


def test_resuming_equals_an_unbroken_run_and_keeps_the_failure(tmp_path, monkeypatch, started):
    unbroken = serially(NORMAL_MEAN, trials=10, simulator=failing_fourth())
    keep = Folder.keep

    def keep_six(folder, trial):
        keep(folder, trial)
        if len(list(tmp_path.glob("trial-*"))) == 6:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Folder, "keep", keep_six)
        serially(NORMAL_MEAN, trials=10, simulator=failing_fourth(), out=tmp_path)
    saved = {json.loads(each.read_text())["number"] for each in tmp_path.glob("trial-*")}

    started.clear()
    resumed = serially(NORMAL_MEAN, trials=10, simulator=failing_fourth(), out=tmp_path, seed=None)
    assert set(started) == set(range(1, 11)) - saved | {4}
    assert same(resumed, unbroken)
    assert resumed.failures.select("trial", "name", "truth").rows() == [(4, "mu[1]", 0.25), (4, "mu[2]", 0.5)]
    assert resumed.table["trials"].to_list() == [9] * 3
    assert "1 trial failed" in repr(resumed)


def test_a_run_can_be_lengthened_after_a_comment_changes(tmp_path, started):
    serially(NORMAL_MEAN, trials=2, out=tmp_path / "new" / "folder")
    longer = serially(NORMAL_MEAN + "// a comment", trials=3, out=tmp_path / "new" / "folder")
    assert started == [1, 2, 3]
    assert same(longer, serially(NORMAL_MEAN, trials=3))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "seed was 1, and is now 2"),
        ({"warmup": 400}, "warmup was 500"),
        ({"model": NORMAL_MEAN.replace("std_normal()", "normal(0, 2)")}, "program differs"),
        ({"data": {**DATA, "noise": 2}}, "other data"),
        ({"simulator": normal_mean}, "another simulator"),
    ],
)
def test_a_folder_from_other_settings_is_refused_and_left_alone(tmp_path, change, message):
    call = {"model": NORMAL_MEAN, "trials": 1, "out": tmp_path}
    serially(**call)
    before = {each: each.read_text() for each in tmp_path.iterdir()}
    with pytest.raises(WorkflowError, match=message):
        serially(**call | change)
    assert {each: each.read_text() for each in tmp_path.iterdir()} == before


@pytest.mark.parametrize("text", ["{", "[]", '{"number": 1}'])
def test_a_damaged_file_is_named(tmp_path, text):
    serially(NORMAL_MEAN, trials=1, out=tmp_path)
    (tmp_path / "trial-1.json").write_text(text)
    with pytest.raises(WorkflowError, match=r"Cannot read .*trial-1\.json"):
        serially(NORMAL_MEAN, trials=1, out=tmp_path)


def test_out_must_be_a_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(WorkflowError, match="not a folder"):
        serially(NORMAL_MEAN, trials=1, out=tmp_path / "file")
