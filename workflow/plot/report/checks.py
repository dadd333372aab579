"""The checks of one fit, in the order of the workflow."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import xarray as xr

from workflow.errors import WorkflowError
from workflow.plot import calibration, comparison, discrete, ecdf, posterior
from workflow.plot.report.parts import Section, Status
from workflow.stats.uniformity import departure, histogram
from workflow.steps import pvalue
from workflow.steps.criteria import loo
from workflow.steps.diagnose import diagnose, is_parameter
from workflow.steps.observations import APPROXIMATE_METHODS, method_of
from workflow.steps.outcome_forms import censoring, derivation_of
from workflow.steps.prior import prior_predictive
from workflow.steps.quantities.recipes import derived_variables
from workflow.steps.quantities.record import VERIFICATION_PASSED, run_of
from workflow.steps.scores import Loo
from workflow.steps.sensitivity import prior_sensitivity
from workflow.steps.summary import summary
from workflow.steps.tables import counted, listed
from workflow.steps.trees import variables

_MISFITS = {"low": "too high", "high": "too low", "extreme": "too narrow", "central": "too wide"}


@dataclass(frozen=True)
class Checked:
    """`trusted` says that the draws passed their checks. `loo` is None where it was refused."""

    sections: list[Section]
    trusted: bool
    loo: Loo | None


def check_fit(name: str, tree: xr.DataTree, with_prior: bool) -> Checked:
    prior_section, sampling, estimates, predictions, accuracy, influence = (
        Section(name, topic)
        for topic in (
            "Prior",
            "Sampling",
            "Estimates",
            "Predictions",
            "Reliability of LOO",
            "Prior sensitivity",
        )
    )
    prior = _prior(prior_section, tree, with_prior)
    trusted = _sampling(sampling, tree)
    _report_verification(sampling, tree)
    _estimates(estimates, tree, prior)
    for outcome in _outcomes(tree):
        _predictions(predictions, tree, outcome)
    score = _loo(accuracy, tree)
    _sensitivity(influence, tree)
    if not trusted:
        estimates.warnings.append("The draws did not pass their checks, so these estimates may be wrong.")
        for section in (predictions, accuracy, influence):
            _doubt(section)
    return Checked([prior_section, sampling, estimates, predictions, accuracy, influence], trusted, score)


def _report_verification(section: Section, fit: xr.DataTree) -> None:
    status = fit.attrs.get("verification")
    if fit.attrs.get("engine") == "embedded" and status != VERIFICATION_PASSED:
        reason = "it was made with verify=False" if status else "it was made by an earlier version"
        section.judge(
            Status.NOT_CHECKED,
            f"The embedded engine's fit was not verified against the reference evaluator: {reason}.",
        )


def _doubt(section: Section) -> None:
    """A check on bad draws neither passes nor fails."""
    section.verdicts = [
        each
        if each.status == Status.NOT_CHECKED
        else replace(each, status=Status.UNCERTAIN, text=f"From draws that may be wrong: {each.text}")
        for each in section.verdicts
    ]


def _outcomes(tree: xr.DataTree) -> list[str | None]:
    """None stands in where there is none, so that each step gives its reason."""
    names = variables(tree, "observed_data") | derived_variables(tree, "posterior_predictive")
    return list(names) or [None]


def _of(outcome: str | None) -> str:
    return f" of {outcome}" if outcome else ""


def _prior(section: Section, tree: xr.DataTree, wanted: bool) -> xr.DataTree | None:
    prior = section.check(partial(_prior_draws, tree, wanted))
    if prior is None:
        return None
    for outcome in _outcomes(tree):
        section.show(
            f"Prior predictive ECDF{_of(outcome)}",
            partial(ecdf.predictive_ecdf, prior, outcome=outcome, group="prior_predictive"),
            "The bands should cover what you thought possible before you saw the data, and little else.",
        )
        if refusal := section.exhibits[-1].refusal:
            section.judge(Status.NOT_CHECKED, refusal)
        else:
            text = f"Data sets{_of(outcome)} were simulated from the prior. Judge if they are plausible."
            section.judge(Status.RESULT, text)
    return prior


def _prior_draws(tree: xr.DataTree, wanted: bool) -> xr.DataTree:
    if not wanted:
        raise WorkflowError("The prior simulation was turned off.")
    if variables(tree, "prior"):
        return tree
    run = run_of(tree)
    return prior_predictive(run.model, run.data, seed=run.seed, verify=run.verify, progress=False)


def _sampling(section: Section, tree: xr.DataTree) -> bool:
    if not variables(tree, "posterior"):
        section.judge(Status.RESULT, "The model has no parameters, so there was nothing to sample.")
        return True
    found = section.check(partial(diagnose, tree))
    if found is None:
        return False
    if found.ok:
        size = f"{counted(found.chains, 'chain')} of {counted(found.draws, 'draw')}"
        section.judge(Status.PASSED, " ".join([f"The diagnostics found no fault in {size}.", *found.notes]))
    else:
        section.judge(Status.FAILED, " ".join([*found.problems, f"Next: {found.next_step}"]))
    section.quote("Diagnostics", found)
    if _scalars(tree) and method_of(tree) not in (*APPROXIMATE_METHODS, "smc"):
        guide = "The chains should overlap, and neither drift nor stick."
        section.show("Traces", partial(posterior.trace, tree), guide)
    return found.ok


def _scalars(tree: xr.DataTree) -> int:
    parameters = filter(is_parameter, variables(tree, "posterior").values())
    return sum(each.size // max(1, each.sizes["chain"] * each.sizes["draw"]) for each in parameters)


def _estimates(section: Section, tree: xr.DataTree, prior: xr.DataTree | None) -> None:
    section.show("Summary", partial(summary, tree))
    if _scalars(tree) > 1:
        guide = "Look for ridges, funnels and separate modes."
        section.show("Pairs of parameters", partial(posterior.corner, tree), guide)
    if _scalars(tree):
        section.show(
            "Marginal ECDFs",
            partial(posterior.marginal_ecdf, tree, prior=False if prior is None else prior),
            "" if prior is None else "A posterior that repeats its prior has learnt little from the data.",
        )


def _predictions(section: Section, tree: xr.DataTree, outcome: str | None) -> None:
    draw = partial(ecdf.predictive_ecdf, tree, outcome=outcome, group="posterior_predictive")
    guide = "Data from a right model leave the bands only briefly."
    if outcome and (derivation := derivation_of(tree)) and censoring(derivation, outcome):
        guide = "The data are censored and the replicates are not, so they differ even under a right model."
    section.show(f"Posterior predictive ECDF{_of(outcome)}", draw, guide)
    if section.exhibits[-1].plot:
        guide = "The median ECDF is subtracted, which shows small misfits."
        section.show(f"ECDF difference{_of(outcome)}", partial(draw, diff="ecdf"), guide)
    observed = variables(tree, "observed_data").get(outcome or "")
    is_binary = observed is not None and observed.size > 0 and np.isin(observed, (0, 1)).all()
    if is_binary:
        guide = "Most shares of ones should lie in their intervals."
        section.show(
            f"Calibration{_of(outcome)}", partial(discrete.binary_calibration, tree, outcome=outcome), guide
        )
    pit = section.check(partial(pvalue.loo_pit, tree, outcome=outcome), f"LOO-PIT{_of(outcome)}")
    if pit is None:
        return
    values = f"{counted(len(pit.values), 'value')} of {pit.outcome}"
    test = f"when each of {values} is predicted from the other observations"
    if pit.warning:
        section.judge(Status.UNCERTAIN, pit.warning)
    elif pit.ecdf().inside and is_binary:
        text = f"LOO-PIT shows no misfit of {pit.outcome}, but seldom does for 0/1 data. See the plots."
        section.judge(Status.UNCERTAIN, text)
    elif pit.ecdf().inside:
        section.judge(Status.PASSED, f"No misfit shows {test} (LOO-PIT stays in its band).")
    else:
        misfit = _MISFITS.get(departure(histogram(pit.values, pvalue.SHAPE_BINS)) or "")
        how = f" The predictions are {misfit}." if misfit else ""
        section.judge(Status.FAILED, f"A misfit shows {test} (LOO-PIT leaves its band).{how}")
    guide = f"Calibrated predictions stay in the band about {1 - pvalue.LEVEL:.0%} of the time."
    section.show(f"LOO-PIT of {pit.outcome}", partial(calibration.loo_pit, pit), guide)


def _loo(section: Section, tree: xr.DataTree) -> Loo | None:
    score = section.check(partial(loo, tree))
    if score is None:
        return None
    if score.warning:
        section.judge(Status.UNCERTAIN, " ".join([score.warning, *score.notes]))
    else:
        text = (
            f"The predictive score (elpd) is {score.elpd:.1f} ± {score.se:.1f}, and no observation sways "
            "the fit enough to spoil that estimate."
        )
        section.judge(Status.PASSED, " ".join([text, *score.notes]))
    section.quote("Leave-one-out cross-validation", score)
    guide = "A point above the limit would be an observation on which the fit leans heavily."
    section.show("Pareto k", partial(comparison.pareto_k, score, fit=tree), guide)
    return score


def _sensitivity(section: Section, tree: xr.DataTree) -> None:
    found = section.check(partial(prior_sensitivity, tree))
    if found is None:
        return
    if found.ok:
        text = (
            f"No parameter moves much if the priors at {listed(found.scaled)} gain or lose a little weight."
        )
        section.judge(Status.PASSED, text)
    else:
        text = f"The prior sways {listed(found.sensitive)}. Check that you believe it."
        section.judge(Status.FAILED, text)
    section.quote("Power scaling", found)
