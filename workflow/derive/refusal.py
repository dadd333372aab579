"""Saying no: at once, or from generated code when only the data can tell."""

from collections.abc import Callable
from dataclasses import dataclass

from workflow.language import Call, CallStmt, Expr, If, Span, Stmt, String

# This starts a rejection that says that the derivation does not hold, as against a draw that failed.
DOES_NOT_HOLD = "cannot derive: "
# As that, where only a guess at how to draw was wrong, and the log likelihood stands.
CANNOT_DRAW = "cannot draw: "


class Refusal(Exception):
    """A product cannot be derived exactly. Caught inside this package and kept as a value."""

    def __init__(self, span: Span | None, reason: str) -> None:
        super().__init__(span, reason)
        self.span = span
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.span}: {self.reason}" if self.span else self.reason


@dataclass(frozen=True)
class Check(CallStmt):
    """A `reject` of ours. The user's own are left out of derived code."""


def reject(message: str, span: Span | None = None) -> Stmt:
    return Check(Call("reject", (String(message),)), span=span)


def refuse_if(condition: Expr, span: Span | None, reason: str, mark: str = DOES_NOT_HOLD) -> Stmt:
    """A check in generated code. The line travels as the statement's span, so moving it costs no rebuild."""
    return If(condition, (reject(mark + reason, span),), span=span)


def attempt[T](make: Callable[[], T]) -> T | Refusal:
    try:
        return make()
    except Refusal as refusal:
        return refusal
