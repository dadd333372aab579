"""Where the replicates of an outcome are not like its data, so that a check on them would mislead."""

import json

import xarray as xr

from workflow.derive import Derivation, Refusal
from workflow.derive.symbols import DATA
from workflow.derive.syntax import statements_in
from workflow.derive.terms import Density, Mask
from workflow.engines.trees import draws_at_random
from workflow.language import Source
from workflow.steps.model import Model


def derivation_of(tree: xr.DataTree) -> Derivation | None:
    """None for a tree that carries no program. Nothing is run, so the fit's own engine is not needed."""
    if "source" not in tree.attrs:
        return None
    source, observed = Source.from_json(tree.attrs["source"]), json.loads(tree.attrs["observed"])
    return Model(source, "embedded", observed, source.name).derivation


def is_masked(derivation: Derivation, name: str) -> bool:
    assert derivation.reading
    places = (context for _, context in derivation.reading.observations(name))
    return any(isinstance(each, Mask) for context in places for each in context)


def censoring(derivation: Derivation, name: str) -> Refusal | None:
    spans = [each.span for each in _densities(derivation, name) if each.censored]
    for other, derived in derivation.outcomes.items():
        if not derived.outcome.recorded and any(each.censored for each in _densities(derivation, other)):
            spans.append(derived.outcome.span)
    if not spans:
        return None
    return Refusal(spans[0], "the data are censored, but their replicates are not")


def why_no_data_set(derivation: Derivation) -> Refusal | None:
    """Why replicates, put in place of the data, would not be a draw from the model that is fitted."""
    if draws_at_random(derivation.program.transformed_data):
        return Refusal(None, "its transformed data are random, so each fit would see other values")
    symbols = derivation.symbols
    for name, derived in derivation.outcomes.items():
        span = derived.outcome.span
        if refusal := censoring(derivation, name):
            return refusal
        if isinstance(derived.replicate, Refusal):
            return derived.replicate
        if symbols.blocks[name] != DATA:
            return Refusal(
                span, f"{name} is transformed data, and its replicates do not give the data behind it"
            )
        if weighted := next((each for each in _densities(derivation, name) if each.weight), None):
            return Refusal(
                weighted.span, f"the terms of {name} are weighted, and replicates ignore the weights"
            )
        if symbols.sized[name].kind == "int" and not derived.replicate.discrete:
            return Refusal(span, f"{name} is declared as int, but its law is continuous")
        assert derivation.reading
        sizes = (size for each in derivation.program.parameters for size in each.type.shape)
        if name in derivation.reading.flow.reach(sizes):
            return Refusal(span, f"the sizes of the parameters depend on {name}")
    return None


def _densities(derivation: Derivation, name: str) -> list[Density]:
    observations = derivation.reading.observations(name) if derivation.reading else ()
    return [e for each, _ in observations for e in statements_in(each.body) if isinstance(e, Density)]
