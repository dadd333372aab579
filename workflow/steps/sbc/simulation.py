"""True values and a data set for each trial, from a model or from a Python function."""

import hashlib
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from workflow.data import Data
from workflow.derive import Refusal, Replicate, replicates_part
from workflow.engines import Generated, Values
from workflow.engines.backend import to_json
from workflow.engines.trees import declared_names
from workflow.errors import DataError, DerivationError, WorkflowError
from workflow.language import Declare, to_stan
from workflow.steps.model import Model
from workflow.steps.outcome_forms import is_masked, why_no_data_set
from workflow.steps.parallel import task_seed
from workflow.steps.prior import draw_parameters
from workflow.steps.quantities.prior_draws import cannot_simulate
from workflow.steps.quantities.proof import Proof, prove, run_time_refusal
from workflow.steps.quantities.run import Draws, Run, with_placeholders
from workflow.steps.tables import listed

Simulator = Callable[[np.random.Generator, dict[str, Any]], Mapping[str, Any]]
# What a simulator made for one trial, by name; and why it is incomplete, if it is.
Simulated = tuple[dict[str, Any], str | None]

SIMULATOR_STREAM = 0


@dataclass(frozen=True)
class Case:
    """With an `error`, there is no data set to fit, and `data` is only what the user gave."""

    truth: Values
    data: Data
    error: str | None

    def digest(self) -> str:
        return hashlib.sha256(to_json({**self.truth, **self.data}).encode()).hexdigest()


def simulate(
    model: Model,
    simulator: Model | Simulator | None,
    data: Any,
    trials: int,
    seed: int,
    progress: bool,
    verify: bool,
) -> list[Case]:
    """All in this process, so a function need not be picklable, and no worker affects the values."""
    if simulator is None or isinstance(simulator, Model):
        simulated = _from_model(simulator or model, data, trials, seed, progress, verify)
        given = model.bind(data, optional=declared_names(model.program.data))
    elif callable(simulator):
        given = model.bind(data, optional=declared_names(model.program.data))
        simulated = [_from_function(model, simulator, given, seed, each + 1) for each in range(trials)]
    else:
        raise WorkflowError(
            f"simulator is a {type(simulator).__name__}; give what compile_model() returns, or a function."
        )
    cases = [_case(model, given, *each) for each in simulated]
    if all(each.error for each in cases):
        raise DataError(f"No simulated data set can be fitted. The first: {cases[0].error}")
    shapes = [{name: value.shape for name, value in each.truth.items()} for each in cases]
    if other := next((each for each in shapes if each != shapes[0]), None):
        raise WorkflowError(
            f"The true values have shapes {shapes[0]} in one trial and {other} in another; give one shape."
        )
    return cases


def _case(model: Model, given: Data, values: dict[str, Any], error: str | None) -> Case:
    inputs, unknowns = declared_names(model.program.data), _unknowns(model)
    new = {name: value for name, value in values.items() if name in inputs}
    truth = {
        name: _true_value(unknowns[variable], value)
        for name, value in values.items()
        if (variable := name.partition(".")[0]) in unknowns
    }
    observed = model.derivation.reading.observed & inputs if model.derivation.reading else set()
    missing = inputs & model.derivation.outcomes.keys() - new.keys()
    if missing or (observed and not observed & new.keys()):
        raise WorkflowError(
            f"The simulator gives no {listed(sorted(missing or observed))}, which the model is fitted to. "
            "Use the model's own names in it."
        )
    if error:
        return Case(truth, given, error)
    try:
        return Case(truth, model.bind(Data({**given, **new}, given.labels)), None)
    except DataError as refused:
        return Case(truth, given, f"The simulated data do not fit the data block: {refused}")


def _unknowns(model: Model) -> dict[str, Declare]:
    program = model.program
    blocks = program.parameters + program.transformed_parameters + program.generated_quantities
    return {each.name: each for each in blocks if isinstance(each, Declare)}


def _true_value(declared: Declare, value: Any) -> Any:
    try:
        array = np.asarray(value, dtype=complex if np.iscomplexobj(value) else float)
    except TypeError, ValueError:
        raise WorkflowError(f"The simulator gives {value!r} for {declared.name}; give numbers.") from None
    if array.size and declared.type.kind != "tuple" and array.ndim != len(declared.type.shape):
        raise WorkflowError(
            f"The simulator gives {declared.name} the shape {array.shape}; give a {to_stan(declared.type)}."
        )
    return array


def _from_function(model: Model, function: Simulator, given: Data, seed: int, number: int) -> Simulated:
    random = np.random.default_rng(task_seed(seed, number, SIMULATOR_STREAM))
    values = function(random, deepcopy(dict(given)))
    if not isinstance(values, Mapping):
        raise WorkflowError(
            f"The simulator returned a {type(values).__name__}; return one dict of true values and data."
        )
    known = declared_names(model.program.data) | _unknowns(model).keys()
    if strangers := [str(name) for name in values if str(name).partition(".")[0] not in known]:
        raise WorkflowError(
            f"The simulator gives {listed(strangers)}, which the model does not have "
            f"({', '.join(sorted(known))})."
        )
    # The function may fill the same arrays again.
    return deepcopy(dict(values)), None


def _from_model(
    model: Model, data: Any, trials: int, seed: int, progress: bool, verify: bool
) -> list[Simulated]:
    derivation = model.derivation
    if isinstance(derivation.prior, Refusal):
        raise cannot_simulate(derivation.prior)
    if refusal := why_no_data_set(derivation):
        raise _cannot(refusal)
    given = model.bind(data, optional=derivation.optional_outcomes)
    data = with_placeholders(model, given, derivation.optional_outcomes - given.keys())
    run = Run(model, data, seed, verify=verify)
    parameters = draw_parameters(run, trials, progress)
    proof = prove(run, parameters, is_model_verified=False)
    outcomes, errors = _outcomes(run, proof, parameters)
    for row in (row for row, error in enumerate(errors) if not error):
        _check_masks(run, proof, parameters, outcomes, row)
    values = _true_values(run, parameters) | outcomes
    return [({name: each[row] for name, each in values.items()}, errors[row]) for row in range(trials)]


def _true_values(run: Run, parameters: Draws) -> Values:
    """With the transformed parameters, since those may be another model's parameters."""
    model = run.model
    computed = run.generate(parameters).values if model.program.transformed_parameters else {}
    values = parameters.values | {
        name: each
        for name, each in computed.items()
        if not model.derivation.depends_on_outcomes(name.partition(".")[0])
    }
    # Engines leave out a variable of size zero.
    empty = declared_names(model.program.parameters) - {name.partition(".")[0] for name in values}
    return values | {name: np.empty((parameters.count, 0)) for name in sorted(empty)}


def _outcomes(run: Run, proof: Proof, parameters: Draws) -> tuple[Values, list[str | None]]:
    """A replicate of every outcome for each draw, and why some draws have none."""
    errors: list[str | None] = [None] * parameters.count
    runs: dict[str, Generated] = {}
    outcomes: Values = {}
    for name, derived in run.model.derivation.outcomes.items():
        replicate = proof.refusal or proof.replicates.get(name) or derived.replicate
        if isinstance(replicate, Refusal):
            raise _cannot(replicate)
        part = replicates_part(replicate)
        found = runs[part] = runs.get(part) or run.generate(parameters, part)
        if refusal := run_time_refusal(found):
            raise _cannot(refusal)
        for row in np.flatnonzero(found.failed):
            errors[row] = f"Simulating {name} failed. In the first trial where it did: {found.reasons[0]}"
        if replicate.variable in found.values:
            outcomes[name] = found.values[replicate.variable]
        else:
            outcomes[name] = np.empty((parameters.count, *np.shape(run.data[name])))
    return outcomes, errors


def _check_masks(run: Run, proof: Proof, parameters: Draws, outcomes: Values, row: int) -> None:
    """A code for "missing" is harmless only while no simulated value is taken for it."""
    derivation = run.model.derivation
    for name, derived in derivation.outcomes.items():
        replicate = derived.replicate
        if (
            isinstance(replicate, Replicate)
            and replicate.uses in proof.layout
            and is_masked(derivation, name)
        ):
            value = outcomes[name][row].astype(np.asarray(run.data[name]).dtype)
            after = run.with_data(name, value).layout(parameters.at(np.array([row])))
            if not np.array_equal(after[replicate.uses], proof.layout[replicate.uses]):
                reason = f"the program passes over some values of {name} that its own law gives"
                raise _cannot(Refusal(derived.outcome.span, reason))


def _cannot(why: Refusal) -> DerivationError:
    return DerivationError(
        f"Cannot simulate data sets for calibration: {why}. Pass simulator=, a Python function that does."
    )
