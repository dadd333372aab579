"""A piece of derived code, before it is placed in a program."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from workflow.derive.elements import element_at, shape
from workflow.derive.refusal import Refusal
from workflow.derive.slicing import prune, reads_any, scoped, standalone
from workflow.derive.symbols import PARAMETERS, TRANSFORMED_PARAMETERS, Symbols, filled
from workflow.derive.syntax import ONE, ZERO, Block, Context, each_block, replaced, root_name, transform
from workflow.derive.terms import Density, Observation, Prior
from workflow.language import Assign, Declare, Expr, If, Increment, Name, SizedType, Stmt


@dataclass(frozen=True)
class Section:
    """`body` gives values to the `outputs`, in generated quantities.

    `prepare` does so for the variables in `prepared`, at the end of transformed data.
    """

    outputs: tuple[Declare, ...] = ()
    body: Block = ()
    prepared: tuple[Declare, ...] = ()
    prepare: Block = ()

    def __add__(self, other: Section) -> Section:
        return Section(
            self.outputs + other.outputs,
            self.body + other.body,
            self.prepared + other.prepared,
            self.prepare + other.prepare,
        )


def keeping(body: Block, change: Callable[[Observation | Prior], Block | None]) -> Block:
    """The body without its terms, except where `change` gives code for an observation or a prior."""

    def visit(statement: Stmt, _: Context) -> Block | None:
        if isinstance(statement, Observation | Prior) and (changed := change(statement)) is not None:
            return changed
        if isinstance(statement, Observation):
            return transform(statement.body, visit)
        return () if isinstance(statement, Density | Increment | Prior) else None

    return transform(body, visit)


def unwrapped(block: Block) -> Block:
    """The statements of each observation in its place."""
    return transform(block, lambda each, _: unwrapped(each.body) if isinstance(each, Observation) else None)


def dry_run(symbols: Symbols, body: Block, wanted: Collection[str]) -> Block:
    """The code for `wanted`, which must follow from the data alone."""

    def merge(block: Block) -> Block:
        same = (e.then if isinstance(e, If) and e.then == e.otherwise else (e,) for e in block)
        return tuple(each for part in same for each in part)

    code = prune(each_block(standalone(symbols, body, wanted), merge), wanted)
    if statement := reads_any(code, symbols.names_of(PARAMETERS, TRANSFORMED_PARAMETERS)):
        raise Refusal(statement.span, "which terms there are depends on the values of parameters")
    return scoped(code)


def count_uses(
    symbols: Symbols, body: Block, name: str, cells: Callable[[Observation], Sequence[Expr]]
) -> Section:
    """How many of the observations in `body` are about each cell of a variable."""
    sizes = symbols.sized[name].shape
    uses = symbols.output(f"{name}_uses", SizedType("int", dims=sizes), filled(ZERO, sizes))

    def count(statement: Observation | Prior) -> Block | None:
        if not isinstance(statement, Observation):
            return None
        marks: list[Stmt] = []
        for part in (each for each in cells(statement) if root_name(each) == name):
            loops = symbols.every_cell(shape(symbols, part))
            if (single := element_at(symbols, part, loops.indices)) is None:
                raise Refusal(statement.span, f"it is not clear which cells of {name} this is about")
            mark = Assign(replaced(single, Name(name), Name(uses.name)), "+=", ONE)
            marks += loops.run((mark,), statement.span)
        return (*keeping(statement.body, lambda _: None), *marks)

    return Section((uses,), dry_run(symbols, keeping(body, count), [uses.name]))


def copy_of(symbols: Symbols, name: str, type: SizedType) -> Section:
    """Transformed data, as an output."""
    return Section((symbols.output(f"{name}_value", type, Name(name)),))
