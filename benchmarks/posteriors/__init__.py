"""Plain Stan programs with simulated data: NAME.stan goes with the function NAME in simulate.py."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.posteriors import simulate

Data = dict[str, Any]
DATA_SEED = 1


@dataclass(frozen=True)
class Posterior:
    path: Path
    data: Callable[[], Data]


def posteriors_in(folder: Path) -> dict[str, Posterior]:
    """From pairs of NAME.stan and NAME.json."""
    paths = sorted(folder.glob("*.stan"))
    return {path.stem: Posterior(path, partial(_read, path.with_suffix(".json"))) for path in paths}


def _read(path: Path) -> Data:
    return dict(json.loads(path.read_text()))


def _simulated(name: str) -> Data:
    """Numbers and lists, as from a JSON file, which every sampler takes."""
    data = getattr(simulate, name)(np.random.default_rng(DATA_SEED))
    return {key: np.asarray(value).tolist() for key, value in data.items()}


POSTERIORS = {
    path.stem: Posterior(path, partial(_simulated, path.stem))
    for path in sorted(Path(__file__).parent.glob("*.stan"))
}
