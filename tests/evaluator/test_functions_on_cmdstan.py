"""The built-in functions agree with CmdStan: sizes, values and rejections.

One program holds all the expressions. Its data select one of them, and each draw is a lane.
"""

from collections import defaultdict

import numpy as np
import pytest

from tests.evaluator.function_cases import CASES, TYPES, evaluate_case
from workflow.engines import Inputs, get_engine
from workflow.evaluator.functions import FUNCTION_NAMES
from workflow.language import Binary, Call, parse

pytestmark = pytest.mark.cmdstan

CASES_BY_TEXT = defaultdict(list)
for _case in CASES:
    CASES_BY_TEXT[_case.text].append(_case)
TEXTS = sorted(CASES_BY_TEXT)

MARKS = dict.fromkeys(
    ["exp(p)", "exp(P)"], pytest.mark.xfail(reason="CmdStan 2.39 truncates exp of an int array to ints")
)

MAX_RANK = 3
# Eigen's vectorized exp returns subnormal numbers where the C library's returns 0.
ABSOLUTE_TOLERANCE = 1e-300


def format_type(type, sizes, outer_sizes=()):
    array_sizes, own_sizes = [*outer_sizes, *sizes[: type.dims]], sizes[type.dims :]
    prefix = f"array[{', '.join(array_sizes)}] " if array_sizes else ""
    return prefix + type.base + (f"[{', '.join(own_sizes)}]" if own_sizes else "")


def format_encoding(type, name):
    """Write the sizes of variable `name` to `sizes`, and its elements to `elements` in row-major order."""
    code, element = "", name
    for axis in range(type.rank):
        size = f"rows({element})" if type.base == "matrix" and axis == type.dims else f"size({element})"
        if type.base == "matrix" and axis == type.dims:
            code += f"sizes[{axis + 2}] = cols({element}); "
        code += f"sizes[{axis + 1}] = {size}; for (index{axis} in 1:{size}) {{ "
        element += f"[index{axis}]"
    return code + f"count += 1; if (count <= capacity) elements[count] = {element};" + "}" * type.rank


def format_program():
    data, variables, results, statements = [], [], {}, []
    for name, type in TYPES.items():
        sizes = [f"{name}_sizes[{axis + 1}]" for axis in range(type.rank)]
        data.append(f"array[{type.rank}] int {name}_sizes;")
        data.append(f"{format_type(type, sizes, ['lane_count'])} {name}_lanes;")
        variables.append(f"{format_type(type, sizes)} {name} = {name}_lanes[to_int(lane)];")
    for index, text in enumerate(TEXTS):
        result_index = results.setdefault(CASES_BY_TEXT[text][0].expression.type, len(results))
        statements.append(
            f"if (selected == {index}) {{ result{result_index} = {text}; used = {result_index}; }}"
        )
    for type, index in results.items():
        # Stan lets a value of any size be assigned to a variable of size 0.
        variables.append(f"{format_type(type, ['0'] * type.rank)} result{index};")
        statements.append(f"if (used == {index}) {{ {format_encoding(type, f'result{index}')} }}")
    return f"""
        data {{ int selected; int lane_count; int capacity; {" ".join(data)} }}
        parameters {{ real lane; }}
        generated quantities {{
          vector[{MAX_RANK}] sizes = rep_vector(-1, {MAX_RANK});
          vector[capacity] elements;
          {{ int used; int count = 0; {"\n".join(variables + statements)} }}
        }}
    """


@pytest.fixture(scope="module")
def program():
    return get_engine("cmdstan").build(parse(format_program()))


def run_case(program, case, capacity):
    data = {"selected": TEXTS.index(case.text), "lane_count": case.lane_count, "capacity": capacity}
    for name, type in TYPES.items():
        value = case.values.get(name, np.zeros((case.lane_count, *[1] * type.rank), dtype=int))
        data |= {f"{name}_sizes": np.array(value.shape[1:], dtype=int), f"{name}_lanes": value}
    draws = {"lane": np.arange(1.0, case.lane_count + 1)}
    return program.generate(Inputs(data), draws, count=case.lane_count, seed=1)


def is_close(case, actual, expected):
    norm = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    absolute_tolerance = case.norm_tolerance * norm + ABSOLUTE_TOLERANCE
    return np.allclose(actual, expected, rtol=case.tolerance, atol=absolute_tolerance, equal_nan=True)


def find_disagreements(program, case):
    results = evaluate_case(case.expression, case.values, case.lane_count)
    generated = run_case(program, case, 1 + max((x.size for x in results if x is not None), default=0))
    for lane, actual in enumerate(results):
        if generated.failed[lane]:
            expected, is_equal = "rejection", actual is None
        else:
            # An empty array does not record the sizes of its elements.
            sizes = tuple(int(size) for size in generated.values["sizes"][lane] if size >= 0)
            expected = generated.values["elements"][lane][: int(np.prod(sizes))]
            is_equal = actual is not None and actual.shape[: len(sizes)] == sizes
            is_equal = is_equal and is_close(case, actual.ravel(), expected)
            expected = f"{expected.tolist()} with sizes {sizes}"
        if not is_equal:
            arguments = {name: value[lane].tolist() for name, value in case.values.items()}
            actual = "rejection" if actual is None else f"{actual.ravel().tolist()} with sizes {actual.shape}"
            yield f"{arguments}: evaluator {actual}, CmdStan {expected}"


@pytest.mark.parametrize("text", [pytest.param(text, marks=MARKS.get(text, ())) for text in TEXTS])
def test_expression_agrees_with_cmdstan(program, text):
    disagreements = [line for case in CASES_BY_TEXT[text] for line in find_disagreements(program, case)]
    assert not disagreements, "\n".join(disagreements)


def test_cases_cover_every_function():
    expressions = [cases[0].expression for cases in CASES_BY_TEXT.values()]
    names = {expression.name for expression in expressions if isinstance(expression, Call)}
    names |= {expression.op for expression in expressions if isinstance(expression, Binary)}
    assert names == FUNCTION_NAMES
