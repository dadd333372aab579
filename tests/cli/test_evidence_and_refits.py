"""The commands that print an evidence, a Bayes factor or a cross-validation by refits."""

import re

import pytest

import workflow as wf
from tests.evidence.cases import CASES, Y, normal_mean, real_data


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fits")
    wf.save(real_data("real mu;", "mu ~ std_normal(); y ~ normal(mu, 1);", Y, None).fit(), folder / "free.nc")
    wf.save(CASES["no parameters"].fit(), folder / "null.nc")
    return folder


def test_evidence(command, saved):
    done = command("evidence", saved / "free.nc")
    assert done.status == 0
    assert float(re.search(r"log evidence +(\S+)", done.out)[1]) == pytest.approx(normal_mean(Y), abs=0.02)


def test_bayes_factor(command, saved):
    done = command("bayes-factor", saved / "null.nc", saved / "free.nc")
    assert done.status == 0
    assert "favour free" in done.out


def test_kfold(command, saved, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    done = command("kfold", saved / "free.nc", "--folds", 2)
    assert done.status == 0
    assert "2 folds" in done.out
