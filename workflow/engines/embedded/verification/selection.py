"""Choosing the draws at which a result is verified."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from workflow.engines.backend import Table
from workflow.evaluator import Profile

type RowIndices = NDArray[np.intp]

# Work is counted in array elements, and not in seconds, so that every machine verifies the same draws.
_WORK_BUDGET, _UNTAKEN_BRANCH_WORK_BUDGET = 50_000, 2_000_000
_RANDOM_CALL_WORK, _SEQUENTIAL_STEP_WORK = 2000, 500
# A further pass with fewer rows is not worth its overhead, unless it may reach a new branch.
_MIN_FURTHER_ROWS = 8


def rank_rows(points: Table, first_rows: Iterable[int] = ()) -> RowIndices:
    """Return all rows in the order in which to verify them.

    After `first_rows` come those at which a coordinate is least or greatest, since a branch on a parameter is
    reached there if it is reached at all. The rest are shuffled.
    """
    extreme_rows = np.concatenate([points.argmin(axis=0), points.argmax(axis=0)])
    shuffled = np.random.default_rng(0).permutation(len(points))
    ranked = np.concatenate([np.fromiter(first_rows, np.intp), extreme_rows, shuffled])
    return np.asarray(ranked[np.sort(np.unique(ranked, return_index=True)[1])])


def count_further_rows(profile: Profile, row_count: int, row_size: int) -> int:
    """Return how many more rows to verify, after a first pass over `row_count` rows had this `profile`.

    `row_size` is the number of data values and coordinates.
    """
    random_work = _RANDOM_CALL_WORK * profile.random_call_count
    row_work = 1 + row_size + (profile.element_count + random_work) // row_count
    if profile.has_untaken_branch:
        count = _UNTAKEN_BRANCH_WORK_BUDGET // row_work
        count = count if profile.random_call_count else max(count, _MIN_FURTHER_ROWS)
        return min(count, _MIN_FURTHER_ROWS) if profile.uses_solver else count
    count = (_WORK_BUDGET - _SEQUENTIAL_STEP_WORK * profile.step_count) // row_work
    if profile.random_call_count:
        return max(count, int(row_work <= _UNTAKEN_BRANCH_WORK_BUDGET))
    return count if count >= _MIN_FURTHER_ROWS and not profile.uses_solver else 0


def draw_probe_points(dimension: int) -> Table:
    """Return random points at a range of distances from the origin, in pairs of opposite sign."""
    points = np.random.default_rng(0).uniform(-1, 1, (3, dimension)) * np.array([[0.1], [0.7], [2.0]])
    return np.vstack([points, -points])


def draw_surrounding_points(draws: Table, rows: RowIndices) -> Table:
    """Return points beyond the `rows` of `draws`, where a wrong branch may have kept the sampler out."""
    center = draws[rows].mean(axis=0) if len(draws) == 1 else draws.mean(axis=0)
    jitter = np.random.default_rng(0).normal(0, 1e-3, (len(rows), draws.shape[1]))
    return np.asarray(center + 1.5 * (draws[rows] - center) + jitter)
