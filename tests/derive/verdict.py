"""The oracle's checks, applied to everything that is derived from one case."""

import warnings

import numpy as np
import xarray as xr

import workflow as wf
from tests.derive.oracle import checks
from tests.derive.running import AtPoint, at, compiled, group, parameters_of, run_text, scattered
from workflow.engines import Inputs, check_program, get_engine
from workflow.language import parse, source_from_text


def check_case(case):
    """Both renderings on the embedded engine."""
    model = compiled(case.code, observed=case.observed)
    check_explanation(case, wf.explain(model))
    with warnings.catch_warnings():
        warnings.simplefilter("error", wf.WorkflowWarning)
        fit = scattered(model, case.data)
        if case.refusal("anything"):
            assert not {"log_likelihood", "posterior_predictive"} & set(fit.children)
            return
        draws = parameters_of(fit, model)
        judge, derived = (
            Judge(case, at(draws, 0), scored_cells(fit, case.entries)),
            AtPoint(model, case.data, at(draws, 0)),
        )
        log_lik = group(fit, "log_likelihood")
        judge.check_log_lik(at(log_lik, 0))
        if log_lik.keys() == case.entries.keys():
            for row in range(fit["posterior"].sizes["chain"]):
                lprior = at(group(fit, "log_prior"), row).get("lprior", 0)
                check_sum(case, at(draws, row), at(log_lik, row), lprior)
            if case.check != "cells":
                judge.check_perturbed(derived)
        judge.check_replicates(derived.replicates())
        if case.check == "series":
            judge.check_no_leak(derived)
    judge.check_text(run_text(wf.stan_code(model), case.data, judge.point), at(log_lik, 0))
    if not case.refusal("prior draws"):
        check_program(source_from_text(wf.stan_code(model, "prior")))


def check_explanation(case, explanation):
    if expected := case.refusal("anything"):
        check_product(explanation.unread, expected, "the reading")
        return
    assert explanation.unread is None, explanation.unread
    assert {each.name for each in explanation.outcomes} == case.entries.keys()
    for each in explanation.outcomes:
        check_product(each.log_lik, case.refusal("log_lik", each.name), f"log_lik of {each.name}")
        check_product(each.replicates, case.refusal("replicates", each.name), f"replicates of {each.name}")
    check_product(explanation.prior_draws, case.refusal("prior draws"), "prior draws")


def check_product(product, refusal, what):
    if refusal is None:
        assert product.derived, f"{what}: {product}"
    else:
        line, words = refusal
        assert product and not product.derived, f"{what} must be refused"
        assert (product.line, words in product.reason) == (line, True), f"{what}: {product}"


def scored_cells(fit, names):
    observed = fit["observed_data"]
    masks = {name: observed.coords.get(f"{name}_scored", xr.DataArray(True)) for name in names}
    return {name: masks[name].broadcast_like(observed[name]).values for name in names if name in observed}


def total(log_lik):
    return sum(np.sum(each) for each in log_lik.values())


def check_sum(case, point, log_lik, lprior):
    checks.assert_close(total(log_lik) + np.sum(lprior), case.density(point)[0], "the sum of all terms")
    if case.check != "cells" and not case.setting("priors"):
        added = case.density.by_line(point)
        checks.assert_close(np.sum(lprior), sum(added[line] for line in case.prior_lines), "the log prior")


class Judge:
    """The checks at one value of the parameters. `scored` says which cells of each outcome have a term."""

    def __init__(self, case, point, scored):
        self.case, self.point, self.scored = case, point, scored
        self.cells = {name: [tuple(cell) for cell in np.argwhere(mask)] for name, mask in scored.items()}
        self.laws = {}
        if case.check == "cells":
            self.laws = {name: [self.law(name, cell) for cell in cells] for name, cells in self.cells.items()}

    def law(self, name, cell):
        return checks.conditional_law(self.case.density, self.point, name, cell)

    def check_log_lik(self, log_lik):
        for name, count in self.case.entries.items():
            if self.case.refusal("log_lik", name):
                assert np.size(log_lik.get(name)) == 1, f"log_lik of {name} is refused, yet it has entries"
                continue
            assert np.size(log_lik[name]) == count, f"log_lik of {name} has {np.size(log_lik[name])} entries"
            if name in self.laws:
                expected = [each.log_density for each in self.laws[name]]
                checks.assert_close(
                    np.ravel(log_lik[name]), expected, f"log_lik of {name}", checks.QUADRATURE
                )

    def other_data(self, name, cell):
        """The outcome with another valid value in one cell, or None."""
        values = np.asarray(self.case.data[name])
        steps = np.array([-1, 1] if values.dtype.kind == "i" else [0.13, -0.13])
        rows = checks.with_cell(values, cell, values[cell] + steps)
        valid = np.isfinite(self.case.density(self.point, {name: rows})) & (
            rows[:, *cell] * values[cell] >= 0
        )
        valid &= (rows[:, *cell] >= values.min()) & (rows[:, *cell] <= values.max())
        return rows[valid][0].astype(values.dtype) if valid.any() else None

    def check_perturbed(self, derived):
        """A changed datum moves its own entry by all that the density moves; in a series, later ones too."""
        log_lik, lprior = derived.log_densities()
        for name in self.case.setting("perturb").split() or self.cells.keys() & self.case.data.keys():
            for position, cell in list(enumerate(self.cells[name]))[1::2][:3]:
                if (other := self.other_data(name, cell)) is None:
                    continue
                after, lprior_after = derived.log_densities(**{name: other})
                change = self.case.density(self.point, {name: other[None]}) - self.case.density(self.point)
                what = f"changing {name}{[int(index) + 1 for index in cell]}"
                checks.assert_close(total(after) - total(log_lik), change[0], what)
                checks.assert_close(lprior_after, lprior, f"{what} moves the prior")
                moved = np.flatnonzero(~np.isclose(after[name], log_lik[name], rtol=0, atol=1e-12))
                shape = log_lik[name].shape
                if shape == other.shape[: len(shape)]:
                    position = np.ravel_multi_index(cell[: len(shape)], shape)
                elif shape != (len(self.cells[name]),):
                    position = moved[0]
                allowed = moved >= position if self.case.check == "series" else moved == position
                assert allowed.all(), f"{what} moves entries {moved + 1}"

    def check_replicates(self, replicates):
        expected = {name for name in self.case.entries if not self.case.refusal("replicates", name)}
        assert replicates.keys() == expected
        names, data = sorted(expected), self.case.density.data
        if not names or self.case.setting("replicates") == "unchecked":
            return
        columns = {name: replicates[name][:, self.scored[name]].astype(float) for name in names}
        if self.laws:
            random = np.random.default_rng(0)
            pairs = (pair for name in names for pair in zip(self.laws[name], columns[name].T, strict=True))
            checks.assert_uniform(
                np.column_stack([law.pit(each, random) for law, each in pairs]), "replicates"
            )
            return
        owners = np.array([name for name in names for _ in self.cells[name]])

        def log_density(rows):
            changed = {name: np.repeat(1.0 * data[name][None], len(rows), axis=0) for name in names}
            for name in names:
                changed[name][:, self.scored[name]] = rows[:, owners == name]
            return self.case.replicate_density(self.point, changed)

        discrete = [data[name].dtype.kind == "i" for name in owners]
        checks.assert_stationary(np.hstack(list(columns.values())), log_density, discrete, "replicates")

    def check_no_leak(self, derived):
        """With the same seed, other observed values give the same replicates."""
        before = derived.replicates(20)
        for name in before.keys() & self.case.data.keys():
            other, scored = self.case.data[name].copy(), self.scored[name]
            other[scored] = np.roll(other[scored], 1)
            for key, after in derived.replicates(20, **{name: other}).items():
                np.testing.assert_array_equal(
                    after, before[key], f"the observed {name} leaks into replicates"
                )

    def check_text(self, outputs, log_lik):
        """`outputs` are those of the printed program; `log_lik` is what the steps gave, and has passed."""
        for name, expected in log_lik.items():
            printed = outputs.get(f"log_lik_{name}", outputs.get("log_lik"))
            checks.assert_close(np.ravel(printed[0]), np.ravel(expected), f"the printed log_lik of {name}")
        self.check_replicates({n: outputs[f"{n}_ppc"] for n in self.case.entries if f"{n}_ppc" in outputs})


def assert_from_the_prior(case, draws, what):
    """By the engine's density of the untouched program, on the unconstrained scale."""
    program = parse(case.code)
    built, inputs = get_engine("embedded").build(program), Inputs(case.data)
    points = built.unconstrain(inputs, {each.name: draws[each.name] for each in program.parameters})

    def log_density(rows):
        found = built.log_density(inputs, built.constrain(inputs, rows))
        return np.where(np.isnan(found), -np.inf, found)

    checks.assert_stationary(points, log_density, False, what)
