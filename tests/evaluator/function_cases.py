"""Calls of the built-in functions. A case is an expression, and values of its variables in several lanes."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from workflow.evaluator import RejectionError, evaluate_lanes
from workflow.evaluator.errors import DivergenceError
from workflow.language import Name, Type, parse_expression, walk, with_type

INF, NAN = math.inf, math.nan

# The base type, the array dimensions and the default sizes of the variables.
_DECLARATIONS = {
    "x y z w": ("real", 0, ()),
    "i j k l": ("int", 0, ()),
    "u v": ("vector", 0, (3,)),
    "r s": ("row_vector", 0, (3,)),
    "A B C": ("matrix", 0, (3, 3)),
    "a b": ("real", 1, (3,)),
    "p q": ("int", 1, (3,)),
    "U V": ("vector", 1, (4, 3)),
    "R": ("row_vector", 1, (4, 3)),
    "M": ("matrix", 1, (4, 2, 3)),
    "D": ("real", 2, (2, 3)),
    "P": ("int", 2, (2, 3)),
}
TYPES = {name: Type(base, dims) for names, (base, dims, _) in _DECLARATIONS.items() for name in names.split()}
_DEFAULT_SIZES = {name: sizes for names, (_, _, sizes) in _DECLARATIONS.items() for name in names.split()}
_LANE_COUNT = 4


@dataclass(frozen=True)
class Case:
    """The tolerances are relative to each element, and to the lane's largest element."""

    text: str
    values: dict
    tolerance: float = 1e-12
    norm_tolerance: float = 0.0

    @property
    def expression(self):
        return with_type(parse_expression(self.text), TYPES)

    @property
    def lane_count(self):
        return max(map(len, self.values.values()), default=1)


def evaluate_case(expression, values, lane_count):
    """Return each lane's value, or None if the evaluator rejects it."""
    try:
        result = evaluate_lanes(expression, values)
        return list(np.broadcast_to(result, (lane_count, *result.shape[1:])))
    except RejectionError as error:
        is_accepted = ~np.broadcast_to(error.lanes, lane_count)
        assert not is_accepted.all()
        groups = [np.flatnonzero(is_accepted)] if is_accepted.any() else []
    except DivergenceError as error:
        groups = [np.flatnonzero(error.keys == key) for key in np.unique(error.keys)]
    results = [None] * lane_count
    for lanes in groups:
        subset = {name: value if len(value) == 1 else value[lanes] for name, value in values.items()}
        for lane, result in zip(lanes, evaluate_case(expression, subset, len(lanes)), strict=True):
            results[lane] = result
    return results


def build_cases(texts, tolerance=1e-12, norm_tolerance=0.0, **given_values):
    """`texts` are separated by semicolons. A keyword gives a variable's lanes, or its sizes as a tuple.

    Other reals are random in (0.1, 0.9), and other ints in [1, 3].
    """
    lane_count = max((len(x) for x in given_values.values() if not isinstance(x, tuple)), default=_LANE_COUNT)
    cases = []
    for text in map(str.strip, texts.split(";")):
        random, values = np.random.default_rng(1), {}
        for name in sorted({node.name for node in walk(parse_expression(text)) if isinstance(node, Name)}):
            is_int = TYPES[name].base == "int"
            value = given_values.get(name, _DEFAULT_SIZES[name])
            if isinstance(value, tuple):
                shape = (lane_count, *value)
                value = random.integers(1, 4, shape) if is_int else random.uniform(0.1, 0.9, shape)
            value = np.array(value, np.int64 if is_int else np.float64)
            values[name] = np.broadcast_to(value, (lane_count, *value.shape[1:]))
        cases.append(Case(text, values, tolerance, norm_tolerance))
    return cases


def build_grid(texts, tolerance=1e-12, **axes):
    """Return cases with a lane for each combination of the values."""
    columns = zip(*itertools.product(*axes.values()), strict=True)
    return build_cases(texts, tolerance, **dict(zip(axes, map(list, columns), strict=True)))


def format_calls(names, forms):
    """Return a call of each function in `names` with each argument list in `forms`."""
    return ";".join(f"{name}({form.strip()})" for name in names.split() for form in forms.split(";"))


def format_operations(operators, forms):
    """Return each operator with each pair of one-letter operands."""
    return ";".join(
        f"{left} {operator} {right}" for operator in operators.split() for left, right in forms.split()
    )


def draw_matrices(row_count, column_count, lane_count=_LANE_COUNT):
    return np.random.default_rng(2).normal(size=(lane_count, row_count, column_count))


def draw_covariances(size, lane_count=_LANE_COUNT):
    factors = draw_matrices(size, size + 2, lane_count)
    return factors @ factors.mT


EDGES = [-INF, -800, -40, -6.5, -3, -1, -0.5, -0.3, 0, 1e-10, 0.3, 0.5, 1, 1.5, 2, 2.5, 30, 800, INF, NAN]
FINITE_EDGES = [x for x in EDGES if math.isfinite(x)]
PAIR_EDGES = [-INF, -2.5, -1, 0, 0.3, 1, 4, 25.5, INF, NAN]
INTS = [-7, -2, 0, 1, 3, 8]


def list_operator_cases():
    pairs = "xy ix xu ux uv rs rx xA Ax AB ui"
    comparisons = "logical_eq logical_neq logical_lt logical_lte logical_gt logical_gte"
    return [
        *build_cases(format_operations("+ - .* ./", pairs)),
        *build_cases(format_operations("*", "xy xu ux rx iA Ax ur ru rA Au AB")),
        *build_cases(format_operations("/", "xy ix xi ux ri Ax")),
        *build_cases(format_operations(".^", "uv ux xr AB ab pi")),
        *build_cases(format_calls("add subtract elt_multiply elt_divide", "i, j; x, A; u, v")),
        *build_cases(
            format_calls("multiply", "i, j; A, u; r, x") + ";" + format_calls("divide", "u, x; x, u")
        ),
        *build_cases("-x; -i; -u; -A; +x; +u; minus(a); minus(p); plus(A); u'; r'; transpose(A)", A=(2, 3)),
        *build_cases("A * u; A * B; r * A; u * r; A'", A=(2, 3), B=(3, 4), r=(2,)),
        *build_cases("A * u; A * B; r * A; r * u; u + v; A .* B", A=(2, 0), B=(0, 3), u=(0,), v=(0,), r=(2,)),
        *build_cases("r * u; u * r; r * A", r=(0,), u=(0,), A=(0, 2)),
        *build_cases("u + v; u - v; u .* v; u ./ v; u .^ v; A + B; A * B; A * u", u=(1,), B=(1, 3)),
        *build_grid(format_operations("+ - * % ^ <", "ij") + "; divide(i, j)", i=INTS, j=INTS),
        # A zero divisor in these ends CmdStan with SIGFPE.
        *build_grid("i / j; i %/% j", i=INTS, j=[-3, -1, 2, 8]),
        *build_grid("modulus(i, j); logical_and(i, j); logical_or(i, j); pow(i, j)", i=INTS, j=INTS),
        *build_grid("!i; logical_negation(i)", i=INTS),
        *build_grid(format_operations("/ ^ == != < <= > >=", "xy"), x=PAIR_EDGES, y=PAIR_EDGES),
        *build_grid(format_calls(comparisons, "x, i"), x=[-2, 0.5, 3, NAN], i=INTS),
    ]


def list_elementwise_cases():
    unary = """abs acos acosh asin asinh atan atanh cbrt ceil cos cosh digamma erf erfc exp exp2 expm1 floor
        inv inv_cloglog inv_erfc inv_logit inv_Phi inv_sqrt inv_square lambert_w0 lambert_wm1 lgamma log
        log10 log1m log1m_exp log1m_inv_logit log1p log1p_exp log2 log_inv_logit logit Phi Phi_approx round
        sin sinh sqrt square std_normal_qf tan tanh tgamma trigamma trunc"""
    binary = """atan2 beta fdim fmax fmin fmod hypot lbeta lchoose lmultiply log_diff_exp
        log_falling_factorial log_inv_logit_diff log_rising_factorial log_sum_exp pow"""
    bessel = "bessel_first_kind bessel_second_kind modified_bessel_first_kind modified_bessel_second_kind"
    positive = [1e-8, 0.3, 1, 4, 9.5, 10, 25.5, 1e4, 1e12]
    probabilities = [1e-300, 1e-12, 0.01, 0.9, 0.99995, 1 - 1e-12]
    return [
        *build_cases("e(); pi(); sqrt2(); log2(); log10(); machine_precision(); not_a_number()"),
        *build_cases("positive_infinity(); negative_infinity()"),
        *build_grid(format_calls(unary + " int_step is_inf is_nan step to_int", "x"), x=EDGES),
        *build_grid(format_calls(unary + " int_step is_inf is_nan step to_int", "i"), i=INTS),
        *build_cases(format_calls(unary, "u"), u=[[-0.3, -0.1], [0.25, 0.5], [1.5, 2.5], [-2.5, -0.5]]),
        *build_cases(format_calls("abs exp log1m Phi", "r; A; a; p; U; M; P"), A=(2, 3)),
        *build_cases(
            "exp(u); Phi(u); lgamma(u); log1m(u); lbeta(u, x); log_modified_bessel_first_kind(x, u)", u=(0,)
        ),
        *build_cases("to_int(a)", a=[[-2.7, 2.7], [1, 3e9]]),
        *build_grid("lambert_w0(x); lambert_wm1(x)", x=[-0.3678794, -0.36782, -0.3678, -0.367, -1e-100]),
        *build_grid("round(x)", x=[0.49999999999999994, -2.5, 2**52 + 1]),
        *build_grid("inv_Phi(x); inv_erfc(x)", x=probabilities),
        *build_grid("std_normal_log_qf(x)", x=[x for x in EDGES if x > -100 or x == -INF or math.isnan(x)]),
        *build_grid(format_calls(binary, "x, y"), x=PAIR_EDGES, y=PAIR_EDGES),
        *build_grid(format_calls(binary, "i, j"), i=INTS, j=INTS),
        *build_cases(format_calls(binary + " gamma_p gamma_q owens_t", "u, x; x, u")),
        *build_cases(format_calls("fmax lbeta", "u, v; A, B; i, A; a, b; p, q; U, V; U, x; D, i")),
        *build_cases("fmax(u, v); fmax(a, b); fmax(U, V)", u=(1,), a=(2,), U=(4, 2)),
        *build_grid("lbeta(x, y)", x=positive, y=positive),
        *build_grid("lchoose(x, y)", x=[9, 50, 1e4, 1e9], y=[0, 1, 2.5, 9, 30]),
        *build_grid("choose(i, j)", i=[-1, 0, 5, 33, 34, 65536, 2**31 - 1], j=[-1, 0, 1, 2, 5, 16, 17]),
        *build_cases("choose(p, q); choose(p, i); fma(x, y, z); fma(u, x, v); fma(i, A, B); fma(r, s, x)"),
        *build_cases(
            "ldexp(u, p); ldexp(A, i); lmgamma(p, u); binary_log_loss(i, u); rising_factorial(u, p)"
        ),
        *build_grid("ldexp(x, i); binary_log_loss(i, x)", x=PAIR_EDGES, i=[-3, 0, 1, 2000]),
        *build_grid("lmgamma(i, x)", x=PAIR_EDGES, i=[0, 1, 2, 5]),
        *build_grid(
            "falling_factorial(x, i); rising_factorial(x, i)", x=[*FINITE_EDGES, NAN], i=[-1, 0, 1, 4]
        ),
        *build_grid("falling_factorial(i, j); rising_factorial(i, j)", i=INTS, j=[0, 1, 4]),
        *build_grid("gamma_p(x, y); gamma_q(x, y); owens_t(x, y)", x=PAIR_EDGES[1:-2], y=PAIR_EDGES),
        *build_grid(
            "inc_beta(x, y, z); inv_inc_beta(x, y, z)", x=[-1, 0, 0.4, 30], y=[0, 2.5], z=PAIR_EDGES[2:7]
        ),
        *build_grid(format_calls(bessel, "i, x"), i=[-3, 0, 1, 4], x=[-2.5, 0, 0.3, 4, 25.5, 800]),
        *build_cases(format_calls(bessel, "p, u")),
        *build_grid(
            "log_modified_bessel_first_kind(x, y)",
            x=[-2, -1, -0.5, 0, 1, 2.5, 400, NAN],
            y=[-1, 0, 1e-6, 0.5, 4, 150, 2000, INF],
        ),
        *build_grid("log_modified_bessel_first_kind(x, y)", x=[0, 1, 2.5], y=[1e6, 1e10]),
        *build_grid("hypergeometric_1F0(x, y)", x=[-2, 0, 1.5], y=[-1, -0.5, 0, 0.9, 2]),
        *build_grid(
            "hypergeometric_2F1(x, y, z, w)",
            x=[-2, 0.7],
            y=[1.2],
            z=[-1, 1.2, 3.4],
            w=[-3, -0.5, 0, 0.8, 1, 2],
        ),
        *build_cases("hypergeometric_3F2(u, a, x)", a=(2,), x=[-0.9, 0, 0.5, 0.99, 1.5, NAN]),
        *build_cases("hypergeometric_3F2(u, a, x)", u=[[-3, 1.5, 2], [1, 1, 1]], a=[[4, 5], [9, 8]], x=[1]),
        *build_cases("hypergeometric_3F2(u, a, x); hypergeometric_pFq(u, v, x)", x=[-2, 0, 0.5, 30]),
        *build_cases("hypergeometric_pFq(u, v, x)", v=(1,), x=[0, 0.5]),
    ]


def list_reduction_cases():
    statistics = "sum prod mean variance sd min max log_sum_exp"
    reductions = format_calls(statistics, "u; r; A; a; p")
    vectors = "norm1(u); norm2(a); dot_self(r); softmax(u); log_softmax(u)"
    cumulative = format_calls("cumulative_sum sort_asc sort_desc sort_indices_asc sort_indices_desc", "u; p")
    pairs = "dot_product(u, r); dot_product(a, b); distance(u, r); squared_distance(u, v)"
    mixtures = "log_mix(u, v); log_mix(a, r); log_mix(u, U); log_mix(a, R)"
    extremes = [[-INF, -INF, -INF], [-INF, 0, 1], [INF, 1, 2], [800, 801, -800], [2, 2, 1]]
    random = np.random.default_rng(3)
    return [
        *build_cases(";".join([reductions, vectors, cumulative, pairs, mixtures]), A=(2, 3)),
        *build_cases(";".join([reductions, vectors, cumulative]), u=(0,), r=(0,), A=(2, 0), a=(0,), p=(0,)),
        *build_cases(format_calls(statistics, "u"), u=(1,)),
        *build_cases(format_calls(statistics + " softmax log_softmax norm1 sort_asc", "u"), u=extremes),
        *build_cases("sum(u); sort_asc(u); sort_desc(u); quantile(u, x)", u=[[1, NAN, 2], [3, 1, 2]]),
        *build_cases("max(u); min(u); log_sum_exp(u)", u=[[NAN, 1, 2], [1, NAN, 2], [1, 2, NAN]]),
        *build_cases("max(u); min(u)", u=[[3, 1, 5, 4, 2, NAN, NAN, NAN, NAN]]),
        *build_cases(pairs + ";" + mixtures, u=(2,), a=(2,)),
        *build_cases(pairs, u=(0,), v=(0,), r=(0,), a=(0,), b=(0,)),
        *build_cases("log_mix(u, v)", u=[[0, 1], [0.5, 1.5], [0.5, 0.5]], v=[[1, 2], [1, 2], [-INF, 0]]),
        *build_cases("log_mix(u, U)", U=(0, 3)),
        *build_grid("log_mix(x, y, z)", x=[-0.1, 0, 0.3, 1, NAN], y=[-INF, -800, 2], z=[-INF, 1, NAN]),
        *build_grid("squared_distance(x, y)", x=[1, -2, INF], y=[0.5, NAN]),
        *build_grid("max(i, j); min(i, j)", i=INTS, j=INTS),
        *build_cases("rank(u, i); rank(p, i)", i=[0, 1, 2, 3, 4]),
        *build_cases("quantile(u, x); quantile(a, x)", x=[-0.1, 0, 0.3, 0.5, 1, NAN]),
        *build_cases("quantile(r, b)", r=(7,)),
        *build_cases("quantile(u, x); quantile(r, b)", u=(0,), r=(0,)),
        *build_cases("quantile(u, x); quantile(r, b)", u=(1,), b=(0,)),
        *(
            case
            for size in (16, 17, 300)
            for case in build_cases(
                "sort_indices_asc(p); sort_indices_desc(p)", p=random.integers(0, 6, (5, size))
            )
        ),
    ]


def list_container_cases():
    sizes = format_calls("size dims", "x; u; r; A; p; U; R; M; D") + ";"
    sizes += format_calls("rows cols num_elements", "u; r; A") + "; num_elements(M)"
    conversions = format_calls("to_vector to_row_vector", "u; r; A; a; p") + ";"
    conversions += format_calls("to_array_1d", "u; A; p; D; P") + ";"
    conversions += (
        format_calls("to_matrix", "u; r; A; R; D; P") + "; to_array_2d(A); diagonal(A); diag_matrix(u);"
    )
    conversions += format_calls("reverse", "u; r; p; U")
    appends = format_calls("append_row", "x, u; u, i; u, v; r, s; r, A; A, r; A, B") + ";"
    appends += format_calls("append_col", "x, r; r, i; r, s; u, v; u, A; A, u; A, B") + ";"
    appends += format_calls("append_array", "a, b; p, q; U, V")
    empty = {
        "u": (0,),
        "r": (0,),
        "A": (0, 3),
        "a": (0,),
        "p": (0,),
        "U": (0, 3),
        "R": (0, 3),
        "M": (0, 2, 3),
    }
    constants = " ".join(
        f"{prefix}_{suffix}"
        for prefix in ("zeros", "ones")
        for suffix in ("array", "int_array", "vector", "row_vector")
    )
    indices = [0, 1, 2, 3, 4]
    return [
        *build_cases(sizes + ";" + conversions, A=(2, 3)),
        *build_cases(";".join([sizes, conversions, appends]), **empty, D=(2, 0), P=(0, 2)),
        *build_cases(appends),
        *build_cases(appends, u=(2,), r=(2,), B=(2, 4), U=(4, 2)),
        *build_grid(
            format_calls("head tail", "u, i; r, i; p, i; U, i") + "; col(A, i); row(A, i)", i=[-1, *indices]
        ),
        *build_grid(format_calls("segment", "u, i, j; p, i, j; M, i, j"), i=indices, j=[0, 1, 2]),
        *build_grid("sub_col(A, i, j, k); sub_row(A, i, j, k)", i=[0, 1, 3], j=[1, 2, 4], k=[0, 2]),
        *build_grid("block(A, i, j, k, l)", i=[1, 2, 4], j=[1, 2], k=[0, 2], l=[1, 3]),
        *build_cases(
            format_calls("to_matrix", "A, i, j; u, i, j; p, i, j; A, i, j, k; a, i, j, k"),
            **{"A": (2, 3), "u": (6,), "a": (6,), "p": (6,)},
            **{"i": [3, 3, 6, 2], "j": [2, 2, 1, 2], "k": [0, 1, 0, 1]},
        ),
        *build_cases("add_diag(A, x); add_diag(A, u); add_diag(A, r); symmetrize_from_lower_tri(A)"),
        *build_cases(
            "add_diag(A, x); add_diag(A, u); add_diag(A, r); symmetrize_from_lower_tri(A)", A=(3, 2), u=(2,)
        ),
        *build_grid(format_calls(constants + " identity_matrix uniform_simplex", "i"), i=[-1, 0, 1, 3]),
        *build_grid(
            "rep_vector(x, i); rep_row_vector(j, i); rep_matrix(u, i); rep_matrix(r, i)", i=[-1, 0, 2, 2]
        ),
        *build_grid(
            "rep_matrix(k, i, j);" + format_calls("rep_array", "x, i; k, i, j; u, i; A, i; p, i"),
            i=[-1, 0, 2],
            j=[0, 3],
        ),
        *build_grid(
            format_calls("one_hot_array one_hot_int_array one_hot_vector one_hot_row_vector", "i, j"),
            i=[0, 3],
            j=indices,
        ),
        *build_grid(
            format_calls("linspaced_array linspaced_vector linspaced_row_vector", "i, x, y"),
            **{"i": [0, 1, 2, 7], "x": [-3, 0.1], "y": [0, 0.1, 5, INF]},
        ),
        *build_grid("linspaced_int_array(i, j, k)", i=[0, 1, 2, 4, 5, 9], j=[-3, 1], k=[0, 1, 4, 11]),
    ]


def list_matrix_cases():
    products = """crossprod(A); tcrossprod(A); multiply_lower_tri_self_transpose(A); trace(A);
        trace_dot(A, B);
        diag_pre_multiply(u, A); diag_pre_multiply(r, A); diag_post_multiply(A, u); quad_form_diag(A, r);
        quad_form(A, u); quad_form(A, B); quad_form_sym(A, u); quad_form_sym(A, B); trace_quad_form(A, u);
        trace_quad_form(A, B); trace_gen_quad_form(C, A, B);"""
    products += format_calls("columns_dot_product rows_dot_product", "A, B; u, v; r, s") + ";"
    products += format_calls("columns_dot_self rows_dot_self", "A; u; r")
    solves = r"A \ u; A \ B; r / A; B / A;"
    solves += format_calls("mdivide_left mdivide_left_spd mdivide_left_tri_low", "A, u; A, B") + ";"
    solves += format_calls("mdivide_right mdivide_right_spd mdivide_right_tri_low", "r, A; B, A")
    square = "chol2inv cholesky_decompose determinant inverse inverse_spd log_determinant log_determinant_spd"
    decompositions = format_calls(
        "qr_Q qr_R qr_thin_Q qr_thin_R singular_values svd_U svd_V generalized_inverse", "A"
    )
    eigen = "eigenvalues_sym(A); eigenvectors_sym(A)"
    exponentials = (
        "matrix_exp(A); matrix_exp_multiply(A, B); scale_matrix_exp_multiply(x, A, B); matrix_power(A, i)"
    )
    everything = ";".join([products, solves, format_calls(square, "A"), decompositions, eigen, exponentials])
    indefinite = [[1, 2, 0.5], [2, 1, 0], [0.5, 0, 3]]
    mixed = np.array([*draw_covariances(3, 2), indefinite, *draw_matrices(3, 3, 2), np.diag([2, 1, 3])])
    empty = {"A": (0, 0), "B": (0, 0), "C": (0, 0), "u": (0,), "v": (0,), "r": (0,), "s": (0,)}
    sparse = [[[0, 1.5, 0], [0, 0, 0], [2, 0, -1]], [[1, 2, 0], [0, 3, 0], [0, 0, 0]], np.zeros((3, 3))]
    tolerances = {"norm_tolerance": 1e-13}
    return [
        *build_cases(everything, **tolerances, A=mixed),
        *build_cases(everything, **tolerances, A=(3, 2)),
        *build_cases(everything, **tolerances, A=(2, 3)),
        *build_cases(everything, **empty),
        *build_cases(everything, **tolerances, A=(1, 1), B=(1, 1), C=(1, 1), u=(1,), r=(1,)),
        *build_cases(products + ";" + solves, **tolerances, A=draw_covariances(3), B=(3, 2), C=(2, 2)),
        *build_cases(solves, **tolerances, A=draw_covariances(3), B=(2, 3), u=(2,)),
        *build_cases(decompositions, **tolerances, A=draw_matrices(7, 4, 20)),
        *build_cases(decompositions, **tolerances, A=draw_matrices(4, 7, 20)),
        *(
            case
            for size in (2, 3, 4, 12)
            for case in build_cases(eigen, **tolerances, A=draw_covariances(size, 20))
        ),
        *build_cases("chol2inv(A)", **tolerances, A=np.linalg.cholesky(draw_covariances(4))),
        *build_cases(exponentials, **tolerances, A=draw_matrices(2, 2), B=(2, 3), i=[-1, 0, 1, 11]),
        *build_cases(
            r"A \ u; inverse(A); determinant(A); generalized_inverse(A);"
            "cholesky_decompose(A); inverse_spd(A)",
            **tolerances,
            A=[[[1, 2], [2, 4]], [[2, 1], [1, 4]]],
            u=(2,),
        ),
        *build_cases(
            "cholesky_decompose(A); inverse(A); determinant(A); eigenvalues_sym(A); matrix_power(A, i)",
            A=[[[NAN, 1], [1, 4]], [[2, NAN], [NAN, 4]], [[2, 1 + 1e-9], [1, 4]], [[2, 1 + 1e-7], [1, 4]]],
        ),
        *build_cases("csr_extract_u(A); csr_extract_v(A); csr_extract_w(A)", A=sparse),
        *build_cases(
            "csr_to_dense_matrix(i, j, u, p, q); csr_matrix_times_vector(i, j, u, p, q, v)",
            **{"i": [2, 2, 2, 2, 3], "j": [3], "p": [[2, 1, 3], [1, 2, 3], [1, 4, 2], [1, 2, 3], [1, 2, 3]]},
            q=[[1, 2, 4], [1, 1, 4], [1, 3, 4], [1, 2, 3], [1, 2, 4]],
        ),
    ]


def list_covariance_cases():
    stationary = "gp_exp_quad_cov gp_exponential_cov gp_matern32_cov gp_matern52_cov"
    calls = format_calls(stationary, "a, x, y; a, b, x, y; U, x, y; U, V, x, y; U, x, b; U, V, x, b") + ";"
    calls += format_calls("gp_dot_prod_cov", "a, x; a, b, x; U, x; U, V, x") + ";"
    calls += format_calls("gp_periodic_cov", "a, x, y, z; a, b, x, y, z; U, x, y, z; U, V, x, y, z")
    parameters = {"x": [0.5, 2, 0, -1, 1], "y": [0.3, 1.5, 1, 1, 0]}
    return [
        *build_cases(calls, **parameters, a=(4,), V=(2, 3)),
        *build_cases(calls, a=(0,), U=(0, 3)),
        *build_cases(format_calls(stationary, "a, x, y; a, b, x, y"), x=[-1], a=(0,)),
        *build_cases(calls, a=[[1, NAN]], U=(4, 2)),
    ]


CASES = [
    *list_operator_cases(),
    *list_elementwise_cases(),
    *list_reduction_cases(),
    *list_container_cases(),
    *list_matrix_cases(),
    *list_covariance_cases(),
]
