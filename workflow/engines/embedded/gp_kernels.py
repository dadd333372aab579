"""Gaussian process covariance functions, written in Stan where stanli lacks them or computes them wrongly.

stanli has only the one-input form of four kernels. It uses only the first of an array of length scales, and
crashes on an empty array and on inputs of dimension 0.
"""

from dataclasses import replace
from functools import cache

from workflow.engines.embedded.supplements import PREFIX
from workflow.engines.interface import UnsupportedError
from workflow.language import UNKNOWN, Call, Function, Node, Program, infer_types, parse, rewrite

# The correlation in terms of the matrix of squared distances, in units of the length scale.
_CORRELATIONS = {
    "gp_exp_quad_cov": "exp(-0.5 * squares)",
    "gp_exponential_cov": "exp(-sqrt(squares))",
    "gp_matern32_cov": "(1 + sqrt(3 * squares)) .* exp(-sqrt(3 * squares))",
    "gp_matern52_cov": "(1 + sqrt(5 * squares) + 5 * squares / 3) .* exp(-sqrt(5 * squares))",
}
# The parameters that follow the inputs.
_PARAMETERS = dict.fromkeys(_CORRELATIONS, ("sigma", "length_scale")) | {
    "gp_periodic_cov": ("sigma", "length_scale", "period"),
    "gp_dot_prod_cov": ("sigma",),
}


def supply_gp_kernels(program: Program) -> Program:
    """Takes a typed tree."""
    builtin_names = _PARAMETERS.keys() - {function.name for function in program.functions}
    kernels: dict[Function, None] = {}

    def replace_call(node: Node) -> Node:
        if not (isinstance(node, Call) and node.name in builtin_names):
            return node
        if any(argument.type == UNKNOWN for argument in node.args):
            raise UnsupportedError.at(node.span, "this call; a variable for each argument would work")
        input_count = len(node.args) - len(_PARAMETERS[node.name])
        has_vectors, has_scale_array = node.args[0].type.rank > 1, node.args[-1].type.rank > 0
        if node.name in _CORRELATIONS and input_count == 1 and not has_vectors:
            return node
        kernel = _build_kernel(node.name, input_count, has_vectors, has_scale_array)
        kernels[kernel] = None
        return replace(node, name=kernel.name)

    program = rewrite(program, replace_call)
    return replace(program, functions=(*kernels, *program.functions))


@cache
def _build_kernel(name: str, input_count: int, has_vectors: bool, has_scale_array: bool) -> Function:
    inputs = ("x1", "x2")[:input_count]
    x2 = inputs[-1]
    arguments = [f"array[] {'vector' if has_vectors else 'real'} {x}" for x in inputs]
    arguments += [f"real {parameter}" for parameter in _PARAMETERS[name]]
    if has_scale_array:
        arguments[-1] = f"array[] {arguments[-1]}"
    if name in _CORRELATIONS and input_count == 1 and not has_scale_array:
        body = f"""
            if (num_elements(x1) == 0) covariance = rep_matrix(square(sigma), size(x1), size(x1));
            else covariance = {name}(x1, sigma, length_scale);
        """
    else:
        size_checks = ""
        if has_vectors and input_count == 2:
            size_checks += _write_size_check(name, "rows(x2[1])", "the second input's dimension")
        if has_scale_array:
            size_checks += _write_size_check(name, "size(length_scale)", "the number of length scales")
        formula = _write_formula(name, x2, has_vectors, has_scale_array)
        body = f"if (size(x1) > 0 && size({x2}) > 0) {{ {size_checks} {{ {formula} }} }}"
    # Each signature has its own name, since stanc does not inline overloaded functions.
    suffix = f"{input_count}{'_vectors' * has_vectors}{'_scales' * has_scale_array}"
    source = f"""functions {{
        matrix {PREFIX}{name}_{suffix}({", ".join(arguments)}) {{
            matrix[size(x1), size({x2})] covariance;
            {body}
            return covariance;
        }}
    }}"""
    return rewrite(infer_types(parse(source)).functions[0], lambda node: replace(node, span=None))


def _write_size_check(name: str, size: str, description: str) -> str:
    """End with `else`: stanli would build the statements after a `reject`, and fail on their indices."""
    message = f'"{name}: the inputs have dimension ", rows(x1[1]), ", but {description} is ", {size}'
    return f"if ({size} != rows(x1[1])) reject({message}); else "


def _write_formula(name: str, x2: str, has_vectors: bool, has_scale_array: bool) -> str:
    """Return statements that assign `covariance` by whole-matrix operations, for nonempty inputs."""
    dimension = "rows(x1[1])" if has_vectors else "1"
    first, second = (f"to_vector({x}[:, d])" if has_vectors else f"to_vector({x})" for x in ("x1", x2))
    if name == "gp_dot_prod_cov":
        return f"""
            if (!(sigma >= 0)) reject("{name}: sigma is ", sigma, ", but must be nonnegative");
            covariance = rep_matrix(square(sigma), size(x1), size({x2}));
            for (d in 1:{dimension}) covariance += {first} * {second}';
        """
    # A built-in kernel at one point checks its parameters without a run-time branch, and returns sigma^2.
    checker = name if name in _CORRELATIONS else "gp_exponential_cov"
    scale = "length_scale[d]" if has_scale_array else "length_scale" if name in _CORRELATIONS else "period"
    correlation = _CORRELATIONS.get(name, "exp(-2 * square(sin(pi() * sqrt(squares)) / length_scale))")
    return f"""
        matrix[size(x1), size({x2})] squares = rep_matrix(0, size(x1), size({x2}));
        real variance = {checker}({{0.0}}, sigma, {"1" if has_scale_array else "length_scale"})[1, 1];
        for (d in 1:{dimension}) {{
            real scale = {scale} * {checker}({{0.0}}, 1, {scale})[1, 1];
            squares += square(
                (rep_matrix({first}, size({x2})) - rep_matrix({second}', size(x1))) / scale
            );
        }}
        covariance = variance * ({correlation});
    """
