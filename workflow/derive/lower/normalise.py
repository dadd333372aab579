"""One spelling for each thing: unique locals, counted loops, branches for `continue`, declared sizes."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce

from workflow.derive.elements import as_index, hold, shape
from workflow.derive.refusal import Refusal
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import (
    ONE,
    Block,
    literal_value,
    nest,
    own_parts,
    with_bodies,
    written_in,
)
from workflow.language import (
    Assign,
    Binary,
    Call,
    CallStmt,
    Continue,
    Declare,
    Expr,
    For,
    ForEach,
    If,
    Index,
    Name,
    Node,
    Return,
    Scope,
    Stmt,
    Unary,
    map_children,
    names_in,
    rewrite,
    substitute,
)


def normalise(symbols: Symbols, block: Block, names: Mapping[str, Expr], *, top: bool = False) -> Block:
    """`names` are put in for the free variables. The declarations of a `top` block keep their names."""
    return _Normaliser(symbols).block(block, dict(names), top)


def tidy(symbols: Symbols, node: Node) -> Node:
    """The plain spelling of an expression whose parts have theirs."""
    match node:
        case Call("target", ()):
            raise Refusal(node.span, "target() makes a term depend on the order of the statements")
        case Call(name) if name.endswith(("_lupdf", "_lupmf")):
            return replace(node, name=name[:-4] + name[-3:])
        case Call("size" | "rows" | "cols" | "num_elements" as name, (container,)):
            # Left as it is, `size(y)` would count as reading the values of y.
            return _size(symbols, name, container) or node
        case Index(Call("dims", (container,)), (axis,)) if position := literal_value(axis):
            return (*shape(symbols, container), node)[min(int(position) - 1, symbols.rank(container))]
        case Call("transpose", (operand,)):
            return Unary("'", operand, span=node.span)
        case Index() | Call():
            return as_index(symbols, node)
    return node


def _size(symbols: Symbols, measure: str, container: Expr) -> Expr | None:
    type, sizes = symbols.type_of(container), shape(symbols, container)
    if not sizes or type.base == "tuple":
        return None
    if measure in ("rows", "cols"):
        rows, columns = (ONE, *sizes) if type.base.endswith("row_vector") else (*sizes, ONE)[:2]
        return rows if measure == "rows" else columns
    if measure == "size" and type.dims:
        return sizes[0]
    return reduce(lambda left, right: Binary("*", left, right), sizes)


def exits_last(block: Block, exit: type[Continue | Return]) -> Block:
    """Move what follows `if (c) { ...; exit; }` into its other branch."""
    for position, statement in enumerate(block):
        before, rest = block[:position], block[position + 1 :]
        if isinstance(statement, exit):
            return (*before, statement)
        if isinstance(statement, If) and (_exits(statement.then, exit) or _exits(statement.otherwise, exit)):
            then, otherwise = (
                exits_last(body + rest, exit) for body in (statement.then, statement.otherwise)
            )
            return (*before, replace(statement, then=then, otherwise=otherwise))
    if block and isinstance(last := block[-1], If | Scope):
        return (*block[:-1], with_bodies(last, lambda body: exits_last(body, exit)))
    return block


def _exits(block: Block, exit: type[Continue | Return]) -> bool:
    if block and isinstance(last := block[-1], If):
        return _exits(last.then, exit) and _exits(last.otherwise, exit)
    return bool(block) and isinstance(block[-1], exit)


def _without_last_continue(block: Block) -> Block:
    if block and isinstance(block[-1], Continue):
        return block[:-1]
    if block and isinstance(block[-1], If):
        last = with_bodies(block[-1], _without_last_continue)
        assert isinstance(last, If)
        if not last.then:
            last = If(Unary("!", last.condition), last.otherwise, span=last.span)
        return (*block[:-1], last)
    return block


class _Normaliser:
    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.declared: list[str] = []

    def block(self, block: Block, names: dict[str, Expr], top: bool = False) -> Block:
        names = dict(names)
        return tuple(new for statement in block for new in self.statement(statement, names, top))

    def expression(self, node: Node, names: dict[str, Expr]) -> Node:
        return rewrite(substitute(node, names), lambda each: tidy(self.symbols, each))

    def statement(self, original: Stmt, names: dict[str, Expr], top: bool) -> Block:
        head = map_children(own_parts(original), lambda part: self.expression(part, names))
        match original, head:
            case _, CallStmt(Call("print")):
                return ()
            case _, Declare():
                if not top:
                    names[head.name] = Name(local := self.symbols.unique(head.name))
                    head = replace(head, name=local)
                self.declared.append(self.symbols.record(head).name)
                return (head,)
            case _, Assign():
                self.symbols.note_assignment(head, self.declared)
            case For(variable, _, _, body), For():
                counter = self.symbols.counter(variable)
                body = self.loop_body(body, names | {variable: Name(counter)})
                return (replace(head, variable=counter, body=body),)
            case ForEach(), ForEach(_, container):
                return self.counted(original, container, names)
            case If(_, then, otherwise), If():
                return (replace(head, then=self.block(then, names), otherwise=self.block(otherwise, names)),)
            case Scope(body), _:
                return (Scope(self.block(body, names), span=head.span),)
        return (with_bodies(head, lambda _: self.loop_body(getattr(original, "body", ()), names)),)

    def loop_body(self, body: Block, names: dict[str, Expr]) -> Block:
        return self.block(_without_last_continue(exits_last(body, Continue)), names)

    def counted(self, loop: ForEach, container: Expr, names: dict[str, Expr]) -> Block:
        temporaries: list[Declare] = []
        if not isinstance(container, Name | Index) or names_in(loop.container) & written_in(loop.body):
            container = hold(self.symbols, container, "values", temporaries)
        type = self.symbols.type_of(container)
        cells = self.symbols.every_cell(shape(self.symbols, container)[: 1 if type.dims else None])
        item = as_index(self.symbols, Index(container, cells.indices))
        body = self.loop_body(loop.body, names | {loop.variable: item})
        # CmdStan 2.39 traverses a matrix by row, although the reference manual says by column.
        return (*temporaries, *nest(cells.loops, body, loop.span))
