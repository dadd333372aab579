"""Adaptive tempered sequential Monte Carlo with resample-move.

Del Moral, Doucet and Jasra (2006); Chopin and Papaspiliopoulos (2020), chapter 17.
"""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass

import numpy as np

from workflow.errors import WorkflowError
from workflow.stats.arrays import Floats, log_sum_exp, softmax
from workflow.stats.resampling import effective_size, systematic

# Each stage raises the temperature until the weights' ESS is this share of the living particles.
KEPT_SHARE = 0.8
MOST_STAGES = 1000
# Moves go on until each coordinate has forgotten where it began, or has stopped forgetting.
FORGOTTEN, LEAST_PROGRESS = 0.25, 0.03
WALK_ACCEPTANCE, LEAST_ACCEPTANCE = 0.3, 0.05
JUMP_SHARE = 0.1

# Rows of points in; rows of (log prior, log likelihood) out. Both are -inf where the prior is 0.
Densities = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Stage:
    """`ess` is that of the weights. `ancestors` counts the prior draws that still have descendants.

    `distinct` particles are counted after the `moves`, of which the share `acceptance` was accepted.
    """

    temperature: float
    ess: float
    resampled: bool
    log_mean_weight: float
    moves: int
    acceptance: float
    distinct: int
    ancestors: int


@dataclass(frozen=True)
class Population:
    """Equally weighted particles. Relatives are neighbours, so an autocorrelation ESS sees their kinship."""

    points: Floats
    log_density: Floats
    stages: list[Stage]

    @property
    def log_evidence(self) -> float:
        return sum(stage.log_mean_weight for stage in self.stages)


def smc(
    densities: Densities, prior_points: Floats, random: np.random.Generator, after_run: Callable[[], None]
) -> list[Population]:
    """An independent run for each row of (run, particle, coordinate). All share each call of `densities`."""
    streams = random.spawn(len(prior_points))
    runs = [_temper(points, stream) for points, stream in zip(prior_points, streams, strict=True)]
    asked = {index: next(run) for index, run in enumerate(runs)}
    finished: dict[int, Population] = {}
    while asked:
        answers = np.split(densities(np.concatenate(list(asked.values()))), len(asked))
        for index, answer in zip(list(asked), answers, strict=True):
            try:
                asked[index] = runs[index].send(answer)
            except StopIteration as end:
                finished[index] = end.value
                del asked[index]
                after_run()
    return [finished[index] for index in range(len(runs))]


def pooled_evidence(log_evidences: Floats) -> tuple[float, float]:
    """The log of the runs' mean evidence, and its standard error from their spread; NaN for one run."""
    runs = len(log_evidences)
    error = log_evidences.std(ddof=1) / math.sqrt(runs) if runs > 1 else math.nan
    return float(log_sum_exp(log_evidences) - math.log(runs)), float(error)


def _temper(points: Floats, random: np.random.Generator) -> Generator[Floats, Floats, Population]:
    """One run. It yields the points whose densities it needs, and is sent those."""
    values = yield points
    if not np.isfinite(values[:, 1]).any():
        raise WorkflowError(
            f"The likelihood is 0 at all {len(points):,} draws from the prior, so SMC cannot start. "
            'Check the data and the priors, take more draws, or use method="nuts".'
        )
    ancestors, mover = np.arange(len(points)), _Mover(points.shape[1], random)
    stages: list[Stage] = []
    temperature = 0.0
    while temperature < 1:
        if len(stages) == MOST_STAGES:
            raise WorkflowError(
                f"After {MOST_STAGES:,} stages SMC is only at temperature {temperature:.3g}. "
                'Use narrower priors, or method="nuts".'
            )
        rise = _rise(values[:, 1], 1 - temperature)
        temperature = 1.0 if rise == 1 - temperature else temperature + rise
        log_weights = rise * values[:, 1]
        weights = softmax(log_weights)
        chosen = systematic(weights, random)
        points, values, ancestors = points[chosen], values[chosen], ancestors[chosen]
        rates = yield from mover.move(points, values, temperature)
        stages.append(
            Stage(
                temperature,
                ess=effective_size(weights),
                resampled=bool((chosen != np.arange(len(chosen))).any()),
                log_mean_weight=float(log_sum_exp(log_weights) - math.log(len(points))),
                moves=len(rates),
                acceptance=float(np.mean(rates)),
                distinct=len(np.unique(points, axis=0)),
                ancestors=len(np.unique(ancestors)),
            )
        )
    return Population(points, values.sum(axis=1), stages)


def _rise(log_likelihood: Floats, most: float) -> float:
    from scipy.optimize import brentq

    living = log_likelihood[np.isfinite(log_likelihood)]
    living = living - living.max()

    def surplus(log_rise: float) -> float:
        return effective_size(softmax(math.exp(log_rise) * living)) - KEPT_SHARE * len(living)

    if surplus(math.log(most)) >= 0:
        return most
    # A vague prior can need a first rise of 1e-100, so the search is on the log scale.
    return min(most, math.exp(brentq(surplus, math.log(0.01) - math.log(-living.min()), math.log(most))))


class _Mover:
    """Metropolis moves of two kinds: differential evolution (ter Braak 2006), and draws from a fitted normal.

    Each half of the particles takes its proposals from the other half. A proposal that was fitted to the
    particle that it moves, or to its copies, would bias the evidence.
    """

    def __init__(self, dimension: int, random: np.random.Generator) -> None:
        self.random, self.scale = random, 2.38 / math.sqrt(2 * dimension)
        self.patience = max(8, dimension)

    def move(
        self, points: Floats, values: Floats, temperature: float
    ) -> Generator[Floats, Floats, list[float]]:
        """Update both arrays in place, and give each sweep's acceptance rate."""
        began = _standard_ranks(points, values)
        halves = np.array_split(points, 2)
        guides = [half.copy() for half in reversed(halves)]
        rates: list[float] = []
        memory: list[Floats] = []
        normal_fits = True
        while not self._has_mixed(memory):
            from_normal = normal_fits and len(rates) % 2 == 0
            propose = self._independent if from_normal else self._differential
            both = [propose(half, guide) for half, guide in zip(halves, guides, strict=True)]
            proposed, correction = (np.concatenate(each) for each in zip(*both, strict=True))
            found = yield proposed
            log_ratio = (found - values) @ [1, temperature] + correction
            accepted = log_ratio > -self.random.exponential(size=len(points))
            points[accepted], values[accepted] = proposed[accepted], found[accepted]
            rates.append(float(accepted.mean()))
            if from_normal:
                normal_fits = rates[-1] >= LEAST_ACCEPTANCE
            else:
                self.scale = min(1.5, self.scale * math.exp(rates[-1] - WALK_ACCEPTANCE))
            memory.append((began * _standard_ranks(points, values)).mean(axis=0))
        return rates

    def _has_mixed(self, memory: list[Floats]) -> bool:
        """`memory` has each coordinate's correlation with its start. Separate modes keep it from falling."""
        if len(memory) < 2:
            return False
        earlier = memory[-1 - self.patience] if len(memory) > self.patience else np.inf
        return bool(((memory[-1] <= FORGOTTEN) | (earlier - memory[-1] < LEAST_PROGRESS)).all())

    def _differential(self, points: Floats, guide: Floats) -> tuple[Floats, Floats]:
        count = len(points)
        first, second = self.random.integers(len(guide), size=(2, count))
        lengths = self.scale * self.random.lognormal(0, 0.5, count)
        # A whole difference carries a particle from one mode to another.
        lengths[self.random.random(count) < JUMP_SHARE] = 1
        return points + lengths[:, None] * (guide[first] - guide[second]), np.zeros(count)

    def _independent(self, points: Floats, guide: Floats) -> tuple[Floats, Floats]:
        centre, spread = guide.mean(axis=0), guide.std(axis=0)
        spread[spread == 0] = 1
        standard = (guide - centre) / spread
        root = np.linalg.cholesky(standard.T @ standard / len(guide) + 1e-10 * np.eye(len(centre)))
        before = np.linalg.solve(root, ((points - centre) / spread).T).T
        after = self.random.standard_normal(points.shape)
        return centre + spread * (after @ root.T), (after**2 - before**2).sum(axis=1) / 2


def _standard_ranks(points: Floats, values: Floats) -> Floats:
    """Of each coordinate and of the log likelihood. Ranks, since a prior may have no variance."""
    from scipy.stats import rankdata

    ranks = rankdata(np.column_stack([points, values[:, 1]]), axis=0) - (len(points) + 1) / 2
    spread = ranks.std(axis=0)
    return np.asarray(ranks / np.where(spread > 0, spread, 1))
