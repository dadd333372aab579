"""Reading a variable a block at a time, by draw or by cell, whether the fit holds it or recomputes it.

Draws are numbered through the chains, and cells in storage order.
"""

import math
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from workflow.errors import WorkflowError
from workflow.stats.arrays import Floats, row_blocks
from workflow.steps.trees import by_draw

Positions = NDArray[np.intp]
# Which draws, in rising order, and their values by (draw, cell).
Block = tuple[Positions, NDArray[Any]]

# Values that are read back from the temporary file at once.
SLAB_VALUES = 2**22


@dataclass(frozen=True, eq=False)
class Recomputed:
    """Stands in a DataArray for values by (chain, draw, ...). `blocks` computes those of some draws.

    It never reaches the user, so it is only as much of an array as xarray asks for.
    """

    shape: tuple[int, ...]
    blocks: Callable[[Positions], Iterator[Block]]
    dtype = np.dtype(float)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        rows = np.arange(math.prod(self.shape[:2]))
        return gathered(self.blocks(rows), rows, math.prod(self.shape[2:])).reshape(self.shape)

    def __array_function__(self, *arguments: Any, **options: Any) -> Any:
        return NotImplemented

    __array_ufunc__ = __array_function__


def spread(count: int, at_least: int) -> Positions:
    """All of `count` draws, or every 2nd, 4th, 8th and so on: these fill whole blocks of a recomputation."""
    return np.arange(0, count, 2 ** (max(1, count // at_least).bit_length() - 1))


def draw_count(variable: xr.DataArray) -> int:
    return variable.sizes["chain"] * variable.sizes["draw"]


def draw_blocks(variable: xr.DataArray, rows: Positions | None = None) -> Iterator[Block]:
    """The values at `rows`, which must rise, or at all draws. The blocks come in any order."""
    variable, count = by_draw(variable), draw_count(variable)
    rows = np.arange(count) if rows is None else rows
    if isinstance(variable.data, Recomputed):
        return variable.data.blocks(rows)
    values = variable.values.reshape(count, variable.size // count)
    return ((rows[some], values[rows[some]]) for some in row_blocks(len(rows), values.shape[1]))


def gathered(blocks: Iterable[Block], rows: Positions, cells: int, dtype: Any = float) -> NDArray[Any]:
    """Blocks that make up `rows`, as one array by (draw, cell)."""
    values = np.empty((len(rows), cells), dtype)
    for own, block in blocks:
        values[np.searchsorted(rows, own)] = block
    return values


def at_draws(variable: xr.DataArray, rows: Positions) -> xr.DataArray:
    """Some draws, in rising order, as one chain. What is recomputed stays so."""
    variable = by_draw(variable)

    def blocks(some: Positions) -> Iterator[Block]:
        return ((np.searchsorted(rows, own), block) for own, block in draw_blocks(variable, rows[some]))

    shape = (1, len(rows), *variable.shape[2:])
    if isinstance(variable.data, Recomputed):
        data: Any = Recomputed(shape, blocks)
    else:
        data = variable.values[np.unravel_index(rows, variable.shape[:2])].reshape(shape)
    cells = {dim: variable.coords[dim] for dim in variable.dims[2:] if dim in variable.coords}
    return xr.DataArray(data, {"draw": rows, **cells}, variable.dims, variable.name)


@contextmanager
def by_cell(variable: xr.DataArray) -> Iterator[Callable[[Positions], Floats]]:
    """A function from a few cells to their values by (cell, draw). It is quickest if the cells rise.

    Stan gives all cells of a draw at once, so what is recomputed goes through a temporary file.
    """
    variable, count = by_draw(variable), draw_count(variable)
    if not isinstance(variable.data, Recomputed):
        values = variable.values.reshape(count, variable.size // count)
        yield lambda cells: np.ascontiguousarray(values.take(cells, axis=1).T, dtype=float)
        return
    try:
        with tempfile.TemporaryFile(prefix="stan-workflow-") as file:
            yield _Spilled(file, draw_blocks(variable), variable.size // count).take
    except OSError as error:
        raise WorkflowError(
            f"Cannot keep the {variable.size * 8 / 1e9:.2g} GB of values of {variable.name} in the temporary "
            f"folder: {error.strerror or error}. Make room there, or set TMPDIR to another."
        ) from error


class _Spilled:
    """Each block stands in the file by (cell, draw), so that a slab of cells takes one read from each."""

    def __init__(self, file: IO[bytes], blocks: Iterable[Block], cells: int) -> None:
        self.file, self.cells, written = file, cells, []
        for rows, block in blocks:
            file.write(np.ascontiguousarray(block.T).data)
            written.append(rows)
        self.sizes, self.order = [len(rows) for rows in written], np.argsort(np.concatenate(written))
        self.height = max(1, SLAB_VALUES // len(self.order))
        self.number, self.slab = -1, np.empty((min(self.height, cells), len(self.order)))

    def take(self, cells: Positions) -> Floats:
        numbers, places = np.divmod(cells, self.height)
        values = np.empty((len(cells), len(self.order)))
        for number in np.unique(numbers).tolist():
            self._read_slab(number)
            values[numbers == number] = self.slab[places[numbers == number]]
        return values.take(self.order, axis=1)

    def _read_slab(self, number: int) -> None:
        if number == self.number:
            return
        first, done = number * self.height, 0
        height, itemsize = min(self.height, self.cells - first), self.slab.itemsize
        for size in self.sizes:
            self.file.seek((done * self.cells + first * size) * itemsize)
            piece = np.frombuffer(self.file.read(height * size * itemsize))
            self.slab[:height, done : done + size] = piece.reshape(height, size)
            done += size
        self.number = number
