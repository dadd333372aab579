"""`T[,]` on a container, written out as stanc does.

In a branch that is decided at run time, stanli takes stanc's own count of the cells for 0, which drops the
normalising term, and it can find the least and greatest cell only of a vector.
"""

from collections.abc import Sequence
from dataclasses import replace

from workflow.engines.interface import UnsupportedError
from workflow.engines.trees import ONE, Names
from workflow.language import (
    UNKNOWN,
    Binary,
    Call,
    Expr,
    For,
    If,
    Increment,
    Index,
    Name,
    Node,
    Program,
    Scope,
    Stmt,
    Tilde,
    Unary,
    rewrite,
)

# The built-in mass functions that have a cdf. An int under any other built-in family is taken for a real.
_DISCRETE = (
    "bernoulli",
    "beta_binomial",
    "beta_neg_binomial",
    "binomial",
    "discrete_range",
    "neg_binomial",
    "neg_binomial_2",
    "poisson",
    "yule_simon",
)


def write_out_truncations(program: Program) -> Program:
    """Takes a typed tree."""
    names = Names(program)
    masses = (each.name.removesuffix("_lpmf") for each in program.functions if each.name.endswith("_lpmf"))
    discrete = {*_DISCRETE, *masses}

    def write_out(node: Node) -> Node:
        if not (isinstance(node, Tilde) and (node.lower or node.upper)):
            return node
        if node.variate.type.rank == 0 and node.variate.type != UNKNOWN:
            return node
        if any(operand.type == UNKNOWN for operand in (node.variate, *node.args)):
            raise UnsupportedError.at(node.span, "this truncation; a variable for each operand would work")
        count, cells = Call("size", (node.variate,)), Call("to_vector", (node.variate,))
        is_inclusive = node.family in discrete and node.variate.type.base == "int"
        below = Binary("-", node.lower, ONE) if node.lower and is_inclusive else node.lower
        statement = _normaliser(replace(node, lower=below), count, names)
        impossible = Increment(Call("negative_infinity", ()))
        for bound, extreme, beyond in ((node.upper, "max", ">"), (node.lower, "min", "<")):
            if bound is not None:
                statement = If(Binary(beyond, Call(extreme, (cells,)), bound), (impossible,), (statement,))
        return Scope((replace(node, lower=None, upper=None), statement), span=node.span)

    return rewrite(program, write_out)


def _normaliser(tilde: Tilde, count: Expr, names: Names) -> Stmt:
    containers = [argument for argument in tilde.args if argument.type.rank]
    if not containers:
        return Increment(Unary("-", Binary("*", _log_mass(tilde, tilde.args), count)))
    if tilde.lower is None or tilde.upper is None:
        return Increment(Unary("-", _log_mass(tilde, tilde.args)))
    cell = Name(names.fresh("cell"))
    arguments = [Index(argument, (cell,)) if argument.type.rank else argument for argument in tilde.args]
    term = Increment(Unary("-", _log_mass(tilde, arguments)))
    return For(cell.name, ONE, Call("size", (containers[0],)), (term,))


def _log_mass(tilde: Tilde, arguments: Sequence[Expr]) -> Expr:
    def cumulative(suffix: str, bound: Expr) -> Expr:
        return Call(f"{tilde.family}_{suffix}", (bound, *arguments))

    lower, upper = tilde.lower, tilde.upper
    if lower is None:
        assert upper is not None
        return cumulative("lcdf", upper)
    if upper is None:
        return cumulative("lccdf", lower)
    return Call("log_diff_exp", (cumulative("lcdf", upper), cumulative("lcdf", lower)))
