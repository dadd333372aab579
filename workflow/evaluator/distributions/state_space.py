"""Hidden Markov models and the Gaussian dynamic linear model."""

import numpy as np

from workflow.evaluator.distributions.calls import Call, solve_lower, sum_log_diagonal, sum_squares
from workflow.evaluator.distributions.domains import FINITE, NONNEGATIVE
from workflow.evaluator.distributions.numerics import LOG_SQRT_2PI
from workflow.evaluator.values import Array

# An eigenvalue of a singular matrix may come out negative by this fraction of the largest.
_EIGENVALUE_TOLERANCE = 1e-14
# Stan Math exponentiates the log densities with Eigen's vectorized exp, which clamps its argument here.
_MIN_EXP_ARGUMENT = -709.784


def _compute_emissions(call: Call, log_omega: Array, transition: Array, initial: Array) -> Array:
    """Return the densities by `(step, lane, state)`."""
    call.check_sizes(log_omega.shape[1], *transition.shape[1:], initial.shape[1])
    call.require(log_omega.size > 0, "log_omega must not be empty")
    call.check_simplex("rho", initial)
    call.check_simplex("each row of Gamma", transition)
    densities: Array = np.exp(np.maximum(log_omega, _MIN_EXP_ARGUMENT))
    return np.moveaxis(densities, 2, 0)


def compute_hmm_marginal(log_omega: Array, transition: Array, initial: Array) -> Array:
    predicted = initial
    total: Array = np.zeros(1)
    for emission in _compute_emissions(Call("hmm_marginal"), log_omega, transition, initial):
        joint = emission * predicted
        evidence = joint.sum(axis=1)
        total = total + np.log(evidence)
        predicted = np.vecmat(joint / evidence[:, None], transition)
    # Stan Math divides by a density that has overflowed.
    return np.where(np.isfinite(total), total, np.nan)


def compute_hmm_hidden_state_prob(log_omega: Array, transition: Array, initial: Array) -> Array:
    emissions = _compute_emissions(Call("hmm_hidden_state_prob"), log_omega, transition, initial)
    first = emissions[0] * initial
    forward = [first / first.max(axis=1, keepdims=True)]
    # Stan Math rescales only the first step, so a long sequence underflows and gives NaN.
    for emission in emissions[1:]:
        forward.append(emission * np.vecmat(forward[-1], transition))
    backward = [np.ones_like(initial)]
    for emission in emissions[:0:-1]:
        message = np.matvec(transition, emission * backward[-1])
        backward.append(message / message.max(axis=1, keepdims=True))
    products = map(np.multiply, forward, reversed(backward), strict=True)
    joint = np.stack(np.broadcast_arrays(*products), axis=2)
    result: Array = joint / joint.sum(axis=1, keepdims=True)
    return result


def _check_semidefinite(call: Call, **matrices: Array) -> None:
    for argument_name, matrix in matrices.items():
        call.check_symmetric(argument_name, matrix)
        call.require(matrix.size > 0, f"{argument_name} must not be empty")
        eigenvalues = np.linalg.eigvalsh(matrix)
        is_semidefinite = eigenvalues[:, 0] >= -_EIGENVALUE_TOLERANCE * eigenvalues[:, -1]
        call.require(is_semidefinite, f"{argument_name} must be positive semidefinite")


def compute_gaussian_dlm_obs(
    call: Call, y: Array, F: Array, G: Array, V: Array, W: Array, m0: Array, C0: Array
) -> Array:
    """Run the Kalman filter. Each column of `y` is an event."""
    call.check_sizes(y.shape[1], F.shape[2], *V.shape[1:])
    call.check_sizes(F.shape[1], *G.shape[1:], *W.shape[1:], m0.shape[1], *C0.shape[1:])
    call.check(FINITE, y=y, F=F, G=G, V=V, W=W, m0=m0, C0=C0)
    _check_semidefinite(call, W=W, C0=C0)
    if V.ndim == 2:
        call.check(NONNEGATIVE, V=V)
        V = V[:, None] * np.eye(V.shape[1])
    else:
        _check_semidefinite(call, V=V)
    if not y.size or not call.includes("y", "F", "G", "V", "W", "m0", "C0"):
        return np.zeros((1, 0))
    mean, covariance = m0, C0
    terms = []
    for observation in np.moveaxis(y, 2, 0):
        mean, covariance = np.matvec(G, mean), G @ covariance @ G.mT + W
        forecast = F.mT @ covariance @ F + V
        factor = call.factorize("the forecast covariance", (forecast + forecast.mT) / 2)
        innovation = solve_lower(factor, (observation - np.vecmat(mean, F))[:, None])
        gain = solve_lower(factor, covariance @ F)
        mean, covariance = mean + np.matvec(gain, innovation[:, 0]), covariance - gain @ gain.mT
        terms.append(-sum_log_diagonal(factor) - sum_squares(innovation) / 2)
    result: Array = np.hstack(np.broadcast_arrays(*terms)) + call.select(-LOG_SQRT_2PI * y.shape[1])
    return result
