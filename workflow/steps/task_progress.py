"""One progress bar for many tasks, in a terminal or a notebook."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from workflow.engines.progress import _notebook_output


@contextmanager
def task_progress(description: str, total: int, *, show: bool) -> Iterator[Callable[[], None]]:
    """Gives the function to call after each task. Nothing is written to a file or a pipe."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    bar = Progress(
        "{task.description}",
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task(description, total=total)
    if show and console.is_jupyter:
        with _notebook_output(
            lambda: bar.make_tasks_table(bar.tasks), lambda *_: bar.advance(task)
        ) as report:
            yield lambda: report(0, 0)
    else:
        with bar if show and console.is_terminal else nullcontext():
            yield lambda: bar.advance(task)
