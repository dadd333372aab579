"""Which scalars a plot shows, under which labels, and what it must say of the rest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from workflow.errors import WorkflowError
from workflow.plot.posterior.samples import (
    Fits,
    Names,
    Sample,
    as_list,
    is_named,
    matching,
    read_fits,
    read_prior,
    variable_of,
)
from workflow.plot.style import plain
from workflow.stats.arrays import Flags, Floats
from workflow.stats.ecdf import evenly_spaced
from workflow.steps.summary import Draws
from workflow.steps.tables import listed

Labels = Mapping[str, str] | Sequence[str] | None
# Given a sample: in words, which scalars matter most, and a score that is highest for them.
Priority = Callable[[Sample], tuple[str, Callable[[Floats], float]] | None]


@dataclass(frozen=True)
class Selection:
    """`labels` has the shown scalars, in order. A sample may lack some, and NaN marks its unusable draws."""

    labels: dict[str, str]
    samples: list[Sample]
    notes: list[str]

    def only_sample(self, plot: str) -> Sample:
        if len(self.samples) > 1:
            raise WorkflowError(f"{plot} takes one fit, but got {len(self.samples)}; call it for each")
        return self.samples[0]

    def draws_of(self, scalar: str) -> list[Floats]:
        return [sample.scalars[scalar] for sample in self.samples if scalar in sample.scalars]

    def thinned(self, kept: Flags, at_most: int, noun: str) -> NDArray[np.intp]:
        """Flat positions of the kept draws, or of evenly spaced ones, which a note then says."""
        positions = np.flatnonzero(kept)
        if len(positions) > at_most:
            self.notes.append(f"{at_most:,} of the {len(positions):,} {noun} are drawn.")
        return positions[evenly_spaced(len(positions), at_most)]


def select(
    fits: Fits,
    names: Names,
    *,
    labels: Labels,
    log: Names,
    group: str | None,
    max_shown: int,
    prior: Draws | bool = False,
    priority: Priority | None = None,
) -> Selection:
    check_count("max_shown", max_shown)
    wanted = as_list(names)
    samples = read_fits(fits, wanted, group)
    scalars = list(dict.fromkeys(scalar for sample in samples for scalar in sample.scalars))
    if wanted:
        scalars = matching(scalars, wanted, "names")
    logged = set(matching(scalars, as_list(log), "log"))
    texts = _labels(scalars, labels, logged)
    notes: list[str] = []
    if len(scalars) > max_shown:
        which, kept = _most_telling(scalars, max_shown, samples[0], priority)
        notes.append(f"Of {len(scalars):,} scalars, these are {which}. Choose with names= or max_shown=.")
        scalars = kept
    if prior is not False and prior is not None:
        samples.append(read_prior(fits, prior, scalars))
        if lacking := [scalar for scalar in scalars if scalar not in samples[-1].scalars]:
            notes.append(f"The prior has no draws of {listed(lacking)}.")
    samples = [_usable(sample, scalars, logged, notes) for sample in samples]
    shown = {scalar: texts[scalar] for scalar in scalars if any(scalar in each.scalars for each in samples)}
    if not shown:
        raise WorkflowError("there are no finite draws to plot; choose other variables with names=")
    return Selection(shown, samples, notes)


def check_count(option: str, value: object) -> None:
    if not isinstance(value, Integral) or int(value) < 1:
        raise WorkflowError(f"{option} must be a whole number of at least 1, but got {value!r}")


def _most_telling(
    scalars: list[str], count: int, sample: Sample, priority: Priority | None
) -> tuple[str, list[str]]:
    rule = priority(sample) if priority else None
    if rule is None or not set(scalars) <= set(sample.scalars):
        return f"{count} from the start of each variable", _first_of_each(scalars, count)
    words, score = rule
    with np.errstate(invalid="ignore", over="ignore"):
        scores = np.array([score(np.ascontiguousarray(sample.scalars[scalar])) for scalar in scalars])
    return f"the {count} {words}", [scalars[at] for at in np.sort(np.argsort(-scores, kind="stable")[:count])]


def _first_of_each(scalars: list[str], count: int) -> list[str]:
    """Variables take turns, so that a long vector does not crowd out the scale declared after it."""
    seen: dict[str, int] = {}
    turns = []
    for variable in map(variable_of, scalars):
        seen[variable] = seen.get(variable, 0) + 1
        turns.append(seen[variable])
    return [scalars[at] for at in np.sort(np.argsort(turns, kind="stable")[:count])]


def _labels(scalars: list[str], labels: Labels, logged: set[str]) -> dict[str, str]:
    custom: dict[str, str] = {}
    if isinstance(labels, Mapping):
        # Whole variables first, so that an element's own label wins. Labels of other variables are spare.
        for name in sorted(labels, key=lambda name: "[" in name):
            for scalar in (scalar for scalar in scalars if is_named(scalar, name)):
                custom[scalar] = str(labels[name]) + ("" if "[" in name else scalar[len(name) :])
    elif labels is not None:
        if len(given := as_list(labels)) != len(scalars):
            raise WorkflowError(
                f"labels has {len(given)} entries for the {len(scalars)} scalars {listed(scalars)}; "
                "give one for each, or a dict by name"
            )
        custom = dict(zip(scalars, given, strict=True))
    # Only a custom label may be TeX.
    return {
        scalar: ("log₁₀ " if scalar in logged else "") + custom.get(scalar, plain(scalar))
        for scalar in scalars
    }


def _usable(sample: Sample, scalars: list[str], logged: set[str], notes: list[str]) -> Sample:
    usable, flawed = {}, []
    for scalar in (scalar for scalar in scalars if scalar in sample.scalars):
        draws = sample.scalars[scalar]
        if scalar in logged:
            if np.any(draws <= 0):
                raise WorkflowError(
                    f"{scalar} goes down to {np.nanmin(draws):.3g} in {sample.label}, so it has no "
                    "logarithm; take it out of log="
                )
            draws = np.log10(draws)
        is_finite = np.isfinite(draws)
        if not is_finite.all():
            flawed.append(f"{scalar} ({np.sum(~is_finite):,} of {draws.size:,})")
        if is_finite.any():
            usable[scalar] = np.where(is_finite, draws, np.nan)
    if flawed:
        notes.append(f"NaN or infinite draws are left out of {sample.label}: {listed(flawed)}.")
    return replace(sample, scalars=usable)
