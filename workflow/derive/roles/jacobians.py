"""The Jacobian that brings the density of a transformed outcome back to the outcome's own scale."""

from collections.abc import Collection
from dataclasses import replace

from workflow.derive.inversion import solve
from workflow.derive.lower import Lowered
from workflow.derive.lower.summands import summands
from workflow.derive.refusal import Refusal
from workflow.derive.roles.grouping import Group, is_tight
from workflow.derive.roles.outcomes import data_cell, variates_in
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import ZERO, Block, each_block, root_name, shown, total
from workflow.derive.terms import Density, as_density
from workflow.language import Call, Expr, Increment, Node, Stmt, names_in, rewrite


def log_jacobian(symbols: Symbols, density: Density) -> Expr | None:
    if density.censored or density.subject is None or not symbols.is_data(root_name(density.subject)):
        return None
    slopes = solve(symbols, density.variate, density.subject).slopes
    return total(slopes) if slopes else None


def without_written_jacobians(lowered: Lowered, outcomes: Collection[str]) -> Lowered:
    """Where a Jacobian has parameters in it, take out the program's own term for it, since ours is added."""
    symbols, flow = lowered.symbols, lowered.flow

    def cancel(block: Block) -> Block:
        for density in block:
            jacobian = log_jacobian(symbols, density) if isinstance(density, Density) else None
            if not isinstance(density, Density) or jacobian is None or not flow.varies(jacobian):
                continue
            written = next((each for each in block if _is_term(each, jacobian)), None)
            if written and density.weight is None:
                block = tuple(
                    _Balanced(**vars(density)) if e is density else e for e in block if e is not written
                )
            elif flow.reach(jacobian) & set(outcomes):
                block = tuple(replace(density, subject=None) if each is density else each for each in block)
        return block

    return replace(lowered, body=each_block(lowered.body, cancel))


class _Balanced(Density):
    """A density whose Jacobian the program does add."""


def unbalanced(lowered: Lowered, density: Stmt) -> Expr | None:
    """A Jacobian with parameters in it that is in log_lik but not beside the density in the program."""
    if not isinstance(density, Density) or isinstance(density, _Balanced):
        return None
    jacobian = log_jacobian(lowered.symbols, density)
    return jacobian if jacobian and lowered.flow.varies(jacobian) else None


def _is_term(statement: Stmt, jacobian: Expr) -> bool:
    def unsigned(node: Node) -> Node:
        return node.args[0] if isinstance(node, Call) and node.name == "abs" else node

    return isinstance(statement, Increment) and rewrite(statement.value, unsigned) == rewrite(
        jacobian, unsigned
    )


def group_jacobian(lowered: Lowered, group: Group, outcome: str) -> Expr | None:
    """For a mixture or a hand-written density. A density on its own brings its Jacobian with it."""
    symbols, flow = lowered.symbols, lowered.flow
    loose = [site for site in group.sites if not is_tight(site)]
    outside = [_outside_densities(site.term) for site in loose if isinstance(site.term, Increment)]
    if outcome in names_in(outside):
        return None
    for term in (site.term for site in loose if not outside):
        if (
            isinstance(term, Density)
            and outcome in flow.value_reach(term.variate)
            and flow.varies(term.variate)
        ):
            reason = f"{shown(term.variate)} mixes data and parameters, and no Jacobian is added for it"
            raise Refusal(term.span, reason)
    terms = {id(site.term) for site in group.sites if is_tight(site)}
    code = [each for each in group.statements if id(each) not in terms]
    variates = {each for each in variates_in(symbols, code) if outcome in names_in(each)}
    cells = {each: data_cell(symbols, each) for each in variates}
    slopes = {solve(symbols, each, cell).slopes if cell else None for each, cell in cells.items()}
    if slopes <= {()}:
        return None
    if len(variates) > 1 or None in slopes or len(loose) > 1:
        reason = f"{outcome} is transformed with no known Jacobian; name the result in transformed data"
        raise Refusal(group.sites[0].span, reason)
    return total(slopes.pop() or ())


def _outside_densities(term: Increment) -> Expr:
    parts = (each.value for each in summands(term.value, lambda _: False))
    return rewrite(total(parts), lambda each: ZERO if as_density(each) else each)
