"""What Stan says: its errors, moved to the user's lines, and the output of `print`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from workflow.errors import EngineError, warn
from workflow.language import rewrite
from workflow.language.nodes import Call, Node, Program, Span, String

# Put before whatever the program prints, to tell it from the engine's own output.
PRINT_MARK = "[print] "
PRINTED_LINES_SHOWN = 20

_RUN_TIME_PLACE = re.compile(r" ?\(in '[^']*', line (\d+), column \d+ to (?:line \d+, )?column \d+\)")
_STANC_ERROR = re.compile(
    r"(?P<kind>Syntax|Semantic) error in '[^']*', line (?P<line>\d+), column (?P<column>-?\d+).*\n"
    r"(?: *-{10,}\n(?s:.*?) *-{10,}\n)?(?P<words>(?s:.*))"
)


@dataclass(frozen=True)
class StancError:
    kind: str
    line: int
    column: int
    words: str

    @staticmethod
    def find(output: str) -> StancError | None:
        match = _STANC_ERROR.search(output)
        if match is None:
            return None
        return StancError(match["kind"], int(match["line"]), int(match["column"]), match["words"].strip())


def span_of_line(line: int, lines: Sequence[Span | None]) -> Span | None:
    return lines[line - 1] if 1 <= line <= len(lines) else None


def relocate(message: str, lines: Sequence[Span | None]) -> str:
    """Replace places in the rendered program by the user's own; a generated line gets none."""

    def users_place(match: re.Match[str]) -> str:
        span = span_of_line(int(match[1]), lines)
        return f" ({span})" if span else ""

    return _RUN_TIME_PLACE.sub(users_place, message).replace("Exception: ", "").strip()


def initialization_error(chain: int, reason: str) -> EngineError:
    return EngineError(
        f"Chain {chain} found no point to start from. Stan's reason: {reason}\n"
        "Check that the data lie in the support of their distributions and that each parameter is declared "
        "with the bounds that it needs, or give other inits."
    )


def run_error(reason: str) -> EngineError:
    return EngineError(f"Stan could not run the program on this data: {reason}")


def mark_prints(program: Program) -> Program:
    def mark(node: Node) -> Node:
        if isinstance(node, Call) and node.name == "print":
            return replace(node, args=(String(PRINT_MARK), *node.args))
        return node

    return rewrite(program, mark)


@dataclass
class Printed:
    """The first lines that a program printed, and the number of all: a model block prints at every step."""

    first: list[str] = field(default_factory=list)
    count: int = 0

    def hear(self, line: str) -> None:
        if line.startswith(PRINT_MARK):
            self.count += 1
            if len(self.first) < PRINTED_LINES_SHOWN:
                self.first.append(line.removeprefix(PRINT_MARK).rstrip("\n"))

    @contextmanager
    def discard_output(self) -> Iterator[None]:
        """Forget what is printed inside the block."""
        first, count = list(self.first), self.count
        try:
            yield
        finally:
            self.first, self.count = first, count

    def __str__(self) -> str:
        hidden = self.count - len(self.first)
        more = [f"... and {hidden:,} more lines"] if hidden else []
        return "\n  ".join(["The program printed:", *self.first, *more])

    def warn(self) -> None:
        if self.count:
            warn(str(self))
