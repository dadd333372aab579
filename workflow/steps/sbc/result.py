"""The ranks of all trials, their tests, and the report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from workflow.errors import WorkflowError
from workflow.stats.arrays import Floats
from workflow.stats.uniformity import UniformEcdf, chi_square, departure, histogram, uniform_ecdf
from workflow.steps.sbc.trial import ENOUGH_ESS, KEPT_DRAWS, LOG_LIKELIHOOD, Trial
from workflow.steps.tables import Table, counted, listed, paragraph

BINS = 10
LEVEL = 0.01
# Five to a bin, the usual least for a chi-square test.
ENOUGH_TRIALS = 5 * BINS
# Looser than for a single fit: among hundreds of short, sound fits, many pass 1.01 by chance.
MAX_R_HAT = 1.05

_PATTERNS = {"low": "too high", "high": "too low", "extreme": "too narrow", "central": "too wide"}
_DIAGNOSTICS = {
    "r_hat": pl.Float64,
    "ess": pl.Float64,
    "thin": pl.Int64,
    "divergences": pl.Int64,
    "treedepth_hits": pl.Int64,
    "e_bfmi": pl.Float64,
}
_QUANTITIES = {"name": pl.String, **dict.fromkeys(["truth", "rank", "mean", "sd", "constant"], pl.Float64)}


@dataclass(frozen=True, repr=False, eq=False)
class Sbc:
    """`ranks` has a row for each trial and quantity, and `trials` one for each trial. Failed ones stay."""

    model: str
    seed: int
    ranks: Table
    trials: Table
    constants: list[str]
    remarks: list[str]

    @classmethod
    def of(cls, model: str, seed: int, trials: Sequence[Trial], remarks: list[str]) -> Sbc:
        columns: dict[str, list[object]] = {name: [] for name in ("trial", *_QUANTITIES)}
        for trial in trials:
            rows = len(trial.quantities["name"])
            columns["trial"] += [trial.number] * rows
            for name in _QUANTITIES:
                columns[name] += trial.quantities.get(name, [None] * rows)
        ranks = pl.DataFrame(columns, schema={"trial": pl.Int64, **_QUANTITIES}).fill_nan(None)

        # A quantity that equals its truth in every draw tests nothing, if that truth is always the same.
        truth = pl.col("truth")
        is_constant = (pl.col("constant").min() == 1) & (
            truth.max() - truth.min() <= 1e-9 * truth.abs().max()
        )
        constants = ranks.filter(is_constant.over("name"))["name"].unique(maintain_order=True).to_list()
        shrinkage = 1 - pl.col("sd") ** 2 / truth.var().over("name")
        ranks = ranks.filter(~pl.col("name").is_in(constants)).select(
            "trial",
            "name",
            "truth",
            pl.col("rank").cast(pl.Int64),
            "mean",
            "sd",
            z_score=pl.when(pl.col("sd") > 0).then((pl.col("mean") - truth) / pl.col("sd")),
            shrinkage=pl.when(pl.col("name") != LOG_LIKELIHOOD).then(shrinkage),
        )
        by_trial = pl.DataFrame(
            [{"trial": each.number, **each.diagnostics, "error": each.error} for each in trials],
            schema={"trial": pl.Int64, **_DIAGNOSTICS, "error": pl.String},
        )
        return cls(model, seed, Table(ranks), Table(by_trial), constants, remarks)

    @property
    def names(self) -> list[str]:
        """The quantities that are tested."""
        return list(self._ranked)

    @property
    def threshold(self) -> float:
        """The p-value below which a quantity fails: the level, with Bonferroni's correction."""
        return LEVEL / max(1, len(self._ranked))

    @property
    def passed(self) -> bool:
        """Whether every quantity passes its chi-square test. A run in which most trials failed does not."""
        return bool(self._ranked) and not self._mostly_failed and bool(self.table["passed"].all())

    @property
    def failures(self) -> Table:
        """The true values in the trials that failed, and why they did."""
        failed = self.trials.select("trial", "error").drop_nulls()
        return Table(self.ranks.select("trial", "name", "truth").join(failed, "trial", maintain_order="left"))

    @cached_property
    def table(self) -> Table:
        """A row for each quantity. Where it fails, `posterior` says how."""
        rows = []
        for name, ranked in self._ranked.items():
            counts = histogram(self._shares(name), BINS)
            statistic, p_value = chi_square(counts)
            passed = p_value >= self.threshold
            pattern = "" if passed else _PATTERNS.get(departure(counts) or "", "uneven")
            z_scores, shrinkage = ranked["z_score"], ranked["shrinkage"].median()
            rows.append(
                (
                    name,
                    len(ranked),
                    statistic,
                    p_value,
                    passed,
                    z_scores.mean(),
                    z_scores.std(),
                    shrinkage,
                    pattern,
                )
            )
        schema = {
            "name": pl.String,
            "trials": pl.Int64,
            **dict.fromkeys(["chi_square", "p_value"], pl.Float64),
            "passed": pl.Boolean,
            **dict.fromkeys(["z_mean", "z_sd", "shrinkage"], pl.Float64),
            "posterior": pl.String,
        }
        return Table(pl.DataFrame(rows, schema=schema, orient="row"))

    def histogram(self, name: str) -> list[int]:
        """The counts of ranks in the test's 10 bins."""
        return [int(count) for count in histogram(self._shares(name), BINS)]

    def ecdf(self, name: str, level: float | None = None) -> UniformEcdf:
        """The ECDF of the ranks, and its simultaneous band. The default `level` is the test's `threshold`."""
        return uniform_ecdf(self._shares(name), KEPT_DRAWS + 1, self.threshold if level is None else level)

    @property
    def notes(self) -> list[str]:
        return [*self._trial_notes(), *self.remarks]

    def __repr__(self) -> str:
        failing = self.table.filter(~pl.col("passed"))
        if self.passed:
            verdict = "passed"
        elif len(failing):
            verdict = f"FAILED for {listed(failing['name'])}"
        else:
            verdict = "FAILED, as too little could be ranked"
        title = (
            f"Calibration of {self.model} {verdict}: {counted(len(self.trials), 'trial')}, seed {self.seed}. "
            f"A quantity fails at a p-value below {self.threshold:.2g}."
        )
        # The failures come first, since a long table is cut short.
        table = Table(self.table.sort("passed", maintain_order=True))
        notes = "\n".join(paragraph(note, "Note: ") for note in self.notes)
        return "\n\n".join(filter(None, [paragraph(title), str(table) if len(table) else "", notes]))

    @cached_property
    def _ranked(self) -> dict[str, pl.DataFrame]:
        parts = self.ranks.drop_nulls("rank").partition_by("name", maintain_order=True)
        return {part["name"][0]: part for part in parts}

    @property
    def _mostly_failed(self) -> bool:
        return self.trials["error"].count() > len(self.trials) / 2

    def _shares(self, name: str) -> Floats:
        if name not in self._ranked:
            raise WorkflowError(f"{name} was not ranked; choose from {listed(self._ranked)}")
        return np.asarray((self._ranked[name]["rank"].to_numpy() + 0.5) / (KEPT_DRAWS + 1))

    def _trial_notes(self) -> Iterator[str]:
        failed = self.trials.drop_nulls("error")
        fitted = len(self.trials) - len(failed)
        if len(failed):
            yield (
                f"{counted(len(failed), 'trial')} failed, so the test says nothing of such data; "
                f"`failures` has the true values. Trial {failed['trial'][0]}: {failed['error'][0]}"
            )
        if 0 < fitted < ENOUGH_TRIALS:
            yield f"With {counted(fitted, 'trial')} the test is rough, and misses much. Run 200 or more."
        for trouble, what in [
            (pl.col("divergences") > 0, "had divergences. Raise adapt_delta, or reparameterise."),
            (pl.col("r_hat") > MAX_R_HAT, f"had an R-hat above {MAX_R_HAT}. Look for several modes."),
            (
                pl.col("ess") < ENOUGH_ESS,
                f"stayed below an ESS of {ENOUGH_ESS}, which makes extreme ranks too common. Raise max_thin.",
            ),
        ]:
            if len(numbers := self.trials.filter(trouble)["trial"]):
                yield f"{counted(len(numbers), 'trial')} ({listed(map(str, numbers))}) {what}"
        sound = self.ranks.filter(~pl.col("trial").is_in(failed["trial"].to_list()))
        if len(gaps := sound.filter(pl.col("rank").is_null())["name"].unique(maintain_order=True)):
            yield f"NaN at the true values or at some draw, so unranked in those trials: {listed(gaps)}."
        if self.constants:
            yield f"Constant, so not tested: {listed(self.constants)}."
