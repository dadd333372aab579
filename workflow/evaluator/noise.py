"""Perturbations of the size of numerical errors, which show how far two correct results can lie apart."""

import numpy as np

from workflow.evaluator.values import Array, flatten_elements

# About 100 units in the last place, which covers long sums and libraries' special functions.
ROUNDING_ERROR = 2e-14
# A solver's global error is a multiple of the local error that its tolerances control.
SOLVER_ERROR_FACTOR = 30


class Noise:
    """`scale` multiplies the errors, so two of opposite sign perturb every value in opposite directions."""

    def __init__(self, scale: float) -> None:
        self._scale = scale
        self._generator = np.random.default_rng(0)

    def perturb_rounding(self, value: Array) -> Array:
        """Integers stay exact, since programs compare them, and symmetric matrices stay symmetric."""
        if value.dtype.kind != "f":
            return value
        factors = self._draw_factors(value)
        if value.ndim > 2 and value.shape[-1] == value.shape[-2]:
            factors = np.triu(factors) + np.triu(factors, 1).mT
        return np.where(value == np.round(value), value, value * (1 + ROUNDING_ERROR * factors))

    def perturb_correlation_factor(self, factor: Array) -> tuple[Array, Array]:
        """Return a Cholesky factor of a correlation matrix, and the error of its log Jacobian.

        Stan subtracts each row's squares from 1, so what remains of the row has an absolute error.
        """
        remaining = np.cumsum(np.square(factor)[..., ::-1], axis=-1)[..., ::-1]
        error = self._scale * np.minimum(np.where(remaining > 0, np.finfo(float).eps / remaining, 0), 0.5)
        return factor * (1 + error), flatten_elements(error).sum(axis=1)

    def draw_drift_factors(self, state: Array) -> Array:
        """Return the multiples of its tolerance by which an ODE's state drifts over the whole solve.

        The system may amplify such local errors, which a perturbation of its solution would not show.
        """
        return SOLVER_ERROR_FACTOR * self._draw_factors(state)

    def perturb_solution(self, value: Array, relative_tolerance: float, absolute_tolerance: float) -> Array:
        """Keep each sign, so that a decayed solution stays a valid rate or scale."""
        error = SOLVER_ERROR_FACTOR * (relative_tolerance * np.abs(value) + absolute_tolerance)
        return np.asarray(np.copysign(value + error * self._draw_factors(value), value))

    def perturb_log_probability(self, terms: Array, absolute_error: float, log_error: float) -> Array:
        """`absolute_error` is on the probability scale, so it matters in the tails."""
        perturbed = terms + self._scale * (log_error + ROUNDING_ERROR * np.abs(terms))
        if absolute_error and self._scale > 0:
            perturbed = np.logaddexp(perturbed, np.log(absolute_error))
        elif absolute_error:
            perturbed = perturbed + np.log1p(-np.minimum(absolute_error * np.exp(-terms), 1))
        return np.where(np.isfinite(terms), perturbed, terms)

    def _draw_factors(self, value: Array) -> Array:
        uniform = self._generator.uniform(-0.5, 0.5, value.shape)
        return np.asarray(self._scale * (uniform + np.copysign(0.5, uniform)))
