"""What was read from a program, what is derived from it, and what is not and why."""

from dataclasses import asdict, dataclass
from textwrap import fill
from typing import Any

from workflow.derive import Derivation, Derived, Forward, Refusal, one_joint_term
from workflow.language import Span
from workflow.steps.model import Model, as_model

WIDTH = 100
LONGEST_STATEMENT = 66


@dataclass(frozen=True)
class Product:
    """If it is not `derived`, `reason` says why, about that `file` and `line`."""

    derived: bool
    reason: str | None = None
    file: str | None = None
    line: int | None = None
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        place = f"line {self.line}: " if self.line else ""
        return " ".join(["yes." if self.derived else f"no; {place}{self.reason}.", *self.notes])


@dataclass(frozen=True)
class Statement:
    file: str
    line: int
    text: str
    role: str


@dataclass(frozen=True)
class OutcomeExplanation:
    name: str
    unit: str
    log_lik: Product
    replicates: Product


@dataclass(frozen=True, repr=False)
class Explanation:
    """`unread` says why the statements could not be sorted into likelihood and prior, if they could not.

    `rewrites` are the statements that NUTS runs in a faster form; the role of each says which.
    """

    name: str
    statements: tuple[Statement, ...]
    outcomes: tuple[OutcomeExplanation, ...]
    prior_draws: Product
    unread: Product | None
    rewrites: tuple[Statement, ...] = ()

    @property
    def ok(self) -> bool:
        """Whether every product is derived."""
        products = (product for each in self.outcomes for product in (each.log_lik, each.replicates))
        return self.prior_draws.derived and all(each.derived for each in products)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        rewrites = [_row(f"line {each.line}", f"{each.role}.") for each in self.rewrites]
        heading = ["\nRewritten for speed, if that is exact on the data"] if rewrites else []
        return "\n".join([self._derived(), *heading, *rewrites])

    def _derived(self) -> str:
        if self.unread:
            return f"{self.name}\n" + _row("derived", self.unread) + "\n  The program still samples."
        lines = [self.name]
        width = max((len(each.text) for each in self.statements), default=0)
        lines += [f"  line {each.line:<4}{each.text:<{width}}  {each.role}" for each in self.statements]
        for each in self.outcomes:
            lines += [f"\nOutcome {each.name}", _row("observation", f"{each.unit}.")]
            lines += [_row("log_lik", each.log_lik), _row("replicates", each.replicates)]
        if not self.outcomes:
            lines.append("\nThe program has no likelihood.")
        return "\n".join([*lines, "\nPrior", _row("draws", self.prior_draws)])


def _row(label: str, text: object) -> str:
    return fill(str(text), WIDTH, initial_indent=f"  {label:<13}", subsequent_indent=" " * 15)


def explain(model: Model) -> Explanation:
    """Each statement's role, the unit of observation, and for each product yes or the line and reason.

    It is read from the program's text. Each step also checks the derivation on the data before using it.
    """
    derivation = as_model(model).derivation
    roles: dict[Span, dict[str, None]] = {}
    for span, role in derivation.roles:
        if span:
            roles.setdefault(span, {})[role] = None

    def statement(span: Span, role: str) -> Statement:
        return Statement(span.file, span.line, _brief(model.source.text[span.start : span.end]), role)

    statements = tuple(
        statement(span, " and ".join(found))
        for span, found in sorted(roles.items(), key=lambda pair: pair[0].start)
    )
    outcomes = tuple(_outcome(each) for each in derivation.outcomes.values())
    unread = _refused(derivation.refusal) if derivation.refusal else None
    rewrites = tuple(
        statement(each.span, "; ".join(kind.value for kind in each.kinds))
        for each in (model.private.faster.rewrites if model.private.faster else ())
        if each.span
    )
    return Explanation(model.name, statements, outcomes, _prior(derivation), unread, rewrites)


def _brief(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_STATEMENT else line[: LONGEST_STATEMENT - 3] + "..."


def _refused(refusal: Refusal) -> Product:
    span = refusal.span
    return Product(False, refusal.reason, span.file if span else None, span.line if span else None)


def _outcome(derived: Derived) -> OutcomeExplanation:
    outcome, log_lik = derived.outcome, Product(True, notes=derived.log_lik_notes)
    if derived.log_lik.refusal:
        log_lik = _refused(derived.log_lik.refusal)
    elif derived.log_lik.conditionals:
        note = "It is one joint normal term, so LOO uses each element's exact density given the others."
        log_lik = Product(True, notes=(note, *log_lik.notes))
    elif outcome.joint:
        log_lik = _refused(one_joint_term(outcome))
    refused = derived.replicate if isinstance(derived.replicate, Refusal) else None
    replicates = _refused(refused) if refused else Product(True, notes=derived.replicate_notes)
    return OutcomeExplanation(outcome.name, derived.unit, log_lik, replicates)


def _prior(derivation: Derivation) -> Product:
    if isinstance(derivation.prior, Refusal):
        return _refused(derivation.prior)
    forward = derivation.prior.forward
    if isinstance(forward, Forward):
        how = ", rejecting draws that break a constraint" if forward.tries else ""
        return Product(True, notes=(f"They are drawn forward{how}.",))
    place = f"line {forward.span.line}: " if forward.span else ""
    return Product(
        True, notes=(f"They come from MCMC on the prior alone, if that converges ({place}{forward.reason}).",)
    )
