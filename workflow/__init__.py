"""One plain Stan program, carried through the whole Bayesian workflow.

The steps are imported when first used, since their libraries take seconds to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from workflow.errors import (
    DataError,
    DerivationError,
    EngineError,
    InternalError,
    SourceError,
    WorkflowError,
    WorkflowWarning,
)

if TYPE_CHECKING:
    from workflow import plot
    from workflow.engines import UnsupportedError, VerificationError, clean, doctor, install_cmdstan
    from workflow.plot.report import Report, report
    from workflow.steps.agreement import Agreement, agreement
    from workflow.steps.compare import akaike_weights, compare, pseudo_bma_plus_weights, stacking_weights
    from workflow.steps.criteria import loo, waic
    from workflow.steps.diagnose import Diagnosis, diagnose
    from workflow.steps.evidence import BayesFactor, Evidence, bayes_factor, evidence
    from workflow.steps.explain import Explanation, explain
    from workflow.steps.model import Model, compile_model, load_data, stan_code
    from workflow.steps.optimize import Mode, optimize
    from workflow.steps.predictive import posterior_predictive
    from workflow.steps.prior import prior_predictive
    from workflow.steps.pvalue import LooPit, loo_pit, predictive_pvalue
    from workflow.steps.quantities.recipes import hold
    from workflow.steps.refits import kfold
    from workflow.steps.sample import sample
    from workflow.steps.sbc import Sbc, sbc
    from workflow.steps.scores import Kfold, Loo, Waic
    from workflow.steps.sensitivity import Sensitivity, prior_sensitivity
    from workflow.steps.stacked import stacked_predictions
    from workflow.steps.storage import load, save
    from workflow.steps.summary import summary

__all__ = [
    "Agreement",
    "BayesFactor",
    "DataError",
    "DerivationError",
    "Diagnosis",
    "EngineError",
    "Evidence",
    "Explanation",
    "InternalError",
    "Kfold",
    "Loo",
    "LooPit",
    "Mode",
    "Model",
    "Report",
    "Sbc",
    "Sensitivity",
    "SourceError",
    "UnsupportedError",
    "VerificationError",
    "Waic",
    "WorkflowError",
    "WorkflowWarning",
    "agreement",
    "akaike_weights",
    "bayes_factor",
    "clean",
    "compare",
    "compile_model",
    "diagnose",
    "doctor",
    "evidence",
    "explain",
    "hold",
    "install_cmdstan",
    "kfold",
    "load",
    "load_data",
    "loo",
    "loo_pit",
    "optimize",
    "plot",
    "posterior_predictive",
    "predictive_pvalue",
    "prior_predictive",
    "prior_sensitivity",
    "pseudo_bma_plus_weights",
    "report",
    "sample",
    "save",
    "sbc",
    "stacked_predictions",
    "stacking_weights",
    "stan_code",
    "summary",
    "waic",
]

_LAZY_NAMES = {
    "workflow.engines": ["UnsupportedError", "VerificationError", "clean", "doctor", "install_cmdstan"],
    "workflow.plot.report": ["Report", "report"],
    "workflow.steps.agreement": ["Agreement", "agreement"],
    "workflow.steps.compare": ["akaike_weights", "compare", "pseudo_bma_plus_weights", "stacking_weights"],
    "workflow.steps.criteria": ["loo", "waic"],
    "workflow.steps.diagnose": ["Diagnosis", "diagnose"],
    "workflow.steps.evidence": ["BayesFactor", "Evidence", "bayes_factor", "evidence"],
    "workflow.steps.explain": ["Explanation", "explain"],
    "workflow.steps.model": ["Model", "compile_model", "load_data", "stan_code"],
    "workflow.steps.optimize": ["Mode", "optimize"],
    "workflow.steps.predictive": ["posterior_predictive"],
    "workflow.steps.prior": ["prior_predictive"],
    "workflow.steps.pvalue": ["LooPit", "loo_pit", "predictive_pvalue"],
    "workflow.steps.quantities.recipes": ["hold"],
    "workflow.steps.refits": ["kfold"],
    "workflow.steps.sample": ["sample"],
    "workflow.steps.sbc": ["Sbc", "sbc"],
    "workflow.steps.scores": ["Kfold", "Loo", "Waic"],
    "workflow.steps.sensitivity": ["Sensitivity", "prior_sensitivity"],
    "workflow.steps.stacked": ["stacked_predictions"],
    "workflow.steps.storage": ["load", "save"],
    "workflow.steps.summary": ["summary"],
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "plot":
            return import_module("workflow.plot")
        for module, names in _LAZY_NAMES.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"module 'workflow' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
