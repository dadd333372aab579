"""What the commands print, and how they end."""

import json
import math
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

import typer

import workflow as wf

if TYPE_CHECKING:
    from workflow.steps.tables import Table


class Status(IntEnum):
    FINE = 0
    CHECK_FAILED = 1
    USER_MISTAKE = 2
    OUR_BUG = 3


def example(arguments: str) -> str:
    """The end of a command's help. The backspace keeps it from being wrapped."""
    return f"\b\nExample:\n  stan-workflow {arguments}"


def tell(message: str) -> None:
    """Only results go to standard output."""
    print(message, file=sys.stderr)


def require(passed: bool) -> None:
    if not passed:
        raise typer.Exit(Status.CHECK_FAILED)


@contextmanager
def warnings_in_result() -> Iterator[None]:
    """For results that print their own warnings, which would otherwise appear twice."""
    with warnings.catch_warnings(action="ignore", category=wf.WorkflowWarning):
        yield


def print_json(result: object) -> None:
    print(json.dumps(_strict(result), indent=2))


def _strict(value: object) -> object:
    """Plain values. JSON has no NaN or infinity, so those become null."""
    if hasattr(value, "to_dicts"):
        return _strict(value.to_dicts())
    if is_dataclass(value) and not isinstance(value, type):
        return _strict(asdict(value))
    if hasattr(value, "tolist"):
        return _strict(value.tolist())
    if isinstance(value, Mapping):
        return {key: _strict(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_result(result: object, as_json: bool, *fields: str) -> None:
    """In words; or as an object with the attributes `fields`, and those words as "text"."""
    if as_json:
        print_json({**{name: getattr(result, name) for name in fields}, "text": str(result)})
    else:
        print(result)


def print_table(table: Table, csv: bool, as_json: bool) -> None:
    if csv and as_json:
        raise wf.WorkflowError("--csv and --json are both given; choose one")
    if as_json:
        print_json({"table": table, "notes": table.notes})
    elif csv:
        print(table.write_csv(), end="")
        for note in table.notes:
            tell(note)
    else:
        print(table)
