"""Statements that Stan defines in terms of simpler ones."""

from dataclasses import replace

from workflow.evaluator import distributions
from workflow.evaluator.dependence import find_outer_assigned_names
from workflow.language import (
    INT,
    Assign,
    Binary,
    Call,
    Declare,
    Expr,
    For,
    ForEach,
    If,
    Increment,
    Index,
    Name,
    Node,
    Number,
    Program,
    Scope,
    SizedType,
    Stmt,
    Tilde,
    Type,
    Unary,
    map_children,
    names_in,
    rewrite,
    with_type,
)

_ONE = Number("1", type=INT)


def desugar_program(program: Program) -> Program:
    """Return a typed program without `~` statements or for-each loops, and with `x = x + y` as `x += y`."""

    def add_types(node: Node) -> Node:
        if isinstance(node, Expr):
            return with_type(node, {}, program.functions)
        return map_children(node, add_types)

    def desugar(node: Node) -> Node:
        match node:
            case Tilde():
                return add_types(_expand_tilde(node, program))
            case ForEach():
                return add_types(_expand_for_each(node))
            case Assign(target, "=", Binary("+", left, right)) if left == target:
                return replace(node, op="+=", value=right)
        return node

    return rewrite(program, desugar)


def _expand_for_each(loop: ForEach) -> Stmt:
    """As on CmdStan, a matrix is visited by row, and `break` ends only that row.

    Generated names have a space, so they cannot collide.
    """
    container, body, span = loop.container, loop.body, loop.span
    # A declaration without sizes takes the shape of its value.
    kind = "int" if container.type.base == "int" else "real"
    preamble: tuple[Stmt, ...] = ()
    if not isinstance(container, Name) and not names_in(container) & find_outer_assigned_names(body):
        preamble = (Declare(SizedType(kind), f"{loop.variable} container", container, span=span),)
        container = Name(f"{loop.variable} container", type=container.type)
    size_functions = ("rows", "cols") if container.type == Type("matrix") else ("size",)
    counters = tuple(Name(f"{loop.variable} {function}", type=INT) for function in size_functions)
    body = (Declare(SizedType(kind), loop.variable, Index(container, counters), span=span), *body)
    for counter, function in reversed(list(zip(counters, size_functions, strict=True))):
        body = (For(counter.name, _ONE, Call(function, (container,)), body, span=span),)
    return Scope((*preamble, *body), span=span)


def _expand_tilde(node: Tilde, program: Program) -> Stmt:
    user_names = {function.name for function in program.functions}
    is_discrete = f"{node.family}_lpdf" not in user_names and (
        f"{node.family}_lpmf" in user_names or distributions.is_discrete(node.family)
    )
    density = Call(f"{node.family}_{'lupmf' if is_discrete else 'lupdf'}", (node.variate, *node.args))
    increment = Increment(density, span=node.span)
    if node.lower is None and node.upper is None:
        return increment
    # A discrete lower bound is inclusive.
    below = Binary("-", node.lower, _ONE) if node.lower and is_discrete else node.lower
    statement = _build_normalizer(replace(node, lower=below))
    impossible = Increment(Call("negative_infinity", ()), span=node.span)
    for bound, extreme, symbol in ((node.upper, "max", ">"), (node.lower, "min", "<")):
        if bound is not None:
            value = Call(extreme, (node.variate,)) if node.variate.type.rank else node.variate
            statement = If(Binary(symbol, value, bound), (impossible,), (statement,), span=node.span)
    return Scope((increment, statement), span=node.span)


def _build_normalizer(node: Tilde) -> Stmt:
    """Return the statement that subtracts the log mass between the bounds, once for each element."""

    def build_log_mass(arguments: tuple[Expr, ...]) -> Expr:
        if node.upper is None:
            assert node.lower is not None
            return Call(f"{node.family}_lccdf", (node.lower, *arguments))
        upper = Call(f"{node.family}_lcdf", (node.upper, *arguments))
        if node.lower is None:
            return upper
        return Call("log_diff_exp", (upper, Call(f"{node.family}_lcdf", (node.lower, *arguments))))

    containers = [argument for argument in node.args if argument.type.rank]
    log_mass = build_log_mass(node.args)
    if not containers and node.variate.type.rank:
        log_mass = Binary("*", log_mass, Call("size", (node.variate,)))
    if not containers or node.lower is None or node.upper is None:
        return Increment(Unary("-", log_mass), span=node.span)
    index = Name("truncated element", type=INT)
    elements = tuple(Index(argument, (index,)) if argument.type.rank else argument for argument in node.args)
    increment = Increment(Unary("-", build_log_mass(elements)), span=node.span)
    return For(index.name, _ONE, Call("size", (containers[0],)), (increment,), span=node.span)
