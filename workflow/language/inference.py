"""Giving every expression its type."""

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from workflow.language import nodes as n
from workflow.language.nodes import INT, REAL, UNKNOWN, Expr, Function, Program, Type
from workflow.language.return_types import (
    COMPLEX,
    NUMBERS,
    builtin_type,
    common_type,
    compose,
    number,
    shape,
    widest_number,
)
from workflow.language.walk import map_children


def infer_types(program: Program) -> Program:
    """The program with `type` set on every expression; UNKNOWN where a name or function is not known.

    A slice has the type of the multi-index that it stands for, `array[] int`. An expression keeps its own
    type where its context promotes it: `{1, 2}` is `array[] int`, even when assigned to an array of reals.
    """
    return _Typer(program.functions, {}).visit(program)


def with_type(expr: Expr, scope: Mapping[str, Type], functions: Sequence[Function] = ()) -> Expr:
    """Type one expression, given its variables' types. A name not in `scope` keeps the type that it has."""
    return _Typer(functions, scope).visit(expr)


def resolve_call(program: Program, name: str, argument_types: Sequence[Type]) -> Function | None:
    """The user function that a call means; None if it means a built-in, or a function that has no body."""
    overloads = [function for function in program.functions if function.name == _declared_name(name)]
    function = _best_overload(overloads, argument_types)
    return function if function and function.body is not None else None


def _declared_name(name: str) -> str:
    """A user's `_lpdf` may be called as `_lupdf`."""
    return name[:-4] + name[-3:] if name.endswith(("_lupdf", "_lupmf")) else name


def _best_overload(overloads: Iterable[Function], given: Sequence[Type]) -> Function | None:
    """The overload that needs the fewest promotions; a definition before its forward declaration."""
    costs = [(_total_cost(given, [each.type for each in f.arguments]), f) for f in overloads]
    fitting = [(cost, function) for cost, function in costs if cost < _NO_FIT]
    return min(fitting, key=lambda pair: (pair[0], pair[1].body is None))[1] if fitting else None


_NO_FIT = float("inf")


def _total_cost(given: Sequence[Type], wanted: Sequence[Type]) -> float:
    return sum(map(_promotion_cost, given, wanted, strict=True)) if len(given) == len(wanted) else _NO_FIT


def _promotion_cost(given: Type, wanted: Type) -> float:
    """The steps along int, real, complex that turn one type into the other."""
    if given.base == "unknown":
        return 0
    if given.dims != wanted.dims or shape(given) != shape(wanted):
        return _NO_FIT
    if given.base == "tuple":
        return _total_cost(given.items, wanted.items)
    steps = NUMBERS.index(number(wanted)) - NUMBERS.index(number(given))
    return steps if steps >= 0 else _NO_FIT


def _indexed(base: Type, indices: Sequence[Type]) -> Type:
    """An int index drops its dimension; a multi-index or a slice keeps it."""
    if base.base == "unknown" or len(indices) > base.rank or any(each.base != "int" for each in indices):
        return UNKNOWN
    kept = [index.dims > 0 for index in indices] + [True] * (base.rank - len(indices))
    dims, inner = sum(kept[: base.dims]), kept[base.dims :]
    if all(inner):
        return Type(base.base, dims, base.items)
    remaining = "scalar" if not any(inner) else "vector" if inner[0] else "row_vector"
    return compose(remaining, number(base), dims)


def _element(container: Type) -> Type:
    """What a for-each loop takes from a container: a matrix gives scalars, not rows."""
    return _indexed(container, [INT] * (1 if container.dims else container.rank))


def _literal(text: str) -> Type:
    return COMPLEX if text.endswith("i") else INT if text.replace("_", "").isdigit() else REAL


class _Typer:
    """Walks a tree in order, keeping the types of the variables in scope."""

    def __init__(self, functions: Sequence[Function], scope: Mapping[str, Type]) -> None:
        self.overloads: dict[str, list[Function]] = defaultdict(list)
        for function in functions:
            self.overloads[function.name].append(function)
        self.outer = scope
        self.variables: ChainMap[str, Type] = ChainMap()

    def visit[N: n.Node](self, node: N) -> N:
        if isinstance(node, Expr):
            typed = map_children(node, self.visit)
            return replace(typed, type=self.type_of(typed))
        match node:
            case n.Declare():
                self.variables[node.name] = node.type.unsized
            case n.If():
                then, otherwise = self.local(node.then), self.local(node.otherwise)
                return replace(node, condition=self.visit(node.condition), then=then, otherwise=otherwise)
            case n.For():
                lower, upper = self.visit(node.lower), self.visit(node.upper)
                return replace(
                    node, lower=lower, upper=upper, body=self.local(node.body, {node.variable: INT})
                )
            case n.ForEach():
                container = self.visit(node.container)
                body = self.local(node.body, {node.variable: _element(container.type)})
                return replace(node, container=container, body=body)
            case n.While():
                return replace(node, condition=self.visit(node.condition), body=self.local(node.body))
            case n.Scope():
                return replace(node, body=self.local(node.body))
            case n.Function() if node.body is not None:
                arguments = {argument.name: argument.type for argument in node.arguments}
                return replace(node, body=self.local(node.body, arguments))
            case n.Function():
                return node
        return map_children(node, self.visit)

    def local(self, body: tuple[n.Stmt, ...], bound: dict[str, Type] | None = None) -> tuple[n.Stmt, ...]:
        """Type statements whose declarations end with them."""
        self.variables = self.variables.new_child(bound)
        typed = tuple(map(self.visit, body))
        self.variables = self.variables.parents
        return typed

    def type_of(self, node: Expr) -> Type:
        """The type of an expression whose children have theirs."""
        match node:
            case n.Name(name):
                known = self.variables.get(name) or self.outer.get(name)
                return known or (Type("function") if _declared_name(name) in self.overloads else node.type)
            case n.Number(text):
                return _literal(text)
            case n.Index(base, indices):
                return _indexed(base.type, [index.type for index in indices])
            case n.Binary(op, left, right):
                return builtin_type(op, [left.type, right.type])
            case n.Call(name, args):
                types = [arg.type for arg in args]
                function = _best_overload(self.overloads.get(_declared_name(name), ()), types)
                return function.returns if function else builtin_type(name, types)
            case n.Unary("'", operand):
                return builtin_type("transpose", [operand.type])
            case n.Unary(op, operand):
                return INT if op == "!" else operand.type
            case n.Conditional(_, then, otherwise):
                return common_type([then.type, otherwise.type])
            case n.Slice():
                return Type("int", 1)
            case n.Projection(base, position) if 1 <= position <= len(base.type.items):
                return base.type.items[position - 1]
            case n.ArrayLiteral(items) if items:
                element = common_type([item.type for item in items])
                return UNKNOWN if element == UNKNOWN else replace(element, dims=element.dims + 1)
            case n.RowLiteral(items) if all(item.type != UNKNOWN for item in items):
                types = [item.type for item in items]
                return compose("matrix" if types and types[0].rank else "row_vector", widest_number(types))
            case n.TupleLiteral(items):
                return Type("tuple", 0, tuple(item.type for item in items))
            case n.String():
                return Type("string")
        return UNKNOWN
