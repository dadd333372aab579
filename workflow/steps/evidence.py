"""The evidence (marginal likelihood) of a model, and the Bayes factor between two."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from workflow.derive import LOG_LIK
from workflow.errors import DerivationError, WorkflowError, warn
from workflow.stats.bridge import Integral, bridge_sample
from workflow.steps.diagnose import diagnose
from workflow.steps.observations import APPROXIMATE_METHODS, Outcome, align, describe_data, method_of
from workflow.steps.quantities.densities import NormalisedDensity
from workflow.steps.quantities.products import Products
from workflow.steps.quantities.proof import prove
from workflow.steps.quantities.record import Recorder, draws_of, run_of
from workflow.steps.quantities.run import Draws, Run, chosen_seed
from workflow.steps.tables import aligned, counted, listed, paragraph
from workflow.steps.trees import Fit, as_tree, variables
from workflow.steps.unconstrained import Unconstrained

BRIDGE, SMC, EXACT = "bridge sampling", "sequential Monte Carlo", "direct evaluation"
# A larger standard error of the log evidence leaves a Bayes factor open by more than a third.
MAX_ERROR = 0.15
MIN_DRAWS = 16
# The smallest Bayes factor that earns each word. Kass and Raftery (1995).
STRENGTHS = {150: "very strongly", 20: "strongly", 3: "moderately", 1: "barely"}
LARGEST_LOG = math.log(np.finfo(float).max)


@dataclass(frozen=True, repr=False, eq=False)
class Evidence:
    """The log of p(data | model), with its Monte Carlo standard error. `problems` make it unreliable."""

    log_evidence: float
    error: float
    method: str
    problems: tuple[str, ...]
    outcomes: tuple[Outcome, ...]
    other_data: dict[str, NDArray[Any]]

    @property
    def reliable(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        names = listed(outcome.name for outcome in self.outcomes) or "no data"
        sections = [
            f"Evidence for {names}, by {self.method}",
            aligned([["", "estimate", "error"], _row("log evidence", self.log_evidence, self.error)]),
            _verdict(self.problems),
        ]
        return "\n\n".join(sections)


@dataclass(frozen=True, repr=False, eq=False)
class BayesFactor:
    """How many times more probable the data are under the first model than under the second."""

    names: tuple[str, str]
    evidences: tuple[Evidence, Evidence]

    @property
    def log_bayes_factor(self) -> float:
        return self.evidences[0].log_evidence - self.evidences[1].log_evidence

    @property
    def bayes_factor(self) -> float:
        return math.inf if self.log_bayes_factor > LARGEST_LOG else math.exp(self.log_bayes_factor)

    @property
    def error(self) -> float:
        """The standard error of `log_bayes_factor`."""
        return math.hypot(*(each.error for each in self.evidences))

    @property
    def problems(self) -> tuple[str, ...]:
        return tuple(f"{name}: {problem}" for name, each in self._named() for problem in each.problems)

    @property
    def reliable(self) -> bool:
        return not self.problems

    @property
    def notes(self) -> list[str]:
        notes = ["A Bayes factor depends on the width of the priors, even where the posterior does not."]
        a, b = (each.other_data for each in self.evidences)
        if differing := [name for name in a if name in b and not _same(a[name], b[name])]:
            notes.append(
                f"The fits were given different values of {listed(differing)}. That is sound for settings "
                "and predictors, but not for a part of what was observed, such as a number of trials."
            )
        if unseen := {o.name for each in self.evidences for o in each.outcomes if o.values is None}:
            notes.append(f"The data may differ: there are no values to check for {listed(sorted(unseen))}.")
        return notes

    def __repr__(self) -> str:
        rows = [_row(f"log evidence of {name}", e.log_evidence, e.error) for name, e in self._named()]
        rows.append(_row("log Bayes factor", self.log_bayes_factor, self.error))
        sections = [
            f"Bayes factor of {' over '.join(self.names)}: {self.bayes_factor:.3g}. {self._reading()}",
            aligned([["", "estimate", "error"], *rows]),
            _verdict(self.problems),
            *(paragraph(note, "Note: ") for note in self.notes),
        ]
        return "\n\n".join(sections)

    def _named(self) -> Iterator[tuple[str, Evidence]]:
        return zip(self.names, self.evidences, strict=True)

    def _reading(self) -> str:
        size = abs(self.log_bayes_factor)
        if size <= 2 * self.error:
            return "That is 1 within Monte Carlo error."
        strength = next(word for least, word in STRENGTHS.items() if size >= math.log(least))
        return f"The data {strength} favour {self.names[0 if self.log_bayes_factor > 0 else 1]}."


def evidence(fit: Fit, *, seed: int | None = 0) -> Evidence:
    """The log marginal likelihood: an SMC fit's own, and otherwise by bridge sampling from the draws.

    All constants are restored: those that `~` drops, and those of bounds, implicit uniforms and ordering.

    Raises:
        DerivationError: for an improper prior, or a constant that cannot be known.
    """
    result = _estimate(as_tree(fit), chosen_seed(seed))
    _warn_of(result.problems)
    return result


def bayes_factor(
    a: Fit | Evidence, b: Fit | Evidence, *, names: Sequence[str] = ("a", "b"), seed: int | None = 0
) -> BayesFactor:
    """The evidence of `a` over that of `b`. Each is a fit, or a result of `evidence`.

    Raises:
        DataError: if the two were fitted to different data.
    """
    if isinstance(names, str) or len(names) != 2:
        raise WorkflowError(f"names is {names!r}; give two names, one for each model")
    found = []
    for index, (name, fit) in enumerate(zip(names, (a, b), strict=True)):
        try:
            found.append(
                fit if isinstance(fit, Evidence) else _estimate(as_tree(fit), chosen_seed(seed), index)
            )
        except WorkflowError as error:
            raise type(error)(f"model {name}: {error}") from None
    align(names[1], found[1].outcomes, names[0], found[0].outcomes)
    result = BayesFactor((names[0], names[1]), (found[0], found[1]))
    _warn_of(result.problems)
    return result


def _estimate(tree: xr.DataTree, seed: int, stream: int = 0) -> Evidence:
    run, method = run_of(tree), method_of(tree)
    if method in APPROXIMATE_METHODS:
        raise WorkflowError(
            f"the evidence needs draws of the posterior itself, and {method} only approximates it; "
            'sample with method="nuts" or method="smc"'
        )
    draws, chains = draws_of(tree, run.model)
    density = NormalisedDensity(run, draws)
    if method == "smc" and "log_evidence" in tree.attrs:
        found, name = (
            Integral(float(tree.attrs["log_evidence"]), float(tree.attrs["log_evidence_error"])),
            SMC,
        )
    else:
        rng = np.random.default_rng([seed, stream])
        space = Unconstrained(run, draws, chains, rng)
        if space.points.size:
            found, name = _bridged(space, density, rng), BRIDGE
        else:
            found, name = Integral(float(density(draws.some(1))[0]), 0.0), EXACT
        found = Integral(found.log_value, math.hypot(found.error, density.error))
    return Evidence(
        found.log_value,
        found.error,
        name,
        () if name == EXACT else tuple(_problems(tree, found.error)),
        tuple(_outcomes(run, draws)),
        {name: each.values for name, each in variables(tree, "constant_data").items()},
    )


def _outcomes(run: Run, draws: Draws) -> Iterator[Outcome]:
    """From the program, since a fit made with generate=False does not say which cells are scored."""
    observed = Products(run, draws, Recorder(run, 1), prove(run, draws)).observed_data()
    for name, derived in run.model.derivation.outcomes.items():
        if name in observed:
            yield describe_data(name, observed[name])
        else:
            terms = run.generate(draws.some(1), LOG_LIK).values.get(derived.log_lik.variable, ())
            yield Outcome(name, tuple(str(n + 1) for n in range(np.size(terms))), False, None, "")


def _bridged(space: Unconstrained, density: NormalisedDensity, rng: np.random.Generator) -> Integral:
    if (count := space.points.shape[1]) < MIN_DRAWS:
        raise WorkflowError(
            f"the fit has {counted(count, 'draw')} a chain; bridge sampling needs hundreds, so sample more"
        )
    found = bridge_sample(space.points, space.density(density), rng)
    if math.isnan(found.log_value):
        raise DerivationError(
            "Cannot compute the evidence: the draws do not move, or no normal distribution overlaps them. "
            'See what diagnose() says of the fit, or sample with method="smc".'
        )
    return found


def _problems(tree: xr.DataTree, error: float) -> Iterator[str]:
    sampled = [
        name for name, each in variables(tree, "posterior").items() if each.attrs.get("block") == "parameters"
    ]
    yield from diagnose(tree, names=sampled or None).problems
    if math.isnan(error):
        yield "The error is unknown. Sample more than one chain."
    elif error > MAX_ERROR:
        yield (
            f"The error of the log evidence is {error:.2g}, above {MAX_ERROR}, and may itself be too low. "
            "Take more draws, or reparameterise so that the posterior is nearer to a normal."
        )


def _warn_of(problems: Sequence[str]) -> None:
    if problems:
        warn(f"The evidence is unreliable. {' '.join(problems)}")


def _verdict(problems: Sequence[str]) -> str:
    if not problems:
        return "Reliable, if the draws cover every mode of the posterior."
    return "\n".join(["Unreliable.", *(paragraph(problem, "Problem: ") for problem in problems)])


def _row(title: str, estimate: float, error: float) -> list[str]:
    return [title, f"{estimate:.3f}", f"{error:.3f}"]


def _same(a: NDArray[Any], b: NDArray[Any]) -> bool:
    return np.array_equal(a, b, equal_nan=True)
