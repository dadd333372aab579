"""The variables and functions that generated code may use."""

from dataclasses import dataclass, replace

# The upper bound of a counter that is only incremented.
UNBOUNDED = 10**4


@dataclass(frozen=True)
class Symbol:
    """A variable. `bounds` are an invariant of an int's elements, which keeps every index valid.

    `kind` is int, real, vector, row_vector, matrix, reals, ints, vectors or int_table; the last four are
    arrays.
    """

    name: str
    kind: str
    shape: tuple[int, ...] = ()
    bounds: tuple[int, int] = (0, 0)
    is_mutable: bool = False
    is_positive: bool = False


@dataclass(frozen=True)
class Signature:
    """A user function. Its name has the suffix, and `result` is None if it is void."""

    name: str
    arguments: tuple[Symbol, ...]
    result: Symbol | None


@dataclass(frozen=True)
class Scope:
    """`size_names` pairs each size with an expression that has its value.

    Attributes:
        has_target: Whether statements may increment the log density.
        has_random: Whether statements may call `_rng` functions.
        has_unordered_draws: Whether an expression may have several such calls, which C++ leaves unordered.
        function: The function whose body this is.
    """

    symbols: tuple[Symbol, ...]
    size_names: tuple[tuple[int, str], ...]
    functions: tuple[Signature, ...] = ()
    has_target: bool = False
    has_random: bool = False
    has_unordered_draws: bool = False
    function: Signature | None = None
    depth: int = 0
    loop_depth: int = 0

    def add_symbols(self, *symbols: Symbol) -> Scope:
        return replace(self, symbols=(*self.symbols, *symbols))

    def enter_block(self, *symbols: Symbol, is_loop: bool = False) -> Scope:
        scope = self.add_symbols(*symbols)
        return replace(scope, depth=self.depth + 1, loop_depth=self.loop_depth + is_loop)

    def freeze_symbols(self, *names: str) -> Scope:
        """Make the variables with these `names` read-only; with no `names`, all variables."""
        symbols = tuple(
            replace(symbol, is_mutable=False) if not names or symbol.name in names else symbol
            for symbol in self.symbols
        )
        return replace(self, symbols=symbols)

    def hide_symbol(self, symbol: Symbol) -> Scope:
        """Return a scope in which the name of `symbol` is reserved, but no expression reads it."""
        symbols = tuple(item for item in self.symbols if item.name != symbol.name)
        return replace(self, symbols=(*symbols, Symbol(symbol.name, kind="")))

    def find_symbols(self, *kinds: str, is_mutable: bool = False) -> list[Symbol]:
        return [
            symbol
            for symbol in self.symbols
            if symbol.kind in kinds and (symbol.is_mutable or not is_mutable)
        ]

    def create_name(self, prefix: str) -> str:
        """Return the first unused name, so that sibling blocks reuse names as people do."""
        names = {symbol.name for symbol in self.symbols}
        return next(name for index in range(1, len(names) + 2) if (name := f"{prefix}{index}") not in names)

    def format_size(self, size: int) -> str:
        return dict(self.size_names).get(size, str(size))

    def format_type(self, symbol: Symbol) -> str:
        sizes = [self.format_size(size) for size in symbol.shape]
        return _SIZED_TYPES[symbol.kind].format(*sizes)


_SIZED_TYPES = {
    "int": "int",
    "real": "real",
    "vector": "vector[{}]",
    "row_vector": "row_vector[{}]",
    "matrix": "matrix[{}, {}]",
    "reals": "array[{}] real",
    "ints": "array[{}] int",
    "vectors": "array[{}] vector[{}]",
    "int_table": "array[{}, {}] int",
}
UNSIZED_TYPES = {
    **{kind: kind for kind in ("int", "real", "vector", "row_vector", "matrix")},
    "reals": "array[] real",
    "ints": "array[] int",
}
