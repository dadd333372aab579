"""A seeded generator of valid, terminating and numerically tame Stan programs, each with its data."""

import re
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import numpy as np

from tests.verification.expression_generator import INT_KINDS
from tests.verification.statement_generator import Lines, StatementGenerator, format_block
from tests.verification.symbols import UNSIZED_TYPES, Scope, Signature, Symbol

# All programs take their data and parameters from these, so that one CmdStan program can hold many.
DATA_DECLARATIONS = {
    "N": "int<lower=1> N;",
    "K": "int<lower=1> K;",
    "x": "vector[N] x;",
    "y": "array[N] real y;",
    "design": "matrix[N, K] design;",
    "group": "array[N] int<lower=1, upper=K> group;",
    "flag": "array[N] int<lower=0, upper=1> flag;",
    "lengths": "array[K] int<lower=0, upper=N> lengths;",
}
# The declaration, the kind, the shape and the prior.
PARAMETERS = {
    "mu": ("real mu;", "real", "", "mu ~ std_normal();"),
    "sigma": ("real<lower=0> sigma;", "real", "", "sigma ~ lognormal(0, 0.4);"),
    "rho": ("real<lower=-1, upper=1> rho;", "real", "", "rho ~ std_normal();"),
    "shifted": ("real<offset=0.5, multiplier=2> shifted;", "real", "", "shifted ~ std_normal();"),
    "slopes": ("vector[K] slopes;", "vector", "K", "slopes ~ std_normal();"),
    "z": ("array[N] real<upper=2> z;", "reals", "N", "z ~ std_normal();"),
    "weights": ("simplex[K] weights;", "vector", "K", "weights ~ dirichlet(rep_vector(2, K));"),
    "cuts": ("ordered[3] cuts;", "vector", "3", "cuts ~ std_normal();"),
    "effects": ("matrix[2, K] effects;", "matrix", "2K", "to_vector(effects) ~ std_normal();"),
}
# The names of functions and top-level variables. Only those that start with "draw" may depend on a draw.
GLOBAL_NAME_PATTERN = re.compile(r"\b(?:fn|td|tp|gq|draw)\d+")


@dataclass(frozen=True)
class GeneratedProgram:
    """With `has_unordered_draws`, Stan does not define the order of some `_rng` calls."""

    seed: int
    code: str
    data: dict[str, Any]
    has_unordered_draws: bool = False


def generate_program(seed: int) -> GeneratedProgram:
    random = Random(seed)
    row_count, group_count = random.randint(2, 8), random.randint(2, 5)
    scope = Scope(
        (
            Symbol("lengths", "ints", (group_count,), (0, row_count)),
            Symbol("flag", "ints", (row_count,), (0, 1)),
            Symbol("group", "ints", (row_count,), (1, group_count)),
            Symbol("design", "matrix", (row_count, group_count)),
            Symbol("y", "reals", (row_count,)),
            Symbol("x", "vector", (row_count,)),
        ),
        ((group_count, "K"), (row_count, "N")),
    )
    blocks: dict[str, Lines] = {"functions": [], "data": list(DATA_DECLARATIONS.values())}
    is_random = random.random() < 0.45
    has_unordered_draws = is_random and random.random() < 0.25
    for index in range(random.choice((0, 1, 1, 2))):
        suffix = random.choice(("", "", "", "_lp", "_lpdf", *("_rng",) * 3 * is_random))
        signature, lines = _generate_function(random, scope, f"fn{index + 1}{suffix}")
        blocks["functions"] += lines
        scope = replace(scope, functions=(*scope.functions, signature))
    if random.random() < 0.4:
        block_scope = replace(scope, has_random=random.random() < 0.2)
        blocks["transformed data"], scope = _generate_outputs(random, block_scope, "td")

    names = [name for name in PARAMETERS if name == "mu" or random.random() < 0.3]
    blocks["parameters"] = [PARAMETERS[name][0] for name in names]
    sizes = {"N": row_count, "K": group_count, "2": 2, "3": 3}
    for name in reversed(names):
        _, kind, axes, _ = PARAMETERS[name]
        shape = tuple(sizes[axis] for axis in axes)
        scope = scope.add_symbols(Symbol(name, kind, shape, is_positive=name == "sigma"))
    if random.random() < 0.45:
        blocks["transformed parameters"], scope = _generate_outputs(random, scope, "tp")

    model = StatementGenerator(random, replace(scope, has_target=True))
    blocks["model"] = [PARAMETERS[name][3] for name in names]
    blocks["model"] += _generate_body(model, "local", random.randint(0, 2), random.randint(1, 2))
    blocks["model"] += _observe_locals(model.scope)
    outputs: Lines = []
    if random.random() < (0.3 if is_random else 0.8):
        outputs, scope = _generate_outputs(random, scope, "gq")
    if is_random:
        block_scope = replace(scope, has_random=True, has_unordered_draws=has_unordered_draws)
        outputs += _generate_outputs(random, block_scope, "draw")[0]
    blocks["generated quantities"] = outputs
    code = "\n".join(line for name, lines in blocks.items() if lines for line in format_block(name, lines))
    return GeneratedProgram(
        seed, code + "\n", _generate_data(seed, row_count, group_count), has_unordered_draws
    )


def _generate_data(seed: int, row_count: int, group_count: int) -> dict[str, Any]:
    generator = np.random.default_rng(seed)
    return {
        "N": row_count,
        "K": group_count,
        "x": generator.normal(size=row_count).round(5),
        "y": generator.normal(size=row_count).round(5),
        "design": generator.uniform(-1, 1, (row_count, group_count)).round(5),
        "group": generator.integers(1, group_count + 1, row_count),
        "flag": generator.integers(0, 2, row_count),
        "lengths": generator.integers(0, row_count + 1, group_count),
    }


def _generate_body(
    generator: StatementGenerator, prefix: str, variable_count: int, statement_count: int
) -> Lines:
    lines: Lines = []
    for _ in range(variable_count):
        # Stan allows no int at the top level of transformed parameters.
        kinds = (
            ("real", "real", "vector", "vector", "reals", "matrix", "vectors") if prefix == "tp" else (None,)
        )
        lines += generator.generate_declaration(prefix, generator.random.choice(kinds))
    return lines + generator.generate_statements(statement_count)


def _generate_outputs(random: Random, scope: Scope, prefix: str) -> tuple[Lines, Scope]:
    """Return a block, and the scope of later blocks."""
    generator = StatementGenerator(random, scope)
    lines = _generate_body(generator, prefix, random.randint(1, 3), random.randint(1, 2))
    return lines, replace(generator.scope.freeze_symbols(), has_random=False)


def _observe_locals(scope: Scope) -> Lines:
    """Return increments that make the log density depend on the final value of each local variable."""
    lines = []
    for symbol in scope.symbols:
        if not symbol.is_mutable:
            continue
        value = {"matrix": "to_vector({})", "vectors": "{}[1]", "int_table": "{}[1]"}.get(symbol.kind, "{}")
        value = value.format(symbol.name)
        if symbol.kind in INT_KINDS:
            lines.append(f"target += 0.05 * tanh(mu) * {f'sum({value})' if symbol.shape else value};")
        else:
            lines.append(f"target += normal_lpdf({value} | mu, 3);")
    return lines


def _generate_function(random: Random, outer: Scope, name: str) -> tuple[Signature, Lines]:
    """A function is generated for arguments of fixed sizes, and is called only with those."""
    factory = StatementGenerator(random, outer)
    kinds = [random.choice(("real", "vector")), "real"]
    kinds += random.sample(("vector", "reals", "ints", "int", "matrix"), random.randint(0, 2))
    arguments = tuple(
        replace(factory.create_symbol("", kind), name=f"arg{index + 1}", is_mutable=False)
        for index, kind in enumerate(kinds)
    )
    result_kind = "real" if "_" in name else random.choice(("real", "real", "real", "vector", "int"))
    result = (
        None if name.endswith("_lp") and random.random() < 0.7 else factory.create_symbol("", result_kind)
    )
    signature = Signature(name, arguments, result)
    size_names = tuple(
        (item.shape[0], f"{'rows' if item.kind == 'matrix' else 'size'}({item.name})")
        for item in arguments
        if item.shape
    )
    scope = Scope(
        arguments,
        size_names,
        tuple(function for function in outer.functions if "_" not in function.name),
        has_target=name.endswith("_lp"),
        has_random=name.endswith("_rng"),
        function=signature,
        depth=1,
    )
    generator = StatementGenerator(random, scope)
    lines = generator.generate_declaration("local", result_kind)
    lines += _generate_body(generator, "local", random.randint(0, 1), random.randint(1, 2))
    if name.endswith("_lpdf"):
        # Early returns are bounded too, since they may not make the posterior improper.
        lines = [re.sub(r"return (.*);", r"return tanh(\1);", line) for line in lines]
        lines.append(f"return normal_lpdf(arg1 | local1, 1 + {generator.generate_scale()});")
    elif result:
        lines.append(
            "return local1;"
            if result.kind == "real" and random.random() < 0.6
            else generator.generate_return()
        )
    else:
        lines += generator.generate_increment()
    declarations = ", ".join(f"{UNSIZED_TYPES[item.kind]} {item.name}" for item in arguments)
    header = f"{UNSIZED_TYPES[result.kind] if result else 'void'} {name}({declarations})"
    return signature, format_block(header, lines)
