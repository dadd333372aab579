"""The row on log_lik and replicates: what they add to a fit, derived by us or written by hand."""

from collections.abc import Iterator
from functools import partial
from statistics import median

from benchmarks import peers
from benchmarks.options import Options, Record
from benchmarks.runs import Entry, compile_all, race
from benchmarks.samplers import SAMPLERS
from benchmarks.sampling import ENGINE_DEFAULTS
from benchmarks.tables import distinct, ratio, table, verdict, where


def measure(options: Options) -> Iterator[Record]:
    groups = []
    for name, posterior in options.posteriors.items():
        if not (peers.BY_HAND / posterior.path.name).exists():
            continue
        plain, by_hand, data = (
            posterior.path.read_text(),
            peers.with_quantities(posterior.path),
            posterior.data(),
        )
        makers = {}
        for ours, peer in ENGINE_DEFAULTS.items():
            for generate in (False, True):
                makers[ours, generate] = partial(SAMPLERS[ours], plain, generate=generate)
                makers[peer, generate] = partial(SAMPLERS[peer], by_hand if generate else plain)
        groups.append(
            [
                Entry({"posterior": name, "sampler": sampler, "generate": generate}, make, data)
                for (sampler, generate), make in makers.items()
                if sampler in options.samplers
            ]
        )
    compile_all([entry for group in groups for entry in group])
    for group in groups:
        yield from race(group, options.seeds, lambda sampler, fit: {})


def report(records: list[Record]) -> str:
    rows = []
    for ours, peer in ENGINE_DEFAULTS.items():
        for name in distinct(records, "posterior"):
            derived, by_hand = (_added(where(records, posterior=name, sampler=side)) for side in (ours, peer))
            if derived is not None and by_hand is not None:
                rows.append(
                    [name, ours, derived, peer, by_hand, ratio(by_hand, derived), verdict(by_hand, derived)]
                )
    header = ["posterior", "derived on", "seconds", "by hand on", "seconds", "ratio", "no more than by hand"]
    return "## The time that log_lik and replicates add to a fit\n\n" + table(header, rows)


def _added(runs: list[Record]) -> float | None:
    bare, full = ({run["seed"]: run["seconds"] for run in where(runs, generate=g)} for g in (False, True))
    differences = [full[seed] - bare[seed] for seed in full.keys() & bare.keys()]
    return median(differences) if differences else None
