"""Checking, on the data, that a prediction for one row does not depend on the other new rows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workflow.derive import LOG_LIK, Derivation, Derived, Refusal
from workflow.engines import VerificationError
from workflow.errors import EngineError
from workflow.language import Declare, Name, names_in
from workflow.stats.arrays import Floats
from workflow.steps.quantities.run import Draws, Run

# For each variable that has rows, their axis.
Axes = dict[str, int]
Mix = Callable[[NDArray[Any], NDArray[Any], int], NDArray[Any]]


def rows_of(derivation: Derivation, name: str) -> tuple[str, Axes] | None:
    """The data variable that counts an outcome's rows, and the data that have those rows."""
    type, data = derivation.symbols.sized.get(name), derivation.program.data
    if type is None or not type.shape or not isinstance(count := type.shape[0], Name):
        return None
    axes = {each.name: each.type.shape.index(count) for each in data if _has_rows_once(each, count)}
    return (count.name, axes) if any(each.name == count.name for each in data) else None


def _has_rows_once(declaration: Declare, count: Name) -> bool:
    return declaration.type.shape.count(count) == 1 and declaration.type.kind != "tuple"


def pooled_rows(run: Run, draws: Draws, training: Mapping[str, Any], original: Derivation) -> Refusal | None:
    """Each row's log density must be the same alone, and among the rows of the other data set."""
    for name, derived in run.model.derivation.outcomes.items():
        if derived.outcome.joint or not (rows := rows_of(original, name)):
            continue
        try:
            if _Rows(run, draws, derived, training, *rows).depend_on_others():
                reason = (
                    f"the law of one row of {name} changes with the other rows, or with its place; "
                    "compute that part outside the program and pass it as data"
                )
                return Refusal(derived.outcome.span, reason)
        except VerificationError:
            raise
        except EngineError:
            continue  # The mixed data broke a constraint, such as the order of a solver's times.
    return None


class _Rows:
    def __init__(
        self, run: Run, draws: Draws, derived: Derived, training: Mapping[str, Any], count: str, axes: Axes
    ) -> None:
        self.run, self.draws, self.derived, self.training, self.count, self.axes = (
            run,
            draws,
            derived,
            training,
            count,
            axes,
        )

    def depend_on_others(self) -> bool:
        if not self.axes or not all(map(self.can_join, self.axes)):
            return False
        new, old = self.log_lik(lambda new, old, _: new), self.log_lik(lambda new, old, _: old)
        if self.count in names_in(each.type for each in self.run.model.program.parameters):
            # The number of rows is fixed, so the two sets can only trade halves.
            half = self.training[self.count] // 2
            traded = self.log_lik(
                lambda new, old, axis: _joined(
                    np.split(new, [half], axis)[0], np.split(old, [half], axis)[1], axis
                )
            )
            return (
                new.shape == old.shape == traded.shape and not (_same(traded, new) | _same(traded, old)).all()
            )
        for first, second, mix in (
            (new, old, _joined),
            (old, new, lambda new, old, axis: _joined(old, new, axis)),
        ):
            both = self.log_lik(mix)
            # A series starts where the rows before it end, and fixed segments may leave added rows out.
            follows = not self.derived.outcome.lagged and both.shape[1] == first.shape[1] + second.shape[1]
            expected = np.concatenate([first, second], axis=1) if follows else first
            if both.shape[1] >= expected.shape[1] and not _same(both[:, : expected.shape[1]], expected).all():
                return True
        return False

    def can_join(self, name: str) -> bool:
        new, old = (
            np.delete(np.shape(each[name]), self.axes[name]) for each in (self.run.data, self.training)
        )
        return np.array_equal(new, old)

    def log_lik(self, mix: Mix) -> Floats:
        """By (draw, entry), on rows that are made from the new and the training ones."""
        rows = {
            name: mix(np.asarray(self.run.data[name]), np.asarray(self.training[name]), axis)
            for name, axis in self.axes.items()
        }
        name, axis = next(iter(self.axes.items()))
        found = replace(
            self.run, data={**self.run.data, **rows, self.count: rows[name].shape[axis]}
        ).generate(self.draws, LOG_LIK)
        if found.failed.any():
            raise EngineError(found.reasons[0])
        entries = found.values.get(self.derived.log_lik.variable)
        return np.zeros((self.draws.count, 0)) if entries is None else entries.reshape(self.draws.count, -1)


def _joined(first: NDArray[Any], second: NDArray[Any], axis: int) -> NDArray[Any]:
    return np.concatenate([first, second], axis)


def _same(one: Floats, other: Floats) -> NDArray[np.bool_]:
    return np.asarray(np.isclose(one, other, rtol=1e-9, atol=1e-9, equal_nan=True).all(axis=0))
