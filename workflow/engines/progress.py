"""One progress bar for each chain, in a terminal or a notebook."""

import importlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from workflow.engines.interface import Nuts

# Told the chain, counted from 1, and how many of its iterations are done.
Report = Callable[[int, int], None]

SECONDS_BETWEEN_NOTEBOOK_UPDATES = 0.2


def report_interval(settings: Nuts) -> int:
    return max(1, settings.iterations // 100)


@contextmanager
def chain_progress(settings: Nuts, *, show: bool) -> Iterator[Report]:
    """Bars that vanish at the end. Nothing is written to a file or a pipe."""
    if not show:
        yield lambda chain, done: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    bars = Progress(
        "{task.description}",
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        "{task.fields[phase]}",
        console=console,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    tasks = [
        bars.add_task(f"chain {chain + 1}", total=settings.iterations, phase="waiting")
        for chain in range(settings.chains)
    ]

    def advance(chain: int, done: int) -> None:
        phase = "warm-up" if done <= settings.most_warmup else "sampling"
        bars.update(tasks[chain - 1], completed=done, phase=phase)

    if console.is_jupyter:
        with _notebook_output(lambda: bars.make_tasks_table(bars.tasks), advance) as report:
            yield report
    elif console.is_terminal:
        with bars:
            yield advance
    else:
        yield advance


@contextmanager
def _notebook_output(draw: Callable[[], object], advance: Report) -> Iterator[Report]:
    """Redraw one output of the cell. Rich's own live display would need ipywidgets."""
    display = importlib.import_module("IPython.display")
    output = display.display(draw(), display_id=True)
    drawn = time.monotonic()

    def report(chain: int, done: int) -> None:
        nonlocal drawn
        advance(chain, done)
        if time.monotonic() - drawn > SECONDS_BETWEEN_NOTEBOOK_UPDATES:
            output.update(draw())
            drawn = time.monotonic()

    try:
        yield report
    finally:
        output.update(display.HTML(""))
