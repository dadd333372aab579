"""A resolver selects the overload of a built-in function from its argument types, once per call site."""

from collections.abc import Callable, Mapping, Sequence

from workflow.evaluator.values import Array, align_ranks, to_real
from workflow.language import Type

type Function = Callable[..., Array]
type Resolver = Callable[[Sequence[Type]], Function | None]


def ignore_types(function: Function) -> Resolver:
    """Return a resolver for a function that needs only the shapes and dtypes of its arguments."""
    return lambda types: function


def promote_ints(function: Function) -> Resolver:
    """Return a resolver for a function of real arguments only."""

    def resolve(types: Sequence[Type]) -> Function:
        if any(type.base in ("int", "unknown") for type in types):
            return lambda *arguments: function(*map(to_real, arguments))
        return function

    return resolve


def align_arguments(name: str, resolver: Resolver) -> Resolver:
    """Extend the resolver of an elementwise function to mixtures of scalars and containers."""

    def resolve(types: Sequence[Type]) -> Function | None:
        function = resolver(types)
        is_scalar = [type.rank == 0 and type.base != "unknown" for type in types]
        if function is None or len(types) == 1 or all(is_scalar):
            return function
        if is_scalar == [True, False] and types[1].rank == 1:
            return lambda x, y: function(x[:, None], y)
        if is_scalar == [False, True] and types[0].rank == 1:
            return lambda x, y: function(x, y[:, None])
        return lambda *arguments: function(*align_ranks(name, *arguments))

    return resolve


def vectorize_real(name: str, function: Function) -> Resolver:
    """Return a resolver for an elementwise function of real arguments that broadcasts as NumPy does."""
    return align_arguments(name, promote_ints(function))


def vectorize_table(functions: Mapping[str, Function]) -> dict[str, Resolver]:
    return {name: vectorize_real(name, function) for name, function in functions.items()}


def map_table(
    make_resolver: Callable[[Function], Resolver], functions: Mapping[str, Function]
) -> dict[str, Resolver]:
    return {name: make_resolver(function) for name, function in functions.items()}


def select_by_count(resolvers: Mapping[int, Resolver]) -> Resolver:
    """Return a resolver that dispatches on the number of arguments."""
    return lambda types: resolvers[len(types)](types) if len(types) in resolvers else None


def select_by_base(index: int, functions: Mapping[str, Function]) -> Resolver:
    """Return a resolver that dispatches on the base type of argument `index`."""
    return lambda types: functions.get(types[index].base)
