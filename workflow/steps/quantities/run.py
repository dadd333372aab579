"""A model on one data set: its switched parts, run on draws."""

import re
import secrets
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workflow.data import Data, placeholder
from workflow.derive import LAYOUT
from workflow.engines import Generated, Inputs, Values, VerificationError
from workflow.engines.interface import LARGEST_SEED, check_whole
from workflow.errors import EngineError
from workflow.steps.model import Model


def chosen_seed(seed: int | None) -> int:
    if seed is None:
        return secrets.randbelow(LARGEST_SEED // 2)
    check_whole("seed", seed, 0, LARGEST_SEED)
    return int(seed)


def with_placeholders(model: Model, given: Data, left_out: Collection[str]) -> Data:
    """Stan reads its whole data block, even where nothing uses an outcome's values."""
    values = dict(given)
    for each in model.program.data:
        if each.name in left_out:
            values[each.name] = placeholder(each, values)
    return Data(values, given.labels)


@dataclass(frozen=True)
class Draws:
    """Values of the parameters, by draw. The count is there for a program that has none."""

    values: Values
    count: int

    @classmethod
    def of(cls, model: Model, values: Values, count: int) -> Draws:
        """The parameters among these variables."""
        names = {each.name for each in model.program.parameters}
        return cls({name: each for name, each in values.items() if name.partition(".")[0] in names}, count)

    def at(self, rows: NDArray[np.intp]) -> Draws:
        return Draws({name: each[rows] for name, each in self.values.items()}, len(rows))

    @property
    def undefined(self) -> int:
        """How many draws hold a NaN."""
        return self.count - len(self._rows(lambda values: ~np.isnan(values)))

    def _rows(self, test: Callable[[NDArray[Any]], NDArray[np.bool_]]) -> NDArray[np.intp]:
        passing = np.ones(self.count, dtype=bool)
        for each in self.values.values():
            passing &= test(each.reshape(self.count, -1)).all(axis=1)
        return np.flatnonzero(passing)

    def some(self, count: int) -> Draws:
        """A few draws, far apart, that hold only finite numbers."""
        rows = self._rows(np.isfinite)
        return self.at(rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(np.intp)])


# From some draws, and the number of their block, to outputs.
Generator = Callable[[Draws, int], Generated]


@dataclass(frozen=True)
class Run:
    """`seed` fixes random transformed data and the sampler. `draw_seed` fixes what is generated.

    With `verify`, the embedded engine's results are checked against the reference evaluator.
    """

    model: Model
    data: Mapping[str, Any]
    seed: int
    draw_seed: int | None = None
    verify: bool = True

    def inputs(self, *parts: str, kept: Sequence[int] = ()) -> Inputs:
        """`kept` holds the flags of the masked model."""
        private = self.model.private
        mask = dict(zip(private.mask, (len(kept), np.array(kept, dtype=int)), strict=False))
        return Inputs({**self.data, **mask}, private.switches(*parts), self.seed, self.verify)

    def with_data(self, name: str, value: Any) -> Run:
        return replace(self, data={**self.data, name: value})

    def without_verification(self) -> Run:
        """For a result that is checked another way, or that is only part of a check and is not returned."""
        return replace(self, verify=False)

    def on_engine(self, name: str) -> Run:
        return replace(self, model=self.model.on_engine(name))

    def generate(self, draws: Draws, *parts: str, transformed: bool = True) -> Generated:
        """The transformed parameters, if wanted, and the outputs of these parts, under their own names."""
        inputs, seed = self.inputs(*parts), self._stream(parts)
        generate = partial(self.model.build().generate, count=draws.count, seed=seed, transformed=transformed)
        return self._run_with_user_names(partial(generate, inputs, draws.values), parts)

    def generator(self, *parts: str, like_cmdstan: bool = False) -> Generator:
        """As `generate`, without the transformed parameters, and kept ready for many blocks of draws."""
        ready = self.model.build().generator(self.inputs(*parts), like_cmdstan=like_cmdstan)

        def generate(draws: Draws, block: int) -> Generated:
            seed = self._stream(parts, block)
            return self._run_with_user_names(
                partial(ready, draws.values, count=draws.count, seed=seed), parts
            )

        return generate

    def simulate(self, count: int, *parts: str) -> Generated:
        """For parts that read no parameter."""
        inputs, seed = self.inputs(*parts), self._stream(parts)
        simulate = partial(self.model.build().simulate, inputs, count=count, seed=seed)
        return self._run_with_user_names(simulate, parts)

    def log_density(self, draws: Draws, *parts: str) -> NDArray[np.float64]:
        return self.model.build().log_density(self.inputs(*parts), draws.values)

    def layout(self, draws: Draws) -> Values:
        """What the derived code works out from the data alone. Stan needs some valid draw even for that."""
        if LAYOUT not in self.model.private.outputs:
            return {}
        found = self.generate(draws, LAYOUT, transformed=False)
        if found.failed.all():
            raise EngineError(next(iter(found.reasons), "there is no valid draw"))
        row = int(np.argmin(found.failed))
        return {name: each[row] for name, each in found.values.items()}

    def _stream(self, parts: tuple[str, ...], block: int = 0) -> int:
        """Each part, and each block of draws, has its own random numbers, so that no two are correlated."""
        seed = self.seed if self.draw_seed is None else self.draw_seed
        entropy = [seed, zlib.crc32(" ".join(parts).encode()), block]
        return int(np.random.SeedSequence(entropy).generate_state(1)[0])

    def _run_with_user_names(self, generate: Callable[[], Generated], parts: tuple[str, ...]) -> Generated:
        """Return the outputs of `generate`, or raise its error, with the user's variable names."""
        outputs = self.model.private.outputs
        names = {stored_name: name for part in parts for name, stored_name in outputs.get(part, {}).items()}
        try:
            generated = generate()
        except VerificationError as error:
            message = re.sub(r"\w+", lambda word: names.get(word[0], word[0]), str(error))
            raise VerificationError(message) from None
        values = {}
        for stored_name, value in generated.values.items():
            variable, dot, position = stored_name.partition(".")
            if variable in names:
                values[names[variable] + dot + position] = value[:, 0]
            else:
                values.setdefault(stored_name, value)
        return replace(generated, values=values)
