"""An increment as terms, each a scalar that is added once for each row of its loops."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from workflow.derive.elements import shape
from workflow.derive.families import FAMILIES, Family
from workflow.derive.faster.reading import Place
from workflow.derive.faster.scalars import Over, free_names, is_counter, is_data
from workflow.derive.faster.values import cell_of
from workflow.derive.faster.vectors import family_of
from workflow.derive.lower.summands import summands
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import ONE, Context, call, calls_in, expr, loops_in, replaced, total
from workflow.language import INT, REAL, Call, Conditional, Expr, For, If, Increment, Name, Tilde, Unary, walk

# Each choice by the data doubles the code.
MOST_CHOICES = 2


class Written(Enum):
    BY_ROW = auto()
    VECTORISED = auto()
    AS_GLM = auto()


@dataclass(frozen=True)
class Term:
    """Unless it was `written` by row, the last loop of the context counts the elements of one call."""

    context: Context
    value: Expr
    written: Written = Written.BY_ROW

    @property
    def rows(self) -> list[str]:
        return [each.variable for each in self.context if isinstance(each, For)]


def terms_of(symbols: Symbols, statement: Tilde | Increment, place: Place) -> list[Term] | None:
    value = _increment(symbols, statement, place) if isinstance(statement, Tilde) else statement.value
    if value is None or symbols.type_of(value) != REAL:
        return None
    if any(each.name.endswith("_lp") for each in calls_in(value)):
        return None
    terms: list[Term] = []
    rest: list[Expr] = []
    for each in summands(value, lambda _: False):
        if not each.negative and (events := _events(symbols, each.node, place)):
            terms.append(events)
        elif resolved := place.resolve(each.value):
            rest.append(resolved)
        else:
            return None
    terms += [Term(place.context, total(rest))] if rest else []
    return [each for term in terms for each in _by_choice(symbols, term, MOST_CHOICES)]


def _increment(symbols: Symbols, tilde: Tilde, place: Place) -> Expr | None:
    """What a `~` statement adds."""
    family, operands = FAMILIES.get(tilde.family), (tilde.variate, *tilde.args)
    own = [end for end in ("pdf", "pmf") if symbols.function(f"{tilde.family}_l{end}", operands)]
    if not own and not family:
        return None
    end = own[0] if own else "pmf" if family and family.discrete else "pdf"
    density = Call(f"{tilde.family}_lu{end}", operands)
    lower, upper = tilde.lower, tilde.upper
    if not (lower or upper):
        return density
    # Data outside bounds that are data have no density anywhere, which the check on the data will see.
    tested = [place.resolve(each) for each in (tilde.variate, lower, upper) if each]
    if own or any(map(symbols.rank, operands)) or not all(e and is_data(symbols, e) for e in tested):
        return None
    if lower and end == "pmf":
        lower = expr("a - 1", a=lower)

    def tail(suffix: str, at: Expr) -> Expr:
        return call(f"{tilde.family}_{suffix}", at, *tilde.args)

    if lower and upper:
        mass: Expr = call("log_diff_exp", tail("lcdf", upper), tail("lcdf", lower))
    else:
        mass = tail("lccdf", lower) if lower else tail("lcdf", upper or ONE)
    return total([density, Unary("-", mass)])


def ranks_in(family: Family) -> tuple[int, ...]:
    return (family.event_rank, *family.ranks)


def _events(symbols: Symbols, node: Expr, place: Place) -> Term | None:
    """A built-in density as a term for each single event, less the constants that Stan can leave out."""
    family, suffix = family_of(symbols, node) or (None, "")
    if not (family and isinstance(node, Call)) or len(node.args) != len(ranks_in(family)):
        return None
    operands, context = list(node.args), place.context
    many = [at for at, rank in enumerate(ranks_in(family)) if symbols.rank(operands[at]) > rank]
    if many:
        sizes = (place.resolve(shape(symbols, operands[at])[0]) for at in many)
        if not (size := next((each for each in sizes if each and is_data(symbols, each)), None)):
            return None
        counter = symbols.counter()
        context = (*context, For(counter, ONE, size, ()))
        for at in many:
            if not (cell := cell_of(symbols, operands[at], (Name(counter),))):
                return None
            operands[at] = cell
    written = Written.VECTORISED if many else Written.BY_ROW
    if many and family.name.endswith("_glm") and not loops_in(place.context):
        written = Written.AS_GLM
    if family.name.endswith("_glm") and family.ranks[-1] < 2:
        family, args = family.plain(tuple(operands[1:]))
        operands[1:] = args
    if suffix not in ("lcdf", "lccdf"):
        suffix = "lupmf" if family.discrete else "lupdf"
    event = place.resolve(call(f"{family.name}_{suffix}", *operands))
    return Term(context, event, written) if event else None


def _by_choice(symbols: Symbols, term: Term, most: int) -> Iterator[Term]:
    """The rows for which a condition on the data holds, and the others."""

    def splits(node: Conditional) -> bool:
        counters = {name for name in free_names(node.condition) if is_counter(symbols, name)}
        is_plain = not any(isinstance(each, Over) for each in walk(node.condition))
        is_real = symbols.type_of(node.then) != INT and symbols.type_of(node.otherwise) != INT
        is_by_row = bool(counters) and counters <= set(term.rows)
        decided = is_data(symbols, node.condition) and not is_data(symbols, node)
        return is_plain and is_real and is_by_row and decided

    choice = next((each for each in walk(term.value) if isinstance(each, Conditional)), None)
    if not (most and choice and splits(choice)):
        yield term
        return
    for test, arm in ((choice.condition, choice.then), (Unary("!", choice.condition), choice.otherwise)):
        chosen = replace(term, context=(*term.context, If(test, ())), value=replaced(term.value, choice, arm))
        yield from _by_choice(symbols, chosen, most - 1)
