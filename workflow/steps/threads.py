"""Blocks of work on several cores. NumPy and the embedded engine release the interpreter's lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

# Each thread holds a block, and perhaps a copy of the model, so their number bounds the memory.
MOST_THREADS = 4


def in_threads[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, in order, and taking only a few items ahead. A single item needs no thread."""
    items, threads = iter(items), min(MOST_THREADS, os.cpu_count() or 1)
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        for item in chain(first, items):
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        # Ctrl-C must not wait for a block.
        pool.shutdown(wait=False, cancel_futures=True)
