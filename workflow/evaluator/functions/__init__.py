"""Stan's built-in functions and operators on int and real values, with the argument checks of Stan Math."""

from collections.abc import Sequence

from workflow.evaluator.functions import (
    constructors,
    containers,
    covariance,
    decompositions,
    elementwise,
    hypergeometric,
    linear_algebra,
    operators,
    products,
    reductions,
    sorting,
    sparse,
    special_functions,
)
from workflow.evaluator.functions.resolvers import Function
from workflow.language import Type

__all__ = ["FUNCTION_NAMES", "resolve_function"]

_RESOLVERS = (
    constructors.RESOLVERS
    | containers.RESOLVERS
    | covariance.RESOLVERS
    | decompositions.RESOLVERS
    | elementwise.RESOLVERS
    | hypergeometric.RESOLVERS
    | linear_algebra.RESOLVERS
    | operators.RESOLVERS
    | products.RESOLVERS
    | reductions.RESOLVERS
    | sorting.RESOLVERS
    | sparse.RESOLVERS
    | special_functions.RESOLVERS
)

FUNCTION_NAMES = frozenset(_RESOLVERS)


def resolve_function(name: str, argument_types: Sequence[Type]) -> Function | None:
    """Return the implementation of a valid call, or None if there is none.

    It takes and returns values as `workflow.evaluator.values` defines them, with ints unpromoted. The caller
    must suppress NumPy's floating-point warnings.
    """
    if name not in _RESOLVERS or any(type.base.startswith(("complex", "tuple")) for type in argument_types):
        return None
    return _RESOLVERS[name](argument_types)
