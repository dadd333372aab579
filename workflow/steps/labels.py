"""What the numbers in a fit's indexes stand for, where the data gave them as labels."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import xarray as xr
from numpy.typing import NDArray

from workflow.steps.trees import axis_labels, variables

if TYPE_CHECKING:
    from workflow.language import Declare, Expr, Name


@dataclass(frozen=True, eq=False)
class LabelledIndex:
    """Declared as `array[size] int<lower=1, upper=count>`. Its `codes` count the `levels` from 1."""

    size: Expr
    count: Name
    levels: Sequence[str]
    codes: NDArray[Any]


def labelled_indexes(tree: xr.DataTree) -> dict[str, LabelledIndex]:
    return _indexes(tree, _declarations(tree))


def groups_by_row(tree: xr.DataTree, outcome: str) -> dict[str, str]:
    """For each row of an outcome, by its coordinate, words such as "county Cook, state MN"."""
    declared, observed = _declarations(tree), variables(tree, "observed_data").get(outcome)
    if outcome not in declared or observed is None or not observed.ndim:
        return {}
    indexes = _indexes(tree, declared)
    indexes.pop(outcome, None)
    rows = axis_labels(observed, observed.dims[0])
    size = declared[outcome].type.shape[0]
    # The user may have selected some of the rows of one group of the tree and not of another.
    if any(each.size == size and len(each.codes) != len(rows) for each in indexes.values()):
        return {}
    return {row: ", ".join(_groups(indexes, size, at)) for at, row in enumerate(rows)}


def _groups(indexes: Mapping[str, LabelledIndex], size: Expr, position: int) -> Iterator[str]:
    """The groups of one of `size` things, each followed by the groups that it is nested in."""
    for name, index in indexes.items():
        if index.size == size and position < len(index.codes):
            level = int(index.codes[position]) - 1
            yield f"{name} {index.levels[level]}"
            if index.count != size:
                yield from _groups({k: v for k, v in indexes.items() if k != name}, index.count, level)


def _declarations(tree: xr.DataTree) -> dict[str, Declare]:
    """None for a tree without labels, which is spared loading the parser."""
    if not json.loads(tree.attrs.get("labels", "{}")):
        return {}
    from workflow.language import Declare, Source, parse

    program = parse(Source.from_json(tree.attrs["source"]))
    return {each.name: each for each in program.data + program.transformed_data if isinstance(each, Declare)}


def _indexes(tree: xr.DataTree, declared: Mapping[str, Declare]) -> dict[str, LabelledIndex]:
    from workflow.language import Name, Number, SizedType

    labels = json.loads(tree.attrs.get("labels", "{}"))
    held = variables(tree, "constant_data") | variables(tree, "observed_data")
    found = {}
    for name, each in declared.items():
        match each.type:
            case SizedType("int", dims=(size,), lower=Number("1"), upper=Name() as count):
                if count.name in labels and name in held and held[name].ndim == 1:
                    found[name] = LabelledIndex(size, count, labels[count.name], held[name].values)
    return found
