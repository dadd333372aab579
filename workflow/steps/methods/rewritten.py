"""NUTS on the faster model block, where that is seen to have the program's own density on the data."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from workflow.derive import FASTER, MODEL, Faster, Kind
from workflow.engines import Density, Nuts, Samples, VerificationError
from workflow.errors import MachineError
from workflow.stats.arrays import Floats
from workflow.stats.ecdf import evenly_spaced
from workflow.steps.quantities.run import Draws, Run

USED = "used"
# Points are drawn uniformly within each of these distances of zero, on the unconstrained scale.
RADII = (0.1, 0.1, 0.7, 0.7, 2.0, 2.0)
DRAWS_CHECKED = 20
# Numbers in the data times iterations. With fewer, the check would take longer than the rewrites save.
LEAST_WORK = 6_000_000
# A row in a loop, or one that needs gamma functions, costs about this many plain vectorised rows.
COSTLY_ROW = 5


class DisagreementError(Exception):
    """Why the faster block cannot be trusted."""


class Sampled(NamedTuple):
    """`rewrites` says whether they were used, and why not."""

    samples: Samples
    rewrites: str


def sample_posterior(run: Run, settings: Nuts, *, rewrite: bool, progress: bool) -> Sampled:
    """If the faster block fails, the user's own runs next, so that its errors are the ones shown."""
    faster = run.model.private.faster
    if not rewrite or not faster:
        reason = "none apply" if rewrite else "turned off"
    elif not _can_pay(run, faster, settings):
        reason = "the fit is too small to gain"
    else:
        try:
            return Sampled(_sample_faster(run, faster, settings, progress), USED)
        except DisagreementError as error:
            reason = str(error)
        except VerificationError:
            reason = "their draws failed verification against the program's own model block"
        except MachineError:
            raise
        except Exception:
            reason = "Stan could not run them on this data"
    samples = run.model.build().sample(run.inputs(MODEL), settings, progress=progress)
    return Sampled(samples, f"not used: {reason}")


def _can_pay(run: Run, faster: Faster, settings: Nuts) -> bool:
    cells = (np.size(run.data[each.name]) for each in run.model.program.data if each.type.kind != "tuple")
    is_costly = any(each.was_looped or Kind.COUNTED in each.kinds for each in faster.rewrites)
    rows = sum(cells) * (COSTLY_ROW if is_costly else 1)
    return rows * settings.chains * settings.iterations >= LEAST_WORK


def _sample_faster(run: Run, faster: Faster, settings: Nuts, progress: bool) -> Samples:
    built = run.model.build()
    original = built.density(run.inputs(MODEL))
    rewritten = built.density(run.without_verification().inputs(FASTER))
    check_agreement(original, rewritten, run.seed)
    # The draws are verified against the user's own model block.
    inputs = replace(run.inputs(FASTER), reference_switches=run.inputs(MODEL).switches)
    samples = built.sample(inputs, settings, progress=progress)

    count = settings.chains * settings.draws
    flat = {name: each.reshape(count, *each.shape[2:]) for name, each in samples.values.items()}
    draws, rows = Draws.of(run.model, flat, count), evenly_spaced(count, DRAWS_CHECKED)
    points = built.unconstrain(run.without_verification().inputs(MODEL), draws.at(rows).values)
    # The density of a unit vector's coordinates depends on their length, which the draws do not keep.
    is_lost = any(each.type.kind == "unit_vector" for each in run.model.program.parameters)
    claimed = rewritten(points) if is_lost else samples.stats["lp"].ravel()[rows]
    offset = _offset(original(points), claimed)

    stats = samples.stats | {"lp": samples.stats["lp"] + offset, "energy": samples.stats["energy"] - offset}
    values = samples.values
    if faster.skipped:
        computed = run.generate(draws)
        if computed.failed.any():
            raise DisagreementError("the transformed parameters fail at some draws")
        shape = (settings.chains, settings.draws)
        values = {name: e.reshape(*shape, *e.shape[1:]) for name, e in computed.values.items()} | values
    return replace(samples, values=values, stats=stats)


def check_agreement(original: Density, rewritten: Density, seed: int) -> None:
    """At random points, both must reject alike, have one gradient, and differ by one constant."""
    unit = np.random.default_rng(seed).uniform(-1, 1, (len(RADII), original.dimension))
    points = unit * np.array(RADII)[:, np.newaxis]
    expected, slopes = original.with_gradient(points, jacobian=True)
    valid = np.isfinite(expected)
    if valid.sum() < 2:
        raise DisagreementError("the program rejects the points at which they are checked")
    found, found_slopes = rewritten.with_gradient(points, jacobian=True)
    if (np.isfinite(found) != valid).any():
        raise DisagreementError("they reject other points than the program does")
    expected, found, slopes, found_slopes = (each[valid] for each in (expected, found, slopes, found_slopes))
    # Rounding grows with the size of the sums, so the constant is read where they are smallest.
    sizes, gaps = np.abs(expected) + np.abs(found), expected - found
    if (np.abs(gaps - gaps[np.argmin(sizes)]) > 1e-6 + 1e-9 * sizes).any():
        raise DisagreementError("their density differs from the program's")
    allowed = 1e-5 + 1e-6 * np.abs(slopes) + 1e-9 * np.abs(slopes).max(axis=1, keepdims=True)
    if (np.abs(found_slopes - slopes) > allowed).any():
        raise DisagreementError("their gradient differs from the program's")


def _offset(expected: Floats, claimed: Floats) -> float:
    """The constant that the rewrites leave out. A thousandth of a nat is far below Monte Carlo error."""
    gaps = expected - claimed
    if not np.isfinite(gaps).all() or np.ptp(gaps) > 1e-3:
        raise DisagreementError("their density differs from the program's at the draws")
    return float(np.median(gaps))
