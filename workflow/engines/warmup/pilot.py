"""What the chains have shown so far, and the metric that it suggests."""

from dataclasses import dataclass

import numpy as np

from workflow.engines.backend import Table, Trace
from workflow.engines.warmup.metric import BLENDED, FISHER, dense, diagonal

# Split R-hats: of lp for TOGETHER, and the largest of lp and all coordinates for the others.
TOGETHER, MIXING, SETTLED = 2.0, 1.3, 1.1
FEWEST_DRAWS = 160
LATEST = 10
FARTHEST_SDS = 4.0
LARGEST_DENSE = 500
LEAST_GAIN = 1.15
# Below the first, as in a funnel, correlations change from place to place, and a dense metric diverges more.
ROUGHLY_NORMAL, NEARLY_NORMAL = 0.5, 0.9


@dataclass(frozen=True)
class Metric:
    """`inverses` has one for each chain."""

    kind: str
    inverses: Table
    is_nearly_normal: bool = False


class Pilot:
    """Keeps the later half of the iterations, less any climb. `data_size` counts the numbers in the data."""

    def __init__(self, first: Trace, data_size: int) -> None:
        self.spent = 0
        self._data_size = data_size
        self._points, self._gradients = first.points[:, :0], first.gradients[:, :0]
        self._lp = first.statistics["lp__"][:, :0]
        self._variances = np.ones_like(first.points[:, 0])
        self.add(first)

    def add(self, trace: Trace) -> None:
        length = trace.points.shape[1]
        self.spent += length
        lp = np.concatenate([self._lp, trace.statistics["lp__"]], axis=1)
        kept = min(max(self.spent // 2, 2 * length // 3), _since_arrival(lp))
        self._points, self._gradients, self._lp = (
            np.concatenate(pair, axis=1)[:, -kept:]
            for pair in [
                (self._points, trace.points),
                (self._gradients, trace.gradients),
                (self._lp, trace.statistics["lp__"]),
            ]
        )
        self._lp_r_hat = _largest_r_hat(self._lp)
        self._r_hat = max(self._lp_r_hat, _largest_r_hat(self._points))
        self._variances = np.array(
            [
                diagonal(self._points[[chain]], self._gradients[[chain]], FISHER, before)
                for chain, before in enumerate(self._variances)
            ]
        )

    @property
    def is_mixing(self) -> bool:
        return self._r_hat < MIXING

    @property
    def has_settled(self) -> bool:
        return self._r_hat < SETTLED and self._lp.size >= FEWEST_DRAWS

    def is_left_by(self, lp: Table) -> bool:
        """Whether a chain's later draws lie at another level: a whole pilot can rest in a minor mode."""
        late = lp[:, -max(LATEST, lp.shape[1] // 4) :]
        gaps = np.abs(late.mean(axis=1) - self._lp.mean())
        return late.shape[1] >= LATEST and bool(gaps.max() > FARTHEST_SDS * self._lp.std())

    def metric(self) -> Metric:
        """Chains that are far apart meet different curvatures, so each keeps to its own until they meet."""
        # R-hat can miss a chain that is very far out, since that chain's own variance is as large.
        if self._lp_r_hat >= TOGETHER or self._lp.min(axis=1).max() > self._lp.max(axis=1).min():
            return Metric("diag_e", self._variances)
        chains, dimension = self._variances.shape
        drawn = (self._points, self._gradients, BLENDED if self.is_mixing else FISHER)
        pooled = diagonal(*drawn, self._variances.mean(axis=0))
        full = dense(*drawn, pooled) if dimension < min(self._lp.size, LARGEST_DENSE) else None
        is_nearly_normal = full is not None and full.normality > NEARLY_NORMAL
        least_gain = LEAST_GAIN * _dense_cost(dimension, self._data_size)
        if full is not None and full.gain > least_gain and full.normality > ROUGHLY_NORMAL:
            return Metric("dense_e", np.tile(full.inverse, (chains, 1, 1)), is_nearly_normal)
        return Metric("diag_e", np.tile(pooled, (chains, 1)), is_nearly_normal)


def _since_arrival(lp: Table) -> int:
    """The iterations since the last chain climbed to about where all are now."""
    latest = lp[:, -LATEST:]
    arrived = lp >= latest.min() - np.ptp(latest)
    return int(lp.shape[1] - arrived.argmax(axis=1).max())


def _dense_cost(dimension: int, data_size: int) -> float:
    """How many times longer a leapfrog step takes. A clock would know better, but a seed must repeat.

    The terms are about nanoseconds. Stan multiplies by the metric at each step, and factors it for each draw.
    """
    return 1 + (dimension**2 + dimension**3 / 100) / (2000 + 100 * dimension + 5 * data_size)


def _largest_r_hat(values: Table) -> float:
    """Infinite if a coordinate has not moved."""
    half = values.shape[1] // 2
    halves = np.concatenate([values[:, :half], values[:, -half:]])
    with np.errstate(all="ignore"):
        ratio = halves.mean(axis=1).var(axis=0, ddof=1) / halves.var(axis=1, ddof=1).mean(axis=0)
    return float(np.sqrt(1 - 1 / half + np.max(np.where(np.isnan(ratio), np.inf, ratio))))
