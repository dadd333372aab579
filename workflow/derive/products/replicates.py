"""Replicates of the outcomes, drawn from the likelihood."""

from dataclasses import dataclass, replace

from workflow.derive.coverage import Cover, coverage, uses_in
from workflow.derive.flow import Flow, conditions
from workflow.derive.lower import flow_of
from workflow.derive.products.gates import draw_gated
from workflow.derive.products.laws import OBSERVED, Laws
from workflow.derive.products.mixtures import BY_HAND, Mixture, is_mixer
from workflow.derive.products.recursion import in_linear_time, sweeps
from workflow.derive.products.section import Section, count_uses, keeping, unwrapped
from workflow.derive.refusal import Refusal
from workflow.derive.roles import Reading
from workflow.derive.roles.outcomes import variates_in
from workflow.derive.slicing import scoped, standalone
from workflow.derive.symbols import DATA, unconstrained
from workflow.derive.syntax import (
    Block,
    Context,
    calls_in,
    cell,
    declared_in,
    in_order,
    indices_of,
    loops_in,
    own_parts,
    renamed,
    root_name,
    set_up_by,
    situated,
    transform,
)
from workflow.derive.terms import Density, Mask, Observation, Prior, densities_in, same_law, terms_in
from workflow.language import CallStmt, Declare, Expr, If, Name, Scope, Stmt, names_in, substitute, walk


@dataclass(frozen=True)
class Replicate:
    """`section` draws this outcome as `variable`, with all others that it predicts or is predicted by.

    `uses` is an output of `layout` that counts the statements about each cell, if the text does not tell.
    `needs_observed` says that the draws read observed values, such as the start of a series.
    A `swept` series takes time quadratic in its length.
    """

    section: Section
    variable: str
    layout: Section
    uses: str | None
    needs_observed: bool
    recursive: bool
    swept: bool

    @property
    def discrete(self) -> bool:
        return next(each for each in self.section.outputs if each.name == self.variable).type.kind == "int"


def replicates(reading: Reading, laws: Laws, names: dict[str, str]) -> dict[str, Replicate | Refusal]:
    """`names` gives each outcome the name of its replicate."""
    return _Replicator(reading, laws, names).all()


class _Replicator:
    def __init__(self, reading: Reading, laws: Laws, names: dict[str, str]) -> None:
        self.reading, self.laws, self.symbols, self.names = reading, laws, reading.symbols, names
        self.sizes = self.symbols.sizes()
        recorded = {name for name, each in reading.outcomes.items() if each.recorded} - self.sizes
        self.needs = {name: each.reads & recorded for name, each in reading.outcomes.items()}

    def all(self) -> dict[str, Replicate | Refusal]:
        found: dict[str, Replicate | Refusal] = {}
        for group in in_order(self.needs):
            try:
                upstream = sorted({each for name in group for each in self.needs[name]} - set(group))
                for name in upstream:
                    if isinstance(found[name], Refusal):
                        reason = f"{group[0]} is predicted by {name}, which has no replicates"
                        raise Refusal(self.reading.outcomes[group[0]].span, reason)
                found |= self.group(group, upstream)
            except Refusal as refusal:
                found |= dict.fromkeys(group, refusal)
        return self.joined(found)

    def joined(self, found: dict[str, Replicate | Refusal]) -> dict[str, Replicate | Refusal]:
        """Outcomes that read each other's replicates must be drawn in one run."""
        drawn = {name: each for name, each in found.items() if isinstance(each, Replicate)}
        linked = {
            name: self.needs[name] | {other for other in drawn if name in self.needs[other]} for name in drawn
        }
        for group in in_order(linked):
            sections = {id(drawn[name].section): drawn[name].section for name in group}
            section = sum(sections.values(), Section())
            for name in group:
                copies = len(group) > 1 and drawn[name].uses is not None
                found[name] = replace(
                    drawn[name], section=section, needs_observed=drawn[name].needs_observed or copies
                )
        return {name: found[name] for name in self.reading.outcomes}

    def group(self, group: list[str], upstream: list[str]) -> dict[str, Replicate]:
        symbols, outcomes = self.symbols, [self.reading.outcomes[name] for name in group]
        for name in group:
            self.check(name)
        recursive = len(group) > 1 or any(each.lagged for each in outcomes)
        covers = {name: self.cover(name) for name in group}
        outputs = tuple(self.output(name, copied=recursive or covers[name] != Cover.ONCE) for name in group)
        new_names = {name: self.names[name] for name in group + upstream}

        def draw(statement: Observation | Prior) -> Block | None:
            if not isinstance(statement, Observation) or statement.outcome not in group:
                return None
            return (replace(statement, outcome=new_names[statement.outcome], body=self.law(statement)),)

        body = transform(self.reading.body, lambda each, _: self.as_given(each, new_names))
        body = renamed(keeping(body, draw), new_names)
        flow = flow_of(symbols, body)
        stale = {name for name in symbols.blocks if flow.reach(Name(name)) & set(new_names.values())}
        wanted = [each.name for each in outputs]
        code = standalone(symbols, body, wanted, stale)
        self.check_code(code)
        linear = in_linear_time(symbols, code, wanted) if recursive else code
        code = sweeps(symbols, code, wanted) if linear is None else linear
        read = names_in(code)
        code = substitute(unwrapped(code), {name + OBSERVED: Name(name) for name in new_names})

        section, found = Section(outputs, scoped(code)), {}
        for name in group:
            layout = (
                Section()
                if covers[name] == Cover.ONCE
                else count_uses(symbols, self.reading.body, name, self.cells)
            )
            uses = layout.outputs[0].name if layout.outputs else None
            needs_observed = name + OBSERVED in read or (recursive and uses is not None)
            found[name] = Replicate(
                section, self.names[name], layout, uses, needs_observed, recursive, linear is None
            )
        return found

    def check(self, name: str) -> None:
        outcome, flow = self.reading.outcomes[name], self.reading.flow
        if outcome.refusal:
            raise outcome.refusal
        if not outcome.recorded:
            raise Refusal(outcome.span, "the values of these observations are not in the data")
        if name in self.sizes:
            raise Refusal(outcome.span, f"{name} is also a size, which a replicate cannot change")
        for statement, context in situated(self.reading.body):
            guards = conditions(context)
            if (
                isinstance(statement, CallStmt)
                and flow.varies([statement, *guards])
                and name in flow.reach(guards)
            ):
                raise Refusal(statement.span, f"this rejects some values of {name}, which changes its law")
        for observation, context in self.reading.observations(name):
            self.check_observation(observation, context)

    def check_observation(self, observation: Observation, context: Context) -> None:
        symbols, flow, name = self.symbols, self.reading.flow, observation.outcome
        others = set(self.reading.outcomes) | self.reading.outcomes[name].reads
        for each in context:
            one_sided = not isinstance(each, If) or not all(
                any(terms_in(b)) for b in (each.then, each.otherwise)
            )
            deciding = flow.reach(conditions((each,))) & others - self.sizes - (
                {name} if isinstance(each, Mask) else set()
            )
            if one_sided and deciding:
                reason = f"which cells of {name} are scored depends on the observed values of {min(deciding)}"
                raise Refusal(observation.span, reason)
        variates = [*variates_in(symbols, flow.behind(observation.body))]
        variates += [
            each.subject for each in terms_in(observation.body) if isinstance(each, Density) and each.subject
        ]
        variates += [
            e.variate for e in terms_in(observation.body) if isinstance(e, Density) and not e.subject
        ]
        if beside := names_in(variates) & self.reading.outcomes[name].reads - set(self.reading.outcomes):
            raise Refusal(observation.span, f"{name} and {min(beside)} are scored together, in one term")
        if symbols.blocks[name] != DATA:
            sources = {each for each in flow.value_reach(Name(name)) if symbols.blocks.get(each) == DATA}
            sources = {each for each in sources if symbols.types[each].rank}
            without = Flow(self.reading.body, fixed=[name]).reach(observation.body)
            if sources and sources <= without:
                reason = f"{name} is made from {', '.join(sorted(sources))}, which its law also reads"
                raise Refusal(observation.span, reason)

    def check_code(self, code: Block) -> None:
        for statement, context in situated(code):
            drawing = any(isinstance(each, Observation) for each in (statement, *context))
            if not drawing and any(each.name.endswith("_rng") for each in calls_in(own_parts(statement))):
                raise Refusal(statement.span, "this random transformed data would have to be drawn again")

    def cells(self, observation: Observation) -> list[Expr]:
        if observation.cell is not None:
            return [cell(observation.outcome, observation.cell)]
        subjects = [
            each.subject for each in terms_in(observation.body) if isinstance(each, Density) and each.subject
        ]
        return subjects or list(dict.fromkeys(variates_in(self.symbols, observation.body)))

    def cover(self, name: str) -> Cover:
        def indices(statement: Stmt) -> tuple[Expr, ...] | None:
            if not isinstance(statement, Observation) or statement.outcome != name:
                return None
            self.law(statement)
            cells = [each for each in self.cells(statement) if root_name(each) == name]
            if len(cells) != 1 or names_in(cells) & declared_in(statement.body):
                raise Refusal(statement.span, BY_HAND)
            return indices_of(cells[0])

        uses = uses_in(self.reading.body, indices)
        found = coverage(self.symbols, self.symbols.sized[name].shape, uses)
        if found == Cover.OVERLAP or any(not at and loops_in(context) for at, context in uses):
            raise Refusal(self.reading.outcomes[name].span, scored_twice(name))
        return found

    def output(self, name: str, copied: bool) -> Declare:
        type = unconstrained(self.symbols.sized[name])
        laws = [
            density
            for observation, _ in self.reading.observations(name)
            for density in (*densities_in(observation.body), *terms_in(observation.body))
            if isinstance(density, Density) and name in names_in(density.variate)
        ]
        families = [each.builtin(self.symbols) for each in laws]
        if type.kind == "int" and any(
            e.form == "lpdf" or (f and not f.discrete) for e, f in zip(laws, families, strict=True)
        ):
            type = replace(type, kind="real")
        return self.symbols.record(Declare(type, self.names[name], Name(name) if copied else None))

    def as_given(self, statement: Stmt, new_names: dict[str, str]) -> Block | None:
        """Drop what computes an outcome, and let masks go on reading the observed values."""
        if set_up_by(statement) & set(new_names):
            return ()
        if isinstance(statement, Mask):
            observed = substitute(statement.condition, {name: Name(name + OBSERVED) for name in new_names})
            then, otherwise = (
                transform(b, lambda e, _: self.as_given(e, new_names))
                for b in (statement.then, statement.otherwise)
            )
            return (If(observed, then, otherwise, span=statement.span),)
        return None

    def law(self, observation: Observation) -> Block:
        body = transform(observation.body, lambda each, _: () if isinstance(each, Prior) else None)
        while len(body) == 1 and isinstance(body[0], Scope):
            body = body[0].body
        terms, name = list(terms_in(body)), observation.outcome
        densities = [each for each in terms if isinstance(each, Density)]
        own = [each for each in densities if each.subject and root_name(each.subject) == name]
        exact = [each for each in own if not each.censored]
        if any(each.weight and self.reading.flow.varies(each.weight) for each in own):
            raise Refusal(observation.span, "a density raised to the power of a parameter is no density")
        if len(terms) == len(own) == 1 and terms[0] in body:
            return transform(
                body, lambda each, _: self.laws.draw(each) if isinstance(each, Density) else None
            )
        if len(exact) == 1 and len(densities) == len(terms) > 1 and _is_censoring(body, exact[0], densities):
            before = body[: next(at for at, each in enumerate(body) if any(terms_in((each,))))]
            return (*before, *self.laws.draw(exact[0]))
        if exact:
            return draw_gated(self.laws, body, exact[-1], observation.span)
        if not own and any(map(is_mixer, calls_in(terms))):
            return Mixture(
                self.laws,
                body,
                [name],
                observation.span,
                None if self.reading.outcomes[name].lagged else self.reading.flow,
            ).draw()
        raise Refusal(observation.span, BY_HAND)


def scored_twice(name: str) -> str:
    return f"some values of {name} are scored more than once, so they have no one law"


def _is_censoring(body: Block, exact: Density, densities: list[Density]) -> bool:
    """Whether one law scores the datum in some branches and its censored value in the others."""
    inner = {
        each.name
        for statement in body
        if any(terms_in((statement,)))
        for each in walk(statement)
        if isinstance(each, Declare)
    }
    others = [each for each in densities if each is not exact]
    return all(each.censored and same_law(each, exact) for each in others) and not names_in(exact) & inner
