"""Each prior statement as the law of some cells of parameters, cut by their declared bounds."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from workflow.derive.coverage import Cover, Indices, coverage, uses_in
from workflow.derive.flow import conditions
from workflow.derive.inversion import solutions
from workflow.derive.products.mixtures import is_mixer
from workflow.derive.products.section import keeping
from workflow.derive.products.supports import ORDERED, PLAIN, bounds_at, cutting, narrowest
from workflow.derive.products.truncated import is_half
from workflow.derive.refusal import Refusal
from workflow.derive.roles import Reading
from workflow.derive.roles.outcomes import variates_in
from workflow.derive.syntax import (
    Block,
    Context,
    calls_in,
    each_block,
    indices_of,
    loops_in,
    root_name,
    situated,
    statements_in,
    written_in,
)
from workflow.derive.terms import Density, Observation, Prior, Term, packed_cells
from workflow.language import Expr, For, Increment, Name, Stmt, names_in


@dataclass(frozen=True)
class Draw(Observation):
    """The prior of `cells`. The body ends with its term, which is truncated where that is exact.

    Where it is not, the draw is `unchecked`: it may fall outside the declared bounds.
    """

    cells: tuple[Expr, ...] = ()
    unchecked: bool = False

    @property
    def term(self) -> Term:
        assert isinstance(self.body[-1], Density | Increment)
        return self.body[-1]

    @property
    def names(self) -> list[str]:
        return [root_name(each) or "" for each in self.cells]


def subjects_of(reading: Reading, term: Term) -> list[Expr]:
    """The cells of parameters that a term is a density of."""
    if isinstance(term, Density):
        if term.subject is None or term.censored or not reading.flow.varies(term.subject):
            return []
        return list(packed_cells(term.subject) or [term.subject])
    variates = set(variates_in(reading.symbols, reading.flow.behind([term])))
    if len(variates) != 1 or not any(map(is_mixer, calls_in(term))):
        return []
    cells = [each.cell for each in solutions(reading.symbols, variates.pop()) if not each.slopes]
    return cells if len(cells) == 1 and root_name(cells[0]) in reading.symbols.parameters else []


class PriorTerms:
    """`body` holds a Draw for each prior. Raises a Refusal if some prior is not one."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self.symbols, self.flow = reading, reading.symbols, reading.flow
        for prior, context in reading.priors():
            if self.flow.varies(conditions(context)):
                raise Refusal(prior.span, "whether this term is added depends on a parameter")
        priors = keeping(reading.body, lambda each: (each,) if isinstance(each, Prior) else None)
        self.body = each_block(priors, self._with_draws)
        self.positions: dict[str, list[int]] = defaultdict(list)  # in `body`, of each parameter's draws
        for position, statement in enumerate(self.body):
            draws = (each for each in statements_in((statement,)) if isinstance(each, Draw))
            for name in {name for draw in draws for name in draw.names}:
                self.positions[name].append(position)

    def about(self, name: str) -> Block:
        """The statements of the body that hold a parameter's draws."""
        return tuple(self.body[position] for position in self.positions[name])

    def draws(self, name: str) -> Iterator[tuple[Draw, Context]]:
        for statement, context in situated(self.about(name)):
            if isinstance(statement, Draw) and name in statement.names:
                yield statement, context

    def given(self, draw: Draw) -> set[str]:
        """The parameters that a law reads, other than as the cells that it draws."""
        term = draw.term
        if not isinstance(term, Density):
            return self.flow.reach(draw.body) & self.symbols.parameters - {draw.outcome}
        others = map(Name, names_in(term.variate) - set(draw.names))
        return self.flow.reach([*_operands(term), *others]) & self.symbols.parameters

    def cover(self, name: str) -> Cover:
        if any(draw.names.count(name) > 1 for draw, _ in self.draws(name)):
            return Cover.UNKNOWN

        def indices(statement: Stmt) -> Indices | None:
            cells = statement.cells if isinstance(statement, Draw) else ()
            return next((indices_of(each) for each in cells if root_name(each) == name), None)

        return coverage(self.symbols, self.symbols.sized[name].shape, uses_in(self.about(name), indices))

    def is_sorted(self, name: str) -> bool:
        """Whether all the elements of an ordered vector have one law, so that sorting draws is exact."""
        draws = list(self.draws(name))
        if self.symbols.sized[name].kind not in ORDERED or len(draws) != 1 or self.cover(name) != Cover.ONCE:
            return False
        draw, context = draws[0]
        term, indices, loop = draw.term, indices_of(draw.cells[0]), (None, *loops_in(context))[-1]
        if not isinstance(term, Density) or not isinstance(loop, For) or term.variate != term.subject:
            return False
        along_it = len(indices) == self.symbols.types[name].rank and loop.variable in names_in(indices[-1])
        return (
            along_it and not names_in(_operands(term)) & written_in((loop,)) and name not in self.given(draw)
        )

    def _with_draws(self, block: Block) -> Block:
        result: list[Stmt] = []
        for statement in block:
            if not isinstance(statement, Prior):
                result.append(statement)
            elif self.flow.varies(statement):
                earlier = () if isinstance(statement.term, Density) else result
                filling = (at for at, each in enumerate(earlier) if self._fills(each, statement.term))
                first = next(filling, len(result))
                result[first:] = [self._draw(statement.term, tuple(result[first:]))]
        return tuple(result)

    def _fills(self, statement: Stmt, term: Term) -> bool:
        """Whether the statement computes components of a mixture."""
        if any(isinstance(each, Draw) for each in statements_in((statement,))):
            return False
        return bool(self.flow.reach(term) & written_in((statement,))) and any(
            variates_in(self.symbols, [statement])
        )

    def _draw(self, term: Term, before: Block) -> Draw:
        cells = subjects_of(self.reading, term)
        if not cells or (isinstance(term, Density) and term.weight):
            raise Refusal(term.span, "this term is not the density of one parameter")
        for each in cells:
            if not self._is_on_declared_set(term, each):
                reason = f"this density is not one on the set that {root_name(each)} is declared in"
                raise Refusal(term.span, reason)
        cut = self._cut(term) if isinstance(term, Density) else None
        body = (*before, cut or term)
        return Draw(
            root_name(cells[0]) or "",
            indices_of(cells[0]),
            body,
            None,
            tuple(cells),
            cut is None,
            span=term.span,
        )

    def _is_on_declared_set(self, term: Term, cell: Expr) -> bool:
        declared = self.symbols.sized[root_name(cell) or ""]
        family = term.builtin(self.symbols) if isinstance(term, Density) else None
        if family is None or not isinstance(term, Density):
            return declared.kind in PLAIN + ORDERED
        if family.domain:
            whole = (
                len(indices_of(cell)) == len(declared.dims) and self.symbols.rank(cell) == family.event_rank
            )
            return declared.kind == family.domain and whole and term.variate == cell
        return declared.kind in PLAIN + ORDERED and not family.periodic

    def _cut(self, density: Density) -> Density | None:
        """The density truncated to the declared bounds, if that is the same prior.

        Truncating divides by the mass between the bounds, which the program does not do.
        So that mass must be the same whatever the other parameters are.
        """
        family, cell = density.builtin(self.symbols), density.variate
        if family is None or family.event_rank or cell != density.subject:
            return None
        truncation = (density.lower, density.upper)
        declared = bounds_at(self.symbols, root_name(cell) or "", indices_of(cell))
        cut = cutting(declared, family, density.args, truncation)
        halved = not density.truncated and is_half(family, density.args, *cut)
        if any(cut) and not halved and self.flow.varies([*_operands(density), *filter(None, cut)]):
            return None
        lower, upper = narrowest(truncation, cut)
        return replace(density, lower=lower, upper=upper)


def _operands(density: Density) -> list[Expr]:
    return [*density.args, *filter(None, (density.lower, density.upper))]
