"""Putting the bodies of functions in place of the calls that add to the target."""

from collections.abc import Callable
from dataclasses import replace

from workflow.derive.elements import as_real, hold, shape
from workflow.derive.lower.normalise import exits_last, normalise
from workflow.derive.lower.summands import summands
from workflow.derive.refusal import Refusal
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import (
    ONE,
    Block,
    Context,
    at_line,
    bodies,
    call,
    calls_in,
    loops_in,
    own_parts,
    situated,
    statements_in,
    total,
    transform,
    with_bodies,
)
from workflow.derive.terms import DENSITY_FORMS, densities_in
from workflow.language import (
    REAL,
    Assign,
    Binary,
    Call,
    CallStmt,
    Conditional,
    Declare,
    Expr,
    Function,
    Increment,
    Index,
    Name,
    Number,
    Return,
    Scope,
    SizedType,
    Stmt,
    Tilde,
    While,
    map_children,
    rewrite,
    walk,
)

REDUCE_SUM = ("reduce_sum", "reduce_sum_static")
Active = tuple[Function, ...]


def inline_lp(symbols: Symbols, block: Block, active: Active = ()) -> Block:
    """Inline every call of an `_lp` or `_jacobian` function, which nothing that we generate may call."""

    def change(statement: Stmt, _: Context) -> Block | None:
        head = own_parts(statement)
        calls = [each for each in calls_in(head) if each.name.endswith(("_lp", "_jacobian"))]
        functions = [(each, found) for each in calls if (found := symbols.function(each.name, each.args))]
        if not functions:
            return None
        called, function = functions[-1]
        result = symbols.local("result", SizedType(function.returns.base))
        body = (
            None if function in active or _may_be_skipped(head, called) else _body(symbols, function, called)
        )
        if body is None:
            raise Refusal(statement.span, f"the call of {called.name} cannot be followed into its body")
        value: Expr | None = Name(result.name)
        returns = [each for each in statements_in(body) if isinstance(each, Return)]
        if function.returns.base == "void":
            body = _returning(body, lambda _: ())
        elif len(returns) == 1 and returns[0] is body[-1]:
            body, value = body[:-1], returns[0].value
            value = as_real(symbols, value) if value and function.returns == REAL else value
        elif function.returns.rank == 0:
            body = (result, *_returning(body, lambda each: (Assign(Name(result.name), "=", each),)))
        else:
            raise Refusal(statement.span, f"{called.name} returns a container from several places")
        body = inline_lp(symbols, body, (*active, function))
        if isinstance(statement, CallStmt) and statement.call is called:
            return (Scope(body, span=statement.span),)
        assert value is not None
        rest = map_children(statement, lambda part: rewrite(part, lambda e: value if e is called else e))
        return (*body, *inline_lp(symbols, (rest,), active))

    return transform(block, change)


def _may_be_skipped(head: Stmt, called: Call) -> bool:
    lazy = (each for each in walk(head) if isinstance(each, Conditional) or _short_circuits(each))
    return isinstance(head, While) or any(called in calls_in(each) for each in lazy)


def _short_circuits(node: object) -> bool:
    return isinstance(node, Binary) and node.op in ("&&", "||")


def inline_terms(symbols: Symbols, block: Block, user_densities: bool) -> Block:
    """Open `reduce_sum` and, if asked, the user's functions whose values are added to the target."""

    def opened(node: Expr) -> tuple[Function, Call] | None:
        if not isinstance(node, Call):
            return None
        if node.name in REDUCE_SUM and isinstance(partial := node.args[0], Name):
            # By reduce_sum's own contract, one slice that holds everything gives the same sum.
            whole = node.args[1]
            name = partial.name.replace("_lupdf", "_lpdf").replace("_lupmf", "_lpmf")
            node = call(name, whole, ONE, shape(symbols, whole)[0], *node.args[3:])
        elif not user_densities:
            return None
        function = symbols.function(node.name, node.args)
        return (function, node) if function and _worth_opening(symbols, function) else None

    def change(statement: Stmt, _: Context) -> Block | None:
        value = _added_by(symbols, statement)
        if value is None or symbols.rank(value):
            return None
        inlined: list[Stmt] = []
        kept = []
        for summand in summands(value, lambda node: opened(node) is not None):
            found = opened(summand.node)
            body = _body(symbols, *found) if found else None
            if body is None:
                kept.append(summand.value)
                continue
            body = _returning(body, lambda each: (Increment(summand.of(each)),))  # noqa: B023
            # A partial sum may hold priors too. The pieces of any other function are one statement's.
            is_partial = isinstance(summand.node, Call) and summand.node.name in REDUCE_SUM
            inlined.append(Scope(body if is_partial else at_line(body, statement.span), span=statement.span))
        if not inlined:
            return None
        return (*inlined, *([Increment(total(kept), span=statement.span)] if kept else []))

    return transform(block, change)


def _added_by(symbols: Symbols, statement: Stmt) -> Expr | None:
    if isinstance(statement, Tilde) and not (statement.lower or statement.upper):
        calls = (
            call(f"{statement.family}_{form}", statement.variate, *statement.args) for form in DENSITY_FORMS
        )
        return next((each for each in calls if symbols.function(each.name, each.args)), None)
    return statement.value if isinstance(statement, Increment) else None


def _worth_opening(symbols: Symbols, function: Function) -> bool:
    """Whether it is a density, or uses one or adds up terms, and never calls itself."""
    reached = called_from(symbols, function.body or ())
    # An overload may only call its namesake. If it does call itself, the limit on depth ends the inlining.
    if [each for each in reached if each.name == function.name] == [function]:
        return False
    code = [statement for each in (function, *reached) for statement in each.body or ()]
    sums = any(isinstance(each, Assign) and each.op == "+=" for each in walk(code))
    return sums or function.name.endswith(DENSITY_FORMS) or bool(densities_in(code))


def called_from(symbols: Symbols, block: Block) -> list[Function]:
    """The user's functions that the block may call, directly or not, with every overload."""
    reached: list[Function] = []
    pending = [block]
    while pending:
        code = pending.pop()
        names = {each.name for each in walk(code) if isinstance(each, Call | Name)}
        names |= {name[:-4] + name[-3:] for name in names if name.endswith(("_lupdf", "_lupmf"))}
        names |= {f"{e.family}_{form}" for e in walk(code) if isinstance(e, Tilde) for form in DENSITY_FORMS}
        for function in symbols.program.functions:
            if function.name in names and function.body and function not in reached:
                reached.append(function)
                pending.append(function.body)
    return reached


def _body(symbols: Symbols, function: Function, called: Call) -> Block | None:
    """The function's statements on the call's arguments; None unless every `return` can come last."""
    temporaries: list[Declare] = []
    names = {}
    for argument, given in zip(function.arguments, called.args, strict=True):
        if argument.type == REAL:
            given = as_real(symbols, given)
        if argument.type.base == "real" and symbols.type_of(given).base == "int":
            sizes = shape(symbols, given)
            temporaries.append(symbols.local(argument.name, SizedType("real", dims=sizes), given))
            given = Name(temporaries[-1].name)
        elif any(calls_in(given)) or (symbols.rank(given) and not isinstance(given, Name | Index | Number)):
            given = hold(symbols, given, argument.name, temporaries)
        names[argument.name] = given
    body = normalise(symbols, exits_last(function.body or (), Return), names)
    early = (
        each
        for each, context in situated(body)
        if isinstance(each, Return) and not _is_last(each, context, body)
    )
    return None if any(early) else (*temporaries, *body)


def _is_last(statement: Stmt, context: Context, body: Block) -> bool:
    if loops_in(context):
        return False
    path = (*context, statement)
    inner_blocks = map(bodies, context)
    return all(
        any(block and block[-1] is step for block in blocks)
        for step, blocks in zip(path, [(body,), *inner_blocks], strict=True)
    )


def _returning(body: Block, use: Callable[[Expr], Block]) -> Block:
    result: list[Stmt] = []
    for statement in body:
        if not isinstance(statement, Return):
            result.append(with_bodies(statement, lambda inner: _returning(inner, use)))
        elif statement.value is not None:
            result += [replace(each, span=statement.span) for each in use(statement.value)]
    return tuple(result)
