"""Model code that works on all rows of a table at once."""

from collections.abc import Sequence

from workflow.derive.elements import ELEMENTWISE_FUNCTIONS, as_real, shape
from workflow.derive.families import FAMILIES, Family
from workflow.derive.faster.scalars import (
    UNIT,
    Over,
    Product,
    free_names,
    is_counter,
    is_data,
    linear_form,
)
from workflow.derive.faster.tables import Table, over, positions, spelled, width
from workflow.derive.lower.summands import summands
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import ZERO, call, code, expr, negated, total
from workflow.language import (
    INT,
    REAL,
    Assign,
    Binary,
    Call,
    Conditional,
    Expr,
    For,
    Increment,
    Index,
    Name,
    Number,
    SizedType,
    Stmt,
    Unary,
    map_children,
)

# Stan has no density that gives a value for each element. Each of these is NaN where Stan would reject.
_HALF_LOG_TWO_PI = "0.91893853320467274178"
FORMULAS = {
    "normal": f"-log(sigma) - {_HALF_LOG_TWO_PI} - square((y - mu) * (sqrt(0.5) / sigma))",
    "lognormal": f"-log(sigma) - {_HALF_LOG_TWO_PI} - log(y) - square((log(y) - mu) * (sqrt(0.5) / sigma))",
    "student_t": "lgamma((nu + 1.0) / 2) - lgamma(nu / 2.0) - log(nu * pi()) / 2 - log(sigma)"
    " - (nu + 1.0) / 2 * log1p(square((y - mu) * (inv_sqrt(nu) / sigma)))",
    "cauchy": "-log(pi() * sigma) - log1p(square((y - mu) * inv(sigma)))",
    "exponential": "log(beta) - beta * y",
    "gamma": "alpha * log(beta) + log(alpha) - lgamma(alpha + 1) + (alpha - 1) * log(y) - beta * y",
    "inv_gamma": "alpha * log(beta) + log(alpha) - lgamma(alpha + 1) - (alpha + 1) * log(y) - beta / y",
    "beta": "-lbeta(alpha, beta) + (alpha - 1) * log(y) + (beta - 1) * log1m(y)",
    "poisson_log": "y * alpha - exp(alpha) - lgamma(y + 1)",
}
SUFFIXES = ("lpdf", "lupdf", "lpmf", "lupmf", "lcdf", "lccdf")


def family_of(symbols: Symbols, node: Expr) -> tuple[Family, str] | None:
    """The built-in family of a density or log cdf, and the suffix of the call."""
    if not isinstance(node, Call) or symbols.function(node.name, node.args):
        return None
    name, _, suffix = node.name.rpartition("_")
    return (FAMILIES[name], suffix) if name in FAMILIES and suffix in SUFFIXES else None


class Vectors:
    """Statements gather in `code`. `looped` says whether anything is still worked out row by row."""

    def __init__(self, table: Table) -> None:
        self.table, self.symbols = table, table.symbols
        self.code: list[Stmt] = []
        self.looped = False

    def of(self, node: Expr) -> Expr:
        """A scalar's values by row, as a vector; or the scalar, if it is the same in all rows."""
        if not self.table.varies(node):
            return self.same(node)
        if self._is_column(node):
            return self.table.reals(node)
        return self._elementwise(node) or self.row_by_row(node)

    def same(self, node: Expr) -> Expr:
        return spelled(self.symbols, node, self.code)

    def increment(self, node: Expr) -> tuple[Stmt, ...]:
        """For one row."""
        before: list[Stmt] = []
        value = spelled(self.symbols, self._in_row(node), before)
        return (*before, Increment(value))

    def argument(self, node: Expr, rank: int) -> Expr:
        """For a vectorised density, in one event of which it has this rank."""
        if not self.table.varies(node):
            return self.same(node)
        if rank == 0:
            return self.table.column(node) if self._is_column(node) else self.of(node)
        type = self.symbols.type_of(node)
        size = self.table.if_any(shape(self.symbols, node)[0])
        events = SizedType(type.base, (size,), (self.table.count,))
        return self.table.filled(node, events) if self._is_column(node) else self.row_by_row(node, events)

    def predictor(self, node: Expr) -> tuple[Expr, Expr, Expr] | None:
        """A matrix of data, the vector that multiplies it, and the rest of the scalar."""
        products = linear_form(self.symbols, node, self.table.names)
        slopes = [each for each in products if self.is_slope(each)]
        if not slopes:
            return None
        columns = [each.column for each in slopes]
        matrix = self.table.side_by_side(columns, as_matrix=True)
        vector = self._local("slopes", SizedType("vector", (width(columns),)))
        for each, position in zip(slopes, positions(columns), strict=True):
            self.code += over(each.column, self.table.assignment(Index(vector, (position,)), each.factor))
        return matrix, vector, total(each.value for each in products if each not in slopes)

    def row_by_row(self, node: Expr, type: SizedType | None = None) -> Expr:
        self.looped = True
        value = self._in_row(node)
        result = self._local("values", type or SizedType("vector", (self.table.count,)))
        self.code.append(self.table.each_row(self.table.assignment(self.table.at(result), value)))
        return result

    def _in_row(self, node: Expr) -> Expr:
        """With what is the same in all rows, and what is data, worked out beforehand."""
        if isinstance(node, Name | Number | Conditional | Over) or getattr(node, "op", "") in ("&&", "||"):
            return node
        if self.symbols.type_of(node) in (INT, REAL):
            if self.table.varies(node) and self._is_column(node):
                return node if isinstance(node, Index) else self.table.at(self.table.column(node))
            if not (self.table.varies(node) or is_data(self.symbols, node) or isinstance(node, Index)):
                return self._local("value", SizedType(self.symbols.type_of(node).base), self.same(node))
        return map_children(node, self._in_row)  # type: ignore[arg-type]

    def _is_column(self, node: Expr, *counters: str) -> bool:
        """Data that read no counter of an enclosing sum, but for these."""
        others = free_names(node) - self.table.names - set(counters)
        return is_data(self.symbols, node) and not any(is_counter(self.symbols, each) for each in others)

    def is_slope(self, product: Product) -> bool:
        column = product.column
        counters = [column.range.counter] if column.range else []
        is_offset = is_data(self.symbols, product.factor)
        is_shared = not self.table.varies(product.factor)
        return column != UNIT and is_shared and not is_offset and self._is_column(column.value, *counters)

    def _local(self, name: str, type: SizedType, value: Expr | None = None) -> Name:
        self.code.append(declaration := self.symbols.local(name, type, value))
        return Name(declaration.name)

    def _elementwise(self, node: Expr) -> Expr | None:
        symbols, varies = self.symbols, self.table.varies
        if symbols.type_of(node) != REAL:
            return None
        match node:
            case Over() if not (varies(node.range.lower) or varies(node.range.upper)):
                return self._reduced(node)
            case Over():
                return None
            case Unary("+", operand):
                return self.of(operand)
            case Binary("+" | "-") | Unary("-"):
                return self._sum([each.value for each in summands(node, lambda _: False)])
            case Binary("*" | "/" as op, left, right):
                dotted = varies(right) and (op == "/" or varies(left))
                return Binary("." * dotted + op, self.of(left), self.of(right))
            case Binary("^", left, Number("2")):
                return call("square", self.of(left))
            case Index(Name() as base, indices) if not is_data(symbols, base):
                return self._gathered(base, indices)
            case Call(name, args) if symbols.function(name, args) or any(map(symbols.rank, args)):
                return None
            case Call(name, (operand,)) if name in ELEMENTWISE_FUNCTIONS:
                return call(name, self.of(operand))
            case Call("log_sum_exp", (left, right)):
                return call("log_sum_exp", self.of(left), self.of(right))
            case Call("log_mix", (weight, a, b)):
                return self.of(expr("log_sum_exp(log(w) + a, log1m(w) + b)", w=weight, a=a, b=b))
        formula = self._formula(node)
        return formula and self.of(formula)

    def _formula(self, node: Expr) -> Expr | None:
        family, suffix = family_of(self.symbols, node) or (None, "")
        if not (isinstance(node, Call) and family and family.name in FORMULAS and suffix in ("lpdf", "lpmf")):
            return None
        y, *args = (as_real(self.symbols, each) for each in node.args)
        if (family.support[0] and not is_data(self.symbols, y)) or any(map(self.symbols.rank, node.args)):
            return None
        return family.fill(FORMULAS[family.name], tuple(map(self._once, args)), y=y)

    def _once(self, node: Expr) -> Expr:
        """A formula may read an argument twice."""
        if not self.table.varies(node) or is_data(self.symbols, node):
            return node
        values = self.of(node)
        return self.table.at(self._local("argument", SizedType("vector", (self.table.count,)), values))

    def _sum(self, parts: Sequence[Expr]) -> Expr:
        """Scalars are added to each other first, and so are data."""
        opened: list[Expr] = []
        for part in parts:
            formula = self._formula(part)
            opened += [each.value for each in summands(formula, lambda _: False)] if formula else [part]
        same = [each for each in opened if not self.table.varies(each)]
        data = [each for each in opened if each not in same and self._is_column(each)]
        found = [self.of(total(each)) for each in (same, data) if each and each != [ZERO]]
        for each in opened:
            if each not in same and each not in data:
                is_negative = isinstance(each, Unary) and each.op == "-"
                found.append(negated(self.of(negated(each))) if is_negative else self.of(each))
        return total(found)

    def _gathered(self, base: Name, indices: Sequence[Expr]) -> Expr | None:
        varying = [each for each in indices if self.table.varies(each)]
        if len(varying) != 1 or not self._is_column(varying[0]):
            return None
        if list(indices) == [self.table.row]:
            return base
        picks = self.table.integers(varying[0])
        found = Index(base, tuple(picks if each in varying else self.same(each) for each in indices))
        return found if self.symbols.type_of(found).base == "vector" else call("to_vector", found)

    def _reduced(self, node: Over) -> Expr:
        if node.name == "sum" and (found := self.predictor(node)):
            matrix, slopes, rest = found
            return total([Binary("*", matrix, slopes), *([self.of(rest)] if rest != ZERO else [])])
        range, vector = node.range, SizedType("vector", (self.table.count,))
        result = self._local("total", vector)
        inner = Vectors(self.table)
        item = inner._local("item", vector, inner.of(node.item))
        self.looped |= inner.looped
        if node.name == "sum":
            self.code += code("total = rep_vector(0, rows);", total=result, rows=self.table.count)
            step: tuple[Stmt, ...] = (Assign(result, "+=", item),)
        else:
            template = "if (k == first) total = item; else total = log_sum_exp(total, item);"
            step = code(template, k=Name(range.counter), first=range.lower, total=result, item=item)
        self.code.append(For(range.counter, range.lower, range.upper, (*inner.code, *step)))
        return result
