"""The rows on sampling: the smallest bulk ESS of the parameters, for each second of wall time."""

import json
from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean
from typing import Any

from benchmarks import quality
from benchmarks.options import Options, Record
from benchmarks.runs import Entry, compile_all, race
from benchmarks.samplers import SAMPLERS, Sampler
from benchmarks.tables import average, distinct, ratio, table, verdict, where

# Ours, the peers whose fastest it is held against, and the target for the geometric mean.
CONTESTS = [
    ("ours-cmdstan", ["cmdstanpy"], 3),
    ("ours-embedded", ["stanli-fast", "nutpie"], 2),
    ("ours-embedded", ["stanli"], None),
    ("ours-embedded", ["nutpie-low-rank"], None),
]
ENGINE_DEFAULTS = {"ours-cmdstan": "cmdstanpy", "ours-embedded": "stanli"}
WORST_RATIO, SECONDS_FORGIVEN = 0.7, 0.3


def measure(options: Options) -> Iterator[Record]:
    entries = {}
    for name, posterior in options.posteriors.items():
        code, data = posterior.path.read_text(), posterior.data()
        entries[name] = [
            Entry({"posterior": name, "sampler": sampler}, partial(SAMPLERS[sampler], code), data)
            for sampler in options.samplers
        ]
    compile_all([entry for group in entries.values() for entry in group])
    for name, posterior in options.posteriors.items():
        reference = posterior.path.with_suffix(".reference.json")
        if reference.exists():
            yield {"posterior": name, "sampler": "reference", "moments": json.loads(reference.read_text())}
        yield from race(
            entries[name], options.seeds, partial(_judge, quality.parameter_names(posterior.path))
        )


def _judge(names: list[str], sampler: Sampler, fit: Any) -> Record:
    return quality.judge(sampler.draws(fit, names))


def report(records: list[Record]) -> str:
    sections = [_speeds, _means, _floor, _diagnostics, _agreement]
    return "\n\n".join(section(records) for section in sections)


def _speed(records: list[Record], posterior: str, sampler: str) -> float | None:
    runs = where(records, posterior=posterior, sampler=sampler)
    return ratio(average(runs, "ess"), average(runs, "seconds"))


def _ratios(records: list[Record], ours: str, peers: list[str]) -> dict[str, float]:
    """For each posterior that we and all of these peers sampled."""
    ratios = {}
    for name in distinct(records, "posterior"):
        speeds = [speed for sampler in (ours, *peers) if (speed := _speed(records, name, sampler))]
        if len(speeds) == 1 + len(peers):
            ratios[name] = speeds[0] / max(speeds[1:])
    return ratios


def _samplers(records: list[Record]) -> list[str]:
    return [sampler for sampler in distinct(records, "sampler") if sampler in SAMPLERS]


def _speeds(records: list[Record]) -> str:
    samplers = _samplers(records)
    ratios = {f"{ours} ratio": _ratios(records, ours, peers) for ours, peers, target in CONTESTS if target}
    rows = [
        [
            name,
            *(_speed(records, name, s) for s in samplers),
            *(column.get(name) for column in ratios.values()),
        ]
        for name in distinct(records, "posterior")
    ]
    title = "## Smallest bulk ESS a second, warm-up included, compiles excluded"
    return f"{title}\n\n" + table(["posterior", *samplers, *ratios], rows)


def _means(records: list[Record]) -> str:
    rows = []
    for ours, peers, target in CONTESTS:
        ratios = _ratios(records, ours, peers)
        mean = geometric_mean(ratios.values()) if ratios else None
        losses = ", ".join(f"{name} {value:.2f}" for name, value in ratios.items() if value < 1)
        goal = f"{target}x: {verdict(mean, target)}" if target else ""
        rows.append([ours, " or ".join(peers), len(ratios), mean, goal, losses or None])
    return table(["", "against the faster of", "posteriors", "geometric mean", "target", "losses"], rows)


def _floor(records: list[Record]) -> str:
    rows = []
    for ours, peer in ENGINE_DEFAULTS.items():
        ratios, short = _ratios(records, ours, [peer]), []
        for name, value in ratios.items():
            seconds = geometric_mean(run["seconds"] for run in where(records, posterior=name, sampler=peer))
            later = seconds / value - seconds  # than the peer, to reach the peer's ESS
            if value < WORST_RATIO and later > SECONDS_FORGIVEN:
                short.append(f"**short**: {name} {value:.2f}, {later:.1f} s later")
        if ratios:
            rows.append([ours, peer, min(ratios.values()), "; ".join(short) or "met"])
    return table(
        ["", "against", "worst ratio", f"at least {WORST_RATIO}x, or within {SECONDS_FORGIVEN} s"], rows
    )


def _diagnostics(records: list[Record]) -> str:
    rows = []
    for sampler in _samplers(records):
        runs = where(records, sampler=sampler)
        failed = where(runs, passed=False)
        divergences = [run["divergences"] for run in runs if run["divergences"]]
        places = ", ".join(distinct(failed, "posterior")) or None
        rows.append([sampler, len(runs), sum(divergences), len(divergences), len(failed), places])
    return table(["", "fits", "divergences", "fits with any", "fits that fail a diagnostic", "on"], rows)


def _agreement(records: list[Record]) -> str:
    rows = []
    pairs = [(ours, "cmdstanpy") for ours in ENGINE_DEFAULTS]
    for pair in [*pairs, *((sampler, "reference") for sampler in (*ENGINE_DEFAULTS, "cmdstanpy"))]:
        found = {}
        for name in distinct(records, "posterior"):
            a, b = ([run["moments"] for run in where(records, posterior=name, sampler=side)] for side in pair)
            if a and b:
                found[name] = quality.disagreement(a, b)
        if found:
            differences = [f"**{name}**: {difference}" for name, difference in found.items() if difference]
            rows.append([*pair, len(found), "; ".join(differences) or "none"])
    return table(["", "against", "posteriors", "means or sds that differ beyond Monte Carlo error"], rows)
