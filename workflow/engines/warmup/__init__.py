"""NUTS after a pilot: short legs that pool what the chains learn, and then one fixed kernel for the draws.

Every leg is Stan's own sampler. Where the pilot does not work, Stan's own warm-up starts afresh.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from workflow.engines.backend import Backend, Leg, LostChainError, Table
from workflow.engines.interface import Nuts
from workflow.engines.progress import Report
from workflow.engines.warmup.pilot import Pilot

FIRST_LEGS, LATER_LEG = (15, 15, 20, 30, 40, 60, 80), 120
# Long paths are wasted while the metric is poor, so the limit on tree depth rises leg by leg.
FIRST_DEPTH = 5
# Stan doubles this as needed. Its own first try, of 1, can land where an ODE takes seconds to solve.
FIRST_STEP_SIZE = 0.01
# The iterations that the chains have in which to meet.
PATIENCE = 500
# The last iterations adapt the step size alone, as in Stan.
STEP_SIZE_WARMUP = 50
LEAST_WARMUP = 150
# Stan's step size gives a mean acceptance of 0.9 for a target of 0.8, and of about 0.8 for this one.
BOLD_DELTA = 0.62


@dataclass(frozen=True)
class Chains:
    """Stan's columns, their values by (chain, draw, column), and the warm-up and metric that led to them."""

    names: Sequence[str]
    table: Table
    warmup: int
    metric: str

    def __getitem__(self, name: str) -> Table:
        return self.table[..., self.names.index(name)]


def run_nuts(backend: Backend, settings: Nuts, data_size: int, report: Report) -> Chains:
    if settings.metric == "auto":
        if settings.most_warmup >= LEAST_WARMUP:
            with suppress(LostChainError):
                if chains := _piloted(backend, settings, data_size, report):
                    return chains
        settings = replace(settings, metric="diag_e")
    return Chains(*backend.run_nuts(Leg(settings), report), settings.most_warmup, settings.metric)


def _piloted(backend: Backend, settings: Nuts, data_size: int, report: Report) -> Chains | None:
    budget = settings.most_warmup - STEP_SIZE_WARMUP
    first = replace(settings, metric="unit_e", step_size=settings.step_size or FIRST_STEP_SIZE)
    leg, pilot = Leg(first), None
    for length in _lengths(budget):
        depth = min(settings.max_treedepth, FIRST_DEPTH + leg.number)
        short = replace(leg.settings, warmup=length - 1, draws=1, thin=1, max_treedepth=depth)
        trace = backend.explore(replace(leg, settings=short), _after(pilot.spent if pilot else 0, report))
        if trace is None:
            return None
        if pilot is None:
            pilot = Pilot(trace, data_size)
        else:
            pilot.add(trace)
        if pilot.spent >= min(PATIENCE, budget) and not pilot.is_mixing:
            return None
        metric = pilot.metric()
        fixed = replace(settings, warmup=STEP_SIZE_WARMUP, metric=metric.kind, step_size=None)
        leg = Leg(fixed, leg.number + 1, metric.inverses, trace.ends)
        if settings.warmup is None and pilot.has_settled:
            break
    assert pilot is not None
    warmup = pilot.spent + STEP_SIZE_WARMUP

    def draw(adapt_delta: float) -> Chains:
        last = replace(leg, settings=replace(leg.settings, adapt_delta=adapt_delta))
        return Chains(*backend.run_nuts(last, _after(budget, report)), warmup, metric.kind)

    is_bold = metric.is_nearly_normal and settings.adapt_delta == Nuts.adapt_delta
    chains = draw(BOLD_DELTA if is_bold else settings.adapt_delta)
    if is_bold and chains["divergent__"].any() and not pilot.is_left_by(chains["lp__"]):
        chains = draw(settings.adapt_delta)
    return None if pilot.is_left_by(chains["lp__"]) else chains


def _lengths(budget: int) -> Iterator[int]:
    """They sum to the budget. The last takes up what would be too short to learn from."""
    first = iter(FIRST_LEGS)
    while budget:
        length = next(first, LATER_LEG)
        length = budget if budget - length < FIRST_LEGS[0] else length
        budget -= length
        yield length


def _after(iterations: int, report: Report) -> Report:
    return lambda chain, done: report(chain, iterations + done)
