"""A syntax tree to Stan text, in the style of stanc's formatter."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from workflow.errors import InternalError
from workflow.language import nodes as n
from workflow.language.nodes import Expr, Span
from workflow.language.syntax import (
    ATOM,
    BINARY_PRECEDENCE,
    BLOCKS,
    CONDITIONAL,
    OR,
    POWER,
    PREFIX,
    PROBABILITY_SUFFIXES,
    SUM,
    TRANSPOSE,
)
from workflow.language.wrapping import wrap


class _Line(NamedTuple):
    """A line before it is indented and wrapped."""

    depth: int
    text: str
    span: Span | None


def to_stan(node: n.Node | n.Type | Sequence[n.Stmt | n.Function], indent: int = 0) -> str:
    """Stan text. Statements and functions are indented by `indent` levels of two spaces.

    Only a whole program ends with a newline. An expression or a type is always one line.
    """
    match node:
        case n.Program():
            return render(node)[0]
        case Expr():
            return _expr(node)
        case n.SizedType():
            return _sized_type(node)
        case n.Type():
            return _type(node)
        case n.Argument():
            return _argument(node)
    lines = _statements([node] if isinstance(node, n.Node) else node, indent, None)
    return "\n".join(text for text, _ in _lay_out(lines))


def render(program: n.Program) -> tuple[str, list[Span | None]]:
    """The program's text, and for each of its lines the span of the statement that is printed there.

    A statement without a span takes that of the statement round it.
    """
    lines = list(_lay_out(_blocks(program)))
    return "".join(text + "\n" for text, _ in lines), [span for _, span in lines]


def _lay_out(lines: Iterable[_Line]) -> Iterator[tuple[str, Span | None]]:
    for depth, text, span in lines:
        margin = "  " * depth
        for part in [margin + text] if text.startswith("//") else wrap(text, margin):
            yield part, span


def _blocks(program: n.Program) -> Iterator[_Line]:
    for name in BLOCKS:
        if body := getattr(program, name):
            yield from _braced(name.replace("_", " "), body, 0, None)


# Statements


def _braced(head: str, body: Sequence[n.Node], depth: int, span: Span | None) -> Iterator[_Line]:
    yield _Line(depth, f"{head} {{".lstrip(), span)
    yield from _statements(body, depth + 1, span)
    yield _Line(depth, "}", span)


def _statements(body: Sequence[n.Node], depth: int, enclosing: Span | None) -> Iterator[_Line]:
    for node in body:
        span = node.span or enclosing
        match node:
            case n.If():
                yield from _branches(node, depth, span)
            case n.For(variable, lower, upper, inner):
                head = f"for ({variable} in {_expr(lower, OR)} : {_expr(upper, OR)})"
                yield from _braced(head, inner, depth, span)
            case n.ForEach(variable, container, inner):
                yield from _braced(f"for ({variable} in {_expr(container)})", inner, depth, span)
            case n.While(condition, inner):
                yield from _braced(f"while ({_expr(condition)})", inner, depth, span)
            case n.Scope(inner, profile):
                yield from _braced("" if profile is None else f'profile("{profile}")', inner, depth, span)
            case n.Function() if node.body is not None:
                yield from _braced(_signature(node), node.body, depth, span)
            case n.Comment(text):
                yield from (_Line(depth, f"// {line}".rstrip(), span) for line in text.splitlines() or [""])
            case _:
                yield _Line(depth, _simple_statement(node) + ";", span)


def _branches(node: n.If, depth: int, span: Span | None) -> Iterator[_Line]:
    keyword = "if"
    while True:
        yield _Line(depth, f"{keyword} ({_expr(node.condition)}) {{", span)
        yield from _statements(node.then, depth + 1, span)
        if len(node.otherwise) != 1 or not isinstance(node.otherwise[0], n.If):
            break
        node = node.otherwise[0]
        keyword, span = "} else if", node.span or span
    if node.otherwise:
        yield from _braced("} else", node.otherwise, depth, span)
    else:
        yield _Line(depth, "}", span)


def _simple_statement(node: n.Node) -> str:
    match node:
        case n.Declare(declared, name, value):
            return f"{_sized_type(declared)} {name}" + (f" = {_expr(value)}" if value else "")
        case n.Assign(target, op, value):
            return f"{_expr(target)} {op} {_expr(value)}"
        case n.Tilde(variate, family, args, lower, upper):
            truncation = f" T[{_optional(lower)}, {_optional(upper)}]" if lower or upper else ""
            return f"{_expr(variate)} ~ {family}({_list(args)}){truncation}"
        case n.Increment(value, accumulator):
            return f"{accumulator} += {_expr(value)}"
        case n.CallStmt(call):
            return _expr(call)
        case n.Return(value):
            return f"return {_expr(value)}" if value else "return"
        case n.Break():
            return "break"
        case n.Continue():
            return "continue"
        case n.Function():
            return _signature(node)
    raise InternalError(f"cannot print {node!r} as a statement")


# Types


def _signature(function: n.Function) -> str:
    return f"{_type(function.returns)} {function.name}({', '.join(map(_argument, function.arguments))})"


def _argument(argument: n.Argument) -> str:
    return f"{'data ' if argument.data_only else ''}{_type(argument.type)} {argument.name}"


def _type(type: n.Type) -> str:
    array = f"array[{',' * (type.dims - 1)}] " if type.dims else ""
    items = _tuple(list(map(_type, type.items))) if type.items else ""
    return array + type.base + items


def _sized_type(type: n.SizedType) -> str:
    limits = {"lower": type.lower, "upper": type.upper, "offset": type.offset, "multiplier": type.multiplier}
    # A comparison needs parentheses here, or its > would close the bounds.
    constraints = ", ".join(f"{name}={_expr(value, SUM)}" for name, value in limits.items() if value)
    return "".join(
        (
            f"array[{_list(type.dims)}] " if type.dims else "",
            type.kind,
            _tuple(list(map(_sized_type, type.items))) if type.items else "",
            f"<{constraints}>" if constraints else "",
            f"[{_list(type.sizes)}]" if type.sizes else "",
        )
    )


# Expressions


def _expr(node: Expr, at_least: int = CONDITIONAL) -> str:
    """The expression, in parentheses if it binds more loosely than `at_least`."""
    text, precedence = _bare(node)
    return text if precedence >= at_least else f"({text})"


def _optional(node: Expr | None, at_least: int = CONDITIONAL) -> str:
    return _expr(node, at_least) if node else ""


def _list(items: Iterable[Expr]) -> str:
    return ", ".join(map(_expr, items))


def _tuple(items: Sequence[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"


def _bare(node: Expr) -> tuple[str, int]:
    """The expression without outer parentheses, and how tightly it binds."""
    match node:
        case n.Name(text) | n.Number(text):
            return text, ATOM
        case n.Binary("^" | ".^" as op, left, right):
            return f"{_expr(left, TRANSPOSE)} {op} {_expr(right, PREFIX)}", POWER
        case n.Binary(op, left, right):
            precedence = BINARY_PRECEDENCE[op]
            return f"{_expr(left, precedence)} {op} {_expr(right, precedence + 1)}", precedence
        case n.Index(base, indices):
            return f"{_expr(base, ATOM)}[{_list(indices)}]", ATOM
        case n.Call(name, args) if len(args) > 1 and name.endswith(PROBABILITY_SUFFIXES):
            return f"{name}({_expr(args[0])} | {_list(args[1:])})", ATOM
        case n.Call(name, args):
            return f"{name}({_list(args)})", ATOM
        case n.Unary("'", operand):
            return _expr(operand, TRANSPOSE) + "'", TRANSPOSE
        case n.Unary(op, operand):
            # -(-a) reads better than --a.
            return op + _expr(operand, POWER), PREFIX
        case n.Conditional(condition, then, otherwise):
            return f"{_expr(condition, OR)} ? {_expr(then, OR)} : {_expr(otherwise)}", CONDITIONAL
        case n.Slice(lower, upper):
            return f"{_optional(lower, OR)} : {_optional(upper, OR)}".strip(), ATOM
        case n.Projection(base, position):
            # After a number, the dot would be read as a decimal point.
            return f"{_expr(base, ATOM + isinstance(base, n.Number))}.{position}", ATOM
        case n.ArrayLiteral(items):
            return f"{{{_list(items)}}}", ATOM
        case n.RowLiteral(items):
            return f"[{_list(items)}]", ATOM
        case n.TupleLiteral(items):
            return _tuple(list(map(_expr, items))), ATOM
        case n.String(text):
            return f'"{text}"', ATOM
    raise InternalError(f"cannot print {node!r} as an expression")
