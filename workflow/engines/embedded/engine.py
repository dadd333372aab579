"""The embedded engine: stanli, with its results verified."""

from collections.abc import Callable
from dataclasses import dataclass

from workflow.engines.embedded import library
from workflow.engines.embedded.backend import EmbeddedBackend
from workflow.engines.embedded.parts import Parts
from workflow.engines.embedded.verification.backend import VerifiedBackend
from workflow.engines.embedded.verification.reference import ReferenceProgram
from workflow.engines.executable import BuiltProgram
from workflow.engines.interface import Executable, Inputs
from workflow.engines.messages import Printed
from workflow.language import Program


@dataclass
class EmbeddedEngine:
    name: str = "embedded"

    def version(self) -> str:
        return library.version()

    def build(self, program: Program) -> Executable:
        bind = create_backend_factory(program)
        return BuiltProgram(program, bind, bind)


def create_backend_factory(program: Program) -> Callable[..., EmbeddedBackend]:
    """Return a function from `Inputs`, and optionally `Printed`, to a backend.

    CmdStan uses it for transforms, which run only the parameters' declarations and what those read.
    """
    parts, reference = Parts(program), ReferenceProgram(program)

    def bind(inputs: Inputs, printed: Printed | None = None) -> EmbeddedBackend:
        if inputs.verify:
            return VerifiedBackend(parts, inputs, printed or Printed(), reference)
        return EmbeddedBackend(parts, inputs, printed or Printed())

    return bind
