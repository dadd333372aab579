"""Long loops of generated quantities as operations on whole vectors, which stanli runs 5 to 10 times faster.

Random numbers come in the same order as in the loop. A density becomes a formula, which may differ from
Stan's at the edge of its support, or lose digits. So the first generated quantity is the gap between the
formula's total and Stan's own, and a draw where that is not small must be run again as it was written.
A branch in the program would do, but costs as much as the loop.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from workflow.engines.trees import ONE, ZERO, Names, draws_at_random
from workflow.language import (
    INT,
    REAL,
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
    Program,
    Scope,
    SizedType,
    Slice,
    Stmt,
    Type,
    Unary,
    infer_types,
    names_in,
    parse_expression,
    rewrite,
    substitute,
    walk,
)

# With no longer data than this, loops are quick as they are.
LONG = 256
# For each term, and relative to their sum.
LARGEST_GAP = 1e-11
OPERATORS = {"+": "+", "-": "-", "*": ".*", "/": "./"}
FUNCTIONS = {"exp", "log", "log1p", "log1p_exp", "inv_logit", "sqrt", "square", "lgamma"}
# Stan's own densities give only the total. These give the term of y, for the arguments a, b and c.
DENSITIES = {
    "normal_lpdf": "-0.5 * square((y - a) / b) - (log(b) + 0.5 * log(2 * pi()))",
    "lognormal_lpdf": "-0.5 * square((log(y) - a) / b) - log(y) - (log(b) + 0.5 * log(2 * pi()))",
    "student_t_lpdf": "lgamma(0.5 * (a + 1)) - lgamma(0.5 * a) - 0.5 * log(a * pi()) - log(c)"
    " - 0.5 * (a + 1) * log1p(square((y - b) / c) / a)",
    "exponential_lpdf": "log(a) - a * y",
    "gamma_lpdf": "a * log(b) - lgamma(a) + (a - 1) * log(y) - b * y",
    "bernoulli_lpmf": "log(y * a + (1 - y) * (1 - a))",
    "bernoulli_logit_lpmf": "-log1p_exp((1 - 2 * y) * a)",
    "binomial_logit_lpmf": "lgamma(a + 1) - lgamma(y + 1) - lgamma(a - y + 1)"
    " - y * log1p_exp(-b) - (a - y) * log1p_exp(b)",
    "poisson_lpmf": "y * log(a) - a - lgamma(y + 1)",
    "poisson_log_lpmf": "y * a - exp(a) - lgamma(y + 1)",
    "neg_binomial_2_lpmf": "lgamma(y + b) - lgamma(b) - lgamma(y + 1) - b * log1p(a / b) - y * log1p(b / a)",
    "neg_binomial_2_log_lpmf": "lgamma(y + b) - lgamma(b) - lgamma(y + 1)"
    " - b * log1p_exp(a - log(b)) - y * log1p_exp(log(b) - a)",
}
RANDOM = {name[: -len("lpdf")] + "rng" for name in DENSITIES if name != "binomial_logit_lpmf"}
GAP = "abs(sum(terms) - total) / (size + abs(total))"


class _NotElementwiseError(Exception):
    pass


def on_whole_vectors(program: Program) -> Program:
    """Takes and gives a typed tree. Loops inside other loops or branches are left alone."""
    names, own = Names(program), {function.name for function in program.functions}
    gap = Declare(SizedType("real"), names.fresh("gap"), ZERO)
    # Running a draw again must not redraw its random numbers.
    checked_by = None if draws_at_random(program.generated_quantities) else Name(gap.name)

    def visit(statement: Stmt) -> Stmt:
        if isinstance(statement, Scope):
            return replace(statement, body=tuple(map(visit, statement.body)))
        if not isinstance(statement, For) or statement.lower != ONE:
            return statement
        if any(isinstance(each, Call) and each.name in own for each in walk(statement)):
            return statement
        try:
            whole = tuple(_Loop(statement, names, checked_by).statements())
        except _NotElementwiseError:
            return statement
        return If(Binary(">=", statement.upper, ONE), whole, span=statement.span)

    outputs = _rows_as_matrices(tuple(map(visit, program.generated_quantities)))
    return infer_types(replace(program, generated_quantities=(gap, *outputs)))


def _rows_as_matrices(block: tuple[Stmt, ...]) -> tuple[Stmt, ...]:
    """An array of one row, set at once, as a matrix: the same columns, which stanli writes faster."""
    uses = Counter(each.name for each in walk(block) if isinstance(each, Name))
    set_at_once = {each.target for each in walk(block) if isinstance(each, Assign) and each.op == "="}
    rows = {
        Index(Name(each.name), (ONE,)): each
        for each in block
        if isinstance(each, Declare)
        and each.type.kind in ("vector", "row_vector", "real", "int")
        and each.type.dims[:1] == (ONE,)
        and len(each.type.shape) == 2
        and each.value is None
        and uses[each.name] == 1
        and Index(Name(each.name), (ONE,)) in set_at_once
    }

    def change(node: Node) -> Node:
        if isinstance(node, Declare) and node in rows.values():
            return replace(node, type=replace(node.type, kind="matrix", sizes=node.type.shape, dims=()))
        if isinstance(node, Assign) and isinstance(node.target, Index) and node.target in rows:
            row = Call("to_matrix", (Call("to_vector", (node.value,)), *rows[node.target].type.shape))
            return replace(node, target=node.target.base, value=row)
        return node

    return rewrite(block, change)


class _Loop:
    """A loop each of whose passes reads and writes only its own cell of what the loop writes."""

    def __init__(self, loop: For, names: Names, gap: Name | None) -> None:
        self.loop, self.names, self.gap = loop, names, gap
        self.counter, self.all = Name(loop.variable), Slice(ONE, loop.upper)
        self.written = {
            each.target.base.name
            for each in loop.body
            if isinstance(each, Assign)
            and isinstance(each.target, Index)
            and isinstance(each.target.base, Name)
        }
        self.vectors: set[str] = set()

    def statements(self) -> Iterator[Stmt]:
        is_random = [each for each in self.loop.body if draws_at_random(each)]
        _require(self._is_fixed(self.loop.upper) and len(is_random) <= 1)
        values: dict[str, Expr] = {}
        for each in self.loop.body:
            if isinstance(each, Declare) and each.type == SizedType("real") and each.value:
                _require(each.value.type == REAL and not draws_at_random(each))
                values[each.name] = substitute(each.value, values)
                continue
            if not (isinstance(each, Assign) and each.op == "=" and isinstance(each.target, Index)):
                raise _NotElementwiseError
            output, value = each.target.base, substitute(each.value, values)
            _require(isinstance(output, Name) and each.target.indices == (self.counter,))
            # A local is worked out where it is used, so it must not have read the cell's earlier value.
            _require(not names_in(output) & names_in([value, *values.values()]))
            yield Scope(tuple(self._assignment(replace(each, value=value), output)), span=each.span)

    def _assignment(self, statement: Assign, output: Expr) -> Iterator[Stmt]:
        value = statement.value

        def fill(cells: Expr, is_vector: bool) -> Stmt:
            if is_vector != (output.type == Type("vector")):
                cells = Call("to_array_1d" if is_vector else "to_vector", (cells,))
            return replace(statement, target=Index(output, (self.all,)), value=cells)

        _require(output.type in (Type("vector"), Type("real", 1), Type("int", 1)))
        _require(value.type == statement.target.type)
        if isinstance(value, Call) and value.name in RANDOM:
            _require(all(each.type.rank == 0 for each in value.args))
            arguments = [self._each(each) for each in value.args]
            if all(map(self._is_fixed, value.args)):
                arguments[0] = Call("rep_vector", (arguments[0], self.loop.upper))
            yield fill(replace(value, args=tuple(arguments)), is_vector=False)
        elif isinstance(value, Call) and value.name in DENSITIES and self.gap:
            terms = Name(self.names.fresh("terms"))
            yield from self._density(value, terms, self.gap)
            yield fill(terms, is_vector=True)
        else:
            _require(value.type == REAL and not self._is_fixed(value))
            yield fill(self._each(value), is_vector=True)

    def _density(self, call: Call, terms: Name, gap: Name) -> Iterator[Stmt]:
        """Declares `terms`, and adds to the `gap`."""
        _require(not self._is_fixed(call.args[0]) and all(each.type.rank == 0 for each in call.args))
        vector, reals, exact = SizedType("vector", (self.loop.upper,)), {}, []
        for letter, argument in zip("yabc", call.args, strict=False):
            if self._is_fixed(argument):
                reals[letter] = Binary("*", Number("1.0"), argument) if argument.type == INT else argument
                exact.append(argument)
                continue
            reals[letter] = Name(name := self.names.fresh(letter))
            self.vectors.add(name)
            yield Declare(vector, name, self._each(argument), span=call.span)
            exact.append(self._cells(argument) if argument.type == INT else reals[letter])
        # Stan's own comes first, so that it is the one to refuse a bad argument.
        total = Name(self.names.fresh("total"))
        yield Declare(SizedType("real"), total.name, replace(call, args=tuple(exact)), span=call.span)
        formula = self._each(substitute(parse_expression(DENSITIES[call.name]), reals))
        yield Declare(vector, terms.name, formula, span=call.span)
        parts = {"terms": terms, "total": total, "size": self.loop.upper}
        yield Assign(gap, "+=", substitute(parse_expression(GAP), parts), span=call.span)

    def _is_fixed(self, value: Expr | Sequence[Expr]) -> bool:
        varying = {self.counter.name, *self.written, *self.vectors}
        return not (names_in(value) & varying or draws_at_random(value))

    def _each(self, value: Expr) -> Expr:
        """A scalar as the vector of its values in every pass, unless those are all the same."""
        if self._is_fixed(value) or (isinstance(value, Name) and value.name in self.vectors):
            return value
        if isinstance(value, Index) and value.type.rank == 0:
            return Call("to_vector", (self._cells(value),))
        # Arithmetic on ints rounds, and wraps round.
        _require(value.type != INT)
        match value:
            case Unary("-", operand):
                return Unary("-", self._each(operand))
            case Call(name, (argument,)) if name in FUNCTIONS:
                return Call(name, (self._each(argument),))
            case Binary("*", Index(base, (row,)), right) if (
                base.type == Type("matrix") and row == self.counter
            ):
                _require(self._is_fixed((base, right)) and right.type == Type("vector"))
                return Binary("*", Index(base, (self.all,)), right)
            case Binary(op, left, right) if op in OPERATORS and not (left.type.rank or right.type.rank):
                by_scalar = self._is_fixed(right) or (op == "*" and self._is_fixed(left))
                return Binary(op if by_scalar else OPERATORS[op], self._each(left), self._each(right))
        raise _NotElementwiseError

    def _cells(self, cell: Expr) -> Expr:
        """`x[n]` as `x[1:N]`, `x[n, k]` as `x[1:N, k]`, and `x[group[n]]` as `x[group[1:N]]`."""
        if cell == self.counter:
            return self.all
        if not (isinstance(cell, Index) and isinstance(cell.base, Name) and cell.type in (INT, REAL)):
            raise _NotElementwiseError
        _require(sum(not self._is_fixed(each) for each in cell.indices) == 1)
        _require(cell.base.name not in self.written or cell.indices == (self.counter,))
        return Index(
            cell.base, tuple(each if self._is_fixed(each) else self._cells(each) for each in cell.indices)
        )


def _require(condition: object) -> None:
    if not condition:
        raise _NotElementwiseError
