"""Checking a derivation against the untouched model block, on the user's data, before it is used."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workflow.derive import (
    DOES_NOT_HOLD,
    LOG_LIK,
    LOG_PRIOR,
    MODEL,
    Derived,
    Refusal,
    Replicate,
    not_a_series,
    replicates_part,
    scored_twice,
)
from workflow.engines import Generated, Values
from workflow.errors import EngineError, MachineError
from workflow.language import Call, walk
from workflow.stats.arrays import Floats
from workflow.steps.quantities.run import Draws, Run

CANDIDATES, PROBES = 64, 8
# Relative to the sum of the terms' sizes.
ROUNDING = 1e-9
# A solver takes other steps when it also tracks derivatives, as it does for the sampler.
SOLVER_ERROR = 1e-3
_SOLVERS = ("ode_", "integrate_", "dae", "algebra_solver", "solve_newton", "solve_powell")
NUDGE = 0.05
# Runs of one term that take each engine about a minute.
MOST_SWEPT_TERMS = {"embedded": 6e7, "cmdstan": 3e9}

Mask = NDArray[np.bool_]


@dataclass
class Proof:
    """`layout` holds what the data alone decide. With a `refusal`, nothing that is derived can be trusted.

    `terms` counts those of one draw, in the log likelihood and the log prior.
    """

    layout: Values = field(default_factory=dict)
    refusal: Refusal | None = None
    log_lik: dict[str, Refusal] = field(default_factory=dict)
    replicates: dict[str, Refusal] = field(default_factory=dict)
    terms: int = 0

    def refuse(self, name: str, refusal: Refusal) -> None:
        self.log_lik.setdefault(name, refusal)
        self.replicates.setdefault(name, refusal)

    def check_replicates(self, run: Run, count: int) -> None:
        """Each cell must have one law, and `count` replicates must not take hours."""
        for name, derived in run.model.derivation.outcomes.items():
            if not isinstance(replicate := derived.replicate, Replicate):
                continue
            uses = self.layout.get(replicate.uses or "", np.ones(1))
            if (uses > 1).any():
                self.replicates[name] = Refusal(derived.outcome.span, scored_twice(name))
            elif not uses.any():
                self.replicates[name] = Refusal(derived.outcome.span, f"on this data nothing scores {name}")
            elif replicate.swept and count > (most := self._affordable_sweeps(run, derived)):
                reason = (
                    f"this series is computed anew at each of its steps, which is too slow for over {most:,} "
                    "draws; use fewer, as in posterior_predictive(fit.isel(draw=slice(0, 10)))"
                )
                self.replicates[name] = Refusal(derived.outcome.span, reason)

    def _affordable_sweeps(self, run: Run, derived: Derived) -> int:
        shape = self.shape_of(run, derived)
        return int(MOST_SWEPT_TERMS[run.model.engine.name] / max(math.prod(shape) * max(shape, default=1), 1))

    def shape_of(self, run: Run, derived: Derived) -> tuple[int, ...]:
        """Of an outcome, which may be transformed data."""
        values = self.layout.get(derived.value.outputs[0].name) if derived.value.outputs else None
        return tuple(np.shape(run.data.get(derived.outcome.name, values)))

    def drawn_cells(self, replicate: Replicate) -> Mask | None:
        """The cells that a replicate draws; None for all."""
        uses = self.layout.get(replicate.uses or "")
        return None if uses is None or uses.all() else uses > 0


def prove(verified_run: Run, draws: Draws, *, is_model_verified: bool = True) -> Proof:
    """The sum of the terms must follow the model's density, and a changed datum must move its own term.

    Only the layout is returned, so the other runs are verified only if they fail the check.
    `is_model_verified` says that the model block has been verified on this data, as by sampling.
    """
    run = verified_run.without_verification()
    derivation = run.model.derivation
    if derivation.refusal or not derivation.outcomes:
        return Proof(refusal=derivation.refusal)
    try:
        if not is_model_verified:
            run.model.build().verify(verified_run.inputs(MODEL))
        probes, density = _probes(run, draws)
        proof = Proof(verified_run.layout(probes))
        terms = run.generator(LOG_LIK, LOG_PRIOR)(probes, 0)
        proof.terms = sum(each[0].size for each in terms.values.values())
        if terms.failed.all() and np.isfinite(density).any():
            raise EngineError(next(iter(terms.reasons), "there is no valid draw"))
        if mismatch := _check_sum(run, probes, density, terms.values):
            # These raise if the engine is at fault, and not the derivation.
            verified_run.log_density(probes, MODEL)
            verified_run.generator(LOG_LIK, LOG_PRIOR)(probes, 0)
            return Proof(refusal=mismatch)
    except EngineError as error:
        return Proof(refusal=Refusal(None, f"the derived code could not be run: {str(error).rstrip('.')}"))
    proof.check_replicates(run, draws.count)
    for name, derived in derivation.outcomes.items():
        if refusal := _check_split(run, probes, derived, proof.layout, terms.values):
            proof.refuse(name, refusal)
        replicate = proof.replicates.get(name) or derived.replicate
        if isinstance(replicate, Replicate) and _leaks(
            run, probes, name, replicate, proof.drawn_cells(replicate)
        ):
            reason = f"no order was found in which each value of {name} is drawn before it is read"
            proof.replicates[name] = Refusal(derived.outcome.span, reason)
    return proof


def run_time_refusal(found: Generated, mark: str = DOES_NOT_HOLD) -> Refusal | None:
    """What a check in the derived code found. In a few extreme draws, rounding alone can fail it."""
    reason = next((each for each in found.reasons if mark in each), None)
    return (
        Refusal(None, reason.replace(mark, "").rstrip(".")) if reason and found.failed.mean() > 0.5 else None
    )


def _probes(run: Run, draws: Draws) -> tuple[Draws, Floats]:
    """A few draws and their densities: the highest of many, since a wide prior's draws may overflow."""
    candidates = draws.some(CANDIDATES)
    density = run.log_density(candidates, MODEL) if candidates.values else np.zeros(candidates.count)
    best = np.argsort(-np.where(np.isfinite(density), density, -np.inf), kind="stable")[:PROBES]
    return candidates.at(best), density[best]


def term_tables(run: Run, terms: Values, count: int) -> list[Floats]:
    """The terms of the model block among the outputs of LOG_LIK and LOG_PRIOR, in tables by (draw, term)."""
    derivation = run.model.derivation
    parts = [terms.get(each.log_lik.variable) for each in derivation.outcomes.values()]
    if (prior := derivation.log_prior) and prior.statements:
        parts.append(terms[prior.variable][:, ~np.array(prior.early)])
    return [np.zeros((count, 0)), *(each.reshape(count, -1) for each in parts if each is not None)]


def _check_sum(run: Run, probes: Draws, whole: Floats, terms: Values) -> Refusal | None:
    derivation = run.model.derivation
    if not probes.values:
        return None
    table = np.concatenate(term_tables(run, terms, probes.count), axis=1)
    # With the model block off, what is left is the Jacobian of the constraints.
    jacobian = run.log_density(probes)
    usable = np.isfinite(whole) & np.isfinite(jacobian)
    if usable.sum() < 2:
        return None
    calls = {each.name for each in walk(run.model.program) if isinstance(each, Call)}
    solves = any(name.startswith(_SOLVERS) for name in calls)
    with np.errstate(invalid="ignore", over="ignore"):
        # `~` leaves constants out, so only differences between draws can be compared.
        gaps = (whole - jacobian - table.sum(axis=1))[usable]
        sizes = (1 + np.abs(table).sum(axis=1) + np.abs(whole) + np.abs(jacobian))[usable]
        errors = np.abs(gaps - gaps[:, None]) / (sizes + sizes[:, None])
    agreeing = (errors <= (SOLVER_ERROR if solves else ROUNDING)).sum(axis=1).max()
    # Where a solution has decayed to the solver's tolerance, two solves need not be near each other at all.
    if agreeing == len(gaps) or (solves and agreeing > len(gaps) / 2):
        return None
    unnormalised = any(name.endswith(("_lupdf", "_lupmf")) for name in calls)
    hint = "; in a mixture, write _lpdf and not _lupdf" if unnormalised else ""
    reason = f"on this data the derived terms do not add up to the model's density{hint}"
    return Refusal(next(iter(derivation.outcomes.values())).outcome.span, reason)


def _check_split(run: Run, probes: Draws, derived: Derived, layout: Values, before: Values) -> Refusal | None:
    outcome, log_lik = derived.outcome, derived.log_lik
    if outcome.name not in run.data or outcome.joint or log_lik.refusal or log_lik.variable not in before:
        return None
    values = np.asarray(run.data[outcome.name])
    shape = values.shape[: log_lik.axes or values.ndim]
    scored: Mask = layout[log_lik.entries] > 0 if log_lik.entries else np.ones(shape, dtype=bool)

    def fault(changed: Mask) -> str | None:
        other = run.with_data(outcome.name, nudged(values, changed & scored, scored))
        try:
            after = other.generator(LOG_LIK, LOG_PRIOR)(probes, 0)
        except MachineError:
            raise
        except EngineError:
            return None  # The changed data broke a constraint or a size, which shows nothing.
        moved = {
            name: _moved(before[name], value, after.failed)
            for name, value in after.values.items()
            if name in before
        }
        return next(_wrongly_moved(run, derived, moved, changed[scored]), None)

    if outcome.lagged and log_lik.axes:
        # Along some axis, later data must leave the earlier terms alone.
        axes = [(index, size) for index, size in zip(np.indices(shape), shape, strict=True) if size > 1]
        # Two cuts side by side, since one may fall between two pairs that each depend on each other.
        cyclic = (fault(index >= size // 2) or fault(index > size // 2) for index, size in axes)
        return Refusal(outcome.span, not_a_series(outcome.name)) if axes and all(cyclic) else None
    found = fault(np.random.default_rng(0).random(shape) < 0.5 if scored.size > 1 else scored)
    return (
        Refusal(outcome.span, f"on this data, changing some of {outcome.name} moves {found}")
        if found
        else None
    )


def _moved(before: NDArray[Any], after: NDArray[Any], failed: Mask) -> Mask:
    if before.shape != after.shape:
        return np.zeros(before[0].size, dtype=bool)
    differs = ~np.isclose(before, after, rtol=ROUNDING, atol=ROUNDING, equal_nan=True)
    return np.asarray(differs[~failed].any(axis=0)).ravel()


def _wrongly_moved(run: Run, derived: Derived, moved: dict[str, Mask], changed: Mask) -> Iterator[str]:
    derivation, name = run.model.derivation, derived.outcome.name
    nothing = np.zeros(0, dtype=bool)
    if derived.log_lik.axes is not None and (moved.get(derived.log_lik.variable, changed) & ~changed).any():
        yield "the terms of its other values"
    for other in derivation.outcomes.values():
        if (
            other is not derived
            and name not in other.outcome.reads
            and moved.get(other.log_lik.variable, nothing).any()
        ):
            yield f"the terms of {other.outcome.name}"
    if (
        (prior := derivation.log_prior)
        and name not in prior.reads
        and moved.get(prior.variable, nothing).any()
    ):
        yield "a term of the prior"


def _leaks(run: Run, probes: Draws, name: str, replicate: Replicate, drawn: Mask | None) -> bool:
    """Whether replicates depend on the observed values of the cells that they draw."""
    if not replicate.recursive or name not in run.data or not np.size(run.data[name]):
        return False
    values, part = np.asarray(run.data[name]), replicates_part(replicate)
    drawn = np.ones(values.shape, dtype=bool) if drawn is None else drawn
    try:
        before, after = (
            each.generator(part)(probes, 0)
            for each in (run, run.with_data(name, nudged(values, drawn, drawn)))
        )
    except MachineError:
        raise
    except EngineError:
        return False
    if before.failed.any() or after.failed.any():
        # A draw that fails takes a different count of random numbers from those that follow.
        first = int(np.argmax(before.failed | after.failed))
        before.failed[first:] = True
    moved = _moved(before.values[replicate.variable], after.values[replicate.variable], before.failed)
    return bool((moved & drawn.ravel()).any())


def nudged(values: NDArray[Any], changed: Mask, scored: Mask) -> Any:
    """Other data that is likely to be valid: reals move toward their mean, and ints down to their least."""
    result = values.copy()
    if not changed.any():
        return result
    if values.dtype.kind == "f":
        centre = values[scored].mean(axis=0) if scored.sum() > 1 else 0
        result[changed] += NUDGE * (centre - values[changed])
    else:
        least = values[scored].min()
        lowered = np.maximum(values[changed] - 1, least)
        result[changed] = (
            lowered if (lowered != values[changed]).any() else values[changed] + (1 if least == 0 else -1)
        )
    return result if result.ndim else result.item()
