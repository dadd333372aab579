"""The argument checks and term selection of probability functions with vector or matrix arguments."""

from dataclasses import dataclass

import numpy as np

from workflow.evaluator.distributions.domains import NONNEGATIVE, POSITIVE, Domain
from workflow.evaluator.values import Array, require

# Stan Math's tolerance for the sum of a simplex, for symmetry, and for a unit diagonal.
CONSTRAINT_TOLERANCE = 1e-8


@dataclass(frozen=True, slots=True)
class Call:
    """A call of the function `name`. `autodiff_names` is None if all constants are included."""

    name: str
    autodiff_names: frozenset[str] | None = None

    def includes(self, *argument_names: str) -> bool:
        """Return whether a term that depends on these arguments is kept."""
        return self.autodiff_names is None or not self.autodiff_names.isdisjoint(argument_names)

    def select(self, term: Array | float, *argument_names: str) -> Array:
        """Return `term`, or zeros if it is dropped. With no names, it is a constant."""
        return np.asarray(term) if self.includes(*argument_names) else np.zeros_like(term, dtype=np.float64)

    def require(self, condition: Array | bool, message: str) -> None:
        require(condition, f"{self.name}: {message}")

    def check(self, domain: Domain, **arguments: Array) -> None:
        for argument_name, value in arguments.items():
            domain.check(self.name, argument_name, value)

    def check_sizes(self, *sizes: int) -> None:
        if len(set(sizes)) > 1:
            self.require(False, f"sizes must match, but are {sizes}")

    def check_simplex(self, argument_name: str, value: Array) -> None:
        NONNEGATIVE.check(self.name, argument_name, value)
        error = np.abs(value.sum(axis=-1) - 1)
        self.require(error <= CONSTRAINT_TOLERANCE, f"{argument_name} must sum to 1")

    def check_symmetric(self, argument_name: str, matrix: Array) -> None:
        self.check_sizes(*matrix.shape[1:])
        is_symmetric = (np.abs(matrix - matrix.mT) <= CONSTRAINT_TOLERANCE) | np.eye(
            len(matrix[0]), dtype=bool
        )
        self.require(is_symmetric, f"{argument_name} must be symmetric")

    def check_cholesky_factor(self, argument_name: str, factor: Array) -> None:
        self.check_sizes(*factor.shape[1:])
        self.require(factor.size > 0, f"{argument_name} must not be empty")
        self.require(np.triu(factor, 1) == 0, f"{argument_name} must be lower triangular")
        POSITIVE.check(self.name, f"the diagonal of {argument_name}", get_diagonal(factor))

    def factorize(self, argument_name: str, matrix: Array) -> Array:
        """Return the Cholesky factor of `matrix`, which must be symmetric and positive definite."""
        self.check_symmetric(argument_name, matrix)
        self.require(matrix.size > 0, f"{argument_name} must not be empty")
        try:
            factor = np.linalg.cholesky(matrix)
        except np.linalg.LinAlgError:
            factor = np.stack([_factorize_or_zero(lane) for lane in matrix])
        diagonal = get_diagonal(factor)
        self.require((diagonal > 0) & (diagonal < np.inf), f"{argument_name} must be positive definite")
        return factor

    def align_events(self, *vectors: Array) -> tuple[Array, ...]:
        """Give vectors, and arrays of vectors, the shape `(lanes, 1 or event_count, size)`."""
        self.check_sizes(*(value.shape[1] for value in vectors if value.ndim == 3))
        return tuple(value if value.ndim == 3 else value[:, None] for value in vectors)


def _factorize_or_zero(matrix: Array) -> Array:
    try:
        return np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return np.zeros_like(matrix)


def get_diagonal(matrix: Array) -> Array:
    return matrix.diagonal(axis1=1, axis2=2)


def sum_log_diagonal(factor: Array) -> Array:
    """Return half the log determinant of `factor @ factor.T`, with shape `(lanes, 1)`."""
    result: Array = np.log(get_diagonal(factor)).sum(axis=1, keepdims=True)
    return result


def solve_lower(factor: Array, rows: Array) -> Array:
    """Solve `factor @ x = row` for each of the `rows`, reading only the lower triangle of `factor`."""
    solution = np.empty((max(len(factor), len(rows)), *rows.shape[1:]))
    for index in range(rows.shape[2]):
        partial_sum = np.matvec(solution[:, :, :index], factor[:, index, :index])
        solution[:, :, index] = (rows[:, :, index] - partial_sum) / factor[:, index, index, None]
    return solution


def sum_squares(rows: Array) -> Array:
    result: Array = np.vecdot(rows, rows)
    return result
