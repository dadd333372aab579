"""Following terms that reach the target by way of a variable."""

from dataclasses import replace

from workflow.derive.coverage import Cover, coverage, uses_in
from workflow.derive.elements import shape
from workflow.derive.lower.normalise import tidy
from workflow.derive.lower.summands import Summand, summands
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import (
    Block,
    arithmetic,
    calls_in,
    declared_in,
    each_block,
    indices_of,
    literal_value,
    loops_in,
    negated,
    own_parts,
    situated,
    statements_in,
    total,
    transform,
    written_by,
    written_in,
)
from workflow.derive.terms import densities_in
from workflow.language import (
    INT,
    REAL,
    Assign,
    Binary,
    Call,
    Declare,
    Expr,
    Increment,
    Name,
    Node,
    Stmt,
    TupleLiteral,
    names_in,
    rewrite,
    substitute,
    walk,
)

_REAL_KINDS = ("real", "vector", "row_vector", "matrix")


def add_directly(symbols: Symbols, body: Block) -> Block:
    """Turn `lp += e; ...; target += lp;` and `lp[n] = e; ...; target += sum(lp);` into `target += e`."""

    def promote(block: Block) -> Block:
        added = _added_in(block)
        for each in block:
            if not isinstance(each, Declare) or each.type.kind not in _REAL_KINDS:
                continue
            if each.name in added and (promoted := _promoted(symbols, block, each.name)):
                block, added = promoted, _added_in(promoted)
        return block

    return each_block(body, promote)


def _added_in(block: Block) -> set[str]:
    return names_in(each for each in block if isinstance(each, Increment))


def _promoted(symbols: Symbols, block: Block, name: str) -> Block | None:
    whole = (Name(name), Call("sum", (Name(name),)))
    reads = [(s, context) for s, context in situated(block) if name in names_in(_read_by(s, name))]
    if len(reads) != 1:
        return None
    use, context = reads[0]
    if not isinstance(use, Increment) or context:
        return None
    parts = list(summands(use.value, whole.__contains__))
    own = [each for each in parts if name in names_in(each.value)]
    if len(own) != 1 or own[0].node not in whole or (symbols.rank(use.value) and use.value != whole[0]):
        return None
    position = next(at for at, each in enumerate(block) if each is use)
    before, after = block[:position], block[position + 1 :]
    changing = written_in(block) | declared_in(block)
    if name in written_in(after) or not _only_adds(symbols, before, name):
        return None
    if own[0].weight and names_in(own[0].weight) & (changing - symbols.names_of("transformed data")):
        return None
    rest = [each.value for each in parts if each is not own[0]]
    return (
        *transform(before, lambda each, _: _as_increment(symbols, each, name, own[0])),
        *([replace(use, value=total(rest))] if rest else []),
        *after,
    )


def _compound(statement: Stmt) -> Stmt:
    """`x = x + e` as `x += e`."""
    if isinstance(statement, Assign) and statement.op == "=" and isinstance(statement.value, Binary):
        first, *rest = summands(statement.value, lambda _: False)
        if rest and first == Summand(statement.target):
            return replace(statement, op="+=", value=total(each.value for each in rest))
    return statement


def _read_by(statement: Stmt, name: str) -> list[Node]:
    statement = _compound(statement)
    if isinstance(statement, Assign) and written_by(statement) == {name}:
        return [statement.value, *indices_of(statement.target)]
    return [own_parts(statement)]


def _only_adds(symbols: Symbols, block: Block, name: str) -> bool:
    """Whether no value put into the variable is overwritten."""
    writes = [(_compound(each), context) for each, context in situated(block) if name in written_by(each)]
    if any(isinstance(each, Assign) and isinstance(each.target, TupleLiteral) for each, _ in writes):
        return False
    operators = [getattr(each, "op", "=") for each, _ in writes]
    sets = operators.count("=")
    if not sets or set(operators[sets:]) - {"+=", "-="}:
        return False

    def set_cell(statement: Stmt) -> tuple[Expr, ...] | None:
        statement = _compound(statement)
        if name not in written_by(statement) or getattr(statement, "op", "=") != "=" or _is_zero(statement):
            return None
        return indices_of(statement.target) if isinstance(statement, Assign) else ()

    uses = uses_in(block, set_cell)
    if any(not indices and loops_in(context) for indices, context in uses):
        return False
    if any(
        _is_zero(each) and loops_in(context) and not indices_of(_target(each)) for each, context in writes
    ):
        return False
    cover = coverage(symbols, shape(symbols, Name(name)), uses)
    return cover != Cover.OVERLAP and (cover != Cover.UNKNOWN or all(indices for indices, _ in uses))


def _target(statement: Stmt) -> Expr:
    assert isinstance(statement, Assign | Declare)
    return statement.target if isinstance(statement, Assign) else Name(statement.name)


def _is_zero(statement: Stmt) -> bool:
    value = getattr(statement, "value", None)
    if isinstance(value, Call) and value.name.startswith("rep_"):
        value = value.args[0]
    return literal_value(value) == 0 or (isinstance(value, Call) and value.name.startswith("zeros_"))


def _as_increment(symbols: Symbols, statement: Stmt, name: str, use: Summand) -> Block | None:
    if name not in written_by(statement):
        return None
    write = _compound(statement)
    assert isinstance(write, Assign | Declare) and write.value is not None
    # A transformed parameter is still wanted as an output.
    kept = (statement,) if name in symbols.blocks else ()
    if _is_zero(write):
        return kept
    value = negated(write.value) if getattr(write, "op", "=") == "-=" else write.value
    if symbols.rank(value):
        value = Call("sum", (value,))
    elif symbols.rank(_target(write)):
        value = Binary("*", Call("num_elements", (_target(write),)), value)
    return (Increment(use.of(value), span=statement.span), *kept)


def propagate_copies(symbols: Symbols, body: Block) -> Block:
    """Put in the values of locals that only name an index or a log density."""

    def propagate(block: Block) -> Block:
        for position in reversed(range(len(block))):
            if (found := _copy(symbols, block, position)) is None:
                continue
            name, value = found
            rest = substitute(block[position + 1 :], {name: value})
            block = block[: position + 1] + rewrite(rest, lambda each: _simplified(symbols, each))
            block = (*block[:position], _without_value(block[position]), *block[position + 1 :])
        return tuple(each for each in block if each is not _NOTHING)

    return each_block(body, propagate)


_NOTHING = Stmt()


def _without_value(statement: Stmt) -> Stmt:
    return replace(statement, value=None) if isinstance(statement, Declare) else _NOTHING


def _copy(symbols: Symbols, block: Block, position: int) -> tuple[str, Expr] | None:
    statement = block[position]
    if not isinstance(statement, Declare | Assign) or statement.value is None:
        return None
    target, value = _target(statement), statement.value
    if not isinstance(target, Name) or target.name in symbols.blocks or getattr(statement, "op", "=") != "=":
        return None
    type = symbols.type_of(target)
    if not (densities_in(value) if type == REAL else type == INT and not any(calls_in(value))):
        return None
    name, rest = target.name, block[position + 1 :]
    writes = sum(name in written_by(each) for each in statements_in(block))
    if writes > 1 or not any(isinstance(each, Declare) and each.name == name for each in block):
        return None
    used = [at for at, each in enumerate(rest) if name in names_in(each)]
    sizes = {size for each in walk(rest) if isinstance(each, Declare) for size in names_in(each.type)}
    if not used or name in sizes or names_in(value) & written_in(rest[: used[-1] + 1]):
        return None
    return name, value


def _simplified(symbols: Symbols, node: Node) -> Node:
    if isinstance(node, Binary) and node.op in "+-" and symbols.type_of(node) == INT:
        return arithmetic("x", x=node)
    return tidy(symbols, node)


def simplify_indices(symbols: Symbols, body: Block) -> Block:
    """Cancel what inlining leaves in sums of ints, such as `n + 1 - 1`."""
    return rewrite(body, lambda each: _simplified(symbols, each))
