"""Whether fits, or a fit and a closed form, give the same marginal posteriors within Monte Carlo error."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
import xarray as xr
from scipy.special import ndtri

from workflow.errors import WorkflowError
from workflow.stats import convergence
from workflow.stats.agreement import FEATURES, Sample, z_scores
from workflow.stats.arrays import Floats, is_constant
from workflow.steps.diagnose import is_parameter
from workflow.steps.tables import Table, counted, listed, paragraph
from workflow.steps.trees import as_tree, by_draw, cell_labels, element_name, is_dict, variables

# Below this ESS the errors are so large, and so ill known, that any two fits would seem to agree.
MIN_ESS = 100
REFERENCE_POINTS = 10_000
AGREES, DIFFERS, UNDECIDED = "agrees", "differs", "undecided"

# The draws of each scalar, by its label.
Cells = dict[str, Sample]


@dataclass(frozen=True, repr=False, eq=False)
class Agreement:
    """`table` has a row for each scalar and pair of sources, the largest |z| first.

    `z` is that of the `feature` that differs most, and differs if it is beyond `limit`. `left_out` names
    the scalars that only one source has.
    """

    table: Table
    limit: float
    left_out: list[str]

    @property
    def ok(self) -> bool:
        return not (self.disagreeing or self.undecided)

    @property
    def disagreeing(self) -> list[str]:
        return self._names(DIFFERS)

    @property
    def undecided(self) -> list[str]:
        """The scalars that show no difference, but have too few effective draws to show one."""
        return [name for name in self._names(UNDECIDED) if name not in self.disagreeing]

    def __repr__(self) -> str:
        lines = []
        if self.ok:
            scalars = counted(len(self._names(AGREES)), "scalar")
            lines.append(f"No difference beyond Monte Carlo error in {scalars}.")
        if self.disagreeing:
            lines.append(
                f"Disagreement on {listed(self.disagreeing)} (|z| above {self.limit:.1f}). "
                "Run diagnose() on each fit; an approximation is seldom within Monte Carlo error."
            )
        if self.undecided:
            lines.append(
                f"Cannot tell for {listed(self.undecided)}: the ESS is below {MIN_ESS}, or some draws "
                "are not finite. Run diagnose() on each fit."
            )
        if self.left_out:
            lines.append(f"In one source only, so not compared: {listed(self.left_out)}.")
        return "\n\n".join([*map(paragraph, lines), str(self.table)])

    def _names(self, verdict: str) -> list[str]:
        return self.table.filter(pl.col("verdict") == verdict)["name"].unique(maintain_order=True).to_list()


def agreement(*fits: Any, names: str | Sequence[str] | None = None, level: float = 0.001) -> Agreement:
    """Compare each marginal's location, spread and tails between every two sources.

    Args:
        fits: Two or more sources, or one dict or list of them. A source is a fit, or a dict from variables
            or their cells ("mu", "mu[1]") to frozen SciPy distributions.
        names: The variables to compare; by default, the parameters and whatever has a distribution.
        level: The chance of a false alarm over the whole table, by Bonferroni's correction.
    """
    if not (isinstance(level, Real) and 0 < level < 1):
        raise WorkflowError(f"level is {level!r}; give a number between 0 and 1.")
    sources = _named(fits)
    trees = {label: _posterior(label, each) for label, each in sources.items() if not is_dict(each)}
    if len(sources) < 2 or not trees:
        raise WorkflowError("Give two or more fits, or a fit and a dict of SciPy distributions.")
    forms = {label: each for label, each in sources.items() if label not in trees}
    wanted = _wanted(trees, forms, names)
    chosen = {label: {name: held[name] for name in wanted if name in held} for label, held in trees.items()}
    cells = {label: _drawn_cells(held) for label, held in chosen.items()}
    known = {name: each for held in trees.values() for name, each in held.items()}
    cells |= {label: _exact_cells(each, known) for label, each in forms.items()}

    pairs = [pair for pair in itertools.combinations(sources, 2) if not forms.keys() >= set(pair)]
    rows = [row for first, second in pairs for row in _compared(first, second, cells)]
    if not rows:
        raise WorkflowError("The sources have no scalar in common; pass names= to compare other variables.")
    limit = float(-ndtri(level / (2 * len(FEATURES) * len(rows))))
    size, ess = pl.col("z").abs().fill_nan(0), pl.col("ess").fill_nan(0)
    verdict = pl.when(size > limit).then(pl.lit(DIFFERS)).when(ess < MIN_ESS).then(pl.lit(UNDECIDED))
    table = pl.DataFrame(rows).with_columns(verdict=verdict.otherwise(pl.lit(AGREES)))
    compared = set(table["name"])
    alone = dict.fromkeys(name for label in trees for name in cells[label] if name not in compared)
    return Agreement(
        Table(table.sort(size, descending=True, maintain_order=True).drop("ess")), limit, [*alone]
    )


def _named(fits: tuple[Any, ...]) -> dict[str, Any]:
    if len(fits) == 1 and isinstance(fits[0], list | tuple):
        fits = tuple(fits[0])
    elif len(fits) == 1 and is_dict(fits[0]):
        return {str(label): each for label, each in fits[0].items()}
    return {f"{'exact' if is_dict(each) else 'fit'} {at}": each for at, each in enumerate(fits, 1)}


def _posterior(label: str, fit: Any) -> dict[str, xr.DataArray]:
    if posterior := variables(as_tree(fit), "posterior"):
        return posterior
    raise WorkflowError(f"{label} holds no posterior draws; pass what sample() returns.")


def _wanted(
    trees: Mapping[str, Mapping[str, xr.DataArray]],
    forms: Mapping[str, Any],
    names: str | Sequence[str] | None,
) -> list[str]:
    held = [each for posterior in trees.values() for each in posterior.items()]
    if names is None:
        names = [name for name, each in held if is_parameter(each)]
        names += [str(key).partition("[")[0] for form in forms.values() for key in form]
    wanted = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    if unknown := [name for name in wanted if name not in dict(held)]:
        raise WorkflowError(
            f"No fit has a variable named {listed(unknown)}; choose from {', '.join(dict(held))}."
        )
    return wanted


def _labels(name: str, variable: xr.DataArray) -> list[str]:
    return [element_name(name, cell) for cell in cell_labels(variable)]


def _drawn_cells(posterior: Mapping[str, xr.DataArray]) -> Cells:
    cells = {}
    for name, variable in posterior.items():
        values = by_draw(variable).values
        flat = np.moveaxis(values.reshape(*values.shape[:2], -1), 2, 0)
        parts = {".real": flat.real, ".imag": flat.imag} if flat.dtype.kind == "c" else {"": flat}
        for suffix, part in parts.items():
            for label, cell in zip(_labels(name, variable), part, strict=True):
                cells[label + suffix] = Sample(cell[np.newaxis].astype(float))
    return cells


def _exact_cells(form: Mapping[str, Any], known: Mapping[str, xr.DataArray]) -> Cells:
    cells = {}
    for key, distribution in form.items():
        name = str(key).partition("[")[0]
        labels = _labels(name, known[name]) if name in known else []
        if key != name and key not in labels:
            raise WorkflowError(f"No fit has a cell named {key}; {name} has {listed(labels) or 'none'}.")
        if key == name and name not in known:
            raise WorkflowError(f"No fit has a variable named {name}; choose from {', '.join(known)}.")
        shape = by_draw(known[name]).shape[2:] if key == name else ()
        values, exact = _reference(key, distribution, shape)
        for label, cell in zip(labels if key == name else [key], values, strict=True):
            cells[label] = Sample(cell.reshape(1, 1, -1), exact)
    return cells


def _reference(key: str, distribution: Any, shape: tuple[int, ...]) -> tuple[Floats, bool]:
    """Quantiles by (cell, point); or draws, since SciPy's multivariate distributions have no quantiles."""
    levels = (np.arange(REFERENCE_POINTS) + 0.5) / REFERENCE_POINTS
    quantile = getattr(distribution, "ppf", None) or getattr(distribution, "icdf", None)
    try:
        if quantile:
            values = np.broadcast_to(quantile(levels.reshape(-1, *[1] * len(shape))), (len(levels), *shape))
        else:
            values = distribution.rvs(size=len(levels), random_state=0).reshape(len(levels), *shape)
    except AttributeError, TypeError, ValueError:
        values = np.array(np.nan)
    if np.isnan(values).any():
        raise WorkflowError(
            f"{key} is given as a {type(distribution).__name__}; give a valid frozen SciPy distribution of "
            f"shape {shape}, such as scipy.stats.norm(0, 1)."
        )
    return values.reshape(len(levels), -1).T.astype(float), bool(quantile)


def _compared(first: str, second: str, cells: Mapping[str, Cells]) -> Iterator[dict[str, Any]]:
    for name in (name for name in cells[first] if name in cells[second]):
        pair = cells[first][name], cells[second][name]
        z = z_scores(*pair)[:, 0]
        worst = int(np.abs(z).argmax())
        yield {
            "name": name,
            "first": first,
            "second": second,
            "first_mean": float(pair[0].values.mean()),
            "second_mean": float(pair[1].values.mean()),
            "first_sd": float(pair[0].values.std()),
            "second_sd": float(pair[1].values.std()),
            "feature": FEATURES[worst],
            "z": float(z[worst]),
            "ess": float(np.min([_ess(each) for each in pair])),
        }


def _ess(sample: Sample) -> float:
    """A constant, such as a correlation matrix's diagonal, is known exactly."""
    if sample.exact or is_constant(sample.values.ravel()):
        return np.inf
    return float(convergence.bulk_ess(sample.values)[0])
