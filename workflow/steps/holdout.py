"""Fitting a model again without some observations, and scoring those by the result."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from workflow.derive import MASKED, Refusal
from workflow.engines import Nuts, Samples, UnsupportedError
from workflow.errors import DerivationError, EngineError
from workflow.stats import convergence
from workflow.stats.arrays import Flags, Floats
from workflow.stats.moment_matching import MeanRatio, is_unbounded, matched_ratio, mean_ratio
from workflow.stats.psis import good_k
from workflow.steps.blocks import draw_blocks
from workflow.steps.observations import Outcome, method_of, observation_labels, settings_of
from workflow.steps.parallel import PortableModel, run_all, task_seed
from workflow.steps.quantities.densities import MaskedModel, log_lik_entries, sample_masked
from workflow.steps.quantities.recipes import derived_variables
from workflow.steps.quantities.record import draws_of, run_of
from workflow.steps.quantities.run import Draws, Run
from workflow.steps.tables import counted
from workflow.steps.unconstrained import Unconstrained

Positions = NDArray[np.intp]

# An elpd with no more Monte Carlo error than this is not worth improving.
ENOUGH_MCSE = 0.05
# Looser than a fit's own limit, which one of many sound refits would pass by chance.
MAX_R_HAT = 1.05
ADRIFT_R_HAT = 1.2


@dataclass(frozen=True)
class HeldOut:
    """The elpd of each observation that a refit left out, its error, and what is wrong with the refit."""

    elpd: Floats
    mcse: Floats
    problem: str | None


class Holdout:
    """A fit whose observations can be left out. They are known by their positions among `outcomes`."""

    def __init__(self, tree: xr.DataTree, outcomes: Sequence[Outcome], seed: int) -> None:
        self.run, self.seed = run_of(tree), seed
        self.draws, self.chains = draws_of(tree, self.run.model)
        self.settings = _settings(tree)
        self.masked = MaskedModel(self.run, self.draws)
        self.entry_count = max(each.stop for each in self.masked.entries.values())
        self.entries = np.concatenate([self._entries_of(tree, outcome) for outcome in outcomes])
        self.labels = observation_labels(outcomes)

    def matched(self, positions: Positions) -> Iterator[MeanRatio | None]:
        """Each observation's leave-one-out elpd by moment matching; None where that is not precise."""
        everything = np.ones(self.entry_count, dtype=bool)
        matcher = _Matcher(self.run, self.draws, self.chains, everything, self.seed)
        entries = self.entries[positions]
        for entry, log_lik in zip(entries, log_lik_entries(self.run, self.draws, entries), strict=True):
            found = matcher.toggled(entry, -log_lik.reshape(self.chains, -1))
            precise = found and found.error <= ENOUGH_MCSE
            yield replace(found, log_value=-found.log_value) if found and precise else None

    def refit(self, folds: Sequence[Positions], executor: Executor | None, progress: bool) -> list[HeldOut]:
        model, data = PortableModel.of(self.run.model), dict(self.run.data)
        settings = replace(self.settings, inits=self._inits())
        tasks = [
            _Refit(
                model,
                data,
                self.run.seed,
                self.entry_count,
                self.entries[fold],
                tuple(self.labels[position] for position in fold),
                settings,
                task_seed(self.seed, int(self.entries[fold].min())),
                self.run.verify,
            )
            for fold in folds
        ]
        found = dict(run_all(_refit, tasks, executor=executor, progress=progress, description="Refits"))
        return [found[index] for index in range(len(tasks))]

    def _entries_of(self, tree: xr.DataTree, outcome: Outcome) -> Positions:
        """The fit's terms must be the derived ones, in their order, or the wrong ones would be masked."""
        entries = np.arange(self.entry_count)[self.masked.entries.get(outcome.name, slice(0))]
        for rows, block in draw_blocks(derived_variables(tree, "log_likelihood")[outcome.name]):
            finite = np.isfinite(block).all(axis=1)
            row, held = rows[[np.argmax(finite)]], block[[np.argmax(finite)]]
            if finite.any():
                break
        derived = log_lik_entries(self.run, self.draws.at(row), entries).T
        if derived.shape != held.shape or not np.allclose(derived, held):
            raise DerivationError(
                f"Cannot hold observations out: the fit's log likelihood of {outcome.name} is not the one "
                "derived from its model block. Use a fit as sample() returned it; if the program has its own "
                "log_lik, remove that, and hold its units out with kfold(groups=...)."
            )
        return entries

    def _inits(self) -> list[dict[str, Any]]:
        """The fit's own draws: they are valid, and lie in the modes that it found."""
        starts = self.draws.some(self.settings.chains)
        return [
            # A tuple's parts are not parameters by name.
            {name: each[chain % starts.count] for name, each in starts.values.items() if "." not in name}
            for chain in range(self.settings.chains)
        ]


def _settings(tree: xr.DataTree) -> Nuts:
    """The fit's own, if it is by NUTS. Refits run side by side, so each runs its chains in turn."""
    given = settings_of(tree) if method_of(tree) == "nuts" else {}
    names = {each.name for each in fields(Nuts)} - {"inits", "parallel_chains"}
    return Nuts(**{name: given[name] for name in names & given.keys()}, parallel_chains=1)


@dataclass(frozen=True)
class _Matcher:
    """Moment matching from draws of the model with the `kept` entries."""

    run: Run
    draws: Draws
    chains: int
    kept: Flags
    seed: int

    def toggled(self, entry: int, log_ratios: Floats) -> MeanRatio | None:
        """The ratio of the integrals, with one entry more or fewer and without. None if it is unreliable."""
        if self._space is None:
            return None
        toggled = self.kept ^ (np.arange(len(self.kept)) == entry)
        target = self._space.density(partial(self._log_density, toggled))
        found = matched_ratio(self._space.points, log_ratios, target)
        return found if found and found.pareto_k <= good_k(self.draws.count // 2) else None

    @cached_property
    def _space(self) -> Unconstrained | None:
        if self.draws.count // self.chains < 2 * convergence.MIN_DRAWS:
            return None
        try:
            space = Unconstrained(self.run, self.draws, self.chains, np.random.default_rng(self.seed))
        except UnsupportedError:
            return None
        density = space.density(partial(self._log_density, self.kept))
        return space if is_unbounded(space.points, density) else None

    def _log_density(self, kept: Flags, draws: Draws) -> Floats:
        inputs = self.run.inputs(MASKED, kept=kept.astype(int).tolist())
        return self.run.model.build().log_density(inputs, draws.values)


@dataclass(frozen=True)
class _Refit:
    model: PortableModel
    data: dict[str, Any]
    data_seed: int
    entry_count: int
    held_out: Positions
    labels: tuple[str, ...]
    settings: Nuts
    seed: int
    verify: bool


def _refit(task: _Refit) -> HeldOut:
    run = Run(task.model.model(), task.data, task.data_seed, verify=task.verify)
    chains = task.settings.chains
    kept = np.ones(task.entry_count, dtype=bool)
    kept[task.held_out] = False
    without = f"without {task.labels[0]}" + (f" and {len(task.labels) - 1:,} more" if task.labels[1:] else "")
    try:
        samples = sample_masked(run, kept, task.settings, task.seed)
    except EngineError as error:
        raise type(error)(f"The refit {without} failed: {error}") from None
    count = chains * task.settings.draws
    values = {name: each.reshape(count, *each.shape[2:]) for name, each in samples.values.items()}
    draws = Draws.of(run.model, values, count)
    log_lik = log_lik_entries(run, draws, task.held_out).reshape(len(task.held_out), chains, -1)
    problem, matcher = _problem(run, samples, log_lik, without), _Matcher(run, draws, chains, kept, task.seed)
    found = [
        _predictive_density(*each, matcher) for each in zip(task.labels, task.held_out, log_lik, strict=True)
    ]
    return HeldOut(np.array([e.log_value for e in found]), np.array([e.error for e in found]), problem)


def _predictive_density(label: str, entry: int, log_lik: Floats, matcher: _Matcher) -> MeanRatio:
    """The mean likelihood. For an outlier that lies in a tail that few draws reach, so they are moved."""
    if not (log_lik < np.inf).all() or not np.isfinite(log_lik).any():
        raise DerivationError(
            f"Once {label} is held out, its log likelihood is {log_lik[~np.isfinite(log_lik)][0]} in "
            f"{(~np.isfinite(log_lik)).sum():,} of {counted(log_lik.size, 'draw')}. Give the parameters "
            "bounds or priors that keep its distribution valid."
        )
    plain = mean_ratio(log_lik)
    moved = matcher.toggled(entry, log_lik) if plain.error > ENOUGH_MCSE else None
    return moved if moved and moved.error < plain.error else plain


def _problem(run: Run, samples: Samples, log_lik: Floats, without: str) -> str | None:
    """R-hat is that of the held-out terms, by (entry, chain, draw), which switched labels do not disturb."""
    r_hat = np.nanmax(convergence.r_hat(log_lik), initial=1)
    if r_hat > ADRIFT_R_HAT and isinstance(run.model.derivation.prior, Refusal):
        raise DerivationError(
            f"The refit {without} does not converge (R-hat {r_hat:.2f}), and may have no proper posterior: "
            f"{run.model.derivation.prior}."
        )
    divergences = int(np.sum(samples.stats.get("diverging", 0)))
    found = [
        *([counted(divergences, "divergence")] if divergences else []),
        *([f"R-hat {r_hat:.2f}"] if r_hat > MAX_R_HAT else []),
    ]
    return f"{without} ({', '.join(found)})" if found else None
