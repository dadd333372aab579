"""Sorting, ranks and quantiles."""

import numpy as np

from workflow.evaluator.functions.aliases import as_array, where
from workflow.evaluator.functions.resolvers import Function, Resolver, ignore_types, map_table, promote_ints
from workflow.evaluator.values import Array, flatten_elements, require

# libstdc++ leaves ranges up to this length to its final insertion sort, which is stable.
_INSERTION_SORT_LENGTH = 16


def _sort_values(name: str, x: Array) -> Array:
    require(x == x, f"{name}: elements must not be NaN")
    return np.sort(x, axis=1)


def _select_median_index(keys: list[float], indices: tuple[int, int, int]) -> int:
    first, middle, last = (keys[index] for index in indices)
    if first < middle:
        return indices[1 if middle < last else 2 if first < last else 0]
    return indices[0 if first < last else 2 if middle < last else 1]


def _partition_as_introsort(keys: list[float]) -> list[int]:
    """Return the permutation that the quicksort phase of libstdc++'s `std::sort` applies.

    Its fallback to heapsort, which only worst-case inputs reach, is not reproduced.
    """
    order = list(range(len(keys)))

    def swap_elements(i: int, j: int) -> None:
        keys[i], keys[j], order[i], order[j] = keys[j], keys[i], order[j], order[i]

    ranges = [(0, len(keys), 2 * (len(keys).bit_length() - 1))]
    while ranges:
        start, stop, remaining_depth = ranges.pop()
        if stop - start <= _INSERTION_SORT_LENGTH or not remaining_depth:
            continue
        swap_elements(start, _select_median_index(keys, (start + 1, (start + stop) // 2, stop - 1)))
        pivot, left, right = keys[start], start + 1, stop - 1
        while True:
            while keys[left] < pivot:
                left += 1
            while pivot < keys[right]:
                right -= 1
            if left >= right:
                break
            swap_elements(left, right)
            left, right = left + 1, right - 1
        ranges += [(start, left, remaining_depth - 1), (left, stop, remaining_depth - 1)]
    return order


def _sort_indices(x: Array) -> Array:
    """Stan's sort is unstable. Ties are ordered as with libstdc++, the standard library on Linux."""
    order = np.argsort(x, axis=1, kind="stable")
    if x.shape[1] > _INSERTION_SORT_LENGTH:
        ascending = np.take_along_axis(x, order, 1)
        has_ties = (ascending[:, 1:] == ascending[:, :-1]).any(axis=1) & ~np.isnan(ascending[:, -1])
        for lane in np.flatnonzero(has_ties):
            partitioned = np.array(_partition_as_introsort(x[lane].tolist()))
            order[lane] = partitioned[np.argsort(x[lane, partitioned], kind="stable")]
    return order + 1


def _count_smaller(x: Array, index: Array) -> Array:
    require((index >= 1) & (index <= x.shape[1]), f"rank: index must be in [1, {x.shape[1]}]")
    return as_array((x < np.take_along_axis(x, index[:, None] - 1, 1)).sum(axis=1))


def _compute_quantiles(x: Array, p: Array) -> Array:
    require((p >= 0) & (p <= 1), "quantile: p must be in [0, 1]")
    if not (x.size and p.size):
        return np.zeros(1) if p.ndim == 1 else np.empty((1, 0))
    ascending, probabilities = _sort_values("quantile", x), flatten_elements(p)
    index = (x.shape[1] - 1) * probabilities
    lower = np.take_along_axis(ascending, np.floor(index).astype(np.int64), 1)
    upper = np.take_along_axis(ascending, np.ceil(index).astype(np.int64), 1)
    weight = index - np.floor(index)
    # Stan interpolates everywhere else, so an infinite element with weight 0 gives NaN.
    is_extremum = (probabilities == 0) | (probabilities == 1) | (x.shape[1] == p.ndim == 1)
    result: Array = where(is_extremum, lower, (1 - weight) * lower + weight * upper)
    return result[:, 0] if p.ndim == 1 else result


_FUNCTIONS: dict[str, Function] = {
    "rank": _count_smaller,
    "sort_asc": lambda x: _sort_values("sort_asc", x),
    "sort_desc": lambda x: _sort_values("sort_desc", x)[:, ::-1],
    "sort_indices_asc": _sort_indices,
    "sort_indices_desc": lambda x: _sort_indices(-x),
}

RESOLVERS: dict[str, Resolver] = {
    **map_table(ignore_types, _FUNCTIONS),
    "quantile": promote_ints(_compute_quantiles),
}
