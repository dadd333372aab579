"""How much the posterior owes to its prior and to its likelihood, without a refit."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
import polars as pl
import xarray as xr

from workflow.errors import DataError, DerivationError, WorkflowError
from workflow.stats import power_scaling
from workflow.stats.arrays import Floats
from workflow.steps.blocks import draw_blocks, draw_count
from workflow.steps.observations import APPROXIMATE_METHODS, method_of
from workflow.steps.outcome_forms import derivation_of
from workflow.steps.prior_statements import prior_statements
from workflow.steps.quantities.recipes import derived_variables
from workflow.steps.summary import Statistic, choose, tabulate
from workflow.steps.tables import Table, listed, paragraph
from workflow.steps.trees import Fit, as_tree, axis_labels, by_draw, raise_if_refused, variables

ALL = "all"
CONFLICT, WEAK_LIKELIHOOD = "prior-data conflict", "weak likelihood"
_ADVICE = {
    CONFLICT: "The prior and the likelihood may pull apart on {}. Check that you believe the prior.",
    WEAK_LIKELIHOOD: "The prior, more than the data, decides {}. Be sure of that prior, or get more data.",
}

Choice = str | int


@dataclass(frozen=True, repr=False, eq=False)
class Sensitivity:
    """`table` has a row for each scalar. `scaled` and `left_out` list the prior's statements."""

    table: Table
    threshold: float
    scaled: list[str]
    left_out: list[str]

    @property
    def sensitive(self) -> list[str]:
        """The quantities that are sensitive to the prior."""
        return self.table.filter(pl.col("diagnosis") != "")["name"].to_list()

    @property
    def ok(self) -> bool:
        return not self.sensitive

    def __repr__(self) -> str:
        verdict = (
            "Nothing is sensitive to the prior"
            if self.ok
            else f"Sensitive to the prior: {listed(self.sensitive)}"
        )
        notes = [
            advice.format(listed(names))
            for diagnosis, advice in _ADVICE.items()
            if len(names := self.table.filter(diagnosis=diagnosis)["name"])
        ]
        notes.append(f"Scaled: {'; '.join(self.scaled)}.")
        if self.left_out:
            notes.append(f"Not scaled: {'; '.join(self.left_out)}. Choose others with statements=.")
        # The sensitive rows come first, since a long table is cut short.
        table = Table(self.table.sort(pl.col("diagnosis") == "", maintain_order=True))
        title = paragraph(f"{verdict}, at a threshold of {self.threshold:g}.")
        return "\n\n".join([title, str(table), "\n".join(map(paragraph, notes))])


@dataclass(frozen=True, eq=False)
class _Term:
    """One part of the log prior by draw. Any of `keys` chooses it."""

    title: str
    keys: tuple[Choice, ...]
    values: Floats
    structural: str | None


def prior_sensitivity(
    fit: Fit,
    *,
    statements: Choice | Sequence[Choice] | None = None,
    names: str | Sequence[str] | None = None,
    threshold: float = 0.05,
) -> Sensitivity:
    """Raise the prior, then the likelihood, to a power near 1, and see what moves. Kallioinen et al. (2023).

    Args:
        statements: The parts of the prior to scale, by line number or by parameter, or "all". The default
            is the top-level priors: in a hierarchical model, not the distribution of the groups' effects.
        names: The variables to watch; by default the parameters.
        threshold: A quantity is sensitive from this cumulative Jensen-Shannon distance on.
    """
    tree = as_tree(fit)
    if not (isinstance(threshold, Real) and threshold > 0):
        raise WorkflowError(f"threshold is {threshold!r}; give a positive number, such as 0.05")
    if (method := method_of(tree)) in APPROXIMATE_METHODS:
        raise WorkflowError(
            f'power scaling needs posterior draws, and {method} only approximates it; use method="nuts"'
        )
    posterior = variables(tree, "posterior")
    if not posterior:
        raise WorkflowError("the tree holds no posterior draws; pass what sample() returns")
    if names is None:
        names = [
            name for name, each in posterior.items() if each.attrs.get("block", "parameters") == "parameters"
        ]
    likelihood = _finite("log likelihood", _log_likelihood(tree))
    terms = _prior_terms(tree)
    scaled = _chosen(terms, statements)
    prior = _finite("log prior", np.sum([each.values for each in scaled], axis=0))

    def by(measure: Callable[[Floats, Floats], Floats], log_factor: Floats) -> Statistic:
        return lambda block: measure(block.reshape(len(block), -1), log_factor)

    statistics = {
        "prior": by(power_scaling.sensitivity, prior),
        "likelihood": by(power_scaling.sensitivity, likelihood),
        "prior_shift": by(power_scaling.mean_shift, prior),
        "likelihood_shift": by(power_scaling.mean_shift, likelihood),
    }
    # In polars, NaN is greater than every number.
    to_prior, to_likelihood = (pl.col(each).fill_nan(0) >= threshold for each in ("prior", "likelihood"))
    diagnosis = pl.when(~to_prior).then(pl.lit("")).when(to_likelihood).then(pl.lit(CONFLICT))
    table = tabulate(choose(posterior, names), statistics).with_columns(
        diagnosis=diagnosis.otherwise(pl.lit(WEAK_LIKELIHOOD))
    )
    left_out = [
        f"{each.title}, as {each.structural}" if statements is None else each.title
        for each in terms
        if each not in scaled
    ]
    return Sensitivity(Table(table), threshold, [each.title for each in scaled], left_out)


def _total(variable: xr.DataArray) -> Floats:
    totals = np.empty(draw_count(by_draw(variable)))
    for rows, block in draw_blocks(variable):
        totals[rows] = block.sum(axis=1)
    return totals


def _finite(what: str, values: Floats) -> Floats:
    if bad := int((~np.isfinite(values)).sum()):
        raise DataError(
            f"the {what} is NaN or infinite in {bad:,} of {len(values):,} draws; check those draws"
        )
    return values


def _log_likelihood(tree: xr.DataTree) -> Floats:
    raise_if_refused(tree, "log_lik")
    if not (terms := derived_variables(tree, "log_likelihood")):
        raise DerivationError(
            "the fit has no log_likelihood group; sample a program that has a likelihood, without "
            "generate=False"
        )
    return np.asarray(np.sum([_total(each) for each in terms.values()], axis=0))


def _prior_terms(tree: xr.DataTree) -> list[_Term]:
    held, derivation = variables(tree, "log_prior"), derivation_of(tree)
    if derivation and derivation.refusal:
        raise DerivationError(f"Cannot derive the log prior: {derivation.refusal}.")
    if not held:
        raise DerivationError(
            "the fit has no log_prior group; a flat prior is the same at every power, so write the priors "
            "out (for PyMC, call pm.stats.compute_log_prior)"
        )
    if derivation is None:
        return [_Term(name, (name,), _total(each), None) for name, each in held.items()]
    lprior, terms = held["lprior"], []
    for at, (label, each) in enumerate(
        zip(axis_labels(lprior, "statement"), prior_statements(derivation), strict=True)
    ):
        keys: tuple[Choice, ...] = (label, *each.subjects, *([each.span.line] if each.span else []))
        title = f"{label} ({', '.join(each.subjects)})"
        terms.append(_Term(title, keys, _total(lprior.isel(statement=at)), each.structural))
    return terms


def _chosen(terms: list[_Term], statements: Choice | Iterable[Choice] | None) -> list[_Term]:
    available = "; ".join(each.title for each in terms)
    if statements is None:
        if chosen := [each for each in terms if not each.structural]:
            return chosen
        raise WorkflowError(f"no statement is plainly a top-level prior; give statements= from: {available}")
    wanted = [statements] if isinstance(statements, str | int | Integral) else list(statements)
    if wanted == [ALL]:
        return terms
    unknown = [str(key) for key in wanted if not any(key in each.keys for each in terms)]
    if unknown or not wanted:
        raise WorkflowError(
            f"there is no prior statement for {listed(unknown) or 'an empty list'}; "
            f"give line numbers or parameters from: {available}"
        )
    return [each for each in terms if any(key in each.keys for key in wanted)]
