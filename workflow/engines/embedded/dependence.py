"""Which variables depend on a parameter or a random draw, by data flow or by control flow."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set

from workflow.engines.embedded.aliases import get_assigned_name
from workflow.engines.embedded.lateness import SHAPE_QUERIES
from workflow.engines.embedded.specialise import family_of
from workflow.engines.trees import declared_names
from workflow.language import (
    Assign,
    Binary,
    Call,
    Declare,
    Expr,
    For,
    ForEach,
    If,
    Name,
    Node,
    Program,
    Stmt,
    Tilde,
    While,
    children,
    walk,
)

# The key of the blocks' variables; those of a function are under its name.
BLOCKS = ""


def find_dependent_names(program: Program) -> Mapping[str, Set[str]]:
    """Ignores statement order. Transformed data counts as constant."""
    bodies = [(BLOCKS, program.transformed_parameters + program.model + program.generated_quantities)]
    bodies += [(function.name, function.body or ()) for function in program.functions]
    dependent: dict[str, set[str]] = defaultdict(set, {BLOCKS: declared_names(program.parameters)})
    previous_count = -1
    while previous_count < (count := sum(map(len, dependent.values()))):
        previous_count = count
        for owner, body in bodies:
            _mark_variables(body, dependent[owner], is_conditional=False)
            _mark_arguments(body, dependent[owner], program, dependent)
    return dependent


def is_dependent(node: Node, names: Set[str]) -> bool:
    """Return whether `node` reads one of `names` or draws at random, outside its nested statements."""
    if isinstance(node, Name):
        return node.name in names
    if isinstance(node, Call) and node.name in SHAPE_QUERIES:
        return False
    if isinstance(node, Call) and node.name.endswith(("_rng", "target")):
        return True
    return any(is_dependent(child, names) for child in children(node) if not isinstance(child, Stmt))


def split_conjunction(condition: Expr) -> Iterator[Expr]:
    if isinstance(condition, Binary) and condition.op == "&&":
        yield from split_conjunction(condition.left)
        yield from split_conjunction(condition.right)
    else:
        yield condition


def _mark_variables(body: Iterable[Node], names: set[str], is_conditional: bool) -> None:
    for statement in body:
        if not isinstance(statement, Stmt):
            continue
        is_affected = is_conditional or is_dependent(statement, names)
        if is_affected and isinstance(statement, Assign):
            names.add(get_assigned_name(statement))
        elif isinstance(statement, Declare) and is_dependent(statement, names):
            names.add(statement.name)
        elif isinstance(statement, For | ForEach) and is_dependent(statement, names):
            names.add(statement.variable)
        elif not isinstance(statement, If | For | ForEach | While):
            is_affected = is_conditional
        _mark_variables(children(statement), names, is_affected)


def _mark_arguments(
    body: Iterable[Stmt], names: Set[str], program: Program, dependent: Mapping[str, set[str]]
) -> None:
    """A function that is passed to a solver may receive any value in an argument that is not `data`."""
    for node in walk(body):
        if not isinstance(node, Call | Tilde | Name):
            continue
        family = node.family if isinstance(node, Tilde) else family_of(node.name)
        values: tuple[Expr, ...] = () if isinstance(node, Name) else node.args
        if isinstance(node, Tilde):
            values = (node.variate, *values)
        for function in program.functions:
            if family_of(function.name) == family:
                dependent[function.name].update(
                    argument.name
                    for index, argument in enumerate(function.arguments)
                    if (is_dependent(values[index], names) if index < len(values) else not argument.data_only)
                )
