"""Running loops: sequentially, or with one lane for each iteration."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from workflow.evaluator.errors import ResourceLimitError
from workflow.evaluator.expressions import Condition, IntExpression
from workflow.evaluator.indexing import read_variable, write_variable
from workflow.evaluator.lanes import Lanes, LoopMode, Variable, Variables, create_unassigned
from workflow.evaluator.values import Array

# How a statement ended: one code for all lanes, or an array with one for each.
NORMAL, CONTINUE, BREAK, RETURN = range(4)
type Exit = int | Array
type Statement = Callable[[Lanes, Variables], Exit | None]

MAX_WHILE_ITERATIONS = 1_000_000
# Shorter loops run faster in sequence.
_MIN_VECTORIZED_ITERATIONS = 4
# Keeps the temporaries of a vectorized loop in the processor's cache.
_CHUNK_LANES = 2**14


def run_while(condition: Condition, body: Statement, lanes: Lanes, variables: Variables) -> Exit | None:
    def test_condition(active: Lanes, iteration: int) -> bool | Array:
        _count_unbounded_iteration(active, iteration)
        return condition(active, variables)

    return _run_sequentially(test_condition, body, lanes, variables)


def run_with_varying_bound(
    counter_name: str,
    lower: IntExpression,
    upper: IntExpression,
    body: Statement,
    lanes: Lanes,
    variables: Variables,
) -> Exit | None:
    first = np.array(lower(lanes, variables), ndmin=1)
    counter = variables[counter_name] = Variable(first, lanes)

    def test_condition(active: Lanes, iteration: int) -> Array:
        _count_unbounded_iteration(active, iteration)
        counter.array = first + iteration
        return np.broadcast_to(read_variable(counter, (), active) <= upper(active, variables), active.size)

    return _run_sequentially(test_condition, body, lanes, variables)


def _count_unbounded_iteration(lanes: Lanes, iteration: int) -> None:
    if iteration > MAX_WHILE_ITERATIONS:
        raise ResourceLimitError(f"more than {MAX_WHILE_ITERATIONS:,} iterations of one while loop")
    lanes.state.count_iterations(lanes.size)


@dataclass(frozen=True)
class ForLoop:
    """`private_names` is None if the iterations depend on each other."""

    counter_name: str
    lower: IntExpression
    upper: IntExpression
    body: Statement
    private_names: Sequence[str] | None
    draws_random_numbers: bool
    mode: LoopMode = field(default_factory=LoopMode)

    def __call__(self, lanes: Lanes, variables: Variables) -> Exit | None:
        lower, upper = self.lower(lanes, variables), self.upper(lanes, variables)
        counts = upper - lower + 1
        if isinstance(counts, int):
            longest, total = counts, counts * lanes.size
        else:
            counts = np.maximum(counts, 0)
            longest, total = int(counts.max()), int(counts.sum())
        if longest <= 0:
            return None
        lanes.state.count_iterations(total)
        # Inside a vectorized loop, only a vectorized loop can take random numbers in order.
        is_long = longest >= _MIN_VECTORIZED_ITERATIONS or (self.draws_random_numbers and lanes.loop_depth)
        if is_long and self.private_names is not None and not self.mode.is_sequential:
            self._run_vectorized(lower, np.broadcast_to(counts, lanes.size), lanes, variables)
            return None
        first = np.array(lower, ndmin=1)
        counter = variables[self.counter_name] = Variable(first, lanes)

        def test_condition(active: Lanes, iteration: int) -> bool | Array:
            counter.array = first + iteration
            if isinstance(counts, int):
                return iteration < counts
            return np.asarray(iteration < counts[active.map_to(lanes)])

        return _run_sequentially(test_condition, self.body, lanes, variables)

    def _run_vectorized(self, lower: int | Array, counts: Array, lanes: Lanes, variables: Variables) -> None:
        stops = np.cumsum(counts)
        offsets = lower - (stops - counts)
        shared = {name: variables[name] for name in self.private_names or ()}
        for start in range(0, int(stops[-1]), _CHUNK_LANES):
            stop = min(start + _CHUNK_LANES, int(stops[-1]))
            source = np.repeat(np.arange(lanes.size), np.diff(np.clip(stops, start, stop), prepend=start))
            positions = np.arange(start, stop)
            with lanes.create_child(source, self.mode) as chunk:
                variables[self.counter_name] = Variable(positions + offsets[source], chunk)
                for name, variable in shared.items():
                    chunk.check_element_count(variable.array[0].size)
                    shape, is_int = (1, *variable.array.shape[1:]), variable.array.dtype.kind == "i"
                    variables[name] = Variable(create_unassigned(shape, is_int), chunk, is_private=True)
                self.body(chunk, variables)
                if shared and (last := np.flatnonzero(positions + 1 == stops[source])).size:
                    _copy_out(shared, chunk.create_child(last), variables)
        variables.update(shared)


def _copy_out(shared: Variables, last_iterations: Lanes, variables: Variables) -> None:
    """After the loop, a variable holds what the last iteration assigned."""
    for name, variable in shared.items():
        private = variables[name]
        value = np.broadcast_to(private.array, (private.lanes.size, *private.array.shape[1:]))
        private.check_assigned(value := value[last_iterations.source])
        write_variable(variable, (), value, last_iterations)


def _run_sequentially(
    test: Callable[[Lanes, int], bool | Array], body: Statement, lanes: Lanes, variables: Variables
) -> Exit | None:
    """Run `body` in the lanes that pass `test`, until none is left. Return the lanes that returned."""
    active, iteration = lanes, 0
    exits: Array | None = None

    def keep_lanes(mask: Array) -> Lanes:
        return active if mask.all() else lanes.create_child(active.map_to(lanes)[mask])

    def run_active[T](step: Callable[..., T], argument: object) -> T:
        if active is lanes:
            return step(lanes, argument)
        with active:
            return step(active, argument)

    while (passing := run_active(test, iteration)) is not False:
        if passing is not True:
            if not passing.any():
                break
            active = keep_lanes(passing)
        iteration += 1
        lanes.state.profile.step_count += 1
        if (codes := run_active(body, variables)) is None:
            continue
        if isinstance(codes, int) and active is lanes and codes >= BREAK:
            return RETURN if codes == RETURN else None
        codes = np.broadcast_to(codes, active.size)
        if (has_returned := codes == RETURN).any():
            exits = np.zeros(lanes.size, dtype=np.int8) if exits is None else exits
            exits[active.map_to(lanes)[has_returned]] = RETURN
        if not (remaining := codes < BREAK).any():
            break
        active = keep_lanes(remaining)
    return exits
