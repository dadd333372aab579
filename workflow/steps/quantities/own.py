"""The user's own `log_lik` and `_ppc` variables, checked against the derived ones."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from workflow.stats.arrays import Floats

# Standard errors. With a million cells, a false alarm has a chance below one in ten thousand.
POOLED_ALARM, CELL_ALARM = 5.0, 6.6
CLOSE = 1e-6


def _close(one: Floats, other: Floats) -> NDArray[np.bool_]:
    return np.isclose(one, other, rtol=CLOSE, atol=CLOSE)


def judge_log_lik(
    own: Floats, derived: Floats, labels: Sequence[str], transformed: bool
) -> tuple[str | None, str | None]:
    """Why theirs is to be used instead, or what is wrong with it; neither if the two are the same.

    Both are by (draw, entry). `transformed` says that the derived one is on the scale of transformed data.
    """
    usable = ~np.isnan(own).all(axis=1) & ~np.isnan(derived).any(axis=1)
    own, derived = (each[usable if usable.any() else slice(None)] for each in (own, derived))
    # Their entries may be in another order, with zeros for cells that are not observed.
    for scored in (own, own[:, (own != 0).any(axis=0)]):
        if scored.shape == derived.shape and _close(np.sort(scored), np.sort(derived)).all():
            return None, None
    if unset := int(np.isnan(own).all(axis=0).sum()):
        return None, f"{unset:,} of its {own.shape[1]:,} entries are never given a value"
    if own.shape[1] == 1 and derived.shape[1] > 1:
        return None, "it is a single total"
    if own.shape != derived.shape:
        if _close(own.sum(axis=1), derived.sum(axis=1)).all():
            return "which adds up to the derived one", None
        return None, f"its {own.shape[1]:,} entries do not add up to the model's {derived.shape[1]:,} terms"
    if _close(own - own[0], derived - derived[0]).all():
        if transformed:
            return "which differs from the derived one by constants, as on another scale", None
        return None, "it is off by constants, such as the Jacobian of a transformed outcome"
    wrong = ~_close(own, derived)
    draw, entry = np.argwhere(wrong)[0].tolist()
    return None, (
        f"{wrong.any(axis=0).sum():,} of its {own.shape[1]:,} entries differ; in one draw "
        f"that of {labels[entry]} is {own[draw, entry]:.6g}, "
        f"where the model block gives {derived[draw, entry]:.6g}"
    )


def replicates_fault(own: Floats, derived: Floats) -> str | None:
    """How two sets of replicates by (draw, cell), from the same parameters, differ in distribution.

    If their laws are the same, either is as likely to be the larger, or the further from the centre.
    """
    if np.isnan(own).all(axis=0).any():
        return "some of its elements are never given a value"
    usable = ~(np.isnan(own).any(axis=1) | np.isnan(derived).any(axis=1))
    own, derived = own[usable], derived[usable]
    if not own.size:
        return None
    centre = np.median(np.concatenate([own, derived]), axis=0)
    with np.errstate(invalid="ignore"):
        contrasts = {"location": own - derived, "spread": np.abs(own - centre) - np.abs(derived - centre)}
    for what, contrast in contrasts.items():
        signs = np.nan_to_num(np.sign(contrast))
        if _score(signs.sum(axis=1)) > POOLED_ALARM or _score(signs) > CELL_ALARM:
            return f"its {what} differs from that of draws from the likelihood"
    return None


def _score(symmetric: Floats) -> float:
    """The largest standardised sum of a column whose values are each symmetric about zero."""
    return float(np.max(np.abs(symmetric.sum(axis=0)) / np.sqrt(np.maximum((symmetric**2).sum(axis=0), 1))))
