"""Sorting a program's terms into observations, priors and constants."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from workflow.derive.definitions import Definitions
from workflow.derive.flow import Flow, conditions
from workflow.derive.lower import Lowered, flow_of
from workflow.derive.refusal import Refusal
from workflow.derive.roles.grouping import Group, Grouping, is_tight
from workflow.derive.roles.jacobians import group_jacobian, unbalanced, without_written_jacobians
from workflow.derive.roles.kinds import Kind, Site, classify
from workflow.derive.roles.latent_data import latent_data
from workflow.derive.roles.outcomes import find_outcomes
from workflow.derive.roles.units import Unit, Units
from workflow.derive.symbols import DATA, Symbols
from workflow.derive.syntax import Block, Context, loops_in, negated, situated, transform, with_bodies
from workflow.derive.terms import Density, Mask, Observation, Prior
from workflow.language import Binary, CallStmt, If, Increment, Name, Span, Stmt


@dataclass
class Outcome:
    """One that is not `recorded` stands for observations that have no variable, such as a censored count."""

    name: str
    span: Span | None
    recorded: bool = True
    joint: bool = False
    lagged: bool = False
    reads: set[str] = field(default_factory=set)
    refusal: Refusal | None = None


@dataclass(frozen=True)
class Reading:
    """The lowered program, with each term in an Observation, in a Prior, or left out as a constant."""

    lowered: Lowered
    body: Block
    outcomes: dict[str, Outcome]
    roles: tuple[tuple[Span | None, str], ...]
    doubtful_prior: Refusal | None = None

    @property
    def symbols(self) -> Symbols:
        return self.lowered.symbols

    @cached_property
    def flow(self) -> Flow:
        return flow_of(self.symbols, self.body)

    @cached_property
    def observed(self) -> set[str]:
        """The outcomes, and the series of data that they are computed from. Sizes are not among them."""
        symbols = self.symbols
        outcomes = {name for each in self.outcomes.values() for name in (each.name, *each.reads)}
        sources = {name for each in outcomes for name in self.flow.value_reach(Name(each))}
        series = {name for name in sources & symbols.names_of(DATA) if symbols.types[name].rank}
        return (outcomes | series) - symbols.sizes()

    def prior_of(self, parameters: Collection[str]) -> Reading:
        """Without the priors and rejections that read other parameters."""
        others = self.symbols.parameters - set(parameters)

        def drop(statement: Stmt, context: Context) -> Block | None:
            of_prior = isinstance(statement, Prior | CallStmt)
            return () if of_prior and self.flow.reach([statement, *conditions(context)]) & others else None

        return replace(self, body=transform(self.body, drop))

    def cuts_prior(self, call: Stmt, context: Context) -> bool:
        """Whether a call that may reject reads parameters, and no outcome."""
        read = self.flow.reach([call, *conditions(context)])
        return bool(read & self.symbols.parameters) and not read & self.observed

    def observations(self, outcome: str) -> Iterator[tuple[Observation, Context]]:
        for statement, context in situated(self.body):
            if isinstance(statement, Observation) and statement.outcome == outcome:
                yield statement, context

    def priors(self) -> Iterator[tuple[Prior, Context]]:
        return ((each, context) for each, context in situated(self.body) if isinstance(each, Prior))


def read(lowered: Lowered, observed: Collection[str] | None, known: Collection[str] = ()) -> Reading:
    """`observed` are all the outcomes, by the user's word. `known` are some, which need not show here."""
    names = list(dict.fromkeys([*known, *find_outcomes(lowered)] if observed is None else observed))
    lowered = without_written_jacobians(lowered, names)
    sites = classify(lowered, names, told=observed is not None)
    rescaled = {id(site.term) for site in sites if unbalanced(lowered, site.term)}
    doubt = latent_data(lowered, sites) if observed is None else None
    if doubt and not names:
        raise doubt
    reading = _Reader(lowered, names, Grouping(lowered, sites, rescaled), observed is not None).reading()
    return replace(reading, doubtful_prior=doubt)


class _Reader:
    def __init__(self, lowered: Lowered, names: list[str], grouping: Grouping, told: bool) -> None:
        self.lowered, self.grouping, self.names = lowered, grouping, names
        self.sites = {id(site.term): site for site in grouping.sites}
        self.outcomes: dict[str, Outcome] = {}
        self.heads: dict[tuple[int, int], tuple[Group, Observation]] = {}
        self.owners: dict[int, str] = {}
        units = Units(grouping, Definitions(lowered.symbols, lowered.body, lowered.flow), names)
        for group in sorted(grouping.groups, key=lambda each: grouping.sites.index(each.sites[0])):
            if unit := units.of(group) or self._unrecorded(group, told):
                self._note(group, unit)

    def _unrecorded(self, group: Group, told: bool) -> Unit | None:
        lead = group.sites[0].term
        censored = isinstance(lead, Density) and lead.censored
        if not censored and not loops_in(group.context) and self.names:
            if told:
                return None
            reason = "the density of a fixed value may be an observation or a soft constraint"
            raise Refusal(
                lead.span, f"{reason}; name every outcome with observed= to make it part of the prior"
            )
        name = "censored" if censored else "unlisted"
        while name in self.lowered.symbols.types:
            name += "_"
        self.outcomes.setdefault(name, Outcome(name, lead.span, recorded=False))
        return Unit(name, None, False, False, frozenset(), None)

    def _note(self, group: Group, unit: Unit) -> None:
        span = group.sites[0].span
        if any(site.span in self.lowered.early for site in group.sites):
            raise Refusal(
                span, "the likelihood is added in transformed parameters; call it from the model block"
            )
        outcome = self.outcomes.setdefault(unit.outcome, Outcome(unit.outcome, span))
        outcome.joint |= unit.joint
        outcome.lagged |= unit.lagged
        outcome.reads |= unit.reads
        outcome.refusal = outcome.refusal or unit.refusal
        alone = len(group.sites) == 1 and is_tight(group.sites[0])
        jacobian = None if alone or unit.joint else group_jacobian(self.lowered, group, unit.outcome)
        observation = Observation(unit.outcome, unit.cell, (), jacobian, span=span)
        self.heads[id(group.block), group.first] = group, observation
        self.owners |= {id(site.term): unit.outcome for site in group.sites}

    def reading(self) -> Reading:
        for name in self.names:
            together = [each for each in self.outcomes.values() if name in each.reads]
            if name not in self.outcomes and not together:
                raise Refusal(
                    self.lowered.symbols.spans[name], f"{name} is said to be observed, but no term scores it"
                )
        roles = tuple((site.span, self._role(site)) for site in self.grouping.sites)
        return Reading(self.lowered, self._rebuilt(self.lowered.body), self.outcomes, roles)

    def _role(self, site: Site) -> str:
        if id(site.term) in self.owners:
            return f"likelihood of {self.owners[id(site.term)]}"
        return "prior" if self._is_prior(site) else "constant"

    def _is_prior(self, site: Site) -> bool:
        """A constant stays with the prior that it is written beside."""
        beside = (each for each in self.grouping.sites if each.span == site.span)
        return any(each.kind != Kind.CONSTANT and id(each.term) not in self.owners for each in beside)

    def _rebuilt(self, block: Block) -> Block:
        result: list[Stmt] = []
        position = 0
        while position < len(block):
            if head := self.heads.get((id(block), position)):
                group, observation = head
                body = tuple(new for each in group.statements for new in self._statement(each))
                result.append(replace(observation, body=body))
                position = group.last + 1
            else:
                result += self._statement(block[position])
                position += 1
        return tuple(result)

    def _statement(self, statement: Stmt) -> Block:
        if isinstance(statement, Density | Increment):
            if id(statement) not in self.owners:
                return (
                    (Prior(statement, span=statement.span),)
                    if self._is_prior(self.sites[id(statement)])
                    else ()
                )
            if (jacobian := unbalanced(self.lowered, statement)) is None:
                return (statement,)
            # The target lacks what log_lik gains, so the prior that the program implies makes up for it.
            assert isinstance(statement, Density)
            weighted = Binary("*", statement.weight, jacobian) if statement.weight else jacobian
            return statement, Prior(Increment(negated(weighted), span=statement.span), span=statement.span)
        rebuilt = with_bodies(statement, self._rebuilt)
        if isinstance(rebuilt, If) and id(statement) in self.grouping.masks:
            rebuilt = Mask(rebuilt.condition, rebuilt.then, rebuilt.otherwise, span=rebuilt.span)
        return (rebuilt,)
