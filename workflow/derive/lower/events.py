"""A vectorised density as a loop over its single events."""

from dataclasses import replace

from workflow.derive.elements import FLATTENERS, element, hold, listed_positions, shape
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import Block, Context, calls_in, expr, nest, transform
from workflow.derive.terms import Density
from workflow.language import INT, Call, Declare, Expr, Name, Scope, Stmt


def single_events(symbols: Symbols, body: Block) -> Block:
    def change(statement: Stmt, _: Context) -> Block | None:
        return events_of(symbols, statement) if isinstance(statement, Density) else None

    return transform(body, change)


def _operands(symbols: Symbols, density: Density) -> list[tuple[Expr | None, int, str]]:
    """Each operand, its rank in one event, and a name for it; none for a family that is not built in."""
    family = density.builtin(symbols)
    if family is None:
        return []
    return [
        (density.variate, family.event_rank, "variate"),
        *((end, 0, "bound") for end in (density.lower, density.upper, density.since)),
        *zip(density.args, family.ranks, family.parameters, strict=False),
    ]


def event_count(symbols: Symbols, density: Density) -> Expr | None:
    """How many events a vectorised density has; None for a single one."""
    for operand, rank, _ in _operands(symbols, density):
        if operand and symbols.rank(operand) > rank:
            return shape(symbols, operand)[0]
    return None


def events_of(symbols: Symbols, density: Density) -> Block:
    count = event_count(symbols, density)
    family = density.builtin(symbols)
    # One product for all rows is quicker, except that a categorical GLM's is a matrix.
    if family and family.name.endswith("_glm") and (count is None or family.ranks[-1] < 2):
        plain, plain_args = family.plain(density.args)
        return events_of(symbols, replace(density, family=plain.name, args=plain_args))
    if count is None:
        if density.censored and isinstance(density.weight, Name) and symbols.type_of(density.weight) == INT:
            # So many observations, all censored at one point.
            return nest([(symbols.counter(), density.weight)], (replace(density, weight=None),), density.span)
        return (density,)

    temporaries: list[Declare] = []
    is_vectorised = symbols.rank(density.variate) > _operands(symbols, density)[0][1]
    if is_vectorised and (positions := listed_positions(symbols, density.variate)):
        events = sum((_event(symbols, density, None, each, temporaries) for each in positions), ())
    else:
        loops, variate, position = _loops(symbols, density, count, temporaries)
        events = nest(loops, _event(symbols, density, variate, position, temporaries), density.span)
    return (Scope((*temporaries, *events), span=density.span),) if temporaries else events


def _event(
    symbols: Symbols, density: Density, variate: Expr | None, position: Expr, temporaries: list[Declare]
) -> Block:
    def pick(operand: Expr | None, rank: int, name: str) -> Expr | None:
        if operand is None:
            return None
        if symbols.rank(operand) > rank or rank == 0:
            return element(symbols, operand, position, temporaries, name)
        return hold(symbols, operand, name, temporaries) if any(calls_in(operand)) else operand

    first, *others = _operands(symbols, density)
    lower, upper, since, *args = (pick(*each) for each in others)
    variate = variate or pick(*first) or density.variate
    event = replace(
        density, variate=variate, lower=lower, upper=upper, since=since, args=tuple(filter(None, args))
    )
    return events_of(symbols, event) if event.family.endswith("_glm") else (event,)


def _loops(
    symbols: Symbols, density: Density, count: Expr, temporaries: list[Declare]
) -> tuple[list[tuple[str, Expr]], Expr | None, Expr]:
    """The loops, the variate's cell if it is flattened from several axes, and the position in that order."""
    match density.variate:
        case Call(name, (inner,)) if name in FLATTENERS and symbols.rank(inner) > 1:
            type = symbols.type_of(inner)
            if not (type.dims and type.rank > type.dims) and not _is_one_event(symbols, density):
                cells = symbols.every_cell(shape(symbols, inner))
                for index in cells.indices:
                    inner = element(symbols, inner, index, temporaries)
                # A matrix is flattened by columns, and an array by rows.
                loops = list(cells.loops if type.dims else cells.loops[::-1])
                position: Expr = Name(loops[0][0])
                for counter, size in loops[1:]:
                    position = expr("(at - 1) * size + n", at=position, size=size, n=Name(counter))
                return loops, inner, position
    counter = symbols.counter()
    return [(counter, count)], None, Name(counter)


def _is_one_event(symbols: Symbols, density: Density) -> bool:
    return _operands(symbols, density)[0][1] > 0
