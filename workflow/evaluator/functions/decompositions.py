"""QR, symmetric eigenvalue and singular value decompositions.

The signs of eigenvectors and singular vectors are a by-product of the algorithm, so these use the algorithms
that Eigen 3.4 does, with its sign conventions and stopping rules, on all lanes at once. Vectors that belong
to equal or nearly equal values depend on rounding errors, and cannot be reproduced.
"""

import numpy as np
import scipy

from workflow.evaluator.functions.aliases import as_array, where
from workflow.evaluator.functions.checks import require_symmetric
from workflow.evaluator.functions.linear_algebra import apply_to_finite_lanes
from workflow.evaluator.functions.resolvers import Function, Resolver, ignore_types
from workflow.evaluator.values import Array

_EPSILON = float(np.finfo(np.float64).eps)
_TINY = float(np.finfo(np.float64).tiny)
_MAX_STEPS_PER_EIGENVALUE = 30


def _decompose_qr(matrix: Array, *, is_thin: bool) -> tuple[Array, Array]:
    """Stan makes the diagonal of R nonnegative."""
    q, r = np.linalg.qr(matrix, "reduced" if is_thin else "complete")
    signs = np.ones(r.shape[:2])
    signs[:, : min(matrix.shape[1:])][r.diagonal(0, 1, 2) < 0] = -1
    return q * signs[:, None], r * signs[:, :, None]


def _normalize_magnitude(matrix: Array) -> Array:
    scale = abs(matrix).max(axis=(1, 2), keepdims=True)
    return as_array(matrix / where(scale == 0, 1, scale))


def _rotate_pair(x: Array, p: int, q: int, cosine: Array, sine: Array) -> None:
    """Rotate `x[p]` and `x[q]` in place. The lanes are the last axis."""
    x[p], x[q] = cosine * x[p] - sine * x[q], sine * x[p] + cosine * x[q]


def _sort_columns(vectors: Array, keys: Array) -> Array:
    """Sort by selection, whose order of equal keys is Eigen's."""
    lanes = np.arange(len(keys))
    vectors, keys = vectors.copy(), keys.copy()
    for i in range(keys.shape[1] - 1):
        smallest = i + keys[:, i:].argmin(axis=1)
        keys[lanes, smallest] = keys[:, i]
        vectors[:, :, i], vectors[lanes, :, smallest] = vectors[lanes, :, smallest], vectors[:, :, i].copy()
    return vectors


# Symmetric eigenvectors: tridiagonalization and implicit QR steps


def _tridiagonalize(matrix: Array) -> tuple[Array, Array]:
    """Return T and Q with matrix = Q T Q', by Householder reflections."""
    matrix = matrix.copy()
    basis = np.broadcast_to(np.eye(matrix.shape[1]), matrix.shape).copy()
    for i in range(1, matrix.shape[1] - 1):
        column = matrix[:, i:, i - 1]
        head, tail_square = column[:, :1], np.square(column[:, 1:]).sum(axis=1, keepdims=True)
        is_reduced = tail_square <= _TINY
        beta = where(is_reduced, head, where(head >= 0, -1, 1) * np.sqrt(head**2 + tail_square))
        tau = where(is_reduced, 0, (beta - head) / beta)
        reflector = where(is_reduced, 0, column / (head - beta))
        reflector[:, 0] = 1
        update = np.matvec(matrix[:, i:, i:], tau * reflector)
        update -= 0.5 * tau * np.vecdot(update, reflector)[:, None] * reflector
        outer = reflector[:, :, None] * update[:, None]
        matrix[:, i:, i:] -= outer + outer.mT
        matrix[:, i, i - 1] = beta[:, 0]
        basis[:, :, i:] -= np.matvec(basis[:, :, i:], tau * reflector)[:, :, None] * reflector[:, None]
    return matrix, basis


def _compute_givens_rotation(x: Array, z: Array) -> tuple[Array, Array]:
    """Return (x, -z) / hypot(x, z). The rounding matters, since one more QR step can flip signs."""
    is_x_larger = abs(x) > abs(z)
    larger = where(is_x_larger, x, z)
    ratio = where(is_x_larger, z, x) / larger
    norm: Array = np.sqrt(1 + ratio**2)
    major = 1 / np.copysign(norm, larger)
    return where(is_x_larger, major, ratio * major), -where(is_x_larger, ratio * major, major)


def _compute_wilkinson_shift(first: Array, last: Array, coupling: Array) -> Array:
    half_gap = (first - last) * 0.5
    larger: Array = np.maximum(abs(half_gap), abs(coupling))
    ratio: Array = np.minimum(abs(half_gap), abs(coupling)) / larger
    norm: Array = np.sqrt(1 + ratio**2)
    radius = np.copysign(larger * norm, half_gap)
    return as_array(last - where(half_gap == 0, abs(coupling), coupling**2 / (half_gap + radius)))


def _apply_qr_step(diagonal: Array, subdiagonal: Array, columns: Array) -> None:
    """Apply an implicit QR step in place to the last unreduced block. The lanes are the last axis."""
    index, lanes = np.arange(len(subdiagonal))[:, None], np.arange(diagonal.shape[1])
    end = where(subdiagonal != 0, index + 1, 0).max(axis=0)
    start = where((subdiagonal == 0) & (index < end), index + 1, 0).max(axis=0)
    shift = _compute_wilkinson_shift(
        diagonal[end - 1, lanes], diagonal[end, lanes], subdiagonal[end - 1, lanes]
    )
    x, bulge = diagonal[start, lanes] - shift, subdiagonal[start, lanes]
    for k in range(start[end > 0].min(), end.max()):
        is_active = (start <= k) & (k < end) & (bulge != 0)
        cosine, sine = _compute_givens_rotation(x, bulge)
        cosine, sine = where(is_active, cosine, 1), where(is_active, sine, 0)
        block = as_array([[diagonal[k], subdiagonal[k]], [subdiagonal[k], diagonal[k + 1]]])
        _rotate_pair(block, 0, 1, cosine, sine)
        _rotate_pair(block.swapaxes(0, 1), 0, 1, cosine, sine)
        diagonal[k], diagonal[k + 1], subdiagonal[k] = block[0, 0], block[1, 1], block[1, 0]
        if k:
            subdiagonal[k - 1] = cosine * subdiagonal[k - 1] - where(k > start, sine * bulge, 0)
        x = where(is_active, subdiagonal[k], x)
        if k + 1 < len(subdiagonal):
            bulge = where(is_active, -sine * subdiagonal[k + 1], bulge)
            subdiagonal[k + 1] *= cosine
        _rotate_pair(columns, k, k + 1, cosine, sine)


def _compute_eigenvectors(matrix: Array) -> Array:
    symmetric = np.tril(matrix) + np.tril(matrix, -1).mT
    tridiagonal, basis = _tridiagonalize(_normalize_magnitude(symmetric))
    diagonal, subdiagonal = (tridiagonal.diagonal(offset, 1, 2).T.copy() for offset in (0, -1))
    columns = basis.T.copy()
    for _ in range(_MAX_STEPS_PER_EIGENVALUE * len(diagonal)):
        magnitude, scaled = abs(diagonal), subdiagonal / _EPSILON
        subdiagonal[scaled**2 <= magnitude[:-1] + magnitude[1:]] = 0
        if not subdiagonal.any():
            break
        _apply_qr_step(diagonal, subdiagonal, columns)
    return _sort_columns(columns.T, diagonal.T)


# Singular vectors: the two-sided Jacobi method


def _diagonalize_block(block: Array) -> tuple[Array, Array]:
    """Return the angles of the left and right rotations that diagonalize 2 x 2 blocks (lanes last)."""
    asymmetry = block[1, 0] - block[0, 1]
    angle = where(abs(asymmetry) < _TINY, 0, np.arctan2(1, (block[0, 0] + block[1, 1]) / asymmetry))
    symmetric = block.copy()
    _rotate_pair(symmetric, 0, 1, np.cos(angle), -np.sin(angle))
    gap, coupling = symmetric[0, 0] - symmetric[1, 1], symmetric[0, 1]
    right = where(gap > 0, -0.5, 0.5) * np.arctan2(2 * coupling, abs(gap))
    return right - angle, right


def _compute_singular_vectors(matrix: Array) -> tuple[Array, Array]:
    """Return the thin U and V."""
    matrix = _normalize_magnitude(matrix)
    lane_count, row_count, column_count = matrix.shape
    size = min(row_count, column_count)
    u = v = np.broadcast_to(np.eye(size), (lane_count, size, size))
    if row_count != column_count:
        is_tall = row_count > column_count
        q, r, pivots = scipy.linalg.qr(matrix if is_tall else matrix.mT, mode="economic", pivoting=True)
        permutation = np.eye(size)[pivots].mT
        u, matrix, v = (q, r, permutation) if is_tall else (permutation, r.mT, q)
    work, u_columns, v_columns = matrix.transpose(1, 2, 0).copy(), u.T.copy(), v.T.copy()
    largest = abs(work.diagonal()).max(axis=1)
    is_converged = False
    while not is_converged:
        is_converged = True
        for i, j in np.argwhere(np.tri(size, k=-1)).tolist():
            coupling = np.maximum(abs(work[i, j]), abs(work[j, i]))
            is_active = coupling > np.maximum(_TINY, 2 * _EPSILON * largest)
            if not is_active.any():
                continue
            is_converged = False
            left, right = where(is_active, _diagonalize_block(work[np.ix_([i, j], [i, j])]), 0)
            for x, angle in (
                (work, left),
                (u_columns, left),
                (work.swapaxes(0, 1), right),
                (v_columns, right),
            ):
                _rotate_pair(x, i, j, np.cos(angle), np.sin(angle))
            largest = np.maximum(largest, abs(work[[i, j], [i, j]]).max(axis=0))
    values = work.diagonal()
    u = u_columns.T * where(values < 0, -1, 1)[:, None]
    return _sort_columns(u, -abs(values)), _sort_columns(v_columns.T, -abs(values))


def _resolve_decomposition(name: str, function: Function) -> Resolver:
    def decompose(matrix: Array) -> Array:
        if not matrix.size:
            return np.empty((1, 0) if "values" in name else (1, 0, 0))
        if name.endswith("_sym"):
            require_symmetric(name, matrix)
        return apply_to_finite_lanes(function, matrix)

    return ignore_types(decompose)


_DECOMPOSITIONS: dict[str, Function] = {
    "eigenvalues_sym": np.linalg.eigvalsh,
    "eigenvectors_sym": _compute_eigenvectors,
    "qr_Q": lambda matrix: _decompose_qr(matrix, is_thin=False)[0],
    "qr_R": lambda matrix: _decompose_qr(matrix, is_thin=False)[1],
    "qr_thin_Q": lambda matrix: _decompose_qr(matrix, is_thin=True)[0],
    "qr_thin_R": lambda matrix: _decompose_qr(matrix, is_thin=True)[1],
    "singular_values": np.linalg.svdvals,
    "svd_U": lambda matrix: _compute_singular_vectors(matrix)[0],
    "svd_V": lambda matrix: _compute_singular_vectors(matrix)[1],
}

RESOLVERS = {name: _resolve_decomposition(name, function) for name, function in _DECOMPOSITIONS.items()}
