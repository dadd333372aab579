"""Which steps make reruns, with a stand-in for the command."""

import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RUN = ("MODEL=m.stan", "DATA=d.csv", "SET=K=2")
STEPS = ("prior", "diagnose", "ppc", "loo")


class Project:
    def __init__(self, folder):
        self.folder = folder
        for name in ["m.stan", "included.stan", "d.csv", "other.csv"]:
            (folder / name).touch()

    def make(self, *arguments):
        """The steps that ran. `calls` then holds their arguments, and `done` the finished process."""
        log = self.folder / "calls.log"
        log.write_text("")
        self.age_files()
        makefile = self.folder / "Makefile"
        makefile.write_text((HERE.parents[1] / "Makefile").read_text())
        self.done = subprocess.run(
            ["make", f"WORKFLOW=sh '{HERE / 'stand_in.sh'}'", *arguments],
            cwd=self.folder,
            # The make that runs the tests must not hand down its settings.
            env={"PATH": os.environ["PATH"]},
            capture_output=True,
            text=True,
        )
        self.calls = [line.split("|") for line in log.read_text().splitlines()]
        return [call[0] for call in self.calls]

    def edit(self, name):
        self.age_files()
        (self.folder / name).touch()

    def age_files(self):
        """Make what comes next newer, however coarse the file system's clock."""
        for path in self.folder.rglob("*"):
            then = path.stat().st_mtime_ns - 10**10
            os.utime(path, ns=(then, then))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.parametrize(
    ("change", "rerun"),
    [
        ("SET=K=2", ""),
        ("SCALE=deviance", "loo"),
        ("PLOT_OPTIONS=--diff ecdf", "ppc ppc"),
        ("SAMPLE_OPTIONS=--draws 10", "sample diagnose ppc loo"),
        ("SET=K=3", "prior ppc sample diagnose ppc loo"),
        ("SET=", "prior ppc sample diagnose ppc loo"),
        ("DATA=other.csv", "prior ppc sample diagnose ppc loo"),
        ("ENGINE=embedded", "compile prior ppc sample diagnose ppc loo"),
    ],
)
def test_a_changed_setting_reruns_only_what_uses_it(project, change, rerun):
    assert " ".join(project.make(*STEPS, *RUN)) == "compile prior ppc sample diagnose ppc loo"
    assert " ".join(project.make(*STEPS, *RUN, change)) == rerun
    assert "result of loo" in project.done.stdout


@pytest.mark.parametrize(
    ("file", "rerun"),
    [("d.csv", "sample"), ("m.stan", "compile sample"), ("included.stan", "compile sample")],
)
def test_an_edited_file_makes_the_fit_stale(project, file, rerun):
    project.make("sample", *RUN)
    project.edit(file)
    assert " ".join(project.make("sample", *RUN)) == rerun


def test_a_run_keeps_its_settings_quotes_and_all(project):
    project.make("sample", *RUN, "SET=K=2 a=[1,2]", "DATA_OPTIONS=--column 'y=Cell  # (um)'", "RUN=two")
    first = project.calls[-1]
    assert {"K=2", "a=[1,2]", "y=Cell  # (um)", "results/two/fit.nc"} <= set(first)
    assert project.make("loo", "RUN=two") == ["loo"]
    project.edit("d.csv")
    project.make("sample", "RUN=two")
    assert project.calls == [first]


def test_a_program_is_compared_with_itself(project):
    project.make("sample", *RUN, "SET=K=1", "RUN=one")
    project.make("sample", *RUN, "RUN=two")
    compare = ("compare", "RUNS=one two")
    assert project.make(*compare) == ["compare"]
    assert project.calls[0][1:3] == ["one=results/one/fit.nc", "two=results/two/fit.nc"]
    assert project.make(*compare) == []
    assert "result of compare" in project.done.stdout
    assert project.make(*compare, "IC=waic") == ["compare"]
    project.edit("d.csv")
    assert project.make(*compare, "IC=waic") == ["sample", "sample", "compare"]
    assert ["K=1" in call for call in project.calls] == [True, False, False]


def test_a_report_is_kept_though_its_checks_fail(project):
    project.make("sample", *RUN, "RUN=one")
    project.edit("report.fails")
    assert project.make("report", "RUNS=one") == ["report"]
    assert project.calls[0][1:] == ["one=results/one/fit.nc", "--output", "results/report.html"]
    assert project.done.returncode == 0
    assert project.make("report", "RUNS=one") == []
    project.edit("d.csv")
    assert project.make("report", "RUNS=one") == ["sample", "report"]


def test_the_demo_writes_a_report(project):
    for name in ["stan_models/normal.stan", "stan_models/mixture.stan", "data/bimodal.csv"]:
        (project.folder / name).parent.mkdir(exist_ok=True)
        project.edit(name)
    assert project.make("demo")[-2:] == ["compare", "report"]
    assert (project.folder / "results/report.html").exists()


def test_a_failed_diagnosis_is_shown_and_fails_again(project):
    project.edit("diagnose.fails")
    for _ in range(2):
        assert project.make("diagnose", *RUN)[-1] == "diagnose"
        assert project.done.returncode != 0
        assert "result of diagnose" in project.done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sample"], "MODEL=model.stan"),
        (["compare"], "Name the runs"),
        (["compare", "RUNS=typo"], "no run typo"),
        (["compare", "RUNS=m", *RUN], "neither MODEL= nor RUN="),
        (["sample", "MODEL=absent.stan"], "absent.stan"),
    ],
)
def test_mistakes(project, arguments, message):
    assert project.make(*arguments) == []
    assert message in project.done.stderr
