"""The few operations on flat rows of numbers in which the two engines differ."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import orjson
from numpy.typing import NDArray

from workflow.engines.interface import LARGEST_INT, Approximation, Nuts
from workflow.engines.progress import Report
from workflow.errors import DataError, EngineError
from workflow.language.nodes import Declare

Table = NDArray[np.float64]

# CmdStan keeps two files open for each chain, and macOS allows a process 256.
CHAINS_IN_ONE_RUN = 100


@dataclass(frozen=True)
class Rows:
    """One row for each row given. A row that threw is NaN, and has Stan's message in `errors`."""

    table: Table
    errors: dict[int, str]
    names: Sequence[str] = ()

    def failing(self, cells: NDArray[np.bool_], reason: str) -> Rows:
        """Also fail the rows that are true in any of their `cells`. One that has failed keeps its reason."""
        bad = np.asarray(cells.any(axis=1))
        if not bad.any():
            return self
        errors = dict.fromkeys(np.flatnonzero(bad).tolist(), reason) | self.errors
        return Rows(np.where(bad[:, np.newaxis], np.nan, self.table), errors, self.names)

    def then(self, operation: Callable[[Table], Rows]) -> Rows:
        """Apply an operation to the rows that have not failed, keeping every row in its place."""
        if not self.errors:
            return operation(self.table)
        valid = np.delete(np.arange(len(self.table)), list(self.errors))
        result = operation(self.table[valid])
        table = np.full((len(self.table), result.table.shape[1]), np.nan)
        table[valid] = result.table
        errors = self.errors | {int(valid[row]): reason for row, reason in result.errors.items()}
        return Rows(table, errors, result.names)


@dataclass(frozen=True)
class Leg:
    """One run of every chain. In its `settings`, the warm-up and metric are Stan's, `parallel_chains` is set,
    and any inits are arrays of the right shapes.

    With `inverse_metrics`, one for each chain, only the step size adapts. The chains go on from `starts`,
    which are the `ends` of the leg before, or else begin at the inits. `number` picks the random numbers.
    """

    settings: Nuts
    number: int = 0
    inverse_metrics: Table | None = None
    starts: Table | None = None

    @property
    def chain_ids(self) -> range:
        first = 1 + self.number * self.settings.chains
        return range(first, first + self.settings.chains)


ONE_STEP = Leg(Nuts(chains=1, warmup=0, draws=1, max_treedepth=1, metric="diag_e"))


@dataclass(frozen=True)
class Trace:
    """Every iteration of a leg, by (chain, iteration), on the unconstrained scale.

    `ends` holds the last point of each chain, in the form that the backend can start from.
    """

    points: Table
    gradients: Table
    statistics: Mapping[str, Table]
    ends: Table


class LostChainError(EngineError):
    """A chain of the pilot could not start or go on. Stan's own warm-up gives the user a better reason."""


class Backend(Protocol):
    """A program with its data. A row of `parameters` holds constrained values, in `parameter_columns`."""

    def parameter_columns(self) -> Sequence[str]: ...

    def run_nuts(self, leg: Leg, report: Report) -> tuple[Sequence[str], Table]:
        """The columns of Stan's CSV files, and their values by (chain, draw, column)."""

    def explore(self, leg: Leg, report: Report) -> Trace | None:
        """Run NUTS for what it shows of the posterior; None if there is no coordinate to move."""

    def approximate(self, settings: Approximation) -> tuple[Sequence[str], Table]:
        """As `run_nuts`, with the columns `log_p__` and `log_q__`."""

    def generate(self, parameters: Table, seed: int, transformed: bool) -> Rows:
        """Named columns, which include the generated quantities and, if asked, the transformed parameters."""

    def replay(self, parameters: Table, seed: int) -> Rows:
        """As `generate`, with the random numbers that CmdStan has for this seed."""

    def simulate(self, count: int, seed: int) -> Rows:
        """As `generate`, at any one point where the transformed parameters are valid."""

    def log_density(self, parameters: Table) -> Rows: ...

    def log_density_at(self, points: Table) -> Rows:
        """At unconstrained points, of which each has at least one coordinate."""

    def gradient_at(self, points: Table, jacobian: bool) -> Rows:
        """As `log_density_at`, with the gradient in further columns."""

    def verify_density(self, points: Table | None, *, gradient: bool = False) -> None:
        """As `Density.verify`. With None, use random points, as a check before a run."""


class Transforms(Protocol):
    """Between the parameters and their unconstrained coordinates."""

    def parameter_columns(self) -> Sequence[str]: ...

    def dimension(self) -> int: ...

    def unconstrain(self, parameters: Table) -> Rows: ...

    def constrain(self, points: Table) -> Rows: ...


def substream(seed: int, first_row: int) -> int:
    """CmdStan's seed or chain id for the run that starts at this row, with room after it for more chains."""
    state = np.random.SeedSequence([seed, first_row]).generate_state(1)[0]
    return 1 + int(state) % (LARGEST_INT - CHAINS_IN_ONE_RUN)


def declared_data(declarations: Sequence[Declare], data: Mapping[str, Any]) -> dict[str, Any]:
    """The variables that the program reads: Stan refuses a string even under a name that it does not use."""
    return {variable.name: data[variable.name] for variable in declarations if variable.name in data}


def to_json(values: Mapping[str, Any]) -> str:
    """Stan's JSON, with "NaN" and "Infinity" as strings, which both engines read."""
    plain = {name: _plain(value, name) for name, value in values.items()}
    return orjson.dumps(plain, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def joined_json(*objects: str) -> str:
    """One JSON object with the members of all, without parsing large data again."""
    return "{" + ", ".join(filter(None, (text[1:-1] for text in objects))) + "}"


def _plain(value: Any, name: str) -> Any:
    if isinstance(value, tuple):
        value = dict(enumerate(value, start=1))
    if isinstance(value, Mapping):
        return {str(position): _plain(part, name) for position, part in value.items()}
    if isinstance(value, list) and any(isinstance(item, tuple | Mapping | list) for item in value):
        return [_plain(item, name) for item in value]
    array = np.asarray(value)
    if array.dtype.kind == "O" and array.ndim:
        return [_plain(item, name) for item in array]
    if array.dtype.kind == "c":
        array = np.stack([array.real, array.imag], axis=-1)
    if array.dtype.kind == "b":
        array = array.astype(int)
    if array.dtype.kind not in "iuf":
        raise DataError(f"{name} holds {value!r}, but Stan reads only numbers.")
    if np.isfinite(array).all():
        return array.astype(array.dtype.kind + "8", order="C") if array.ndim else array.item()
    cells = array.astype(object)
    cells[np.isnan(array)] = "NaN"
    cells[array == np.inf] = "Infinity"
    cells[array == -np.inf] = "-Infinity"
    return cells.tolist()
