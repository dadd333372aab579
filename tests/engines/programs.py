"""Programs, data and draws that the engines' tests share."""

from functools import cache
from pathlib import Path

import numpy as np

from workflow.engines import Inputs, Nuts, get_engine
from workflow.language import parse, read_source

ROOT = Path(__file__).parents[2]
CASES = Path(__file__).with_name("cases.stan")
DATA = {
    "N": 3,
    "free": 1,
    "y": np.array([0.5, 1.5, 2.0]),
    "counts": np.array([1, 0, 2]),
    "centre": np.array([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]),
}
SHORT = Nuts(chains=2, warmup=150, draws=50)


@cache
def cases(engine):
    return get_engine(engine).build(parse(read_source(CASES)))


def embedded(code):
    return get_engine("embedded").build(parse(code))


def inputs(*, kind=0, output=0, seed=1, **data):
    return Inputs(DATA | data, {"kind": kind, "output": output}, seed)


def place(comment):
    """How a message names the line of cases.stan that ends in this comment."""
    lines = CASES.read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, start=1) if line.endswith(f"// {comment}"))
    return f"cases.stan, line {number}"


def draws_at(mu):
    """Valid draws of the parameters, with these values of mu."""
    count = len(mu)
    random = np.random.default_rng(0)
    return {
        "mu": np.reshape(mu, (count, 1)).astype(float),
        "sigma": random.uniform(0.5, 2, (count, 1)),
        "single": random.normal(7, 0.1, (count, 1, 1)),
        "grid": random.normal(DATA["centre"], 0.01, (count, 1, 2, 3)),
        "shares": random.dirichlet(np.ones(5), (count, 1)),
    }


def pooled(samples):
    return {name: value.reshape(-1, *value.shape[2:]) for name, value in samples.values.items()}
