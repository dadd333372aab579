"""Building small trees, and going through statements together with what encloses them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from workflow.language import (
    Assign,
    Binary,
    Call,
    Declare,
    Expr,
    For,
    If,
    Index,
    Name,
    Node,
    Number,
    Projection,
    Span,
    Stmt,
    TupleLiteral,
    Unary,
    While,
    parse_expression,
    parse_statements,
    rewrite,
    substitute,
    to_stan,
    walk,
)
from workflow.language.limits import count_visit

Block = tuple[Stmt, ...]
# The statements that enclose a statement, outermost first.
Context = tuple[Stmt, ...]

ZERO, ONE = Number("0"), Number("1")


def expr(template: str, **parts: Expr) -> Expr:
    """Stan text with trees put in for its names. They go in as trees, so precedence cannot go wrong."""
    return substitute(parse_expression(template), parts)


def code(template: str, **parts: Expr) -> Block:
    """Statements, as `expr` makes an expression."""
    return substitute(parse_statements(template), parts)


def call(name: str, *args: Expr) -> Call:
    return Call(name, args)


def integer(value: int) -> Expr:
    return Number(str(value)) if value >= 0 else Unary("-", Number(str(-value)))


def literal_value(node: Expr | None) -> float | None:
    match node:
        case Number(text) if not text.endswith("i"):
            return float(text)
        case Unary("-", operand) if (value := literal_value(operand)) is not None:
            return -value
    return None


def cell(name: str, indices: Sequence[Expr]) -> Expr:
    return Index(Name(name), tuple(indices)) if indices else Name(name)


def total(terms: Iterable[Expr]) -> Expr:
    """The sum as a person writes it: `a - b`, not `a + -b`."""
    result: Expr | None = None
    for term in terms:
        if result is None:
            result = term
        elif isinstance(term, Unary) and term.op == "-":
            result = Binary("-", result, term.operand)
        else:
            result = Binary("+", result, term)
    return ZERO if result is None else result


def negated(node: Expr) -> Expr:
    return node.operand if isinstance(node, Unary) and node.op == "-" else Unary("-", node)


def linear(node: Expr) -> tuple[dict[Expr, int], int]:
    """An int expression as multiples of its other parts plus a constant."""
    parts: Counter[Expr] = Counter()
    constant = 0
    pending = [(node, 1)]
    while pending:
        match pending.pop():
            case (Binary("+" | "-" as op, left, right), sign):
                pending += [(right, sign if op == "+" else -sign), (left, sign)]
            case (Unary("-", operand), sign):
                pending.append((operand, -sign))
            case (Number(text), sign) if text.isdigit():
                constant += sign * int(text)
            case (other, sign):
                parts[other] += sign
    return {part: count for part, count in parts.items() if count}, constant


def arithmetic(template: str, **parts: Expr) -> Expr:
    """A sum of ints, with whatever cancels taken out."""
    multiples, constant = linear(expr(template, **parts))
    terms: list[Expr] = []
    for part, count in multiples.items():
        term = part if abs(count) == 1 else Binary("*", integer(abs(count)), part)
        terms.append(term if count > 0 else Unary("-", term))
    terms += [integer(constant)] if constant else []
    return total(sorted(terms, key=lambda term: isinstance(term, Unary)))


def difference(left: Expr, right: Expr) -> int | None:
    """`left - right`, if that is the same number whatever the data."""
    multiples, constant = linear(Binary("-", left, right))
    return None if multiples else constant


def nest(loops: Sequence[tuple[str, Expr]], body: Block, span: Span | None = None) -> Block:
    """`body` inside a loop from 1 for each (variable, size)."""
    for variable, size in reversed(loops):
        body = (For(variable, ONE, size, body, span=span),)
    return body


def _body_fields(statement: Stmt) -> tuple[str, ...]:
    count_visit()
    return ("then", "otherwise") if isinstance(statement, If) else ("body",) * hasattr(statement, "body")


def bodies(statement: Stmt) -> tuple[Block, ...]:
    return tuple(getattr(statement, field) for field in _body_fields(statement))


def with_bodies(statement: Stmt, change: Callable[[Block], Block]) -> Stmt:
    fields = _body_fields(statement)
    return replace(statement, **{f: change(getattr(statement, f)) for f in fields}) if fields else statement  # type: ignore[arg-type]


def situated(block: Block, context: Context = ()) -> Iterator[tuple[Stmt, Context]]:
    """Every statement, in the order written, with the statements that enclose it."""
    for statement in block:
        yield statement, context
        for body in bodies(statement):
            yield from situated(body, (*context, statement))


def statements_in(block: Block) -> Iterator[Stmt]:
    return (statement for statement, _ in situated(block))


def transform(block: Block, change: Callable[[Stmt, Context], Block | None], context: Context = ()) -> Block:
    """Replace each statement for which `change` gives a block, and look inside the others."""
    result: list[Stmt] = []
    for statement in block:
        changed = change(statement, context)
        inside = (*context, statement)
        if changed is None:
            changed = (with_bodies(statement, lambda body: transform(body, change, inside)),)  # noqa: B023
        result += changed
    return tuple(result)


def each_block(block: Block, change: Callable[[Block], Block]) -> Block:
    """Apply `change` to every list of statements, the innermost first."""
    return change(tuple(with_bodies(each, lambda body: each_block(body, change)) for each in block))


def own_parts(statement: Stmt) -> Stmt:
    """The statement without the statements inside it."""
    return with_bodies(statement, lambda _: ())


def loops_in(context: Context) -> list[For | While]:
    return [each for each in context if isinstance(each, For | While)]


def root_name(node: Expr) -> str | None:
    while isinstance(node, Index | Projection):
        node = node.base
    return node.name if isinstance(node, Name) else None


def indices_of(node: Expr) -> tuple[Expr, ...]:
    return node.indices if isinstance(node, Index) else ()


def replaced[N: Node](node: N, old: Expr, new: Expr) -> N:
    return rewrite(node, lambda each: new if each == old else each)


def at_line(block: Block, span: Span | None) -> Block:
    """The statements, all said to stand at one place."""
    return rewrite(block, lambda each: replace(each, span=span) if isinstance(each, Stmt) else each)


def written_by(statement: Stmt) -> set[str]:
    """The variables that this statement itself gives a value."""
    match statement:
        case Declare(_, name, value) if value is not None:
            return {name}
        case For(variable):
            return {variable}
        case Assign(target):
            targets = [target]
            while any(isinstance(each, TupleLiteral) for each in targets):
                targets = [part for each in targets for part in getattr(each, "items", (each,))]
            return set(filter(None, map(root_name, targets)))
    return set()


def set_up_by(statement: Stmt) -> set[str]:
    """The variables that this statement itself declares or gives a value."""
    return {statement.name} if isinstance(statement, Declare) else written_by(statement)


def written_in(block: Block) -> set[str]:
    return {name for statement in statements_in(block) for name in written_by(statement)}


def declared_in(block: Block) -> set[str]:
    return {
        each.name if isinstance(each, Declare) else each.variable
        for each in statements_in(block)
        if isinstance(each, Declare | For)
    }


def in_order(needs: Mapping[str, Collection[str]]) -> list[list[str]]:
    """The names, each after all that it needs. Those that need each other stand together."""
    direct = {name: set(needed) & needs.keys() for name, needed in needs.items()}
    reach: dict[str, set[str]] = {}
    for name in needs:
        found, pending = set(direct[name]), list(direct[name])
        while pending:
            via = pending.pop()
            if via in reach:
                found |= reach[via]
            else:
                pending += direct[via] - found
                found |= direct[via]
        reach[name] = found
    position = {name: at for at, name in enumerate(needs)}
    result: list[list[str]] = []
    placed: set[str] = set()

    def place(name: str) -> None:
        if name not in placed:
            group = {name, *(each for each in reach[name] if name in reach[each])}
            for needed in sorted(reach[name] - group - placed, key=position.__getitem__):
                place(needed)
            result.append(sorted(group, key=position.__getitem__))
            placed.update(group)

    for name in needs:
        place(name)
    return result


def calls_in(node: Node | Iterable[Node]) -> Iterator[Call]:
    return (each for each in walk(node) if isinstance(each, Call))


def renamed[N: Node](block: tuple[N, ...], names: dict[str, str]) -> tuple[N, ...]:
    """Rename variables where they are declared as well as where they are used."""

    def rename(node: Node) -> Node:
        if isinstance(node, Name | Declare) and node.name in names:
            return replace(node, name=names[node.name])
        if isinstance(node, For) and node.variable in names:
            return replace(node, variable=names[node.variable])
        return node

    return rewrite(block, rename)


def stem(name: str) -> str:
    """A variable's name without the `@` mark that makes a local unique."""
    return name.partition("@")[0]


def shown(node: Expr) -> str:
    """An expression for a message, in the user's own names."""
    return to_stan(rewrite(node, lambda each: Name(stem(each.name)) if isinstance(each, Name) else each))
