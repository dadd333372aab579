"""Code that draws from a finite mixture: a component by its weight, and then from that component."""

from collections.abc import Collection
from dataclasses import replace

from workflow.derive.coverage import Cover, coverage, uses_in
from workflow.derive.elements import shape
from workflow.derive.flow import Flow
from workflow.derive.inversion import solutions
from workflow.derive.lower.events import events_of
from workflow.derive.lower.mixtures import MIXERS
from workflow.derive.lower.split import fold_truncations
from workflow.derive.lower.summands import summands
from workflow.derive.products.laws import Laws
from workflow.derive.refusal import Refusal, refuse_if
from workflow.derive.slicing import prune, scoped
from workflow.derive.syntax import (
    ZERO,
    Block,
    Context,
    call,
    declared_in,
    each_block,
    expr,
    indices_of,
    integer,
    literal_value,
    own_parts,
    root_name,
    set_up_by,
    statements_in,
    total,
    transform,
    written_by,
    written_in,
)
from workflow.derive.terms import Density, Term, as_density, densities_in, terms_in, value_of
from workflow.language import (
    ArrayLiteral,
    Assign,
    Binary,
    Call,
    Conditional,
    Declare,
    Expr,
    For,
    If,
    Increment,
    Name,
    Node,
    RowLiteral,
    SizedType,
    Span,
    Stmt,
    Unary,
    names_in,
    substitute,
    walk,
)

TOLERANCE = "1e-6"
BY_HAND = "this density is written by hand, so there is no known way to draw from it"


def is_off(log_total: Expr) -> Expr:
    return expr(f"abs(x) > {TOLERANCE}", x=log_total)


def check_total(log_total: Expr, span: Span | None, what: str) -> Stmt:
    return refuse_if(is_off(log_total), span, f"{what} do not add up to 1")


def is_mixer(node: Expr) -> bool:
    return isinstance(node, Call) and node.name in MIXERS


def _point_mass(node: Node) -> tuple[Expr, Expr] | None:
    """The cell and its one value, for `y[n] == 0 ? 0 : negative_infinity()` or `log(y[n] == 0)`."""
    match node:
        case Conditional(test, certain, Call("negative_infinity")) if literal_value(certain) == 0:
            pass
        case Call("log", (test,)):
            pass
        case _:
            return None
    if isinstance(test, Binary) and test.op == "==" and literal_value(test.right) is not None:
        return test.left, test.right
    return None


class Mixture:
    """Draws the variables in `targets` from the terms at the top of `body`.

    No weight may depend on a target through the `whole` program's flow. That is None for a series.
    """

    def __init__(
        self, laws: Laws, body: Block, targets: Collection[str], span: Span | None, whole: Flow | None
    ) -> None:
        self.laws, self.symbols, self.targets, self.span = laws, laws.symbols, targets, span
        self.terms = [each for each in body if isinstance(each, Density | Increment)]
        self.setup = tuple(each for each in body if not isinstance(each, Density | Increment))
        self.flow, self.whole = Flow(self.setup), whole
        self.arrays = {
            name
            for each in statements_in(self.setup)
            if self._drawn_in(own_parts(each))
            for name in written_by(each)
        }

    def draw(self) -> Block:
        if any(terms_in(self.setup)):
            raise self._by_hand()
        parts = [each for term in self.terms for each in summands(value_of(term), is_mixer)]
        mixers = [each for each in parts if self._carries(each.value)]
        if len(mixers) != 1 or not is_mixer(mixers[0].node) or mixers[0].negative:
            raise self._by_hand()
        if any(each.weight != mixers[0].weight for each in parts):
            raise self._by_hand()
        log_total, draw = self._component(total(replace(each, weight=None).value for each in parts))
        weights = transform(self.setup, self._weights_only)
        check = (
            () if log_total == ZERO else (check_total(log_total, self.span, "the weights of this mixture"),)
        )
        return (*weights, *check, *draw)

    def _by_hand(self) -> Refusal:
        return Refusal(self.span, BY_HAND)

    def _subject(self, variate: Expr) -> Expr | None:
        found = (each for each in solutions(self.symbols, variate) if root_name(each.cell) in self.targets)
        is_data = all(map(self.symbols.is_data, self.targets))
        return next(
            (
                e.cell
                for e in found
                if not e.slopes or (is_data and all(map(self.symbols.is_data, names_in(e.scales))))
            ),
            None,
        )

    def _drawn_in(self, node: Stmt | Expr) -> bool:
        variates = [each.variate for each in densities_in(node)]
        variates += [point[0] for each in walk(node) if (point := _point_mass(each))]
        return bool(names_in(variates) & set(self.targets))

    def _carries(self, node: Expr) -> bool:
        return self._drawn_in(node) or bool(self.flow.reach(node) & self.arrays)

    def _component(self, node: Expr, own: Expr | None = None) -> tuple[Expr, Block]:
        """The log weight of a sum of terms, and the code that draws from the densities among them.

        `own` is the element of an array that the sum is assigned to, which it may add to.
        """
        terms: list[Term] = []
        for each in summands(node, lambda part: as_density(part) is not None):
            density = None if each.negative or each.weight else as_density(each.node)
            terms.append(replace(density, span=self.span) if density else Increment(each.value))
        weights, draws, subjects = list[Expr](), list[Stmt](), list[Expr]()
        for term in terms_in(fold_truncations(self.symbols, tuple(terms))):
            if value_of(term) == own:
                weights.append(value_of(term))
            elif not self._carries(value_of(term)):
                if self._reads_own_datum(value_of(term)):
                    raise self._by_hand()
                weights.append(value_of(term))
            elif (point := _point_mass(value_of(term))) and root_name(point[0]) in self.targets:
                subjects.append(point[0])
                draws.append(Assign(point[0], "=", point[1], span=self.span))
            elif (
                isinstance(term, Density) and not term.censored and not self._carries(ArrayLiteral(term.args))
            ):
                subjects.append(term.variate)
                draws += transform(events_of(self.symbols, term), self._draw_event)
            elif isinstance(term, Increment) and isinstance(term.value, Call) and is_mixer(term.value):
                weight, draw = self._choice(term.value)
                weights += [weight] if weight != ZERO else []
                draws += draw
            else:
                raise self._by_hand()
        if len(set(subjects)) < len(subjects):
            raise self._by_hand()
        return total(weights), tuple(draws)

    def _reads_own_datum(self, node: Expr) -> bool:
        return self.whole is not None and bool(self.whole.reach(node) & set(self.targets))

    def _draw_event(self, statement: Stmt, _: Context) -> Block | None:
        if not isinstance(statement, Density):
            return None
        return self.laws.draw(replace(statement, subject=self._subject(statement.variate)))

    def _choice(self, mixer: Call) -> tuple[Expr, Block]:
        mixing, items = (mixer.args[0], mixer.args[1:]) if mixer.name == "log_mix" else (None, mixer.args)
        if mixing and self._reads_own_datum(mixing):
            raise self._by_hand()
        if len(items) == 1:
            listed = items[0].operand if isinstance(items[0], Unary) and items[0].op == "'" else items[0]
            if not isinstance(listed, ArrayLiteral | RowLiteral):
                return self._from_array(mixing, items[0])
            items = listed.items
        if not all(map(self._carries, items)):
            raise self._by_hand()
        weights, draws = zip(*map(self._component, items), strict=True)
        log_weights: Expr = Unary("'", RowLiteral(weights))
        if mixing and self.symbols.rank(mixing) == 0:
            if set(weights) == {ZERO}:
                return ZERO, (If(call("bernoulli_rng", mixing), *draws, span=self.span),)
            mixing = expr("[w, 1 - w]'", w=mixing)
        log_total, chosen = self._choose(mixing, log_weights)
        branches: Block = draws[-1]
        for number in reversed(range(1, len(draws))):
            branches = (
                If(expr("z == k", z=Name(chosen.name), k=integer(number)), draws[number - 1], branches),
            )
        return log_total, (chosen, *branches)

    def _choose(self, mixing: Expr | None, log_weights: Expr) -> tuple[Expr, Declare]:
        log_weights = self._as_vector(log_weights)
        if mixing:
            log_weights = expr("log(w) + rest", w=self._as_vector(mixing), rest=log_weights)
        chosen = self.symbols.local(
            "component", SizedType("int"), expr("categorical_rng(softmax(w))", w=log_weights)
        )
        return call("log_sum_exp", log_weights), replace(chosen, span=self.span)

    def _as_vector(self, node: Expr) -> Expr:
        return node if self.symbols.type_of(node).base == "vector" else call("to_vector", node)

    def _from_array(self, mixing: Expr | None, logs: Expr) -> tuple[Expr, Block]:
        """The array is filled twice: with the weights alone, and then to draw from the chosen element."""
        carrying = [each for each in summands(logs, lambda _: False) if self._carries(each.value)]
        array = carrying[0].value if len(carrying) == 1 else None
        if isinstance(array, Call) and array.name == "to_vector":
            array = array.args[0]
        if not isinstance(array, Name) or self.arrays != {array.name} or self.symbols.rank(array) != 1:
            raise self._by_hand()
        self._check_filling(array)
        log_total, chosen = self._choose(mixing, logs)

        def draw_chosen(statement: Stmt, _: Context) -> Block | None:
            if array.name not in set_up_by(statement):
                return None
            if not isinstance(statement, Assign) or not self._drawn_in(statement):
                return ()
            is_chosen = expr("k == z", k=indices_of(statement.target)[0], z=Name(chosen.name))
            return (
                If(is_chosen, self._component(statement.value, statement.target)[1], span=statement.span),
            )

        again = prune(transform(self.setup, draw_chosen), self.targets)
        return log_total, (
            chosen,
            *scoped(each_block(again, lambda block: _without_search(block, Name(chosen.name)))),
        )

    def _check_filling(self, array: Name) -> None:
        """Each element must get its densities from one statement, and be read by none."""
        writes = [each for each, _ in self.flow.writes[array.name]]
        if written_in(self.setup) - declared_in(self.setup) - {array.name}:
            raise self._by_hand()
        for write in writes:
            value = getattr(write, "value", ZERO)
            if self._drawn_in(write) and not (
                isinstance(write, Assign) and write.op in ("=", "+=") and indices_of(write.target)
            ):
                raise self._by_hand()
            others = (
                e.value for e in summands(value, lambda _: False) if e.value != getattr(write, "target", None)
            )
            if array.name in self.flow.reach(others) or getattr(write, "op", "=") not in ("=", "+=", "-="):
                raise self._by_hand()
        uses = uses_in(
            self.setup,
            lambda e: indices_of(e.target) if isinstance(e, Assign) and self._drawn_in(e) else None,
        )
        # An inner loop may add the densities of several cells to one element.
        uses = [
            (at, tuple(e for e in inside if not isinstance(e, For) or e.variable in names_in(at)))
            for at, inside in uses
        ]
        if coverage(self.symbols, shape(self.symbols, array), uses) != Cover.ONCE:
            raise self._by_hand()

    def _weights_only(self, statement: Stmt, _: Context) -> Block | None:
        if not isinstance(statement, Assign | Declare) or statement.value is None:
            return None
        if not self._drawn_in(statement):
            if written_by(statement) & self.arrays and set(self.targets) & names_in(statement.value):
                raise self._by_hand()
            return None
        weight = self._component(statement.value, getattr(statement, "target", None))[0]
        return (
            ()
            if weight == ZERO and getattr(statement, "op", "=") == "+="
            else (replace(statement, value=weight),)
        )


def _without_search(block: Block, chosen: Name) -> Block:
    """`for (k in ...) if (k == chosen) S(k)` is `S(chosen)`."""
    result: list[Stmt] = []
    for statement in block:
        match statement:
            case For(k, _, _, (If(condition, then, ()),)) if condition == Binary("==", Name(k), chosen):
                result += substitute(then, {k: chosen})
            case _:
                result.append(statement)
    return tuple(result)
