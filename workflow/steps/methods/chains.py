"""The two Markov chain methods."""

from dataclasses import dataclass, replace

from workflow.derive import MODEL
from workflow.engines import Inits, Nuts, Samples
from workflow.engines.interface import DEFAULT_INIT_RADIUS, check_whole
from workflow.errors import WorkflowError
from workflow.stats.metropolis import blocks, metropolis
from workflow.steps.methods.fitted import Fitted, Size, random_numbers, values_at
from workflow.steps.methods.rewritten import USED, sample_posterior
from workflow.steps.quantities.run import Run
from workflow.steps.task_progress import task_progress

WARMUP_PER_DIMENSION = 1000


@dataclass(frozen=True)
class Metropolis(Size):
    """A random walk needs steps in proportion to its dimension, so the defaults grow with it."""

    warmup: int | None = None
    thin: int | None = None
    inits: Inits = DEFAULT_INIT_RADIUS

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value, least in [("warmup", self.warmup, 0), ("thin", self.thin, 1)]:
            if value is not None:
                check_whole(name, value, least)


@dataclass(frozen=True)
class NutsOptions(Nuts):
    """The sampler's settings, and whether it may run the faster model block."""

    rewrite: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.rewrite, bool):
            raise WorkflowError(f"rewrite is {self.rewrite!r}; give True or False.")


def run_nuts(run: Run, settings: NutsOptions, progress: bool) -> Fitted:
    samples, rewrites = sample_posterior(run, settings, rewrite=settings.rewrite, progress=progress)
    return Fitted(samples, replace(settings, rewrite=rewrites == USED), {"rewrites": rewrites})


def run_metropolis(run: Run, settings: Metropolis, progress: bool) -> Fitted:
    density = run.model.build().density(run.inputs(MODEL))
    starts = density.starts(settings.inits, settings.chains)
    steps = starts.shape[1] + 1
    warmup = WARMUP_PER_DIMENSION * steps if settings.warmup is None else settings.warmup
    draws, thin = settings.draws, settings.thin or steps
    with task_progress("Metropolis", blocks(warmup) + blocks(draws * thin), show=progress) as advance:
        walk = metropolis(density, starts, warmup, draws, thin, random_numbers(run), advance)
    density.verify(walk.points)
    stats = {"lp": walk.log_density, "acceptance_rate": walk.acceptance}
    return Fitted(Samples(values_at(run, walk.points), stats), replace(settings, warmup=warmup, thin=thin))
