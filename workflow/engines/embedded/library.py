"""stanli's shared library: its compiler and its BridgeStan interface.

stanli's Python classes give no message for a failed draw, so this module calls the C functions beneath them.
No handle here is shared between threads.
"""

import ctypes
import json
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_char_p
from enum import IntEnum
from functools import lru_cache

import numpy as np
import stanli

from workflow.engines.backend import Rows, Table, joined_json
from workflow.engines.embedded.bindings import PrintCallback, bridge
from workflow.engines.embedded.loop_limits import LIMIT_MARK, raise_if_limit_reached
from workflow.engines.messages import PRINT_MARK, Printed


class Upto(IntEnum):
    """The last block whose variables are written."""

    PARAMETERS = 0
    TRANSFORMED_PARAMETERS = 1
    GENERATED_QUANTITIES = 2
    # Those, without the transformed parameters.
    GENERATED_ONLY = 3


class StanliError(Exception):
    """stanli's own message."""


class _Listener(threading.local):
    """Where output goes while this thread is inside the library."""

    printed: Printed | None = None
    note: str = ""


_listener = _Listener()
# Chains run on the library's own threads, which cannot be told apart, so every run in progress hears them.
chain_listeners: dict[int, Printed] = {}
# For each run in progress, by the mark that its program prints: the messages of loops that hit their limit.
limit_messages: dict[str, list[str]] = {}


def _hear(address: int, length: int) -> None:
    line = ctypes.string_at(address, length).decode(errors="replace")
    if line.startswith(LIMIT_MARK):
        limit_messages.get(line.partition(" ")[0], []).append(line)
    elif not line.startswith(PRINT_MARK):
        _listener.note = line
    elif _listener.printed is not None:
        _listener.printed.hear(line)
    else:
        for printed in list(chain_listeners.values()):
            printed.hear(line)


# The library keeps only the address, so this must live as long as the module.
_print_callback = PrintCallback(_hear)
bridge.bs_set_print_callback(_print_callback, None)


@contextmanager
def listening(printed: Printed) -> Iterator[None]:
    _listener.printed, _listener.note = printed, ""
    try:
        yield
    finally:
        _listener.printed = None


def version() -> str:
    return str(stanli.__version__)


@lru_cache(maxsize=128)
def translate(text: str, fast: bool = False) -> str:
    """Run the bundled stanc, which gives the program in the form that the library loads."""
    try:
        return str(stanli.stan_to_mir(text, fast_math=fast))
    except RuntimeError as error:
        raise StanliError(str(error)) from None


def _take(message: c_char_p) -> str:
    text = (message.value or b"").decode(errors="replace")
    bridge.bs_free_error_msg(message)
    return text


class RandomStream:
    """One random number generator, which successive calls of `Model.constrain` advance, on any model."""

    def __init__(self, seed: int) -> None:
        self.handle: int = bridge.bs_rng_construct(int(seed), None)
        weakref.finalize(self, bridge.bs_rng_destruct, self.handle)


class Model:
    """A program with its data. `note` is what stanli said about parts that it interprets or has dropped."""

    def __init__(self, text: str, data: str, seed: int, printed: Printed) -> None:
        manifest = {"__stanli": {"build_id": stanli.build_id(), "mir": translate(text)}}
        document = joined_json(json.dumps(manifest), data)
        message = c_char_p()
        with listening(printed):
            self._handle = bridge.bs_model_construct(document.encode(), int(seed), byref(message))
        if not self._handle:
            raise StanliError(_take(message))
        weakref.finalize(self, bridge.bs_model_destruct, self._handle)
        self._printed = printed
        self._names: dict[Upto, list[str]] = {}
        self.note = _listener.note
        self.dimension: int = bridge.bs_param_unc_num(self._handle)

    def names(self, upto: Upto) -> list[str]:
        if upto not in self._names:
            text: str = bridge.bs_param_names(self._handle, *_blocks(upto)).decode()
            self._names[upto] = text.split(",") if text else []
        return self._names[upto]

    def unconstrain(self, parameters: Table) -> Rows:
        return self._map_rows(
            parameters,
            self.dimension,
            lambda row, out, message: bridge.bs_param_unconstrain(self._handle, row, out, message),
        )

    def log_density(self, points: Table) -> Rows:
        return self._map_rows(
            points,
            1,
            lambda row, out, message: bridge.bs_log_density(self._handle, True, True, row, out, message),
        )

    def gradient(self, points: Table) -> Rows:
        """The log density, and then its gradient."""
        return self._map_rows(
            points,
            1 + self.dimension,
            lambda row, out, message: bridge.bs_log_density_gradient(
                self._handle, True, True, row, out, out + ctypes.sizeof(ctypes.c_double), message
            ),
        )

    def constrain(self, points: Table, upto: Upto, seed: int | RandomStream) -> Rows:
        """An int `seed` starts a new stream; a `RandomStream` continues from its current state."""
        names = self.names(upto)
        transformed, generated = _blocks(upto)
        stream = seed if isinstance(seed, RandomStream) else RandomStream(seed)
        return self._map_rows(
            points,
            len(names),
            lambda row, out, message: bridge.bs_param_constrain(
                self._handle, transformed, generated, row, out, stream.handle, message
            ),
            names,
        )

    def _map_rows(
        self, inputs: Table, width: int, call: Callable[[int, int, object], int], names: Sequence[str] = ()
    ) -> Rows:
        inputs = np.ascontiguousarray(inputs, dtype=np.float64)
        table = np.empty((len(inputs), width))
        source, target = inputs.ctypes.data, table.ctypes.data
        source_step, target_step = inputs.shape[1] * inputs.itemsize, width * table.itemsize
        errors = {}
        message = c_char_p()
        # Not `listening`: a context manager costs more than evaluating a small model once.
        _listener.printed = self._printed
        try:
            for row in range(len(inputs)):
                if call(source + row * source_step, target + row * target_step, byref(message)):
                    errors[row] = _take(message)
                    raise_if_limit_reached(errors[row])
                    table[row] = np.nan
        finally:
            _listener.printed = None
        return Rows(table, errors, names)


def _blocks(upto: Upto) -> tuple[bool, bool]:
    return upto in (Upto.TRANSFORMED_PARAMETERS, Upto.GENERATED_QUANTITIES), upto >= Upto.GENERATED_QUANTITIES
