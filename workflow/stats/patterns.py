"""Patterns in draws that point to the cause of a failed fit."""

import numpy as np

from workflow.stats import convergence
from workflow.stats.arrays import Floats

APART, TOGETHER = 1.2, 1.05


def label_orders(components: Floats) -> list[list[int]] | None:
    """The chains, grouped by their order of the components, if they agree in all but that order.

    `components` is by (component, chain, draw).
    """
    if not (convergence.r_hat(components) > APART).any():
        return None
    if not (convergence.r_hat(np.sort(components, axis=0)) < TOGETHER).all():
        return None
    groups: dict[tuple[int, ...], list[int]] = {}
    for chain, order in enumerate(np.median(components, axis=2).argsort(axis=0).T):
        groups.setdefault(tuple(order), []).append(chain)
    return list(groups.values()) if len(groups) > 1 else None


def settled_apart(cells: Floats) -> bool:
    """Whether chains disagree though each is steady, as in separate modes. By (cell, chain, draw)."""
    apart = cells[convergence.r_hat(cells) > APART]
    alone = apart.reshape(-1, 1, cells.shape[2])
    return bool(len(apart) and (convergence.r_hat(alone) < TOGETHER).all())


def funnel_strength(scales: Floats, effects: Floats) -> Floats:
    """The rank correlation of each scale with the spread of the effects. Both are by (cell, draw)."""
    from scipy.stats import rankdata

    ranks = rankdata(np.vstack([effects.std(axis=0), scales]), axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(np.nan_to_num(np.corrcoef(ranks)[0, 1:]))
