"""Stan's probability functions, with Stan Math's argument checks, boundary conventions and dropped terms."""

from collections.abc import Callable, Sequence
from functools import partial

from workflow.evaluator.distributions import categorical, glm, matrices, multivariate, state_space
from workflow.evaluator.distributions.accuracy import get_absolute_error, get_log_error
from workflow.evaluator.distributions.calls import Call
from workflow.evaluator.distributions.continuous import CONTINUOUS_DENSITIES
from workflow.evaluator.distributions.cumulative import TAILS
from workflow.evaluator.distributions.discrete import DISCRETE_MASSES
from workflow.evaluator.distributions.elementwise import get_parameter_names
from workflow.evaluator.distributions.wiener import WIENER_DENSITIES
from workflow.evaluator.values import Array
from workflow.language.nodes import Type

__all__ = [
    "DISTRIBUTION_FUNCTION_NAMES",
    "get_absolute_error",
    "get_log_error",
    "is_discrete",
    "resolve_distribution",
    "resolve_hmm_function",
]

# The overloads of each univariate function, which differ in their numbers of arguments.
_FORMULAS = {
    **{f"{family}_lpdf": [formula] for family, formula in CONTINUOUS_DENSITIES.items()},
    **{f"{family}_lpmf": [formula] for family, formula in DISCRETE_MASSES.items()},
    **{f"{family}_{suffix}": [tail] for family, tails in TAILS.items() for suffix, tail in tails.items()},
    "wiener_lpdf": list(WIENER_DENSITIES),
}

# Each takes a `Call`, then Stan's arguments.
_STRUCTURED_FUNCTIONS: dict[str, Callable[..., Array]] = {
    "categorical_lpmf": categorical.compute_categorical,
    "categorical_logit_lpmf": categorical.compute_categorical_logit,
    "categorical_logit_glm_lpmf": glm.compute_categorical_logit_glm,
    "ordered_logistic_lpmf": categorical.compute_ordered_logistic,
    "ordered_logistic_glm_lpmf": glm.compute_ordered_logistic_glm,
    "ordered_probit_lpmf": categorical.compute_ordered_probit,
    "multinomial_lpmf": categorical.compute_multinomial,
    "multinomial_logit_lpmf": categorical.compute_multinomial_logit,
    "dirichlet_multinomial_lpmf": categorical.compute_dirichlet_multinomial,
    "dirichlet_lpdf": categorical.compute_dirichlet,
    "poisson_binomial_lpmf": categorical.compute_poisson_binomial,
    "poisson_binomial_lcdf": categorical.compute_poisson_binomial_lcdf,
    "poisson_binomial_lccdf": categorical.compute_poisson_binomial_lccdf,
    "multi_normal_lpdf": multivariate.compute_multi_normal,
    "multi_normal_prec_lpdf": multivariate.compute_multi_normal_prec,
    "multi_normal_cholesky_lpdf": multivariate.compute_multi_normal_cholesky,
    "multi_student_t_lpdf": multivariate.compute_multi_student_t,
    "multi_student_t_cholesky_lpdf": multivariate.compute_multi_student_t_cholesky,
    "multi_gp_lpdf": multivariate.compute_multi_gp,
    "multi_gp_cholesky_lpdf": multivariate.compute_multi_gp_cholesky,
    "gaussian_dlm_obs_lpdf": state_space.compute_gaussian_dlm_obs,
    "wishart_lpdf": matrices.compute_wishart,
    "wishart_cholesky_lpdf": matrices.compute_wishart_cholesky,
    "inv_wishart_lpdf": matrices.compute_inv_wishart,
    "inv_wishart_cholesky_lpdf": matrices.compute_inv_wishart_cholesky,
    "lkj_corr_lpdf": matrices.compute_lkj_corr,
    "lkj_corr_cholesky_lpdf": matrices.compute_lkj_corr_cholesky,
    "lkj_cov_lpdf": matrices.compute_lkj_cov,
}

_HMM_FUNCTIONS = {
    "hmm_marginal": state_space.compute_hmm_marginal,
    "hmm_hidden_state_prob": state_space.compute_hmm_hidden_state_prob,
}

DISTRIBUTION_FUNCTION_NAMES = frozenset({*_FORMULAS, *glm.SCALAR_GLMS, *_STRUCTURED_FUNCTIONS})


def resolve_distribution(
    family: str, suffix: str, argument_types: Sequence[Type], is_autodiff: Sequence[bool] | None = None
) -> Callable[..., Array] | None:
    """Return the function that computes the log terms, or None if it is not implemented.

    `suffix` is lpdf, lpmf, lcdf or lccdf. The function takes the variate first, and returns the unsummed
    terms with shape `(lanes, event_count)`. With `is_autodiff`, which has one flag for each argument, a
    density or mass drops the terms that Stan Math drops for `~`.
    """
    name = f"{family}_{suffix}"
    if suffix.endswith("cdf"):
        is_autodiff = None
    if name in glm.SCALAR_GLMS:
        return glm.resolve_scalar_glm(name, is_autodiff)
    if function := _STRUCTURED_FUNCTIONS.get(name):
        if is_autodiff is None:
            return partial(function, Call(name))
        flags = zip(get_parameter_names(function)[1:], is_autodiff, strict=True)
        return partial(function, Call(name, frozenset(parameter for parameter, flag in flags if flag)))
    for formula in _FORMULAS.get(name, ()):
        if len(formula.domains) == len(argument_types):
            return formula.resolve(name, is_autodiff)
    return None


def resolve_hmm_function(name: str) -> Callable[..., Array] | None:
    return _HMM_FUNCTIONS.get(name)


def is_discrete(family: str) -> bool:
    return f"{family}_lpmf" in DISTRIBUTION_FUNCTION_NAMES
