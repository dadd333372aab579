"""What each group of terms observes, and what else it reads of the outcomes."""

from dataclasses import dataclass

from workflow.derive.definitions import Definitions
from workflow.derive.elements import is_single, shape
from workflow.derive.flow import conditions
from workflow.derive.refusal import Refusal
from workflow.derive.roles.grouping import Group, Grouping, cells_of, is_tight
from workflow.derive.roles.outcomes import variates_in
from workflow.derive.symbols import DATA
from workflow.derive.syntax import (
    ZERO,
    declared_in,
    difference,
    indices_of,
    loops_in,
    own_parts,
    root_name,
    shown,
    statements_in,
    written_by,
    written_in,
)
from workflow.derive.terms import Density
from workflow.language import (
    Assign,
    Binary,
    Call,
    Expr,
    For,
    Index,
    Name,
    Node,
    Stmt,
    map_children,
    names_in,
    walk,
)

POOLING = frozenset(
    """mean sd variance sum prod min max quantile dot_self dot_product norm1 norm2 log_sum_exp softmax
    sort_asc sort_desc rank csr_matrix_times_vector mdivide_left mdivide_left_spd""".split()  # noqa: SIM905
)
DEEPEST_DEFINITION = 6


@dataclass(frozen=True)
class Unit:
    """`cell` is as in an Observation. `lagged` says that the terms also read other cells of their outcome."""

    outcome: str
    cell: tuple[Expr, ...] | None
    joint: bool
    lagged: bool
    reads: frozenset[str]
    refusal: Refusal | None


class Units:
    def __init__(self, grouping: Grouping, definitions: Definitions, outcomes: list[str]) -> None:
        self.symbols, self.flow = grouping.symbols, grouping.flow
        self.grouping, self.definitions, self.outcomes = grouping, definitions, outcomes
        self._counters: dict[int, set[str]] = {}  # the variables of the loops in each block, by its id

    def of(self, group: Group) -> Unit | None:
        """None for terms that read no outcome."""
        reached = {name for site in group.sites for name in site.outcomes}
        if not reached:
            return None
        code, scratch = self._code(group)
        subjects = [e.term.subject for e in group.sites if isinstance(e.term, Density) and e.term.subject]
        about = subjects + list(variates_in(self.symbols, code))
        named = [name for name in self.outcomes if name in names_in(about)]
        outcome = (named or [name for name in self.outcomes if name in reached])[0]
        cells = list(cells_of(outcome, about)) or list(cells_of(outcome, code))
        prefix = self._prefix(group, cells)
        own = Index(Name(outcome), prefix) if prefix else cells[0] if len(set(cells)) == 1 else None

        looped = bool(loops_in(group.context))
        rest = [self._blanked(each, own) for each in code]
        beyond = self.flow.reach(map(Name, names_in(rest) - scratch))
        joint = not looped and not prefix and self.symbols.types[outcome].rank > 0
        lagged = outcome in beyond and (looped or bool(prefix))
        refusal = self._circular(group, outcome)
        if lagged and not refusal:
            refusal = self._pooled(group, outcome, rest, scratch) or self._unordered(
                group, outcome, rest, prefix
            )
        cell = prefix if prefix or not (looped or joint) else None
        return Unit(outcome, cell, joint, lagged, frozenset(reached - {outcome}), refusal)

    def _code(self, group: Group) -> tuple[list[Node], set[str]]:
        """The group's terms with what one iteration computes for them, and the variables that it computes."""
        loops = loops_in(group.context)
        iteration = loops[-1].body if loops else group.block
        local = declared_in(iteration) if loops else set()
        read = self.flow.reach(site.term for site in group.sites)
        scratch = {name for name in read & self.flow.writes.keys() if name in local or self._is_scratch(name)}
        scratch = scratch and scratch & written_in(iteration)
        code: list[Node] = []
        for site in group.sites:
            unmasked = tuple(each for each in site.context if id(each) not in self.grouping.masks)
            code += [self._direct(each, site.term) for each in (site.term, *conditions(unmasked))]
        for statement in statements_in(iteration) if scratch else ():
            if (written := written_by(statement) & scratch) and written & self.flow.reach(code):
                code.append(self._direct(own_parts(statement), statement))
                code += conditions(self.definitions.context(statement)[len(group.context) :])
        return code, scratch

    def _is_scratch(self, name: str) -> bool:
        """Whether a variable holds a mixture's components, and nothing from an earlier iteration."""
        values = (each.value for each, _ in self.flow.writes[name] if isinstance(each, Assign))
        return self.grouping.holds_densities(name) and name not in self.flow.reach(values)

    def _direct(self, node: Node, use: Stmt, depth: int = 0) -> Node:
        """With the definitions put in for cells that are computed from an outcome."""
        if isinstance(node, Assign):
            return self._direct(node.value, use, depth)
        if isinstance(node, Name | Index) and depth < DEEPEST_DEFINITION:
            name = root_name(node) or ""
            stale = name not in self.outcomes and self.flow.reach(Name(name)) & set(self.outcomes)
            if stale and (value := self.definitions.value(node, use)) is not None:
                return self._direct(value, use, depth + 1)
        base = node.base if isinstance(node, Index) and isinstance(node.base, Name) else None
        return map_children(node, lambda part: part if part is base else self._direct(part, use, depth))

    def _prefix(self, group: Group, cells: list[Expr]) -> tuple[Expr, ...]:
        """The leading indices that all the cells share, if they tell this run of the group from the next."""
        loops = loops_in(group.context)
        iteration = loops[-1].body if loops else group.block
        if id(iteration) not in self._counters:
            inside = statements_in(iteration)
            self._counters[id(iteration)] = {each.variable for each in inside if isinstance(each, For)}
        inner = self._counters[id(iteration)] | written_in(group.statements)
        prefix = []
        for column in zip(*map(indices_of, cells), strict=False):
            if len(set(column)) > 1 or not is_single(self.symbols, column[0]) or names_in(column[0]) & inner:
                break
            prefix.append(column[0])
        if len(group.sites) == 1 and is_tight(group.sites[0]):
            return tuple(prefix) if len(prefix) == len(indices_of(cells[0])) else ()
        if loops and isinstance(loops[-1], For) and loops[-1].variable not in self.flow.reach(prefix):
            return ()
        return tuple(prefix)

    def _blanked(self, node: Node, own: Expr | None) -> Node:
        """Without the reads of the observation's own cells."""
        if isinstance(node, Index | Name) and own and root_name(node) == root_name(own):
            inside = indices_of(node)[: len(indices_of(own))] == indices_of(own)
            return ZERO if inside else node
        return map_children(node, lambda part: self._blanked(part, own))

    def _circular(self, group: Group, outcome: str) -> Refusal | None:
        for site in group.sites:
            term = site.term
            if not isinstance(term, Density) or not term.subject or root_name(term.subject) != outcome:
                continue
            given = [self._direct(each, term) for each in (*term.args, term.lower, term.upper) if each]
            for cell in cells_of(outcome, given):
                steps = [
                    difference(a, b) for a, b in zip(indices_of(cell), indices_of(term.subject), strict=False)
                ]
                if cell == term.subject or (steps and None not in steps and not any(steps)):
                    reason = (
                        f"the law of {shown(term.subject)} depends on that datum itself, so it is no density"
                    )
                    return Refusal(site.span, reason)
        return None

    def _pooled(self, group: Group, outcome: str, code: list[Node], scratch: set[str]) -> Refusal | None:
        axes = set(self.symbols.sized[outcome].shape)
        for node in walk([*code, *self.flow.behind(map(Name, names_in(code) - scratch))]):
            if isinstance(node, Call) and node.name in POOLING:
                operands = node.args
            elif isinstance(node, Binary) and node.op in ("*", "\\") and self.symbols.rank(node.left):
                operands = (node.right,)
            else:
                continue
            for operand in operands:
                whole = self.symbols.rank(operand) and axes <= set(shape(self.symbols, operand))
                if whole and outcome in self.flow.value_reach(operand) and root_name(operand) not in scratch:
                    reason = f"each term reads all of {outcome} in {shown(node)}, so it is not a density"
                    return Refusal(group.sites[0].span, reason)
        return None

    def _unordered(
        self, group: Group, outcome: str, code: list[Node], own: tuple[Expr, ...]
    ) -> Refusal | None:
        """A series must read earlier values only. For one in the data block, the data get the last word."""
        direct = [indices_of(each) for each in cells_of(outcome, code)]
        steps = [[difference(a, b) for a, b in zip(at, own, strict=False) if a != b] for at in direct]
        later = any(each and each[0] is not None and each[0] > 0 for each in steps)
        if self.symbols.blocks[outcome] != DATA:
            reads = cells_of(outcome, self.flow.behind(code))
            later |= any(isinstance(node, Index) for each in reads for node in walk(indices_of(each)))
        return Refusal(group.sites[0].span, not_a_series(outcome)) if later else None


def not_a_series(name: str) -> str:
    return (
        f"the terms read values of {name} that are not earlier ones, so they are not densities of their data"
    )
