"""stanli's random numbers, one `_rng` call at a time, for the reference evaluator to replay.

The evaluator decides which function is called, in which order and with which arguments. Each call runs a
one-line program on a stream that has the seed of the checked run, so the two runs agree draw for draw.
"""

import math
import threading
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import numpy as np

from workflow.engines.embedded import library
from workflow.engines.embedded.backend import EmbeddedBackend, Loaded
from workflow.engines.embedded.parts import Parts
from workflow.engines.interface import Inputs
from workflow.errors import WorkflowError
from workflow.evaluator import Array, NotImplementedFeatureError, RejectionError
from workflow.language import INT, REAL, Type, parse
from workflow.language.return_types import builtin_type

type _Shape = tuple[int, ...]

_CACHED_MODEL_COUNT = 256
_thread_state = threading.local()


class ReplayStream:
    """A `RandomStream` of the evaluator."""

    def __init__(self, seed: int) -> None:
        self._stream = library.RandomStream(seed)

    def __call__(self, name: str, argument_types: Sequence[Type], arguments: Sequence[Array]) -> Array:
        types, lane_count = tuple(argument_types), len(arguments[0])
        if not types or _is_elementwise(name, len(types)):
            shapes = {argument.shape[1:] for argument in arguments if argument.ndim > 1}
            if len(shapes) > 1:
                raise RejectionError(f"{name}: sizes must match")
            if shapes:
                # Each element of a vectorized call becomes a lane of a scalar call.
                scalar_types = [INT if type.base == "int" else REAL for type in types]
                (element_count,) = shapes.pop()
                flat = [item.ravel() if item.ndim > 1 else item.repeat(element_count) for item in arguments]
                return self(name, scalar_types, flat).reshape(lane_count, element_count)
        types = _promote_types(name, types)
        result_type = builtin_type(name, types)
        dtype = np.int64 if result_type.base == "int" else np.float64
        if not lane_count:
            return np.empty(0, dtype)
        result_shape = _get_result_shape(name, result_type, arguments)
        # Reals are passed as parameters, so that one model serves all their values. Ints have to be data.
        integers = tuple(
            argument.tobytes() if type.base == "int" else argument.shape
            for type, argument in zip(types, arguments, strict=False)
        )
        loaded = _get_model_loader()(name, types, lane_count, integers, result_shape)
        reals = [
            (argument.mT if type.base == "matrix" else argument).ravel()
            for type, argument in zip(types, arguments, strict=False)
            if type.base != "int"
        ]
        point = loaded.completed(np.concatenate([*reals, [0.0]])[np.newaxis])
        rows = loaded.model.constrain(point, library.Upto.GENERATED_ONLY, self._stream)
        if rows.errors:
            raise RejectionError(rows.errors[0])
        shape = (lane_count, *result_shape)
        return rows.table[0, point.size :][: math.prod(shape)].reshape(shape, order="F").astype(dtype)


@cache
def _is_elementwise(name: str, argument_count: int) -> bool:
    """Such a function returns a scalar for scalars and an array for containers."""
    return [builtin_type(name, [type] * argument_count).rank for type in (REAL, Type("real", 1))] == [
        0,
        1,
    ] and (not name.startswith("multi_"))


# The positions of int arguments. Any other int is promoted.
_INT_POSITIONS = {
    **dict.fromkeys(("binomial_rng", "beta_binomial_rng", "lkj_corr_rng", "lkj_corr_cholesky_rng"), (0,)),
    **dict.fromkeys(("multinomial_rng", "multinomial_logit_rng", "dirichlet_multinomial_rng"), (1,)),
    "discrete_range_rng": (0, 1),
    "hypergeometric_rng": (0, 1, 2),
}


@cache
def _promote_types(name: str, types: tuple[Type, ...]) -> tuple[Type, ...]:
    return tuple(
        REAL if type == INT and position not in _INT_POSITIONS.get(name, ()) else type
        for position, type in enumerate(types)
    )


def _get_result_shape(name: str, result_type: Type, arguments: Sequence[Array]) -> _Shape:
    if not result_type.rank:
        return ()
    if name.startswith("lkj_corr"):
        return (int(arguments[0][0]),) * 2
    if name.startswith(("multi_normal", "multi_student_t")):
        return tuple(arguments[-2].shape[1:])
    if name == "hmm_latent_rng":
        return tuple(arguments[0].shape[2:])
    if name == "bernoulli_logit_glm_rng":
        return tuple(arguments[1].shape[1:])
    return tuple(max(arguments, key=np.ndim).shape[1:])


def _get_model_loader() -> Callable[..., Loaded]:
    """One of stanli's models must never serve two threads."""
    if not hasattr(_thread_state, "load_model"):
        _thread_state.load_model = lru_cache(_CACHED_MODEL_COUNT)(_load_model)
    return _thread_state.load_model  # type: ignore[no-any-return]


def _load_model(
    name: str,
    types: tuple[Type, ...],
    lane_count: int,
    integers: tuple[bytes | _Shape, ...],
    result_shape: _Shape,
) -> Loaded:
    """`integers` holds the values of each int argument, and the shape of each other one."""
    data: dict[str, object] = {"count": lane_count, "result_shape": np.array([lane_count, *result_shape])}
    for position, item in enumerate(integers):
        is_int = isinstance(item, bytes)
        data[f"x{position}_shape"] = np.array([lane_count] if is_int else item)
        if isinstance(item, bytes):
            data[f"x{position}"] = np.frombuffer(item, np.int64)
    try:
        return EmbeddedBackend(_build_program(name, types), Inputs(data)).load_outputs()
    except WorkflowError:
        raise NotImplementedFeatureError(f"the function {name} for these arguments") from None


@cache
def _build_program(name: str, types: tuple[Type, ...]) -> Parts:
    def declare(variable: str, type: Type) -> str:
        sizes = [f"{variable}_shape[{axis + 1}]" for axis in range(1 + type.rank)]
        inner = f"[{', '.join(sizes[1 + type.dims :])}]" if type.rank > type.dims else ""
        return f"array[{', '.join(sizes[: 1 + type.dims])}] {type.base}{inner} {variable};"

    result_type = builtin_type(name, types)
    named = {f"x{position}": type for position, type in enumerate(types)}
    shapes = [f"array[{1 + type.rank}] int {variable}_shape;" for variable, type in named.items()]
    declarations = {variable: declare(variable, type) for variable, type in named.items()}
    call = f"{name}({', '.join(f'{variable}[lane]' for variable in named)})"
    program = parse(f"""
        data {{
          int count;
          array[{1 + result_type.rank}] int result_shape;
          {" ".join(shapes)}
          {" ".join(declarations[variable] for variable, type in named.items() if type.base == "int")}
        }}
        parameters {{
          {" ".join(declarations[variable] for variable, type in named.items() if type.base != "int")}
          real unused;
        }}
        generated quantities {{
          {declare("result", result_type)}
          for (lane in 1:count) result[lane] = {call};
        }}
    """)
    return Parts(program)
