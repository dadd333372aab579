"""The embedded engine in CmdStan's place for wide outputs, which CmdStan can hand over only as text.

The embedded engine has silent faults. So at a few draws each of its values must equal CmdStan's, and at
every draw its terms must add up to the density that CmdStan found.
"""

from dataclasses import dataclass

import numpy as np

from workflow.derive import LOG_LIK, LOG_PRIOR, MODEL
from workflow.engines import Generated
from workflow.errors import EngineError
from workflow.stats.arrays import Floats
from workflow.steps.quantities.proof import ROUNDING, term_tables
from workflow.steps.quantities.run import Draws, Run

TERMS = (LOG_LIK, LOG_PRIOR)
# Fewer values than this take CmdStan less time to write than the embedded engine takes to start.
LEAST_VALUES = 1_000_000
COMPARED_DRAWS = 4


@dataclass(frozen=True)
class StandIn:
    """`totals` are what the terms add up to at each draw, according to CmdStan."""

    reference: Run
    run: Run
    compared: Draws
    totals: Floats

    def draws_alike(self, part: str) -> bool:
        """Whether CmdStan's random numbers give CmdStan's replicates."""
        try:
            runs = (self.run, self.reference)
            return _same(*(each.generator(part, like_cmdstan=True)(self.compared, 0) for each in runs))
        except EngineError:
            return False


def find_stand_in(reference: Run, draws: Draws, density: Floats | None) -> StandIn | None:
    """`density` is CmdStan's at each draw, up to a constant, if the sampler gave it."""
    if reference.model.engine.name != "cmdstan" or not draws.values:
        return None
    run = reference.on_engine("embedded").without_verification()
    try:
        # With the model block off, what is left is the Jacobian of the constraints.
        jacobian = run.log_density(draws)
        totals = (reference.log_density(draws, MODEL) if density is None else density) - jacobian
        # A wide prior's draws may overflow; those of the highest density do not.
        rows = np.argsort(-np.where(np.isfinite(totals), totals, -np.inf), kind="stable")[:COMPARED_DRAWS]
        ours, theirs = (each.generator(*TERMS)(draws.at(rows), 0) for each in (run, reference))
    except EngineError:
        return None
    # `~` leaves constants out.
    constant = _total(reference, theirs)[0][0] - totals[rows[0]]
    if not (np.isfinite(constant) and _same(ours, theirs) and adds_up(run, ours, totals[rows] + constant)):
        return None
    return StandIn(reference, run, draws.at(rows), totals + constant)


def adds_up(run: Run, terms: Generated, totals: Floats) -> bool:
    found, count = _total(run, terms)
    return bool(np.allclose(found, totals, rtol=ROUNDING, atol=ROUNDING * count))


def _total(run: Run, terms: Generated) -> tuple[Floats, int]:
    """The sum of each draw's terms, and their number."""
    tables = term_tables(run, terms.values, len(terms.failed))
    with np.errstate(invalid="ignore", over="ignore"):
        return np.sum([each.sum(axis=1) for each in tables], axis=0), sum(each.shape[1] for each in tables)


def _same(ours: Generated, theirs: Generated) -> bool:
    return (
        not theirs.failed.any()
        and {name: each.shape for name, each in ours.values.items()}
        == {name: each.shape for name, each in theirs.values.items()}
        and all(
            np.allclose(each, theirs.values[name], ROUNDING, ROUNDING) for name, each in ours.values.items()
        )
    )
