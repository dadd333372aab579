"""Bounds on the error of each of Stan Math's own terms, which the tests measure against CmdStan.

No constant bounds these faults of Stan Math 2.39, so they are left out:

- The beta_neg_binomial cdfs stop their series too early if alpha < 1.
- The beta_binomial cdfs throw if beta = 1, and can give NaN if alpha is large.
- Differences of log gammas lose about `1e-15 * shape`, which shows if nu, phi or a shape exceeds 1e6.
"""

import sys


def _assign_error(error: float, names: str) -> dict[str, float]:
    return dict.fromkeys(names.split(), error)


_ABSOLUTE_ERRORS = {
    # The log of a probability that can underflow. Eigen's log also rounds subnormal arguments up.
    **_assign_error(
        sys.float_info.min,
        """
        beta_lcdf beta_proportion_lcdf binomial_lcdf chi_square_lccdf chi_square_lcdf gamma_lcdf
        inv_chi_square_lccdf inv_chi_square_lcdf inv_gamma_lccdf inv_gamma_lcdf logistic_lcdf lognormal_lccdf
        lognormal_lcdf neg_binomial_2_lcdf neg_binomial_lcdf poisson_lccdf poisson_lcdf
        scaled_inv_chi_square_lccdf scaled_inv_chi_square_lcdf
        """,
    ),
    # Computed as 1 - p, or as a difference of probabilities.
    **_assign_error(
        1e-15,
        """
        beta_lccdf beta_proportion_lccdf cauchy_lccdf cauchy_lcdf exp_mod_normal_lccdf exp_mod_normal_lcdf
        exponential_lcdf frechet_lccdf gumbel_lccdf logistic_lccdf normal_lccdf pareto_lcdf
        poisson_binomial_lccdf rayleigh_lcdf skew_normal_lccdf skew_normal_lcdf std_normal_lccdf uniform_lccdf
        """,
    ),
    # As above, but a shape or a count multiplies the rounding error. This allows for about 1000.
    **_assign_error(
        1e-12,
        """
        binomial_lccdf neg_binomial_2_lccdf neg_binomial_lccdf pareto_type_2_lcdf student_t_lccdf
        student_t_lcdf yule_simon_lcdf
        """,
    ),
    # Series that are truncated at this absolute error.
    **_assign_error(1e-12, "von_mises_lccdf von_mises_lcdf wiener_lpdf"),
    # The complements of the lccdfs in the table below.
    "beta_binomial_lcdf": 1e-5,
    "beta_neg_binomial_lcdf": 1e-4,
}

_LOG_ERRORS = {
    # -log(1 + exp(-x)) is replaced by x below x = -20.
    "bernoulli_logit_lpmf": 2.1e-9,
    "bernoulli_logit_glm_lpmf": 2.1e-9,
    # Truncated hypergeometric series.
    "beta_binomial_lccdf": 1e-5,
    "beta_neg_binomial_lccdf": 1e-4,
    # The default precision of the cubature in the seven-parameter form.
    "wiener_lpdf": 4.5e-5,
}


def get_absolute_error(family: str, suffix: str) -> float:
    """Return the error on the probability scale. A log term is then off by about `error / exp(term)`.

    Where the probability is below the error, Stan Math may also give -inf, or NaN if it rounds below zero.
    """
    return _ABSOLUTE_ERRORS.get(f"{family}_{suffix}", 0.0)


def get_log_error(family: str, suffix: str) -> float:
    """Return the error on the log scale that an approximation causes, beyond rounding."""
    return _LOG_ERRORS.get(f"{family}_{suffix}", 0.0)
