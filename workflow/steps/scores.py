"""The results of LOO, WAIC and K-fold cross-validation."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from workflow.errors import WorkflowError, warn
from workflow.stats import elpd as pointwise
from workflow.stats.arrays import Flags, Floats
from workflow.stats.psis import MAX_GOOD_K, good_k
from workflow.steps.observations import Outcome, observation_groups, observation_labels
from workflow.steps.tables import Table, aligned, counted, listed, paragraph

Scale = Literal["log", "deviance"]

PSIS, MATCHED, REFIT = "psis", "moment matching", "refit"
# With fewer draws than this, a high Pareto k says little about the model.
FEW_DRAWS = 100
# Past this, a mean density rests on about 25 draws, and its error is itself underestimated.
MAX_MCSE = 0.2


@dataclass(frozen=True, repr=False, eq=False)
class Criterion:
    """An estimate of the expected log predictive density (elpd).

    `pointwise` (elpd, always on the log scale) and `pointwise_p` have a value for each of `labels`.
    """

    name: ClassVar[str]
    title: ClassVar[str]

    pointwise: Floats
    pointwise_p: Floats
    scale: Scale
    draws: int
    outcomes: tuple[Outcome, ...]

    @property
    def elpd(self) -> float:
        return float(self.pointwise.sum())

    @property
    def estimate(self) -> float:
        """The elpd on `scale`."""
        return scale_factor(self.scale) * self.elpd

    @property
    def se(self) -> float:
        """The standard error of `estimate`."""
        return abs(scale_factor(self.scale)) * pointwise.standard_error_of_sum(self.by_unit(self.pointwise))

    @property
    def p(self) -> float:
        """The effective number of parameters."""
        return float(self.pointwise_p.sum())

    @property
    def labels(self) -> list[str]:
        return observation_labels(self.outcomes)

    @property
    def group_labels(self) -> list[str]:
        return observation_groups(self.outcomes)

    @property
    def notes(self) -> list[str]:
        """What the reader must know of the likelihood, such as what a time series is conditioned on."""
        return list(dict.fromkeys(outcome.note for outcome in self.outcomes if outcome.note))

    @property
    def warning(self) -> str | None:
        """Why the estimate is unreliable, if it is."""
        raise NotImplementedError

    @property
    def table(self) -> Table:
        """A row for each observation."""
        groups = {"groups": self.group_labels} if any(self.group_labels) else {}
        return Table({"observation": self.labels, **groups, **self._columns()})

    def by_unit(self, values: Floats) -> Floats:
        """Values by (observation, ...), summed over the observations that were held out as one."""
        return values

    def __repr__(self) -> str:
        title = self.title
        total = f"elpd_{self.name}" if self.scale == "log" else f"{title} (deviance)"
        p_error = pointwise.standard_error_of_sum(self.by_unit(self.pointwise_p))
        sections = [
            f"{title} of {listed(outcome.name for outcome in self.outcomes)}, from "
            f"{counted(len(self.pointwise), 'observation')} and {counted(self.draws, 'draw')}",
            aligned(
                [
                    ["", "estimate", "se"],
                    [total, f"{self.estimate:.2f}", f"{self.se:.2f}"],
                    [f"p_{self.name}", f"{self.p:z.2f}", f"{p_error:.2f}"],
                ]
            ),
            *self._details(),
            *([paragraph(self.warning, "Warning: ")] if self.warning else []),
            *(paragraph(note, "Note: ") for note in self.notes),
        ]
        return "\n\n".join(sections)

    def _columns(self) -> dict[str, NDArray[Any]]:
        return {"elpd": self.pointwise, "p": self.pointwise_p}

    def _details(self) -> list[str]:
        return []

    def _worst(self, values: Floats, flagged: Flags) -> str:
        labels, groups = self.labels, [each and f"; {each}" for each in self.group_labels]
        order = np.argsort(-values, kind="stable")[: flagged.sum()]
        worst = listed(f"{labels[index]} ({values[index]:.2f}{groups[index]})" for index in order)
        return f"{len(order):,} of {counted(len(values), 'observation')}: {worst}"


@dataclass(frozen=True, repr=False, eq=False)
class Waic(Criterion):
    name: ClassVar[str] = "waic"
    title: ClassVar[str] = "WAIC"

    @property
    def warning(self) -> str | None:
        flagged = self.pointwise_p > pointwise.WAIC_VARIANCE_LIMIT
        if not flagged.any():
            return None
        return (
            "WAIC is unreliable, as the variance of the log likelihood is above "
            f"{pointwise.WAIC_VARIANCE_LIMIT} for {self._worst(self.pointwise_p, flagged)}. Use LOO instead."
        )


@dataclass(frozen=True, repr=False, eq=False)
class Refitted(Criterion):
    """A criterion for which the model may have been fitted again.

    `mcse` is the Monte Carlo error of each elpd that a refit or moment matching gave, and NaN for the rest.
    `refit_problems` say which refits did not converge.
    """

    mcse: Floats
    refit_problems: tuple[str, ...]

    def _refit_warnings(self) -> list[str]:
        found = []
        if self.refit_problems:
            found.append(
                f"{counted(len(self.refit_problems), 'refit')} may be wrong: {listed(self.refit_problems)}. "
                "Refits use the fit's settings, so fit with more draws or a higher adapt_delta."
            )
        if (imprecise := self.mcse > MAX_MCSE).any():
            found.append(
                f"The Monte Carlo error of the elpd is above {MAX_MCSE}, so that it is probably too low, for "
                f"{self._worst(self.mcse, imprecise)}. Fit with more draws."
            )
        return found


@dataclass(frozen=True, repr=False, eq=False)
class Loo(Refitted):
    """`methods` says what gave each elpd. `pareto_k` is that of the weights used, and 0 after a refit."""

    name: ClassVar[str] = "loo"
    title: ClassVar[str] = "LOO"

    pareto_k: Floats
    methods: NDArray[np.str_]
    approximation: str | None

    @property
    def good_k(self) -> float:
        """The largest Pareto k that can be trusted with this many draws."""
        return good_k(self.draws)

    @property
    def notes(self) -> list[str]:
        notes = super().notes
        if self.approximation:
            notes.append(f"The draws of {self.approximation} are weighted toward the exact posterior.")
        for method, words in ((MATCHED, "moment matching"), (REFIT, "a refit each")):
            if (mended := np.flatnonzero(self.methods == method)).size:
                notes.append(f"Mended by {words}: {listed(np.array(self.labels)[mended])}.")
        return notes

    @property
    def warning(self) -> str | None:
        return " ".join([*self._pareto_warnings(), *self._refit_warnings()]) or None

    def _pareto_warnings(self) -> list[str]:
        flagged = self.pareto_k > self.good_k
        if not flagged.any():
            return []
        if self.approximation:
            advice = f'{self.approximation} may be too far from the posterior: sample with method="nuts".'
        elif self.pareto_k.max() <= MAX_GOOD_K or self.draws < FEW_DRAWS:
            advice = "More draws may be enough."
        else:
            advice = (
                "The fit leans heavily on these: check them, or try a model with heavier tails. "
                "loo(fit, refit=True) mends their estimates."
            )
        return [
            f"LOO is unreliable, as Pareto k is above {self.good_k:.2f} "
            f"for {self._worst(self.pareto_k, flagged)}. {advice}"
        ]

    def _columns(self) -> dict[str, NDArray[Any]]:
        mended = {"method": self.methods, "mcse": self.mcse} if (self.methods != PSIS).any() else {}
        return {**super()._columns(), "pareto_k": self.pareto_k, **mended}

    def _details(self) -> list[str]:
        ranges = [
            f"good      (-inf, {self.good_k:.2f}]",
            f"bad       ({self.good_k:.2f}, 1]",
            "very bad  (1, inf)",
        ]
        counts = np.bincount(np.searchsorted([self.good_k, 1.0], self.pareto_k), minlength=3)
        rows = [[title, str(n), f"{n / counts.sum():.1%}"] for title, n in zip(ranges, counts, strict=True)]
        return [aligned([["Pareto k", "count", "share"], *rows])]


@dataclass(frozen=True, repr=False, eq=False)
class Kfold(Refitted):
    """`folds` and `groups` number each observation's fold and group, from 1. Groups are held out whole."""

    name: ClassVar[str] = "kfold"
    title: ClassVar[str] = "K-fold"

    folds: NDArray[np.intp]
    groups: NDArray[np.intp]

    @property
    def k(self) -> int:
        return int(self.folds.max())

    @property
    def warning(self) -> str | None:
        return " ".join(self._refit_warnings()) or None

    def by_unit(self, values: Floats) -> Floats:
        totals = np.zeros((self.groups.max(), *values.shape[1:]))
        np.add.at(totals, self.groups - 1, values)
        return totals

    def _columns(self) -> dict[str, NDArray[Any]]:
        return {**super()._columns(), "fold": self.folds, "mcse": self.mcse}

    def _details(self) -> list[str]:
        count = self.groups.max()
        if count == len(self.groups):
            return [f"{counted(self.k, 'fold')}."]
        return [
            f"{counted(self.k, 'fold')} of {count:,} whole groups. The standard errors are between groups."
        ]


def scale_factor(scale: str) -> int:
    """What an elpd is multiplied by on this scale."""
    if scale not in ("log", "deviance"):
        raise WorkflowError(f"scale must be 'log' or 'deviance', but got {scale!r}")
    return 1 if scale == "log" else -2


def warned[Result: "Criterion"](result: Result) -> Result:
    if result.warning:
        warn(result.warning)
    return result
