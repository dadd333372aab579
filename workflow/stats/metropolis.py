"""Random-walk Metropolis with a proposal that is learnt in warm-up. Haario, Saksman and Tamminen (2001).

All chains move in one call of the density, and each adapts on its own, so that R-hat can compare them.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workflow.stats.arrays import Floats

LogDensity = Callable[[Floats], Floats]

# The proposal is fixed for a block of steps, whose length each depth of `_walk` divides.
BLOCK = 12
DEPTHS = (1, 2, 3, 4, 6)
WINDOW_GROWTH = 1.1
# The end of warm-up tunes only the scale.
SHAPING_SHARE = 0.85


@dataclass(frozen=True)
class Walk:
    """By (chain, draw). `acceptance` is the mean acceptance probability since the draw before."""

    points: Floats
    log_density: Floats
    acceptance: Floats


def metropolis(
    log_density: LogDensity,
    starts: Floats,
    warmup: int,
    draws: int,
    thin: int,
    random: np.random.Generator,
    after_block: Callable[[], None],
) -> Walk:
    """`log_density` takes rows of points, and must be finite at `starts`, which has a row for each chain."""
    proposal, depth = _Proposal(*starts.shape), _quickest_depth(log_density, starts)
    points, values = starts, log_density(starts)

    def advance() -> Walk:
        nonlocal points, values
        steps, thresholds = proposal.steps(random), -random.exponential(size=(len(starts), BLOCK))
        block = _walk(log_density, points, values, steps, thresholds, depth)
        points, values = block.points[:, -1], block.log_density[:, -1]
        after_block()
        return block

    for done in range(blocks(warmup)):
        proposal.learn(advance(), done / blocks(warmup))
    kept, acceptance = [], []
    for done in range(blocks(draws * thin)):
        block, chosen = advance(), slice((-done * BLOCK - 1) % thin, None, thin)
        kept.append((block.points[:, chosen].copy(), block.log_density[:, chosen].copy()))
        acceptance.append(block.acceptance)
    visited, densities = (np.concatenate(each, axis=1)[:, :draws] for each in zip(*kept, strict=True))
    rates = np.concatenate(acceptance, axis=1)[:, : draws * thin].reshape(-1, draws, thin).mean(axis=2)
    return Walk(visited, densities, rates)


def blocks(steps: int) -> int:
    return math.ceil(steps / BLOCK)


class _Proposal:
    """For each chain, a normal step with covariance `root @ root.T`, times a scale."""

    def __init__(self, chains: int, dimension: int) -> None:
        self.dimension = dimension
        self.root = np.tile(np.eye(dimension), (chains, 1, 1))
        self.scale = np.ones((chains, 1, 1))
        self.history: list[Walk] = []
        self.shaped_at = self.tuned = 0

    def steps(self, random: np.random.Generator) -> Floats:
        # The best scale and acceptance rate for a normal target: Gelman, Roberts and Gilks (1996).
        noise = random.standard_normal((len(self.root), BLOCK, self.dimension))
        return np.asarray(2.38 / math.sqrt(self.dimension) * self.scale * noise @ self.root.mT)

    def learn(self, block: Walk, share_done: float) -> None:
        self.tuned += 1
        miss = block.acceptance.mean(axis=1) - (0.234 + 0.206 / self.dimension)
        self.scale *= np.exp(2 * miss / math.sqrt(self.tuned))[:, None, None]
        if share_done < SHAPING_SHARE:
            self.history.append(block)
            if len(self.history) >= max(self.shaped_at + 2, self.shaped_at * WINDOW_GROWTH):
                self._shape(self.history[len(self.history) // 2 :])
                self.shaped_at, self.tuned = len(self.history), 0

    def _shape(self, recent: list[Walk]) -> None:
        points = np.concatenate([each.points for each in recent], axis=1)
        moves = np.sum([each.acceptance.sum(axis=1) for each in recent], axis=0)[:, None, None]
        # The last proposal fills in the directions that a short window has hardly explored.
        weight = moves / (moves + 4 * self.dimension)
        seen = (points - points.mean(axis=1, keepdims=True)) * np.sqrt(weight / points.shape[1])
        last = self.scale * self.root.mT * np.sqrt(1 - weight)
        # QR gives the root of the blend without squaring its condition number.
        self.root = np.linalg.qr(np.concatenate([seen, last], axis=1)).R.mT
        self.scale = np.ones_like(self.scale)


def _walk(
    log_density: LogDensity, points: Floats, values: Floats, steps: Floats, thresholds: Floats, depth: int
) -> Walk:
    """One call evaluates every point that the next `depth` steps could propose (Brockwell 2006).

    The chain is the same at any depth. Bit j of a point's number says whether step j is part of it.
    """
    chains, dimension = points.shape
    each = np.arange(chains)
    walk = Walk(np.empty_like(steps), np.empty_like(thresholds), np.empty_like(thresholds))
    for first in range(0, BLOCK, depth):
        tree = points[:, None]
        for step in range(first, first + depth):
            tree = np.concatenate([tree, tree + steps[:, step, None]], axis=1)
        found = log_density(tree[:, 1:].reshape(-1, dimension)).reshape(chains, -1)
        densities, at = np.column_stack([values, found]), np.zeros(chains, dtype=int)
        for bit, step in enumerate(range(first, first + depth)):
            log_ratio = densities[each, at + 2**bit] - values
            at += 2**bit * (log_ratio > thresholds[:, step])
            points, values = tree[each, at], densities[each, at]
            walk.points[:, step], walk.log_density[:, step] = points, values
            walk.acceptance[:, step] = np.exp(np.minimum(log_ratio, 0))
    return walk


def _quickest_depth(log_density: LogDensity, starts: Floats) -> int:
    """Looking ahead pays where a call costs much more than a point, as it does to start a process."""

    def seconds(copies: int) -> float:
        began = time.perf_counter()
        log_density(np.tile(starts, (copies, 1)))
        return time.perf_counter() - began

    copies = 2 ** DEPTHS[-1] - 1
    one, many = (min(seconds(count), seconds(count)) for count in (1, copies))
    return min(DEPTHS, key=lambda depth: (one + (many - one) * (2**depth - 2) / (copies - 1)) / depth)
