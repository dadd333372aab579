"""Code that draws from one density."""

from dataclasses import replace

from workflow.derive.elements import element_at, shape
from workflow.derive.inversion import solve
from workflow.derive.products.truncated import TruncatedDraws
from workflow.derive.refusal import Refusal
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import ONE, Block, call, cell, expr, integer, replaced, root_name, shown
from workflow.derive.terms import Density, packed_cells
from workflow.language import Assign, Expr, Name, SizedType, Unary, to_stan

# After an outcome's name: its observed value, where all other reads of it get the replicate.
OBSERVED = "@observed"


class Laws:
    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.truncated = TruncatedDraws(symbols)

    def draw(self, density: Density) -> Block:
        """Give the density's subject a value. A weight is ignored, and so is censoring."""
        symbols, subject = self.symbols, density.subject
        if subject is None:
            raise Refusal(density.span, f"{shown(density.variate)} cannot be solved for one datum")
        if self._has_scalar_rng(density):
            cells = symbols.every_cell(shape(symbols, subject))
            single = element_at(symbols, subject, cells.indices) or subject
            return cells.run(
                (Assign(single, "=", call(f"{density.family}_rng", *density.args)),), density.span
            )
        value = self._variate(density)
        if items := packed_cells(subject):
            whole = symbols.local("draw", SizedType("vector", (integer(len(items)),)), value)
            parts = (Assign(item, "=", cell(whole.name, [integer(at + 1)])) for at, item in enumerate(items))
            return tuple(replace(each, span=density.span) for each in (whole, *parts))
        if density.since and subject not in (density.since, density.variate):
            raise Refusal(
                density.span, f"the interval round {shown(subject)} does not say how to round a draw"
            )
        variate = subject if density.since else density.variate
        if density.builtin(symbols) and symbols.type_of(variate).base == "row_vector":
            value = Unary("'", value)
        return (Assign(subject, "=", solve(symbols, variate, subject).at(value), span=density.span),)

    def _variate(self, density: Density) -> Expr:
        family = density.builtin(self.symbols)
        if family is None:
            return self._by_user(density)
        if family.rng is None or (family.periodic and density.truncated):
            raise Refusal(density.span, f"Stan has no exact way to draw from this {family.name}")
        if density.truncated:
            return self.truncated.draw(family, density.args, density.lower, density.upper)
        name = root_name(density.subject or density.variate) or ""
        if family.periodic:
            start = self.symbols.sized[name].lower or expr("-pi()")
            turn = "start + fmod(fmod(y - start, 2 * pi()) + 2 * pi(), 2 * pi())"
            return expr(turn, y=call(f"{family.name}_rng", *density.args), start=start)
        # Densities take any one-dimensional container, and their `_rng` functions only a vector.
        args = tuple(
            call("to_vector", arg) if rank == 1 and self.symbols.type_of(arg).base != "vector" else arg
            for arg, rank in zip(density.args, family.ranks, strict=False)
        )
        density = replace(density, args=args)
        if not family.rng:
            return call(f"{family.name}_rng", *density.args)
        # A draw may need the size of the variate, or its observed total.
        observed = replaced(density.variate, Name(name), Name(name + OBSERVED))
        rows = (*shape(self.symbols, density.variate), ONE)[0]
        return family.fill(family.rng, density.args, y=observed, K=rows)

    def _has_scalar_rng(self, density: Density) -> bool:
        """Whether a user's density of a vector comes with an `_rng` for one of its values."""
        symbols = self.symbols
        rng = symbols.function(f"{density.family}_rng", density.args)
        plain = density.variate == density.subject and not density.truncated and not density.builtin(symbols)
        ranks = [symbols.rank(each) for each in (density.variate, *density.args)]
        return bool(plain and rng and rng.returns.rank == 0 and ranks[0] == 1 and not any(ranks[1:]))

    def _by_user(self, density: Density) -> Expr:
        symbols, name = self.symbols, f"{density.family}_rng"
        form = "lpmf" if symbols.type_of(density.variate).base == "int" and density.form != "lpdf" else "lpdf"
        declared = symbols.function(f"{density.family}_{form}", (density.variate, *density.args))
        if declared is None:
            raise Refusal(density.span, f"there is no known way to draw from {density.family}")
        if density.truncated:
            raise Refusal(density.span, f"there is no exact way to draw from a truncated {density.family}")
        variate, *arguments = declared.arguments
        rng = symbols.function(name, density.args)
        if rng is None or rng.returns != variate.type:
            signature = f"{to_stan(variate.type)} {name}({', '.join(map(to_stan, arguments))})"
            raise Refusal(density.span, f"to draw from {density.family}, define the function `{signature}`")
        return call(name, *density.args)
