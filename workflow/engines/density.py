"""A program's density on the unconstrained scale, for the methods that are not Stan's own."""

from dataclasses import dataclass

import numpy as np

from workflow.engines.backend import Backend, Rows, Table, Transforms
from workflow.engines.columns import Layout
from workflow.engines.interface import Inits, check_inits
from workflow.engines.starts import checked_inits, find_start
from workflow.errors import WorkflowError
from workflow.language import Program

NOT_FINITE = "the log density is not finite."


@dataclass(frozen=True)
class BoundDensity:
    """A `Density`. It holds one of stanli's models, so it must stay on one thread."""

    program: Program
    backend: Backend
    transforms: Transforms
    seed: int

    def __post_init__(self) -> None:
        if not self.transforms.dimension():
            raise WorkflowError(
                "On this data the program has no free parameter, so there is nothing to move or optimize. "
                "Run it with sample() and its default method."
            )

    @property
    def dimension(self) -> int:
        return self.transforms.dimension()

    def __call__(self, points: Table) -> Table:
        return _log_density(_finite(points).then(self.backend.log_density_at).table)

    def with_gradient(self, points: Table, *, jacobian: bool) -> tuple[Table, Table]:
        table = _finite(points).then(lambda valid: self.backend.gradient_at(valid, jacobian)).table
        return _log_density(table), table[:, 1:]

    def verify(self, points: Table, *, gradient: bool = False) -> None:
        self.backend.verify_density(points.reshape(-1, self.dimension), gradient=gradient)

    def starts(self, inits: Inits, chains: int) -> Table:
        check_inits(inits, chains)
        inits = checked_inits(self.program, inits, Layout(self.transforms.parameter_columns()))
        return np.vstack(
            [find_start(self.transforms, inits, self.seed, chain, self._refusal) for chain in range(chains)]
        )

    def _refusal(self, start: Table) -> str:
        rows = _finite(start).then(self.backend.log_density_at)
        return rows.failing(~np.isfinite(rows.table), NOT_FINITE).errors.get(0, "")


def _finite(points: Table) -> Rows:
    return Rows(points, {}).failing(~np.isfinite(points), "a parameter lies on a bound of its constraint.")


def _log_density(table: Table) -> Table:
    return np.where(np.isfinite(table).all(axis=1), table[:, 0], -np.inf)
