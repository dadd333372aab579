"""The pointwise log likelihood of one outcome."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeGuard

from workflow.derive.coverage import Cover, coverage, uses_in
from workflow.derive.elements import element_at, shape
from workflow.derive.families import PRECISIONS
from workflow.derive.products.section import Section, copy_of, dry_run, keeping
from workflow.derive.refusal import Refusal
from workflow.derive.roles import Outcome, Reading
from workflow.derive.roles.jacobians import log_jacobian
from workflow.derive.slicing import scoped, standalone
from workflow.derive.symbols import Symbols, filled
from workflow.derive.syntax import (
    ONE,
    ZERO,
    Block,
    Context,
    bodies,
    call,
    cell,
    code,
    expr,
    indices_of,
    loops_in,
    total,
    transform,
)
from workflow.derive.terms import Density, Observation, Prior, Term, terms_in, value_of
from workflow.language import (
    Assign,
    Binary,
    Comment,
    Declare,
    Expr,
    For,
    If,
    Increment,
    Name,
    Scope,
    SizedType,
    Stmt,
)


@dataclass(frozen=True)
class LogLik:
    """The output `variable` has an entry for each cell of the outcome's first `axes` axes.

    With `entries`, it is flat instead, and that output of `layout` gives each such cell's position, or 0.
    With `axes` None, it has one entry for each time that an observation's statements run.
    `conditionals` is the output with a joint normal's leave-one-out densities.
    With a `refusal`, the entries are only shares of the target, which serve to check the other products.
    """

    section: Section
    variable: str
    axes: int | None
    layout: Section = field(default_factory=Section)
    entries: str | None = None
    conditionals: str | None = None
    refusal: Refusal | None = None


def log_lik(reading: Reading, outcome: Outcome, name: str) -> LogLik:
    try:
        return replace(_laid_out(reading, outcome, name), refusal=outcome.refusal)
    except Refusal as refusal:
        symbols = reading.symbols
        output = symbols.output(name, *_reals(()))
        body = _at_each(reading, outcome, lambda each: _scored(symbols, each, Name(output.name), "+="))
        section = Section((output,), scoped(standalone(symbols, body, [output.name])))
        return LogLik(section, output.name, None, refusal=refusal)


def _laid_out(reading: Reading, outcome: Outcome, name: str) -> LogLik:
    symbols = reading.symbols
    found = list(reading.observations(outcome.name))
    lengths = {None if each.cell is None else len(each.cell) for each, _ in found}
    axes = lengths.pop() if len(lengths) == 1 else None
    if outcome.joint and len(found) == 1 and not found[0][1]:
        return _with_conditionals(reading, outcome, _in_place(reading, outcome, name, ()))
    if axes is None:
        return _with_conditionals(reading, outcome, _counted(reading, outcome, name))
    sizes = symbols.sized[outcome.name].shape[:axes]
    uses = uses_in(reading.body, lambda each: each.cell if _is_of(each, outcome) else None)
    if coverage(symbols, sizes, uses) == Cover.ONCE:
        return _in_place(reading, outcome, name, sizes)
    return _mapped(reading, outcome, name, sizes)


def _is_of(statement: Stmt, outcome: Outcome) -> TypeGuard[Observation]:
    return isinstance(statement, Observation) and statement.outcome == outcome.name


def _at_each(reading: Reading, outcome: Outcome, change: Callable[[Observation], Block]) -> Block:
    def visit(statement: Observation | Prior) -> Block | None:
        return change(statement) if _is_of(statement, outcome) else None

    return keeping(reading.body, visit)


def _reals(sizes: tuple[Expr, ...]) -> tuple[SizedType, Expr]:
    """The type with these sizes, and its zero."""
    if len(sizes) == 1:
        return SizedType("vector", sizes), call("rep_vector", ZERO, *sizes)
    return SizedType("real", dims=sizes), filled(expr("0.0"), sizes)


def _in_place(reading: Reading, outcome: Outcome, name: str, sizes: tuple[Expr, ...]) -> LogLik:
    symbols = reading.symbols
    once = all(_adds_once(each.body) and not each.jacobian for each, _ in reading.observations(outcome.name))
    type, zero = _reals(sizes)
    output = symbols.output(name, type, None if once else zero)
    body = _at_each(
        reading,
        outcome,
        lambda each: _scored(symbols, each, cell(output.name, each.cell or ()), "=" if once else "+="),
    )
    return LogLik(
        Section((output,), scoped(standalone(symbols, body, [output.name]))), output.name, len(sizes)
    )


def _adds_once(block: Block) -> bool:
    adding = [each for each in block if any(terms_in((each,)))]
    if len(adding) != 1:
        return False
    return all(map(_adds_once, bodies(adding[0]))) and isinstance(adding[0], Density | Increment | If | Scope)


def _mapped(reading: Reading, outcome: Outcome, name: str, sizes: tuple[Expr, ...]) -> LogLik:
    symbols = reading.symbols
    entry = symbols.output(f"{outcome.name}_entry", SizedType("int", dims=sizes), filled(ZERO, sizes))
    count = symbols.output(f"{outcome.name}_entries", SizedType("int"), ZERO)

    def mark(observation: Observation) -> Block:
        return (*_without_terms(observation), Assign(cell(entry.name, observation.cell or ()), "=", ONE))

    cells = symbols.every_cell(sizes)
    number = code(
        "if (entry) { count += 1; entry = count; }", entry=cells.of(entry.name), count=Name(count.name)
    )
    prepare = (
        Comment(f"The position in {name} of each scored cell of {outcome.name}, in storage order."),
        *dry_run(symbols, _at_each(reading, outcome, mark), [entry.name]),
        *cells.run(number),
    )
    output = _flat(symbols, name, count)
    body = _at_each(
        reading,
        outcome,
        lambda each: _scored(symbols, each, cell(output.name, [cell(entry.name, each.cell or ())]), "+="),
    )
    section = Section((output,), scoped(standalone(symbols, body, [output.name])), (entry, count), prepare)
    layout = copy_of(symbols, entry.name, entry.type)
    return LogLik(section, output.name, len(sizes), layout, layout.outputs[0].name)


def _counted(reading: Reading, outcome: Outcome, name: str) -> LogLik:
    symbols = reading.symbols
    count = symbols.output(f"{outcome.name}_entries", SizedType("int"), ZERO)
    counting = _at_each(
        reading, outcome, lambda each: (*_without_terms(each), Assign(Name(count.name), "+=", ONE))
    )
    output = _flat(symbols, name, count)
    at = symbols.local("entry", SizedType("int"), ZERO)
    entry = cell(output.name, [Name(at.name)])
    body = _at_each(
        reading,
        outcome,
        lambda each: (Assign(Name(at.name), "+=", ONE), *_scored(symbols, each, entry, "+=")),
    )
    section = Section(
        (output,),
        scoped(standalone(symbols, (at, *body), [output.name])),
        (count,),
        dry_run(symbols, counting, [count.name]),
    )
    return LogLik(section, output.name, None)


def _flat(symbols: Symbols, name: str, count: Declare) -> Declare:
    return symbols.output(name, *_reals((Name(count.name),)))


def _without_terms(observation: Observation) -> Block:
    return keeping(observation.body, lambda _: None)


def _scored(symbols: Symbols, observation: Observation, entry: Expr, op: str) -> Block:
    def change(statement: Stmt, _: Context) -> Block | None:
        if isinstance(statement, Density | Increment):
            return (Assign(entry, op, _on_own_scale(symbols, statement), span=statement.span),)
        return () if isinstance(statement, Prior) else None

    jacobian = (
        (Assign(entry, "+=", observation.jacobian, span=observation.span),) if observation.jacobian else ()
    )
    return transform(observation.body, change) + jacobian


def _on_own_scale(symbols: Symbols, term: Term) -> Expr:
    if not isinstance(term, Density) or (jacobian := log_jacobian(symbols, term)) is None:
        return value_of(term)
    value = total([replace(term, weight=None).value(), jacobian])
    return Binary("*", term.weight, value) if term.weight else value


def _with_conditionals(reading: Reading, outcome: Outcome, found: LogLik) -> LogLik:
    """The density of each element of a joint normal given the others (Sundararajan and Keerthi, 2001)."""
    symbols = reading.symbols
    observations = list(reading.observations(outcome.name))
    (observation, context), terms = observations[0], list(terms_in(observations[0][0].body))
    if not outcome.joint or len(observations) > 1 or len(terms) > 1 or loops_in(context):
        return found
    density = terms[0]
    if not isinstance(density, Density) or density.family not in PRECISIONS or density.weight:
        return found
    family, counter = density.builtin(symbols), Name(symbols.counter())
    single = element_at(symbols, density.variate, [counter])
    if family is None or density.subject is None or indices_of(density.subject) or single is None:
        return found
    size = shape(symbols, density.subject)
    output = symbols.output(f"loo_{found.variable}", SizedType("vector", size))
    precision = symbols.local(
        "precision", SizedType("matrix", size * 2), family.fill(PRECISIONS[family.name], density.args)
    )
    residual = expr(
        "P * (to_vector(y) - to_vector(mu))", P=Name(precision.name), y=density.variate, mu=density.args[0]
    )
    pull = symbols.local("pull", SizedType("vector", size), residual)
    parts = {"P": Name(precision.name), "g": Name(pull.name), "n": counter, "y": single}
    args = (expr("y - g[n] / P[n, n]", **parts), expr("inv_sqrt(P[n, n])", **parts))
    given_others = Density("normal", "lpdf", single, args, subject=cell(outcome.name, [counter]))
    fill = Assign(cell(output.name, [counter]), "=", _on_own_scale(symbols, given_others))
    loop = For(counter.name, ONE, size[0], (fill,), span=observation.span)
    body = _at_each(reading, outcome, lambda each: (*_without_terms(each), precision, pull, loop))
    note = Comment(f"For leave-one-out: the density of each element of {outcome.name} given all the others.")
    section = Section((output,), (note, *scoped(standalone(symbols, body, [output.name]))))
    return replace(found, section=found.section + section, conditionals=output.name)
