"""What each term is, taken alone."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from workflow.derive.flow import conditions
from workflow.derive.lower import Lowered
from workflow.derive.refusal import Refusal
from workflow.derive.roles.outcomes import is_row_of_data, variates_in
from workflow.derive.symbols import DATA
from workflow.derive.syntax import Block, Context, bodies, loops_in, root_name, shown
from workflow.derive.terms import Density, Term, terms_in
from workflow.language import Binary, Increment, Index, Name, Node, Span, names_in, walk


class Kind(Enum):
    CONSTANT = auto()  # no parameter in it
    PRIOR = auto()
    SCORED = auto()  # reads an outcome, or runs only for some of its values
    LITERAL = auto()  # a density of a fixed value, such as `1 ~ bernoulli(p)`
    BARE = auto()  # hand-written, of parameters alone: its neighbours decide


@dataclass(frozen=True, eq=False)
class Site:
    """A term in its place. `path` holds its position in each enclosing block, outermost first."""

    term: Term
    context: Context
    path: tuple[tuple[Block, int], ...]
    kind: Kind
    outcomes: frozenset[str]

    @property
    def span(self) -> Span | None:
        return self.term.span

    def shared_depth(self, other: Site) -> int:
        """The innermost block that holds both."""
        pairs = zip(self.path, other.path, strict=False)
        return sum(ours is theirs for (ours, _), (theirs, _) in pairs) - 1

    def in_loop(self, depth: int) -> bool:
        return bool(loops_in(self.context[:depth]))


def classify(lowered: Lowered, outcomes: Collection[str], told: bool) -> list[Site]:
    """`told` says that the user named the outcomes, so that no other data can be one."""
    flow = lowered.flow
    sites = []
    densities = (each for each in terms_in(lowered.body) if isinstance(each, Density) and each.subject)
    scored = [each for each in densities if root_name(each.subject or each.variate) in outcomes]
    for term, context, path in _terms(lowered.body, (), ()):
        reached = frozenset(flow.reach([term, *conditions(context)]) & set(outcomes))
        if not isinstance(term, Density):
            # What stands in one statement with an outcome's density is no second outcome's.
            beside = any(each.span == term.span for each in scored)
            kind = _kind_of_increment(lowered, term, outcomes, told, beside)
        elif term.censored and not reached and shares_law(lowered, term, scored):
            kind = Kind.LITERAL
        else:
            kind = _kind_of_density(lowered, term, outcomes, told)
        controlled = flow.reach(conditions(context)) & set(outcomes)
        if kind == Kind.CONSTANT and flow.varies(conditions(context)):
            kind = Kind.SCORED if reached else Kind.BARE
        elif kind != Kind.PRIOR and controlled:
            kind = Kind.SCORED
        sites.append(Site(term, context, path, kind, reached))
    return sites


def shares_law(lowered: Lowered, density: Density, scored: Iterable[Term]) -> bool:
    """Whether an outcome has this density's family, with the parameters that it has."""
    ours = lowered.flow.reach(density.args) & lowered.symbols.parameters
    same = (each for each in scored if isinstance(each, Density) and each.family == density.family)
    return any(ours and ours == lowered.flow.reach(each.args) & lowered.symbols.parameters for each in same)


def _terms(
    block: Block, context: Context, path: tuple[tuple[Block, int], ...]
) -> Iterator[tuple[Term, Context, tuple[tuple[Block, int], ...]]]:
    for position, statement in enumerate(block):
        here = (*path, (block, position))
        if isinstance(statement, Density | Increment):
            yield statement, context, here
        for body in bodies(statement):
            yield from _terms(body, (*context, statement), here)


def _kind_of_density(lowered: Lowered, density: Density, outcomes: Collection[str], told: bool) -> Kind:
    symbols, flow = lowered.symbols, lowered.flow
    if density.subject and root_name(density.subject) in outcomes:
        return Kind.SCORED
    if not flow.varies(density):
        return Kind.CONSTANT
    if density.subject and flow.varies(density.subject):
        return Kind.PRIOR
    values = flow.value_reach(density.variate)
    series = sorted(name for name in values if symbols.is_data(name) and symbols.types[name].rank)
    if flow.varies(density.variate):
        if values & set(outcomes):
            return Kind.SCORED
        if series and not outcomes and not told:
            raise _unsettled(density, series)
        return Kind.PRIOR
    if values & set(outcomes) and (density.form == "lpmf" or is_row_of_data(symbols, density.variate)):
        return Kind.SCORED
    if values & set(outcomes) or (series and not told and not density.censored):
        raise Refusal(
            density.span,
            "this variate cannot be solved for one datum, so its scale is not that of the data; "
            "give it a name in transformed data to use it as the outcome",
        )
    return Kind.PRIOR if told and series else Kind.LITERAL


def _kind_of_increment(
    lowered: Lowered, term: Increment, outcomes: Collection[str], told: bool, beside: bool
) -> Kind:
    symbols, flow = lowered.symbols, lowered.flow
    if not flow.varies(term):
        return Kind.CONSTANT
    variates = list(variates_in(symbols, flow.behind([term])))
    if variates and all(
        flow.varies(each) and not flow.value_reach(each) & set(outcomes) for each in variates
    ):
        return Kind.PRIOR
    if flow.reach(term) & set(outcomes):
        if own := next((each for each in variates if root_name(each) in symbols.parameters), None):
            raise Refusal(term.span, f"this one term holds both likelihood and a prior of {shown(own)}")
        return Kind.SCORED
    sources = flow.reach(map(Name, outcomes)) & symbols.names_of(DATA) if told else set()
    if shared := sorted(name for name in sources & flow.reach(term) if symbols.types[name].rank):
        reason = f"this term reads {shared[0]}, which an outcome is made from, but scores no outcome"
        raise Refusal(term.span, reason)
    if variates and not told and not outcomes and (data := _series_read(lowered, term)):
        raise _unsettled(term, data)
    if variates:
        return Kind.PRIOR if told and any(map(symbols.is_data, names_in(variates))) else Kind.LITERAL
    if not told and not beside and (data := _possible_outcomes(lowered, term, bool(outcomes))):
        raise _unsettled(term, data)
    return Kind.BARE


def _series_read(lowered: Lowered, term: Term) -> list[str]:
    return [name for name in _possible_outcomes(lowered, term, False) if lowered.symbols.types[name].rank]


def _possible_outcomes(lowered: Lowered, term: Term, others_exist: bool) -> list[str]:
    symbols, flow = lowered.symbols, lowered.flow
    read = flow.reach(term) & symbols.names_of(DATA) - symbols.sizes()
    if others_exist:
        read -= _neighbour_lists(flow.behind([term])) - flow.value_reach(term)
    return sorted(read)


def _neighbour_lists(code: list[Node]) -> set[str]:
    """The indices in differences such as `phi[i] - phi[j]`, which is how a Markov random field is written."""
    pairs = ((e.left, e.right) for e in walk(code) if isinstance(e, Binary) and e.op == "-")
    return {
        name
        for left, right in pairs
        if isinstance(left, Index) and isinstance(right, Index) and left.base == right.base
        for name in names_in(left.indices + right.indices)
    }


def _unsettled(term: Term, data: list[str]) -> Refusal:
    return Refusal(
        term.span,
        f"this hand-written term reads the data {', '.join(data)}, so it may be likelihood or prior; "
        "name every outcome with observed=",
    )
