"""Derived quantities at chosen parameter values, from the steps and from the printed programs."""

import numpy as np

import workflow as wf
from workflow.engines import Inputs, get_engine
from workflow.language import parse
from workflow.steps.quantities.products import Products
from workflow.steps.quantities.proof import prove
from workflow.steps.quantities.record import Recorder
from workflow.steps.quantities.run import Draws, Run

REPLICATES = 2000


def compiled(code, engine="embedded", **options):
    return wf.compile_model(code=code, engine=engine, **options)


def scattered(model, data, count=3, **options):
    """A fit whose draws are its random starting points."""
    settings = {"warmup": 0, "draws": 1, "step_size": 1e-9, "max_treedepth": 1, "inits": 0.8, "seed": 1}
    return wf.sample(model, data, chains=count, parallel_chains=1, progress=False, **settings | options)


def short_fit(code, data, **options):
    settings = {"chains": 2, "warmup": 100, "draws": 100, "seed": 1, "parallel_chains": 1, "progress": False}
    return wf.sample(compiled(code), data, **settings | options)


def group(tree, name):
    """A group's arrays by draw, with the chains joined."""
    arrays = tree[name].data_vars if name in tree.children else {}
    return {key: each.values.reshape(-1, *each.shape[2:]) for key, each in arrays.items()}


def parameters_of(tree, model):
    names = {each.name for each in model.program.parameters}
    return {name: each for name, each in group(tree, "posterior").items() if name in names}


def at(draws, row):
    return {name: each[row] for name, each in draws.items()}


def repeated(point, count):
    return {
        name: np.repeat(np.asarray(each, dtype=float)[None], count, axis=0) for name, each in point.items()
    }


class AtPoint:
    """What the steps derive at one value of the parameters."""

    def __init__(self, model, data, point):
        self.run, self.point = Run(model, model.bind(data), seed=1), point
        self.proof = prove(self.run, Draws(repeated(point, 1), 1))

    def _products(self, count, changed):
        run = self.run
        for name, value in changed.items():
            run = run.with_data(name, value)
        return Products(run, Draws(repeated(self.point, count), count), Recorder(run, 1), self.proof)

    def log_densities(self, **changed):
        """The log_lik of each outcome, and the log prior by statement."""
        groups = self._products(1, changed).log_densities({})
        log_lik = {name: each.values[0, 0] for name, each in groups["log_likelihood"].items()}
        return log_lik, np.ravel(groups["log_prior"].get("lprior", []))

    def replicates(self, count=REPLICATES, **changed):
        drawn = self._products(count, changed).replicate_groups("predictions", {})["predictions"]
        return {name: each.values[0] for name, each in drawn.items()}


def run_text(text, data, point, count=REPLICATES, engine="embedded"):
    """The outputs of a printed program, which goes to the engine with nothing added."""
    program = parse(text)
    inputs = Inputs({each.name: data[each.name] for each in program.data})
    found = get_engine(engine).build(program).generate(inputs, repeated(point, count), count=count, seed=2)
    assert not found.failed.any(), found.reasons
    return found.values
