"""The steps of large_ours.py, by hand with cmdstanpy and ArviZ. Arguments: seed, observations."""

import sys

import arviz as az
import numpy as np
from cmdstanpy import CmdStanModel

seed, N = int(sys.argv[1]), int(sys.argv[2])
x = np.linspace(0, 5, N)
data = {"N": N, "concentration": x, "rate": np.random.default_rng(seed).normal(1 + 2 * x, 1)}
fit = CmdStanModel("line_by_hand.stan").sample(data, seed=seed, show_progress=False)
print(az.loo(az.from_cmdstanpy(fit, log_likelihood="log_lik")))
