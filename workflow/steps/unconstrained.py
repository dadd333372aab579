"""Posterior draws as points of Stan's unconstrained space, and densities of such points."""

from collections.abc import Callable

import numpy as np

from workflow.stats.arrays import Floats
from workflow.stats.bridge import LogDensity
from workflow.steps.quantities.run import Draws, Run


class Unconstrained:
    """`points` are the draws by (chain, draw, coordinate).

    A unit vector is sampled as a standard normal vector, whose length a fit does not keep. That length is
    independent of all else, so it is drawn again here.
    """

    def __init__(self, run: Run, draws: Draws, chains: int, rng: np.random.Generator) -> None:
        self._executable, self._inputs = run.model.build(), run.inputs()
        points = np.empty((draws.count, 0))
        if draws.values:
            points = self._executable.unconstrain(self._inputs, draws.values)
        row = np.argmax(np.isfinite(points).all(axis=1))
        # At length 1, a unit vector's coordinates are its values.
        self._unit_vectors = [
            np.abs(vector[:, None] - points[row]).argmin(axis=1)
            for each in run.model.program.parameters
            if each.type.kind == "unit_vector" and (values := draws.values.get(each.name)) is not None
            for vector in values[row].reshape(-1, values.shape[-1])
        ]
        for columns in self._unit_vectors:
            points[:, columns] *= np.sqrt(rng.chisquare(len(columns), (draws.count, 1)))
        self.points = points.reshape(chains, draws.count // chains, points.shape[1])

    def density(self, of_draws: Callable[[Draws], Floats]) -> LogDensity:
        """A log density that includes the constraints' Jacobian, as a function of rows of points."""

        def of_points(points: Floats) -> Floats:
            draws = Draws(self._executable.constrain(self._inputs, points), len(points))
            excess = sum((points[:, columns] ** 2).sum(axis=1) - 1 for columns in self._unit_vectors)
            return of_draws(draws) - 0.5 * excess

        return of_points
