"""Fit and LOO for a regression, with 4,000 draws. Arguments: engine, seed, observations."""

import sys

import numpy as np

import workflow as wf

if __name__ == "__main__":
    engine, seed, N = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    x = np.linspace(0, 5, N)
    data = {"N": N, "concentration": x, "rate": np.random.default_rng(seed).normal(1 + 2 * x, 1)}
    print(wf.loo(wf.sample(wf.compile_model("line.stan", engine=engine), data, seed=seed)))
