"""Which data are outcomes: those that a density with parameters in it is about."""

from collections.abc import Iterable, Iterator

from workflow.derive.flow import Flow
from workflow.derive.inversion import solutions
from workflow.derive.lower import Lowered
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import calls_in, indices_of, root_name
from workflow.derive.terms import Density, as_density, packed_cells, terms_in
from workflow.language import Expr, Function, Node, Tilde, names_in, walk


def find_outcomes(lowered: Lowered) -> list[str]:
    """In the order of their first statements."""
    symbols, flow = lowered.symbols, lowered.flow
    found: list[str | None] = []
    for term in terms_in(lowered.body):
        if symbols.parameters and not flow.varies(term):
            continue
        if not isinstance(term, Density):
            fixed = [each for each in variates_in(symbols, flow.behind([term])) if not flow.varies(each)]
            cells = {each: cell for each in fixed if (cell := data_cell(symbols, each))}
            # Beside the datum itself, `max_y[i] + j` is a latent count that is summed out.
            plain = [cell for each, cell in cells.items() if names_in(each) == names_in(cell)]
            found += map(root_name, plain or cells.values())
        elif is_row_of_data(symbols, term.variate):
            found += map(root_name, packed_cells(term.variate) or ())
        # A single point of censoring is no outcome.
        elif term.subject and (not term.censored or indices_of(term.subject)):
            found.append(root_name(term.subject))
    return [name for name in dict.fromkeys(found) if name and symbols.is_data(name)]


def is_row_of_data(symbols: Symbols, variate: Expr) -> bool:
    """As `[x[n], y[n]]` is."""
    cells = packed_cells(variate)
    return bool(cells) and all(symbols.is_data(root_name(each)) for each in cells or ())


def data_cell(symbols: Symbols, variate: Expr) -> Expr | None:
    cells = (each.cell for each in solutions(symbols, variate))
    return next((each for each in cells if symbols.is_data(root_name(each))), None)


def variates_in(symbols: Symbols, nodes: Iterable[Node], active: tuple[Function, ...] = ()) -> Iterator[Expr]:
    """The variates of the densities in some code, and the arguments that its functions use as variates."""
    for each in calls_in(nodes):
        if density := as_density(each):
            if not density.censored:
                yield density.variate
        elif (function := symbols.function(each.name, each.args)) and function not in active:
            body = function.body or ()
            inner = [*variates_in(symbols, body, (*active, function))]
            inner += [statement.variate for statement in walk(body) if isinstance(statement, Tilde)]
            used = {name for variate in inner for name in Flow(body).value_reach(variate)}
            yield from (
                given
                for given, formal in zip(each.args, function.arguments, strict=True)
                if formal.name in used
            )
