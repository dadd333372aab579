"""Where a chain starts: the user's inits, checked, and the rest at random."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from workflow.engines.backend import Rows, Table, Transforms
from workflow.engines.columns import Layout
from workflow.engines.interface import DEFAULT_INIT_RADIUS, Inits, Values
from workflow.engines.messages import initialization_error
from workflow.errors import WorkflowError
from workflow.language import Program

TRIES_FOR_A_VALID_POINT = 100


def checked_inits(program: Program, inits: Inits, layout: Layout) -> Inits:
    """Each value as an array of its parameter's shape. Parameters of size zero are left out."""
    if not isinstance(inits, Sequence):
        return float(inits)
    return [
        {
            name: value
            for name, given in init.items()
            if (value := _checked(program, name, given, layout)) is not None
        }
        for init in inits
    ]


def find_start(
    transforms: Transforms, inits: Inits, seed: int, chain: int, refusal: Callable[[Table], str]
) -> Table:
    """As Stan does: the given values, and the rest at random, until `refusal` gives no reason. One row."""
    init, radius = (inits[chain], DEFAULT_INIT_RADIUS) if isinstance(inits, Sequence) else ({}, inits)
    given: Values = {name: value[np.newaxis] for name, value in init.items()}
    random = np.random.default_rng([seed, chain])
    for _ in range(TRIES_FOR_A_VALID_POINT):
        start = Rows(random.uniform(-radius, radius, (1, transforms.dimension())), {})
        if given:
            layout = Layout(transforms.parameter_columns())
            drawn = layout.unpack(transforms.constrain(start.table).table)
            start = transforms.unconstrain(layout.pack(drawn | given, 1))
        reason = start.errors.get(0) or refusal(start.table)
        if not reason:
            return start.table
    raise initialization_error(chain + 1, reason)


def _checked(program: Program, name: str, given: Any, layout: Layout) -> Any:
    kinds = {parameter.name: parameter.type.kind for parameter in program.parameters}
    if name not in kinds:
        raise WorkflowError(f"inits names {name}, which is not a parameter ({', '.join(kinds)}).")
    if kinds[name] == "tuple":
        return given
    if name not in layout.variables:
        return None
    variable = layout.variables[name]
    try:
        value = np.asarray(given, dtype=complex if variable.is_complex else float)
    except TypeError, ValueError:
        raise WorkflowError(f"The init of {name} is {given!r}; give numbers.") from None
    if value.shape != variable.shape:
        raise WorkflowError(f"The init of {name} has shape {value.shape}; give shape {variable.shape}.")
    return value
