"""Keeping stanli from using a constant that has since been overwritten.

It keeps a table of the values that it knows while it builds, and compiles a branch or loop that is decided at
run time as a whole, without updating that table. Conditions and ints are still worked out from the table,
both inside such a statement and after it. So the names that the statement sets are struck from the table:
before it if it would look them up, and otherwise after it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from workflow.engines.embedded.lateness import Compound, Lateness, find_lateness, targets
from workflow.engines.embedded.specialise import family_of
from workflow.engines.trees import ONE, ZERO, Names, declared_names
from workflow.language import (
    INT,
    Assign,
    Binary,
    Call,
    CallStmt,
    Conditional,
    Declare,
    Expr,
    For,
    ForEach,
    If,
    Index,
    Name,
    Node,
    Number,
    Program,
    Scope,
    SizedType,
    Slice,
    Stmt,
    String,
    Tilde,
    Type,
    Unary,
    While,
    children,
    infer_types,
    names_in,
    walk,
)


@dataclass(frozen=True)
class _Context:
    """`types` has the variables in scope that may be set, and `struck` those that are not in the table.

    Those that are `pinned` must stay in it.
    """

    names: Names
    lateness: Lateness
    families: frozenset[str]
    types: Mapping[str, Type]
    struck: frozenset[str] = frozenset()
    pinned: frozenset[str] = frozenset()


def forget_overwritten_constants(program: Program) -> Program:
    program = infer_types(program)
    of_blocks, of_functions = find_lateness(program)
    families = frozenset(family_of(function.name) for function in program.functions)
    context = _Context(Names(program), of_blocks, families, {})
    in_outputs = replace(context, lateness=replace(of_blocks, rolls_loops=True))
    later = _reads(program.model + program.generated_quantities)
    return replace(
        program,
        functions=tuple(
            replace(each, body=_guarded(each.body, replace(context, lateness=of_functions[each.name]))[0])
            if each.body
            else each
            for each in program.functions
        ),
        transformed_parameters=_guarded(program.transformed_parameters, context, later)[0],
        model=_guarded(program.model, context)[0],
        generated_quantities=_guarded(program.generated_quantities, in_outputs)[0],
    )


def strike_out(name: str, type: Type, names: Names, in_outputs: bool) -> tuple[Stmt, ...]:
    """Statements that change no value, but leave the variable unknown until run time.

    It is set in a branch of a `while` that is never taken. Outside generated quantities, stanli would run
    that loop while it builds, unless it holds a `reject`.
    """
    variable, once = Name(name), Name(names.fresh("once"))
    change = Assign(Index(variable, (once,) * type.rank) if type.rank else variable, "=", ZERO)
    stop = () if in_outputs else (CallStmt(Call("reject", (String("never reached"),))),)
    loop = While(once, (If(Binary(">", once, ONE), (change, *stop)), Assign(once, "=", ZERO)))
    return _refresh(name, type, Scope((Declare(SizedType("int"), once.name, ONE), loop)))


def looked_up(node: Node, families: frozenset[str]) -> Iterator[str]:
    """The names that stanli may read from its table. `families` are those of the user's functions."""
    if isinstance(node, Expr) and _is_plain_int(node):
        yield from (each.name for each in walk(node) if isinstance(each, Name) and each.type != INT)
    elif _is_worked_out_early(node, families):
        yield from names_in(node)
    else:
        if isinstance(node, Assign | Declare) and isinstance(node.value, Name):
            # stanc puts the original in the place of its copy.
            yield node.value.name
        if isinstance(node, If | While | Conditional) and not _is_plain_int(node.condition):
            yield from names_in(node.condition)
        for child in children(node):
            if isinstance(node, Assign) and node.op == "=" and child is node.target:
                yield from _looked_up_by_indices(child, families)
            else:
                yield from looked_up(child, families)


def _looked_up_by_indices(target: Node, families: frozenset[str]) -> Iterator[str]:
    while isinstance(target, Index):
        for index in target.indices:
            yield from looked_up(index, families)
        target = target.base


def _is_plain_int(expr: Expr) -> bool:
    """Arithmetic on ints and on cells of int arrays, in which stanli follows each scalar correctly."""
    if isinstance(expr, Index):
        return expr.type == INT and isinstance(expr.base, Name) and all(map(_is_plain_int, expr.indices))
    operands = (each for each in children(expr) if isinstance(each, Expr))
    is_plain = isinstance(expr, Name | Number | Unary | Binary | Conditional)
    return is_plain and expr.type == INT and all(map(_is_plain_int, operands))


def _is_worked_out_early(node: Node, families: frozenset[str]) -> bool:
    """A function's body takes the place of its call, and a truncation hides a branch."""
    if isinstance(node, Tilde):
        return node.family in families or node.lower is not None or node.upper is not None
    if isinstance(node, Call) and family_of(node.name) in families:
        return True
    if isinstance(node, Slice) or (isinstance(node, Call) and node.name.endswith("_rng")):
        return False
    return isinstance(node, Expr) and node.type.base in ("int", "unknown")


def _guarded(
    body: Sequence[Stmt], context: _Context, read_later: Iterable[str] = ()
) -> tuple[tuple[Stmt, ...], set[str]]:
    """The body, and the variables that it leaves stale.

    A variable is refreshed only in a body that reads it, so a loop that fills an array does not copy it.
    """
    read = _reads(body).union(read_later)
    result: list[Stmt] = []
    left: set[str] = set()
    for statement in body:
        stale: set[str] = set()
        if isinstance(statement, Declare):
            context = replace(context, types={**context.types, statement.name: statement.type.unsized})
        if isinstance(statement, Compound):
            guarded, stale = _guarded_compound(statement, context)
        else:
            guarded = (statement,)
        result += guarded
        for name in sorted(stale & read):
            result += _refresh(name, context.types[name])
        left |= stale - read
    return tuple(result), left - declared_names(body)


def _guarded_compound(statement: Compound, context: _Context) -> tuple[tuple[Stmt, ...], set[str]]:
    if not context.lateness.is_late(statement):
        guarded, stale = _guarded_inside(statement, context)
        return (guarded,), stale
    written = (set(targets(statement)) & set(context.types)) - context.struck
    if isinstance(statement, While):
        context = replace(context, pinned=context.pinned | _decide_sizes(statement, written))
    needed = set(looked_up(statement, context.families))
    if isinstance(statement, For | ForEach | While):
        # Once for the whole loop: refreshing a container on each pass would take quadratic time.
        needed |= {name for name in written & _reads([statement]) if context.types[name].rank}
    struck = sorted(written & needed - context.pinned)
    # Setting a cell leaves a container unknown, but assigning the whole may not.
    assigned = {node.target for node in walk(statement) if isinstance(node, Assign)}
    lasting = {name for name in struck if Name(name) not in assigned}
    guarded, _ = _guarded_inside(statement, replace(context, struck=context.struck | lasting))
    before: list[Stmt] = []
    for name in struck:
        before += strike_out(name, context.types[name], context.names, context.lateness.rolls_loops)
    return (*before, guarded), written


def _decide_sizes(loop: While, written: set[str]) -> set[str]:
    """The variables by which the sizes of the loop's own locals change from one pass to the next.

    stanli either runs such a loop while it builds, knowing them all, or refuses it.
    """
    sizes = (size for each in loop.body if isinstance(each, Declare) for size in each.type.shape)
    found = written & {
        node.name
        for node in walk(size for size in sizes if _is_plain_int(size))
        if isinstance(node, Name) and node.type == INT
    }
    while True:
        sources = set(found)
        for node in walk(loop):
            if isinstance(node, Assign | If | While) and found.intersection(targets(node)):
                sources |= names_in(node if isinstance(node, Assign) else node.condition)
        if sources == found:
            return found
        found = sources


def _guarded_inside(statement: Compound, context: _Context) -> tuple[Stmt, set[str]]:
    if isinstance(statement, If):
        then, first = _guarded(statement.then, context)
        otherwise, second = _guarded(statement.otherwise, context)
        return replace(statement, then=then, otherwise=otherwise), first | second
    body, stale = _guarded(statement.body, context)
    return replace(statement, body=body), stale


def _refresh(name: str, type: Type, *first: Stmt) -> tuple[Stmt, ...]:
    """Assign the variable to itself, unless it is an empty array, whose shape stanli would lose."""
    statements = *first, Assign(Name(name), "=", Name(name))
    return (If(Call("num_elements", (Name(name),)), statements),) if type.dims else statements


def _reads(body: Sequence[Stmt]) -> set[str]:
    uses = Counter(node.name for node in walk(body) if isinstance(node, Name))
    plain = (node for node in walk(body) if isinstance(node, Assign) and node.op == "=")
    return set(uses - Counter(targets(plain)))
