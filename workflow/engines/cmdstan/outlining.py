"""Moving the model block into functions, which C++ compiles 4 times where it compiles the block 16 times.

The block is compiled for two kinds of vector, and with and without the Jacobian. A function needs neither.
"""

from dataclasses import replace

from workflow.engines.trees import Names
from workflow.language import (
    Argument,
    Call,
    CallStmt,
    Declare,
    Function,
    If,
    Increment,
    Name,
    Node,
    Program,
    Stmt,
    Tilde,
    Type,
    names_in,
    rewrite,
    walk,
)

UNNORMALISED = ("_lupdf", "_lupmf")


def outlined(program: Program) -> Program:
    """The same density, term for term."""
    names, functions = Names(program), list(program.functions)
    known = [
        Argument(each.type.unsized, each.name, data_only=block in ("data", "transformed_data"))
        for block in ("data", "transformed_data", "parameters", "transformed_parameters")
        for each in getattr(program, block)
        if isinstance(each, Declare)
    ]

    def moved(block: tuple[Stmt, ...]) -> tuple[Stmt, ...]:
        read, body = names_in(block), rewrite(block, _as_tilde)
        arguments = tuple(each for each in known if each.name in read)
        if not _can_move(body, arguments):
            return block
        name = names.fresh("part", "lp")
        functions.append(Function(Type("void"), name, arguments, body))
        return (CallStmt(Call(name, tuple(Name(each.name) for each in arguments))),)

    # Parts under generated switches move one by one, so that one that must stay holds back no other.
    branches = [each for each in program.model if isinstance(each, If) and each.span is None]
    if len(branches) == len(program.model):
        model: tuple[Stmt, ...] = tuple(replace(each, then=moved(each.then)) for each in branches)
    else:
        model = moved(program.model)
    return replace(program, functions=tuple(functions), model=model)


def _as_tilde(node: Node) -> Node:
    """A function may leave out a density's constants only by `~`."""
    match node:
        case Increment(Call(name, (variate, *rest)), "target") if name.endswith(UNNORMALISED):
            return Tilde(variate, name.rpartition("_")[0], tuple(rest), span=node.span)
    return node


def _can_move(body: tuple[Stmt, ...], arguments: tuple[Argument, ...]) -> bool:
    """Without a parameter among its arguments a function's locals are constants, whose terms `~` drops."""
    return (
        not all(each.data_only for each in arguments)
        and not any(each.type.base == "tuple" for each in arguments)
        and not any(isinstance(each, Call | Name) and each.name.endswith(UNNORMALISED) for each in walk(body))
    )
