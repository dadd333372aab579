"""A program for new data, in which what was computed from the training rows keeps its training value."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from workflow.derive.derivation import Derivation
from workflow.derive.elements import elementwise_operands, is_single, shape
from workflow.derive.flow import Flow, conditions
from workflow.derive.lower.inline import called_from
from workflow.derive.lower.normalise import normalise
from workflow.derive.refusal import Refusal
from workflow.derive.render.naming import with_plain_names
from workflow.derive.roles.units import POOLING
from workflow.derive.slicing import prune
from workflow.derive.symbols import DATA, TRANSFORMED_DATA, Symbols
from workflow.derive.syntax import (
    Block,
    Context,
    calls_in,
    declared_in,
    indices_of,
    own_parts,
    renamed,
    root_name,
    set_up_by,
    shown,
    situated,
    statements_in,
    stem,
    transform,
    written_by,
    written_in,
)
from workflow.derive.terms import as_density
from workflow.language import (
    Assign,
    Binary,
    Call,
    CallStmt,
    Expr,
    For,
    Function,
    Increment,
    Index,
    Name,
    Node,
    Program,
    SizedType,
    Stmt,
    Tilde,
    map_children,
    names_in,
    substitute,
    walk,
)

# Their meaning does not depend on the number of rows.
STATISTICS = ("mean", "sd", "variance", "min", "max", "quantile")
# Each row of the result comes from the same row of the arguments.
ROW_WISE = frozenset(
    """append_col to_vector to_row_vector to_matrix to_array_1d to_array_2d rows_dot_product rows_dot_self
    diag_pre_multiply diag_post_multiply transpose fma fmin fmax floor ceil round trunc log_mix step asin
    acos atan sinh cosh erf erfc block size rows cols dims num_elements""".split()  # noqa: SIM905
)
_SOLVERS = ("ode_", "integrate_ode", "dae")


def keep_training_values(derivation: Derivation, changed: Collection[str]) -> tuple[Program, dict[str, str]]:
    """The program, and the data that it also needs at their training values, each with its name there.

    Raises a Refusal if a prediction for one row would depend on the other new rows.
    """
    return _Freezer(derivation, set(changed)).program()


class _Freezer:
    def __init__(self, derivation: Derivation, changed: set[str]) -> None:
        program, self.outcomes = derivation.program, set(derivation.outcomes)
        symbols = self.symbols = Symbols(program)
        self.plain = replace(
            program,
            transformed_data=normalise(symbols, program.transformed_data, {}, top=True),
            transformed_parameters=normalise(symbols, program.transformed_parameters, {}, top=True),
            model=normalise(symbols, program.model, {}),
            generated_quantities=(),
        )
        self.flow = Flow(_body(self.plain), symbols.parameters)
        self.rows = {
            size for name in self.outcomes if name in symbols.sized for size in symbols.sized[name].shape
        }
        # New data on another axis, such as a predictor for each group, has rows of its own.
        self.rows |= {
            symbols.sized[name].shape[0]
            for name in changed
            if symbols.rank(Name(name)) and not self.has_rows(Name(name))
        }
        self.changed_sizes = changed & self.flow.reach(self.rows) & symbols.sizes()
        self.changed = {name for name in changed if self.has_rows(Name(name))} | self.changed_sizes
        self.twins = {
            name: symbols.fresh(f"{name}_fitted") for name in sorted(symbols.names_of(DATA, TRANSFORMED_DATA))
        }

    def has_rows(self, node: Expr) -> bool:
        return self.counts_rows(shape(self.symbols, node))

    def counts_rows(self, sizes: Iterable[Expr]) -> bool:
        return bool(self.flow.reach(sizes) & self.flow.reach(self.rows))

    def is_new(self, node: Node, flow: Flow) -> bool:
        return bool(flow.reach(node) & self.changed)

    def program(self) -> tuple[Program, dict[str, str]]:
        frozen = replace(self.freeze(self.plain), data=self.plain.data)
        summaries = self.summaries(frozen.transformed_data)
        data = transform(frozen.transformed_data, lambda each, _: () if set_up_by(each) & summaries else None)
        program = substitute(replace(frozen, transformed_data=data), self.to_twins(summaries))
        self.check(_body(program))

        wanted = [name for name, twin in self.twins.items() if twin in names_in(program)]
        if not wanted:
            return self.symbols.program, {}
        unchecked = transform(
            self.plain.transformed_data, lambda e, _: () if isinstance(e, CallStmt) else None
        )
        training = prune(unchecked, wanted)
        if any(each.name.endswith("_rng") for each in calls_in(training)):
            raise Refusal(training[0].span, "a summary of the training data is random, so it cannot be kept")
        read = names_in(training) | set(wanted)
        for each in reversed(program.data):
            read |= names_in(each.type) if each.name in read else set()
        copies = tuple(each for each in program.data if each.name in read)
        program = replace(
            program,
            data=program.data + renamed(copies, self.twins),
            transformed_data=renamed(training, self.twins) + program.transformed_data,
        )
        return with_plain_names(program), {each.name: self.twins[each.name] for each in copies}

    def to_twins(self, names: Collection[str]) -> dict[str, Expr]:
        return {name: Name(self.twins[name]) for name in names if name in self.twins}

    def freeze[N: Node](self, node: N) -> N:
        """`mean(x)` reads the training x."""
        if (
            isinstance(node, Call)
            and node.name in STATISTICS
            and node.args
            and self.is_training_statistic(node)
        ):
            return substitute(node, self.to_twins(names_in(node)))
        return node if isinstance(node, Function) else map_children(node, self.freeze)

    def is_training_statistic(self, node: Call) -> bool:
        series = node.args[0]
        if not self.has_rows(series) or not self.is_new(series, self.flow) or self.flow.varies(series):
            return False
        for name in names_in(node):
            writes = self.flow.writes.get(name, [])
            if any(isinstance(each, For) for each, _ in writes):
                # The loop is over columns, and not over rows or groups of rows.
                if any(self.is_new(own_parts(each), self.flow) for each, _ in writes):
                    return False
            elif name not in self.twins or any(
                e.span and node.span and e.span.end > node.span.start for e, _ in writes
            ):
                # The twin has only its final value.
                return False
        picked = (index for each in walk(series) if isinstance(each, Index) for index in each.indices)
        return not any(self.is_new(each, self.flow) and is_single(self.symbols, each) for each in picked)

    def positions(self) -> set[str]:
        """The ints behind sizes, indices and loop bounds, which must fit the new rows."""
        used: list[Expr] = []
        for node in walk([*self.plain.parameters, *_body(self.plain)]):
            match node:
                case Index(_, indices):
                    used += indices
                case SizedType():
                    used += node.shape
                case For(_, lower, upper):
                    used += [lower, upper]
        return {name for name in self.flow.reach(used) if self.symbols.type_of(Name(name)).base == "int"}

    def summaries(self, data: Block) -> set[str]:
        """Transformed data that has no rows, is computed from them, and is finished before it is used."""
        found, flow = set(), Flow(data)
        positions = self.positions()
        for name in self.symbols.names_of(TRANSFORMED_DATA):
            if name in positions or self.has_rows(Name(name)) or not self.is_new(Name(name), flow):
                continue
            if self.flow.reach(self.symbols.sized[name].shape) & self.changed - self.flow.reach(
                e.type for e in self.plain.parameters
            ):
                continue
            last = max(at for at, each in enumerate(data) if name in written_in((each,)))
            users = (e for e in statements_in(data[: last + 1]) if name in names_in(own_parts(e)))
            if not any(self.has_rows(Name(other)) for each in users for other in written_by(each)):
                found.add(name)
        return found

    def check(self, body: Block) -> None:
        flow = Flow(body, self.symbols.parameters)
        terms = [each for each in statements_in(body) if isinstance(each, Tilde | Increment | CallStmt)]
        scoring = [each for each in terms if flow.reach(each) & self.outcomes and flow.varies(each)]
        needed = flow.reach(scoring)
        for statement, context in situated(body):
            if not (written_by(statement) & needed or any(statement is each for each in scoring)):
                continue
            for node in walk(own_parts(statement)):
                if isinstance(node, Expr) and self.pools(node, flow):
                    raise _pooling(statement, shown(node))
            if isinstance(statement, Assign) and self.accumulates(statement, context, flow):
                raise _pooling(statement, stem(root_name(statement.target) or ""))

    def pools(self, node: Expr, flow: Flow) -> bool:
        symbols = self.symbols
        if isinstance(node, Binary):
            if symbols.type_of(node).base != "int" and any(
                symbols.type_of(each).base == "int"
                and flow.value_reach(each) & self.changed_sizes
                and not any(calls_in(each))
                for each in (node.left, node.right)
            ):
                return True
            across = node.op in ("*", "\\") and symbols.rank(node.left) and symbols.rank(node.right)
            return (
                bool(across) and self.counts_rows(shape(symbols, node.right)[:1]) and self.is_new(node, flow)
            )
        if not isinstance(node, Call) or elementwise_operands(symbols, node) or node.name in ROW_WISE:
            return False
        if as_density(node) or node.name.startswith((*_SOLVERS, "reduce_sum", "rep_")):
            return False
        series = [each for each in node.args if self.has_rows(each) and self.is_new(each, flow)]
        if not series or (node.name == "sum" and any(map(as_density, walk(flow.behind(series))))):
            return False
        if function := symbols.function(node.name, node.args):
            code = [function, *called_from(symbols, function.body or ())]
            return any(
                each.name in POOLING or each.name.startswith(("gp_", "qr_", "chol", "cumul"))
                for each in calls_in(code)
            )
        return True

    def accumulates(self, statement: Assign, context: Context, flow: Flow) -> bool:
        """Whether a sum of new data is kept from one row to the next."""
        name = root_name(statement.target) or ""
        over_rows = [e for e in context if isinstance(e, For) and self.counts_rows(conditions((e,)))]
        if not over_rows or name in declared_in(over_rows[0].body) or self.symbols.types[name].base == "int":
            return False
        if flow.varies(Name(name)) or not self.is_new(statement.value, flow):
            return False
        is_cell = over_rows[0].variable in names_in(indices_of(statement.target)) and self.has_rows(
            Name(name)
        )
        return not is_cell and (statement.op != "=" or name in names_in(statement.value))


def _body(program: Program) -> Block:
    return program.transformed_data + program.transformed_parameters + program.model


def _pooling(statement: Stmt, what: str) -> Refusal:
    return Refusal(
        statement.span,
        f"{what} is computed from all the rows together, and its training value cannot be kept; "
        "compute it outside the program and pass it as data",
    )
