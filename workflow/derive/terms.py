"""The statements that lowering and role finding add to the tree."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from workflow.derive.families import FAMILIES, Family
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import Block, arithmetic, call, calls_in, statements_in
from workflow.language import Binary, Call, Expr, If, Increment, Node, RowLiteral, Stmt, Unary

DENSITY_FORMS = ("lpdf", "lpmf")
CDF_FORMS = ("lcdf", "lccdf")


@dataclass(frozen=True)
class Density(Stmt):
    """Adds `weight * family_form(variate | args)`, less the log mass between `lower` and `upper`.

    With a cdf form it is a censored observation, which with `since` lies between that and the variate.
    `subject` is the cell of data or of a parameter that the variate can be solved for.
    """

    family: str
    form: str
    variate: Expr
    args: tuple[Expr, ...]
    lower: Expr | None = None
    upper: Expr | None = None
    weight: Expr | None = None
    since: Expr | None = None
    subject: Expr | None = None

    @property
    def truncated(self) -> bool:
        return self.lower is not None or self.upper is not None

    @property
    def censored(self) -> bool:
        return self.form in CDF_FORMS

    def at(self, form: str, point: Expr) -> Call:
        return call(f"{self.family}_{form}", point, *self.args)

    def value(self) -> Expr:
        result: Expr = self.at(self.form, self.variate)
        if self.since:
            result = call("log_diff_exp", result, self.at(self.form, self.since))
        if self.truncated:
            result = Binary("-", result, self._log_mass())
        return result if self.weight is None else Binary("*", self.weight, result)

    def _log_mass(self) -> Expr:
        # A count's lower bound is inside the support, and its cdf there would leave it out.
        below = arithmetic("L - 1", L=self.lower) if self.lower and self.form == "lpmf" else self.lower
        if below and self.upper:
            return call("log_diff_exp", self.at("lcdf", self.upper), self.at("lcdf", below))
        if below:
            return self.at("lccdf", below)
        assert self.upper
        return self.at("lcdf", self.upper)

    def builtin(self, symbols: Symbols) -> Family | None:
        if symbols.function(f"{self.family}_{self.form}", (self.variate, *self.args)):
            return None
        return FAMILIES.get(self.family)


Term = Density | Increment


@dataclass(frozen=True)
class Observation(Stmt):
    """Statements whose terms together are one entry of `log_lik`.

    `cell` leads to the part of the outcome that they score; None means one new entry each time they run.
    `jacobian` brings the entry from the scale that is modelled back to the outcome's own.
    """

    outcome: str
    cell: tuple[Expr, ...] | None
    body: Block
    jacobian: Expr | None = None


@dataclass(frozen=True)
class Mask(If):
    """A branch that passes over some cells of an outcome by their own value, as a code for "missing" does."""


@dataclass(frozen=True)
class Prior(Stmt):
    """A term that is no part of the likelihood."""

    term: Term


def value_of(term: Term) -> Expr:
    return term.value() if isinstance(term, Density) else term.value


def terms_in(block: Block) -> Iterator[Term]:
    """The terms of a block, less those already marked as priors."""
    return (each for each in statements_in(block) if isinstance(each, Density | Increment))


def as_density(node: Node) -> Density | None:
    """A call of a log density or log cdf, or the log difference of two cdfs of one law, as a term."""
    if not isinstance(node, Call) or not node.args:
        return None
    if node.name == "log_diff_exp":
        upper, lower = (as_density(each) for each in node.args)
        if upper and lower and upper.form == lower.form == "lcdf" and same_law(upper, lower):
            return None if upper.since or lower.since else replace(upper, since=lower.variate)
    family, _, form = node.name.rpartition("_")
    if form in DENSITY_FORMS + CDF_FORMS:
        return Density(family, form, node.args[0], node.args[1:], span=node.span)
    return None


def same_law(one: Density, other: Density) -> bool:
    return (one.family, one.args) == (other.family, other.args)


def densities_in(node: Node | Iterable[Node]) -> list[Density]:
    return [density for each in calls_in(node) if (density := as_density(each))]


def packed_cells(subject: Expr) -> tuple[Expr, ...] | None:
    row = subject.operand if isinstance(subject, Unary) else subject
    return row.items if isinstance(row, RowLiteral) else None
