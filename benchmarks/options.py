"""What a run was asked for."""

from dataclasses import dataclass
from typing import Any

from benchmarks.posteriors import Posterior

Record = dict[str, Any]


@dataclass(frozen=True)
class Options:
    posteriors: dict[str, Posterior]
    samplers: list[str]
    seeds: range
    process_seeds: range
    trials: int
    observations: int
