"""What is added to a program so that CmdStan's own methods can do all that an engine must.

One more data variable chooses a task. A task that is not chosen costs no time and writes no columns.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

from workflow.engines.trees import ONE, Names, integer
from workflow.language import (
    ArrayLiteral,
    Assign,
    Binary,
    Call,
    CallStmt,
    Declare,
    Expr,
    If,
    Index,
    Name,
    Program,
    SizedType,
    Stmt,
    String,
    names_in,
)

SIZES_MARK = "The sizes of the parameters are "


class Task(IntEnum):
    # Stop after transformed data, with the parameters' sizes: CmdStan has no method that only gives them.
    DESCRIBE = 0
    # The program as it was given.
    DENSITY = 1
    # Leave out the model block, which fixed_param would evaluate. Copy the transformed parameters, which
    # generate_quantities does not write. Mark each row that does not throw, since NaN is also a value.
    OUTPUTS = 2
    # The same without the copies.
    GENERATED = 3


@dataclass(frozen=True)
class Harness:
    """`task` and `finished` name added variables; `copies` maps each copy to its original."""

    program: Program
    task: str
    finished: str
    copies: dict[str, str]

    @cached_property
    def sized_by(self) -> list[Declare] | None:
        """The data that the parameters' sizes read; None if they read transformed data."""
        read = names_in(size for each in self.program.parameters for size in _sizes(each.type))
        data = [each for each in self.program.data if each.name in read]
        return data if len(data) == len(read) else None

    def parameter_columns(self, message: str) -> list[str] | None:
        """The columns, in Stan's order, if this is the message of the task DESCRIBE."""
        found = re.search(rf"{SIZES_MARK}\[1((?:,\d+)*)\]", message)
        if found is None:
            return None
        sizes = map(int, found[1].split(",")[1:])
        return [each.name + end for each in self.program.parameters for end in _endings(each.type, sizes)]

    def uncopied(self, columns: Sequence[str]) -> list[str]:
        """The columns of the task OUTPUTS. Where an original is not among them, its copy takes its name."""
        if not self.copies:
            return list(columns)
        named = [column.partition(".") for column in columns]
        written = {name.partition(":")[0] for name, _, _ in named}
        copies = {copy: original for copy, original in self.copies.items() if original not in written}
        return [
            copies[name] + rest.removeprefix("1") if name in copies else name + dot + rest
            for name, dot, rest in named
        ]


def harness(program: Program) -> Harness:
    names = Names(program)
    task, finished = names.fresh("task"), names.fresh("finished")

    def chosen(which: Task) -> Expr:
        return Binary("==", Name(task), integer(which))

    def output(name: str, type: SizedType, value: Expr, when: Expr) -> tuple[Stmt, ...]:
        declaration = Declare(replace(type, dims=(when, *type.dims)), name)
        return declaration, If(when, (Assign(Index(Name(name), (ONE,)), "=", value),))

    copies = {
        names.fresh(each.name): each for each in program.transformed_parameters if isinstance(each, Declare)
    }
    outputs = [
        output(name, _plain(each.type), Name(each.name), chosen(Task.OUTPUTS))
        for name, each in copies.items()
    ]
    outputs.append(output(finished, SizedType("int"), ONE, Binary(">=", Name(task), integer(Task.OUTPUTS))))
    # An array literal cannot be empty, so the sizes follow a 1.
    sizes = ArrayLiteral((ONE, *(size for each in program.parameters for size in _sizes(each.type))))
    describe = If(chosen(Task.DESCRIBE), (CallStmt(Call("reject", (String(SIZES_MARK), sizes))),))
    harnessed = replace(
        program,
        data=(*program.data, Declare(SizedType("int"), task)),
        transformed_data=(*program.transformed_data, describe),
        model=(If(chosen(Task.DENSITY), program.model),),
        generated_quantities=(*program.generated_quantities, *itertools.chain(*outputs)),
    )
    return Harness(harnessed, task, finished, {name: each.name for name, each in copies.items()})


def _plain(type: SizedType) -> SizedType:
    """The same shape with no constraint."""
    sizes = type.shape[len(type.dims) :]
    return SizedType(type.unsized.base, sizes, type.dims, items=tuple(map(_plain, type.items)))


def _sizes(type: SizedType) -> Iterator[Expr]:
    yield from type.shape
    for item in type.items:
        yield from _sizes(item)


def _endings(type: SizedType, sizes: Iterator[int]) -> list[str]:
    """What follows the name in each column, such as ".2.1" or ":1.real". The first index runs fastest."""
    ranges = [range(1, next(sizes) + 1) for _ in type.shape]
    parts = [".real", ".imag"] if type.kind.startswith("complex") else [""]
    if type.items:
        parts = [f":{i}{end}" for i, item in enumerate(type.items, start=1) for end in _endings(item, sizes)]
    cells = ("".join(f".{i}" for i in reversed(index)) for index in itertools.product(*reversed(ranges)))
    return [cell + part for cell in cells for part in parts]
