"""Evaluation of the univariate probability functions, which broadcast scalars against containers."""

import math
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from operator import itemgetter
from typing import Any

import numpy as np

from workflow.evaluator.distributions.domains import Domain
from workflow.evaluator.values import Array, flatten_elements, require, to_real

# A function of some of a formula's arguments, which it selects by the names of its parameters.
type Expression = Callable[..., Any]


class Checks(Enum):
    """When Stan Math checks the arguments: some functions return 0 first if they have nothing to sum."""

    ALWAYS = auto()
    IF_NONEMPTY = auto()
    IF_ANY_TERM = auto()


def get_parameter_names(function: Callable[..., Any]) -> tuple[str, ...]:
    return function.__code__.co_varnames[: function.__code__.co_argcount]


class Formula:
    """A log probability as a sum of `terms`. `domains` lists the arguments in order.

    With propto, a term is kept if any of its parameters is an autodiff variable. A term may therefore
    have a parameter that it does not use, where Stan Math keeps more than it needs to.

    `constraints` maps descriptions to conditions that relate several arguments. If `one_if` holds for any
    element, the probability of the whole container is 1, as in Stan Math. `zero_if` makes it 0 likewise.
    """

    def __init__(
        self,
        domains: Mapping[str, Domain],
        *terms: Expression,
        constraints: Mapping[str, Expression] | None = None,
        zero_if: Expression | None = None,
        one_if: Expression | None = None,
        checks: Checks = Checks.ALWAYS,
    ) -> None:
        self.domains = domains
        self.terms = terms
        self.constraints = constraints or {}
        self.zero_if = zero_if
        self.one_if = one_if
        self.checks = checks

    def resolve(self, name: str, is_autodiff: Sequence[bool] | None) -> Callable[..., Array]:
        """Return the function that computes the log terms, of shape `(lanes, event_count)`."""
        terms = [self._bind(term) for term in self._select_terms(is_autodiff)]
        constraints = [(self._bind(test), f"{name}: {text}") for text, test in self.constraints.items()]
        # A lower tail is zero, or an upper tail one, below the support. Stan Math tests that first.
        overrides = [(self.one_if, 0.0), (self.zero_if, -math.inf)][:: -1 if name.endswith("lccdf") else 1]
        shortcuts = [(self._bind(test), value) for test, value in overrides if test and terms]
        domains = list(self.domains.items())
        checks_empty = self.checks is Checks.ALWAYS
        checks_nonempty = bool(terms) or self.checks is not Checks.IF_ANY_TERM

        def evaluate(*arguments: Array) -> Array:
            values, event_count = _align_arguments(name, arguments)
            if checks_nonempty if event_count else checks_empty:
                for value, (argument_name, domain) in zip(values, domains, strict=True):
                    if value.ndim or not domain.lower <= value <= domain.upper:
                        domain.check(name, argument_name, value)
                for test, message in constraints:
                    require(test(values), message)
            if not event_count:
                return np.zeros((1, 0))
            total: Any = 0.0
            for term in terms:
                total = total + term(values)
            for test, constant in shortcuts:
                condition = test(values)
                if np.count_nonzero(condition):
                    total = np.where(np.atleast_2d(condition).any(axis=1, keepdims=True), constant, total)
            result = np.array(total, ndmin=2, copy=None)
            if result.shape[1] == event_count:
                return result
            return np.broadcast_to(result, (len(result), event_count))

        return evaluate

    def _select_terms(self, is_autodiff: Sequence[bool] | None) -> Sequence[Expression]:
        if is_autodiff is None:
            return self.terms
        autodiff_names = {name for name, flag in zip(self.domains, is_autodiff, strict=True) if flag}
        return [term for term in self.terms if autodiff_names.intersection(get_parameter_names(term))]

    def _bind(self, expression: Expression) -> Callable[[Sequence[Any]], Any]:
        """Return `expression` as a function of the list of all arguments."""
        indices = [list(self.domains).index(name) for name in get_parameter_names(expression)]
        if not indices:
            constant = expression()
            return lambda values: constant
        select = itemgetter(*indices)
        if len(indices) == 1:
            return lambda values: expression(select(values))
        return lambda values: expression(*select(values))


def _align_arguments(name: str, arguments: Sequence[Array]) -> tuple[list[Any], int]:
    """Return reals that broadcast to `(lanes, event_count)`, and `event_count`.

    A single element becomes a NumPy scalar, whose arithmetic is several times faster than an array's.
    """
    values = []
    event_count = None
    for argument in arguments:
        value: Any = (
            np.float64(argument.item()) if argument.size == 1 else to_real(flatten_elements(argument))
        )
        values.append(value)
        if argument.ndim > 1:
            size = value.shape[1] if value.ndim else 1
            if event_count not in (None, size):
                require(False, f"{name}: sizes must match, but are {event_count} and {size}")
            event_count = size
    return values, 1 if event_count is None else event_count
