"""Alias analysis: the variables whose storage an expression's value may share in stanli."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set

from workflow.engines.embedded.specialise import family_of
from workflow.language import (
    Assign,
    Call,
    Conditional,
    Declare,
    Expr,
    Function,
    Index,
    Name,
    Node,
    Return,
    Unary,
    walk,
)

_RESHAPES = ("to_vector", "to_row_vector", "to_matrix", "to_array_1d", "transpose")
_SLICES = ("head", "tail", "segment", "col", "row", "sub_col", "sub_row", "block")


def get_aliased_names(expr: Expr, forwarding_functions: Set[str], *, slices: bool = False) -> set[str]:
    """Return the variables that `expr` may return unchanged or reshaped; if `slices`, also in part."""
    operands: tuple[Expr, ...] = ()
    match expr:
        case Name(name):
            return {name}
        case Unary("'" | "+", operand):
            operands = (operand,)
        case Conditional(_, then, otherwise):
            operands = (then, otherwise)
        case Index(base) if slices:
            operands = (base,)
        case Call(name, args) if name in _RESHAPES or (slices and name in _SLICES):
            operands = args[:1]
        case Call(name, args) if family_of(name) in forwarding_functions:
            operands = args
    return set().union(*(get_aliased_names(arg, forwarding_functions, slices=slices) for arg in operands))


def find_copy_sources(body: Iterable[Node], forwarding_functions: Set[str]) -> Mapping[str, set[str]]:
    """Map each variable to those that it may be a copy of, transitively, ignoring statement order."""
    sources: dict[str, set[str]] = defaultdict(set)
    for node in walk(body):
        match node:
            case Declare(name=name, value=Expr() as value) | Assign(Name(name), "=", value):
                sources[name] |= get_aliased_names(value, forwarding_functions)
    for names in sources.values():
        pending = list(names)
        while pending:
            indirect = sources.get(pending.pop(), set()) - names
            names |= indirect
            pending += indirect
    return sources


def find_forwarding_functions(functions: Iterable[Function]) -> set[str]:
    """Return the user functions that may return one of their arguments."""
    forwarding: set[str] = set()
    for function in functions:
        body = function.body or ()
        returned: set[str] = set()
        for node in walk(body):
            if isinstance(node, Return) and node.value:
                returned |= get_aliased_names(node.value, forwarding)
        if returned:
            sources = find_copy_sources(body, forwarding)
            returned = returned.union(*(sources[name] for name in returned))
        if any(argument.name in returned for argument in function.arguments):
            forwarding.add(family_of(function.name))
    return forwarding


def get_assigned_name(assignment: Assign) -> str:
    """Return the variable that `assignment` writes, or "" if it unpacks a tuple."""
    target = assignment.target
    while isinstance(target, Index):
        target = target.base
    return target.name if isinstance(target, Name) else ""
