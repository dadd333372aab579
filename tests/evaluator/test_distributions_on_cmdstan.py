"""The probability functions agree with CmdStan: values, rejections, and the terms that `~` drops.

Each of the two programs holds all its calls. A draw selects one row of a table of arguments.
"""

from dataclasses import dataclass
from functools import cache
from itertools import batched

import numpy as np
import pytest

from tests.evaluator.distribution_cases import (
    Signature,
    build_typical_calls,
    convert_arguments,
    evaluate_lane,
    replace_argument,
    sweep_argument,
)
from workflow.engines import Inputs, get_engine
from workflow.evaluator.distributions import DISTRIBUTION_FUNCTION_NAMES, get_absolute_error, get_log_error
from workflow.language import parse

pytestmark = pytest.mark.cmdstan

RELATIVE_TOLERANCE = 1e-11
# The C++ optimizer is slow on long functions.
CALLS_PER_FUNCTION = 12
NAMES = sorted({signature.name for signature in build_typical_calls()})
DENSITY_NAMES = [name for name in NAMES if name.endswith(("lpdf", "lpmf"))]

# Stan Math reads out of bounds if the sizes differ in these, and in several cdfs.
UNCHECKED_SIZES = ("binomial_logit_glm", "dirichlet", "discrete_range")

EXTRA_ARGUMENTS = {
    "normal_lcdf": [(-1e5, 0, 1), (-28.3, 0, 1), (-37.1, 0, 1)],
    "normal_lccdf": [(8.2, 0, 1), (8.3, 0, 1)],
    "gamma_lccdf": [(5000, 2.5, 1), (3000, 900, 1)],
    "neg_binomial_2_lpmf": [(3, 2.6, 1e10), (5000, 4500, 1.3)],
    "neg_binomial_2_log_lpmf": [(3, 0.6, 1e10)],
    "neg_binomial_lpmf": [(3, 1e10, 4e9)],
    "binomial_lpmf": [(3, 1_000_000_000, 2e-9), (0, 0, 1), (8, 8, 1), (0, 8, 0)],
    "poisson_lpmf": [(0, 0)],
    "poisson_log_lpmf": [(0, -np.inf)],
    "bernoulli_lpmf": [(1, 0), (1, 1)],
    "bernoulli_logit_lpmf": [(1, -20.1), (0, 700)],
    "beta_lpdf": [(0, 1, 2), (1, 2, 1)],
    "beta_binomial_lcdf": [(4, 175, 3.5, 8.1)],
    "beta_binomial_lccdf": [(0, 180, 0.18, 621)],
    "beta_neg_binomial_lccdf": [(200, 2.6, 30, 1.7)],
    "von_mises_lcdf": [(np.pi, 1, 2), (-np.pi, 1, 2), (0.4, 0.3, 720)],
    "wiener_lpdf": [(1.7, 0.75, 0.7, 0.2, 0.25, 1.05, 0.2, 0.38), (0.35, 1.6, 0.3, 0.4, 0.7, 0.6, 0.2, 0.15)],
    "lkj_corr_lpdf": [(np.eye(size), eta) for size in (0, 1, 2, 4, 5) for eta in (1, 1.5)],
    "lkj_corr_cholesky_lpdf": [(np.eye(size), eta) for size in (0, 1, 2, 4, 5) for eta in (1, 1.5)],
    "dirichlet_lpdf": [([0, 1], [1, 2]), ([0, 1], [2, 2])],
    "multinomial_lpmf": [([0, 2], [0, 1]), ([1, 2], [0, 1])],
    "dirichlet_multinomial_lpmf": [([0, 0], [1.3, 2])],
    "ordered_logistic_lpmf": [(1, 0.3, [])],
    "hmm_marginal": [(np.full((2, 3), -800), np.eye(2), [0.5, 0.5])],
}

# A slot holds an argument's offset in its row, and its two sizes.
ACCESSORS = """
  real get_real(vector values, array[] int slot) { return values[slot[1] + 1]; }
  int get_int(data vector values, array[] int slot) { return to_int(values[slot[1] + 1]); }
  vector get_vector(vector values, array[] int slot) {
    return values[slot[1] + 1 : slot[1] + slot[2] * slot[3]];
  }
  row_vector get_row_vector(vector values, array[] int slot) { return get_vector(values, slot)'; }
  matrix get_matrix(vector values, array[] int slot) {
    return to_matrix(get_vector(values, slot), slot[3], slot[2])';
  }
  array[] int get_ints(data vector values, array[] int slot) {
    array[slot[2]] int result;
    for (i in 1:slot[2]) result[i] = to_int(values[slot[1] + i]);
    return result;
  }
  array[] vector get_vectors(vector values, array[] int slot) {
    array[slot[2]] vector[slot[3]] result;
    for (i in 1:slot[2]) result[i] = get_matrix(values, slot)[i]';
    return result;
  }
  int find_row(real position, int row_count) {
    int first = 1;
    int last = row_count;
    while (first < last) {
      int middle = (first + last) %/% 2;
      if (position > middle) first = middle + 1; else last = middle;
    }
    return first;
  }
"""
DECLARATIONS = """
data {
  int row_count;
  int width;
  array[row_count] vector[width] table;
  array[row_count, 9, 3] int slots;
  array[row_count] int call_indices;
}
parameters { real position; }
"""


@dataclass(frozen=True)
class Case:
    signature: Signature
    arguments: tuple[np.ndarray, ...]
    is_autodiff: tuple[bool, ...] | None = None


def format_call(signature, arguments, is_unnormalized=False):
    if signature.name == "hmm_marginal":
        return f"hmm_marginal({', '.join(arguments)})"
    if signature.name == "hmm_hidden_state_prob":
        return f"[1, 10] * hmm_hidden_state_prob({', '.join(arguments)}) * [1, 3, 7]'"
    call = f"({arguments[0]} | {', '.join(arguments[1:])})" if arguments[1:] else f"({arguments[0]})"
    if signature.name == "loglogistic_lcdf":
        return f"log(loglogistic_cdf{call})"
    return (signature.name.replace("_lp", "_lup") if is_unnormalized else signature.name) + call


def format_statement(call_index, signature, is_autodiff):
    sources = ["variables" if flag else "values" for flag in is_autodiff or [False] * len(signature.kinds)]
    arguments = [f"get_{kind}({sources[i]}, slot[{i + 1}])" for i, kind in enumerate(signature.kinds)]
    return f"if (call_index == {call_index}) return {format_call(signature, arguments, bool(is_autodiff))};"


@cache
def build_program(calls, is_propto):
    """Compile `calls`, which are pairs of a signature and its autodiff flags."""
    statements = [format_statement(index, *call) for index, call in enumerate(calls)]
    functions = [
        f"real group{index}_lpdf(vector variables, data vector values, int call_index, array[,] int slot) "
        f"{{ {'\n'.join(group)} return 0; }}"
        for index, group in enumerate(batched(statements, CALLS_PER_FUNCTION, strict=False))
    ]
    total = " + ".join(
        f"group{index}_{'lupdf' if is_propto else 'lpdf'}(variables | table[r], call_indices[r], slots[r])"
        for index in range(len(functions))
    )
    locals_ = "int r = find_row(position, row_count); vector[width] variables = table[r];"
    if is_propto:
        block = f"model {{ {locals_} target += {total}; }}"
    else:
        block = f"generated quantities {{ real result; {{ {locals_} result = {total}; }} }}"
    code = f"functions {{ {ACCESSORS} {'\n'.join(functions)} }} {DECLARATIONS} {block}"
    return get_engine("cmdstan").build(parse(code))


def tabulate_cases(cases, calls):
    """Return the inputs, and one draw for each case."""
    width = max(sum(argument.size for argument in case.arguments) for case in cases)
    table, slots = np.zeros((len(cases), width)), np.zeros((len(cases), 9, 3), dtype=int)
    for row, case in enumerate(cases):
        offset = 0
        for index, argument in enumerate(case.arguments):
            slots[row, index] = (offset, *argument.shape, 1, 1)[:3]
            table[row, offset : offset + argument.size] = argument.ravel()
            offset += argument.size
    call_indices = np.array([calls.index((case.signature, case.is_autodiff)) for case in cases])
    data = dict(row_count=len(cases), width=width, table=table, slots=slots, call_indices=call_indices)
    return Inputs(data), {"position": np.arange(len(cases)) + 0.5}


def vary_arguments(signature, typical):
    yield typical
    for index, argument in enumerate(typical):
        yield from (replace_argument(typical, index, variant) for variant in sweep_argument(argument))
        if argument.ndim and signature.suffix in ("lpdf", "lpmf") and signature.family not in UNCHECKED_SIZES:
            yield replace_argument(typical, index, argument[1:])
    if max(argument.ndim for argument in typical) == 1:
        yield tuple(argument[:0] if argument.ndim else argument for argument in typical)
    for values in EXTRA_ARGUMENTS.get(signature.name, ()):
        if [np.ndim(value) for value in values] == [argument.ndim for argument in typical]:
            yield convert_arguments(signature.kinds, values)


def is_unreliable_in_stan(signature, arguments):
    """Return whether Stan Math 2.39 has a fault at these arguments, which the evaluator does not copy."""
    match signature.name:
        case "beta_binomial_lcdf" | "beta_binomial_lccdf":
            # The series runs past its last term, or is refused.
            return np.any(arguments[2] >= 25) or np.any(arguments[3] == 1)
        case "beta_neg_binomial_lcdf" | "beta_neg_binomial_lccdf":
            # The series has not converged.
            return np.any((arguments[2] > 0) & (arguments[2] < 0.9))
        case "exp_mod_normal_lpdf":
            # erfc is subnormal, and Eigen's log rounds that up.
            return np.any(np.isclose(np.outer(arguments[2], arguments[3]), 38, atol=0.5))
        case "loglogistic_lcdf":
            # The product of the cdfs underflows.
            return np.any(arguments[2] == 700)
        case "gaussian_dlm_obs_lpdf":
            # The filter's covariance update cancels.
            return np.any(np.abs(arguments[2]) == 700)
        case "lkj_cov_lpdf":
            # This throws only if eta is data, which a call with all constants does not reveal.
            return arguments[3] == 1
        case "wiener_lpdf":
            # The wrong series is chosen, or it cancels to rounding, or the precision is not the default.
            is_degenerate = np.any(arguments[1] == 1e-6) or np.isin(arguments[3], (0, 1)).any()
            return is_degenerate or (len(arguments) in (7, 9) and arguments[-1] != 1e-4)
    return False


@cache
def list_value_calls():
    return tuple((signature, None) for signature in build_typical_calls())


@cache
def list_propto_calls():
    calls = {}
    for signature, typical in build_typical_calls().items():
        # The precision of wiener must be data.
        has_precision = signature.family == "wiener" and len(typical) in (7, 9)
        if signature.name in DENSITY_NAMES and not has_precision:
            calls.setdefault((signature.name, len(typical)), signature)
    return tuple((signature, mask) for signature in calls.values() for mask in list_autodiff_masks(signature))


def list_autodiff_masks(signature):
    """One autodiff argument at a time reveals each term's dependencies, but compiles slowly for matrices."""
    is_real = np.array([not kind.startswith("int") for kind in signature.kinds])
    singles = np.eye(len(is_real), dtype=bool)
    masks = [is_real & False, is_real]
    if len(is_real) <= 5:
        is_scalar = set(signature.kinds) <= {"int", "real"}
        masks += list(singles[is_real]) if is_scalar else [is_real & singles[0], is_real & ~singles[0]]
    return dict.fromkeys(tuple(mask.tolist()) for mask in masks)


def compute_terms(case):
    terms = evaluate_lane(case.signature.resolve(case.is_autodiff), case.arguments)
    if terms is not None and case.signature.name == "hmm_hidden_state_prob":
        terms = [1, 10] @ terms @ [1, 3, 7]
    return None if terms is None else np.atleast_1d(terms)


@np.errstate(all="ignore")
def is_within_error(signature, terms, expected):
    """Return whether CmdStan's `expected` is the sum of `terms`, within the errors that are declared."""
    if terms is None or expected is None:
        return terms is None and expected is None
    if np.array_equal(terms.sum(), expected, equal_nan=True):
        return True
    lower = upper = terms.sum()
    if absolute_error := get_absolute_error(signature.family, signature.suffix):
        lower = (terms + np.log1p(-np.minimum(np.exp(np.log(absolute_error) - terms), 1))).sum()
        upper = np.logaddexp(terms, np.log(absolute_error)).sum()
        if np.isnan(expected):
            # The log of a probability that was rounded below zero.
            return lower == -np.inf
    tolerance = RELATIVE_TOLERANCE * (1 + np.abs(terms[np.isfinite(terms)]).sum())
    tolerance += len(terms) * get_log_error(signature.family, signature.suffix)
    return lower - tolerance <= expected <= upper + tolerance


def is_indeterminate(case, terms, expected):
    """With an infinite argument, the order of the linear algebra decides between -inf and NaN."""
    if terms is None or expected is None or "matrix" not in case.signature.kinds:
        return False
    has_infinity = any(np.isinf(argument).any() for argument in case.arguments)
    return has_infinity and not np.isfinite([terms.sum(), expected]).any()


def find_mismatches(cases, results):
    mismatches = []
    for case, expected in zip(cases, results, strict=True):
        terms = compute_terms(case)
        if terms is None and case.is_autodiff:
            # log_density reports an exception as NaN.
            terms = np.array([np.nan])
        if is_indeterminate(case, terms, expected):
            continue
        if not is_within_error(case.signature, terms, expected):
            arguments = [argument.tolist() for argument in case.arguments]
            mismatches.append(
                f"{arguments}, autodiff {case.is_autodiff}: {terms}, but CmdStan has {expected}"
            )
    return mismatches


def test_cases_cover_every_function():
    # stanli's compiler knows poisson_binomial, but CmdStan 2.39's does not. It is tested against SciPy.
    expected = {name for name in DISTRIBUTION_FUNCTION_NAMES if not name.startswith("poisson_binomial")}
    assert set(NAMES) == expected | {"hmm_marginal", "hmm_hidden_state_prob"}


@pytest.mark.parametrize("name", NAMES)
def test_values_and_rejections_match_cmdstan(name):
    cases = [
        Case(signature, arguments)
        for signature, typical in build_typical_calls().items()
        if signature.name == name
        for arguments in vary_arguments(signature, typical)
        if not is_unreliable_in_stan(signature, arguments)
    ]
    calls = list_value_calls()
    program = build_program(calls, is_propto=False)
    generated = program.generate(*tabulate_cases(cases, calls), count=len(cases), seed=1)
    results = np.where(generated.failed, None, generated.values["result"])
    assert not generated.failed.all()
    assert find_mismatches(cases, results) == []


@pytest.mark.parametrize("name", DENSITY_NAMES)
def test_dropped_terms_match_cmdstan(name):
    calls = list_propto_calls()
    cases = []
    for signature, is_autodiff in calls:
        if signature.name == name:
            typical = build_typical_calls()[signature]
            outside_support = replace_argument(typical, 0, -typical[0] - 1)
            invalid = replace_argument(typical, len(typical) - 1, -typical[-1])
            cases += [Case(signature, values, is_autodiff) for values in (typical, outside_support, invalid)]
    results = build_program(calls, is_propto=True).log_density(*tabulate_cases(cases, calls))
    assert np.isfinite(results[0])
    assert find_mismatches(cases, results) == []
