"""What is known about each variable. Locals carry an `@` mark, so that one name means one variable."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from workflow.derive.syntax import Block, call, cell, nest, stem, written_by
from workflow.language import (
    INT,
    Assign,
    Declare,
    Expr,
    For,
    ForEach,
    Function,
    Name,
    Program,
    SizedType,
    Span,
    Type,
    names_in,
    resolve_call,
    walk,
    with_type,
)

DATA, TRANSFORMED_DATA = "data", "transformed data"
PARAMETERS, TRANSFORMED_PARAMETERS = "parameters", "transformed parameters"


class Symbols:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.sized: dict[str, SizedType] = {}
        self.types: dict[str, Type] = {}
        # Only variables at the top of a block are here: the rest are locals.
        self.blocks: dict[str, str] = {}
        self.spans: dict[str, Span | None] = {}
        self._serial = count(1)
        self._taken = {function.name for function in program.functions}
        for node in walk(program):
            if isinstance(node, Declare | For | ForEach):
                self._taken.add(node.name if isinstance(node, Declare) else node.variable)
        for block, statements in (
            (DATA, program.data),
            (TRANSFORMED_DATA, program.transformed_data),
            (PARAMETERS, program.parameters),
            (TRANSFORMED_PARAMETERS, program.transformed_parameters),
        ):
            for each in statements:
                if isinstance(each, Declare):
                    self.blocks[each.name] = block
                    self.record(each)
        self.parameters = self.names_of(PARAMETERS)
        self.reassigned: set[str] = set()
        # Variables whose declared sizes name something that changes later, and so no longer tell their shape.
        self.resized: set[str] = set()

    def names_of(self, *blocks: str) -> set[str]:
        return {name for name, block in self.blocks.items() if block in blocks}

    def sizes(self) -> set[str]:
        """The ints that declared sizes are made of."""
        names = names_in(size for name in self.blocks for size in self.sized[name].shape)
        return {name for name in names if self.types.get(name) == INT}

    def is_data(self, name: str | None) -> bool:
        return self.blocks.get(name or "") in (DATA, TRANSFORMED_DATA)

    def record(self, declaration: Declare) -> Declare:
        self.sized[declaration.name] = declaration.type
        self.types[declaration.name] = declaration.type.unsized
        self.spans[declaration.name] = declaration.span
        return declaration

    def note_assignment(self, assignment: Assign, declared: Iterable[str]) -> None:
        changed = written_by(assignment)
        self.reassigned |= changed
        if any(self.types[name].base == "int" for name in changed):
            self.resized |= {name for name in declared if names_in(self.sized[name].shape) & changed}

    def unique(self, name: str) -> str:
        """A new local's name."""
        return f"{stem(name)}@{next(self._serial)}"

    def counter(self, name: str = "n") -> str:
        """A new loop variable."""
        variable = self.unique(name)
        self.types[variable] = INT
        return variable

    def local(self, name: str, type: SizedType, value: Expr | None = None) -> Declare:
        return self.record(Declare(type, self.unique(name), value))

    def fresh(self, name: str, suffix: str = "") -> str:
        """A name for the top of a block that the program does not use anywhere."""
        candidates = (name + (f"_{number}" if number > 1 else "") + suffix for number in count(1))
        chosen = next(each for each in candidates if each not in self._taken)
        self._taken.add(chosen)
        return chosen

    def taken(self) -> set[str]:
        return set(self._taken)

    def output(self, name: str, type: SizedType, value: Expr | None = None) -> Declare:
        """A new variable for the top of a block."""
        return self.record(Declare(type, self.fresh(name), value))

    def type_of(self, node: Expr) -> Type:
        return with_type(node, self.types, self.program.functions).type

    def rank(self, node: Expr) -> int:
        return self.type_of(node).rank

    def function(self, name: str, args: tuple[Expr, ...]) -> Function | None:
        """The user's function that a call means."""
        if not any(function.name == name for function in self.program.functions):
            return None
        return resolve_call(self.program, name, [self.type_of(each) for each in args])

    def every_cell(self, shape: tuple[Expr, ...]) -> Cells:
        return Cells(tuple((self.counter(), size) for size in shape))


class Cells:
    """Loops over every cell of a shape, in storage order."""

    def __init__(self, loops: tuple[tuple[str, Expr], ...]) -> None:
        self.loops = loops
        self.indices = tuple(Name(variable) for variable, _ in loops)

    def of(self, name: str) -> Expr:
        return cell(name, self.indices)

    def run(self, body: Block, span: Span | None = None) -> Block:
        return nest(self.loops, body, span)


def unconstrained(type: SizedType) -> SizedType:
    """The type as a local may have it."""
    base = type.unsized.base
    sizes = type.shape[len(type.dims) :]
    return SizedType(base, sizes, type.dims, items=tuple(unconstrained(item) for item in type.items))


def as_local(declaration: Declare) -> Declare:
    return replace(declaration, type=unconstrained(declaration.type))


def filled(value: Expr, shape: tuple[Expr, ...]) -> Expr:
    """An array of this shape that holds `value` everywhere."""
    while shape:
        value, shape = call("rep_array", value, *shape[-3:]), shape[:-3]
    return value
