"""The sets that declarations allow, and drawing inside them."""

from collections.abc import Sequence

from workflow.derive.elements import element_at
from workflow.derive.families import Family
from workflow.derive.products.truncated import is_same_number
from workflow.derive.refusal import Refusal
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import ZERO, Block, call, cell, code, expr, literal_value
from workflow.language import Assign, Binary, Expr, For, If, Name, SizedType, Stmt

PLAIN = ("real", "vector", "row_vector", "matrix")
ORDERED = ("ordered", "positive_ordered")
# For each bounded type of size K where they are known: a draw from its flat density, and that log density.
# Stan gives a unit vector's free coordinates a normal density, whose constant stands in for the sphere's.
_FLAT = {
    "simplex": ("x = dirichlet_rng(rep_vector(1, K));", "lgamma(K)"),
    "corr_matrix": ("x = lkj_corr_rng(K, 1);", "lkj_corr_lpdf(identity_matrix(K) | 1)"),
    "unit_vector": (
        "x = to_vector(normal_rng(rep_vector(0, K), 1)); x /= sqrt(dot_self(x));",
        "-0.5 * K * log(2 * pi())",
    ),
}
_BOUNDED = (*_FLAT, "cholesky_factor_corr", "row_stochastic_matrix", "column_stochastic_matrix")
Bounds = tuple[Expr | None, Expr | None]


def is_bounded(type: SizedType) -> bool:
    if type.kind == "tuple":
        return all(map(is_bounded, type.items))
    return type.kind in _BOUNDED or (type.lower is not None and type.upper is not None)


def improper(names: Sequence[str]) -> str:
    subject = f"{names[0]} has" if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]} have"
    return f"{subject} no prior and no two bounds, so the prior is improper; add a prior statement"


def bounds_at(symbols: Symbols, name: str, indices: Sequence[Expr]) -> Bounds:
    """The declared bounds of one cell."""
    type = symbols.sized[name]

    def at(bound: Expr | None) -> Expr | None:
        if bound is None or symbols.rank(bound) == 0:
            return bound
        picked = element_at(symbols, bound, indices[len(indices) - symbols.rank(bound) :])
        if picked is None:
            raise Refusal(symbols.spans[name], f"the bounds of {name} cannot be taken one element at a time")
        return picked

    return ZERO if type.kind == "positive_ordered" else at(type.lower), at(type.upper)


def cutting(declared: Bounds, family: Family, args: tuple[Expr, ...], truncation: Bounds) -> Bounds:
    """Those of the declared bounds that take mass from the law."""

    def cuts(bound: Expr | None, ends: Sequence[Expr | None], sign: int) -> Expr | None:
        for end in filter(None, ends):
            ours, theirs = literal_value(bound), literal_value(end)
            if is_same_number(bound, end) or (
                ours is not None and theirs is not None and sign * ours <= sign * theirs
            ):
                return None
        return bound

    lowers, uppers = zip(family.ends(args), truncation, strict=True)
    return cuts(declared[0], lowers, 1), cuts(declared[1], uppers, -1)


def narrowest(one: Bounds, other: Bounds) -> Bounds:
    lower, upper = (
        call(name, a, b) if a and b else a or b
        for name, a, b in zip(("fmax", "fmin"), one, other, strict=True)
    )
    return lower, upper


def flat_draw(symbols: Symbols, name: str) -> Block | None:
    """Draw a whole variable from the flat density on its declared set."""
    type = symbols.sized[name]
    if type.kind in PLAIN and is_bounded(type):
        cells = symbols.every_cell(type.shape)
        lower, upper = bounds_at(symbols, name, cells.indices)
        assert lower and upper
        return cells.run(
            (Assign(cells.of(name), "=", call("uniform_rng", lower, upper)),), symbols.spans[name]
        )
    if type.kind not in _FLAT:
        return None
    cells = symbols.every_cell(type.dims)
    return cells.run(code(_FLAT[type.kind][0], x=cells.of(name), K=type.sizes[0]), symbols.spans[name])


def flat_log_density(symbols: Symbols, name: str, indices: Sequence[Expr]) -> Expr:
    """Of one element with two bounds, or of one whole simplex or the like."""
    type = symbols.sized[name]
    if type.kind in _FLAT:
        return expr(_FLAT[type.kind][1], K=type.sizes[0])
    lower, upper = bounds_at(symbols, name, indices)
    assert lower and upper
    return expr("-log(b - a)", a=lower, b=upper)


def sort_each(symbols: Symbols, name: str) -> Block:
    cells = symbols.every_cell(symbols.sized[name].dims)
    return cells.run(code("x = sort_asc(x);", x=cells.of(name)))


def when_outside(symbols: Symbols, name: str, then: Stmt, *, bounds: bool, order: bool) -> Block:
    """Run `then` if the variable breaks its bounds, or its order."""
    type = symbols.sized[name]
    cells = symbols.every_cell(type.shape)
    value = cells.of(name)
    lower, upper = bounds_at(symbols, name, cells.indices) if bounds else (None, None)
    tests = [Binary(op, value, bound) for op, bound in (("<", lower), (">", upper)) if bound]
    checks: list[Stmt] = []
    if tests:
        checks += cells.run((If(tests[0] if len(tests) == 1 else Binary("||", *tests), (then,)),))
    if order and type.kind in ORDERED:
        rows, k = symbols.every_cell(type.dims), symbols.counter("k")
        this, previous = (cell(name, [*rows.indices, each]) for each in (Name(k), expr("k - 1", k=Name(k))))
        checks += rows.run((For(k, expr("2"), type.sizes[0], (If(Binary("<", this, previous), (then,)),)),))
    return tuple(checks)
