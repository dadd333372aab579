"""Generating a wide output in blocks of draws, each with its own random numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from workflow.engines import Generated
from workflow.errors import EngineError
from workflow.stats.arrays import Floats
from workflow.steps.blocks import Positions
from workflow.steps.quantities.run import Draws, Generator, Run
from workflow.steps.quantities.stand_in import TERMS, adds_up
from workflow.steps.threads import in_threads

# It decides which draws share a random stream: another value would change the replicates of saved fits.
BLOCK_VALUES = 2**21


@dataclass
class Batches:
    """The `parts` of a run at all of its `draws`, which give `width` values each.

    With `totals`, the run is the embedded engine's stand-in for a CmdStan fit. A block whose terms do not
    add up to these, or in which a draw fails, is left to CmdStan.
    """

    run: Run
    draws: Draws
    parts: tuple[str, ...]
    width: int
    totals: Floats | None = None
    # One of stanli's models must never serve two threads at once.
    _idle: dict[tuple[str, ...], list[Generator]] = field(default_factory=dict, init=False)

    @property
    def count(self) -> int:
        """Block b holds the draws b, b + count, and so on. A power of two, so that `spread` fills blocks."""
        needed = max(1, -(-self.draws.count * self.width // BLOCK_VALUES))
        return min(1 << (needed - 1).bit_length(), 1 << (self.draws.count.bit_length() - 1))

    def each(self, rows: Positions) -> Iterator[tuple[Positions, Generated]]:
        """The draws of each block that are among `rows`, and their outputs."""
        blocks = np.unique(rows % self.count).tolist()
        # Ctrl-C reaches only the main thread, and must end CmdStan's processes.
        mapped = in_threads if self.run.model.engine.name == "embedded" else map
        for block, found in zip(blocks, mapped(self._attempt, blocks), strict=True):
            own = self._rows(block)
            found = found or self._on_cmdstan(self.draws.at(own), block)
            if not (wanted := np.isin(own, rows)).all():
                values = {name: each[wanted] for name, each in found.values.items()}
                own, found = own[wanted], replace(found, values=values, failed=found.failed[wanted])
            yield own, found

    def joined(self, rows: Positions) -> Generated:
        """The outputs at `rows`, which must rise."""
        values, failed, reasons = {}, np.zeros(len(rows), dtype=bool), list[str]()
        for own, found in self.each(rows):
            if len(own) == len(rows):
                return found
            places = np.searchsorted(rows, own)
            for name, each in found.values.items():
                if name not in values:
                    values[name] = np.empty((len(rows), *each.shape[1:]))
                values[name][places] = each
            failed[places] = found.failed
            reasons += found.reasons
        return Generated(values, failed, tuple(dict.fromkeys(reasons)))

    def _rows(self, block: int) -> Positions:
        return np.arange(block, self.draws.count, self.count)

    def _attempt(self, block: int) -> Generated | None:
        if self.totals is None:
            return self._generate(self.parts, block)
        try:
            found = self._generate(self.parts, block)
            terms = found if self.parts == TERMS else self._generate(TERMS, block)
        except EngineError:
            return None
        is_sound = not found.failed.any() and adds_up(self.run, terms, self.totals[self._rows(block)])
        return found if is_sound else None

    def _generate(self, parts: tuple[str, ...], block: int) -> Generated:
        idle = self._idle.setdefault(parts, [])
        try:
            generator = idle.pop()
        except IndexError:
            generator = self.run.generator(*parts)
        found = generator(self.draws.at(self._rows(block)), block)
        idle.append(generator)
        return found

    @cached_property
    def _on_cmdstan(self) -> Generator:
        return self.run.on_engine("cmdstan").generator(*self.parts)
