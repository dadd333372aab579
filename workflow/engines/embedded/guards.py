"""Heading off what would crash or hang stanli, and with it the user's process."""

from dataclasses import replace

from workflow.engines.embedded.supplements import PREFIX
from workflow.engines.trees import ONE, ZERO, draws_at_random, integer
from workflow.errors import SourceError
from workflow.language import (
    INT,
    REAL,
    Argument,
    Assign,
    Binary,
    Break,
    Call,
    Declare,
    Expr,
    Function,
    Name,
    Node,
    Number,
    Program,
    Return,
    Tilde,
    Type,
    While,
    names_in,
    parse_statements,
    rewrite,
    walk,
)
from workflow.language.nodes import Index, Projection

# Where stanli checks no sizes, and so divides by zero or goes past the end of its memory.
# For each function: what must hold of its arguments a, b, c and so on, and that in words.
REQUIREMENTS = {
    "diag_pre_multiply": ("size(a) == rows(b)", "the vector needs an entry for each row"),
    "diag_post_multiply": ("size(b) == cols(a)", "the vector needs an entry for each column"),
    "quad_form_diag": (
        "size(b) == rows(a) && size(b) == cols(a)",
        "the vector needs an entry for each row and column",
    ),
    "mean": ("num_elements(a) > 0", "the argument has size 0"),
    "dirichlet_rng": ("size(a) > 0", "the vector needs an entry"),
    "binomial_logit_glm_lpmf": ("size(e) == cols(c)", "x needs a column for each coefficient"),
    "categorical_logit_glm_lpmf": ("cols(b) > 0", "x needs a column, except on CmdStan"),
}
_EXITS = ("reject", "fatal_error")


def guard(program: Program) -> Program:
    """Takes a typed tree."""
    _refuse_endless_loops(program)
    return _check_sizes(_divide_by_positives(program))


def _refuse_endless_loops(program: Program) -> None:
    """Nothing can interrupt such a loop, and in a model block it fills the memory within seconds."""
    for loop in walk(program):
        if isinstance(loop, While) and not _may_end(loop):
            raise SourceError(
                f"{loop.span}: once this while loop starts it never ends, since nothing in it changes its "
                "condition. Update the variable that it tests."
            )


def _may_end(loop: While) -> bool:
    tested = names_in(loop.condition)
    return (
        loop.condition == ZERO
        or draws_at_random(loop.condition)
        or any(
            isinstance(node, Call) and node.name.endswith(("target", "_lp")) for node in walk(loop.condition)
        )
        or any(
            isinstance(node, Break | Return)
            or (isinstance(node, Call) and node.name in _EXITS)
            or (isinstance(node, Assign) and _assigned(node.target) & tested)
            for node in walk(loop.body)
        )
    )


def _assigned(target: Expr) -> set[str]:
    return _assigned(target.base) if isinstance(target, Index | Projection) else names_in(target)


def _divide_by_positives(program: Program) -> Program:
    """The processor traps on the least int, which an unassigned one holds, divided by -1."""
    counts = {
        each.name for each in program.data if isinstance(each.type.lower, Number) and each.type.kind == "int"
    }
    # A function's argument or local may have the name of a data variable.
    counts -= {each.name for each in walk(program.functions) if isinstance(each, Argument | Declare)}

    def may_be_negative(divisor: Expr) -> bool:
        if isinstance(divisor, Number) or getattr(divisor, "name", None) in counts:
            return False
        # It is written twice below, so it must give the same each time.
        return divisor.type == INT and not any(
            isinstance(node, Call) and node.name.endswith(("_rng", "_lp")) for node in walk(divisor)
        )

    def divide(node: Node) -> Node:
        if isinstance(node, Assign) and node.op == "/=" and node.target.type == INT:
            return replace(node, op="=", value=divide_ints(Binary("%/%", node.target, node.value, type=INT)))
        is_division = isinstance(node, Binary) and node.op in ("/", "%/%", "%") and node.type == INT
        return divide_ints(node) if is_division and isinstance(node, Binary) else node

    def divide_ints(division: Binary) -> Expr:
        if not may_be_negative(division.right):
            return division
        by_magnitude = replace(division, right=Call("abs", (division.right,), type=INT))
        if division.op == "%":
            return by_magnitude
        is_negative = Binary("<", division.right, ZERO, type=INT)
        sign = Binary("-", ONE, Binary("*", integer(2), is_negative, type=INT), type=INT)
        return Binary("*", by_magnitude, sign, type=INT)

    return rewrite(program, divide)


def _check_sizes(program: Program) -> Program:
    """Call each function of REQUIREMENTS through one that first checks its arguments."""
    unchecked = REQUIREMENTS.keys() - {function.name for function in program.functions}
    checkers: dict[Function, None] = {}

    def is_checked(name: str, args: tuple[Expr, ...], returns: Type) -> bool:
        types = [each.type for each in args]
        if name not in unchecked or any(each.base == "unknown" for each in (*types, returns)):
            return False
        # mean crashes only on an empty variable; stanli may not know the size of another expression.
        if name == "mean" and not isinstance(args[0], Name):
            return False
        checkers[_checker(name, types, returns)] = None
        return True

    def divert(node: Node) -> Node:
        if isinstance(node, Tilde) and is_checked(f"{node.family}_lpmf", (node.variate, *node.args), REAL):
            return replace(node, family=PREFIX + node.family)
        if isinstance(node, Call) and is_checked(node.name.replace("_lupmf", "_lpmf"), node.args, node.type):
            return replace(node, name=PREFIX + node.name)
        return node

    diverted = rewrite(program, divert)
    return replace(diverted, functions=(*checkers, *diverted.functions)) if checkers else program


def _checker(name: str, types: list[Type], returns: Type) -> Function:
    holds, words = REQUIREMENTS[name]
    letters = "abcdefgh"[: len(types)]
    call = f"{name}({', '.join(letters)})"
    # Inside a function, _lupmf drops the constants just where the caller does.
    call = call.replace("_lpmf(a,", "_lupmf(a |")
    body = parse_statements(f'if (!({holds})) reject("{name}: {words}"); else return {call};')
    unplaced = rewrite(body, lambda node: replace(node, span=None))
    return Function(returns, PREFIX + name, tuple(map(Argument, types, letters, strict=False)), unplaced)
