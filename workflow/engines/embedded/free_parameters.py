"""Unconstraining many draws. stanli interprets each value, so those with no constraint are copied here."""

from dataclasses import replace

import numpy as np

from workflow.engines.backend import Rows, Table
from workflow.engines.embedded.library import Model, Upto
from workflow.language import Program, SizedType, names_in

FREE_KINDS = ("real", "vector", "row_vector", "matrix")
# With fewer values, loading a second program takes longer than it saves.
LEAST_VALUES = 10_000
# Small, to stay clear of overflow; and a power of two, so that its multiples are exact.
MARK = 2.0**-30


def without_free_parameters(program: Program) -> Program:
    """One that another's constraint reads has to stay."""
    read = names_in(program.parameters)
    return replace(
        program,
        parameters=tuple(each for each in program.parameters if each.name in read or not _is_free(each.type)),
    )


def unconstrain(whole: Model, rest: Model, parameters: Table) -> Rows:
    """As `whole` does. `rest` is the same program without its free parameters."""
    # At a point that counts its coordinates, a free parameter's value tells which coordinate it is.
    marked = whole.constrain(MARK * np.arange(1, whole.dimension + 1)[np.newaxis], Upto.PARAMETERS, 0)
    if marked.errors:
        return whole.unconstrain(parameters)
    kept = set(rest.names(Upto.PARAMETERS))
    is_free = np.array([column not in kept for column in marked.names])
    places = np.rint(marked.table[0, is_free] / MARK).astype(int) - 1

    others = rest.unconstrain(parameters[:, ~is_free])
    points = np.empty((len(parameters), whole.dimension))
    points[:, places] = parameters[:, is_free]
    points[:, np.delete(np.arange(whole.dimension), places)] = others.table
    points[list(others.errors)] = np.nan
    return Rows(points, others.errors)


def _is_free(type: SizedType) -> bool:
    return type.kind in FREE_KINDS and type == SizedType(type.kind, type.sizes, type.dims)
