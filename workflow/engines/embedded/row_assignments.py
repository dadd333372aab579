"""Write `a[i] = row` as `a[i, :] = row`.

With one index, stanli's interpreter leaves the elements of a two-dimensional int array unassigned, and a
run-time branch or loop cannot assign to a matrix.
"""

from dataclasses import replace

from workflow.language import Assign, Index, Name, Node, Program, Slice, Type, rewrite

_AFFECTED_TYPES = (Type("int", 2), Type("matrix"))


def complete_row_indices(program: Program) -> Program:
    """Takes a typed tree."""

    def complete_indices(node: Node) -> Node:
        match node:
            case Assign(Index(Name() as base, (row,)) as target) if base.type in _AFFECTED_TYPES:
                return replace(node, target=replace(target, indices=(row, Slice(type=Type("int", 1)))))
        return node

    return rewrite(program, complete_indices)
