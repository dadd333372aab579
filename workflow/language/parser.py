"""Stan text to a syntax tree. The grammar is in stan.lark."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken, v_args
from lark.exceptions import VisitError
from lark.tree import Meta
from lark.visitors import Transformer_NonRecursive

from workflow.errors import SourceError
from workflow.language import nodes as n
from workflow.language.limits import MAX_NESTING
from workflow.language.nesting import check_brackets, check_depth, too_deep
from workflow.language.nodes import Expr, Program, Span, Stmt
from workflow.language.source import Source, source_from_text
from workflow.language.syntax import BINARY_PRECEDENCE, BLOCKS
from workflow.language.walk import rewrite

Exprs = tuple[Expr, ...]
# One statement of the text: several declarations, one node, or nothing for a lone semicolon.
Written = tuple[Stmt, ...] | Stmt | None


def parse(source: Source | str) -> Program:
    """Parse a program. Every node has a span; types are left for `infer_types`."""
    source = source_from_text(source) if isinstance(source, str) else source
    check_brackets(source)
    with _collector_paused():
        program: Program = _parse(source, "program")
    check_depth(program)
    return program


@lru_cache(maxsize=4096)
def parse_expression(text: str) -> Expr:
    """Parse a template for generated code, whose nodes have no spans."""
    expression: Expr = _parse(source_from_text(text), "expression")
    return rewrite(expression, _without_span)


@lru_cache(maxsize=4096)
def parse_statements(text: str) -> tuple[Stmt, ...]:
    """Parse a template for generated code, whose nodes have no spans."""
    statements: tuple[Stmt, ...] = _parse(source_from_text(text), "statements")
    return rewrite(statements, _without_span)


def _without_span(node: n.Node) -> n.Node:
    return replace(node, span=None)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A tree has no cycles, and searching a growing one for them takes as long as parsing it."""
    running = gc.isenabled()
    if running:
        gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


@cache
def _lark() -> Lark:
    return Lark.open(
        "stan.lark",
        rel_to=__file__,
        parser="lalr",
        start=["program", "statements", "expression"],
        propagate_positions=True,
    )


def _parse(source: Source, start: str) -> Any:
    try:
        return _Builder(source).transform(_lark().parse(source.text, start=start))
    except VisitError as error:
        raise error.orig_exc from None
    except UnexpectedCharacters as error:
        raise _error(source, error.pos_in_stream or 0, f"unexpected character {error.char!r}") from None
    except UnexpectedToken as error:
        found = "end of the program" if error.token.type == "$END" else f"'{error.token}'"
        hint = "; is a ';' missing before it?" if "SEMICOLON" in (error.accepts or ()) else ""
        raise _error(source, error.pos_in_stream or 0, f"unexpected {found}{hint}") from None


def _error(source: Source, offset: int, problem: str) -> SourceError:
    file, line = source.locate(offset)
    text = source.text[source.text.rfind("\n", 0, offset) + 1 :].partition("\n")[0]
    return SourceError(f"{file}, line {line}: syntax error: {problem}\n    {text.strip()[:200]}")


def _flatten(*written: Written) -> tuple[Stmt, ...]:
    statements: list[Stmt] = []
    for each in written:
        statements.extend((each,) if isinstance(each, Stmt) else each or ())
    return tuple(statements)


def _body(written: Written) -> tuple[Stmt, ...]:
    """The body of a branch, loop or function, without its own braces."""
    return written.body if isinstance(written, n.Scope) and written.profile is None else _flatten(written)


def _is_assignable(target: Expr) -> bool:
    pending = [target]
    while pending:
        match pending.pop():
            case n.Index(base) | n.Projection(base):
                pending.append(base)
            case n.TupleLiteral(items):
                pending.extend(items)
            case other if not isinstance(other, n.Name):
                return False
    return True


def _size_counts(kind: str) -> tuple[int, ...]:
    """How many sizes may follow a type's keyword."""
    if kind == "cholesky_factor_cov":
        return (1, 2)
    if kind in ("cholesky_factor_corr", "corr_matrix", "cov_matrix"):
        return (1,)
    return (n.SizedType(kind).unsized.rank,)


@v_args(meta=True, inline=True)
class _Builder(Transformer_NonRecursive[Token, Any]):
    """Turns lark's tree into ours: one method for each rule of the grammar."""

    def __init__(self, source: Source) -> None:
        super().__init__(visit_tokens=False)
        self._source = source

    def _between(self, start: int, end: int) -> Span:
        return Span(start, end, *self._source.locate(start))

    def _span(self, meta: Meta) -> Span:
        return self._between(0, 0) if meta.empty else self._between(meta.start_pos, meta.end_pos)

    def _error(self, meta: Meta, problem: str) -> SourceError:
        return _error(self._source, meta.start_pos, problem)

    # Programs

    def program(self, meta: Meta, *written: tuple[str, Span, tuple[n.Node, ...]] | None) -> Program:
        contents: dict[str, Any] = {}
        spans = {}
        for name, span, body in filter(None, written):
            if any(BLOCKS.index(earlier) >= BLOCKS.index(name) for earlier in contents):
                order = ", ".join(BLOCKS).replace("_", " ")
                raise _error(self._source, span.start, f"blocks come once each, in the order {order}")
            contents[name], spans[name] = body, span
        return Program(**contents, block_spans=spans, span=self._span(meta))

    def functions(self, meta: Meta, *functions: n.Function) -> tuple[str, Span, tuple[n.Node, ...]]:
        return "functions", self._span(meta), functions

    def block(self, meta: Meta, name: str, *written: Written) -> tuple[str, Span, tuple[n.Node, ...]]:
        body = _flatten(*written)
        if name in ("data", "parameters"):
            for statement in body:
                if statement.span and not (isinstance(statement, n.Declare) and statement.value is None):
                    problem = f"the {name} block holds only declarations, without values"
                    raise _error(self._source, statement.span.start, problem)
        return name, self._span(meta), body

    def block_name(self, meta: Meta, *words: Token) -> str:
        return "_".join(words)

    def statements(self, meta: Meta, *written: Written) -> tuple[Stmt, ...]:
        return _flatten(*written)

    def expression(self, meta: Meta, expression: Expr) -> Expr:
        return expression

    # Functions

    def function(
        self,
        meta: Meta,
        returns: n.Type,
        name: Token,
        arguments: tuple[n.Argument, ...] | None,
        body: Written,
    ) -> n.Function:
        statements = None if body is None else _body(body)
        return n.Function(returns, str(name), arguments or (), statements, span=self._span(meta))

    def arguments(self, meta: Meta, *arguments: n.Argument) -> tuple[n.Argument, ...]:
        return arguments

    def argument(self, meta: Meta, data: Token | None, type: n.Type, name: Token) -> n.Argument:
        return n.Argument(type, str(name), data is not None, span=self._span(meta))

    def type(self, meta: Meta, rank: int | None, *parts: Any) -> n.Type:
        if isinstance(parts[0], Token):
            return n.Type(str(parts[0]), rank or 0)
        # Unsized types are not nodes, so the check of the finished tree does not reach them.
        level = parts
        for _ in range(MAX_NESTING):
            level = tuple(item for each in level for item in each.items)
        if level:
            raise too_deep(self._span(meta))
        return n.Type("tuple", rank or 0, parts)

    def rank(self, meta: Meta, *tokens: Token) -> int:
        return 1 + sum(token == "," for token in tokens)

    # Declarations

    def sized_type(
        self, meta: Meta, dims: Exprs | None, kind: Token, limits: dict[str, Any] | None, sizes: Exprs | None
    ) -> n.SizedType:
        counts = _size_counts(kind)
        if len(sizes or ()) not in counts:
            raise self._error(meta, f"{kind} takes {' or '.join(map(str, counts))} size(s) in brackets")
        return n.SizedType(str(kind), sizes or (), dims or (), **(limits or {}), span=self._span(meta))

    def sized_tuple(self, meta: Meta, dims: Exprs | None, *items: n.SizedType) -> n.SizedType:
        return n.SizedType("tuple", dims=dims or (), items=items, span=self._span(meta))

    def constraints(self, meta: Meta, *pairs: tuple[str, Expr]) -> dict[str, Expr]:
        limits = dict(pairs)
        allowed = limits.keys() <= {"lower", "upper"} or limits.keys() <= {"offset", "multiplier"}
        if not allowed or len(limits) < len(pairs):
            raise self._error(meta, "expected lower and upper, or offset and multiplier, between < and >")
        return limits

    def constraint(self, meta: Meta, name: Token, value: Expr) -> tuple[str, Expr]:
        return str(name), value

    def variable(self, meta: Meta, name: Token, value: Expr | None) -> tuple[str, Expr | None]:
        return str(name), value

    def declare(self, meta: Meta, type: n.SizedType, *variables: tuple[str, Expr | None]) -> Written:
        return tuple(n.Declare(type, name, value, span=self._span(meta)) for name, value in variables)

    # Statements

    def assign(self, meta: Meta, target: Expr, op: Token, value: Expr) -> Stmt:
        if op == "+=" and isinstance(target, n.Name) and target.name in ("target", "jacobian"):
            return n.Increment(value, target.name, span=self._span(meta))
        if not _is_assignable(target):
            raise self._error(meta, f"the left side of '{op}' must be a variable, or a part of one")
        return n.Assign(target, str(op), value, span=self._span(meta))

    def tilde(
        self, meta: Meta, variate: Expr, family: Token, args: Exprs | None, bounds: Exprs | None
    ) -> Stmt:
        return n.Tilde(variate, str(family), args or (), *(bounds or ()), span=self._span(meta))

    def truncation(self, meta: Meta, *bounds: Expr | None) -> tuple[Expr | None, ...]:
        return bounds

    def call_statement(self, meta: Meta, call: Expr) -> Stmt:
        if not isinstance(call, n.Call):
            raise self._error(meta, "an expression on its own is not a statement")
        return n.CallStmt(call, span=self._span(meta))

    def if_(self, meta: Meta, condition: Expr, then: Written, otherwise: Written) -> Stmt:
        return n.If(condition, _body(then), _body(otherwise), span=self._span(meta))

    def for_(self, meta: Meta, variable: Token, first: Expr, last: Expr | None, body: Written) -> Stmt:
        if last is None:
            return n.ForEach(str(variable), first, _body(body), span=self._span(meta))
        return n.For(str(variable), first, last, _body(body), span=self._span(meta))

    def while_(self, meta: Meta, condition: Expr, body: Written) -> Stmt:
        return n.While(condition, _body(body), span=self._span(meta))

    def scope(self, meta: Meta, profile: Token | None, *written: Written) -> Stmt:
        return n.Scope(_flatten(*written), profile and profile[1:-1], span=self._span(meta))

    def break_(self, meta: Meta) -> Stmt:
        return n.Break(span=self._span(meta))

    def continue_(self, meta: Meta) -> Stmt:
        return n.Continue(span=self._span(meta))

    def return_(self, meta: Meta, value: Expr | None) -> Stmt:
        return n.Return(value, span=self._span(meta))

    def empty(self, meta: Meta) -> None:
        return None

    # Expressions

    def exprs(self, meta: Meta, *items: Expr) -> Exprs:
        return items

    def conditional(self, meta: Meta, condition: Expr, then: Expr, otherwise: Expr) -> Expr:
        return n.Conditional(condition, then, otherwise, span=self._span(meta))

    def chain(self, meta: Meta, first: Expr, *rest: Any) -> Expr:
        """Group `a op b op c ...` by precedence, to the left."""
        operands = [first]
        operators: list[str] = []

        def combine_while_at_least(precedence: int) -> None:
            while operators and BINARY_PRECEDENCE[operators[-1]] >= precedence:
                right, left = operands.pop(), operands.pop()
                assert left.span and right.span
                span = replace(left.span, end=right.span.end)
                operands.append(n.Binary(operators.pop(), left, right, span=span))

        for op, operand in zip(rest[::2], rest[1::2], strict=True):
            combine_while_at_least(BINARY_PRECEDENCE[op])
            operators.append(str(op))
            operands.append(operand)
        combine_while_at_least(0)
        return operands[0]

    def arithmetic(self, meta: Meta, *parts: Any) -> Expr:
        return self.chain(meta, *parts)

    def prefix(self, meta: Meta, op: Token, operand: Expr) -> Expr:
        return n.Unary(str(op), operand, span=self._span(meta))

    def power(self, meta: Meta, base: Expr, op: Token, exponent: Expr) -> Expr:
        return n.Binary(str(op), base, exponent, span=self._span(meta))

    def transpose(self, meta: Meta, operand: Expr) -> Expr:
        return n.Unary("'", operand, span=self._span(meta))

    def indexed(self, meta: Meta, base: Expr, *indices: Expr | None) -> Expr:
        span = self._span(meta)
        return n.Index(base, tuple(index or n.Slice(span=span) for index in indices), span=span)

    def slice(self, meta: Meta, lower: Expr | None, upper: Expr | None) -> Expr:
        return n.Slice(lower, upper, span=self._span(meta))

    def projection(self, meta: Meta, base: Expr, position: Token) -> Expr:
        return n.Projection(base, int(position[1:]), span=self._span(meta))

    def name(self, meta: Meta, name: Token) -> Expr:
        return n.Name(str(name), span=self._span(meta))

    def number(self, meta: Meta, text: Token) -> Expr:
        return n.Number(str(text), span=self._span(meta))

    def string(self, meta: Meta, text: Token) -> Expr:
        return n.String(text[1:-1], span=self._span(meta))

    def call(self, meta: Meta, name: Token, args: Exprs | None) -> Expr:
        return n.Call(str(name), args or (), span=self._span(meta))

    def conditional_call(self, meta: Meta, name: Token, variate: Expr, args: Exprs | None) -> Expr:
        return n.Call(str(name), (variate, *(args or ())), span=self._span(meta))

    def parentheses(self, meta: Meta, inner: Expr) -> Expr:
        # The span takes in the parentheses, so that the span of `(a + b) * c` is balanced text.
        return replace(inner, span=self._span(meta))

    def tuple_literal(self, meta: Meta, first: Expr, rest: Exprs | None) -> Expr:
        return n.TupleLiteral((first, *(rest or ())), span=self._span(meta))

    def array_literal(self, meta: Meta, items: Exprs) -> Expr:
        return n.ArrayLiteral(items, span=self._span(meta))

    def row_literal(self, meta: Meta, items: Exprs | None) -> Expr:
        return n.RowLiteral(items or (), span=self._span(meta))
