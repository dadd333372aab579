"""The prior: its log density by statement, a model block that holds it alone, and how to draw from it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial

from workflow.derive.coverage import Cover, Indices, coverage, uses_in
from workflow.derive.flow import conditions
from workflow.derive.products.forward import Forward, NotForward, draw_forward
from workflow.derive.products.independent import has_stand_in, independent_parts, stand_ins
from workflow.derive.products.laws import Laws
from workflow.derive.products.prior_terms import subjects_of
from workflow.derive.products.section import Section, keeping
from workflow.derive.products.supports import improper, is_bounded
from workflow.derive.refusal import Check, Refusal, attempt
from workflow.derive.roles import Reading
from workflow.derive.slicing import scoped, standalone
from workflow.derive.syntax import (
    ZERO,
    Block,
    Context,
    call,
    cell,
    indices_of,
    integer,
    root_name,
    statements_in,
    transform,
)
from workflow.derive.terms import Density, Observation, Prior, value_of
from workflow.language import Assign, CallStmt, Increment, SizedType, Span, Stmt


@dataclass(frozen=True)
class LogPrior:
    """The output has an entry for each of the `statements`; `early` ones are in transformed parameters."""

    section: Section
    statements: tuple[Span | None, ...]
    early: tuple[bool, ...]
    reads: frozenset[str]

    @property
    def variable(self) -> str:
        return self.section.outputs[0].name


@dataclass(frozen=True)
class Split:
    """Some parameters are drawn `forward`. They are independent of the rest, whose prior is in `model`."""

    forward: Forward
    model: Block


@dataclass(frozen=True)
class PriorDraws:
    """`model` is a model block for MCMC on the prior. It serves where there are no `forward` draws."""

    model: Block
    forward: Forward | NotForward
    split: Split | None = None

    @property
    def drawn_forward(self) -> Forward | None:
        """All that can be."""
        return (
            self.forward if isinstance(self.forward, Forward) else self.split.forward if self.split else None
        )


def log_prior(reading: Reading) -> LogPrior:
    symbols = reading.symbols
    spans = tuple(dict.fromkeys(prior.span for prior, _ in reading.priors()))
    size = integer(len(spans))
    output = symbols.output("lprior", SizedType("vector", (size,)), call("rep_vector", ZERO, size))

    def add(statement: Observation | Prior) -> Block | None:
        if not isinstance(statement, Prior):
            return None
        entry = cell(output.name, [integer(spans.index(statement.span) + 1)])
        return (Assign(entry, "+=", value_of(statement.term), span=statement.span),)

    section = Section((output,), scoped(standalone(symbols, keeping(reading.body, add), [output.name])))
    read = reading.flow.reach(
        node for prior, context in reading.priors() for node in (prior, *conditions(context))
    )
    return LogPrior(section, spans, tuple(each in reading.lowered.early for each in spans), frozenset(read))


def prior_draws(reading: Reading, laws: Laws) -> PriorDraws:
    if reading.doubtful_prior:
        raise reading.doubtful_prior
    check_free_of_outcomes(reading)
    _check_proper(reading)
    _check_angles(reading)
    symbols = reading.symbols
    names = [each.name for each in symbols.program.parameters]
    forward = attempt(partial(draw_forward, reading, laws, names))
    if isinstance(forward, Forward):
        return PriorDraws(prior_only(reading), forward)
    easy = {
        name
        for part in independent_parts(reading)
        if all(has_stand_in(symbols, each) for each in part)
        and isinstance(attempt(partial(draw_forward, reading, laws, part)), Forward)
        for name in part
    }
    split = None
    if easy:
        drawn = [name for name in names if name in easy]
        model = scoped(prior_only(reading.prior_of(set(names) - easy))) + stand_ins(symbols, drawn)
        split = Split(draw_forward(reading, laws, drawn), model)
    return PriorDraws(prior_only(reading), NotForward(forward.span, forward.reason), split)


def prior_only(reading: Reading) -> Block:
    def add(statement: Observation | Prior) -> Block | None:
        if not isinstance(statement, Prior) or statement.span in reading.lowered.early:
            return None
        return (Increment(value_of(statement.term), span=statement.span),)

    def keep_rejections(statement: Stmt, context: Context) -> Block | None:
        if not isinstance(statement, CallStmt):
            return None
        return (Check(statement.call, span=statement.span),) if reading.cuts_prior(statement, context) else ()

    return standalone(reading.symbols, transform(keeping(reading.body, add), keep_rejections), ())


def check_free_of_outcomes(reading: Reading) -> None:
    symbols, flow = reading.symbols, reading.flow
    observed = reading.observed
    places: list[tuple[Span | None, set[str]]] = [
        (prior.span, flow.reach([prior, *conditions(context)])) for prior, context in reading.priors()
    ]
    for name in sorted(symbols.parameters):
        type = symbols.sized[name]
        places.append((symbols.spans[name], flow.reach(filter(None, (type.lower, type.upper)))))
    for span, read in places:
        if read & observed:
            raise Refusal(span, f"the prior here is computed from the outcome {min(read & observed)}")


def _check_proper(reading: Reading) -> None:
    """Refuse a parameter that is flat, in some cell, on an unbounded range."""
    symbols, flow = reading.symbols, reading.flow
    subjects = {id(prior): subjects_of(reading, prior.term) for prior, _ in reading.priors()}
    loose = flow.reach(
        node
        for prior, context in reading.priors()
        for node in (
            *conditions(context),
            *([prior] if not subjects[id(prior)] or _may_be_either(prior) else []),
        )
    )
    holding: dict[str | None, list[Stmt]] = defaultdict(list)  # the statements that hold each one's priors
    for statement in reading.body:
        cells = (cell for each in statements_in((statement,)) for cell in subjects.get(id(each), ()))
        for root in set(map(root_name, cells)):
            holding[root].append(statement)
    shared = Counter(root_name(each) for found in subjects.values() for each in found)
    flat: dict[str, Span | None] = {}
    for declaration in symbols.program.parameters:
        name = declaration.name
        if is_bounded(declaration.type) or name in loose:
            continue

        def indices(statement: Stmt, name: str = name) -> Indices | None:
            return next(
                (indices_of(e) for e in subjects.get(id(statement), ()) if root_name(e) == name), None
            )

        uses = uses_in(tuple(holding[name]), indices)
        if len(uses) in (0, shared[name]) and coverage(symbols, declaration.type.shape, uses) == Cover.GAP:
            flat[f"part of {name}" if uses else name] = declaration.span
    if flat:
        raise Refusal(next(iter(flat.values())), improper(list(flat)))


def _may_be_either(prior: Prior) -> bool:
    """Whether the variate has other cells in it than its subject, as `a - b` has."""
    variate, subject = (getattr(prior.term, each, None) for each in ("variate", "subject"))
    return variate != subject


def _check_angles(reading: Reading) -> None:
    symbols, priors = reading.symbols, [prior.term for prior, _ in reading.priors()]
    for term in priors:
        if isinstance(term, Density) and (family := term.builtin(symbols)) and family.periodic:
            name = root_name(term.subject or ZERO) or ""
            alone = sum(name in reading.flow.reach(each) for each in priors) == 1
            if alone and not is_bounded(symbols.sized[name]):
                reason = f"the prior of {name} repeats every turn, so it is improper; bound it to one turn"
                raise Refusal(symbols.spans[name], reason)
