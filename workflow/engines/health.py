"""What is installed, and what would fix what is not."""

from dataclasses import dataclass
from pathlib import Path

from workflow.engines.cache import cache_folder
from workflow.engines.choice import get_engine
from workflow.engines.cmdstan.toolchain import Toolchain, find_toolchain
from workflow.errors import EngineError


@dataclass(frozen=True)
class Health:
    """`toolchain` is None where CmdStan cannot be used; `problem` then says why, and gives the fix."""

    embedded_version: str
    toolchain: Toolchain | None
    problem: str | None
    cache: Path

    @property
    def ok(self) -> bool:
        """Whether both engines can be used."""
        return self.problem is None

    @property
    def default_engine(self) -> str:
        return "cmdstan" if self.ok else "embedded"

    def __str__(self) -> str:
        rows = {"embedded": f"ready (stanli {self.embedded_version})"}
        if self.toolchain is None:
            rows["cmdstan"] = f"not ready. {self.problem}"
        else:
            rows["cmdstan"] = f"ready (CmdStan {self.toolchain.version} in {self.toolchain.cmdstan})"
            rows["compiler"] = self.toolchain.compiler
            rows["make"] = self.toolchain.make
        rows |= {"default engine": self.default_engine, "cache": str(self.cache)}
        return "\n".join(f"{label + ':':<16}{text}" for label, text in rows.items())


def doctor() -> Health:
    """Look for both engines. Nothing is compiled, fetched or written."""
    embedded_version = get_engine("embedded").version()
    try:
        return Health(embedded_version, find_toolchain(), None, cache_folder())
    except EngineError as error:
        return Health(embedded_version, None, str(error), cache_folder())
