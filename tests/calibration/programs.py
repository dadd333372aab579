"""Programs, and a way to run their trials in the test's own process."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

from workflow import compile_model
from workflow.steps.sbc import sbc

NORMAL_MEAN = """
data { int N; real noise; array[N] vector[2] y; }
parameters { vector[2] mu; }
model { mu ~ std_normal(); for (n in 1:N) y[n] ~ normal(mu, noise); }
generated quantities { int usual = mu[1] < 2.326; }
"""
DATA = {"N": 5, "noise": 1.0}


@cache
def embedded(code):
    return compile_model(code=code, engine="embedded")


def serially(model, data=DATA, **options):
    with ThreadPoolExecutor(1) as executor:
        model = embedded(model) if isinstance(model, str) else model
        return sbc(model, data, executor=executor, **{"seed": 1, **options})


def normal_mean(random, data):
    mu = random.normal(size=2)
    return {"mu": mu, "y": random.normal(mu, data["noise"], (data["N"], 2))}


def same(one, other):
    return one.ranks.equals(other.ranks) and one.trials.equals(other.trials)
