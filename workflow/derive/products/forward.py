"""Drawing the parameters from their prior, each after those that it depends on."""

from dataclasses import dataclass, replace

from workflow.derive.coverage import Cover
from workflow.derive.lower.inline import called_from
from workflow.derive.products.laws import Laws
from workflow.derive.products.mixtures import Mixture
from workflow.derive.products.normalised import normalised_prior
from workflow.derive.products.prior_terms import Draw, PriorTerms
from workflow.derive.products.recursion import in_one_pass
from workflow.derive.products.section import Section, count_uses, unwrapped
from workflow.derive.products.supports import flat_draw, is_bounded, sort_each, when_outside
from workflow.derive.refusal import Refusal, attempt, reject
from workflow.derive.roles import Reading
from workflow.derive.slicing import Dependencies, scoped, standalone
from workflow.derive.symbols import TRANSFORMED_PARAMETERS, unconstrained
from workflow.derive.syntax import ONE, ZERO, Block, Context, calls_in, expr, in_order, transform
from workflow.derive.terms import Density
from workflow.language import (
    Assign,
    CallStmt,
    Comment,
    Declare,
    If,
    Name,
    SizedType,
    Span,
    Stmt,
    Unary,
    While,
    walk,
)

MOST_TRIES = 5000
RARELY_ALLOWED = "the constraints leave too little of the prior to draw from by rejection"
REJECTIONS = ("reject", "fatal_error")


@dataclass(frozen=True)
class Forward:
    """The outputs of `section` are the parameters and, if draws can be rejected, the count named `tries`.

    Where the text does not show that each cell of a parameter has one statement, `uses` names the output
    of `layout` that counts them. A cell of a `flat` parameter may also have none.
    The output of `density` is the log density of one try, with all its constants.
    """

    section: Section
    layout: Section
    uses: dict[str, str]
    flat: frozenset[str]
    tries: str | None
    density: Section | Refusal


@dataclass(frozen=True)
class NotForward:
    span: Span | None
    reason: str

    def __str__(self) -> str:
        return str(Refusal(self.span, self.reason))


def draw_forward(reading: Reading, laws: Laws, names: list[str]) -> Forward:
    """Draw parameters whose prior is independent of the others, or raise a Refusal that says why not."""
    if reading.lowered.adjusted:
        raise Refusal(reading.lowered.adjusted, "this adjusts the density by a Jacobian")
    return _Drawer(PriorTerms(reading.prior_of(names)), laws, names).all()


class _Drawer:
    def __init__(self, terms: PriorTerms, laws: Laws, names: list[str]) -> None:
        self.terms, self.laws, self.symbols, self.flow = terms, laws, terms.symbols, terms.flow
        self.names, self.dependencies = names, Dependencies(terms.body)
        self.computed = [
            name for name, block in self.symbols.blocks.items() if block == TRANSFORMED_PARAMETERS
        ]
        self.needs = {name: self.needed_by(name) for name in self.names}
        self.accepted = self.symbols.local("accepted", SizedType("int"), ZERO)
        self.decline = Assign(Name(self.accepted.name), "=", ZERO)
        self.layout, self.uses, self.flat = Section(), dict[str, str](), set[str]()

    def bounded_by(self, name: str) -> set[str]:
        declared = self.symbols.sized[name]
        return self.flow.reach(filter(None, (declared.lower, declared.upper))) & self.symbols.parameters

    def needed_by(self, name: str) -> set[str]:
        needed = self.bounded_by(name)
        for draw, _ in self.terms.draws(name):
            needed |= self.terms.given(draw) | (set(draw.names) - {name})
        return needed

    def all(self) -> Forward:
        steps = [*map(self.step, in_order(self.needs)), self.other_constraints()]
        outputs = tuple(Declare(unconstrained(self.symbols.sized[name]), name) for name in self.names)
        section, tries = Section(outputs, sum(steps, ())), None
        if self.decline in walk(section.body):
            tries = self.symbols.output("tries", SizedType("int"), ZERO)
            section = Section((*outputs, tries), self.until_accepted(steps, Name(tries.name)))
        density = attempt(lambda: normalised_prior(self.terms, self.flat))
        return Forward(
            section, self.layout, self.uses, frozenset(self.flat), tries.name if tries else None, density
        )

    def step(self, group: list[str]) -> Block:
        def draw(statement: Stmt, _: Context) -> Block | None:
            if not isinstance(statement, Draw):
                return None
            return (replace(statement, body=self.law(statement)),) if statement.outcome in group else ()

        start = sum(map(self.flat_start, group), ())
        body = self.dependencies.around(at for name in group for at in self.terms.positions[name])
        code = standalone(self.symbols, transform(body, draw), group, self.computed)
        if any(self.needs[name] & set(group) for name in group):
            # A cell that is read before it is drawn is NaN, which fails; a flat start would hide that.
            if start:
                raise Refusal(
                    self.symbols.spans[group[0]], f"{group[0]} depends on itself and is partly flat"
                )
            if (ordered := in_one_pass(self.symbols, code, group)) is None:
                raise Refusal(
                    self.symbols.spans[group[0]], f"{group[0]} reads elements of itself that are drawn later"
                )
            code = ordered
        return (*start, *scoped(unwrapped(code)), *sum(map(self.finish, group), ()))

    def law(self, draw: Draw) -> Block:
        if isinstance(draw.term, Density):
            return self.laws.draw(draw.term)
        return Mixture(self.laws, draw.body, [draw.outcome], draw.span, self.flow).draw()

    def flat_start(self, name: str) -> Block:
        """Where some cells may have no statement, start all from the flat density on the declared set."""
        span, cover = self.symbols.spans[name], self.terms.cover(name)
        if cover == Cover.OVERLAP:
            raise Refusal(span, f"{name} has more than one prior statement")
        if cover == Cover.UNKNOWN:
            counted = count_uses(self.symbols, self.terms.body, name, lambda each: getattr(each, "cells", ()))
            self.layout, self.uses[name] = self.layout + counted, counted.outputs[0].name
        if cover == Cover.ONCE or (cover == Cover.UNKNOWN and not is_bounded(self.symbols.sized[name])):
            return ()
        start = flat_draw(self.symbols, name)
        if start is None or self.bounded_by(name):
            raise Refusal(span, f"there is no direct way to draw {name} uniformly from its declared set")
        self.flat.add(name)
        return start

    def finish(self, name: str) -> Block:
        is_sorted = self.terms.is_sorted(name)
        unchecked = any(draw.unchecked for draw, _ in self.terms.draws(name))
        checks = when_outside(self.symbols, name, self.decline, bounds=unchecked, order=not is_sorted)
        return (sort_each(self.symbols, name) if is_sorted else ()) + checks

    def other_constraints(self) -> Block:
        """A bound on a transformed parameter, and a `reject`, cut the prior too."""
        symbols, reading = self.symbols, self.terms.reading

        def decline(statement: Stmt, context: Context) -> Block | None:
            if not isinstance(statement, CallStmt):
                return () if isinstance(statement, Draw) else None
            if not reading.cuts_prior(statement, context):
                return ()
            if statement.call.name in REJECTIONS:
                return (self.decline,)
            if any(each.name in REJECTIONS for each in calls_in(called_from(symbols, (statement,)))):
                raise Refusal(statement.span, f"{statement.call.name} may reject some values")
            return ()

        code = transform(self.terms.body, decline)
        for name in self.computed:
            if not self.flow.reach(Name(name)) & (reading.observed | (symbols.parameters - set(self.names))):
                code += when_outside(symbols, name, self.decline, bounds=True, order=True)
        return scoped(standalone(symbols, code, [self.accepted.name], self.computed))

    def until_accepted(self, steps: list[Block], tries: Name) -> Block:
        accepted = Name(self.accepted.name)
        rest: Block = ()
        for step in reversed(steps):
            rest = (*step, If(accepted, rest)) if rest and self.decline in walk(step) else step + rest
        give_up = If(expr(f"tries > {MOST_TRIES}", tries=tries), (reject(RARELY_ALLOWED),))
        loop = While(
            Unary("!", accepted), (Assign(tries, "+=", ONE), give_up, Assign(accepted, "=", ONE), *rest)
        )
        note = Comment("The prior is the joint density where the constraints hold, so a miss starts again.")
        return (note, *scoped((self.accepted, loop)))
