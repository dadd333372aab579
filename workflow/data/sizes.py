"""Inferring sizes such as N from the shapes of the data, and checking shapes against the declarations."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from workflow.data.values import Value
from workflow.errors import DataError
from workflow.evaluator import evaluate_on_data
from workflow.language import Binary, Declare, Expr, Name, SizedType, names_in, to_stan


def shape_of(declaration: Declare, data: Mapping[str, Any]) -> tuple[int, ...]:
    """The declared shape: array dimensions, then rows and columns. An array of tuples has only the first."""
    return declared_shape(declaration.name, declaration.type, data)


def declared_shape(name: str, type: SizedType, data: Mapping[str, Any]) -> tuple[int, ...]:
    shape = []
    for expr in type.shape:
        size = evaluate_on_data(expr, data)
        if size is None:
            raise DataError(f"Cannot work out the size {to_stan(expr)} of {name}. Give {name} in the data.")
        if size < 0:
            raise DataError(f"The size {to_stan(expr)} of {name} is {size}, but a size cannot be negative.")
        shape.append(int(size))
    return tuple(shape)


def infer_sizes(values: Iterable[Value], data: Mapping[str, Any]) -> Iterator[tuple[str, int, str]]:
    """(name, size, the variable that shows it) for each name that `data` lacks and the shapes settle."""
    known = dict(data)
    parts = [part for value in values for part in value.parts()]
    # Plain sizes and low ranks go first, so that a conflict is laid at the door of the likelier culprit.
    axes = [
        (expr, size, part)
        for part in sorted(parts, key=lambda part: len(part.type.shape))
        for expr, size in zip(part.type.shape, part.array.shape, strict=False)
    ]
    axes.sort(key=lambda axis: not isinstance(axis[0], Name))
    while True:
        for expr, size, part in axes:
            if solution := _solve(expr, size, known):
                known[solution[0]] = solution[1]
                yield *solution, part.place.name
                break
        else:
            return


def _solve(expr: Expr, result: int, known: Mapping[str, Any]) -> tuple[str, int] | None:
    """The one unknown name in `expr`, and the only value of it that gives `result`."""
    match expr:
        case Name(name) if name not in known:
            return name, result
        case Binary("+" | "-" | "*" as op, left, right):
            first, second = evaluate_on_data(left, known), evaluate_on_data(right, known)
            if (first is None) == (second is None):
                return None
            unknown, other = (left, int(second)) if first is None else (right, int(first))
            if op == "+":
                return _solve(unknown, result - other, known)
            if op == "-":
                return _solve(unknown, result + other if unknown is left else other - result, known)
            if other and result % other == 0:
                return _solve(unknown, result // other, known)
    return None


def check_rank(value: Value) -> None:
    """Refuse a value with the wrong number of dimensions, before any size is inferred from it."""
    given, rank = value.array.shape, len(value.type.shape)
    # An empty list cannot show its inner sizes.
    if len(given) != rank and not (0 in given and len(given) < rank):
        hint = (
            " To fill it from a table, list its columns in columns=." if (len(given), rank) == (1, 2) else ""
        )
        wanted = f"has {rank} dimension{'s' * (rank > 1)}" if rank else "is a single number"
        raise DataError(
            f"{value.place.name} {_describe(given)}, but is declared as {to_stan(value.type)}, "
            f"which {wanted}.{hint}"
        )


def fit_shape(value: Value, data: Mapping[str, Any], inferred_from: Mapping[str, str]) -> Value:
    """`value` in exactly its declared shape, or a DataError. Sizes that only Stan can work out pass."""
    given, array = value.array.shape, value.array
    sizes = [evaluate_on_data(expr, data) for expr in value.type.shape]
    shown = given + (0,) * (len(sizes) - len(given))
    declared = tuple(seen if size is None else int(size) for size, seen in zip(sizes, shown, strict=True))
    if len(given) < len(declared) and min(declared) == 0 and given in ((0,), declared[: len(given)]):
        return replace(value, array=array.reshape(declared))
    if given != declared:
        raise _wrong_shape(value, declared, data, inferred_from)
    if value.type.kind == "tuple":
        array = array.copy()
        for position, items in enumerate(array.flat):
            array.reshape(-1)[position] = tuple(fit_shape(item, data, inferred_from) for item in items)
    return replace(value, array=array)


def _wrong_shape(
    value: Value, declared: tuple[int, ...], data: Mapping[str, Any], inferred_from: Mapping[str, str]
) -> DataError:
    given = value.array.shape
    sizes = [
        f"{name} = {data[name]}"
        + (f" (from the size of {inferred_from[name]})" if name in inferred_from else "")
        for name in sorted(names_in(value.type.shape))
        if isinstance(data.get(name), int)
    ]
    transposed = len(given) == 2 and given[0] != declared[0] and given[1] == declared[0]
    return DataError(
        f"{value.place.name} {_describe(given)}, but its declaration, {to_stan(value.type)}, asks for "
        f"{' x '.join(map(str, declared))}{', with ' if sizes else ''}{' and '.join(sizes)}. "
        + ("It may need to be transposed." if transposed else "Make the sizes agree.")
    )


def _describe(shape: tuple[int, ...]) -> str:
    if not shape:
        return "is a single number"
    if len(shape) == 1:
        return f"has {shape[0]} value{'s' * (shape[0] != 1)}"
    return f"has shape {' x '.join(map(str, shape))}"
