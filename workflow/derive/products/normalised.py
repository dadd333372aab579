"""The densities of prior and likelihood with all their constants, as evidence needs them."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from workflow.derive.inversion import solve
from workflow.derive.lower.summands import summands
from workflow.derive.products.mixtures import is_mixer
from workflow.derive.products.prior_terms import Draw, PriorTerms
from workflow.derive.products.replicates import scored_twice
from workflow.derive.products.section import Section
from workflow.derive.products.supports import PLAIN, flat_log_density
from workflow.derive.products.truncated import is_half
from workflow.derive.refusal import Refusal
from workflow.derive.roles import Reading
from workflow.derive.slicing import scoped, standalone
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import (
    ZERO,
    Block,
    Context,
    expr,
    indices_of,
    negated,
    root_name,
    total,
    transform,
)
from workflow.derive.terms import Density, Term, densities_in, packed_cells, terms_in, value_of
from workflow.language import Assign, Expr, Name, SizedType, Stmt


def normalised_prior(terms: PriorTerms, flat: Collection[str]) -> Section:
    """The log density of the forward draws, before any are rejected."""
    symbols = terms.symbols
    output = symbols.output("log_prior_density", SizedType("real"), ZERO)

    def add(value: Expr) -> Stmt:
        return Assign(Name(output.name), "+=", value)

    def at_draw(statement: Stmt, _: Context) -> Block | None:
        if not isinstance(statement, Draw):
            return None
        parts = [_with_constants(symbols, statement.term)]
        for cell in statement.cells:
            # Every cell of a flat parameter gets the flat density below, which a statement replaces.
            if (name := root_name(cell) or "") in flat:
                if symbols.sized[name].kind in PLAIN and symbols.rank(cell):
                    raise Refusal(statement.span, f"it is not clear how much of {name} is flat")
                parts.append(negated(flat_log_density(symbols, name, indices_of(cell))))
        return (*statement.body[:-1], replace(add(total(parts)), span=statement.span))

    body = transform(terms.body, at_draw)
    for declaration in symbols.program.parameters:
        name, type = declaration.name, declaration.type
        cells = symbols.every_cell(type.shape if type.kind in PLAIN else type.dims)
        if name in flat:
            body += cells.run((add(flat_log_density(symbols, name, cells.indices)),))
        if terms.is_sorted(name):
            body += cells.run((add(expr("lgamma(K + 1)", K=type.sizes[0])),))
    return Section((output,), scoped(standalone(symbols, body, [output.name])))


def _with_constants(symbols: Symbols, term: Term) -> Expr:
    if refusal := _by_user(symbols, term):
        raise refusal
    if not isinstance(term, Density):
        return term.value
    family = term.builtin(symbols)
    assert family and term.subject
    if is_half(family, term.args, term.lower, term.upper):
        return expr("density + log(2)", density=replace(term, lower=None, upper=None).value())
    if term.truncated and not family.has_cdf:
        raise Refusal(term.span, f"Stan has no cdf of {family.name} to give its mass between the bounds")
    slopes = () if packed_cells(term.subject) else solve(symbols, term.variate, term.subject).slopes
    return total([value_of(term), *slopes])


def _by_user(symbols: Symbols, term: Term) -> Refusal | None:
    densities = [term] if isinstance(term, Density) else densities_in(term)
    own = next((each.family for each in densities if each.builtin(symbols) is None), None)
    return Refusal(term.span, f"nothing shows that your own density {own} is normalised") if own else None


def unknown_constants(reading: Reading, drawn: Mapping[str, object]) -> Refusal | None:
    """Why the likelihood may not be a normalised density. `drawn` holds the reading's replicates."""
    for name, outcome in reading.outcomes.items():
        if outcome.refusal:
            return outcome.refusal
        if isinstance(undrawn := drawn[name], Refusal) and undrawn.reason == scored_twice(name):
            return undrawn
        for observation, _ in reading.observations(name):
            terms = list(terms_in(observation.body))
            for term in terms:
                if refusal := _by_user(reading.symbols, term):
                    return refusal
                if _is_weighted(term):
                    return Refusal(term.span, "a weighted term is not a normalised density")
            built_in = (
                len(terms) == 1
                and isinstance(terms[0], Density)
                and (terms[0].subject or not outcome.recorded)
            )
            if not built_in and isinstance(drawn[name], Refusal):
                return Refusal(observation.span, "the constants of a hand-written density cannot be known")
    return None


def _is_weighted(term: Term) -> bool:
    if isinstance(term, Density):
        return term.weight is not None
    return any(each.weight for each in summands(term.value, is_mixer))
