"""From a program's tree to the roles of its statements, and from those to new Stan."""

from workflow.derive.derivation import Derivation, Derived, derive, one_joint_term, underived
from workflow.derive.faster import Faster, Kind, faster_model
from workflow.derive.prediction import keep_training_values
from workflow.derive.products.forward import RARELY_ALLOWED, Forward, NotForward
from workflow.derive.products.log_lik import LogLik
from workflow.derive.products.prior import PriorDraws
from workflow.derive.products.replicates import Replicate, scored_twice
from workflow.derive.products.supports import improper
from workflow.derive.refusal import CANNOT_DRAW, DOES_NOT_HOLD, Refusal
from workflow.derive.render.private import (
    FASTER,
    LAYOUT,
    LOG_LIK,
    LOG_PRIOR,
    MASKED,
    MODEL,
    OWN,
    PRIOR,
    PRIOR_DENSITY,
    PRIOR_MODEL,
    PRIOR_REST,
    Private,
    private_program,
    replicates_part,
)
from workflow.derive.render.readable import posterior_text, prior_text
from workflow.derive.roles.units import not_a_series

__all__ = [
    "CANNOT_DRAW",
    "DOES_NOT_HOLD",
    "FASTER",
    "LAYOUT",
    "LOG_LIK",
    "LOG_PRIOR",
    "MASKED",
    "MODEL",
    "OWN",
    "PRIOR",
    "PRIOR_DENSITY",
    "PRIOR_MODEL",
    "PRIOR_REST",
    "RARELY_ALLOWED",
    "Derivation",
    "Derived",
    "Faster",
    "Forward",
    "Kind",
    "LogLik",
    "NotForward",
    "PriorDraws",
    "Private",
    "Refusal",
    "Replicate",
    "derive",
    "faster_model",
    "improper",
    "keep_training_values",
    "not_a_series",
    "one_joint_term",
    "posterior_text",
    "prior_text",
    "private_program",
    "replicates_part",
    "scored_twice",
    "underived",
]
