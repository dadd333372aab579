"""Between Stan's flat columns (`beta.2.1`, `z.real`, `pair:1`) and arrays in their declared shapes."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workflow.engines.interface import Values
from workflow.errors import EngineError


@dataclass(frozen=True)
class Variable:
    """The column of each cell; if complex, of its real part, which the imaginary part follows."""

    columns: NDArray[np.intp]
    is_complex: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return self.columns.shape

    def read(self, table: NDArray[np.float64]) -> NDArray[np.float64]:
        """The cells, or their real parts: a copy, unless they are most of the table."""
        if self.run is None:
            return np.take(table, self.columns, axis=-1)
        cells = table[..., self.run].reshape(*table.shape[:-1], *self.shape)
        return cells if self.columns.size > 0.9 * table.shape[-1] else cells.copy()

    @cached_property
    def run(self) -> slice | None:
        """The columns as a slice, which is quicker to read, if they are one."""
        flat = self.columns.ravel()
        return slice(flat[0], flat[-1] + 1) if (np.diff(flat) == 1).all() else None


class Layout:
    """Which columns hold which variable."""

    def __init__(self, names: Sequence[str]) -> None:
        self.width = len(names)
        self.variables: dict[str, Variable] = {}
        for columns in _declarations(names):
            self.variables |= _variables(names, columns)

    def unpack(self, table: NDArray[np.float64]) -> Values:
        """Split the last axis into variables, keeping the axes before it."""
        values: Values = {}
        for name, variable in self.variables.items():
            values[name] = variable.read(table)
            if variable.is_complex:
                values[name] = values[name].astype(complex)
                values[name].imag = np.take(table, variable.columns + 1, axis=-1)
        return values

    def pack(self, values: Values, count: int) -> NDArray[np.float64]:
        """One row for each of `count` draws. Variables that have no columns here are ignored."""
        table = np.empty((count, self.width))
        for name, variable in self.variables.items():
            if name not in values:
                raise EngineError(f"The draws have no values of the parameter {name}.")
            if np.shape(values[name]) != (count, *variable.shape):
                raise EngineError(
                    f"The draws of {name} have shape {np.shape(values[name])}, but {count} draws on this "
                    f"data have shape {(count, *variable.shape)}. The data must not resize a parameter."
                )
            table[:, variable.columns] = np.real(values[name])
            if variable.is_complex:
                table[:, variable.columns + 1] = np.imag(values[name])
        return table


def declared_name(name: str) -> str:
    """`pair` for the tuple part `pair.1`."""
    return name.partition(".")[0]


def nested(names: Sequence[str], row: Iterable[float]) -> Any:
    """One row as Stan's JSON has it: a list for each index and for a complex number, a dict for a tuple."""
    tree: dict[Any, Any] = {}
    for name, value in zip(names, row, strict=True):
        path: list[str | int] = []
        for level in name.replace(".real", ".1").replace(".imag", ".2").split(":"):
            head, *indices = level.split(".")
            path += [head, *map(int, indices)]
        branch = tree
        for key in path[:-1]:
            branch = branch.setdefault(key, {})
        branch[path[-1]] = float(value)
    return _with_lists(tree)


def _with_lists(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if 1 in tree:
        return [_with_lists(tree[index]) for index in sorted(tree)]
    return {key: _with_lists(branch) for key, branch in tree.items()}


def _declarations(names: Sequence[str]) -> Iterator[range]:
    """The columns of each declared variable. They stand together, so that few names need be read."""
    start = 0
    while start < len(names):
        stop = _end_of_variable(names, start)
        yield range(start, stop)
        start = stop


def _end_of_variable(names: Sequence[str], start: int) -> int:
    name = declared_name(_split(names[start])[0])
    return bisect_left(names, True, start, key=lambda column: declared_name(_split(column)[0]) != name)


def _variables(names: Sequence[str], columns: range) -> dict[str, Variable]:
    """One variable, or the parts of a tuple."""
    last = names[columns[-1]]
    if ":" not in last and not last.endswith(".imag"):
        # The first index runs fastest, so the last name gives the shape.
        name, shape = _split(last)
        return {name: Variable(np.arange(columns.start, columns.stop).reshape(shape, order="F"), False)}
    cells: dict[str, list[list[int]]] = defaultdict(list)
    complex_names = set()
    for column in columns:
        name, indices = _split(names[column])
        if names[column].endswith(".imag"):
            complex_names.add(name)
        else:
            cells[name].append([column, *indices])
    return {name: Variable(_arrange(np.array(rows)), name in complex_names) for name, rows in cells.items()}


def _split(column: str) -> tuple[str, list[int]]:
    """`pairs.3:2.1` is element 1 of part 2 of the third tuple: ("pairs.2", [3, 1])."""
    path, indices = [], []
    for level in column.removesuffix(".real").removesuffix(".imag").split(":"):
        head, *rest = level.split(".")
        path.append(head)
        indices += [int(index) for index in rest]
    return ".".join(path), indices


def _arrange(cells: NDArray[np.intp]) -> NDArray[np.intp]:
    """From rows of (column, index, index, ...) to an array of columns."""
    indices = cells[:, 1:]
    if indices.size == 0:
        return np.array(cells[0, 0])
    columns = np.empty(indices.max(axis=0), dtype=np.intp)
    columns[tuple(indices.T - 1)] = cells[:, 0]
    return columns
