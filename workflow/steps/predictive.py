"""Replicates from a fit, for its own data or for new data."""

from dataclasses import replace
from typing import Any

import xarray as xr

from workflow.data import Data, shape_of
from workflow.derive import Refusal, Replicate, keep_training_values
from workflow.engines.backend import to_json
from workflow.errors import DataError, DerivationError
from workflow.language import to_stan
from workflow.steps.model import Model
from workflow.steps.quantities.products import Products
from workflow.steps.quantities.proof import Proof, prove
from workflow.steps.quantities.recipes import recipe_group
from workflow.steps.quantities.record import Group, Recorder, draws_of, run_of
from workflow.steps.quantities.row_wise import pooled_rows, rows_of
from workflow.steps.quantities.run import Draws, Run, chosen_seed, with_placeholders
from workflow.steps.trees import Fit, as_tree


def posterior_predictive(fit: Fit, data: Any = None, *, seed: int | None = None) -> xr.DataTree:
    """Draw a data set for each posterior draw, with no refit.

    Args:
        data: New covariates, of any length, as anything that `load_data` takes. What is not given keeps
            its value from the fit. What the program computed from the training data, such as a centring
            mean, keeps its training value.

    Returns:
        The fit with a new `posterior_predictive` group or, for new data, with the groups `predictions`
        and `predictions_constant_data`. The fit itself is not changed.

    Raises:
        DerivationError: if there are no replicates, or a training value cannot be kept.
    """
    tree = as_tree(fit)
    run = replace(run_of(tree), draw_seed=chosen_seed(seed))
    draws, chains = draws_of(tree, run.model)
    products = Products(run, draws, Recorder(run, chains), prove(run, draws))
    group = "posterior_predictive" if data is None else "predictions"
    if data is None:
        groups = products.replicate_groups(group, products.own_quantities())
    else:
        products, groups = _predicted(products, draws, data)
    if not (groups[group] or recipe_group(group) in groups):
        raise DerivationError(
            products.refusals().get(
                "replicates", "The program has no likelihood to draw from, or its outcome is empty."
            )
        )
    result = tree.drop_nodes([group, recipe_group(group)], errors="ignore")
    for name, made in groups.items():
        if made or name != group:
            result[name] = xr.Dataset(made)
    return result


def _predicted(trained: Products, draws: Draws, source: Any) -> tuple[Products, dict[str, Group]]:
    run, model = trained.run, trained.run.model
    derivation = model.derivation
    if trained.proof.refusal or not derivation.outcomes:
        return trained, {"predictions": {}}
    for name, each in derivation.outcomes.items():
        if isinstance(each.replicate, Replicate) and each.replicate.needs_observed and name in run.data:
            _require_given(model, source, run.data, name)
    # Outcomes are only placeholders here, so those that were left out need not fit the new sizes.
    unused = derivation.optional_outcomes | derivation.outcome_sources
    given = model.bind(source, optional=unused, fallback=run.data)
    new = with_placeholders(model, given, unused - given.keys())
    changed = {name for name in new if to_json({name: new[name]}) != to_json({name: run.data[name]})}
    _check_parameter_sizes(model, run.data, new)
    for count, axes in filter(None, (rows_of(derivation, name) for name in derivation.outcomes)):
        # The check on the data joins old and new rows, so summaries of all that has those rows are kept.
        changed |= {count, *axes} if changed & axes.keys() else set()
    try:
        program, twins = keep_training_values(derivation, changed)
    except Refusal as refusal:
        raise DerivationError(f"Cannot predict on new data: {refusal}.") from None
    predictor = model.with_program(program) if twins else model
    values = Data({**new, **{twin: run.data[name] for name, twin in twins.items()}}, new.labels)
    run = Run(predictor, values, run.seed, run.draw_seed, run.verify)

    if changed and (pooled := pooled_rows(run, draws.some(2), trained.run.data, derivation)):
        raise DerivationError(f"Cannot predict on new data: {pooled}.")
    layout = run.layout(draws.some(1))
    proof = Proof(layout, predictor.derivation.refusal, {}, dict(trained.proof.replicates))
    proof.check_replicates(run, draws.count)
    products = Products(run, draws, Recorder(run, trained.recorder.chains), proof)
    predictions = products.replicate_groups("predictions", {}, left_out=derivation.optional_outcomes)
    return products, {
        **predictions,
        "predictions_constant_data": products.recorder.data(new.keys() - unused),
    }


def _require_given(model: Model, source: Any, training: Any, name: str) -> None:
    """Falling back on the training series would start the new one from another's values."""
    earlier = Data({key: value for key, value in training.items() if key != name}, training.labels)
    if name not in model.bind(source, optional=model.derivation.outcomes.keys(), fallback=earlier):
        raise DataError(
            f"Give {name} in the new data: its replicates read some of its values, such as those that start "
            "a series. Cells that are drawn may hold any valid value."
        )


def _check_parameter_sizes(model: Model, training: Any, new: Data) -> None:
    for each in model.program.parameters:
        try:
            before, after = shape_of(each, training), shape_of(each, new)
        except DataError:
            continue  # The size is transformed data; the engine will compare it with the draws.
        if before != after:
            sizes = ", ".join(map(to_stan, each.type.shape))
            raise DerivationError(
                f"Cannot predict on new data: {each.span}: the parameter {each.name} has sizes [{sizes}], "
                f"which were {list(before)} in the fit and would be {list(after)}. "
                "The fit has no draws for other units."
            )
