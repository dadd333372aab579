"""stanli's NUTS, beneath its Python class, which prints progress and stops only on the main thread."""

import ctypes
import threading
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from ctypes import byref, c_int
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import stanli

from workflow.engines.backend import ONE_STEP, Leg, Table
from workflow.engines.embedded import bindings
from workflow.engines.embedded.bindings import runtime, to_double_pointer
from workflow.engines.embedded.library import (
    StanliError,
    chain_listeners,
    limit_messages,
    listening,
    translate,
)
from workflow.engines.embedded.loop_limits import LIMIT_MARK, raise_if_limit_reached
from workflow.engines.interface import Nuts
from workflow.engines.messages import Printed
from workflow.engines.progress import Report, report_interval

STATISTIC_COLUMNS: tuple[str, ...] = stanli.SAMPLER_COLUMNS
MESSAGE_BYTES = 8192
SECONDS_BETWEEN_REPORTS = 0.05


class ChainDraws(NamedTuple):
    """Arrays indexed by (chain, draw, column). `points` are unconstrained; `values` are `Sampler.columns`."""

    statistics: Table
    points: Table
    values: Table | None


class Sampler:
    """A program with its data, ready for NUTS. `fast` is stanli's fast mode."""

    def __init__(self, text: str, data: str, seed: int, printed: Printed, *, fast: bool) -> None:
        # The mark identifies this sampler's output among that of concurrent runs.
        self._limit_mark = f"{LIMIT_MARK}{id(self)}"
        text = text.replace(LIMIT_MARK, self._limit_mark)
        message = ctypes.create_string_buffer(MESSAGE_BYTES)
        options = bindings.ModelOptions(seed=seed, threads_per_chain=1, fast_math=fast)
        with listening(printed):
            self._handle = runtime.stanli_model_new_with_opts(
                translate(text, fast).encode(), data.encode(), byref(options), message, len(message)
            )
        if not self._handle:
            raise StanliError(message.value.decode(errors="replace"))
        weakref.finalize(self, runtime.stanli_model_free, self._handle)
        self._seed, self._printed = seed, printed

    def outputs(self, points: Table, seed: int) -> Table:
        """All columns, on the random numbers of a first chain, which BridgeStan's interface cannot give."""
        handle = ctypes.c_void_p(self._handle)
        table = np.empty((len(points), runtime.stanli_wa_n_columns(handle)))
        runtime.stanli_wa_seed_chain(handle, ctypes.c_uint32(seed), ctypes.c_uint32(1))
        with listening(self._printed):
            for point, row in zip(np.ascontiguousarray(points), table, strict=True):
                if runtime.stanli_wa_row(handle, to_double_pointer(point), to_double_pointer(row)):
                    row[:] = np.nan
        return table

    def refusal(self, start: Table) -> str:
        """Why a chain cannot start at this point, which is one row; empty if it can."""
        try:
            self.run(replace(ONE_STEP, starts=start), lambda chain, done: None)
        except StanliError as error:
            return (
                str(error).partition("first error: ")[2] or "the log density or its gradient is not finite."
            )
        return ""

    def columns(self) -> list[str]:
        """Those that a chain can write by itself."""
        handle = self._handle
        count, name = runtime.stanli_wa_n_columns(handle), runtime.stanli_wa_column_name
        if count <= 0:
            count, name = runtime.stanli_n_constrained(handle), runtime.stanli_constrained_name
        return [name(handle, at).decode() for at in range(count)]

    def run(self, leg: Leg, report: Report, *, traced: bool = False, constrained: bool = False) -> ChainDraws:
        """If `traced`, the result includes the warmup. Its `values` are None unless `constrained`."""
        width = len(self.columns()) if constrained else None
        chains = range(leg.settings.chains)
        groups = [chains[at : at + 1] for at in chains] if leg.settings.parallel_chains == 1 else [chains]
        chain_listeners[self._handle] = self._printed
        messages = limit_messages[self._limit_mark] = []
        try:
            runs = [
                _run_chains(self._handle, self._seed, leg, group, traced, width, report, messages)
                for group in groups
            ]
        finally:
            del chain_listeners[self._handle], limit_messages[self._limit_mark]
        return ChainDraws(
            np.concatenate([run.statistics for run in runs]),
            np.concatenate([run.points for run in runs]),
            np.concatenate([run.values for run in runs if run.values is not None]) if constrained else None,
        )


def _run_chains(
    handle: int,
    seed: int,
    leg: Leg,
    chains: range,
    traced: bool,
    width: int | None,
    report: Report,
    loop_messages: Sequence[str],
) -> ChainDraws:
    assert leg.starts is not None
    settings, chain_count, dimension = leg.settings, len(chains), leg.starts.shape[1]
    # stanli runs a lone chain on the caller's thread, which has no autodiff tape unless it loaded the
    # library, and crashes on the first gradient that needs one. Beside a spare chain, which cannot start and
    # so costs nothing, the chain gets one of stanli's own threads.
    spares = int(chain_count == 1)
    starts = np.vstack([leg.starts[chains], np.full((spares, dimension), np.nan)])
    metrics = None if leg.inverse_metrics is None else leg.inverse_metrics[[*chains] * (1 + spares)]
    first_id, rows = leg.chain_ids[chains[0]], settings.iterations if traced else settings.draws
    points = np.empty((len(starts), rows, dimension))
    statistics = np.empty((len(starts), rows, len(STATISTIC_COLUMNS)))
    values = None if width is None else np.empty((len(starts), rows, width))
    message = ctypes.create_string_buffer(MESSAGE_BYTES)
    done: dict[int, int] = {}
    stop = threading.Event()

    def run() -> int:
        failed_chains: int = runtime.stanli_sample_multi_metric(
            handle,
            *_options(seed, settings, first_id, starts, metrics, traced),
            report_interval(settings),
            to_double_pointer(points),
            to_double_pointer(statistics),
            None if values is None else to_double_pointer(values),
            bindings.ProgressCallback(lambda chain, iteration, *_: done.update({chain: iteration})),
            None,
            bindings.PollCallback(lambda _: stop.is_set() or bool(loop_messages)),
            None,
            byref(c_int()),
            (bindings.SampleReport * len(starts))(),
            message,
            len(message),
        )
        return failed_chains

    # The call blocks, so it gets a thread: this one stays free to draw progress and to receive Ctrl-C.
    with ThreadPoolExecutor(1) as pool:
        try:
            running = pool.submit(run)
            finished = False
            while not finished:
                finished = not wait([running], SECONDS_BETWEEN_REPORTS).not_done
                for chain, iteration in list(done.items()):
                    if chain < first_id + chain_count:
                        report(1 + leg.chain_ids.index(chain), iteration)
        finally:
            stop.set()
    if loop_messages:
        raise_if_limit_reached(loop_messages[0])
    if running.result() > spares:
        raise StanliError(message.value.decode(errors="replace"))
    return ChainDraws(
        statistics[:chain_count], points[:chain_count], None if values is None else values[:chain_count]
    )


def _options(
    seed: int, settings: Nuts, first_id: int, starts: Table, metrics: Table | None, traced: bool
) -> tuple[object, object]:
    options, metric = bindings.SampleOptions(), bindings.MetricOptions()
    runtime.stanli_sample_opts_init(byref(options))
    options.seed = seed
    options.chain_id = first_id
    options.chains = len(starts)
    options.num_threads = max(2, settings.parallel_chains or 0)
    options.inits = to_double_pointer(starts)
    options.warmup = settings.most_warmup
    options.save_warmup = traced
    options.samples = settings.draws * settings.thin
    options.thin = settings.thin
    options.delta = settings.adapt_delta
    options.max_depth = settings.max_treedepth
    runtime.stanli_metric_opts_init(byref(metric))
    metric.metric = bindings.METRICS.index(settings.metric)
    metric.step_size = settings.step_size or 1.0
    metric.adapt_engaged = int(settings.most_warmup > 0)
    if metrics is not None:
        # stanli leaves the metric as it is given in a warm-up of fewer than 150 iterations.
        assert settings.most_warmup < 150
        metric.inv_metric = to_double_pointer(metrics)
    return byref(options), byref(metric)
