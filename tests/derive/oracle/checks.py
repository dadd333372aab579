"""What must hold between a program's own density and anything that claims to be derived from it."""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

# Each comparison has one chance in ten million of a false alarm; the suite makes tens of thousands.
ALARM_P, ALARM_Z = 1e-7, 5.4
EXACT = 1e-8
# Quadrature meets kinks, as in the double exponential.
QUADRATURE = 1e-4
COUNTS = np.arange(-3, 400)
_TAIL = np.geomspace(8, 1e8, 70)
GRID = np.concatenate([-_TAIL[::-1], np.linspace(-8, 8, 200)[1:-1], _TAIL])
NEAR_AN_EDGE = np.geomspace(1e-13, 0.3, 45)
NODES, WEIGHTS = np.polynomial.legendre.leggauss(5)


@dataclass(frozen=True)
class Law:
    """The law of one datum given the rest: its log density where it was observed, and its cdf on a grid."""

    log_density: float
    grid: np.ndarray
    cdf: np.ndarray

    def pit(self, draws, random):
        """Uniform if the draws follow this law; randomised for counts."""
        upto = np.interp(draws, self.grid, self.cdf)
        if self.grid is not COUNTS:
            return upto
        return random.uniform(np.interp(draws - 1, self.grid, self.cdf), upto)


def with_cell(values, cell, candidates):
    rows = np.repeat(np.asarray(values, dtype=float)[None], len(candidates), axis=0)
    rows[:, *cell] = candidates
    return rows


def conditional_law(density, parameters, name, cell):
    """Normalise the whole density over one datum. Priors and Jacobians cancel."""
    observed = np.asarray(density.data[name])

    def log_density(points):
        return density(parameters, {name: with_cell(observed, cell, points.ravel())}).reshape(points.shape)

    here = density(parameters)[0]
    if observed.dtype.kind == "i":
        grid, masses = COUNTS, np.exp(log_density(COUNTS) - here)
    else:
        grid = _with_edges(log_density)
        half = np.diff(grid)[:, None] / 2
        heights = np.exp(log_density(grid[:-1, None] + half * (1 + NODES)) - here)
        masses = np.append(0, (heights * half) @ WEIGHTS)
    return Law(-np.log(masses.sum()), grid, masses.cumsum() / masses.sum())


def _with_edges(log_density):
    """The grid, with the ends of the support and many points near them."""
    inside = np.isfinite(log_density(GRID))
    (crossed,) = np.nonzero((inside[1:] != inside[:-1]) & (np.abs(GRID[1:]) < 50))
    lower, upper = GRID[crossed], GRID[crossed + 1]
    for _ in range(5 * bool(crossed.size)):
        points = np.linspace(lower, upper, 200)
        inside = np.isfinite(log_density(points))
        first, each = np.argmax(inside != inside[0], axis=0), np.arange(len(crossed))
        lower, upper = points[first - 1, each], points[first, each]
    near = lower[:, None] + np.concatenate([-NEAR_AN_EDGE, [0], NEAR_AN_EDGE])
    return np.unique(np.append(GRID, near))


def assert_close(found, expected, what, tolerance=EXACT):
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance, err_msg=what)


def assert_uniform(pits, what):
    """Each column is uniform, so are they all together, and no two are correlated."""
    assert np.isfinite(pits).all(), f"{what}: some draws failed"
    for column in [*pits.T, pits.ravel()]:
        ordered, count = np.sort(column), len(column)
        distance = np.abs(ordered - (np.arange(count) + 0.5) / count).max()
        assert special.kolmogorov(distance * count**0.5) > ALARM_P, f"{what}: cdfs differ by {distance:.3f}"
    if pits.shape[1] > 1:
        correlations = np.corrcoef(pits.T)[np.triu_indices(pits.shape[1], 1)]
        assert np.abs(correlations).max() * len(pits) ** 0.5 < ALARM_Z, f"{what}: the cells are correlated"


def assert_follows(draws, law, what="draws"):
    """`law` is a frozen SciPy distribution, whose arguments may differ by column."""
    draws = np.asarray(draws, dtype=float)
    pits = law.cdf(draws)
    if isinstance(law.dist, stats.rv_discrete):
        pits = np.random.default_rng(0).uniform(law.cdf(draws - 1), pits)
    assert_uniform(pits.reshape(len(draws), -1), what)


def assert_stationary(draws, log_density, discrete, what):
    """Draws by (draw, cell) follow a joint density only if a Metropolis move leaves their moments alone.

    Each cell is moved up and down with Barker's acceptance probability. The expected change of a bounded
    function of that cell, or of its product with any cell, is then zero. No normalising constant is needed.
    """
    assert np.isfinite(draws).all(), f"{what}: some draws failed"
    here = log_density(draws)
    assert np.isfinite(here).all(), f"{what}: some draws lie outside the support"
    lower, centre, upper = np.quantile(draws, [0.16, 0.5, 0.84], axis=0)
    spread = np.where(discrete, np.maximum((upper - lower) / 2, 1), (upper - lower) / 2)
    assert spread.all(), f"{what}: a cell is constant"
    steps = np.diag(np.where(discrete, 1, 0.7 * spread))
    moved = draws + np.stack([steps, -steps])[:, :, None]
    accepted = special.expit(log_density(moved.reshape(-1, len(steps))).reshape(moved.shape[:3]) - here)
    for cell in range(len(steps)):
        before, after = (
            bounded[..., [cell]] * np.insert(bounded, 0, 1, axis=-1)
            for bounded in (np.tanh((each - centre) / (2 * spread)) for each in (draws, moved[:, cell]))
        )
        changes = (accepted[:, cell, :, None] * (after - before)).sum(axis=0)
        scores = np.abs(changes.sum(axis=0)) / np.sqrt((changes**2).sum(axis=0) + 1e-12)
        assert scores.max() < ALARM_Z, f"{what}: cell {cell + 1} is {scores.max():.1f} standard errors off"
