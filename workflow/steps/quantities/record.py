"""A tree's groups and attributes, from a run; and the run again, from a tree."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from workflow.data import Data
from workflow.engines import Values
from workflow.engines.backend import to_json
from workflow.errors import WorkflowError
from workflow.language import Declare, Expr, Name, Source
from workflow.steps.model import Model
from workflow.steps.quantities.run import Draws, Run, with_placeholders
from workflow.steps.trees import SAMPLE_DIMS, by_draw, variables

Group = dict[str, xr.DataArray]
# Values of a fit's attribute "verification", which earlier fits lack.
VERIFICATION_PASSED, VERIFICATION_OFF = "passed", "off"
BLOCKS = ("parameters", "transformed_parameters", "generated_quantities")


def tree_name(name: str) -> str:
    """A variable cannot share its name with a dimension."""
    return name + "_" if name in SAMPLE_DIMS else name


class Recorder:
    """Makes labelled arrays. Their first axis, if they are `drawn`, is split into `chains`."""

    def __init__(self, run: Run, chains: int) -> None:
        self.run, self.chains = run, chains
        self.labels = getattr(run.data, "labels", {})
        program = run.model.program
        self.declared = {
            each.name: (block, each)
            for block in ("data", "transformed_data", *BLOCKS)
            for each in getattr(program, block)
            if isinstance(each, Declare)
        }

    def array(
        self, name: str, values: NDArray[Any], *, drawn: bool = True, whole: bool | None = None
    ) -> xr.DataArray:
        """On the axes of the variable `name`, or on its first few. `whole` says if the values are ints."""
        declaration = self.declared[name][1] if name in self.declared else None
        if whole is None:
            whole = declaration is not None and declaration.type.kind == "int"
        if whole and not np.isnan(values).any():
            values = values.astype(np.int64)
        coords = self.axes(name, values.shape[drawn:])
        return self.by_draw(values, coords) if drawn else xr.DataArray(values, coords, list(coords))

    def axes(self, name: str, shape: Sequence[int]) -> dict[str, NDArray[Any]]:
        """The name and labels of each axis."""
        sizes = dict(enumerate(self.declared[name][1].type.shape)) if name in self.declared else {}
        return {f"{name}_dim_{at}": self._axis(sizes.get(at), length) for at, length in enumerate(shape)}

    def by_draw(self, values: NDArray[Any], coords: Mapping[str, Any]) -> xr.DataArray:
        draws = len(values) // self.chains
        if values.ndim == 1 and not coords:
            return _scalar(self.chains, draws).copy(deep=False, data=values.reshape(self.chains, draws))
        coords = {"chain": np.arange(self.chains), "draw": np.arange(draws), **coords}
        return xr.DataArray(values.reshape(self.chains, draws, *values.shape[1:]), coords, list(coords))

    def _axis(self, size: Expr | None, length: int) -> NDArray[Any]:
        levels = self.labels.get(size.name, ()) if isinstance(size, Name) else ()
        return np.array(levels) if levels and len(levels) == length else np.arange(1, length + 1)

    def variables(self, values: Values) -> Group:
        """The user's own variables, in the order of their declarations."""
        order = list(self.declared)
        group = {}
        for name in sorted(values, key=lambda each: order.index(each.partition(".")[0])):
            block = self.declared[name.partition(".")[0]][0]
            group[tree_name(name)] = self.array(name, values[name]).assign_attrs(
                block=block.replace("_", " ")
            )
        return group

    def data(self, names: Iterable[str]) -> Group:
        plain = (name for name in names if self.declared[name][1].type.kind != "tuple")
        return {
            tree_name(name): self.array(name, np.asarray(self.run.data[name]), drawn=False) for name in plain
        }

    def tree(self, groups: Mapping[str, Group], **attrs: Any) -> xr.DataTree:
        run, model = self.run, self.run.model
        tuples = {e.name: run.data[e.name] for e in model.program.data if e.type.kind == "tuple"}
        root = {
            "model_name": model.name,
            "program": model.source.text,
            "source": model.source.without_folders().to_json(),
            "observed": json.dumps(model.observed),
            "labels": json.dumps(self.labels),
            "tuple_data": to_json(tuples),
            "engine": model.engine.name,
            "verification": _describe_verification(run),
            "seed": run.seed,
            "versions": json.dumps(
                {"stan-workflow": _our_version(), model.engine.name: model.engine.version()}
            ),
            **self.shareable({name: json.dumps(value, default=_plain) for name, value in attrs.items()}),
        }
        datasets = {name: _dataset(group) for name, group in groups.items() if group}
        for dataset in datasets.values():
            for variable in dataset.variables.values():
                variable.attrs = self.shareable(variable.attrs)
        return xr.DataTree.from_dict({"/": xr.Dataset(attrs=root), **datasets})

    def shareable(self, attrs: Mapping[Any, Any]) -> dict[Any, Any]:
        """Notes and refusals name lines of the user's files, but must not name the user's folders."""
        shorten = self.run.model.source.shorten_places
        return {name: shorten(value) if isinstance(value, str) else value for name, value in attrs.items()}


def _describe_verification(run: Run) -> str:
    if not run.verify:
        return VERIFICATION_OFF
    return VERIFICATION_PASSED if run.model.engine.name == "embedded" else "not needed"


@lru_cache(1)
def _scalar(chains: int, draws: int) -> xr.DataArray:
    """To copy a labelled array takes a fifth of the time that it takes to make one."""
    coords = {"chain": np.arange(chains), "draw": np.arange(draws)}
    return xr.DataArray(np.zeros((chains, draws), dtype=bool), coords, SAMPLE_DIMS)


def _dataset(group: Group) -> xr.Dataset:
    """Axes of one name have one set of labels here, so xarray's slow alignment is left out."""
    coords = {name: coord for each in group.values() for name, coord in each.coords.variables.items()}
    return xr.Dataset({name: each.variable for name, each in group.items()}, coords)


@cache
def _our_version() -> str:
    return version("stan-workflow")


def _plain(value: Any) -> Any:
    return np.asarray(value).tolist()


def run_of(
    tree: xr.DataTree, group: str = "posterior", engine: str | None = None, left_out: Collection[str] = ()
) -> Run:
    """The model and data that made the draws in `group`, on the fit's engine unless another is named."""
    attrs = tree.attrs
    if "source" not in attrs or group not in tree.children:
        raise WorkflowError("This step needs a fit from sample(), which carries its program and data.")
    source, observed = Source.from_json(attrs["source"]), json.loads(attrs["observed"])
    model = Model(source, engine or attrs["engine"], observed, attrs["model_name"])
    held = variables(tree, "constant_data") | variables(tree, "observed_data")
    values = {e.name: held[tree_name(e.name)].values for e in model.program.data if tree_name(e.name) in held}
    data = Data(values | json.loads(attrs["tuple_data"]), json.loads(attrs["labels"]))
    data = with_placeholders(model, model.bind(data, optional=left_out), left_out)
    return Run(model, data, int(attrs["seed"]), verify=attrs.get("verification") != VERIFICATION_OFF)


def draws_of(tree: xr.DataTree, model: Model, group: str = "posterior") -> tuple[Draws, int]:
    """The draws of the parameters, and the number of chains."""
    posterior, names = variables(tree, group), {each.name for each in model.program.parameters}
    sizes = tree[group].sizes
    count = sizes["chain"] * sizes["draw"]
    values = {}
    for held, variable in posterior.items():
        name = next((each for each in SAMPLE_DIMS if tree_name(each) == held and each in names), held)
        if name.partition(".")[0] in names:
            array = by_draw(variable).values
            values[name] = array.reshape(count, *array.shape[2:])
    return Draws(values, count), sizes["chain"]
