"""The checks of some fits and their comparison, as one HTML file."""

import os
from collections.abc import Mapping
from pathlib import Path

import xarray as xr

from workflow.errors import WorkflowError
from workflow.files import replacing
from workflow.plot.report.checks import check_fit
from workflow.plot.report.page import render
from workflow.plot.report.parts import Report, Section, Status
from workflow.plot.report.provenance import provenance
from workflow.plot.report.ranking import rank
from workflow.steps.compare import check_named
from workflow.steps.trees import Fit, as_tree, by_draw, variables

__all__ = ["Report", "report"]


def report(
    fits: Fit | Mapping[str, Fit | WorkflowError],
    path: str | os.PathLike[str] = "report.html",
    *,
    title: str | None = None,
    prior: bool = True,
) -> Report:
    """Check each fit, compare them, and write the verdicts and their evidence as one offline HTML file.

    A step that is refused appears with its reason. A write that fails leaves the old file whole.

    Args:
        fits: A fit, or a dict of fits by name. The error that `sample` raised may stand for its fit.
        prior: Simulate from each prior, which needs the fit's engine, unless the fit has a `prior` group.
    """
    path = Path(path).expanduser()
    named = _named(fits)
    unfitted = {name: str(each) for name, each in named.items() if isinstance(each, WorkflowError)}
    trees = {
        name: _posterior(name, each) for name, each in named.items() if not isinstance(each, WorkflowError)
    }
    with replacing(path) as scratch:
        # A folder that cannot be written to should show before the work, not after.
        scratch.touch()
        scratch.unlink()
        checked = {name: check_fit(name, tree, prior) for name, tree in trees.items()}
        sections = [rank(checked, unfitted)] if len(named) > 1 else []
        for name in named:
            if name in unfitted:
                sections.append(Section(name, "Sampling"))
                sections[-1].judge(Status.FAILED, f"The model could not be fitted: {unfitted[name]}")
            else:
                sections += [*checked[name].sections, provenance(name, trees[name])]
        result = Report(path, tuple(verdict for section in sections for verdict in section.verdicts))
        page = render(title or f"Report on {', '.join(named)}", result, sections)
        scratch.write_text(page, encoding="utf-8", errors="replace")
    return result


def _named(fits: Fit | Mapping[str, Fit | WorkflowError]) -> dict[str, Fit | WorkflowError]:
    # A tree is a mapping too.
    if isinstance(fits, xr.DataTree):
        return {str(fits.attrs.get("model_name", "model")): fits}
    check_named(fits)
    return {str(name): each for name, each in fits.items()}


def _posterior(name: str, fit: Fit) -> xr.DataTree:
    tree = as_tree(fit)
    if "posterior" not in tree.children:
        raise WorkflowError(f"{name} holds no posterior draws to report on; pass what sample() returns")
    for variable in variables(tree, "posterior").values():
        by_draw(variable)
    return tree
