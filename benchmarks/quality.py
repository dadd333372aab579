"""Judging draws, by the same ArviZ code whoever drew them."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from arviz_stats.base import array_stats
from scipy.stats import norm

from benchmarks.options import Record
from workflow.engines.cmdstan.toolchain import find_toolchain

# By scalar, such as "beta[2,1]": `mean`, `sd`, and their Monte Carlo errors `mean_error` and `sd_error`.
Moments = dict[str, dict[str, float]]

MAX_R_HAT, MIN_ESS, MIN_E_BFMI = 1.01, 400, 0.3
FALSE_ALARMS = 0.001  # for each comparison of two posteriors, over all their scalars


@dataclass(frozen=True)
class Draws:
    """By (chain, draw, ...)."""

    values: dict[str, np.ndarray]
    diverging: np.ndarray
    energy: np.ndarray


def parameter_names(program: Path) -> list[str]:
    info = subprocess.run([find_toolchain().stanc, "--info", program], capture_output=True, check=True)
    return list(json.loads(info.stdout)["parameters"])


def judge(draws: Draws) -> Record:
    scalars = _scalars(draws)
    values = np.stack(list(scalars.values()))
    ess = float(array_stats.ess(values, method="bulk").min())
    tail_ess = float(array_stats.ess(values, method="tail", prob=(0.05, 0.95)).min())
    r_hat = float(array_stats.rhat(values).max())
    e_bfmi = float((np.square(np.diff(draws.energy)).mean(axis=1) / draws.energy.var(axis=1)).min())
    divergences = int(draws.diverging.sum())
    passed = r_hat <= MAX_R_HAT and min(ess, tail_ess) >= MIN_ESS and e_bfmi >= MIN_E_BFMI and not divergences
    checks = {"ess": ess, "tail_ess": tail_ess, "r_hat": r_hat, "e_bfmi": e_bfmi, "divergences": divergences}
    return checks | {"passed": passed, "moments": moments(scalars)}


def moments(scalars: dict[str, np.ndarray]) -> Moments:
    return {
        name: {
            "mean": float(values.mean()),
            "sd": float(values.std(ddof=1)),
            "mean_error": float(array_stats.mcse(values, method="mean")),
            "sd_error": float(array_stats.mcse(values, method="sd")),
        }
        for name, values in scalars.items()
    }


def disagreement(ours: Sequence[Moments], theirs: Sequence[Moments]) -> str:
    """The moment that differs most, if by more than Monte Carlo error. Each side's runs are pooled."""
    scores = {}
    for name in ours[0].keys() & theirs[0].keys():
        for moment in ("mean", "sd"):
            (a, a_error), (b, b_error) = (_pooled(runs, name, moment) for runs in (ours, theirs))
            scores[f"the {moment} of {name}"] = abs(a - b) / np.hypot(a_error, b_error)
    worst = max(scores, key=lambda name: scores[name])
    is_chance = scores[worst] <= norm.isf(FALSE_ALARMS / 2 / len(scores))
    return "" if is_chance else f"{worst}, by {scores[worst]:.1f} errors"


def _pooled(runs: Sequence[Moments], name: str, moment: str) -> tuple[float, float]:
    error = np.linalg.norm([run[name][f"{moment}_error"] for run in runs]) / len(runs)
    return float(np.mean([run[name][moment] for run in runs])), float(error)


def _scalars(draws: Draws) -> dict[str, np.ndarray]:
    """Without the constants, such as the zeros of a Cholesky factor."""
    scalars = {}
    for name, values in draws.values.items():
        for index in np.ndindex(values.shape[2:]):
            label = f"{name}[{','.join(str(i + 1) for i in index)}]" if index else name
            scalars[label] = values[:, :, *index]
    return {
        label: values for label, values in scalars.items() if not np.allclose(values, values[0, 0], 1e-12, 0)
    }
