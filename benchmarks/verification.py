"""The row on verification: what it adds to a default fit on the embedded engine."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.options import Options, Record
from benchmarks.posteriors import Posterior
from benchmarks.runs import Entry, race
from benchmarks.samplers import Ours
from benchmarks.tables import distinct, table, verdict, where

MAX_ADDED_FRACTION, MAX_ADDED_SECONDS = 0.1, 0.3
LINE = Path(__file__).parents[1] / "stan_models" / "line.stan"


def measure(options: Options) -> Iterator[Record]:
    predictor = np.linspace(0, 5, options.observations)
    outcome = np.random.default_rng(1).normal(1 + 2 * predictor, 1)
    large = Posterior(LINE, lambda: {"N": len(predictor), "concentration": predictor, "rate": outcome})
    for name, posterior in (options.posteriors | {f"line, {len(predictor):,} rows": large}).items():
        create_sampler = partial(Ours, posterior.path.read_text(), engine="embedded", generate=True)
        data = posterior.data()
        entries = [
            Entry({"posterior": name, "verify": verify}, partial(create_sampler, verify=verify), data)
            for verify in (False, True)
        ]
        yield from race(entries, options.seeds, lambda sampler, fit: {})


def report(records: list[Record]) -> str:
    rows = []
    for name in distinct(records, "posterior"):
        unverified, verified = (
            {run["seed"]: run["seconds"] for run in where(records, posterior=name, verify=verify)}
            for verify in (False, True)
        )
        if seeds := verified.keys() & unverified.keys():
            baseline = median(unverified[seed] for seed in seeds)
            added = median(verified[seed] - unverified[seed] for seed in seeds)
            allowed = max(MAX_ADDED_FRACTION * baseline, MAX_ADDED_SECONDS)
            rows.append([name, baseline, added, verdict(allowed, added)])
    header = ["posterior", "seconds unverified", "seconds added", "at most 10% or 0.3 s"]
    return "## The time that verification adds to a default fit\n\n" + table(header, rows)
