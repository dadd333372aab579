"""What Stan's built-in functions and operators return.

These rules take it that the call is valid: rejecting wrong arguments is stanc's job.
"""

from collections.abc import Callable, Sequence

from workflow.language.nodes import INT, REAL, UNKNOWN, Type
from workflow.language.syntax import PROBABILITY_SUFFIXES

COMPLEX = Type("complex")
VECTOR = Type("vector")
ROW_VECTOR = Type("row_vector")
MATRIX = Type("matrix")

Rule = Callable[[Sequence[Type]], Type]


def builtin_type(name: str, args: Sequence[Type]) -> Type:
    """The type that a built-in function or binary operator returns, or UNKNOWN."""
    if name in _FIXED:
        return _FIXED[name]
    if name.endswith(PROBABILITY_SUFFIXES):
        return REAL
    if name not in _RULES or any(arg.base == "unknown" for arg in args):
        return UNKNOWN
    return _RULES[name](args) if args else _CONSTANTS.get(name, UNKNOWN)


# A base type is a shape (scalar, vector, row_vector or matrix) filled with one kind of number.

NUMBERS = ("int", "real", "complex")  # each promotes to those after it


def shape(type: Type) -> str:
    return "scalar" if type.base in NUMBERS else type.base.removeprefix("complex_")


def number(type: Type) -> str:
    return "complex" if type.base.startswith("complex") else "int" if type.base == "int" else "real"


def widest_number(types: Sequence[Type]) -> str:
    return max(map(number, types), key=NUMBERS.index, default="int")


def compose(shape: str, number: str, dims: int = 0) -> Type:
    if shape == "scalar":
        return Type(number, dims)
    return Type(f"complex_{shape}" if number == "complex" else shape, dims)


def common_type(types: Sequence[Type]) -> Type:
    """The type that values of all these types promote to."""
    first = types[0]
    if any(each.base == "unknown" for each in types):
        return UNKNOWN
    if first.base == "tuple":
        items = zip(*(each.items for each in types), strict=False)
        return Type("tuple", first.dims, tuple(map(common_type, items)))
    return compose(shape(first), widest_number(types), first.dims)


# Rules


def _broadcast(args: Sequence[Type]) -> Type:
    """The largest argument's shape, with the widest number."""
    largest = max(args, key=lambda arg: (arg.rank, shape(arg) != "scalar"))
    return compose(shape(largest), widest_number(args), largest.dims)


def _elementwise(args: Sequence[Type]) -> Type:
    return _broadcast([*args, REAL])


def _filled_with(number: str) -> Rule:
    return lambda args: compose(shape(_broadcast(args)), number, _broadcast(args).dims)


def _shaped(shape: str, dims: int = 0) -> Rule:
    """A fixed shape, complex if an argument is."""
    return lambda args: compose(shape, widest_number(args), dims)


def _each_becomes(shape: str) -> Rule:
    """A fixed shape for each element of an array."""
    return lambda args: Type(shape, args[0].dims)


def _tuple_of(*rules: Rule) -> Rule:
    return lambda args: Type("tuple", 0, tuple(rule(args) for rule in rules))


def _multiply(args: Sequence[Type]) -> Type:
    left, right = shape(args[0]), shape(args[-1])
    if "scalar" in (left, right):
        return _broadcast(args)
    if left == "row_vector":
        return compose("scalar" if right == "vector" else "row_vector", widest_number(args))
    return compose("vector" if right == "vector" else "matrix", widest_number(args))


def _divide(args: Sequence[Type]) -> Type:
    return _broadcast(args) if args[0].rank == 0 else compose(shape(args[0]), widest_number(args))


def _transpose(args: Sequence[Type]) -> Type:
    flipped = {"vector": "row_vector", "row_vector": "vector"}.get(shape(args[0]), "matrix")
    return compose(flipped, number(args[0]))


def _append(along: str) -> Rule:
    """Scalars and vectors of the shape `along` join into a longer one; anything else makes a matrix."""
    return lambda args: compose(
        along if {shape(arg) for arg in args} <= {along, "scalar"} else "matrix", widest_number(args)
    )


def _univariate_rng(number: str) -> Rule:
    return lambda args: Type(number, int(any(arg.rank for arg in args)))


def _by_name[T](table: dict[str, T]) -> dict[str, T]:
    return {name: value for names, value in table.items() for name in names.split()}


def _transforms(names: str, suffixes: str = "constrain jacobian unconstrain") -> str:
    return " ".join(f"{name}_{suffix}" for name in names.split() for suffix in suffixes.split())


def _rngs(families: str) -> str:
    return " ".join(f"{family}_rng" for family in families.split())


_CONSTANTS = {"log2": REAL, "log10": REAL, "to_complex": COMPLEX}

_FIXED: dict[str, Type] = _by_name(
    {
        "print reject fatal_error": Type("void"),
        """|| && == != < <= > >= % %/% cols int_step is_inf is_nan logical_and logical_eq logical_gt
        logical_gte logical_lt logical_lte logical_negation logical_neq logical_or modulus num_elements
        rank rows size""": INT,
        _rngs("categorical categorical_logit hypergeometric ordered_logistic ordered_probit"): INT,
        """arg determinant distance e hmm_marginal hypergeometric_1F0 hypergeometric_2F1 hypergeometric_3F2
        hypergeometric_pFq inc_beta integrate_1d inv_inc_beta laplace_marginal laplace_marginal_tol
        log_determinant log_determinant_spd log_mix machine_precision mean negative_infinity norm norm1
        norm2 not_a_number pi positive_infinity reduce_sum reduce_sum_static sd sqrt2 squared_distance
        std_normal_rng step target trace_dot trace_gen_quad_form trace_quad_form variance
        wiener_lccdf_unnorm wiener_lcdf_unnorm""": REAL,
        "polar proj": COMPLEX,
        """algebra_solver algebra_solver_newton csr_extract_w csr_matrix_times_vector dirichlet_rng
        linspaced_vector log_softmax map_rect one_hot_vector ones_vector singular_values softmax
        solve_newton solve_newton_tol solve_powell solve_powell_tol uniform_simplex zeros_vector""": VECTOR,
        _rngs("""laplace_latent laplace_latent_bernoulli_logit laplace_latent_neg_binomial_2_log
        laplace_latent_poisson_log laplace_latent_tol laplace_latent_tol_bernoulli_logit
        laplace_latent_tol_neg_binomial_2_log laplace_latent_tol_poisson_log"""): VECTOR,
        "linspaced_row_vector one_hot_row_vector ones_row_vector zeros_row_vector": ROW_VECTOR,
        """chol2inv cholesky_decompose crossprod csr_to_dense_matrix generalized_inverse gp_dot_prod_cov
        gp_exp_quad_cov gp_exponential_cov gp_matern32_cov gp_matern52_cov gp_periodic_cov
        hmm_hidden_state_prob identity_matrix inverse inverse_spd matrix_exp matrix_exp_multiply
        matrix_power multiply_lower_tri_self_transpose qr_Q qr_R qr_thin_Q qr_thin_R quad_form_diag
        scale_matrix_exp_multiply tcrossprod""": MATRIX,
        _rngs("inv_wishart inv_wishart_cholesky lkj_corr lkj_corr_cholesky wishart wishart_cholesky"): MATRIX,
        "eigenvalues fft inv_fft": Type("complex_vector"),
        "complex_schur_decompose_t complex_schur_decompose_u eigenvectors fft2 inv_fft2": Type(
            "complex_matrix"
        ),
        """csr_extract_u csr_extract_v dims linspaced_int_array one_hot_int_array ones_int_array
        sort_indices_asc sort_indices_desc zeros_int_array""": Type("int", 1),
        _rngs("bernoulli_logit_glm dirichlet_multinomial hmm_latent multinomial multinomial_logit"): Type(
            "int", 1
        ),
        "linspaced_array one_hot_array ones_array zeros_array": Type("real", 1),
        "integrate_ode integrate_ode_adams integrate_ode_bdf integrate_ode_rk45": Type("real", 2),
        """dae dae_tol ode_adams ode_adams_tol ode_adjoint_tol_ctl ode_bdf ode_bdf_tol ode_ckrk ode_ckrk_tol
        ode_rk45 ode_rk45_tol""": Type("vector", 1),
        "qr qr_thin": Type("tuple", 0, (MATRIX, MATRIX)),
        "complex_schur_decompose": Type("tuple", 0, (Type("complex_matrix"), Type("complex_matrix"))),
        "eigendecompose": Type("tuple", 0, (Type("complex_matrix"), Type("complex_vector"))),
        "csr_extract": Type("tuple", 0, (VECTOR, Type("int", 1), Type("int", 1))),
        "generate_laplace_options": Type("tuple", 0, (VECTOR, REAL, INT, INT, INT, INT)),
    }
)

_RULES: dict[str, Rule] = _by_name(
    {
        """^ .^ Phi Phi_approx acos acosh asin asinh atan atan2 atanh bessel_first_kind bessel_second_kind
        beta binary_log_loss cbrt ceil cos cosh digamma erf erfc exp exp2 expm1 fdim floor fma fmax fmin
        fmod gamma_p gamma_q hypot inv inv_Phi inv_cloglog inv_erfc inv_logit inv_sqrt inv_square
        lambert_w0 lambert_wm1 lbeta lchoose ldexp lgamma lmgamma lmultiply log log10 log1m log1m_exp
        log1m_inv_logit log1p log1p_exp log2 log_diff_exp log_falling_factorial log_inv_logit
        log_inv_logit_diff log_modified_bessel_first_kind log_rising_factorial logit
        modified_bessel_first_kind modified_bessel_second_kind owens_t pow round sin sinh sqrt square
        std_normal_log_qf std_normal_qf tan tanh tgamma trigamma trunc""": _elementwise,
        """+ - .* ./ add choose elt_divide elt_multiply falling_factorial minus plus rising_factorial
        subtract""": _broadcast,
        "* multiply": _multiply,
        "/ divide mdivide_right mdivide_right_spd mdivide_right_tri_low": _divide,
        "\\ mdivide_left mdivide_left_spd mdivide_left_tri_low": lambda args: args[-1],
        "transpose": _transpose,
        """block cumulative_sum eigenvectors_sym head reverse segment sort_asc sort_desc svd_U
        svd_V symmetrize_from_lower_tri tail""": lambda args: args[0],
        _transforms("""ordered positive_ordered simplex stochastic_column stochastic_row sum_to_zero
        unit_vector"""): lambda args: args[0],
        _transforms("lower_bound lower_upper_bound offset_multiplier upper_bound"): _elementwise,
        _transforms(
            "cholesky_factor_corr cholesky_factor_cov corr_matrix cov_matrix", "constrain jacobian"
        ): _each_becomes("matrix"),
        _transforms(
            "cholesky_factor_corr cholesky_factor_cov corr_matrix cov_matrix", "unconstrain"
        ): _each_becomes("vector"),
        "max min prod sum": _shaped("scalar"),
        "dot_product dot_self trace": lambda args: Type(widest_number([*args, REAL])),
        """col diagonal eigenvalues_sym rep_vector rows_dot_product rows_dot_self sub_col
        to_vector""": _shaped("vector"),
        "columns_dot_product columns_dot_self rep_row_vector row sub_row to_row_vector": _shaped(
            "row_vector"
        ),
        "add_diag diag_matrix diag_post_multiply diag_pre_multiply rep_matrix to_matrix": _shaped("matrix"),
        "to_array_1d": _shaped("scalar", 1),
        "to_array_2d": _shaped("scalar", 2),
        "get_imag get_real": _filled_with("real"),
        "conj to_complex": _filled_with("complex"),
        "to_int": _filled_with("int"),
        "abs": lambda args: _filled_with("int" if args[0].base == "int" else "real")(args),
        "append_array": common_type,
        "append_col": _append("row_vector"),
        "append_row": _append("vector"),
        "rep_array": lambda args: Type(args[0].base, args[0].dims + len(args) - 1, args[0].items),
        "log_sum_exp": lambda args: REAL if len(args) == 1 else _elementwise(args),
        "quad_form quad_form_sym": lambda args: REAL if args[-1] == VECTOR else MATRIX,
        "quantile": lambda args: Type("real", args[-1].dims),
        "eigendecompose_sym": _tuple_of(_shaped("matrix"), _shaped("vector")),
        "svd": _tuple_of(_shaped("matrix"), lambda args: VECTOR, _shaped("matrix")),
        _rngs("""bernoulli bernoulli_logit beta_binomial beta_neg_binomial binomial discrete_range
        neg_binomial neg_binomial_2 neg_binomial_2_log poisson poisson_log yule_simon"""): _univariate_rng(
            "int"
        ),
        _rngs("""beta beta_proportion cauchy chi_square double_exponential exp_mod_normal exponential frechet
        gamma gumbel inv_chi_square inv_gamma logistic loglogistic lognormal normal pareto pareto_type_2
        rayleigh scaled_inv_chi_square skew_double_exponential skew_normal student_t uniform von_mises
        weibull"""): _univariate_rng("real"),
        _rngs("multi_normal multi_normal_cholesky multi_student_t multi_student_t_cholesky"): lambda args: (
            Type("vector", max(arg.dims for arg in args))
        ),
    }
)
