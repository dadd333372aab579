"""Constants, and the elementary functions that apply to each element."""

import math
import sys

import numpy as np

from workflow.evaluator import special
from workflow.evaluator.functions.aliases import where
from workflow.evaluator.functions.checks import MAX_INT
from workflow.evaluator.functions.resolvers import (
    Function,
    Resolver,
    align_arguments,
    ignore_types,
    map_table,
    promote_ints,
    select_by_count,
    vectorize_table,
)
from workflow.evaluator.values import Array, require, to_real


def _resolve_constant(value: float) -> Resolver:
    return ignore_types(lambda: np.array([value]))


def _restrict_domain(name: str, function: Function, lower: float, upper: float) -> Function:
    """Return `function`, rejecting arguments outside [lower, upper]. NaN is accepted."""
    message = f"{name}: x must be in [{lower}, {upper}]"

    def call(x: Array) -> Array:
        require(~((x < lower) | (x > upper)), message)
        return function(x)

    return call


def _round_half_away_from_zero(x: Array) -> Array:
    whole = np.trunc(x)
    return where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _convert_to_int(x: Array) -> Array:
    require((x >= -MAX_INT - 1) & (x <= MAX_INT), "to_int: x must be in the range of a 32-bit int")
    return x.astype(np.int64)


def _compute_binary_log_loss(y: Array, y_hat: Array) -> Array:
    require((y != 0) | ~(y_hat > 1), "binary_log_loss: y_hat must be at most 1")
    return -where(y != 0, np.log(y_hat), np.log1p(-y_hat))


def _compute_log_inv_logit_diff(x: Array, y: Array) -> Array:
    upper_term = where(x == np.inf, 0, x - special.log1p_exp(x) + special.log1m_exp(y - x))
    result: Array = upper_term - special.log1p_exp(y)
    return result


_CONSTANTS = {
    "e": math.e,
    "machine_precision": sys.float_info.epsilon,
    "negative_infinity": -math.inf,
    "not_a_number": math.nan,
    "pi": math.pi,
    "positive_infinity": math.inf,
    "sqrt2": math.sqrt(2),
}

_REAL_FUNCTIONS: dict[str, Function] = {
    "acos": np.arccos,
    "acosh": _restrict_domain("acosh", np.arccosh, 1, math.inf),
    "asin": np.arcsin,
    "asinh": np.arcsinh,
    "atan": np.arctan,
    "atan2": np.arctan2,
    "atanh": _restrict_domain("atanh", np.arctanh, -1, 1),
    "binary_log_loss": _compute_binary_log_loss,
    "cbrt": np.cbrt,
    "ceil": np.ceil,
    "cos": np.cos,
    "cosh": np.cosh,
    "exp": np.exp,
    "exp2": np.exp2,
    "expm1": np.expm1,
    "fdim": lambda x, y: where(x <= y, 0.0, x - y),
    "floor": np.floor,
    "fma": lambda x, y, z: x * y + z,
    "fmax": np.fmax,
    "fmin": np.fmin,
    "fmod": np.fmod,
    "hypot": np.hypot,
    "inv": np.reciprocal,
    # Stan's formula, which loses relative accuracy for negative x.
    "inv_cloglog": lambda x: 1 - np.exp(-np.exp(x)),
    "inv_logit": special.inv_logit,
    "inv_sqrt": lambda x: 1 / np.sqrt(x),
    "inv_square": lambda x: 1 / np.square(x),
    "lmultiply": lambda x, y: where((x == 0) & (y == 0), 0.0, x * np.log(y)),
    "log": np.log,
    "log1m": _restrict_domain("log1m", lambda x: np.log1p(-x), -math.inf, 1),
    "log1m_exp": special.log1m_exp,
    "log1m_inv_logit": lambda x: -special.log1p_exp(x),
    "log1p": _restrict_domain("log1p", np.log1p, -1, math.inf),
    "log1p_exp": special.log1p_exp,
    "log_diff_exp": special.log_diff_exp,
    "log_inv_logit": lambda x: -special.log1p_exp(-x),
    "log_inv_logit_diff": _compute_log_inv_logit_diff,
    "logit": lambda x: np.log(x / (1 - x)),
    "Phi_approx": lambda x: special.inv_logit(0.07056 * x**3 + 1.5976 * x),
    "round": _round_half_away_from_zero,
    "sin": np.sin,
    "sinh": np.sinh,
    "sqrt": np.sqrt,
    "square": np.square,
    "step": lambda x: where(x < 0, 0.0, 1.0),
    "tan": np.tan,
    "tanh": np.tanh,
    "trunc": np.trunc,
}

_INT_FUNCTIONS: dict[str, Function] = {
    "abs": np.abs,
    "int_step": lambda x: (x > 0).astype(np.int64),
    "is_inf": lambda x: np.isinf(x).astype(np.int64),
    "is_nan": lambda x: np.isnan(x).astype(np.int64),
    "to_int": _convert_to_int,
}

RESOLVERS: dict[str, Resolver] = {
    **{name: _resolve_constant(value) for name, value in _CONSTANTS.items()},
    **vectorize_table(_REAL_FUNCTIONS),
    **map_table(ignore_types, _INT_FUNCTIONS),
    "ldexp": align_arguments("ldexp", ignore_types(lambda x, exponent: np.ldexp(to_real(x), exponent))),
    "log2": select_by_count({0: _resolve_constant(math.log(2)), 1: promote_ints(np.log2)}),
    "log10": select_by_count({0: _resolve_constant(math.log(10)), 1: promote_ints(np.log10)}),
}
