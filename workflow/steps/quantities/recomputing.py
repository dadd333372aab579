"""Writing a recipe, and following it to compute a variable again."""

import json
import zlib
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, replace

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from workflow.errors import DataError, WorkflowError
from workflow.steps.blocks import Block, Positions
from workflow.steps.quantities.batches import Batches
from workflow.steps.quantities.recipes import CHECKSUM, TOTAL, recipe_group
from workflow.steps.quantities.record import Group, Recorder, draws_of, run_of
from workflow.steps.quantities.run import Draws, Run
from workflow.steps.trees import by_draw, scored_cells, variables


@dataclass(frozen=True)
class Recipe:
    """The variable `output` of a `Batches`. `left_out` names the outcomes that were only placeholders."""

    parts: list[str]
    output: str
    width: int
    seed: int | None
    stand_in: bool
    left_out: list[str]


def as_recipe(
    name: str, like: xr.DataArray, output: str, batches: Batches, chains: int, left_out: Collection[str] = ()
) -> Group:
    """`like` holds a few draws of the variable."""
    run, totals = batches.run, batches.totals
    recipe = Recipe(
        [*batches.parts], output, batches.width, run.draw_seed, totals is not None, sorted(left_out)
    )
    cells = like.isel(chain=0, draw=0, drop=True)
    cells = cells.copy(data=np.arange(cells.size).reshape(cells.shape))
    recorder = Recorder(run, chains)
    return {
        name: cells.assign_attrs(recipe=json.dumps(asdict(recipe))),
        CHECKSUM: recorder.by_draw(_checksums(run, batches.draws, left_out), {}),
        **({} if totals is None else {TOTAL: recorder.by_draw(totals, {})}),
    }


def recompute(tree: xr.DataTree, group: str, name: str, rows: Positions) -> Iterator[Block]:
    recipes = variables(tree, recipe_group(group))
    recipe, columns = Recipe(**json.loads(recipes[name].attrs["recipe"])), recipes[name].values.ravel()
    source = "prior" if group == "prior_predictive" else "posterior"
    changed = WorkflowError(
        f"The {group} of {name} is too large to be held, and cannot be recomputed, since the fit's data "
        f"or {source} draws have been changed. Call hold(fit) before you change them."
    )
    try:
        run = run_of(tree, source, engine="embedded" if recipe.stand_in else None, left_out=recipe.left_out)
    except DataError as error:
        raise changed from error
    if recipe.stand_in:
        run = run.without_verification()
    draws, _ = draws_of(tree, run.model, source)
    if not np.array_equal(_checksums(run, draws, recipe.left_out), by_draw(recipes[CHECKSUM]).values.ravel()):
        raise changed
    totals = by_draw(recipes[TOTAL]).values.ravel() if recipe.stand_in else None
    batches = Batches(replace(run, draw_seed=recipe.seed), draws, tuple(recipe.parts), recipe.width, totals)
    for own, found in batches.each(rows):
        values = found.values[recipe.output].reshape(len(own), -1)
        if not np.array_equal(columns, np.arange(values.shape[1])):
            values = values[:, columns]
        if group == "log_likelihood":
            values[values == np.inf] = np.nan
        elif name in recipe.left_out:
            values[:, ~scored_cells(recipes[name])] = np.nan
        yield own, values


def _checksums(run: Run, draws: Draws, left_out: Collection[str]) -> NDArray[np.int64]:
    """Of the data and each draw, so that an edited fit is never scored as if it were the original."""
    data = 0
    for each in run.model.program.data:
        if each.type.kind != "tuple" and each.name not in left_out:
            data = zlib.crc32(np.nan_to_num(np.asarray(run.data[each.name], dtype=complex)).tobytes(), data)
    columns = (draws.values[name].reshape(draws.count, -1) for name in sorted(draws.values))
    # A file need not keep the bits of a NaN.
    table = np.nan_to_num(np.hstack([np.empty((draws.count, 0)), *columns]), copy=False)
    return np.array([zlib.crc32(row.tobytes(), data) for row in table], dtype=np.int64)
