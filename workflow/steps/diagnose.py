"""Whether the draws of a fit can be trusted, in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import xarray as xr

from workflow.errors import WorkflowError
from workflow.stats import convergence
from workflow.stats.arrays import is_constant
from workflow.steps.methods import remedies
from workflow.steps.methods.checks import MIN_ESS_PER_CHAIN, Check, importance_checks, particle_checks
from workflow.steps.observations import APPROXIMATE_METHODS, method_of, settings_of
from workflow.steps.summary import CONVERGENCE, Statistic, choose, tabulate
from workflow.steps.tables import Table, aligned, counted, listed, paragraph
from workflow.steps.trees import Fit, as_tree, axis_labels, by_draw, cell_blocks, variables

MAX_R_HAT = 1.01
MIN_E_BFMI = 0.3
STANS_ADAPT_DELTA = 0.8

_CHECKS: dict[str, Statistic] = {
    **CONVERGENCE,
    "mcse": convergence.mean_mcse,
    "constant": lambda block: is_constant(block, axis=(1, 2)).astype(float),
    "not_finite": lambda block: (~np.isfinite(block)).sum(axis=(1, 2)).astype(float),
}


@dataclass(frozen=True, repr=False, eq=False)
class Diagnosis:
    """`problems` fail the fit; `notes` do not. A sampler statistic that the fit does not hold is None.

    `table` has the ESS, R-hat and mcse of each scalar, and `e_bfmi` a value for each chain.
    `method_checks` are those of SMC or of an approximation. `next_step` is the one thing to try first.
    """

    chains: int
    draws: int
    table: Table
    constants: list[str]
    stuck_chains: list[str]
    not_finite: list[str]
    skipped: list[str]
    divergences: int | None
    treedepth_hits: int | None
    max_treedepth: int | None
    e_bfmi: list[float] | None
    method: str
    method_checks: list[Check]
    pareto_k: float | None
    next_step: str | None = None

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def problems(self) -> list[str]:
        own = [check.problem for check in self.method_checks if check.problem]
        return [*own, *self._sampler_problems(), *(self._mixing_problems() if self._must_mix else ())]

    @property
    def _must_mix(self) -> bool:
        """An approximation's draws are independent, however wrong they are."""
        return self.method not in APPROXIMATE_METHODS

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.treedepth_hits:
            limit = "" if self.max_treedepth is None else f" of {self.max_treedepth}"
            notes.append(
                f"{self._share(self.treedepth_hits)} reached the maximum tree depth{limit}. That costs time, "
                "not accuracy. Raise max_treedepth, or put the parameters on similar scales."
            )
        if self.constants:
            notes.append(f"Constant, so not checked: {listed(self.constants)}.")
        if self.skipped:
            notes.append(
                f"Computed from the parameters, but NaN or infinite in some draws, so not checked: "
                f"{listed(self.skipped)}."
            )
        return notes

    def __repr__(self) -> str:
        verdict = "All checks passed" if self.ok else f"Found {counted(len(self.problems), 'problem')}"
        sections = [
            f"{verdict} in {counted(self.chains, 'chain')} of {counted(self.draws, 'draw')}.",
            aligned(list(self._figures())),
            "\n".join(paragraph(problem, "Problem: ") for problem in self.problems),
            paragraph(self.next_step, "Next: ") if self.next_step else "",
            "\n".join(paragraph(note, "Note: ") for note in self.notes),
        ]
        return "\n\n".join(filter(None, sections))

    def _figures(self) -> Iterator[list[str]]:
        enough = f"at least {MIN_ESS_PER_CHAIN * self.chains}"
        yield ["check", "found", "needed"]
        yield from ([check.title, check.found, check.needed] for check in self.method_checks)
        for title, column, extreme, form, needed in [
            ("largest R-hat", "r_hat", np.max, ".3f", f"at most {MAX_R_HAT}"),
            ("smallest bulk ESS", "ess_bulk", np.min, ".0f", enough),
            ("smallest tail ESS", "ess_tail", np.min, ".0f", enough),
        ]:
            if self._must_mix and len(values := self.table[column].drop_nans().to_numpy()):
                yield [title, format(extreme(values), form), needed]
        if self.e_bfmi is not None:
            yield ["smallest E-BFMI", f"{np.min(self.e_bfmi):.2f}", f"at least {MIN_E_BFMI}"]
        if self.divergences is not None:
            yield ["divergences", str(self.divergences), "none"]
        if self.treedepth_hits is not None:
            yield ["draws at maximum tree depth", str(self.treedepth_hits), ""]

    def _sampler_problems(self) -> Iterator[str]:
        if self.not_finite:
            yield f"Some draws of {listed(self.not_finite)} are NaN or infinite. Is the posterior proper?"
        if self.stuck_chains:
            yield (
                f"Stuck: no parameter ever moves in chain {listed(self.stuck_chains)}. "
                "Give other inits, or warmup=2000."
            )
        if self.divergences:
            yield (f"{self._share(self.divergences)} ended in a divergence, so the estimates may be biased.")
        if low := [value for value in self.e_bfmi or [] if value < MIN_E_BFMI]:
            yield (
                f"E-BFMI is below {MIN_E_BFMI} in {counted(len(low), 'chain')} (lowest {min(low):.2f}), so "
                "the tails may be unexplored. Reparameterise, or use priors with lighter tails."
            )

    def _mixing_problems(self) -> Iterator[str]:
        if self.draws < convergence.MIN_DRAWS:
            yield f"R-hat and ESS need at least {convergence.MIN_DRAWS} draws a chain. Take more draws."
        if worst := self._worst("r_hat", pl.col("r_hat") > MAX_R_HAT, ".3f", descending=True):
            yield (
                f"R-hat is above {MAX_R_HAT} for {worst}: the chains disagree, or drift. Run longer; if that "
                "does not help, look for several modes or for parameters that the data cannot tell apart."
            )
        enough = MIN_ESS_PER_CHAIN * self.chains
        for column, title, affected in [
            ("ess_bulk", "Bulk", "means and medians"),
            ("ess_tail", "Tail", "intervals"),
        ]:
            if worst := self._worst(column, pl.col(column) < enough, ".0f", descending=False):
                yield (
                    f"{title} ESS is below {enough} for {worst}, so {affected} are imprecise. "
                    "Take more draws."
                )

    def _worst(self, column: str, failing: pl.Expr, form: str, *, descending: bool) -> str:
        # In polars, NaN is greater than every number.
        rows = self.table.filter(failing & pl.col(column).is_not_nan()).sort(column, descending=descending)
        return listed(f"{name} ({value:{form}})" for name, value in rows.select("name", column).iter_rows())

    def _share(self, count: int) -> str:
        total = self.chains * self.draws
        return f"{count:,} of {total:,} draws ({100 * count / total:.3g}%)"


def diagnose(fit: Fit, *, names: str | Sequence[str] | None = None) -> Diagnosis:
    """Check R-hat <= 1.01, bulk and tail ESS >= 100 a chain, E-BFMI >= 0.3, and that nothing diverged.

    SMC is also judged by its stages and particles, and an approximation by its Pareto k instead.
    `names` limits R-hat and ESS to some variables. Vehtari et al. (2021); Betancourt (2016).
    """
    tree = as_tree(fit)
    posterior = variables(tree, "posterior")
    if not posterior:
        raise WorkflowError("the tree holds no posterior draws to diagnose; pass what sample() returns")
    first = by_draw(next(iter(posterior.values())))
    stats = variables(tree, "sample_stats")

    chosen = choose(posterior, names)
    sampled = tabulate({name: v for name, v in chosen.items() if is_parameter(v)}, _CHECKS)
    computed = tabulate({name: v for name, v in chosen.items() if not is_parameter(v)}, _CHECKS)
    table = pl.concat([sampled, computed])
    max_treedepth = _max_treedepth(tree)
    has_energy = "energy" in stats and first.sizes["draw"] > 1
    parameters = {name: v for name, v in posterior.items() if is_parameter(v)}
    method, chains, draws = method_of(tree), first.sizes["chain"], first.sizes["draw"]
    checks = (
        importance_checks(tree, {name: v for name, v in chosen.items() if name in parameters}, chains, draws)
        if method in APPROXIMATE_METHODS
        else particle_checks(tree, draws)
    )
    found = Diagnosis(
        chains=chains,
        draws=draws,
        table=Table(table.drop("constant", "not_finite")),
        constants=_flagged(table, "constant"),
        stuck_chains=_stuck_chains(list(parameters.values()), bool(stats)),
        not_finite=_flagged(sampled, "not_finite"),
        skipped=_flagged(computed, "not_finite"),
        divergences=int(stats["diverging"].sum()) if "diverging" in stats else None,
        treedepth_hits=_treedepth_hits(stats, max_treedepth),
        max_treedepth=max_treedepth,
        e_bfmi=convergence.e_bfmi(by_draw(stats["energy"]).values).tolist() if has_energy else None,
        method=method,
        method_checks=list(checks),
        pareto_k=float(tree.attrs["pareto_k"]) if "pareto_k" in tree.attrs else None,
    )
    return found if found.ok else replace(found, next_step=_next_step(found, tree, parameters))


def _next_step(found: Diagnosis, tree: xr.DataTree, parameters: dict[str, xr.DataArray]) -> str:
    """Causes before symptoms: chains in separate modes, or a funnel, also lower the ESS."""
    if remedy := next((check.remedy for check in found.method_checks if check.problem), None):
        return remedy
    if found.not_finite:
        return f"Give {listed(found.not_finite)} a proper prior."
    if found.stuck_chains:
        return "Sample again with other inits, such as inits=0.1 or what optimize() returns."
    if remedy := remedies.for_separate_chains(parameters, variables(tree, "sample_stats").get("lp")):
        return remedy
    if found.divergences or min(found.e_bfmi or [1]) < MIN_E_BFMI:
        adapt_delta = settings_of(tree).get("adapt_delta", STANS_ADAPT_DELTA) if found.divergences else None
        return remedies.for_hard_geometry(parameters, adapt_delta)
    if found.method == "metropolis":
        return 'Sample again with a larger warmup and thin, or with method="nuts".'
    return f"Sample again with draws={max(1000, 4 * found.draws)}."


def is_parameter(variable: xr.DataArray) -> bool:
    """Where a tree does not say, every variable is held to a parameter's standard."""
    return bool(variable.attrs.get("block", "parameters") == "parameters")


def _flagged(table: pl.DataFrame, column: str) -> list[str]:
    return table.filter(pl.col(column) > 0)["name"].to_list()


def _stuck_chains(parameters: list[xr.DataArray], sampler_ran: bool) -> list[str]:
    """Chains in which no parameter moves. R-hat misses them when they are all stuck at one point."""
    parameters = [by_draw(variable.real) for variable in parameters if variable.size]
    if not parameters or parameters[0].sizes["draw"] < convergence.MIN_DRAWS:
        return []
    still = np.ones(parameters[0].sizes["chain"], dtype=bool)
    all_constant = True
    for variable in parameters:
        for _, block in cell_blocks(variable):
            still &= is_constant(block).all(axis=0)
            all_constant &= bool(is_constant(block, axis=(1, 2)).all())
    if all_constant and not sampler_ran:
        return []
    return [chain for chain, stuck in zip(axis_labels(parameters[0], "chain"), still, strict=True) if stuck]


def _max_treedepth(tree: xr.DataTree) -> int | None:
    limit = tree["sample_stats"].attrs.get("max_treedepth") if "sample_stats" in tree.children else None
    return None if limit is None else int(limit)


def _treedepth_hits(stats: dict[str, xr.DataArray], limit: int | None) -> int | None:
    if limit is not None and "tree_depth" in stats:
        return int((stats["tree_depth"] >= limit).sum())
    # PyMC records the event and not the limit.
    return int(stats["reached_max_treedepth"].sum()) if "reached_max_treedepth" in stats else None
