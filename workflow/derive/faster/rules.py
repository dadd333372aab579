"""The faster form of each kind of term. Any may differ from the original by a constant."""

from dataclasses import replace
from enum import Enum

from workflow.derive.elements import as_real, shape
from workflow.derive.families import Family
from workflow.derive.faster.scalars import (
    UNIT,
    Column,
    Product,
    columns_in,
    is_data,
    linear_form,
    rows_can_repeat,
    times,
)
from workflow.derive.faster.tables import Groups, Preparation, Table, positions
from workflow.derive.faster.terms import Term, Written, ranks_in
from workflow.derive.faster.vectors import FORMULAS, Vectors, family_of
from workflow.derive.syntax import ONE, ZERO, Block, call, calls_in, expr, total
from workflow.language import INT, Binary, Call, Expr, If, Increment, Index


class Kind(Enum):
    SUFFICIENT = "reduced to sufficient statistics"
    POOLED = "outcomes with the same predictors summed"
    COUNTED = "repeated rows counted once"
    GLM = "written as a GLM function"
    VECTORISED = "its loop vectorised"
    ELEMENTWISE = "written as vector arithmetic, with what is constant worked out once"


# The law of the sum `y` of outcomes that share their arguments. `N` is the sum of their trials or exposures.
POOLED = {
    "bernoulli": "binomial_lupmf(y | N, a)",
    "bernoulli_logit": "binomial_logit_lupmf(y | N, a)",
    "binomial": "binomial_lupmf(y | N, a)",
    "binomial_logit": "binomial_logit_lupmf(y | N, a)",
    "poisson": "poisson_lupmf(y | N * a)",
    "poisson_log": "poisson_log_lupmf(y | log(N) + a)",
}
# Their log densities are sums of products of a function of the outcome and a function of the arguments.
SEPARABLE = ("exponential", "gamma", "inv_gamma", "beta")
# For each family, the function whose first argument is a linear predictor.
GLMS = {
    "normal": "normal_id_glm",
    "bernoulli_logit": "bernoulli_logit_glm",
    "poisson_log": "poisson_log_glm",
    "neg_binomial_2_log": "neg_binomial_2_log_glm",
    "ordered_logistic": "ordered_logistic_glm",
}
LOG_LINKS = {"poisson": "poisson_log", "neg_binomial_2": "neg_binomial_2_log"}
# A merged row costs more than a vectorised one, so there must be this many times fewer.
FEWER = 3


class Rules:
    """`used` gathers the ways in which terms have gained."""

    def __init__(self, preparation: Preparation) -> None:
        self.preparation, self.symbols = preparation, preparation.symbols
        self.used: set[Kind] = set()
        self._tables: dict[object, Table] = {}

    def code_for(self, term: Term) -> Block:
        if is_data(self.symbols, term.value):
            return ()
        if term.context not in self._tables:
            self._tables[term.context] = self.preparation.rows_of(term.context)
        table, value = self._tables[term.context], self._with_log_link(term.value)
        body = (
            self._squares(table, value)
            or self._separated(table, value)
            or self._merged(table, value, term)
            or self._plain(table, value, term)
        )
        return (If(Binary(">", table.count, ZERO), body),)

    def _density(self, value: Expr) -> Family | None:
        """The family of one event whose constants are left out."""
        family, suffix = family_of(self.symbols, value) or (None, "")
        if not (family and isinstance(value, Call) and suffix in ("lupdf", "lupmf")):
            return None
        return family if tuple(map(self.symbols.rank, value.args)) == ranks_in(family) else None

    def _with_log_link(self, value: Expr) -> Expr:
        family = self._density(value)
        match value:
            case Call(_, (y, Call("exp", (predictor,)), *others)) if family and family.name in LOG_LINKS:
                return call(f"{LOG_LINKS[family.name]}_lupmf", y, predictor, *others)
        return value

    def _keys(self, table: Table, *values: Expr) -> list[Column]:
        found = (each for value in values for each in columns_in(self.symbols, value, table.names))
        return list(dict.fromkeys(found))

    def _squares(self, table: Table, value: Expr) -> Block | None:
        """|y - X b|^2 is |z - R b|^2 and a constant, in each group of rows that share b and the scale."""
        symbols, family = self.symbols, self._density(value)
        if not (family and family.name in ("normal", "lognormal") and isinstance(value, Call)):
            return None
        y, mean, scale = value.args
        y = call("log", y) if family.name == "lognormal" else y
        products = linear_form(symbols, mean, table.names)
        slopes = [each for each in products if not is_data(symbols, each.value)]
        response = Binary("-", y, total(each.value for each in products if each not in slopes))
        known: Expr = ONE
        match linear_form(symbols, scale, table.names):
            case [Product(Column(column, None), factor)]:
                known, scale = column, factor
        keys = self._keys(table, scale, *(each.of(ONE) for each in slopes))
        # A mean that is not linear gains from replicates, and loses little if there are none.
        grouping = self._are_labels(self._keys(table, scale)) and not any(each.range for each in keys)
        if not (slopes and is_data(symbols, y) and grouping and rows_can_repeat(keys, table.counters)):
            return None
        self.used.add(Kind.SUFFICIENT)

        columns = [*(each.column for each in slopes), Column(response)]
        if known != ONE:
            columns = [replace(each, value=Binary("/", each.value, known)) for each in columns]
        reduced, triangles = table.grouped(keys).triangles(columns)
        places = positions([*columns, UNIT, UNIT])
        *cells, z, squares, dropped = (Index(triangles, (position, reduced.row)) for position in places)
        mean = total(each.of(cell) for each, cell in zip(slopes, cells, strict=True))
        density, vectors = call("normal_lupdf", z, mean, scale), Vectors(reduced)
        rest = "-dropped * log(scale) - 0.5 * squares / square(scale)"
        if reduced.varies(scale):
            added: Expr = call("sum", vectors.of(expr(rest, dropped=dropped, squares=squares, scale=scale)))
        else:
            totals = {"dropped": reduced.total(dropped), "squares": reduced.total(squares)}
            added = vectors.same(expr(rest, scale=scale, **totals))
        if keys or any(each.range for each in columns):
            body, _ = self._vectorised(reduced, density)
        else:
            # For a handful of rows a loop is as fast, and takes less time to compile.
            body = (reduced.each_row(vectors.increment(density)),)
        return (*vectors.code, *body, Increment(added))

    def _are_labels(self, keys: list[Column]) -> bool:
        return all(self.symbols.type_of(each.value) == INT for each in keys)

    def _separated(self, table: Table, value: Expr) -> Block | None:
        family = self._density(value)
        if not (family and family.name in SEPARABLE and isinstance(value, Call)):
            return None
        y, *args = (as_real(self.symbols, each) for each in value.args)
        keys = self._keys(table, *args)
        if not (
            is_data(self.symbols, y) and self._are_labels(keys) and rows_can_repeat(keys, table.counters)
        ):
            return None
        products = linear_form(
            self.symbols, family.fill(FORMULAS[family.name], tuple(args), y=y), table.names
        )
        if any(each.column.range for each in products):
            return None
        self.used.add(Kind.SUFFICIENT)
        groups = table.grouped(keys)
        distinct = groups.one_of_each()
        summed = total(times(distinct.at(groups.sums(each.column.value)), each.factor) for each in products)
        vectors = Vectors(distinct)
        added = call("sum", vectors.of(summed))
        return (*vectors.code, Increment(added))

    def _merged(self, table: Table, value: Expr, term: Term) -> Block | None:
        """Each distinct row once. Measurements seldom repeat, so it is for counts and censoring points."""
        family = self._density(value)
        if family and family.name in POOLED and isinstance(value, Call):
            return self._pooled(table, value, family, term)
        keys = self._keys(table, value)
        names = [each.name for each in calls_in(value)]
        measured = any(name.endswith(("_lpdf", "_lupdf")) for name in names)
        counted = any(name.endswith(("_lpmf", "_lupmf", "cdf")) for name in names)
        if measured or self._is_regression(table, value, keys):
            return None
        if not (keys and counted and rows_can_repeat(keys, table.counters)):
            return None
        self.used.add(Kind.COUNTED)
        groups = table.grouped(keys)
        distinct, counts = groups.one_of_each(), groups.sums(ONE)
        vectors = Vectors(distinct)
        weighted = call("dot_product", distinct.reals(distinct.at(counts)), vectors.of(value))
        merged = (*vectors.code, Increment(weighted))
        return self._whichever_pays(groups, merged, value, term) if self._vectorises(table, value) else merged

    def _pooled(self, table: Table, value: Call, family: Family, term: Term) -> Block | None:
        symbols = self.symbols
        y, *trials, argument = value.args
        size: Expr = trials[0] if trials else ONE
        products = linear_form(symbols, argument, table.names)
        offsets = [each for each in products if is_data(symbols, each.value) and table.varies(each.value)]
        if family.name == "poisson_log" and offsets:
            size = call("exp", total(each.value for each in offsets))
            argument = total(each.value for each in products if each not in offsets)
        elif family.name == "poisson" and len(products) == 1 and not products[0].column.range:
            size, argument = products[0].column.value, products[0].factor
        keys = self._keys(table, argument)
        if not (is_data(symbols, y) and is_data(symbols, size) and rows_can_repeat(keys, table.counters)):
            return None
        is_as_cheap = not keys or family.name not in ("bernoulli", "bernoulli_logit")
        if not is_as_cheap and self._is_regression(table, value, keys):
            return None
        self.used.add(Kind.POOLED)
        groups = table.grouped(keys)
        distinct = groups.one_of_each()
        sums = {"y": distinct.at(groups.sums(y)), "N": distinct.at(groups.sums(size))}
        pooled, _ = self._vectorised(distinct, expr(POOLED[family.name], a=argument, **sums))
        return pooled if is_as_cheap else self._whichever_pays(groups, pooled, value, term)

    def _is_regression(self, table: Table, value: Expr, keys: list[Column]) -> bool:
        """Rows of a design matrix repeat too seldom to be worth compiling a second form."""
        return self._vectorises(table, value) and any(each.range for each in keys)

    def _whichever_pays(self, groups: Groups, merged: Block, value: Expr, term: Term) -> Block:
        pays = expr(f"groups <= rows %/% {FEWER}", groups=groups.count, rows=groups.table.count)
        return (If(pays, merged, self._plain(groups.table, value, term)),)

    def _plain(self, table: Table, value: Expr, term: Term) -> Block:
        vectors = Vectors(table)
        if not table.varies(value):
            added: Expr = Binary("*", table.count, vectors.same(value))
            self.used |= {Kind.VECTORISED} if term.written == Written.BY_ROW else set()
        elif self._vectorises(table, value):
            body, is_glm = self._vectorised(table, value)
            if is_glm and term.written != Written.AS_GLM:
                self.used.add(Kind.GLM)
            elif term.written == Written.BY_ROW:
                self.used.add(Kind.VECTORISED)
            return body
        else:
            added = call("sum", vectors.of(value))
            self.used |= set() if vectors.looped else {Kind.ELEMENTWISE}
        return (*vectors.code, Increment(added))

    def _vectorises(self, table: Table, value: Expr) -> bool:
        """Whether Stan's own function takes all rows at once."""
        family, _ = family_of(self.symbols, value) or (None, "")
        if not (family and isinstance(value, Call)) or family.name.endswith("_glm"):
            return False
        if tuple(map(self.symbols.rank, value.args)) != ranks_in(family):
            return False
        varying = [at for at, each in enumerate(value.args) if table.varies(each) and self.symbols.rank(each)]
        if not family.event_rank:
            return not varying
        sizes = [shape(self.symbols, value.args[at])[0] for at in varying]
        is_regular = all(is_data(self.symbols, each) and not table.varies(each) for each in sizes)
        are_vectors = all(ranks_in(family)[at] == 1 for at in varying)
        return family.name.startswith(("multi_normal", "multi_student_t")) and are_vectors and is_regular

    def _vectorised(self, table: Table, value: Expr) -> tuple[Block, bool]:
        """One call for all rows, and whether it is that of a GLM."""
        found, vectors = family_of(self.symbols, value), Vectors(table)
        assert found and isinstance(value, Call)
        (family, suffix), (y, *args) = found, value.args
        is_linear = family.name in GLMS and self._density(value) and is_data(self.symbols, y)
        # The ordinal GLM has no intercept, and the others take one scale for all rows.
        products = linear_form(self.symbols, args[0], table.names) if is_linear else []
        if family.name == "ordered_logistic" and not all(map(vectors.is_slope, products)):
            is_linear = False
        if is_linear and not any(map(table.varies, args[1:])) and (parts := vectors.predictor(args[0])):
            matrix, slopes, rest = parts
            intercept = [] if family.name == "ordered_logistic" else [vectors.of(rest)]
            outcome = table.integers(y) if family.discrete else table.reals(y)
            operands = (outcome, matrix, *intercept, slopes, *map(vectors.same, args[1:]))
            return (*vectors.code, Increment(call(f"{GLMS[family.name]}_{suffix}", *operands))), True
        arguments = [
            vectors.argument(each, rank) for each, rank in zip(value.args, ranks_in(family), strict=True)
        ]
        if family.name.startswith(("ordered", "categorical")):
            # These take no single outcome for many rows.
            arguments[0] = table.integers(y) if is_data(self.symbols, y) else arguments[0]
        return (*vectors.code, Increment(call(value.name, *arguments))), False
