"""A model block in which data choose the entries of the likelihood that count."""

from collections.abc import Iterable
from dataclasses import dataclass

from workflow.derive.flow import conditions
from workflow.derive.products.log_lik import LogLik
from workflow.derive.products.prior import check_free_of_outcomes, prior_only
from workflow.derive.refusal import Refusal
from workflow.derive.roles import Reading
from workflow.derive.slicing import scoped
from workflow.derive.syntax import ZERO, Block, code, renamed, situated
from workflow.language import CallStmt, Declare, Name, SizedType


@dataclass(frozen=True)
class Masked:
    """`data` declares a count, and that many flags: one for each entry, outcome after outcome."""

    data: tuple[Declare, Declare]
    model: Block


def masked_model(reading: Reading, log_liks: Iterable[LogLik]) -> Masked:
    """Raises a Refusal where leaving a term out would not take its datum out of the fit."""
    _check_separable(reading)
    symbols = reading.symbols
    count = symbols.output("kept_count", SizedType("int"))
    kept = symbols.output("kept", SizedType("int", dims=(Name(count.name),)))
    at = symbols.local("entry", SizedType("int"), ZERO)
    model = (*scoped(prior_only(reading)), at)
    for each in log_liks:
        if each.refusal:
            raise each.refusal
        output = each.section.outputs[0]
        cells = symbols.every_cell(output.type.shape)
        add = code(
            "at += 1; if (kept[at]) target += term;",
            at=Name(at.name),
            kept=Name(kept.name),
            term=cells.of(output.name),
        )
        model += renamed(
            (output, *each.section.body, *cells.run(add)), {output.name: symbols.unique(output.name)}
        )
    return Masked((count, kept), model)


def _check_separable(reading: Reading) -> None:
    for name, outcome in reading.outcomes.items():
        if outcome.joint:
            raise Refusal(outcome.span, f"the likelihood of {name} is one joint term")
        if outcome.lagged:
            raise Refusal(outcome.span, f"each value of {name} also enters the terms of others")
        if predictors := outcome.reads & set(reading.outcomes) & reading.observed:
            raise Refusal(outcome.span, f"the outcome {min(predictors)} also enters the terms of {name}")
    check_free_of_outcomes(reading)
    for statement, context in situated(reading.body):
        varies = isinstance(statement, CallStmt) and reading.flow.varies([statement, *conditions(context)])
        if varies and not reading.cuts_prior(statement, context):
            raise Refusal(statement.span, "this may reject parameters by the outcome's values")
