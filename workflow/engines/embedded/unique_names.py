"""Give every local variable and loop counter a name that no other declaration has.

stanli keeps a local after its scope ends. It then reads that in place of a later variable of the same name,
or takes the later one for an output of a run-time branch and crashes when the branch is not taken.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from workflow.engines.trees import Names
from workflow.language import (
    Declare,
    For,
    ForEach,
    If,
    Name,
    Node,
    Program,
    Scope,
    Stmt,
    While,
    map_children,
    walk,
)


def rename_reused_locals(program: Program) -> Program:
    declaration_counts = Counter(node.name for node in walk(program) if isinstance(node, Declare))
    declaration_counts.update({node.variable for node in walk(program) if isinstance(node, For | ForEach)})
    if max(declaration_counts.values(), default=0) < 2:
        return program
    names = Names(program)

    def choose_name(name: str) -> str:
        return names.fresh(name) if declaration_counts[name] > 1 else name

    def rename_body(body: Sequence[Stmt], outer_renames: Mapping[str, str]) -> tuple[Stmt, ...]:
        renames = dict(outer_renames)
        statements = []
        for statement in body:
            if isinstance(statement, Declare):
                renames[statement.name] = choose_name(statement.name)
            statements.append(rename(statement, renames))
        return tuple(statements)

    def rename[N: Node](node: N, renames: Mapping[str, str]) -> N:
        def rename_child(child: Node) -> Node:
            return child if isinstance(child, Stmt) else rename(child, renames)

        node = map_children(node, rename_child)
        if isinstance(node, Name | Declare) and renames.get(node.name, node.name) != node.name:
            return replace(node, name=renames[node.name])
        if isinstance(node, If):
            then, otherwise = rename_body(node.then, renames), rename_body(node.otherwise, renames)
            return replace(node, then=then, otherwise=otherwise)
        if isinstance(node, For | ForEach):
            variable = choose_name(node.variable)
            body = rename_body(node.body, {**renames, node.variable: variable})
            return replace(node, variable=variable, body=body)
        if isinstance(node, While | Scope):
            return replace(node, body=rename_body(node.body, renames))
        return node

    def rename_nested(block: Sequence[Stmt]) -> tuple[Stmt, ...]:
        """Top-level variables keep their names, which label the output."""
        return tuple(rename(statement, {}) for statement in block)

    return replace(
        program,
        functions=tuple(
            replace(function, body=function.body and rename_body(function.body, {}))
            for function in program.functions
        ),
        transformed_data=rename_nested(program.transformed_data),
        transformed_parameters=rename_nested(program.transformed_parameters),
        model=rename_body(program.model, {}),
        generated_quantities=rename_nested(program.generated_quantities),
    )
