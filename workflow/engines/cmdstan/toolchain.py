"""Finding CmdStan, make and a C++ compiler that fits it."""

import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from workflow.engines.cache import cache_folder
from workflow.engines.interface import INSTALL_COMMAND
from workflow.errors import EngineError

INSTALLED_VERSION = "2.39"
OLDEST_VERSION = (2, 37)
COMPLETE = "complete"
EXE = ".exe" if sys.platform == "win32" else ""

# A make that has started us passes on its own variables and its job server.
PARENT_MAKE_VARIABLES = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES")
COMPILER_VARIABLES = ("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "STAN_THREADS", "STAN_OPENCL")

# This ends the names of our main object and precompiled header. conda's own main object may be gcc's.
OUR_SUFFIX = "_clang"
OUR_FLAGS = (
    # Half of a compile goes on templates that Stan's headers use themselves. Only clang can do that once.
    "-fpch-instantiate-templates",
    # A cache that has been restored from a copy has new dates.
    "-Xclang -fno-pch-timestamp",
    # Stan never reads errno. Without it, the compiler may compute a repeated log or exp once.
    "-fno-math-errno",
    # Without these, gradients are up to a third slower than gcc's, which inlines more of Stan's small steps.
    "-mllvm -inline-threshold=500 -mllvm -inlinehint-threshold=1000 -fno-slp-vectorize",
    "-w",
    # On Linux that file only names a folder that clang finds anyway, and breaks at a space in the name.
    *(["--no-default-config"] if sys.platform == "linux" else []),
)


@dataclass(frozen=True)
class Toolchain:
    """`prefix` is the conda prefix that holds this CmdStan with its own compiler, if one does."""

    cmdstan: Path
    version: str
    make: str
    compiler: str
    prefix: Path | None

    @property
    def stanc(self) -> Path:
        return self.cmdstan / "bin" / f"stanc{EXE}"

    @property
    def is_ours(self) -> bool:
        return self.prefix == installed_prefix()

    def make_command(self, *arguments: str) -> list[str]:
        # make splits a path at a space. The prefix comes first on PATH, and holds CmdStan in bin/cmdstan.
        settings = [f"CXX={Path(self.compiler).name}"] if self.prefix else []
        if self.is_ours:
            settings += ["PRECOMPILED_HEADERS=true", "TBB_INC=../../include/", f"STAN_FLAGS={OUR_SUFFIX}"]
            settings.append(f"CXXFLAGS_OPTIM={' '.join(OUR_FLAGS)}")
        return [self.make, *settings, *arguments]

    def environment(self) -> dict[str, str]:
        # Flags meant for another compiler would not match our precompiled header or main object.
        dropped = PARENT_MAKE_VARIABLES + (COMPILER_VARIABLES if self.is_ours else ())
        variables = {name: value for name, value in os.environ.items() if name not in dropped}
        return variables | {"PATH": _search_path(self.prefix)}


def installed_prefix() -> Path:
    return cache_folder() / f"cmdstan-{INSTALLED_VERSION}-clang21"


def installed_marker() -> Path:
    """Written last by the installer. A conda prefix cannot be moved, so it cannot be renamed into place."""
    return installed_prefix() / COMPLETE


def find_toolchain() -> Toolchain:
    """The CmdStan that `CMDSTAN` names, or else ours, or else the newest that cmdstanpy has installed."""
    if named := os.environ.get("CMDSTAN"):
        try:
            return toolchain_at(Path(named).expanduser().absolute())
        except EngineError as error:
            raise EngineError(f"{error} Mend that, or unset CMDSTAN and run `{INSTALL_COMMAND}`.") from None
    try:
        return toolchain_at(_default_folder())
    except EngineError as error:
        raise EngineError(
            f"{error} Run `{INSTALL_COMMAND}`, which fetches CmdStan, a compiler and make, and needs no root."
        ) from None


def toolchain_at(cmdstan: Path) -> Toolchain:
    version = _version(cmdstan)
    if version is None:
        raise EngineError(f"There is no CmdStan in {cmdstan}.")
    text = ".".join(map(str, version))
    if version < OLDEST_VERSION:
        oldest = ".".join(map(str, OLDEST_VERSION))
        raise EngineError(f"The CmdStan in {cmdstan} is {text}, but {oldest} or later is needed.")

    # conda's CmdStan links only with the compiler beside it, also where its prefix is not activated.
    prefix = cmdstan.parent.parent
    gcc, clang = sorted(prefix.glob("bin/*-c++")), sorted(prefix.glob("bin/*-clang++"))
    bundled = clang + gcc if prefix == installed_prefix() else gcc + clang
    conda_prefix = prefix if bundled and (prefix / "conda-meta").is_dir() else None
    make = _program("make", os.environ.get("MAKE", "make"), conda_prefix)
    compiler = _program("C++ compiler", bundled[0].name if conda_prefix else _compiler(cmdstan), conda_prefix)
    toolchain = Toolchain(cmdstan, text, make, compiler, conda_prefix)
    if not toolchain.stanc.is_file():
        raise EngineError(f"The CmdStan in {cmdstan} has not been built: it has no bin/stanc.")
    return toolchain


def local_settings(cmdstan: Path) -> str:
    file = cmdstan / "make" / "local"
    return file.read_text(errors="replace") if file.is_file() else ""


def _default_folder() -> Path:
    if installed_marker().exists():
        return installed_prefix() / "bin" / "cmdstan"
    folders = list(Path.home().glob(".cmdstan/cmdstan-*"))
    if not folders:
        raise EngineError("CmdStan is not installed.")
    return max(folders, key=lambda folder: _version(folder) or ())


def _version(cmdstan: Path) -> tuple[int, ...] | None:
    try:
        makefile = (cmdstan / "makefile").read_text(errors="replace")
    except OSError:
        return None
    match = re.search(r"^CMDSTAN_VERSION := (\d+)\.(\d+)\.(\d+)", makefile, re.MULTILINE)
    return tuple(map(int, match.groups())) if match else None


def _compiler(cmdstan: Path) -> str:
    """The compiler that CmdStan's makefile will call."""
    chosen = re.findall(r"^\s*CXX\s*:?=\s*([^\s$]+)", local_settings(cmdstan), re.MULTILINE)
    words = chosen[-1:] or os.environ.get("CXX", "").split()
    return words[0] if words else "clang++" if sys.platform == "darwin" else "g++"


def _program(role: str, name: str, prefix: Path | None) -> str:
    found = shutil.which(name, path=_search_path(prefix))
    if found is None:
        raise EngineError(f"CmdStan needs a {role}, but {name} is not on PATH.")
    return found


def _search_path(prefix: Path | None) -> str:
    path = os.environ.get("PATH", os.defpath)
    # CmdStan's makefile also calls uname and cut, which a prefix lacks.
    return os.pathsep.join([str(prefix / "bin"), path, os.defpath]) if prefix else path
