"""Draws of the parameters from their prior: forward where that is exact, and else by MCMC."""

import math
from typing import Any

import numpy as np

from workflow.derive import (
    LAYOUT,
    PRIOR,
    PRIOR_MODEL,
    PRIOR_REST,
    RARELY_ALLOWED,
    Forward,
    NotForward,
    Refusal,
    improper,
)
from workflow.engines import Nuts, Samples, VerificationError
from workflow.errors import DerivationError, EngineError, warn
from workflow.stats import convergence
from workflow.steps.quantities.products import report_failures
from workflow.steps.quantities.run import Draws, Run

PILOT_DRAWS = 5
CHAINS, THIN, LEAST_DRAWS = 4, 2, 500
# Where a density jumps, no step is short enough for the first of these, and the chains stand still.
ADAPT_DELTAS = (0.9, 0.6)
MAX_R_HAT = 1.05
MOST_DIVERGENT = 0.01
MOST_CUT_SHORT = 0.1


def draw_parameters_by(run: Run, count: int, progress: bool) -> tuple[Draws, str]:
    """The draws, and the name of the method that made them."""
    prior = run.model.derivation.prior
    if isinstance(prior, Refusal):
        raise cannot_simulate(prior)
    drawn = draw_forward(run, forward, count) if (forward := prior.drawn_forward) else prior.forward
    if not isinstance(drawn, Draws):
        why = prior.forward if isinstance(prior.forward, NotForward) else drawn
        assert isinstance(why, NotForward)
        return _draw_by_mcmc(run, PRIOR_MODEL, why, Draws({}, count), progress), "mcmc"
    if isinstance(prior.forward, NotForward):
        return _draw_by_mcmc(run, PRIOR_REST, prior.forward, drawn, progress), "mcmc"
    return drawn, "forward"


def cannot_simulate(why: Refusal) -> DerivationError:
    return DerivationError(f"Cannot simulate from the prior: {why}.")


def draw_forward(run: Run, forward: Forward, count: int) -> Draws | NotForward:
    if not forward.section.outputs:
        return Draws({}, count)
    try:
        if obstacle := _check_coverage(run, forward):
            return obstacle
        # A pilot, so that a hopeless rejection loop costs a few draws and not all.
        for size in [PILOT_DRAWS, count] if forward.tries else [count]:
            found = run.simulate(size, PRIOR)
            if any(RARELY_ALLOWED in each for each in found.reasons):
                return NotForward(None, RARELY_ALLOWED)
    except EngineError as error:
        return NotForward(None, str(error).rstrip("."))
    if found.failed.all():
        return NotForward(None, f"every forward draw failed: {found.reasons[0].rstrip('.')}")
    report_failures(
        "Drawing the parameters", found, advice="A prior as wide as gamma(0.001, 0.001) can underflow to 0."
    )
    return Draws.of(run.model, found.values, count)


def _check_coverage(run: Run, forward: Forward) -> NotForward | None:
    """Where only the data can tell, each cell of a parameter must have just one statement."""
    layout = run.simulate(1, LAYOUT).values if forward.uses else {}
    spans = run.model.derivation.symbols.spans
    counts = {name: layout[output][0] for name, output in forward.uses.items() if output in layout}
    for name, uses in counts.items():
        if not (uses <= 1).all():
            return NotForward(spans[name], f"{name} has more than one prior statement")
    for name, uses in counts.items():
        if name not in forward.flat and not uses.all():
            cell = ",".join(str(index + 1) for index in np.argwhere(uses == 0)[0])
            raise cannot_simulate(Refusal(spans[name], improper([f"{name}[{cell}]" if cell else name])))
    return None


def _draw_by_mcmc(run: Run, part: str, why: NotForward, drawn: Draws, progress: bool) -> Draws:
    """Add the parameters that are not `drawn` yet."""
    count = drawn.count
    each_chain = max(LEAST_DRAWS, math.ceil(count / CHAINS))
    for adapt_delta in ADAPT_DELTAS:
        samples = _sample(
            run, part, why, Nuts(CHAINS, draws=each_chain, thin=THIN, adapt_delta=adapt_delta), progress
        )
        chains = Draws.of(run.model, samples.values, 0).values
        chains = {name: each for name, each in chains.items() if name not in drawn.values}
        r_hats = {
            name: np.nan_to_num(convergence.r_hat(_by_cell(each)), nan=1).max()
            for name, each in chains.items()
        }
        is_crawling = (
            samples.stats and (samples.stats["tree_depth"] >= Nuts.max_treedepth).mean() > MOST_CUT_SHORT
        )
        if not is_crawling:
            break
    divergent = float(samples.stats["diverging"].mean()) if samples.stats else 0
    worst = max(r_hats, key=lambda name: r_hats[name], default=None)
    if worst and r_hats[worst] > MAX_R_HAT:
        failure = f"R-hat is {r_hats[worst]:.2f} for {worst}, whose prior is improper or hard to sample"
    elif divergent > MOST_DIVERGENT:
        failure = (
            f"{divergent:.0%} of its transitions diverged; the prior of {', '.join(chains)} may be improper"
        )
    else:
        diverged = f" {divergent:.1%} of its transitions diverged." if divergent else ""
        warn(f"The prior of {', '.join(chains)} cannot be drawn forward ({why}), so MCMC drew it.{diverged}")
        kept = np.linspace(0, CHAINS * each_chain - 1, count).astype(np.intp)
        sampled = {name: each.reshape(-1, *each.shape[2:])[kept] for name, each in chains.items()}
        return Draws(drawn.values | sampled, count)
    raise cannot_simulate(
        Refusal(None, f"it cannot be drawn forward ({why}), and MCMC on it did not converge: {failure}")
    )


def _sample(run: Run, part: str, why: NotForward, settings: Nuts, progress: bool) -> Samples:
    try:
        return run.model.build().sample(run.inputs(part), settings, progress=progress)
    except VerificationError:
        raise
    except EngineError as error:
        raise cannot_simulate(
            Refusal(None, f"it cannot be drawn forward ({why}), and MCMC failed: {str(error).rstrip('.')}")
        ) from None


def _by_cell(by_chain: Any) -> Any:
    return np.moveaxis(by_chain.reshape(*by_chain.shape[:2], -1).real, 2, 0)
