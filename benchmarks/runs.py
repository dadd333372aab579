"""Compiling ahead of time, and timing samplers in turn."""

import gc
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from benchmarks.options import Record
from benchmarks.posteriors import Data
from benchmarks.samplers import Sampler

COMPILES_AT_ONCE = 2
COMPILED = ("ours-cmdstan", "cmdstanpy", "nutpie")


@dataclass(frozen=True)
class Entry:
    """One sampler on one posterior. `labels` go into its records."""

    labels: Record
    make: Callable[[], Sampler]
    data: Data


def compile_all(entries: Sequence[Entry]) -> None:
    def build(entry: Entry) -> None:
        with suppress(Exception):  # `race` meets it again, and records it
            entry.make().warm_up(entry.data)

    print("Compiling what is missing", file=sys.stderr)
    with ThreadPoolExecutor(COMPILES_AT_ONCE) as pool:
        list(pool.map(build, [entry for entry in entries if entry.labels["sampler"] in COMPILED]))


def race(entries: Sequence[Entry], seeds: range, judge: Callable[[Sampler, Any], Record]) -> Iterator[Record]:
    """The samplers take turns, so that a slow minute of the machine falls on them all."""
    for seed in seeds:
        for entry in entries:
            try:
                if seed == seeds[0]:
                    entry.make().warm_up(entry.data)
                # A new one, which cannot have kept anything that it learnt from these data.
                sampler = entry.make()
                gc.collect()
                start, cpu_start = time.perf_counter(), _cpu_seconds()
                fit = sampler.sample(entry.data, seed)
                result = {"seconds": time.perf_counter() - start, "cpu_seconds": _cpu_seconds() - cpu_start}
                result |= judge(sampler, fit)
            except KeyboardInterrupt:
                raise
            except BaseException as error:  # a panic in nutpie is no Exception
                result = {"error": f"{type(error).__name__}: {error}"}
            yield entry.labels | {"seed": seed} | result


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
