"""Compute a vectorized `student_t_lccdf` as the `student_t_lcdf` of the reflected arguments.

stanli's interpreter, which runs transformed data, uses only the first element of each argument.
"""

from dataclasses import replace

from workflow.language import Call, Expr, Node, Program, Type, Unary, rewrite


def reflect_student_t_tails(program: Program) -> Program:
    """Takes a typed tree."""

    def reflect_call(node: Node) -> Node:
        match node:
            case Call("student_t_lccdf", (y, nu, mu, sigma)) if any(arg.type.rank for arg in node.args):
                return replace(node, name="student_t_lcdf", args=(_negate(y), nu, _negate(mu), sigma))
        return node

    return rewrite(program, reflect_call)


def _negate(value: Expr) -> Expr:
    if value.type.dims:
        value = Call("to_vector", (value,), type=Type("vector"))
    return Unary("-", value, type=value.type)
