"""Force a copy of a variable that is overwritten while its old value is still needed.

stanli shares storage between a variable and its copy, which is wrong in three cases:

- stanc's copy propagation still replaces the copy by a top-level variable after that is reassigned;
- a run-time branch or loop assigns a slice element by element, so `v[2:4] = v[1:3]` reads its own output;
- dead store elimination drops `v[1] = a` before `v[1] = b` although `h[t] = v` lies between them.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace

from workflow.engines.embedded.aliases import find_forwarding_functions, get_aliased_names, get_assigned_name
from workflow.engines.embedded.specialise import family_of
from workflow.engines.trees import ONE, declared_names
from workflow.language import (
    INT,
    UNKNOWN,
    Assign,
    Binary,
    Call,
    Declare,
    Expr,
    For,
    ForEach,
    If,
    Index,
    Name,
    Program,
    Scope,
    Stmt,
    While,
    walk,
)


def copy_overwritten_variables(program: Program) -> Program:
    """Takes a typed tree."""
    outputs = declared_names(program.transformed_parameters + program.generated_quantities)
    inserter = _CopyInserter(find_forwarding_functions(program.functions), outputs)
    blocks = {
        name: inserter.rewrite_body(getattr(program, name), set())
        for name in ("transformed_data", "transformed_parameters", "model", "generated_quantities")
    }
    inserter.outputs = set()
    functions = []
    # Callers first, since they decide whether a function's arguments are overwritten after the call.
    for function in reversed(program.functions):
        is_exposed = family_of(function.name) in inserter.exposed_functions
        overwritten = {argument.name for argument in function.arguments if is_exposed}
        body = function.body and inserter.rewrite_body(function.body, overwritten)
        functions.append(replace(function, body=body))
    return replace(program, functions=tuple(reversed(functions)), **blocks)  # type: ignore[arg-type]


def force_copy(value: Expr) -> Expr:
    """Return an expression that equals `value` and that stanli evaluates into new storage."""
    if value.type.dims:
        return Call("reverse", (Call("reverse", (value,), type=value.type),), type=value.type)
    return Binary("*", value, replace(ONE, type=INT), type=value.type)


@dataclass
class _CopyInserter:
    """`outputs` are the top-level variables; `exposed_functions` receive a container that is overwritten."""

    forwarding_functions: Set[str]
    outputs: Set[str]
    exposed_functions: set[str] = field(default_factory=set)

    def rewrite_body(self, body: Sequence[Stmt], overwritten_later: Set[str]) -> tuple[Stmt, ...]:
        overwritten = set(overwritten_later)
        statements = []
        for statement in reversed(body):
            statements.append(self._rewrite_statement(statement, overwritten))
            overwritten |= self._find_overwritten(statement)
        return tuple(reversed(statements))

    def _rewrite_statement(self, statement: Stmt, overwritten: Set[str]) -> Stmt:
        match statement:
            case If(_, then, otherwise):
                then, otherwise = (self.rewrite_body(branch, overwritten) for branch in (then, otherwise))
                return replace(statement, then=then, otherwise=otherwise)
            case Scope(body):
                return replace(statement, body=self.rewrite_body(body, overwritten))
            case For(body=body) | ForEach(body=body) | While(body=body):
                loop_locals = {node.name for node in walk(body) if isinstance(node, Declare)}
                carried = self._find_overwritten(statement) - loop_locals
                return replace(statement, body=self.rewrite_body(body, overwritten | carried))
        if overwritten:
            self.exposed_functions |= {
                family_of(node.name)
                for node in walk(statement)
                if isinstance(node, Call)
                and any(isinstance(arg, Name) and arg.name in overwritten for arg in node.args)
            }
        match statement:
            case Declare(value=Expr() as value) | Assign(op="=", value=value) if value.type != UNKNOWN:
                is_aliased = get_aliased_names(value, self.forwarding_functions) & overwritten
                if is_aliased or (isinstance(statement, Assign) and self._may_overlap(statement)):
                    return replace(statement, value=force_copy(value))
        return statement

    def _find_overwritten(self, statement: Stmt) -> set[str]:
        """Reassigning a whole local is safe: it binds the name to other storage."""
        return {
            get_assigned_name(node)
            for node in walk(statement)
            if isinstance(node, Assign)
            and (isinstance(node.target, Index) or get_assigned_name(node) in self.outputs)
        }

    def _may_overlap(self, assignment: Assign) -> bool:
        target, value = assignment.target, assignment.value
        # Two elements of an array, or two rows of a matrix, are identical or disjoint.
        is_disjoint = _has_scalar_indices(target) and _has_scalar_indices(value)
        if is_disjoint or not (isinstance(target, Index) and value.type.rank):
            return False
        sources = get_aliased_names(value, self.forwarding_functions, slices=True)
        return get_assigned_name(assignment) in sources


def _has_scalar_indices(expr: Expr) -> bool:
    while isinstance(expr, Index) and all(index.type == INT for index in expr.indices):
        expr = expr.base
    return isinstance(expr, Name)
