"""Defer to run time a branch that stanli would resolve while it builds in some iterations but not in others.

The first kind of iteration leaves the branch's locals in scope. The second takes them for outputs of the
branch, and the gradient crashes the process when the branch is not taken.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace

from workflow.engines.embedded.aliases import get_assigned_name
from workflow.engines.embedded.dependence import BLOCKS, find_dependent_names, is_dependent, split_conjunction
from workflow.engines.embedded.lateness import SHAPE_QUERIES
from workflow.engines.embedded.specialise import family_of
from workflow.engines.embedded.staleness import strike_out
from workflow.engines.trees import ONE, ZERO, Names
from workflow.language import (
    INT,
    REAL,
    Assign,
    Binary,
    Call,
    Conditional,
    Declare,
    Expr,
    For,
    ForEach,
    If,
    Name,
    Node,
    Program,
    Scope,
    SizedType,
    Stmt,
    Tilde,
    While,
    children,
    map_children,
    rewrite,
    walk,
)


def defer_mixed_branches(program: Program) -> Program:
    """Takes a typed tree. Generated quantities have no gradient."""
    if program.generated_quantities or not any(isinstance(node, If | Conditional) for node in walk(program)):
        return program
    dependent = find_dependent_names(program)
    unknown = _find_never_constant(program, dependent)
    families = {family_of(function.name) for function in program.functions}
    names = Names(program)

    def is_mixed(branch: If | Conditional, owner: str) -> bool:
        # An inlined function brings locals of its own.
        has_locals = any(
            (isinstance(node, Declare) and node.type.unsized != INT) or _get_callee(node) in families
            for child in list(children(branch))[1:]
            for node in walk(child)
        )
        # A constant false operand of && selects the else branch.
        tests = [branch.condition] if branch.otherwise else split_conjunction(branch.condition)
        return (
            has_locals
            and is_dependent(branch.condition, dependent[owner])
            and not any(_is_never_constant(test, unknown[owner]) for test in tests)
        )

    def defer_branches(body: Sequence[Stmt], owner: str) -> tuple[Stmt, ...]:
        if not any(isinstance(node, If | Conditional) and is_mixed(node, owner) for node in walk(body)):
            return tuple(body)
        flag = Name(names.fresh("always"), type=REAL)

        def defer_branch(node: Node) -> Node:
            if isinstance(node, If | Conditional) and is_mixed(node, owner):
                return replace(node, condition=Binary("&&", Binary(">", flag, ZERO), node.condition))
            return node

        striking = strike_out(flag.name, REAL, names, in_outputs=False)
        return Declare(SizedType("real"), flag.name, ONE), *striking, *rewrite(body, defer_branch)

    def defer_in_loops(node: Node) -> Node:
        if isinstance(node, For | ForEach | While):
            statements = defer_branches((node,), BLOCKS)
            return Scope(statements, span=node.span) if len(statements) > 1 else node
        return node if isinstance(node, Expr) else map_children(node, defer_in_loops)

    blocks = map_children(replace(program, functions=(), transformed_data=()), defer_in_loops)
    return replace(
        blocks,
        transformed_data=program.transformed_data,
        functions=tuple(
            replace(function, body=function.body and defer_branches(function.body, function.name))
            for function in program.functions
        ),
    )


def _find_never_constant(program: Program, dependent: Mapping[str, Set[str]]) -> Mapping[str, Set[str]]:
    """Of the dependent variables, keep those whose every assigned or passed value is never constant."""
    unknown = defaultdict(set, {owner: set(names) for owner, names in dependent.items()})
    bindings = list(_find_bindings(program))
    while constant := [
        (owner, name)
        for owner, name, value_owner, value in bindings
        if name in unknown[owner] and not _is_never_constant(value, unknown[value_owner])
    ]:
        for owner, name in constant:
            unknown[owner].discard(name)
    return unknown


def _find_bindings(program: Program) -> Iterator[tuple[str, str, str, Expr]]:
    """Yield the owner and name of a variable, and the owner and expression of a value that it receives."""
    bodies = [(BLOCKS, program.transformed_parameters + program.model)]
    for owner, body in bodies + [(function.name, function.body or ()) for function in program.functions]:
        for node in walk(body):
            if isinstance(node, Declare) and node.value:
                yield owner, node.name, owner, node.value
            elif isinstance(node, Assign) and node.op == "=":
                yield owner, get_assigned_name(node), owner, node.value
            elif isinstance(node, Call | Tilde):
                values = (node.variate, *node.args) if isinstance(node, Tilde) else node.args
                for function in program.functions:
                    if family_of(function.name) == _get_callee(node):
                        for argument, value in zip(function.arguments, values, strict=False):
                            yield function.name, argument.name, owner, value


def _is_never_constant(expr: Node, unknown_names: Set[str]) -> bool:
    match expr:
        case Name(name):
            return name in unknown_names
        case Call(name) if name in SHAPE_QUERIES:
            return False
        case Binary("&&" | "||", left):
            return _is_never_constant(left, unknown_names)
        case Conditional(condition, then, otherwise):
            return _is_never_constant(condition, unknown_names) or all(
                _is_never_constant(branch, unknown_names) for branch in (then, otherwise)
            )
    return any(_is_never_constant(child, unknown_names) for child in children(expr))


def _get_callee(node: Node) -> str:
    return node.family if isinstance(node, Tilde) else family_of(node.name) if isinstance(node, Call) else ""
