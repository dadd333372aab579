"""Arguments of user functions that must be worked out before the call.

stanc's inliner pastes an argument wherever the body uses it, so `f(normal_rng(0, 1))` draws anew at each
use. And where a function may call one of its own name, stanc passes parts of its vectors through `eval`,
which stanli lacks. It does neither to the result of a user function, so such an argument goes through one.
"""

from dataclasses import replace
from functools import partial

from workflow.engines.embedded.specialise import family_of, functions_reached
from workflow.engines.embedded.supplements import PREFIX
from workflow.engines.interface import UnsupportedError
from workflow.engines.trees import Names
from workflow.language import (
    UNKNOWN,
    Argument,
    Call,
    Conditional,
    Expr,
    Function,
    Name,
    Node,
    Program,
    Return,
    Tilde,
    Type,
    infer_types,
    names_in,
    rewrite,
    walk,
)

# These functions branch on the shapes of their arguments, which stanli knows for only some expressions.
_SHAPE_READERS = tuple(PREFIX + name for name in ("gp_", "multi_gp", "determinant", "symmetrize"))


def pass_by_value(program: Program) -> Program:
    families = {family_of(function.name) for function in program.functions}
    if not families:
        return program
    program = infer_types(program)
    names = Names(program)
    identities: dict[Type, Function] = {}

    def wrap_argument(argument: Expr) -> Expr:
        if argument.type == UNKNOWN:
            raise UnsupportedError.at(argument.span, "this argument; a variable that holds it would work")
        if argument.type not in identities:
            identities[argument.type] = _identity(names.fresh("value_of"), argument.type)
        return Call(identities[argument.type].name, (argument,), type=argument.type)

    def pass_on(node: Node, caller: Function | None) -> Node:
        if isinstance(node, Conditional) and _changes_between_uses(node.condition, families):
            # To inline a call in one arm, stanc writes the condition a second time.
            calls = (call for call in walk((node.then, node.otherwise)) if isinstance(call, Call))
            if any(family_of(call.name) in families for call in calls):
                return replace(node, condition=wrap_argument(node.condition))
        if not isinstance(node, Call | Tilde):
            return node
        family = node.family if isinstance(node, Tilde) else family_of(node.name)
        if family not in families:
            return node
        vectors = _vectors_of(caller) if caller and caller in functions_reached({family}, program) else set()
        needs_shapes = family.startswith(_SHAPE_READERS)

        def convert_argument(argument: Expr) -> Expr:
            needs_value = (
                _changes_between_uses(argument, families)
                or names_in(argument) & vectors
                or (needs_shapes and argument.type.rank and not isinstance(argument, Name))
            )
            return wrap_argument(argument) if needs_value else argument

        node = replace(node, args=tuple(map(convert_argument, node.args)))
        return replace(node, variate=convert_argument(node.variate)) if isinstance(node, Tilde) else node

    functions = tuple(rewrite(each, partial(pass_on, caller=each)) for each in program.functions)
    blocks = rewrite(replace(program, functions=()), partial(pass_on, caller=None))
    return replace(blocks, functions=(*identities.values(), *functions))


def _changes_between_uses(argument: Expr, families: set[str]) -> bool:
    return any(
        isinstance(node, Call)
        and (node.name == "target" or (node.name.endswith("_rng") and node.name not in families))
        for node in walk(argument)
    )


def _vectors_of(function: Function) -> set[str]:
    return {argument.name for argument in function.arguments if argument.type.rank > argument.type.dims}


def _identity(name: str, type: Type) -> Function:
    return Function(type, name, (Argument(type, "value"),), (Return(Name("value")),))
