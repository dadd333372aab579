"""The peers' builds: on our CmdStan install, and kept between runs where compiling is not what is timed."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from workflow.engines.cmdstan.toolchain import find_toolchain

BY_HAND = Path(__file__).parent / "by_hand"
OUTPUT = Path(__file__).parent / "results"
CACHE = Path(os.environ.get("BENCH_CACHE", OUTPUT / "cache")).absolute()
MODEL_HEADER = "stan/model/model_header.hpp"


def environment(*, precompiled_headers: bool) -> dict[str, str]:
    """What cmdstanpy needs to use the CmdStan that we use."""
    toolchain = find_toolchain()
    # On Linux, conda's CmdStan is built with gcc, and only our `install` adds clang.
    gcc = sorted(toolchain.prefix.glob("bin/*-c++")) if toolchain.prefix else []
    # By its name alone: CmdStan takes a compiler with "clang" anywhere in its path for clang.
    compiler = gcc[0].name if gcc else toolchain.compiler
    variables = toolchain.environment() | {"CMDSTAN": str(toolchain.cmdstan), "CXX": compiler}
    if precompiled_headers:
        return variables | {"MAKEFLAGS": "PRECOMPILED_HEADERS=true"}
    if toolchain.is_ours:
        # gcc takes any precompiled header that lies beside the plain one, asked or not. Only the other peer
        # put one there, so this one finds the plain header first in another folder.
        header = CACHE / "plain" / MODEL_HEADER
        header.parent.mkdir(parents=True, exist_ok=True)
        header.write_bytes((toolchain.cmdstan / "stan" / "src" / MODEL_HEADER).read_bytes())
        variables["CXXFLAGS"] = f"-I {CACHE / 'plain'}"
    return variables


def cmdstan_executable(code: str) -> Path:
    source = _source(code, "cmdstanpy")
    return _built(source.with_suffix(""), f"import cmdstanpy; cmdstanpy.compile_stan_file({str(source)!r})")


def bridgestan_library(code: str) -> Path:
    """Built as `nutpie.compile_stan_model` builds it, which keeps nothing."""
    source = _source(code, "nutpie")
    call = f"import bridgestan; bridgestan.compile_model({str(source)!r}, make_args=['STAN_THREADS=true'])"
    return _built(source.with_name("program_model.so"), call)


def _built(product: Path, call: str) -> Path:
    """In another process, for its environment. A precompiled header leaves the machine code as it is."""
    if not product.exists():
        variables = environment(precompiled_headers=True)
        done = subprocess.run([sys.executable, "-c", call], env=variables, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"The peer could not compile in {product.parent}: {done.stderr[-1000:]}")
    return product


def _source(code: str, peer: str) -> Path:
    digest = hashlib.sha256(f"{find_toolchain().version}\n{code}".encode()).hexdigest()[:16]
    source = CACHE / peer / digest / "program.stan"
    if not source.exists():
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(code)
    return source


def with_quantities(path: Path) -> str:
    """The program with the generated quantities that a user would write for it."""
    return path.read_text() + (BY_HAND / path.name).read_text()
