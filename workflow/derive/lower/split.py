"""Splitting `~` and `target +=` into densities, and joining each with the mass that truncates it by hand."""

from dataclasses import replace

from workflow.derive.elements import element, listed_positions, shape
from workflow.derive.families import FAMILIES
from workflow.derive.lower.events import event_count
from workflow.derive.lower.summands import Summand, summands
from workflow.derive.refusal import Refusal
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import (
    ONE,
    Block,
    Context,
    arithmetic,
    call,
    calls_in,
    declared_in,
    difference,
    each_block,
    root_name,
    total,
    transform,
    written_in,
)
from workflow.derive.terms import Density, as_density, densities_in, same_law
from workflow.language import (
    Binary,
    Call,
    CallStmt,
    Conditional,
    Declare,
    Expr,
    For,
    If,
    Increment,
    Name,
    Node,
    Number,
    Scope,
    Span,
    Stmt,
    String,
    Tilde,
    names_in,
    rewrite,
)


def split(symbols: Symbols, body: Block) -> Block:
    def change(statement: Stmt, _: Context) -> Block | None:
        if isinstance(statement, Tilde):
            return (_from_tilde(symbols, statement),)
        if isinstance(statement, Increment):
            if any(each.name == "map_rect" for each in calls_in(statement)):
                raise Refusal(statement.span, "map_rect packs its data out of sight; use reduce_sum")
            return _added(symbols, statement.value, statement.span)
        return None

    return each_block(transform(body, change), lambda block: fold_truncations(symbols, block))


def _from_tilde(symbols: Symbols, tilde: Tilde) -> Density:
    operands = (tilde.variate, *tilde.args)
    if symbols.function(f"{tilde.family}_lpmf", operands):
        discrete = True
    elif symbols.function(f"{tilde.family}_lpdf", operands):
        discrete = False
    elif tilde.family in FAMILIES:
        discrete = FAMILIES[tilde.family].discrete
    else:
        raise Refusal(tilde.span, f"the distribution {tilde.family} is not one that we know")
    form = "lpmf" if discrete else "lpdf"
    return Density(tilde.family, form, tilde.variate, tilde.args, tilde.lower, tilde.upper, span=tilde.span)


def _added(symbols: Symbols, value: Expr, span: Span | None) -> Block:
    if value == call("negative_infinity"):
        return (CallStmt(call("reject", String("the density is zero here")), span=span),)
    if symbols.rank(value):
        return _each_element(symbols, Summand(value), span)

    def wanted(node: Expr) -> bool:
        return as_density(node) is not None or _summed(symbols, node) is not None or _is_choice(node)

    terms: list[Stmt] = []
    by_hand = []
    for summand in summands(rewrite(value, lambda each: _as_log_cdf(symbols, each)), wanted):
        density = as_density(summand.node)
        if density and not summand.negative:
            weight = None if summand.weight == ONE else summand.weight
            terms.append(replace(density, weight=weight, span=span))
        elif density:
            terms.append(Increment(summand.value, span=span))
        elif container := _summed(symbols, summand.node):
            terms += _each_element(symbols, replace(summand, node=container), span)
        elif isinstance(choice := summand.node, Conditional) and _is_choice(choice):
            then, otherwise = (
                _added(symbols, summand.of(arm), span) for arm in (choice.then, choice.otherwise)
            )
            terms.append(If(choice.condition, then, otherwise, span=span))
        elif _is_many_mixtures(symbols, summand.node):
            terms += _each_mixture(symbols, summand, span)
        else:
            by_hand.append(summand.value)
    return (*terms, *([Increment(total(by_hand), span=span)] if by_hand else []))


def _is_choice(node: Expr) -> bool:
    return isinstance(node, Conditional) and bool(densities_in([node.then, node.otherwise]))


def _as_log_cdf(symbols: Symbols, node: Node) -> Node:
    """`log(F_cdf(U | ...) - F_cdf(L | ...))` and its kin, in the spelling that shows a truncation."""

    def logged(cdf: Expr, form: str = "lcdf") -> Call | None:
        if not isinstance(cdf, Call) or not cdf.name.endswith("_cdf") or any(map(symbols.rank, cdf.args)):
            return None
        family = FAMILIES.get(cdf.name.removesuffix("_cdf"))
        return Call(f"{family.name}_{form}", cdf.args) if family and family.has_cdf else None

    match node:
        case Call("log1m", (cdf,)) | Call("log", (Binary("-", Number("1"), cdf),)):
            return logged(cdf, "lccdf") or node
        case Call("log", (Binary("-", upper, lower),)) if (high := logged(upper)) and (low := logged(lower)):
            return Call("log_diff_exp", (high, low))
        case Call("log", (cdf,)):
            return logged(cdf) or node
    return node


def _summed(symbols: Symbols, node: Expr) -> Expr | None:
    """The container whose elements a scalar adds up."""
    match node:
        case Call("sum", (container,)):
            return container
        case Call("dot_product", (left, right)) if symbols.type_of(left) == symbols.type_of(right):
            return None if symbols.type_of(left).dims else Binary(".*", left, right)
    return None


def _each_element(symbols: Symbols, summand: Summand, span: Span | None) -> Block:
    temporaries: list[Declare] = []

    def at(position: Expr) -> Block:
        picked = element(symbols, summand.node, position, temporaries, "terms")
        return _added(symbols, summand.of(Call("sum", (picked,)) if symbols.rank(picked) else picked), span)

    if positions := listed_positions(symbols, summand.node):
        terms = sum(map(at, positions), ())
    else:
        counter = symbols.counter()
        terms = (For(counter, ONE, shape(symbols, summand.node)[0], at(Name(counter)), span=span),)
    return (Scope((*temporaries, *terms), span=span),) if temporaries else terms


def _is_many_mixtures(symbols: Symbols, node: Expr) -> bool:
    return isinstance(node, Call) and node.name == "log_mix" and symbols.rank(node.args[-1]) == 2


def _each_mixture(symbols: Symbols, summand: Summand, span: Span | None) -> Block:
    assert isinstance(summand.node, Call)
    weights, rows = summand.node.args
    counter = symbols.counter()
    temporaries: list[Declare] = []
    mixture = Call("log_mix", (weights, element(symbols, rows, Name(counter), temporaries)))
    term = Increment(summand.of(mixture), span=span)
    return (*temporaries, For(counter, ONE, shape(symbols, rows)[0], (term,), span=span))


def fold_truncations(symbols: Symbols, block: Block) -> Block:
    for correction in block:
        if not isinstance(correction, Increment):
            continue
        parts = list(summands(correction.value, lambda node: as_density(node) is not None))
        mass = as_density(parts[0].node)
        if len(parts) > 1 or not parts[0].negative or mass is None or not mass.censored:
            continue
        at = next(position for position, each in enumerate(block) if each is correction)
        for position in sorted(range(len(block)), key=lambda each: (abs(each - at), each)):
            between = block[min(at, position) : max(at, position) + 1]
            folded = _truncated(symbols, block[position], mass, parts[0].weight or ONE)
            if folded and not names_in(correction) & (written_in(between) | declared_in(between)):
                block = tuple(folded if i == position else e for i, e in enumerate(block) if i != at)
                break
    return block


def _truncated(symbols: Symbols, statement: Stmt, mass: Density, times: Expr) -> Stmt | None:
    """The statement with its density truncated, if subtracting `times * mass` does just that."""
    if isinstance(statement, For) and difference(_trips(statement), times) == 0:
        for position, inner in enumerate(statement.body):
            if isinstance(inner, Density) and (folded := _truncated(symbols, inner, mass, ONE)):
                return replace(
                    statement, body=(*statement.body[:position], folded, *statement.body[position + 1 :])
                )
    if not isinstance(statement, Density) or statement.truncated:
        return None
    if statement.censored and (statement.family not in FAMILIES or FAMILIES[statement.family].discrete):
        return None
    if (
        (family := statement.builtin(symbols))
        and family.name != mass.family
        and not family.name.endswith("_glm")
    ):
        plain, args = family.plain(statement.args)
        statement = replace(statement, family=plain.name, args=args)
    if not same_law(statement, mass):
        return None
    count, masses = event_count(symbols, statement), event_count(symbols, mass)
    if count is None or masses is not None:
        matches = (count is None) == (masses is None) and times == (statement.weight or ONE)
    else:
        matches = statement.weight is None and difference(count, times) == 0
    lower, upper = (mass.variate, None) if mass.form == "lccdf" else (mass.since, mass.variate)
    if lower and statement.form == "lpmf":
        lower = arithmetic("L + 1", L=lower)
    if root_name(statement.variate) in symbols.parameters:
        # Nothing but its declaration keeps a parameter inside the interval.
        declared = symbols.sized[root_name(statement.variate) or ""]
        matches = matches and (declared.lower, declared.upper) == (lower, upper)
    return replace(statement, lower=lower, upper=upper) if matches else None


def _trips(loop: For) -> Expr:
    return arithmetic("last - first + 1", first=loop.lower, last=loop.upper)
