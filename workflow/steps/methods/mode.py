"""The highest mode that several starts lead to."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from workflow.derive import MODEL
from workflow.engines import Inits, Values
from workflow.errors import EngineError
from workflow.stats.modes import CONVERGED, Peak, climb
from workflow.steps.methods.fitted import parameters_at, values_at
from workflow.steps.quantities.run import Run
from workflow.steps.tables import Table, counted, listed, paragraph

# The change in a parameter, relative to 1 + its size, that one more Newton step may make at a mode.
SETTLED = 1e-3


@dataclass(frozen=True, repr=False, eq=False)
class Mode:
    """`values` holds parameters and transformed parameters. `log_density` lacks the constants of `~`.

    `other_modes` are the log densities of lower modes, and `failed_starts` counts those that led to none.
    """

    values: Values
    log_density: float
    jacobian: bool
    other_modes: list[float]
    failed_starts: int
    seed: int

    @property
    def table(self) -> Table:
        cells = [
            (f"{name}[{','.join(str(at + 1) for at in index)}]" if index else name, value)
            for name, array in self.values.items()
            for index, value in np.ndenumerate(array)
        ]
        return Table({"name": [name for name, _ in cells], "value": [float(value) for _, value in cells]})

    def __repr__(self) -> str:
        scale = (
            "with the Jacobian, so on the unconstrained scale"
            if self.jacobian
            else "without the Jacobian, so on the scale of the parameters as declared"
        )
        notes = []
        if self.other_modes:
            lower = listed(f"{each:.6g}" for each in self.other_modes)
            notes.append(f"Other starts led to lower modes ({lower}). More starts may find a higher one.")
        if self.failed_starts:
            notes.append(f"{counted(self.failed_starts, 'start')} led to no mode.")
        heading = paragraph(f"The mode {scale}. Log density {self.log_density:.6g}.")
        return "\n\n".join([heading, str(self.table), *(paragraph(note, "Note: ") for note in notes)])


def find_mode(run: Run, inits: Inits, starts: int, *, jacobian: bool) -> Mode:
    density = run.model.build().density(run.inputs(MODEL))
    points = np.unique(density.starts(inits, starts), axis=0)
    ends = [climb(partial(density.with_gradient, jacobian=jacobian), point) for point in points]
    ends.sort(key=lambda peak: -peak.log_density)
    peaks = [peak for peak in ends if peak.converged and not _moving(run, peak)]
    if not peaks:
        moving = _moving(run, ends[0])
        raise EngineError(
            f"Found no mode from {counted(len(ends), 'start')}"
            + (f": the density still rises as {listed(moving)} moves" if moving else "")
            + ". It may have none, as when a scale can shrink to 0 or a flat prior lets a slope grow without "
            "end. Use firmer priors or other inits, or sample the posterior with NUTS."
        )
    density.verify(peaks[0].point, gradient=True)
    heights = np.array([peak.log_density for peak in peaks])
    lower = heights[1:][-np.diff(heights) > 2 * CONVERGED]
    values = values_at(run, peaks[0].point)
    return Mode(values, peaks[0].log_density, jacobian, lower.tolist(), len(ends) - len(peaks), run.seed)


def _moving(run: Run, peak: Peak) -> list[str]:
    """A parameter that nears a bound settles, though its coordinate does not. One that grows never does."""
    values = parameters_at(run, np.stack([peak.point, peak.point + peak.step])).values
    return [name for name, (now, then) in values.items() if not np.allclose(now, then, SETTLED, SETTLED)]
