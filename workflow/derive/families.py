"""What we know of each distribution. A new family is one row."""

from dataclasses import dataclass

from workflow.derive.syntax import expr
from workflow.language import Call, Expr, parse_expression, substitute


@dataclass(frozen=True)
class Family:
    """A built-in distribution. Templates are Stan expressions in the parameters' names and the variate `y`,
    whose first size is `K`.

    `parameters` and `ranks` describe one event: an argument of higher rank is vectorised over.
    `support` holds templates for the ends, or "" for an open one.
    `centre` is the point of symmetry of a location family.
    `same_as` is the same law in a family that has a cdf and an rng.
    `rng` is "" for `<name>_rng` with the same arguments, and None if there is no exact draw.
    `domain` is the constrained type whose values an event is.
    A `periodic` density repeats every turn, so it is a distribution only on one turn.
    """

    name: str
    parameters: tuple[str, ...]
    ranks: tuple[int, ...]
    discrete: bool = False
    event_rank: int = 0
    support: tuple[str, str] = ("", "")
    centre: str = ""
    same_as: str = ""
    rng: str | None = ""
    has_cdf: bool = True
    domain: str = ""
    periodic: bool = False

    def fill(self, template: str, args: tuple[Expr, ...], **more: Expr) -> Expr:
        return expr(template, **dict(zip(self.parameters, args, strict=False)), **more)

    def ends(self, args: tuple[Expr, ...]) -> tuple[Expr | None, Expr | None]:
        lower, upper = (self.fill(end, args) if end else None for end in self.support)
        return lower, upper

    def plain(self, args: tuple[Expr, ...]) -> tuple[Family, tuple[Expr, ...]]:
        """The family and arguments that `same_as` leads to."""
        if not self.same_as:
            return self, args
        law = parse_expression(self.same_as)
        assert isinstance(law, Call)
        return FAMILIES[law.name], substitute(law.args, dict(zip(self.parameters, args, strict=True)))


INTEGER_PARAMETERS = ("N", "a", "b", "first", "last")
FAMILIES: dict[str, Family] = {}


def _row(signature: str, **facts: object) -> None:
    """A parameter ends in one `_` for each rank that it has within one event."""
    name, *written = signature.split()
    parameters = tuple(each.rstrip("_") for each in written)
    ranks = tuple(len(each) - len(each.rstrip("_")) for each in written)
    FAMILIES[name] = Family(name, parameters, ranks, **facts)  # type: ignore[arg-type]


_POSITIVE, _UNIT = ("0", ""), ("0", "1")
_COUNT = {"discrete": True, "support": _POSITIVE}
_BINARY = {"discrete": True, "support": _UNIT}
_TRIALS = {"discrete": True, "support": ("0", "N")}
_CATEGORY = {"discrete": True, "support": ("1", ""), "has_cdf": False}
_VECTOR = {"event_rank": 1, "has_cdf": False}
_MATRIX = {"event_rank": 2, "has_cdf": False}
# Stan's own hypergeometric_rng (2.39) counts the failures, and never gives 0. This weighs each count.
_COUNTS = "linspaced_vector(min(N, a) - max(0, N - b) + 1, max(0, N - b), min(N, a))"
_LOG_WEIGHTS = "-lgamma(k + 1) - lgamma(a - k + 1) - lgamma(N - k + 1) - lgamma(b - N + k + 1)"
_HYPERGEOMETRIC = f"max(0, N - b) - 1 + categorical_rng(softmax({_LOG_WEIGHTS.replace('k', _COUNTS)}))"
_GP_NOISE = "to_matrix(normal_rng(rep_vector(0, rows(w) * rows(S)), 1), rows(w), rows(S))"

_row("std_normal", centre="0")
_row("normal mu sigma", centre="mu")
_row("student_t nu mu sigma", centre="mu")
_row("cauchy mu sigma", centre="mu")
_row("double_exponential mu sigma", centre="mu")
_row("logistic mu sigma", centre="mu")
_row("gumbel mu beta")
_row("skew_normal xi omega alpha")
_row("exp_mod_normal mu sigma lambda")
_row("skew_double_exponential mu sigma tau")
_row("lognormal mu sigma", support=_POSITIVE)
_row("chi_square nu", support=_POSITIVE)
_row("inv_chi_square nu", support=_POSITIVE)
_row("scaled_inv_chi_square nu sigma", support=_POSITIVE)
_row("exponential beta", support=_POSITIVE)
_row("gamma alpha beta", support=_POSITIVE)
_row("inv_gamma alpha beta", support=_POSITIVE)
_row("weibull alpha sigma", support=_POSITIVE)
_row("frechet alpha sigma", support=_POSITIVE)
_row("rayleigh sigma", support=_POSITIVE)
_row("loglogistic alpha beta", support=_POSITIVE, has_cdf=False)
_row("pareto y_min alpha", support=("y_min", ""))
_row("pareto_type_2 mu lambda alpha", support=("mu", ""))
_row("beta alpha beta", support=_UNIT)
_row("beta_proportion mu kappa", support=_UNIT)
_row("uniform alpha beta", support=("alpha", "beta"))
_row("von_mises mu kappa", has_cdf=False, periodic=True)
_row("wiener alpha tau beta delta var_delta var_beta var_tau precision", rng=None, has_cdf=False)

_row("bernoulli theta", **_BINARY)
_row("bernoulli_logit alpha", same_as="bernoulli(inv_logit(alpha))", **_BINARY)
_row("binomial N theta", **_TRIALS)
_row(
    "binomial_logit N alpha",
    same_as="binomial(N, inv_logit(alpha))",
    rng="binomial_rng(N, inv_logit(alpha))",
    **_TRIALS,
)
_row("beta_binomial N alpha beta", **_TRIALS)
_row("hypergeometric N a b", rng=_HYPERGEOMETRIC, has_cdf=False, **_TRIALS)
_row("poisson lambda", **_COUNT)
_row("poisson_log alpha", same_as="poisson(exp(alpha))", **_COUNT)
_row("neg_binomial alpha beta", **_COUNT)
_row("neg_binomial_2 mu phi", **_COUNT)
_row("neg_binomial_2_log eta phi", same_as="neg_binomial_2(exp(eta), phi)", **_COUNT)
_row("beta_neg_binomial r alpha beta", **_COUNT)
_row("yule_simon alpha", discrete=True, support=("1", ""))
_row("discrete_range first last", discrete=True, support=("first", "last"))
_row("categorical theta_", **_CATEGORY)
_row("categorical_logit beta_", **_CATEGORY)
_row("ordered_logistic eta c_", **_CATEGORY)
_row("ordered_probit eta c_", **_CATEGORY)

_row("multinomial theta_", rng="multinomial_rng(theta, sum(y))", discrete=True, **_VECTOR)
_row("multinomial_logit gamma_", rng="multinomial_logit_rng(gamma, sum(y))", discrete=True, **_VECTOR)
_row("dirichlet_multinomial alpha_", rng="dirichlet_multinomial_rng(alpha, sum(y))", discrete=True, **_VECTOR)
_row("dirichlet alpha_", domain="simplex", **_VECTOR)
_row("multi_normal mu_ S__", **_VECTOR)
_row("multi_normal_cholesky mu_ L__", **_VECTOR)
_row("multi_normal_prec mu_ P__", rng="multi_normal_rng(mu, inverse_spd(P))", **_VECTOR)
_row("multi_student_t nu mu_ S__", **_VECTOR)
_row("multi_student_t_cholesky nu mu_ L__", **_VECTOR)

_row(
    "multi_gp S__ w_", rng=f"diag_pre_multiply(inv_sqrt(w), {_GP_NOISE} * cholesky_decompose(S)')", **_MATRIX
)
_row("multi_gp_cholesky S__ w_", rng=f"diag_pre_multiply(inv_sqrt(w), {_GP_NOISE} * S')", **_MATRIX)
_row("gaussian_dlm_obs F__ G__ V__ W__ m0_ C0__", rng=None, **_MATRIX)
_row("lkj_corr eta", rng="lkj_corr_rng(K, eta)", domain="corr_matrix", **_MATRIX)
_row(
    "lkj_corr_cholesky eta",
    rng="lkj_corr_cholesky_rng(K, eta)",
    domain="cholesky_factor_corr",
    **_MATRIX,
)
# Stan's lkj_cov leaves out the Jacobian from scales and correlations, so drawing those gives another law.
_row("lkj_cov mu_ sigma_ eta", rng=None, domain="cov_matrix", **_MATRIX)
_row("wishart nu S__", domain="cov_matrix", **_MATRIX)
_row("inv_wishart nu S__", domain="cov_matrix", **_MATRIX)
_row("wishart_cholesky nu L__", domain="cholesky_factor_cov", **_MATRIX)
_row("inv_wishart_cholesky nu L__", domain="cholesky_factor_cov", **_MATRIX)

# One row of a GLM is replaced by `same_as`.
_row("normal_id_glm x_ alpha beta_ sigma", same_as="normal(alpha + x * beta, sigma)")
_row("bernoulli_logit_glm x_ alpha beta_", same_as="bernoulli_logit(alpha + x * beta)", **_BINARY)
_row("binomial_logit_glm N x_ alpha beta_", same_as="binomial_logit(N, alpha + x * beta)", **_TRIALS)
_row("poisson_log_glm x_ alpha beta_", same_as="poisson_log(alpha + x * beta)", **_COUNT)
_row(
    "neg_binomial_2_log_glm x_ alpha beta_ phi", same_as="neg_binomial_2_log(alpha + x * beta, phi)", **_COUNT
)
_row("categorical_logit_glm x_ alpha_ beta__", same_as="categorical_logit(alpha + (x * beta)')", **_CATEGORY)
_row("ordered_logistic_glm x_ beta_ c_", same_as="ordered_logistic(x * beta, c)", **_CATEGORY)

# The precision matrix of the families that have exact leave-one-out conditionals.
PRECISIONS = {
    "multi_normal": "inverse_spd(S)",
    "multi_normal_cholesky": "crossprod(mdivide_left_tri_low(L, identity_matrix(rows(L))))",
    "multi_normal_prec": "P",
}
