"""The derived groups of a tree: proved on the data, computed on the draws, or refused with the reason."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from workflow.derive import (
    CANNOT_DRAW,
    DOES_NOT_HOLD,
    LOG_PRIOR,
    OWN,
    Derived,
    Refusal,
    Replicate,
    replicates_part,
)
from workflow.engines import Generated, Values
from workflow.errors import WorkflowError, warn
from workflow.language import Span
from workflow.stats.arrays import Floats
from workflow.steps.blocks import Positions, spread
from workflow.steps.quantities import own, recipes, stand_in
from workflow.steps.quantities.batches import Batches
from workflow.steps.quantities.proof import Proof, run_time_refusal
from workflow.steps.quantities.recomputing import as_recipe
from workflow.steps.quantities.record import Group, Recorder
from workflow.steps.quantities.run import Draws, Run
from workflow.steps.trees import SAMPLE_DIMS, cell_labels, element_name

OWN_LOG_LIK = "log_lik"
# What is not held is tried on this many draws; on more, if the user's own is to be checked against it.
TRIAL_DRAWS, COMPARED_DRAWS = 8, 256


def reason_for(error: Exception) -> str:
    """Why a derived quantity failed, whatever the cause."""
    if isinstance(error, MemoryError):
        return "memory ran out"
    return str(error).rstrip(".") if isinstance(error, WorkflowError) else f"it failed with {error!r}"


def report_failures(what: str, found: Generated, given: Draws | None = None, advice: str = "") -> None:
    """`given` draws that are NaN have been reported already."""
    failed = int(found.failed.sum())
    if failed > (0 if given is None else given.undefined):
        reason = (
            f"The first reason: {found.reasons[0].replace(DOES_NOT_HOLD, '').rstrip('.')}. "
            if found.reasons
            else ""
        )
        count = f"{failed:,} of {len(found.failed):,} draws"
        warn(f"{what} failed in {count}, which stay in place as NaN. {reason}{advice}".rstrip())


@dataclass(frozen=True)
class _Computed:
    """The outputs of `batches` at `rows`: all draws if they are to be held, and else a few as a trial."""

    batches: Batches
    rows: Positions
    found: Generated
    recorder: Recorder
    is_held: bool


class Products:
    """Compute the replicates before the log likelihood: drawing them checks that mixtures are normalised.

    `density` is the model's at each draw, if the sampler gave it.
    """

    def __init__(
        self, run: Run, draws: Draws, recorder: Recorder, proof: Proof, density: Floats | None = None
    ) -> None:
        self.run, self.draws, self.recorder, self.proof, self.density = run, draws, recorder, proof, density
        self.derivation = run.model.derivation
        self.outcomes: dict[str, Derived] = {} if proof.refusal else self.derivation.outcomes
        self.refused: dict[str, dict[str, Refusal]] = {"log_lik": {}, "replicates": {}}
        found = [proof.refusal, *proof.log_lik.values(), *proof.replicates.values()]
        for refusal in dict.fromkeys(each for each in found if each and each is not self.derivation.refusal):
            warn(f"Some derived quantities are left out: {refusal}.")

    def refusals(self) -> dict[str, str]:
        """For each product that is absent for some outcome, why."""
        if refusal := self.proof.refusal:
            return {product: f"Cannot derive {product}: {refusal}." for product in self.refused}
        return {
            product: "\n".join(f"Cannot derive {product} for {name}: {why}." for name, why in refused.items())
            for product, refused in self.refused.items()
            if refused
        }

    def give_up(self, product: str, error: Exception) -> None:
        """Record that "log_lik" or "replicates" failed as a whole."""
        refusal = Refusal(None, reason_for(error))
        warn(f"{'log_lik is' if product == 'log_lik' else 'The replicates are'} left out: {refusal}.")
        self.refused[product] = dict.fromkeys(self.outcomes, refusal) | self.refused[product]

    def own_quantities(self) -> Values:
        """The user's generated quantities."""
        names = self.run.model.private.outputs[OWN]
        if not self.run.model.program.generated_quantities:
            return {}
        try:
            found = self.run.generate(self.draws, OWN, transformed=False)
        except Exception as error:
            if not self.draws.values:
                raise
            warn(f"The program's generated quantities are left out: {reason_for(error)}.")
            return {}
        report_failures("The program's generated quantities", found, self.draws)
        return {name: each for name, each in found.values.items() if name.partition(".")[0] in names}

    def observed_data(self, left_out: Collection[str] = ()) -> Group:
        group = self.recorder.data(
            name for name in self.derivation.outcomes if name in self.run.data and name not in left_out
        )
        for name, derived in self.outcomes.items():
            if (
                derived.value.outputs
                and (value := self.proof.layout.get(derived.value.outputs[0].name)) is not None
            ):
                group[name] = self.recorder.array(name, value, drawn=False)
        return {name: self._with_mask(name, each) for name, each in group.items()}

    def constant_data(self) -> Group:
        return self.recorder.data(name for name in self.run.data if name not in self.derivation.outcomes)

    def _scored(self, name: str) -> NDArray[np.bool_] | None:
        derived = self.outcomes.get(name)
        if derived and isinstance(derived.replicate, Replicate):
            return self.proof.drawn_cells(derived.replicate)
        entries = self.proof.layout.get(derived.log_lik.entries or "") if derived else None
        return None if entries is None or entries.all() else entries > 0

    def _with_mask(self, name: str, array: xr.DataArray) -> xr.DataArray:
        if (scored := self._scored(name)) is None:
            return array
        dims = [f"{name}_dim_{axis}" for axis in range(scored.ndim)]
        return array.assign_coords({f"{name}_scored": (dims, scored)})

    @cached_property
    def _stand_in(self) -> stand_in.StandIn | None:
        return stand_in.find_stand_in(self.run, self.draws, self.density)

    def _compute(self, parts: tuple[str, ...], width: int, *, hold: bool, compared: bool) -> _Computed:
        count, batches = self.draws.count, Batches(self.run, self.draws, parts, width)
        other = self._stand_in if count * width >= stand_in.LEAST_VALUES else None
        if other and (parts == stand_in.TERMS or other.draws_alike(*parts)):
            batches = Batches(other.run, self.draws, parts, width, other.totals)
        is_held = hold or count * width <= recipes.MOST_HELD or not self.draws.values
        rows = spread(count, count if is_held else COMPARED_DRAWS if compared else TRIAL_DRAWS)
        recorder = self.recorder if is_held else Recorder(self.run, chains=1)
        return _Computed(batches, rows, batches.joined(rows), recorder, is_held)

    def _report(self, what: str, computed: _Computed) -> None:
        advice = "" if computed.is_held else "The other draws are computed only when a step needs them."
        report_failures(what, computed.found, self.draws.at(computed.rows), advice)

    def _record(
        self,
        groups: dict[str, Group],
        group: str,
        name: str,
        array: xr.DataArray,
        output: str,
        computed: _Computed,
        left_out: Collection[str] = (),
    ) -> None:
        """Put in its group the array that was made from an output; or, if that is not held, its recipe."""
        if computed.is_held:
            groups[group][name] = array
        else:
            recipe = as_recipe(name, array, output, computed.batches, self.recorder.chains, left_out)
            groups.setdefault(recipes.recipe_group(group), {}).update(recipe)

    def replicate_groups(
        self, group: str, theirs: Values, left_out: Collection[str] = ()
    ) -> dict[str, Group]:
        """The replicates under the name `group`, and the recipes of those that are too large to hold.

        `theirs` are the user's variables. Cells of a `left_out` outcome that are not drawn become NaN.
        """
        groups: dict[str, Group] = {group: {}}
        runs: dict[str, _Computed | Refusal] = {}
        for name, derived in self.outcomes.items():
            replicate = self.proof.replicates.get(name) or derived.replicate
            if isinstance(replicate, Replicate):
                part, hold = replicates_part(replicate), group not in recipes.RECOMPUTED_GROUPS
                computed = runs[part] = runs.get(part) or self._draw(name, part, theirs, hold)
                if isinstance(computed, _Computed):
                    if (values := computed.found.values.get(replicate.variable)) is None:
                        continue
                    like = (replicate.discrete, derived.replicate_notes, name in left_out)
                    if self._theirs_agree(name, values, computed.rows, theirs):
                        groups[group][name] = self._replicate(
                            self.recorder, name, theirs[f"{name}_ppc"], *like
                        )
                    else:
                        array = self._replicate(computed.recorder, name, values, *like)
                        self._record(groups, group, name, array, replicate.variable, computed, left_out)
                    continue
                replicate = computed
            if derived.outcome.recorded:
                self.refused["replicates"][name] = replicate
        for name in self.run.data.keys() - {name for each in groups.values() for name in each}:
            if f"{name}_ppc" in theirs and theirs[f"{name}_ppc"].shape[1:] == np.shape(self.run.data[name]):
                values = theirs[f"{name}_ppc"]
                discrete = self.recorder.declared[f"{name}_ppc"][1].type.kind == "int"
                note = f"These are the program's own {name}_ppc, which could not be checked."
                groups[group][name] = self._replicate(
                    self.recorder, name, values, discrete, [note], name in left_out
                )
                self.refused["replicates"].pop(name, None)
        return groups

    def _draw(self, name: str, part: str, theirs: Values, hold: bool) -> _Computed | Refusal:
        drawn = {
            key: math.prod(self.proof.shape_of(self.run, each))
            for key, each in self.outcomes.items()
            if isinstance(each.replicate, Replicate) and replicates_part(each.replicate) == part
        }
        compared = any(f"{key}_ppc" in theirs for key in drawn)
        try:
            computed = self._compute((part,), sum(drawn.values()), hold=hold, compared=compared)
        except Exception as error:
            warn(f"The replicates of {name} are left out: {reason_for(error)}.")
            return Refusal(None, reason_for(error))
        if refusal := run_time_refusal(computed.found):
            warn(f"log_lik and the replicates of {name} are left out: {refusal}.")
            self.proof.refuse(name, refusal)
            return refusal
        if refusal := run_time_refusal(computed.found, CANNOT_DRAW):
            return refusal
        self._report(f"The replicates of {name}", computed)
        return computed

    def _theirs_agree(self, name: str, derived: NDArray[Any], rows: Positions, theirs: Values) -> bool:
        """Whether the user has replicates of their own, with the distribution of the derived ones."""
        values = theirs.get(f"{name}_ppc")
        if values is None or values.shape[1:] != derived.shape[1:]:
            return False
        values = values[rows]
        scored = self._scored(name)
        cells = slice(None) if scored is None else np.broadcast_to(scored, derived.shape[1:]).ravel()
        fault = own.replicates_fault(*(each.reshape(len(each), -1)[:, cells] for each in (values, derived)))
        if fault:
            span = self.recorder.declared[f"{name}_ppc"][1].span
            warn(f"{span}: {name}_ppc does not match the model block: {fault}. The derived one is used.")
        return not fault

    def _replicate(
        self,
        recorder: Recorder,
        name: str,
        values: NDArray[Any],
        discrete: bool,
        notes: Collection[str],
        left_out: bool,
    ) -> xr.DataArray:
        if left_out and (scored := self._scored(name)) is not None:
            values = np.where(scored, values, np.nan)
        array = self._with_mask(name, recorder.array(name, values, whole=discrete))
        return array.assign_attrs({"discrete": 1} if discrete else {}).assign_attrs(
            {"note": " ".join(notes)} if notes else {}
        )

    def log_densities(self, theirs: Values) -> dict[str, Group]:
        """The groups log_likelihood, loo_log_likelihood and log_prior, or the recipes of the first two."""
        groups: dict[str, Group] = {"log_likelihood": {}, "loo_log_likelihood": {}, "log_prior": {}}
        prior = None if self.proof.refusal else self.derivation.log_prior
        prior = prior if prior and prior.statements else None
        derived: Group = {}
        rows = np.arange(self.draws.count)
        if self.outcomes or prior:
            computed = self._compute(
                stand_in.TERMS, self.proof.terms, hold=False, compared=OWN_LOG_LIK in theirs
            )
            self._report("log_lik", computed)
            derived, rows = self._record_log_lik(groups, computed), computed.rows
            if prior:
                found = computed.found if computed.is_held else self.run.generator(LOG_PRIOR)(self.draws, 0)
                groups["log_prior"] = self._log_prior(prior.statements, found.values.get(prior.variable))
        if OWN_LOG_LIK in theirs and (chosen := self._own_log_lik(theirs[OWN_LOG_LIK], derived, rows)):
            self.refused["log_lik"] = {}
            return {"log_likelihood": chosen, "log_prior": groups["log_prior"]}
        return groups

    def _record_log_lik(self, groups: dict[str, Group], computed: _Computed) -> Group:
        """Returns each outcome's terms at the computed draws: for a joint one, its conditionals if any."""
        values, pointwise = computed.found.values, {}
        for name, derived in self.outcomes.items():
            log_lik = derived.log_lik
            if refusal := log_lik.refusal or self.proof.log_lik.get(name):
                self.refused["log_lik"][name] = refusal
            elif log_lik.variable in values:
                pointwise[name] = self._log_lik(computed.recorder, derived, values[log_lik.variable])
                self._record(groups, "log_likelihood", name, pointwise[name], log_lik.variable, computed)
                if (output := log_lik.conditionals) and output in values:
                    pointwise[name] = computed.recorder.array(name, values[output], whole=False)
                    self._record(groups, "loo_log_likelihood", name, pointwise[name], output, computed)
        return pointwise

    def _log_prior(self, statements: Sequence[Span | None], values: NDArray[Any] | None) -> Group:
        if values is None:
            return {}
        lines = [f"line {each.line if each else '?'}" for each in statements]
        lines = [f"{line} ({at + 1})" if lines.count(line) > 1 else line for at, line in enumerate(lines)]
        return {"lprior": self.recorder.by_draw(values, {"statement": lines})}

    def _log_lik(self, recorder: Recorder, derived: Derived, values: NDArray[Any]) -> xr.DataArray:
        name, log_lik = derived.outcome.name, derived.log_lik
        entries = self.proof.layout.get(log_lik.entries or "")
        if entries is not None and entries.all():
            array = recorder.array(name, values.reshape(-1, *entries.shape), whole=False)
        elif entries is not None:
            labels = [",".join(str(index + 1) for index in cell) for cell in np.argwhere(entries)]
            array = recorder.by_draw(values, {f"{name}_observation": labels})
        elif log_lik.axes is None:
            array = _flat(recorder, name, values)
        else:
            array = recorder.array(name, values, whole=False)
        if (infinite := array == np.inf).any():
            cell = cell_labels(array)[int(np.argmax(infinite.any(SAMPLE_DIMS).values))]
            warn(
                f"log_lik of {element_name(name, cell)} overflows, as a far truncation can; it stands as NaN."
            )
            array = array.where(~infinite)
        notes = {"note": " ".join(derived.log_lik_notes)} if derived.log_lik_notes else {}
        return array.assign_attrs(notes | ({"joint": 1} if derived.outcome.joint else {}))

    def _own_log_lik(self, values: NDArray[Any], derived: Group, rows: Positions) -> Group:
        """Theirs, where it says more than the `derived` one, which holds the draws at `rows`."""
        theirs = values.reshape(self.draws.count, -1)[rows]
        name = next(iter(self.derivation.outcomes)) if len(self.derivation.outcomes) == 1 else OWN_LOG_LIK
        if not derived or self.refused["log_lik"] or any("joint" in each.attrs for each in derived.values()):
            note = "which could not be checked" if theirs.shape[1] > 1 else None
        else:
            ours = np.concatenate([e.values.reshape(len(rows), -1) for e in derived.values()], axis=1)
            labels = [element_name(key, cell) for key, each in derived.items() for cell in cell_labels(each)]
            transformed = not derived.keys() <= self.run.data.keys()
            note, fault = own.judge_log_lik(theirs, ours, labels, transformed)
            name = OWN_LOG_LIK if transformed else name
            if fault:
                span = self.recorder.declared[OWN_LOG_LIK][1].span
                warn(f"{span}: log_lik does not match the model block: {fault}. The derived one is used.")
        if not note:
            return {}
        array = _flat(self.recorder, name, values)
        return {name: array.assign_attrs(note=f"This is the program's own log_lik, {note}.")}


def _flat(recorder: Recorder, name: str, values: NDArray[Any]) -> xr.DataArray:
    values = values.reshape(len(values), -1)
    return recorder.by_draw(values, {f"{name}_observation": [str(n + 1) for n in range(values.shape[1])]})
