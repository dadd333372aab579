"""What every engine does. Values are NumPy arrays in their declared shapes, after the leading draw axes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from workflow.errors import EngineError, WorkflowError
from workflow.language.nodes import Program, Span

# A tuple stands as its parts, under names such as "t.1"; an array of tuples as one array for each part.
Values = dict[str, NDArray[Any]]
# A radius on the unconstrained scale, or one mapping of (some) constrained values for each chain.
Inits = float | Sequence[Mapping[str, Any]]

INSTALL_COMMAND = "stan-workflow install"
METRICS = ("auto", "diag_e", "dense_e", "unit_e")
LONGEST_WARMUP = 1000
ADVI_ALGORITHMS = ("meanfield", "fullrank")
DEFAULT_INIT_RADIUS = 2.0
LARGEST_INT = 2**31 - 1
LARGEST_SEED = 2**32 - 1


class UnsupportedError(EngineError):
    """The program is valid Stan, but the embedded engine cannot run it correctly."""

    @classmethod
    def at(cls, span: Span | None, what: str) -> UnsupportedError:
        place = f"{span}: " if span else ""
        return cls(f"{place}the embedded engine cannot run {what}. CmdStan can: {_describe_cmdstan_use()}.")


class VerificationError(UnsupportedError):
    """The reference evaluator could not reproduce a result of the embedded engine."""

    @classmethod
    def from_mismatch(cls, span: Span | None, description: str) -> VerificationError:
        return cls(
            f"{f'{span}: ' if span else ''}the embedded engine failed verification: {description}. "
            f"CmdStan can run the program: {_describe_cmdstan_use()}."
        )

    @classmethod
    def from_limitation(cls, span: Span | None, description: str) -> VerificationError:
        return cls(
            f"{f'{span}: ' if span else ''}the embedded engine's result cannot be verified: {description}. "
            f"CmdStan needs no verification: {_describe_cmdstan_use()}. "
            "To accept an unverified result, pass verify=False or --no-verify."
        )


def _describe_cmdstan_use() -> str:
    return f'run `{INSTALL_COMMAND}`, then use the engine "cmdstan"'


def check_whole(name: str, value: object, least: int, most: int = LARGEST_INT) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise WorkflowError(f"{name} is {value!r}; give a whole number from {least} to {most}.")


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def check_inits(inits: Inits, chains: int) -> None:
    if isinstance(inits, Sequence) and all(isinstance(init, Mapping) for init in inits):
        if len(inits) != chains:
            raise WorkflowError(
                f"inits has {len(inits)} entries for {chains} chains; give one for each chain."
            )
    elif not (_is_finite(inits) and inits >= 0):  # type: ignore[operator]
        raise WorkflowError(
            f"inits is {inits!r}; give a radius of 0 or more, or one dict of values for each chain."
        )


@dataclass(frozen=True)
class Inputs:
    """What turns a program into one density.

    `switches` are int variables of the data block that turn parts of the program on and off; an engine
    that builds quickly may fold them in as constants. `data_seed` alone decides random transformed data.

    With `verify`, the embedded engine's results are checked against the reference evaluator. That runs under
    `reference_switches` if they are given, which must select the same density up to a constant.
    """

    data: Mapping[str, Any]
    switches: Mapping[str, int] = field(default_factory=dict)
    data_seed: int = 0
    verify: bool = True
    reference_switches: Mapping[str, int] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.verify, bool):
            raise WorkflowError(f"verify is {self.verify!r}; give True or False.")
        check_whole("seed", self.data_seed, 0, LARGEST_SEED)


@dataclass(frozen=True)
class Nuts:
    """Sampler settings. `draws` counts the draws kept in each chain, after thinning.

    The metric "auto" is chosen by a pilot, which with no `warmup` given ends once the chains have settled.
    Any other metric is adapted as Stan does.
    """

    chains: int = 4
    warmup: int | None = None
    draws: int = 1000
    thin: int = 1
    adapt_delta: float = 0.8
    max_treedepth: int = 10
    metric: str = "auto"
    step_size: float | None = None
    parallel_chains: int | None = None
    inits: Inits = DEFAULT_INIT_RADIUS

    def __post_init__(self) -> None:
        check_whole("chains", self.chains, 1)
        check_whole("warmup", self.most_warmup, 0)
        check_whole("thin", self.thin, 1)
        check_whole("draws", self.draws, 1, (LARGEST_INT - self.most_warmup) // self.thin)
        check_whole("max_treedepth", self.max_treedepth, 1, 30)
        if self.parallel_chains is not None:
            check_whole("parallel_chains", self.parallel_chains, 1)
        if not (_is_finite(self.adapt_delta) and 0 < self.adapt_delta < 1):
            raise WorkflowError(f"adapt_delta is {self.adapt_delta!r}; give a number between 0 and 1.")
        if self.metric not in METRICS:
            raise WorkflowError(f"metric is {self.metric!r}; choose one of {', '.join(METRICS)}.")
        if self.step_size is not None and not (_is_finite(self.step_size) and self.step_size > 0):
            raise WorkflowError(f"step_size is {self.step_size!r}; give a positive number.")
        check_inits(self.inits, self.chains)

    @property
    def most_warmup(self) -> int:
        return LONGEST_WARMUP if self.warmup is None else self.warmup

    @property
    def iterations(self) -> int:
        """The most transitions of one chain, warm-up included."""
        return self.most_warmup + self.draws * self.thin


@dataclass(frozen=True)
class Approximation:
    """One of Stan's approximations for each of the `inits`, and `draws` independent draws from each.

    The init of "laplace" is the mode, with the Jacobian in. "meanfield" and "fullrank" are ADVI's.
    """

    algorithm: Literal["pathfinder", "laplace", "meanfield", "fullrank"]
    inits: Sequence[Mapping[str, Any]]
    draws: int


@dataclass(frozen=True)
class Samples:
    """Parameters and transformed parameters, and sampler statistics under ArviZ's names, by (chain, draw).

    Variables of size zero are absent. With no parameters to move, `stats` is empty.
    `adaptation` holds the `warmup` that NUTS spent, and the `metric` that it drew with.
    """

    values: Values
    stats: Values
    adaptation: Mapping[str, int | str] = field(default_factory=dict)


@dataclass(frozen=True)
class Generated:
    """Transformed parameters and generated quantities, one row for each draw, as floats (or complex).

    A draw that threw is NaN and true in `failed`; `reasons` holds Stan's distinct messages.
    Variables of size zero are absent.
    """

    values: Values
    failed: NDArray[np.bool_]
    reasons: tuple[str, ...]


class Density(Protocol):
    """The density that NUTS sees, kept ready for many calls on rows of unconstrained coordinates."""

    @property
    def dimension(self) -> int: ...

    def __call__(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """The log density; -inf where it throws or is not finite."""

    def with_gradient(
        self, points: NDArray[np.float64], *, jacobian: bool
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The log density, which is also -inf where its gradient is not finite, and that gradient."""

    def verify(self, points: NDArray[np.float64], *, gradient: bool = False) -> None:
        """Verify the density at and around the `points` that a method returns; with `gradient`, that too.

        Raises:
            VerificationError: if the embedded engine disagrees with the reference evaluator.
        """

    def starts(self, inits: Inits, chains: int) -> NDArray[np.float64]:
        """For each chain, a point where the density is finite, chosen as Stan does."""


class Generator(Protocol):
    """A program's generated quantities, kept ready for many batches of draws, on one thread at a time."""

    def __call__(self, draws: Values, *, count: int, seed: int) -> Generated: ...


class Executable(Protocol):
    def sample(self, inputs: Inputs, settings: Nuts, *, progress: bool) -> Samples:
        """Run NUTS, seeded by `inputs.data_seed`, as Stan seeds both from one number."""

    def approximate(self, inputs: Inputs, settings: Approximation) -> Samples:
        """Each approximation is a chain. Its `stats` are `lp` and `log_ratio`, which is log p - log q.

        Only Pathfinder's q is normalised, so only its ratios can be compared between chains.
        """

    def verify(self, inputs: Inputs) -> None:
        """Verify the density at random points, as `sample` and `density` do before they start."""

    def density(self, inputs: Inputs) -> Density: ...

    def generate(
        self, inputs: Inputs, draws: Values, *, count: int, seed: int, transformed: bool = True
    ) -> Generated:
        """Run the program's outputs at `count` given values of the parameters (none, if it has none)."""

    def generator(self, inputs: Inputs, *, like_cmdstan: bool = False) -> Generator:
        """As `generate`, without the transformed parameters or what the program prints.

        With `like_cmdstan`, the random numbers are CmdStan's for the same seed, and no failure has a reason.
        """

    def simulate(self, inputs: Inputs, *, count: int, seed: int) -> Generated:
        """Run generated quantities that read no parameter, `count` times; nothing else is returned."""

    def log_density(self, inputs: Inputs, draws: Values) -> NDArray[np.float64]:
        """The density that NUTS sees (Jacobian in, constants of `~` out); NaN at a draw that throws."""

    def unconstrain(self, inputs: Inputs, draws: Values) -> NDArray[np.float64]:
        """Draws as rows of unconstrained coordinates; NaN for a draw outside the constraints."""

    def constrain(self, inputs: Inputs, points: NDArray[np.float64]) -> Values:
        """The parameters at rows of unconstrained coordinates."""


class Engine(Protocol):
    name: str

    def version(self) -> str: ...

    def build(self, program: Program) -> Executable:
        """Prepare a program. Errors, now or later, give the user's file and line from the tree's spans."""
