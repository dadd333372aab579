"""The trials of sbc_ours.py, with fits as long, as a cmdstanpy loop on all cores. Arguments: seed, trials.

It does less than ours: no diagnostics, no rank of the log likelihood, and no longer refit when ESS is low.
"""

import logging
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from cmdstanpy import CmdStanModel
from scipy.stats import chisquare

seed, trials = int(sys.argv[1]), int(sys.argv[2])
logging.getLogger("cmdstanpy").disabled = True
model = CmdStanModel("line.stan")
x = np.linspace(0, 5, 50)


def ranks(rng):
    truth = {"intercept": rng.normal(0, 10), "slope": rng.normal(0, 5), "sigma": abs(rng.normal(0, 2))}
    rate = rng.normal(truth["intercept"] + truth["slope"] * x, truth["sigma"])
    fit = model.sample(
        {"N": len(x), "concentration": x, "rate": rate},
        chains=2,
        parallel_chains=1,
        iter_warmup=500,
        iter_sampling=500,
        seed=int(rng.integers(2**31)),
        show_progress=False,
    )
    return [np.sum(fit.stan_variable(name)[10::10] < value) for name, value in truth.items()]


with ThreadPoolExecutor(os.cpu_count()) as pool:
    table = np.array(list(pool.map(ranks, np.random.default_rng(seed).spawn(trials))))
print([chisquare(np.bincount(column // 10, minlength=10)).pvalue for column in table.T])
