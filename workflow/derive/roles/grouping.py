"""Which terms belong to one observation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from workflow.derive.flow import conditions
from workflow.derive.lower import Lowered
from workflow.derive.lower.subjects import is_other_cell
from workflow.derive.refusal import Refusal
from workflow.derive.roles.kinds import Kind, Site
from workflow.derive.roles.outcomes import variates_in
from workflow.derive.syntax import (
    ZERO,
    Block,
    Context,
    root_name,
    written_in,
)
from workflow.derive.terms import Density, densities_in, same_law
from workflow.language import Assign, Declare, Expr, If, Index, Name, Node, names_in, rewrite, walk


@dataclass(eq=False)
class Group:
    """A stretch of one block, from `first` to `last`, whose likelihood terms are one observation."""

    block: Block
    context: Context
    first: int
    last: int
    sites: list[Site]

    @property
    def statements(self) -> Block:
        return self.block[self.first : self.last + 1]

    def holds(self, site: Site) -> bool:
        return any(block is self.block and self.first <= at <= self.last for block, at in site.path)


def cells_of(name: str, nodes: Node | Sequence[Node]) -> Iterator[Expr]:
    """Each read of a variable, with its indices."""
    indexed = set()
    for node in walk(nodes):
        if isinstance(node, Index) and node.base == Name(name):
            indexed.add(id(node.base))
            yield node
        elif node == Name(name) and id(node) not in indexed:
            yield Name(name)


def is_tight(site: Site) -> bool:
    """Whether the term is a density that names its own cell of an outcome."""
    return isinstance(site.term, Density) and root_name(site.term.subject or ZERO) in site.outcomes


class Grouping:
    def __init__(self, lowered: Lowered, sites: list[Site], rescaled: set[int]) -> None:
        """`rescaled` are the densities whose variate is scaled by a parameter."""
        self.symbols, self.flow, self.sites, self.rescaled = lowered.symbols, lowered.flow, sites, rescaled
        self.scored = [each for each in sites if each.kind == Kind.SCORED]
        self.masks: set[int] = set()
        self.groups: list[Group] = []
        for site in sites:
            if members := self._members(site):
                self._add(members)
        for group in self.groups:
            self._complete(group)

    def _members(self, site: Site) -> list[Site]:
        match site.kind:
            case Kind.SCORED if self._stands_alone(site):
                return [site, *self._censored_twins(site)]
            case Kind.SCORED:
                others = [each for each in self.scored if each.outcomes & site.outcomes]
                depth = self._controlled_from(site)
                return [each for each in others if site.shared_depth(each) >= depth]
            case Kind.LITERAL:
                return [site, *(self._same_statement(site) or self._same_iteration(site))]
            case Kind.BARE:
                return [site, *neighbours] if (neighbours := self._claiming(site)) else []
        return []

    def _censored_twins(self, site: Site) -> list[Site]:
        """As in `(1 - c) * F_lpdf(y | ...) + c * F_lccdf(y | ...)`."""
        ours = site.term
        return [
            each
            for each in self._same_statement(site)
            if isinstance(ours, Density) and isinstance(each.term, Density) and each.term.censored
            if each is not site and each.path[-1][0] is site.path[-1][0] and each.term.subject == ours.subject
        ]

    def _stands_alone(self, site: Site) -> bool:
        if self._controlled_from(site) < len(site.context):
            return False
        return is_tight(site) or (not isinstance(site.term, Density) and self._own_cell(site) is not None)

    def _own_cell(self, site: Site) -> Expr | None:
        """The one cell that a term is about, if it names just one."""
        if isinstance(site.term, Density) and is_tight(site):
            return site.term.subject
        about: list[Node] = [*variates_in(self.symbols, self.flow.behind([site.term]))] or [site.term]
        cells = {cell for name in site.outcomes for cell in cells_of(name, about)}
        return cells.pop() if len(cells) == 1 and self.symbols.rank(next(iter(cells))) == 0 else None

    def _controlled_from(self, site: Site) -> int:
        """The depth of the outermost statement that runs the term only for some values of its own datum."""
        cell = self._own_cell(site)
        own = {root_name(cell)} if cell else site.outcomes
        for depth, statement in enumerate(site.context):
            guards = conditions((statement,))
            if cell and isinstance(statement, If):
                guards = list(
                    rewrite(guards, lambda e: ZERO if isinstance(e, Index) and is_other_cell(e, cell) else e)
                )
            if not self.flow.reach(guards) & set(own):
                continue
            if not (cell and isinstance(statement, If) and self._is_mask(site, depth, statement, cell)):
                return depth
            self.masks.add(id(statement))
        return len(site.context)

    def _is_mask(self, site: Site, depth: int, branch: If, cell: Expr) -> bool:
        name = root_name(cell) or ""
        if name in self.flow.reach(rewrite(branch.condition, lambda each: ZERO if each == cell else each)):
            return False
        siblings = (
            each for each in self.scored if name in each.outcomes and site.shared_depth(each) >= depth
        )
        return not self.flow.varies(branch.condition) and all(site.shared_depth(e) > depth for e in siblings)

    def _same_statement(self, site: Site) -> list[Site]:
        return [each for each in self.scored if each.span == site.span]

    def _same_iteration(self, site: Site) -> list[Site]:
        depth = max((site.shared_depth(each) for each in self.scored), default=0)
        return [each for each in self.scored if site.shared_depth(each) == depth and site.in_loop(depth)]

    def _claiming(self, site: Site) -> list[Site]:
        """The likelihood terms that a bare term is part of. With none, it is a prior."""
        literal = [each for each in self.sites if each.kind == Kind.LITERAL and each.span == site.span]
        statement, iteration = self._same_statement(site) + literal, self._same_iteration(site)
        if any(id(each.term) in self.rescaled for each in statement + iteration):
            return []
        doubtful = self._looks_like_likelihood(site)
        for each in statement:
            depth = site.shared_depth(each)
            if doubtful or not is_tight(each) or site.in_loop(depth) or not each.in_loop(len(each.context)):
                return statement
        if by_hand := [each for each in iteration or doubtful if not is_tight(each)]:
            return by_hand
        near = [each for each in iteration if self._parameters(each.term) & self._parameters(site.term)]
        if (near or doubtful) and not self._may_be_jacobian(site):
            raise Refusal(
                site.span,
                f"this may be a prior, or part of the likelihood at line {_line((near or doubtful)[0])}; "
                "write a truncation with T[ , ], and any other part of a density in that density's statement",
            )
        return []

    def _parameters(self, node: Node) -> set[str]:
        return self.flow.reach(node) & self.symbols.parameters

    def _looks_like_likelihood(self, site: Site) -> list[Site]:
        """The scored terms that this one may normalise: it has their law, or grows with their number."""
        found = []
        for other in self.scored:
            sizes = names_in(size for name in other.outcomes for size in self.symbols.sized[name].shape)
            shared = self._parameters(site.term) & self._parameters(other.term)
            common = {name for name in shared if not names_in(self.symbols.sized[name].shape) & sizes}
            counted = names_in([site.term, *conditions(site.context)]) & sizes
            normalises = isinstance(other.term, Density) and any(
                same_law(each, other.term) for each in densities_in(site.term)
            )
            if id(other.term) not in self.rescaled and (normalises or (common and counted)):
                found.append(other)
        return found

    def _may_be_jacobian(self, site: Site) -> bool:
        priors = (each.term for each in self.sites if each.kind == Kind.PRIOR)
        transformed = (each for each in priors if isinstance(each, Density) and each.subject is None)
        return any(self._parameters(site.term) <= self._parameters(each.variate) for each in transformed)

    def _add(self, members: list[Site]) -> None:
        lead = members[0]
        controlled = (self._controlled_from(each) for each in members if each.kind == Kind.SCORED)
        depth = min(len(lead.context), *map(lead.shared_depth, members), *controlled)
        positions = [each.path[depth][1] for each in members]
        group = Group(lead.path[depth][0], lead.context[:depth], min(positions), max(positions), members)
        for other in self.groups:
            if any(map(group.holds, other.sites)) or any(map(other.holds, members)):
                self.groups.remove(other)
                return self._add(list(dict.fromkeys(other.sites + members)))
        self.groups.append(group)

    def _complete(self, group: Group) -> None:
        """Take in the statements that fill a mixture's components, and a hand-written density's constants."""
        if len(group.sites) == 1 and is_tight(group.sites[0]):
            return
        depth, lead = len(group.context), group.sites[0]
        read = self.flow.reach(each.term for each in group.sites)
        components = {name for name in read if self.holds_densities(name)}
        filling = [
            at for at, each in enumerate(group.block[: group.first]) if components & written_in((each,))
        ]
        constants = [
            each.path[depth][1]
            for each in self.sites
            if each.kind == Kind.CONSTANT
            and lead.shared_depth(each) >= depth
            and (lead.in_loop(depth) or any(each.span == member.span for member in group.sites))
        ]
        for position in sorted(filling + constants, key=lambda at: abs(at - group.first)):
            wider = Group(group.block, (), min(position, group.first), max(position, group.last), [])
            if not any(
                wider.holds(site) for other in self.groups if other is not group for site in other.sites
            ):
                group.first, group.last = wider.first, wider.last
        group.sites += [each for each in self.sites if each.kind == Kind.CONSTANT and group.holds(each)]

    def holds_densities(self, name: str) -> bool:
        writes = (each for each, _ in self.flow.writes.get(name, ()) if isinstance(each, Assign | Declare))
        return not self.symbols.is_data(name) and any(variates_in(self.symbols, writes))


def _line(site: Site) -> int | str:
    return site.span.line if site.span else "?"
