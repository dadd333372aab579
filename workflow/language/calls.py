"""Refusing a program whose function calls multiply, since stanc writes every one out while it checks."""

from collections import defaultdict
from collections.abc import Iterator

from workflow.errors import SourceError
from workflow.language.limits import MAX_CALL_DEPTH, MAX_CALLS
from workflow.language.nodes import Call, Name, Node, Program, Tilde
from workflow.language.walk import walk


def check_calls(program: Program) -> None:
    """Overloads count as their busiest, and a recursive call as one."""
    bodies = defaultdict(list)
    for function in program.functions:
        bodies[_stem(function.name)].append(list(_called(function)))
    totals: dict[str, int] = {}
    depths: dict[str, int] = {}
    for function in program.functions:
        # A name is pending twice: first to go into its callees, then to add them up.
        pending = [(_stem(function.name), False)]
        while pending:
            name, callees_done = pending.pop()
            if callees_done:
                totals[name] = 1 + max(sum(totals.get(each, 0) for each in body) for body in bodies[name])
                callees = (each for body in bodies[name] for each in body)
                depths[name] = 1 + max((depths.get(each, 0) for each in callees), default=0)
                if depths[name] > MAX_CALL_DEPTH:
                    raise SourceError(
                        f"{function.span}: {function.name} starts a chain of more than {MAX_CALL_DEPTH} "
                        "functions that each call the next. Join some of them."
                    )
                if totals[name] > MAX_CALLS:
                    raise SourceError(
                        f"{function.span}: one call of {function.name} leads to more than {MAX_CALLS:,} "
                        "calls of your functions, not counting loops. Use a loop for the repeated calls."
                    )
            elif name in bodies and name not in totals:
                totals[name] = 1
                pending += [(name, True), *((each, False) for body in bodies[name] for each in body)]
    _check_argument_growth(program)


def _check_argument_growth(program: Program) -> None:
    """stanc substitutes a container argument at each use, so `f(v + v)` doubles it at each level of calls."""
    growth: dict[str, int] = {}
    for function in program.functions:
        containers = {argument.name for argument in function.arguments if argument.type.rank}
        factors = [
            growth.get(_stem(call.name), 0)
            * sum(isinstance(node, Name) and node.name in containers for node in walk(argument))
            for call in walk(function)
            if isinstance(call, Call) and _stem(call.name) != _stem(function.name)
            for argument in call.args
        ]
        name = _stem(function.name)
        growth[name] = max(growth.get(name, 0), int(bool(containers)), *factors)
        if growth[name] > MAX_CALLS:
            raise SourceError(
                f"{function.span}: inlining {function.name} repeats one of its arguments more than "
                f"{MAX_CALLS:,} times. Assign each container expression to a variable before passing it on."
            )


def _called(node: Node) -> Iterator[str]:
    for each in walk(node):
        if isinstance(each, Call | Tilde):
            yield _stem(each.name) if isinstance(each, Call) else each.family


def _stem(name: str) -> str:
    """`y ~ f(a)`, `f_lpdf` and `f_lupdf` are one function."""
    stem, _, suffix = name.rpartition("_")
    return stem if suffix in ("lpdf", "lupdf", "lpmf", "lupmf") else name
