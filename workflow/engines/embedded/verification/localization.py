"""Finding the statement at which a wrong log density first shows."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

from workflow.language import CallStmt, Increment, Program, Span, Tilde, rewrite, walk


def find_first_wrong_term(program: Program, has_mismatch: Callable[[Program], bool]) -> Span | None:
    """Bisect over the terms of the model block. `has_mismatch` is known to hold for the whole `program`."""
    terms = [node for node in walk(program.model) if isinstance(node, Tilde | Increment | CallStmt)]

    def is_wrong(term_count: int) -> bool:
        removed = {id(term) for term in terms[term_count:]}
        model = rewrite(program.model, lambda node: () if id(node) in removed else node)
        return has_mismatch(replace(program, model=model))

    term_count = bisect_left(range(len(terms)), True, key=is_wrong)
    span = terms[term_count - 1].span if term_count else None
    return span or program.block_spans.get("model")
