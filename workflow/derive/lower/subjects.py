"""Finding the cell of data, or of a parameter, that each density is about."""

from collections.abc import Collection
from dataclasses import replace

from workflow.derive.definitions import Definitions
from workflow.derive.elements import shape
from workflow.derive.flow import Flow
from workflow.derive.inversion import Solution, solutions
from workflow.derive.lower.summands import summands
from workflow.derive.symbols import DATA, TRANSFORMED_DATA, Symbols
from workflow.derive.syntax import (
    ZERO,
    Block,
    Context,
    bodies,
    difference,
    indices_of,
    integer,
    literal_value,
    replaced,
    root_name,
    statements_in,
    stem,
    transform,
)
from workflow.derive.terms import DENSITY_FORMS, Density, as_density
from workflow.language import (
    Assign,
    Call,
    Expr,
    Index,
    Name,
    Node,
    RowLiteral,
    Stmt,
    Unary,
    names_in,
    rewrite,
    walk,
)

LONGEST_PACKED_VECTOR = 20


def find_subjects(symbols: Symbols, body: Block, flow: Flow, observed: Collection[str] | None) -> Block:
    finder = _Finder(symbols, Definitions(symbols, body, flow), observed)
    scored = {root_name(each.variate) for each in statements_in(body) if isinstance(each, Density)}

    def change(statement: Stmt, _: Context) -> Block | None:
        if isinstance(statement, Density):
            return (
                finder.with_subject(_flipped(symbols, statement, set(observed or ()) - scored), statement),
            )
        return (
            None if bodies(statement) else (rewrite(statement, lambda each: finder.exposed(each, statement)),)
        )

    return transform(body, change)


def _flipped(symbols: Symbols, density: Density, unscored: Collection[str | None]) -> Density:
    """`x ~ normal(x_measured, tau)` is also a density of x_measured, if that is said to be observed."""
    family = density.builtin(symbols)
    if family is None or family.centre not in family.parameters or density.truncated or density.censored:
        return density
    at = family.parameters.index(family.centre)
    if root_name(density.args[at]) not in unscored:
        return density
    args = (*density.args[:at], density.variate, *density.args[at + 1 :])
    return replace(density, variate=density.args[at], args=args)


class _Finder:
    def __init__(self, symbols: Symbols, definitions: Definitions, observed: Collection[str] | None) -> None:
        self.symbols, self.definitions, self.flow, self.observed = (
            symbols,
            definitions,
            definitions.flow,
            observed,
        )

    def with_subject(self, density: Density, use: Stmt) -> Density:
        if density.since:
            ends = (self.best(end, use, density) for end in (density.since, density.variate))
            return replace(density, subject=next((each.cell for each in ends if each), None))
        if found := self.best(density.variate, use, density):
            return replace(density, variate=found.variate, subject=found.cell)
        packed = self.packed(density.variate, use)
        return replace(density, variate=packed, subject=packed) if packed else density

    def exposed(self, node: Node, use: Stmt) -> Node:
        """A density inside an expression, as in a mixture, with its variate written in terms of the data."""
        density = as_density(node)
        if density and density.form in DENSITY_FORMS and not self.flow.varies(density.variate):
            assert isinstance(node, Call)
            if found := self.best(density.variate, use, density):
                return replace(node, args=(found.variate, *density.args))
        return node

    def best(self, variate: Expr, use: Stmt, density: Density) -> Solution | None:
        found = solutions(self.symbols, variate, lambda cell: self.definitions.value(cell, use))
        valid = [each for each in found if self.is_valid(each, density)]
        containers = {
            root_name(each.cell) for each in valid if self.block(each) == DATA and self.is_series(each)
        }
        if len(containers) > 1:
            # A difference of two columns is no more the one than the other.
            valid = [
                each for each in valid if not any(self.symbols.is_data(root_name(v)) for v in each.through)
            ]
        return min(valid, key=lambda each: self.preference(each, density), default=None)

    def block(self, solution: Solution) -> str | None:
        return self.symbols.blocks.get(root_name(solution.cell) or "")

    def is_series(self, solution: Solution) -> bool:
        return self.symbols.types[root_name(solution.cell) or ""].rank > 0

    def preference(self, solution: Solution, density: Density) -> tuple[int, ...]:
        """Lowest for the cell that a reader would take to be the one that is modelled."""
        name = root_name(solution.cell)
        is_data = self.symbols.is_data(name)
        return (
            name not in (self.observed or ()),
            sum(map(self.flow.varies, solution.scales)),
            0 if is_data and self.is_series(solution) else 2 if is_data else 1,
            self.block(solution) == TRANSFORMED_DATA,
            solution.cell in walk(density.args),
            not _stands_against_the_rest(solution),
            len(solution.through),
        )

    def is_valid(self, solution: Solution, density: Density) -> bool:
        name = root_name(solution.cell)
        if any(solution.cell in walk(other) for other in solution.others):
            return False
        if density.form == "lpmf" and solution.slopes:
            return False
        if name in self.symbols.parameters:
            # Any other map would need a Jacobian, without which the prior is not the one that is written.
            return solution.affine and not self.flow.varies(solution.scales)
        if not self.symbols.is_data(name) or (self.observed is not None and name not in self.observed):
            return False
        fixed = [other for other in solution.others if not self.flow.varies(other)]
        if any(name in self.flow.reach(_without_lags(other, solution.cell)) for other in fixed):
            return False
        return all(self.one_to_one(via, solution.cell) for via in solution.through)

    def one_to_one(self, via: Expr, cell: Expr) -> bool:
        """Whether a cell of transformed data stands for this cell alone, and no other cell does."""
        if not self.symbols.is_data(root_name(via)):
            return True
        ours, theirs = indices_of(via), indices_of(cell)
        looked_up = [sum(isinstance(each, Index) for each in walk(indices)) for indices in (ours, theirs)]
        return (
            len(ours) == len(theirs) and names_in(ours) <= names_in(theirs) and looked_up[0] == looked_up[1]
        )

    def packed(self, variate: Expr, use: Stmt) -> Expr | None:
        """A short vector that only gathers cells of parameters, as the list of those cells."""
        type = self.symbols.type_of(variate)
        if type.rank != 1 or type.dims or not isinstance(variate, Name | Index):
            return None
        size = literal_value(shape(self.symbols, variate)[0])
        base = variate.base if isinstance(variate, Index) else variate
        if size is None or size > LONGEST_PACKED_VECTOR:
            return None
        cells = (Index(base, (*indices_of(variate), integer(at + 1))) for at in range(int(size)))
        values = [self.definitions.value(each, use) for each in cells]
        if not all(each and root_name(each) in self.symbols.parameters for each in values):
            return None
        row = RowLiteral(tuple(filter(None, values)))
        return row if type.base == "row_vector" else Unary("'", row)


def _stands_against_the_rest(solution: Solution) -> bool:
    """Whether the cell is alone in its sign, as y is in `y - a - x` and in `a + x - y`."""
    parts = list(summands(solution.variate, lambda each: each == solution.cell))
    sign = next(each.negative for each in parts if solution.cell in walk(each.node))
    return sum(each.negative == sign for each in parts) == 1


def name_previous_values(symbols: Symbols, body: Block) -> Block:
    """`e = y[t] - theta * e; e ~ ...` gets a name for the earlier e, so that e has a definition."""
    variates = names_in(each.variate for each in statements_in(body) if isinstance(each, Density))

    def change(statement: Stmt, _: Context) -> Block | None:
        match statement:
            case Assign(Name(name) as target, "=", value) if name in variates & names_in(value) - set(
                symbols.blocks
            ):
                previous = symbols.local(f"previous_{stem(name)}", symbols.sized[name], target)
                return previous, replace(statement, value=replaced(value, target, Name(previous.name)))
        return None

    return transform(body, change)


def _without_lags(node: Expr, cell: Expr) -> Expr:
    return rewrite(node, lambda each: ZERO if isinstance(each, Expr) and is_other_cell(each, cell) else each)


def is_other_cell(node: Expr, cell: Expr) -> bool:
    """Whether `node` is a cell of the same variable that is surely not `cell`."""
    pairs = zip(indices_of(node), indices_of(cell), strict=False)
    return root_name(node) == root_name(cell) and any(difference(a, b) not in (0, None) for a, b in pairs)
