"""Everything that is derived from one program. Each product is decided on its own."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from workflow.derive.flow import Flow
from workflow.derive.lower import lower
from workflow.derive.lower.normalise import normalise
from workflow.derive.notes import log_lik_notes, replicate_notes, unit_of
from workflow.derive.products.forward import Forward
from workflow.derive.products.laws import Laws
from workflow.derive.products.log_lik import LogLik, log_lik
from workflow.derive.products.masked import Masked, masked_model
from workflow.derive.products.normalised import unknown_constants
from workflow.derive.products.prior import LogPrior, PriorDraws, log_prior, prior_draws
from workflow.derive.products.replicates import Replicate, replicates
from workflow.derive.products.section import Section, copy_of
from workflow.derive.refusal import Refusal, attempt
from workflow.derive.roles import Outcome, Reading, read
from workflow.derive.symbols import DATA, TRANSFORMED_DATA, Symbols, unconstrained
from workflow.derive.syntax import calls_in
from workflow.derive.terms import Density, terms_in
from workflow.errors import WorkflowError
from workflow.language import Call, Declare, Function, Name, Program, Span, Stmt, Tilde, names_in, walk


@dataclass(frozen=True)
class Derived:
    """The products for one outcome. `value` outputs the outcome, if it is transformed data."""

    outcome: Outcome
    unit: str
    log_lik: LogLik
    log_lik_notes: tuple[str, ...]
    replicate: Replicate | Refusal
    replicate_notes: tuple[str, ...]
    value: Section


@dataclass(frozen=True)
class Derivation:
    """With a `refusal`, the program's terms could not be sorted, and there are no products at all."""

    symbols: Symbols
    prior: PriorDraws | Refusal
    masked: Masked | Refusal
    unknown_constants: Refusal | None
    refusal: Refusal | None = None
    reading: Reading | None = None
    outcomes: dict[str, Derived] = field(default_factory=dict)
    log_prior: LogPrior | None = None
    functions: tuple[Function, ...] = ()

    @property
    def program(self) -> Program:
        return self.symbols.program

    @property
    def roles(self) -> tuple[tuple[Span | None, str], ...]:
        return self.reading.roles if self.reading else ()

    @cached_property
    def optional_outcomes(self) -> set[str]:
        """The outcomes whose observed values no simulation needs."""
        program, optional = self.program, set[str]()
        if self.reading is None:
            return optional
        checked = names_in(each.type for each in program.data + program.parameters)
        design = self._flow.reach(size for each in program.parameters for size in each.type.shape)
        for name, each in self.outcomes.items():
            simulated = isinstance(each.replicate, Replicate) and not each.replicate.needs_observed
            unread = isinstance(each.replicate, Refusal) and name not in self.symbols.sizes()
            if (
                self.symbols.blocks.get(name) == DATA
                and (simulated or unread)
                and name not in checked | design
            ):
                optional.add(name)
        return optional

    @cached_property
    def outcome_sources(self) -> set[str]:
        """The data that serve only to compute outcomes in transformed data."""
        if self.reading is None:
            return set()
        computed = [name for name in self.outcomes if self.symbols.blocks.get(name) == TRANSFORMED_DATA]
        observations = (each for name in self.outcomes for each, _ in self.reading.observations(name))
        needed = Flow(self.reading.body, fixed=computed).reach(observations)
        starts = any(getattr(self.outcomes[name].replicate, "needs_observed", False) for name in computed)
        return set() if starts else self.reading.observed & self.symbols.names_of(DATA) - needed

    @cached_property
    def ordinal_counts(self) -> set[str]:
        """The names that bound the outcomes of ordinal regressions."""
        names = (
            each.family if isinstance(each, Tilde) else each.name
            for each in walk(self.program)
            if isinstance(each, Tilde | Call)
        )
        if not any(name.startswith("ordered_") for name in names):
            return set()
        uppers = (self.symbols.sized[name].upper for name in self.outcomes if name in self.symbols.sized)
        return names_in(filter(None, uppers))

    def functions_for(self, code: Sequence[Stmt]) -> tuple[Function, ...]:
        """The generated functions that some code calls."""
        called = {each.name for each in calls_in(code)}
        return tuple(each for each in self.functions if each.name in called)

    def depends_on_outcomes(self, name: str) -> bool:
        """For a transformed parameter, or one of the user's generated quantities."""
        return self.reading is None or bool(self._flow.reach(Name(name)) & self.reading.observed)

    @cached_property
    def _flow(self) -> Flow:
        own = self.program.generated_quantities
        for each in own:
            if isinstance(each, Declare):
                self.symbols.record(each)
        assert self.reading
        return Flow(self.reading.lowered.body + normalise(self.symbols, own, {}, top=True))


def underived(program: Program, refusal: Refusal) -> Derivation:
    return Derivation(Symbols(program), refusal, refusal, refusal, refusal)


def one_joint_term(outcome: Outcome) -> Refusal:
    return Refusal(
        outcome.span, f"the likelihood of {outcome.name} is one joint term, which has no pointwise parts"
    )


def derive(program: Program, observed: Sequence[str] | None = None) -> Derivation:
    """`observed` names the outcomes, where the program's text leaves them open."""
    symbols = Symbols(program)
    for name in observed or ():
        if not symbols.is_data(name):
            names = ", ".join(filter(symbols.is_data, symbols.blocks)) or "it has none"
            raise WorkflowError(f"observed names {name}, which is not among the program's data ({names}).")

    # With the user's functions opened there is more to see; closed, their own `_rng` can be used.
    attempts = [attempt(lambda: read(lower(symbols, observed, open_functions=False), observed))]
    if program.functions:
        known = (
            [e.name for e in attempts[0].outcomes.values() if e.recorded]
            if isinstance(attempts[0], Reading)
            else []
        )
        attempts.insert(
            0, attempt(lambda: read(lower(symbols, observed, open_functions=True), observed, known))
        )
    readings = [each for each in attempts if isinstance(each, Reading)]
    if not readings:
        assert isinstance(attempts[0], Refusal)
        return underived(program, attempts[0])
    readings = [each for each in readings if each.outcomes.keys() == readings[0].outcomes.keys()]
    main = readings[-1] if _scores_single_values(readings[-1]) else readings[0]

    laws = Laws(symbols)
    replicate_names = {name: symbols.fresh(f"{name}_ppc") for name in main.outcomes}
    found = [replicates(each, laws, replicate_names) for each in readings]
    best = max(
        range(len(found)), key=lambda at: sum(isinstance(each, Replicate) for each in found[at].values())
    )
    # A refusal is the closed reading's, which can ask for an `_rng`.
    refused = {name: each for name, each in found[-1].items() if isinstance(each, Refusal)}
    drawn = {
        name: refused.get(name, each) if isinstance(each, Refusal) else each
        for name, each in found[best].items()
    }
    outcomes = {name: _derived(name, main, readings[best], drawn[name]) for name in main.outcomes}
    priors = [attempt(partial(prior_draws, each, laws)) for each in readings]
    forward = (each for each in priors if isinstance(each, PriorDraws) and isinstance(each.forward, Forward))
    prior = priors[0] if isinstance(priors[0], Refusal) else next(forward, priors[0])
    return Derivation(
        symbols,
        prior,
        attempt(lambda: masked_model(main, [each.log_lik for each in outcomes.values()])),
        unknown_constants(readings[0], found[0]),
        reading=main,
        outcomes=outcomes,
        log_prior=log_prior(main),
        functions=tuple(laws.truncated.functions.values()),
    )


def _scores_single_values(reading: Reading) -> bool:
    """Whether every user function in the likelihood is a density of one number, and so needs no opening."""
    symbols = reading.symbols
    terms = [
        term
        for name in reading.outcomes
        for each, _ in reading.observations(name)
        for term in terms_in(each.body)
    ]
    return all(
        isinstance(term, Density) and symbols.rank(term.variate) == 0 and term.subject
        for term in terms
        if (isinstance(term, Density) and term.builtin(symbols) is None)
        or (not isinstance(term, Density) and any(symbols.function(e.name, e.args) for e in calls_in(term)))
    )


def _derived(name: str, reading: Reading, drawn_from: Reading, replicate: Replicate | Refusal) -> Derived:
    symbols, outcome = reading.symbols, reading.outcomes[name]
    variable = "log_lik" if len(reading.outcomes) == 1 else f"log_lik_{name}"
    computed = symbols.blocks.get(name) == TRANSFORMED_DATA
    return Derived(
        outcome,
        unit_of(reading, outcome),
        log_lik(reading, outcome, variable),
        tuple(log_lik_notes(reading, outcome, isinstance(replicate, Replicate))),
        replicate,
        tuple(replicate_notes(drawn_from, drawn_from.outcomes[name])),
        copy_of(symbols, name, unconstrained(symbols.sized[name])) if computed else Section(),
    )
