"""Random Stan expressions whose indices are valid and whose values stay moderate."""

from collections.abc import Callable, Sequence
from random import Random

from tests.verification.symbols import Scope, Signature, Symbol

SEQUENCE_KINDS = ("vector", "row_vector", "reals")
REAL_KINDS = ("real", *SEQUENCE_KINDS, "matrix", "vectors")
INT_KINDS = ("int", "ints", "int_table")
_CONVERSIONS = {"vector": "to_vector", "row_vector": "to_row_vector", "reals": "to_array_1d"}


class ExpressionGenerator:
    """`depth` limits the nesting of operators. No generated int is negative."""

    def __init__(self, random: Random, scope: Scope) -> None:
        self.random, self.scope = random, scope

    def choose_option[T](self, *options: tuple[float, Callable[[], T | None]]) -> T:
        """Call options, chosen by their weights, until one returns something other than None."""
        weights, callbacks = zip(*options, strict=True)
        while (result := self.random.choices(callbacks, weights)[0]()) is None:
            pass
        return result

    def choose_symbol(self, symbols: Sequence[Symbol]) -> Symbol | None:
        """Prefer recent and mutable variables, so that assignments affect the results."""
        weights = [(1 + index) * (1 + symbol.is_mutable) for index, symbol in enumerate(symbols)]
        return self.random.choices(symbols, weights)[0] if symbols else None

    def generate_value(self, symbol: Symbol, depth: int) -> str:
        """Return an expression that may be assigned to `symbol`."""
        match symbol.kind:
            case "int":
                return self.generate_int(*symbol.bounds, depth)
            case "real":
                return self.generate_real(depth)
            case "ints":
                return self.generate_ints(*symbol.shape, *symbol.bounds)
            case "matrix":
                return self.generate_matrix(*symbol.shape, depth)
            case "vectors":
                row = self.generate_sequence("vector", symbol.shape[1], depth)
                return f"rep_array({row}, {self.scope.format_size(symbol.shape[0])})"
            case "int_table":
                sizes = ", ".join(map(self.scope.format_size, symbol.shape))
                return f"rep_array({self.generate_int(*symbol.bounds, 0)}, {sizes})"
        return self.generate_sequence(symbol.kind, *symbol.shape, depth)

    def generate_call(self, function: Signature) -> str:
        arguments = [
            self.generate_value(argument, self.random.randint(0, 1)) for argument in function.arguments
        ]
        if function.name.endswith("_lpdf"):
            return f"{function.name}({arguments[0]} | {', '.join(arguments[1:])})"
        return f"{function.name}({', '.join(arguments)})"

    def generate_element(self, symbol: Symbol) -> str:
        indices = [self.generate_index(size) for size in symbol.shape]
        separator = "][" if symbol.kind != "matrix" and self.random.random() < 0.3 else ", "
        return f"{symbol.name}[{separator.join(indices)}]" if indices else symbol.name

    # Ints

    def generate_index(self, size: int) -> str:
        return self.generate_int(1, size, int(self.random.random() < 0.12))

    def generate_int(self, lower: int, upper: int, depth: int) -> str:
        """Return an expression whose value is from `lower` to `upper`."""
        random, symbols = self.random, self.scope.find_symbols(*INT_KINDS)

        def read_scalar() -> str | None:
            scalars = [item for item in symbols if not item.shape and _get_width(item) <= upper - lower]
            if not (symbol := self.choose_symbol(scalars)):
                return None
            if symbol.bounds[1] < upper < 10 and random.random() < 0.25:
                return f"{symbol.name} + {upper - symbol.bounds[1]}"
            if lower < symbol.bounds[0] and random.random() < 0.5:
                return f"{symbol.name} - {symbol.bounds[0] - lower}"
            if lower <= symbol.bounds[0] and symbol.bounds[1] <= upper:
                is_reversed = upper < 10 and random.random() < 0.1
                return f"{lower + upper} - {symbol.name}" if is_reversed else symbol.name
            return None

        def read_element() -> str | None:
            arrays = [item for item in symbols if item.shape and _is_within(item, lower, upper)]
            return self.generate_element(self.choose_symbol(arrays)) if arrays else None

        def wrap_value() -> str | None:
            if not (symbol := self.choose_symbol(symbols)):
                return None
            value = self.generate_element(symbol)
            if random.random() < 0.5:
                return f"min(max({value}, {lower}), {upper})"
            return f"{lower} + ({value} + {self.generate_int(0, 8, 0)}) % {upper - lower + 1}"

        def choose_arm() -> str:
            first, second = (self.generate_int(lower, upper, 0) for _ in range(2))
            return f"({self.generate_condition(0)} ? {first} : {second})"

        return self.choose_option(
            (2, lambda: str(random.randint(lower, min(upper, lower + 7)))),
            (12, read_scalar),
            (1, read_element),
            (3 * depth, wrap_value),
            (2 * depth, choose_arm),
            (depth * (upper > lower), lambda: f"{lower} + ({self.generate_condition(0)})"),
            (4 * depth, lambda: self._call_function("int", (), (lower, upper))),
        )

    def generate_ints(self, size: int, lower: int, upper: int) -> str:
        def read_array() -> str | None:
            arrays = [item for item in self.scope.find_symbols("ints") if _is_within(item, lower, upper)]
            symbol = self.choose_symbol([item for item in arrays if item.shape[0] >= size])
            return symbol and self._select_elements(symbol, size)

        def write_literal() -> str:
            if size > 4:
                return "{" + ", ".join(str(self.random.randint(lower, upper)) for _ in range(size)) + "}"
            return "{" + ", ".join(self.generate_int(lower, upper, 0) for _ in range(size)) + "}"

        return self.choose_option((4, read_array), (1, write_literal))

    def generate_range(self, size: int, count: int) -> str:
        """Return a slice or a multiple index that selects `count` of `size` elements."""
        if count > size or self.random.random() < 0.2:
            return self.generate_ints(count, 1, size)
        start = self.generate_index(size - count + 1)
        if not start.isdigit():
            return f"({start}):({start} + {count - 1})"
        stop = int(start) + count - 1
        if self.random.random() < 0.3:
            return f"{'' if start == '1' else start}:{'' if stop == size else stop}"
        return f"{start}:{self.scope.format_size(stop)}"

    def generate_condition(self, depth: int) -> str:
        """A threshold has three decimals that no other literal has, so that rounding decides no branch."""
        random = self.random

        def compare_real() -> str:
            is_rare = random.random() < 0.2
            threshold = random.choice((-1, 1)) * random.uniform(1.2, 2) if is_rare else random.gauss(0, 0.4)
            other = f"{self.generate_real(0)} + " if random.random() < 0.2 else ""
            return (
                f"{self.generate_real(depth)} {random.choice(('<', '>', '>=', '<='))} {other}{threshold:.2f}7"
            )

        def compare_int() -> str | None:
            if not (symbol := self.choose_symbol(self.scope.find_symbols(*INT_KINDS))):
                return None
            value, (lower, upper) = self.generate_element(symbol), symbol.bounds
            if random.random() < 0.2:
                return f"{value} % 2 == {random.randint(0, 1)}"
            return f"{value} {random.choice(('==', '!=', '<', '>'))} {random.randint(lower, min(upper, 8))}"

        def guard_index() -> str | None:
            """Without short-circuit evaluation, the index would be out of range."""
            index = self.choose_symbol(self.scope.find_symbols("int"))
            if not index or not (symbol := self.choose_symbol(self.scope.find_symbols(*SEQUENCE_KINDS))):
                return None
            guard = f"{index.name} > 1 && {index.name} <= {symbol.shape[0] + 1}"
            return f"({guard} && {symbol.name}[{index.name} - 1] > 0.137)"

        def combine_conditions() -> str:
            first, second = self.generate_condition(0), self.generate_condition(0)
            return random.choice(("({} && {})", "({} || {})", "(!({}) && {})")).format(first, second)

        return self.choose_option(
            (5, compare_real), (3, compare_int), (depth, guard_index), (2 * depth, combine_conditions)
        )

    # Reals

    def generate_literal(self) -> str:
        return f"{self.random.choice((-1, 1, 1)) * self.random.randint(1, 15) / 10}"

    def generate_real(self, depth: int) -> str:
        random = self.random

        def read_element() -> str | None:
            symbol = self.choose_symbol(self.scope.find_symbols(*REAL_KINDS))
            return symbol and self.generate_element(symbol)

        if depth <= 0:
            return self.choose_option((1, self.generate_literal), (12, read_element))

        def fill_template(*templates: str) -> str:
            return random.choice(templates).format(
                self.generate_real(depth - 1), self.generate_real(depth - 1)
            )

        def reduce_sequence() -> str:
            size = self.choose_size()
            first, second = (self.generate_sequence("vector", size, depth - 1) for _ in range(2))
            templates = ("sum({})", "mean({})", "max({})", "log_sum_exp({})", "dot_product({}, tanh({}))")
            return random.choice(templates).format(first, second)

        return self.choose_option(
            (2, lambda: self.generate_real(0)),
            (4, lambda: fill_template("({} + {})", "({} - {})")),
            (2, lambda: f"{self.generate_literal()} * {self.generate_real(depth - 1)}"),
            (2, lambda: fill_template("{} * tanh({})", "{} * inv_logit({})", "{} / (1 + square({}))")),
            (1, lambda: fill_template("fmax({}, {})", "log_sum_exp({}, {})", "abs({})", "log1p_exp({})")),
            (1, lambda: f"({self.generate_condition(0)} ? {fill_template('{} : {}')})"),
            (1, lambda: f"0.2 * ({self.generate_int(0, 8, 1)})"),
            (1.5, reduce_sequence),
            (4, lambda: self._call_function("real", ())),
        )

    def generate_scale(self) -> str:
        positive = [symbol for symbol in self.scope.symbols if symbol.is_positive]
        return self.choose_option(
            (2, lambda: self.random.choice(("1", "2", "1.5"))),
            (2, lambda: self.generate_element(self.random.choice(positive)) if positive else None),
            (1, lambda: f"0.5 + inv_logit({self.generate_real(0)})"),
        )

    # Containers

    def choose_size(self) -> int:
        symbols = self.scope.find_symbols(*SEQUENCE_KINDS)
        return self.random.choice(symbols).shape[0] if symbols else 3

    def generate_sequence(self, kind: str, size: int, depth: int) -> str:
        """Return a vector, a row vector or an array of reals."""
        random, scope = self.random, self.scope

        def convert(text: str, source_kind: str) -> str:
            if {kind, source_kind} == {"vector", "row_vector"}:
                return f"({text})'"
            return text if source_kind == kind else f"{_CONVERSIONS[kind]}({text})"

        def read_sequence(is_whole: bool) -> str | None:
            symbols = scope.find_symbols(*((kind,) if random.random() < 0.7 else SEQUENCE_KINDS))
            symbol = self.choose_symbol([item for item in symbols if not is_whole or item.shape[0] == size])
            return symbol and convert(self._select_elements(symbol, size), symbol.kind)

        def read_row_or_column() -> str | None:
            if not (symbol := self.choose_symbol(scope.find_symbols("matrix", "vectors"))):
                return None
            row_count, column_count = symbol.shape
            is_matrix = symbol.kind == "matrix"
            if random.random() < 0.5:
                rows = ":" if row_count == size else self.generate_range(row_count, size)
                text = f"{symbol.name}[{rows}, {self.generate_index(column_count)}]"
                return convert(text, "vector" if is_matrix else "reals")
            columns = "" if column_count == size else f", {self.generate_range(column_count, size)}"
            text = f"{symbol.name}[{self.generate_index(row_count)}{columns}]"
            return convert(text, "row_vector" if is_matrix else "vector")

        def write_literal() -> str:
            if size > 3 or random.random() < 0.4:
                name = "rep_array" if kind == "reals" else f"rep_{kind}"
                return f"{name}({self.generate_real(0)}, {scope.format_size(size)})"
            items = ", ".join(self.generate_real(0) for _ in range(size))
            return {"reals": "{{{}}}", "vector": "[{}]'", "row_vector": "[{}]"}[kind].format(items)

        def apply_operator() -> str:
            operand_kind = "vector" if kind == "reals" else kind
            first, second = (self.generate_sequence(operand_kind, size, depth - 1) for _ in range(2))
            templates = ("({0} + {1})", "({0} - {1})", "({0} .* tanh({1}))", "({2} + {0})", "tanh({2}) * {0}")
            templates += ("reverse({0})", "cumulative_sum({0})", "inv_logit({0})", "({3} ? {0} : {1})")
            operands = (first, second, self.generate_real(0), self.generate_condition(0))
            return convert(random.choice(templates).format(*operands), operand_kind)

        def multiply_matrix() -> str | None:
            matrices = [item for item in scope.find_symbols("matrix") if item.shape[0] == size]
            if not (symbol := self.choose_symbol(matrices)):
                return None
            vector = self.generate_sequence("vector", symbol.shape[1], 0)
            return convert(
                f"{symbol.name} * {f'tanh({vector})' if symbol.is_mutable else f'({vector})'}", "vector"
            )

        def append_element() -> str:
            tail = self.generate_sequence("vector", size - 1, 0)
            return convert(f"append_row({self.generate_real(0)}, {tail})", "vector")

        return self.choose_option(
            (8, lambda: read_sequence(True)),
            (2, lambda: read_sequence(False)),
            (2, read_row_or_column),
            (1, write_literal),
            (8 * depth, apply_operator),
            (2 * depth, multiply_matrix),
            (depth * (size > 1), append_element),
            (8 * depth, lambda: self._call_function(kind, (size,))),
        )

    def generate_matrix(self, row_count: int, column_count: int, depth: int) -> str:
        def read_matrix() -> str | None:
            if not (symbol := self.choose_symbol(self.scope.find_symbols("matrix"))):
                return None
            if symbol.shape == (column_count, row_count) and self.random.random() < 0.7:
                return f"{symbol.name}'"
            if symbol.shape == (row_count, column_count):
                return symbol.name
            ranges = map(self.generate_range, symbol.shape, (row_count, column_count), strict=True)
            return f"{symbol.name}[{', '.join(ranges)}]"

        def generate_column() -> str:
            return self.generate_sequence("vector", row_count, 0)

        def add_matrices() -> str:
            return "({} + {})".format(*(self.generate_matrix(row_count, column_count, 0) for _ in range(2)))

        return self.choose_option(
            (3, read_matrix),
            (1, lambda: f"rep_matrix({generate_column()}, {self.scope.format_size(column_count)})"),
            (
                1,
                lambda: (
                    f"{generate_column()} * tanh({self.generate_sequence('row_vector', column_count, 0)})"
                ),
            ),
            (2 * depth, add_matrices),
        )

    # Random numbers

    def generate_draw(self, symbol: Symbol) -> str | None:
        """Return an expression for `symbol` that calls an `_rng` function, if there is one for its type."""
        random = self.random
        if symbol.kind == "int":
            lower, upper = symbol.bounds
            count = min(upper - lower, 4)
            draws = [f"binomial_rng({count}, inv_logit({self.generate_real(0)}))"]
            if count:
                draws.append(f"bernoulli_logit_rng({self.generate_real(0)})")
                draws.append(f"min(poisson_rng({self.generate_scale()}), {count})")
                draws.append(
                    f"categorical_rng(softmax({self.generate_sequence('vector', count + 1, 0)})) - 1"
                )
            return f"{lower} + {random.choice(draws)}" if lower else random.choice(draws)
        if symbol.kind in SEQUENCE_KINDS:
            means = self.generate_sequence("vector", *symbol.shape, 1)
            draw = f"normal_rng({means}, {self.generate_scale()})"
            return draw if symbol.kind == "reals" else f"{_CONVERSIONS[symbol.kind]}({draw})"
        if symbol.kind != "real":
            return None
        templates = ["{0}", "{0}", "{2} + 0.5 * {0}", "({3} ? {0} : {2})", "({3} ? {0} : {1})"]
        templates += ["normal_rng({0}, 1)", "(bernoulli_rng(0.4) ? {0} : {2})"]
        if self.scope.has_unordered_draws:
            templates += ["{0} - 0.5 * {1}", "fmax({0}, 0.5 * {1})", "normal_rng({0}, 1 + abs({1}))"] * 2
        draws = (self._generate_real_draw(), self._generate_real_draw())
        return random.choice(templates).format(*draws, self.generate_real(0), self.generate_condition(0))

    def _generate_real_draw(self) -> str:
        functions = [item for item in self.scope.functions if item.name.endswith("_rng")]
        if functions and self.random.random() < 0.5:
            return self.generate_call(self.random.choice(functions))
        templates = (
            "normal_rng({0}, {1})",
            "normal_rng({0}, {1})",
            "std_normal_rng()",
            "uniform_rng(-1, {1})",
        )
        templates += ("student_t_rng(8, {0}, {1})", "exponential_rng(1 + {1})", "gamma_rng(2, 1 + {1})")
        return self.random.choice(templates).format(self.generate_real(1), self.generate_scale())

    def _select_elements(self, symbol: Symbol, count: int) -> str:
        (size,) = symbol.shape
        if size == count and self.random.random() < 0.9:
            return symbol.name
        if count < size and self.random.random() < 0.25:
            start = self.generate_index(size - count + 1)
            templates = ("head({0}, {1})", "tail({0}, {1})", "segment({0}, {2}, {1})")
            return self.random.choice(templates).format(symbol.name, count, start)
        return f"{symbol.name}[{self.generate_range(size, count)}]"

    def _call_function(
        self, kind: str, shape: tuple[int, ...], bounds: tuple[int, int] = (0, 0)
    ) -> str | None:
        functions = [
            function
            for function in self.scope.functions
            if (result := function.result)
            and (result.kind, result.shape) == (kind, shape)
            and _is_within(result, *bounds)
            and not function.name.endswith(("_rng", "_lp"))
        ]
        return self.generate_call(self.random.choice(functions)) if functions else None


def _get_width(symbol: Symbol) -> int:
    return symbol.bounds[1] - symbol.bounds[0]


def _is_within(symbol: Symbol, lower: int, upper: int) -> bool:
    return lower <= symbol.bounds[0] and symbol.bounds[1] <= upper
