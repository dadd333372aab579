"""The densities that evidence and refits need: with all constants, and with terms left out."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from workflow.derive import (
    CANNOT_DRAW,
    LOG_LIK,
    MASKED,
    MODEL,
    PRIOR,
    PRIOR_DENSITY,
    Forward,
    NotForward,
    Refusal,
    Replicate,
    replicates_part,
    scored_twice,
)
from workflow.engines import Generated, Nuts, Samples, Values
from workflow.errors import DerivationError
from workflow.language import Call, walk
from workflow.steps.blocks import Positions
from workflow.steps.quantities.batches import Batches
from workflow.steps.quantities.prior_draws import draw_forward
from workflow.steps.quantities.proof import PROBES, prove, run_time_refusal
from workflow.steps.quantities.run import Draws, Run

PILOT_DRAWS = 2000
MASS_ERROR = 0.005


def likelihood_refusal(run: Run, draws: Draws, normalised: bool = True) -> Refusal | None:
    """Why, on this data, the derived terms are not densities of their observations."""
    proof, derivation = prove(run, draws), run.model.derivation
    found = [
        proof.refusal,
        *proof.log_lik.values(),
        *(each.log_lik.refusal for each in derivation.outcomes.values()),
    ]
    if refusal := next(filter(None, found), None):
        return refusal
    for name, each in derivation.outcomes.items():
        undrawn = proof.replicates.get(name) or each.replicate
        if normalised and isinstance(undrawn, Refusal) and undrawn.reason == scored_twice(name):
            return undrawn
        if isinstance(each.replicate, Replicate):
            drawn = run.generate(draws.some(PROBES), replicates_part(each.replicate))
            if refusal := run_time_refusal(drawn) or (
                run_time_refusal(drawn, CANNOT_DRAW) if normalised else None
            ):
                return refusal
    return None


def _entries(run: Run, values: Values, count: int) -> dict[str, NDArray[np.float64]]:
    """Each outcome's log likelihood by (draw, entry)."""
    outcomes = run.model.derivation.outcomes
    nothing = np.zeros((count, 0))
    return {
        name: values.get(each.log_lik.variable, nothing).reshape(count, -1) for name, each in outcomes.items()
    }


def _in_blocks(run: Run, draws: Draws, *parts: str) -> Iterator[tuple[Positions, Generated]]:
    """For parts that draw nothing at random, so that a rough width will do."""
    width = sum(np.size(run.data.get(name, 0)) for name in run.model.derivation.outcomes)
    return Batches(run, draws, parts, width).each(np.arange(draws.count))


class NormalisedDensity:
    """Likelihood times normalised prior times the constraints' Jacobian, whose integral is the evidence.

    `error` is the standard error of its log constant: 0 unless rejection had to estimate the prior's mass.
    """

    def __init__(self, run: Run, draws: Draws) -> None:
        self.run, derivation = run, run.model.derivation
        forward = derivation.prior if isinstance(derivation.prior, Refusal) else derivation.prior.forward
        if isinstance(forward, Forward) and isinstance(
            found := draw_forward(run, forward, PROBES), NotForward
        ):
            forward = found
        if isinstance(forward, NotForward):
            raise _no_evidence(f"the prior's constant cannot be known ({forward})")
        if isinstance(forward, Refusal):
            raise _no_evidence(forward)
        if isinstance(forward.density, Refusal):
            raise _no_evidence(forward.density)
        if refusal := derivation.unknown_constants or likelihood_refusal(run, draws):
            raise _no_evidence(refusal)
        self._variable = forward.density.outputs[0].name
        self._log_mass, self.error = self._accepted_share(forward.tries) if forward.tries else (0.0, 0.0)
        if not np.isfinite(self(draws.some(PROBES))).all():
            raise _no_evidence("a prior's mass between its bounds is too small for Stan's cdf to give")

    def _accepted_share(self, counter: str) -> tuple[float, float]:
        def share(count: int) -> tuple[float, int]:
            tries = self.run.simulate(count, PRIOR).values[counter]
            return float(1 / np.nanmean(tries)), int(np.isfinite(tries).sum())

        accepted, count = share(PILOT_DRAWS)
        if (needed := math.ceil((1 - accepted) / MASS_ERROR**2)) > PILOT_DRAWS:
            accepted, count = share(needed)
        return math.log(accepted), math.sqrt((1 - accepted) / count)

    def __call__(self, draws: Draws) -> NDArray[np.float64]:
        """The log density at each draw; NaN where Stan throws."""
        joint = np.empty(draws.count)
        for rows, found in _in_blocks(self.run, draws, LOG_LIK, PRIOR_DENSITY):
            likelihood = sum(
                each.sum(axis=1) for each in _entries(self.run, found.values, len(rows)).values()
            )
            joint[rows] = likelihood + found.values[self._variable]
        # Only the model block has the user's `reject` statements. This is NaN where one is met, and else 0.
        allowed = np.where(np.isfinite(self.run.log_density(draws, MODEL)), 0, np.nan)
        jacobian = self.run.log_density(draws)
        return np.asarray(joint - self._log_mass + jacobian + allowed, dtype=float)


def _no_evidence(why: object) -> DerivationError:
    return DerivationError(f"Cannot compute the evidence: {why}.")


class MaskedModel:
    """The model with some entries of log_lik left out. `entries` gives each outcome's place among all."""

    def __init__(self, run: Run, draws: Draws) -> None:
        masked = run.model.derivation.masked
        if (
            refusal := masked
            if isinstance(masked, Refusal)
            else likelihood_refusal(run, draws, normalised=False)
        ):
            raise DerivationError(f"Cannot hold observations out: {refusal}.")
        self.run, self.entries, start = run, dict[str, slice](), 0
        for name, each in _entries(run, run.generate(draws.some(1), LOG_LIK).values, 1).items():
            self.entries[name], start = slice(start, start + each.shape[1]), start + each.shape[1]


def log_lik_entries(run: Run, draws: Draws, chosen: Positions) -> NDArray[np.float64]:
    """Some of the entries of all outcomes, by (entry, draw)."""
    values = np.empty((len(chosen), draws.count))
    for rows, found in _in_blocks(run, draws, LOG_LIK):
        values[:, rows] = np.hstack(list(_entries(run, found.values, len(rows)).values())).T[chosen]
    return values


def sample_masked(run: Run, kept: NDArray[np.bool_], settings: Nuts, seed: int) -> Samples:
    """NUTS with only the `kept` entries. For a worker, once a MaskedModel has shown that masking is sound."""
    inputs = run.inputs(MASKED, kept=kept.astype(int).tolist())
    # Stan seeds the sampler and transformed data together, and random transformed data must not change.
    fixed = any(
        each.name.endswith("_rng")
        for each in walk(run.model.program.transformed_data)
        if isinstance(each, Call)
    )
    return run.model.build().sample(
        inputs if fixed else replace(inputs, data_seed=seed), settings, progress=False
    )
