"""Giving the reference program stanli's order of random draws, so that one stream serves both.

Each change preserves the distribution: independent draws are reordered, or unused ones added or dropped.
A wrong guess at stanli's order can therefore cause a refusal, but cannot make a wrong result pass.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from workflow.engines.trees import declared_names, draws_at_random
from workflow.language import (
    ArrayLiteral,
    Assign,
    Binary,
    Call,
    Conditional,
    Declare,
    Expr,
    For,
    ForEach,
    Function,
    If,
    Name,
    Node,
    Program,
    Return,
    Scope,
    SizedType,
    Stmt,
    While,
    children,
    infer_types,
    map_children,
    names_in,
    rewrite,
    walk,
)


def align_draw_order(program: Program, *, is_interpreted: bool = False) -> Program:
    """`is_interpreted` says that stanli interprets the generated quantities, as it does transformed data."""
    if not draws_at_random(program):
        return program
    program = infer_types(program)
    # stanc optimizes generated quantities, and leaves transformed data as written.
    optimized = _hoist_user_draws(rewrite(program, _drop_unused_draws))
    user_names = {function.name for function in program.functions if function.name.endswith("_rng")}
    repeat = partial(_repeat_nested_draws, user_names)

    def convert_for_data(node: Node) -> Node:
        if isinstance(node, Call | Function) and node.name in user_names:
            return replace(node, name=f"data {node.name}")
        return repeat(node)

    if is_interpreted:
        optimized = rewrite(optimized, repeat)
    data_functions = [function for function in program.functions if function.name in user_names]
    return replace(
        optimized,
        functions=optimized.functions + rewrite(data_functions, convert_for_data),
        transformed_data=rewrite(program.transformed_data, convert_for_data),
    )


def _drop_unused_draws(node: Node) -> Node:
    """stanc eliminates a draw whose local is overwritten, or goes out of scope, before it is read."""
    if isinstance(node, If):
        return replace(node, then=_drop_from_body(node.then), otherwise=_drop_from_body(node.otherwise))
    if isinstance(node, Function | Scope | For | ForEach | While) and node.body:
        return replace(node, body=_drop_from_body(node.body))
    return node


def _drop_from_body(body: Sequence[Stmt]) -> tuple[Stmt, ...]:
    """Walk backwards, with the locals whose current value is never read."""
    local_names = declared_names(body)
    dead_names = set(local_names)
    kept: list[Stmt] = []
    for node in reversed(body):
        match node:
            case Declare(_, name, Expr() as value) | Assign(Name(name), "=", value) if name in local_names:
                if name in dead_names and draws_at_random(value):
                    kept += [replace(node, value=None)] if isinstance(node, Declare) else []
                    continue
                dead_names = (dead_names | {name}) - names_in(node if isinstance(node, Declare) else value)
            case _:
                dead_names -= names_in(node)
        kept.append(node)
    return tuple(reversed(kept))


def _declare_temporary(value: Expr, number: int) -> tuple[Declare, Name]:
    """In the evaluator, a declaration without sizes takes the shape of its value."""
    name = Name(f"draw {number}", type=value.type)
    return Declare(SizedType("int" if value.type.base == "int" else "real"), name.name, value), name


def _hoist_user_draws(program: Program) -> Program:
    """stanc inlines user functions ahead of their statement, from right to left, and their arguments too."""
    user_names, numbers = {function.name for function in program.functions}, count()

    def hoist(node: Expr, declarations: list[Stmt], is_argument: bool = False) -> Expr:
        if not draws_at_random(node):
            return node
        is_user_call = isinstance(node, Call) and node.name in user_names
        operands = [child for child in children(node) if isinstance(child, Expr)]
        is_lazy = isinstance(node, Conditional) or (isinstance(node, Binary) and node.op in ("&&", "||"))
        hoisted = {
            id(child): hoist(child, declarations, is_user_call)
            for child in (operands[:1] if is_lazy else operands[::-1])
        }
        node = map_children(node, lambda child: hoisted.get(id(child), child))
        if not (is_user_call or is_argument) or not draws_at_random(node):
            return node
        declaration, name = _declare_temporary(node, next(numbers))
        declarations.append(declaration)
        return name

    def hoist_from_statement(node: Node) -> Node | Sequence[Node]:
        if not isinstance(node, Declare | Assign | Return) or node.value is None:
            return node
        calls = [call for call in walk(node.value) if isinstance(call, Call)]
        if sum(call.name.endswith("_rng") for call in calls) < 2:
            return node
        declarations: list[Stmt] = []
        value = hoist(node.value, declarations)
        return *declarations, replace(node, value=value)

    return rewrite(program, hoist_from_statement)


def _repeat_nested_draws(user_names: set[str], node: Node) -> Node:
    """stanli's interpreter evaluates the arguments of a built-in `_rng` twice, and uses the second values."""
    is_builtin = isinstance(node, Call) and node.name.endswith("_rng") and node.name not in user_names
    if not (is_builtin and isinstance(node, Call) and draws_at_random(node.args)):
        return node
    sizes = tuple(Call("size", (argument,)) for argument in node.args if draws_at_random(argument))
    first = Conditional(Call("size", (ArrayLiteral(sizes),)), node.args[0], node.args[0])
    return replace(node, args=(first, *node.args[1:]))
