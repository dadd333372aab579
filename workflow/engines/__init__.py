"""The one interface that runs Stan, with CmdStan and the embedded interpreter behind it."""

from workflow.engines.cache import cache_folder
from workflow.engines.checking import check_program
from workflow.engines.choice import ENGINE_NAMES, get_engine
from workflow.engines.cleaning import Cleaned, clean
from workflow.engines.cmdstan.install import install_cmdstan
from workflow.engines.health import Health, doctor
from workflow.engines.interface import (
    Approximation,
    Density,
    Engine,
    Executable,
    Generated,
    Inits,
    Inputs,
    Nuts,
    Samples,
    UnsupportedError,
    Values,
    VerificationError,
)

__all__ = [
    "ENGINE_NAMES",
    "Approximation",
    "Cleaned",
    "Density",
    "Engine",
    "Executable",
    "Generated",
    "Health",
    "Inits",
    "Inputs",
    "Nuts",
    "Samples",
    "UnsupportedError",
    "Values",
    "VerificationError",
    "cache_folder",
    "check_program",
    "clean",
    "doctor",
    "get_engine",
    "install_cmdstan",
]
