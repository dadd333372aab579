"""The immutable syntax tree. Spans and inferred types take no part in equality."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Span:
    """A stretch of source: offsets into the text with includes resolved, and the user's own file and line."""

    start: int
    end: int
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


@dataclass(frozen=True)
class Type:
    """An unsized type: `dims` array dimensions round a base.

    The base is int, real, complex, vector, row_vector, matrix, one of those three after complex_,
    tuple (with `items`), function, string, void, or unknown (the result of a function that we do not know).
    """

    base: str
    dims: int = 0
    items: tuple[Type, ...] = ()

    @property
    def rank(self) -> int:
        """How many indices reach a scalar."""
        return self.dims + (2 if self.base.endswith("matrix") else 1 if self.base.endswith("vector") else 0)


UNKNOWN = Type("unknown")
INT = Type("int")
REAL = Type("real")


@dataclass(frozen=True)
class Node:
    span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)


# Expressions. Parentheses are not kept: the printer adds those that precedence needs.


@dataclass(frozen=True)
class Expr(Node):
    type: Type = field(default=UNKNOWN, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Number(Expr):
    """An unsigned int, real or imaginary literal, as written."""

    text: str


@dataclass(frozen=True)
class String(Expr):
    """The text between the quotes."""

    text: str


@dataclass(frozen=True)
class Name(Expr):
    name: str


@dataclass(frozen=True)
class Call(Expr):
    """A call, `target()` included. The printer puts the bar after a density's or cdf's first argument."""

    name: str
    args: tuple[Expr, ...]


@dataclass(frozen=True)
class Unary(Expr):
    """Prefix `-`, `+` or `!`, or the postfix transpose `'`."""

    op: str
    operand: Expr


@dataclass(frozen=True)
class Binary(Expr):
    op: str
    left: Expr
    right: Expr


@dataclass(frozen=True)
class Conditional(Expr):
    condition: Expr
    then: Expr
    otherwise: Expr


@dataclass(frozen=True)
class Slice(Expr):
    """`lower:upper` as an index. An empty index is a slice with neither end."""

    lower: Expr | None = None
    upper: Expr | None = None


@dataclass(frozen=True)
class Index(Expr):
    base: Expr
    indices: tuple[Expr, ...]


@dataclass(frozen=True)
class Projection(Expr):
    """`base.position` of a tuple."""

    base: Expr
    position: int


@dataclass(frozen=True)
class ArrayLiteral(Expr):
    items: tuple[Expr, ...]


@dataclass(frozen=True)
class RowLiteral(Expr):
    """`[a, b]`: a row vector, or a matrix of row vectors."""

    items: tuple[Expr, ...]


@dataclass(frozen=True)
class TupleLiteral(Expr):
    """`(a, b)`, also as the target of an unpacking assignment."""

    items: tuple[Expr, ...]


@dataclass(frozen=True)
class SizedType(Node):
    """A type as declared: `array[dims] kind<lower, upper>[sizes]`; kind is a keyword such as simplex."""

    kind: str
    sizes: tuple[Expr, ...] = ()
    dims: tuple[Expr, ...] = ()
    lower: Expr | None = None
    upper: Expr | None = None
    offset: Expr | None = None
    multiplier: Expr | None = None
    items: tuple[SizedType, ...] = ()

    @property
    def unsized(self) -> Type:
        if self.kind in ("simplex", "unit_vector", "ordered", "positive_ordered", "sum_to_zero_vector"):
            base = "vector"
        elif self.kind.startswith("cholesky") or (
            self.kind.endswith("_matrix") and "complex" not in self.kind
        ):
            base = "matrix"
        else:
            base = self.kind
        return Type(base, len(self.dims), tuple(item.unsized for item in self.items))

    @property
    def shape(self) -> tuple[Expr, ...]:
        """One size for each index; a square matrix type's single size stands twice."""
        square = self.unsized.base == "matrix" and len(self.sizes) == 1
        return self.dims + self.sizes * (2 if square else 1)


# Statements. The bodies of branches and loops are tuples, whether or not they were written with braces.


@dataclass(frozen=True)
class Stmt(Node):
    pass


@dataclass(frozen=True)
class Declare(Stmt):
    """One variable: `real a, b;` gives two, each with the span of the whole statement."""

    type: SizedType
    name: str
    value: Expr | None = None


@dataclass(frozen=True)
class Assign(Stmt):
    """`op` is `=` or a compound such as `+=`."""

    target: Expr
    op: str
    value: Expr


@dataclass(frozen=True)
class Tilde(Stmt):
    """`variate ~ family(args) T[lower, upper];`"""

    variate: Expr
    family: str
    args: tuple[Expr, ...]
    lower: Expr | None = None
    upper: Expr | None = None


@dataclass(frozen=True)
class Increment(Stmt):
    """`target += value;` or `jacobian += value;`"""

    value: Expr
    accumulator: str = "target"


@dataclass(frozen=True)
class CallStmt(Stmt):
    """A void call; print, reject and fatal_error too."""

    call: Call


@dataclass(frozen=True)
class If(Stmt):
    condition: Expr
    then: tuple[Stmt, ...]
    otherwise: tuple[Stmt, ...] = ()


@dataclass(frozen=True)
class For(Stmt):
    variable: str
    lower: Expr
    upper: Expr
    body: tuple[Stmt, ...]


@dataclass(frozen=True)
class ForEach(Stmt):
    variable: str
    container: Expr
    body: tuple[Stmt, ...]


@dataclass(frozen=True)
class While(Stmt):
    condition: Expr
    body: tuple[Stmt, ...]


@dataclass(frozen=True)
class Scope(Stmt):
    """Braces on their own, or `profile("name") { ... }`."""

    body: tuple[Stmt, ...]
    profile: str | None = None


@dataclass(frozen=True)
class Break(Stmt):
    pass


@dataclass(frozen=True)
class Continue(Stmt):
    pass


@dataclass(frozen=True)
class Return(Stmt):
    value: Expr | None = None


@dataclass(frozen=True)
class Comment(Stmt):
    """A line comment in generated code. The parser makes none."""

    text: str


@dataclass(frozen=True)
class Argument(Node):
    type: Type
    name: str
    data_only: bool = False


@dataclass(frozen=True)
class Function(Node):
    """A user function; a forward declaration has no body."""

    returns: Type
    name: str
    arguments: tuple[Argument, ...]
    body: tuple[Stmt, ...] | None


@dataclass(frozen=True)
class Program(Node):
    """An absent block is an empty one."""

    functions: tuple[Function, ...] = ()
    data: tuple[Declare, ...] = ()
    transformed_data: tuple[Stmt, ...] = ()
    parameters: tuple[Declare, ...] = ()
    transformed_parameters: tuple[Stmt, ...] = ()
    model: tuple[Stmt, ...] = ()
    generated_quantities: tuple[Stmt, ...] = ()
    # For each block that was written, by field name: from its keyword to its closing brace.
    block_spans: dict[str, Span] = field(default_factory=dict, compare=False, repr=False)
