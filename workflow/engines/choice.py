"""Choosing an engine by name."""

from workflow.engines.cmdstan.toolchain import find_toolchain
from workflow.engines.interface import Engine
from workflow.errors import EngineError

ENGINE_NAMES = ("auto", "cmdstan", "embedded")


def get_engine(name: str = "auto") -> Engine:
    """The named engine. "auto" is CmdStan where it is installed with its tools, and embedded where not."""
    if name == "cmdstan":
        toolchain = find_toolchain()
        from workflow.engines.cmdstan.engine import CmdStanEngine

        return CmdStanEngine(toolchain)
    if name == "embedded":
        from workflow.engines.embedded.engine import EmbeddedEngine

        return EmbeddedEngine()
    if name == "auto":
        try:
            return get_engine("cmdstan")
        except EngineError:
            return get_engine("embedded")
    raise EngineError(f"There is no engine {name!r}; choose one of {', '.join(ENGINE_NAMES)}.")
