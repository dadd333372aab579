"""Random Stan statements that terminate. Each method returns lines of code, or None if it does not apply."""

import re
from dataclasses import replace

from tests.verification.expression_generator import INT_KINDS, REAL_KINDS, SEQUENCE_KINDS, ExpressionGenerator
from tests.verification.symbols import UNBOUNDED, Scope, Symbol

type Lines = list[str]

MAX_DEPTH, MAX_LOOP_DEPTH = 3, 2
_KIND_WEIGHTS = {
    **{"real": 8, "vector": 7, "int": 3, "reals": 2, "ints": 2},
    **{"matrix": 2, "row_vector": 1, "vectors": 1, "int_table": 1},
}


class StatementGenerator(ExpressionGenerator):
    """Declarations extend `scope`."""

    def generate_statements(self, count: int) -> Lines:
        return [line for _ in range(count) for line in self._generate_statement()]

    def generate_declaration(self, prefix: str, kind: str | None = None) -> Lines:
        symbol = self.create_symbol(prefix, kind)
        declaration = f"{self.scope.format_type(symbol)} {symbol.name}"
        if symbol.kind in (*SEQUENCE_KINDS, "ints", "matrix") and self.random.random() < 0.3:
            lines = [f"{declaration};", *self._fill_container(symbol, is_assigned=False)]
        else:
            lines = [f"{declaration} = {self._generate_right_side(symbol)};"]
        self.scope = self.scope.add_symbols(symbol)
        return lines

    def create_symbol(self, prefix: str, kind: str | None = None) -> Symbol:
        random = self.random
        kind = kind or random.choices(list(_KIND_WEIGHTS), list(_KIND_WEIGHTS.values()))[0]
        shape: tuple[int, ...] = () if kind in ("int", "real") else (self.choose_size(),)
        if kind in ("matrix", "vectors", "int_table"):
            shape += (min(self.choose_size(), 4),)
        bounds = (0, 0)
        if kind in INT_KINDS:
            is_counter = kind == "int" and random.random() < 0.5
            bounds = (0, UNBOUNDED) if is_counter else (1, self.choose_size())
        return Symbol(self.scope.create_name(prefix), kind, shape, bounds, is_mutable=True)

    def generate_return(self) -> str:
        assert self.scope.function
        result = self.scope.function.result
        return f"return {self._generate_right_side(result)};" if result else "return;"

    def _generate_statement(self) -> Lines:
        scope = self.scope
        may_nest = scope.depth < MAX_DEPTH
        loop_weight = (scope.loop_depth < MAX_LOOP_DEPTH and may_nest) / (1 + 3 * scope.depth)
        return self.choose_option(
            (8, self._assign_element),
            (3, self._assign_whole),
            (3, self._assign_part),
            (1, self._swap_values),
            (1.5 * (scope.depth > 0), lambda: self.generate_declaration("local")),
            (12 * scope.has_target, self.generate_increment),
            (4 * may_nest / (1 + scope.depth / 2), self._generate_branch),
            (8 * loop_weight, self._generate_for),
            (4 * loop_weight, self._overwrite_container),
            (2 * loop_weight, self._generate_for_each),
            (2 * loop_weight, self._generate_while),
            (1.2 * (scope.loop_depth > 0), lambda: self._exit_early(("break;", "continue;"))),
            (3 * bool(scope.function), lambda: self._exit_early((self.generate_return(),))),
            (0.01, lambda: self.generate_declaration("local") if scope.depth else []),
        )

    def _nest(self, scope: Scope) -> StatementGenerator:
        return StatementGenerator(self.random, scope)

    def _generate_body(self, scope: Scope, max_count: int = 3) -> Lines:
        return self._nest(scope).generate_statements(self.random.randint(1, max_count))

    # Assignments

    def _generate_right_side(self, symbol: Symbol, is_accumulated: bool = False) -> str:
        """In a loop, feedback from mutable variables is damped, so that values do not grow exponentially."""
        draw = self.scope.has_random and self.random.random() < 0.5 and self.generate_draw(symbol)
        value = draw or self.generate_value(
            symbol, self.random.choice((0, 1, 1, 2) if not symbol.shape else (0, 1))
        )
        is_copy = re.fullmatch(r"\w+(\[[^]]*\])*", value) and not is_accumulated
        if is_copy or not self.scope.loop_depth or symbol.kind in (*INT_KINDS, "reals", "vectors"):
            return value
        mutable_names = {item.name for item in self.scope.find_symbols(*REAL_KINDS, is_mutable=True)}
        if mutable_names.isdisjoint(re.findall(r"\w+", value)):
            return value
        return self.random.choice(("tanh({})", "0.1 * ({})" if is_accumulated else "0.4 * ({})")).format(
            value
        )

    def _assign_value(self, target: str, symbol: Symbol) -> Lines:
        """`symbol` has the type of `target`."""
        random = self.random
        if symbol.bounds[1] == UNBOUNDED:
            step = random.choice(("1", "1", f"({self.generate_condition(0)})", self.generate_int(0, 8, 0)))
            return [random.choice((f"{target} += {step};", f"{target} = {target} + {step};"))]
        if symbol.kind in (*INT_KINDS, "reals", "vectors") or random.random() < 0.55:
            return [f"{target} = {self._generate_right_side(symbol)};"]
        if random.random() < 0.15:
            return [f"{target} *= inv_logit({self.generate_real(0)});"]
        template = random.choice(("{0} += {1};", "{0} += {1};", "{0} -= {1};", "{0} = {0} + {1};"))
        return [template.format(target, self._generate_right_side(symbol, is_accumulated=True))]

    def _choose_target(self, *kinds: str) -> Symbol | None:
        symbols = self.scope.find_symbols(*kinds, is_mutable=True)
        return self.random.choice(symbols) if symbols else None

    def _create_index_generator(self, target: Symbol) -> StatementGenerator:
        """Stan forbids reading `target` in its own indices on the left side of an assignment."""
        return self._nest(self.scope.hide_symbol(target))

    def _assign_element(self) -> Lines | None:
        if not (symbol := self._choose_target(*REAL_KINDS, *INT_KINDS)):
            return None
        target = self._create_index_generator(symbol).generate_element(symbol)
        return self._assign_value(target, _get_element_type(symbol))

    def _assign_whole(self) -> Lines | None:
        symbol = self._choose_target(*SEQUENCE_KINDS, "ints", "matrix")
        return symbol and self._assign_value(symbol.name, symbol)

    def _assign_part(self) -> Lines | None:
        random = self.random
        if not (symbol := self._choose_target(*SEQUENCE_KINDS, "ints", "matrix", "vectors", "int_table")):
            return None
        size, indices = symbol.shape[0], self._create_index_generator(symbol)
        count = random.randint(1, size)
        if random.random() < 0.35:
            target, source = (f"{symbol.name}[{indices.generate_range(size, count)}]" for _ in range(2))
            return [f"{target} = {source};"]
        if len(symbol.shape) == 1:
            target = f"{symbol.name}[{indices.generate_range(size, count)}]"
            return self._assign_value(target, replace(symbol, shape=(count,)))
        if symbol.kind == "matrix" and random.random() < 0.5:
            rows = indices.generate_range(size, count)
            target = f"{symbol.name}[{rows}, {indices.generate_index(symbol.shape[1])}]"
            return self._assign_value(target, replace(symbol, kind="vector", shape=(count,)))
        return self._assign_value(f"{symbol.name}[{indices.generate_index(size)}]", _get_row_type(symbol))

    def _swap_values(self) -> Lines | None:
        if not (symbol := self._choose_target(*REAL_KINDS, "ints")):
            return None
        others = [
            other
            for other in self.scope.find_symbols(symbol.kind, is_mutable=True)
            if other != symbol and replace(other, name=symbol.name) == symbol
        ]
        if others:
            first, second = symbol.name, self.random.choice(others).name
        elif symbol.shape:
            indices = self._create_index_generator(symbol)
            first, second = (f"{symbol.name}[{indices.generate_index(symbol.shape[0])}]" for _ in range(2))
            symbol = _get_row_type(symbol)
        else:
            return None
        declaration = f"{self.scope.format_type(symbol)} swapped = {first};"
        return format_block("", [declaration, f"{first} = {second};", f"{second} = swapped;"])

    def _overwrite_container(self) -> Lines | None:
        symbol = self._choose_target(*SEQUENCE_KINDS, "ints", "matrix", "vectors", "int_table")
        return symbol and self._fill_container(symbol, is_assigned=True)

    def _fill_container(self, symbol: Symbol, is_assigned: bool) -> Lines:
        """Assign each row in a loop. Unless it `is_assigned`, `symbol` is not in scope."""
        random, size, row = self.random, symbol.shape[0], _get_row_type(symbol)
        is_recurrence = symbol.kind in SEQUENCE_KINDS and random.random() < 0.35
        counter = Symbol(self.scope.create_name("i"), "int", bounds=(min(1 + is_recurrence, size), size))
        scope = self.scope if is_assigned else self.scope.hide_symbol(symbol)
        body = self._nest(scope.enter_block(counter, is_loop=True))
        lines = body.generate_statements(random.choice((0, 0, 1, 2)))
        target, value = f"{symbol.name}[{counter.name}]", body._generate_right_side(row)
        if is_recurrence:
            value = f"0.6 * {symbol.name}[{counter.name} - 1] + {value}"
        if random.random() < 0.25:
            lines += format_block(f"if ({body.generate_condition(1)})", [f"{target} = {value};"])
            lines += format_block("else", [f"{target} = {body._generate_right_side(row)};"])
        else:
            lines.append(f"{target} = {value};")
        # An exit would leave elements unassigned.
        if not is_assigned and any(line.endswith(("break;", "continue;")) for line in lines):
            return self._fill_container(symbol, is_assigned)
        header = f"for ({counter.name} in {1 + is_recurrence}:{self.scope.format_size(size)})"
        first = [f"{symbol.name}[1] = {self.generate_real(0)};"] if is_recurrence else []
        return first + format_block(header, lines)

    # Control flow

    def _generate_branch(self) -> Lines:
        scope, lines = self.scope.enter_block(), []
        for keyword in self.random.choice((("if",), ("if",), ("if", "else"), ("if", "else if", "else"))):
            header = keyword if keyword == "else" else f"{keyword} ({self._generate_test()})"
            lines += format_block(header, self._generate_body(scope, 2))
        return lines

    def _generate_test(self) -> str:
        if self.scope.has_random and self.random.random() < 0.3:
            draw = self.random.choice(("bernoulli_rng(0.6)", "uniform_rng(0, 1) < 0.1"))
            template = self.random.choice(("{0}", "{0}", "{1} && {0}", "{0} || {1}"))
            return template.format(draw, self.generate_condition(0))
        return self.generate_condition(self.random.randint(0, 1))

    def _exit_early(self, statements: tuple[str, ...]) -> Lines:
        return [f"if ({self._generate_test()}) {self.random.choice(statements)}"]

    def _generate_for(self) -> Lines:
        size = self.choose_size() if self.random.random() < 0.8 else self.random.randint(1, 8)
        first = self.random.choice((1, 1, 1, min(2, size)))
        lower, upper = str(first), self.scope.format_size(size)
        scope = self.scope
        if self.random.random() < 0.3:
            upper = self.generate_index(size)
        elif self.random.random() < 0.15:
            lower = self.generate_int(first, size, 0)
        # Stan evaluates the upper bound before each iteration, so the body must not change it.
        scope = scope.freeze_symbols("", *re.findall(r"\w+", upper))
        counter = Symbol(scope.create_name("i"), "int", bounds=(first, size))
        body = self._generate_body(scope.enter_block(counter, is_loop=True))
        return format_block(f"for ({counter.name} in ({lower}):({upper}))", body)

    def _generate_for_each(self) -> Lines | None:
        symbols = self.scope.find_symbols(*SEQUENCE_KINDS, "ints", "matrix", "vectors")
        symbols = [item for item in symbols if item.kind != "matrix" or not self.scope.loop_depth]
        if not (symbol := self.choose_symbol(symbols)):
            return None
        element = _get_row_type(symbol) if symbol.kind == "vectors" else _get_element_type(symbol)
        element = replace(element, name=self.scope.create_name("item"), is_mutable=False)
        scope = self.scope.freeze_symbols(symbol.name).enter_block(element, is_loop=True)
        if symbol.kind == "matrix":
            scope = replace(scope, loop_depth=MAX_LOOP_DEPTH)
        return format_block(f"for ({element.name} in {symbol.name})", self._generate_body(scope))

    def _generate_while(self) -> Lines:
        """The counter is incremented first, so that `continue` cannot skip that."""
        size = self.choose_size()
        counter = Symbol(self.scope.create_name("step"), "int", bounds=(1, size))
        condition = f"{counter.name} < {self.scope.format_size(size)}"
        if self.random.random() < 0.5:
            condition += f" && ({self._generate_test()})"
        body = self._generate_body(self.scope.enter_block(counter, is_loop=True), 2)
        lines = [
            f"int {counter.name} = 0;",
            *format_block(f"while ({condition})", [f"{counter.name} += 1;", *body]),
        ]
        if symbol := self._choose_target("real"):
            lines.append(f"{symbol.name} += 0.1 * {counter.name};")
        return format_block("", lines)

    # The log density

    def generate_increment(self) -> Lines:
        """Each term is bounded above, so that the posterior is proper."""
        random = self.random

        def increment_continuous() -> Lines:
            family = random.choice(("normal", "normal", "normal", "cauchy", "logistic"))
            if random.random() < 0.65:
                variate, mean = self.generate_real(0), self.generate_real(random.randint(0, 2))
            else:
                size = self.choose_size()
                variate = self.generate_sequence(random.choice(SEQUENCE_KINDS), size, 0)
                mean = random.choice((self.generate_real(0), self.generate_sequence("vector", size, 1)))
            scale = f"1 + {self.generate_scale()}"
            return [self._format_density(family, "lpdf", variate, f"{mean}, {scale}")]

        def increment_discrete() -> Lines:
            predictor = self.generate_real(1)
            if random.random() < 0.5:
                return [
                    self._format_density("bernoulli_logit", "lpmf", self.generate_int(0, 1, 0), predictor)
                ]
            return [
                self._format_density("poisson_log", "lpmf", self.generate_int(0, 8, 0), f"tanh({predictor})")
            ]

        def increment_truncated() -> Lines:
            if random.random() < 0.25:
                bounds = random.choice(("1, 8", "1, ", ", 8"))
                return [f"{self.generate_int(1, 8, 0)} ~ poisson(1 + {self.generate_scale()}) T[{bounds}];"]
            size = self.choose_size()
            variate, mean = self.generate_real(0), self.generate_real(0)
            if random.random() < 0.4:
                variate = self.generate_sequence("vector", size, 0)
                mean = random.choice((mean, self.generate_sequence("vector", size, 0)))
            bounds = random.choice(
                ("-1.5, 2", "-1.5, ", ", 2", f"-1.5 - inv_logit({self.generate_real(0)}), ")
            )
            return [f"tanh({variate}) ~ normal(tanh({mean}), 0.5 + {self.generate_scale()}) T[{bounds}];"]

        def increment_directly() -> Lines:
            template = random.choice(("-0.1 * square({})", "tanh({})", "log_inv_logit({})"))
            is_scalar = random.random() < 0.8
            value = (
                self.generate_real(1)
                if is_scalar
                else self.generate_sequence("vector", self.choose_size(), 1)
            )
            return [f"target += {random.choice((template.format(value),) * 5 + (self.generate_literal(),))};"]

        def repeat_term() -> Lines:
            term = f"real term = normal_lpdf({self.generate_real(0)} | {self.generate_real(0)}, 2);"
            again = random.choice(("", f"if ({self.generate_condition(0)}) "))
            return format_block("", [term, "target += term;", f"{again}target += term;"])

        def call_function() -> Lines | None:
            functions = [item for item in self.scope.functions if item.name.endswith(("_lp", "_lpdf"))]
            if not functions:
                return None
            function = random.choice(functions)
            if function.name.endswith("_lpdf"):
                variate, *arguments = (self.generate_value(argument, 0) for argument in function.arguments)
                family = function.name.removesuffix("_lpdf")
                return [self._format_density(family, "lpdf", variate, ", ".join(arguments))]
            if not function.result:
                return [f"{self.generate_call(function)};"]
            return [f"target += tanh({self.generate_call(function)});"]

        return self.choose_option(
            (6, increment_continuous),
            (2, increment_discrete),
            (1.5, increment_truncated),
            (3, increment_directly),
            (0.5, repeat_term),
            (7, call_function),
        )

    def _format_density(self, family: str, suffix: str, variate: str, arguments: str) -> str:
        if self.random.random() < 0.55:
            return f"{variate} ~ {family}({arguments});"
        if not self.scope.function and self.random.random() < 0.2:
            suffix = suffix.replace("lp", "lup")
        return f"target += {family}_{suffix}({variate} | {arguments});"


def format_block(header: str, lines: Lines) -> Lines:
    return [f"{header} {{".lstrip(), *(f"  {line}" for line in lines), "}"]


def _get_element_type(symbol: Symbol) -> Symbol:
    return replace(symbol, kind="int" if symbol.kind in INT_KINDS else "real", shape=())


def _get_row_type(symbol: Symbol) -> Symbol:
    """Return the type that one index gives."""
    kinds = {"matrix": "row_vector", "vectors": "vector", "int_table": "ints"}
    if symbol.kind in kinds:
        return replace(symbol, kind=kinds[symbol.kind], shape=symbol.shape[1:])
    return _get_element_type(symbol)
