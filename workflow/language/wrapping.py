"""Breaking a long line of printed Stan."""

import re
from bisect import bisect_right
from typing import NamedTuple

from workflow.language.syntax import BINARY_PRECEDENCE, CONDITIONAL

WIDTH = 100
_CONTINUATION = "    "
# A break that leaves less than this on the line is taken only if there is no other.
_SHORTEST = 24

_PRECEDENCE = {**BINARY_PRECEDENCE, "?": CONDITIONAL, ":": CONDITIONAL}
# Strings are matched only so that what is inside them is passed over.
_LANDMARK = re.compile(r'"[^"]*"|[(\[{]|[)\]}]|(?P<comma>,)(?= )| (?P<operator>[-+*/%\\.^<>=!&|?:]+)(?= )')


class _Break(NamedTuple):
    """A space where the line may be broken. Few open brackets and a loose operator make a good place."""

    position: int
    depth: int
    precedence: int


def wrap(text: str, margin: str) -> list[str]:
    """`text` as indented lines of at most WIDTH columns where it can be, broken at arguments or operators."""
    if len(margin) + len(text) <= WIDTH:
        return [margin + text]
    breaks = _breaks(text)
    positions = [each.position for each in breaks]
    lines, start, indent = [], 0, margin
    while len(indent) + len(text) - start > WIDTH and (first := bisect_right(positions, start)) < len(breaks):
        fitting = breaks[first : bisect_right(positions, start + WIDTH - len(indent))] or [breaks[first]]
        best = min(
            fitting,
            key=lambda each: (each.position - start < _SHORTEST, each.depth, each.precedence, -each.position),
        )
        lines.append(indent + text[start : best.position])
        start, indent = best.position + 1, margin + _CONTINUATION
    return [*lines, indent + text[start:]]


def _breaks(text: str) -> list[_Break]:
    breaks, depth = [], 0
    for match in _LANDMARK.finditer(text):
        if match["comma"] or match["operator"] == "|":
            breaks.append(_Break(match.end(), depth, CONDITIONAL - 1))
        elif match["operator"] in _PRECEDENCE:
            breaks.append(_Break(match.start(), depth, _PRECEDENCE[match["operator"]]))
        elif match[0] in ("(", "[", "{"):
            depth += 1
        elif match[0] in (")", "]", "}"):
            depth -= 1
    return breaks
