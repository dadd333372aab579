"""Code that draws from a density with point masses, such as a zero-inflated or a hurdle model."""

from dataclasses import replace

from workflow.derive.products.laws import Laws
from workflow.derive.products.mixtures import BY_HAND, check_total, is_off
from workflow.derive.refusal import CANNOT_DRAW, Refusal, refuse_if
from workflow.derive.slicing import scoped
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import (
    ONE,
    ZERO,
    Block,
    Context,
    call,
    declared_in,
    expr,
    literal_value,
    replaced,
    statements_in,
    total,
    transform,
    written_in,
)
from workflow.derive.terms import Density, Term, terms_in, value_of
from workflow.language import (
    Assign,
    Binary,
    Expr,
    If,
    Increment,
    Name,
    Node,
    RowLiteral,
    Scope,
    SizedType,
    Span,
    Stmt,
    Unary,
    rewrite,
    walk,
)

_MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}


def draw_gated(laws: Laws, body: Block, density: Density, span: Span | None) -> Block:
    """`body` scores some single values of the density's subject apart, and all others with the density.

    Each value's probability is what the body adds for it. That holds if they and the rest add up to 1,
    which the code checks.
    """
    symbols, cell = laws.symbols, density.subject
    family = density.builtin(symbols)
    by_hand = Refusal(span, BY_HAND)
    if cell is None or family is None or written_in(body) - declared_in(body):
        raise by_hand
    from_zero = family.support[0] == "0" or literal_value(density.lower) in (0, 1)
    tests = {
        node: test
        for node in walk(_spelt_out(body, cell))
        if (test := _test(node, cell, from_zero, family.discrete))
    }
    points = list(dict.fromkeys(point for point, _ in tests.values()))
    if not (points or family.discrete) or (
        family.discrete
        and (points not in ([], [ZERO]) or family.support[0] != "0" or density.variate != cell)
    ):
        raise by_hand

    def where(value: Expr | None) -> Block:
        """The body for one of the points or, with None, for every other value."""
        answers = {
            node: ONE if (point == value) == is_equal else ZERO for node, (point, is_equal) in tests.items()
        }
        decided = _decided(rewrite(_spelt_out(body, cell), lambda each: answers.get(each, each)))
        return _unweighted(decided, density.weight, by_hand)

    rest = where(None)
    plain = replace(density, weight=None)
    if rest.count(plain) != 1 or cell in walk(each for each in rest if each != plain):
        raise by_hand
    remaining: Expr = ZERO
    if family.discrete and (literal_value(plain.lower) or 0) < 1:
        if plain.lower and literal_value(plain.lower) is None:
            raise by_hand
        remaining = call("log1m_exp", replace(plain, variate=ZERO).value())
        plain = replace(plain, lower=ONE)
    others = tuple(
        Increment(remaining) if isinstance(each, Density) and each.subject == cell else each for each in rest
    )

    if not (family.discrete or family.support[0] or plain.truncated or len(rest) > 1):
        # The point may stand for a whole tail, as in a tobit model that is written by hand.
        raise by_hand

    shares = []
    for point in points:
        log, code = _summed(
            symbols, "log_zero" if point == ZERO else "log_point", _at(where(point), cell, point)
        )
        shares.append((log, code[:1] + scoped(code[1:])))
    shares.append(_summed(symbols, "log_rest", others))
    logs = tuple(name for name, _ in shares)
    draw = laws.draw(plain)
    for at in reversed(range(len(points))):
        odds = expr("inv_logit(a - b)", a=logs[at], b=_log_sum(logs[at + 1 :]))
        draw = (If(call("bernoulli_rng", odds), (Assign(cell, "=", points[at]),), draw, span=span),)
    # With no point at all, the other terms can only be guessed to truncate the count at zero.
    check = (
        check_total(_log_sum(logs), span, "the probabilities in these branches")
        if points
        else refuse_if(is_off(logs[0]), span, BY_HAND, CANNOT_DRAW)
    )
    return (*(each for _, code in shares for each in code), check, *draw)


def _log_sum(logs: tuple[Expr, ...]) -> Expr:
    if len(logs) <= 2:
        return call("log_sum_exp", *logs) if len(logs) == 2 else logs[0]
    return call("log_sum_exp", RowLiteral(logs))


def _at(body: Block, cell: Expr, point: Expr) -> Block:
    return tuple(replaced(each, cell, point) for each in body)


def _spelt_out(body: Block, cell: Expr) -> Block:
    """`if (y[n])` as `if (y[n] != 0)`, and `!y[n]` as `y[n] == 0`."""

    def spell(node: Node) -> Node:
        if isinstance(node, If) and node.condition == cell:
            return replace(node, condition=Binary("!=", cell, ZERO))
        return Binary("==", cell, ZERO) if node == Unary("!", cell) else node

    return rewrite(body, spell)


def _test(node: Node, cell: Expr, from_zero: bool, discrete: bool) -> tuple[Expr, bool] | None:
    """The point that a comparison singles out, and whether it is true there."""
    if not isinstance(node, Binary) or node.op not in _MIRRORED or cell not in (node.left, node.right):
        return None
    op, other = (node.op, node.right) if node.left == cell else (_MIRRORED[node.op], node.left)
    if (value := literal_value(other)) is None:
        return None
    if op in ("==", "!="):
        return ZERO if value == 0 else other, op == "=="
    at_zero: dict[tuple[str, float], bool] = {(">", 0): False, ("<=", 0): True}
    at_zero |= {(">=", 1): False, ("<", 1): True} if discrete else {}
    return (ZERO, at_zero[op, value]) if from_zero and (op, value) in at_zero else None


def _decided(body: Block) -> Block:
    def change(statement: Stmt, _: Context) -> Block | None:
        if isinstance(statement, Scope):
            return _decided(statement.body)
        if isinstance(statement, If) and statement.condition in (ONE, Unary("!", ZERO)):
            return _decided(statement.then)
        if isinstance(statement, If) and statement.condition in (ZERO, Unary("!", ONE)):
            return _decided(statement.otherwise)
        return None

    return transform(body, change)


def _unweighted(body: Block, weight: Expr | None, otherwise: Refusal) -> Block:
    def change(statement: Stmt, _: Context) -> Block | None:
        if weight is None or not isinstance(statement, Density | Increment):
            return None
        if isinstance(statement, Density) and statement.weight == weight:
            return (replace(statement, weight=None),)
        match value_of(statement):
            case Binary("*", factor, value) if factor == weight:
                return (Increment(value, span=statement.span),)
        raise otherwise

    return transform(body, change)


def _summed(symbols: Symbols, name: str, body: Block) -> tuple[Expr, Block]:
    """A new local, and code that makes it the sum of the body's terms."""
    terms: list[Term] = [each for each in terms_in(body) if value_of(each) != ZERO]
    if all(isinstance(each, Density | Increment) for each in statements_in(body)):
        local = symbols.local(name, SizedType("real"), total(map(value_of, terms)))
        return Name(local.name), (local,)
    local = symbols.local(name, SizedType("real"), ZERO)

    def add(statement: Stmt, _: Context) -> Block | None:
        if not isinstance(statement, Density | Increment):
            return None
        return (Assign(Name(local.name), "+=", value_of(statement), span=statement.span),)

    return Name(local.name), (local, *transform(body, add))
