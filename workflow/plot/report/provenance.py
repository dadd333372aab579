"""What it takes to repeat a fit: its program, the Stan derived from it, its seed and the versions."""

import json
import platform
from functools import partial
from importlib.metadata import version

import xarray as xr

from workflow.language import Source
from workflow.plot.report.parts import Section
from workflow.steps.explain import explain
from workflow.steps.model import Model, stan_code
from workflow.steps.observations import settings_of
from workflow.steps.tables import Table

LIBRARIES = ("stan-workflow", "arviz-stats", "bokeh", "numpy", "scipy", "xarray")
MAX_SETTING_LENGTH = 80


def provenance(name: str, tree: xr.DataTree) -> Section:
    section, attrs = Section(name, "Program and settings"), tree.attrs
    if "source" not in attrs:
        section.warnings.append("This fit was made elsewhere, and holds no program, seed or settings.")
        return section
    section.show("Seed, settings and versions", partial(_settings, tree))
    section.show("The program", lambda: str(attrs["program"]))
    # Nothing is run, so the fit's own engine is not needed.
    model = Model(Source.from_json(attrs["source"]), "embedded", json.loads(attrs["observed"]), name)
    section.quote("What is derived", explain(model))
    section.show("Generated Stan: log likelihood and replicates", partial(stan_code, model))
    section.show("Generated Stan: prior simulator", partial(stan_code, model, "prior"))
    return section


def _settings(tree: xr.DataTree) -> Table:
    versions = {f"{name} version": each for name, each in json.loads(tree.attrs["versions"]).items()}
    facts = {
        "seed": tree.attrs["seed"],
        "engine": tree.attrs["engine"],
        "verification": tree.attrs.get("verification"),
        **settings_of(tree),
        **versions,
    }
    given = {name: str(value) for name, value in facts.items() if value is not None}
    values = [
        each if len(each) <= MAX_SETTING_LENGTH else f"{each[:MAX_SETTING_LENGTH]}..."
        for each in given.values()
    ]
    return Table({"setting": list(given), "value": values})


def library_versions() -> str:
    return ", ".join(
        [*(f"{each} {version(each)}" for each in LIBRARIES), f"Python {platform.python_version()}"]
    )
