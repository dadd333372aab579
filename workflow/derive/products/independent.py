"""Splitting a prior into independent parts, so that MCMC is spent only on those that need it."""

from collections.abc import Collection

from workflow.derive.flow import conditions
from workflow.derive.products.supports import ORDERED, PLAIN, bounds_at, is_bounded
from workflow.derive.roles import Reading
from workflow.derive.symbols import PARAMETERS, TRANSFORMED_PARAMETERS, Symbols
from workflow.derive.syntax import ZERO, Block, code, in_order, situated
from workflow.derive.terms import Prior
from workflow.language import CallStmt, Name, Node


def independent_parts(reading: Reading) -> list[list[str]]:
    """Sets of parameters that no prior term, constraint or rejection links to another."""
    symbols = reading.symbols
    links: list[list[Node]] = [
        [statement, *conditions(context)]
        for statement, context in situated(reading.body)
        if isinstance(statement, Prior)
        or (isinstance(statement, CallStmt) and reading.cuts_prior(statement, context))
    ]
    for name in symbols.names_of(PARAMETERS, TRANSFORMED_PARAMETERS):
        type = symbols.sized[name]
        if type.lower or type.upper or type.kind not in PLAIN:
            links.append([Name(name), *filter(None, (type.lower, type.upper))])
    linked = {each.name: set[str]() for each in symbols.program.parameters}
    for link in links:
        together = reading.flow.reach(link) & symbols.parameters
        for name in together:
            linked[name] |= together
    return in_order(linked)


def has_stand_in(symbols: Symbols, name: str) -> bool:
    return symbols.sized[name].kind in PLAIN + ORDERED or is_bounded(symbols.sized[name])


def stand_ins(symbols: Symbols, names: Collection[str]) -> Block:
    """Easy densities, for parameters that MCMC must move although its draws of them are not used."""
    model: Block = ()
    for name in names:
        if not is_bounded(symbols.sized[name]):
            cells = symbols.every_cell(symbols.sized[name].shape)
            lower, upper = bounds_at(symbols, name, cells.indices)
            term = code(
                "target += -0.5 * square(x - centre);", x=cells.of(name), centre=lower or upper or ZERO
            )
            model += cells.run(term)
    return model
