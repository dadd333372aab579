"""The steps of workflow_ours.py, by hand with cmdstanpy and ArviZ. Argument: seed."""

import sys

import arviz as az
import numpy as np
import pandas as pd
from cmdstanpy import CmdStanModel
from matplotlib.figure import Figure

seed = int(sys.argv[1])
y = pd.read_csv("bimodal.csv", comment="#")["y"].to_numpy()
data = {"K": 2, "N": len(y), "y": y}


def plot_ecdfs(replicates, path, observed=None):
    figure = Figure()
    axes, heights = figure.subplots(), np.arange(1, len(y) + 1) / len(y)
    bands = np.percentile(np.sort(replicates.reshape(-1, len(y))), [2.5, 16, 50, 84, 97.5], axis=0)
    axes.fill_betweenx(heights, bands[0], bands[4], alpha=0.3)
    axes.fill_betweenx(heights, bands[1], bands[3], alpha=0.3)
    axes.plot(bands[2], heights)
    if observed is not None:
        axes.ecdf(observed)
    figure.savefig(path)


def sample(program):
    fit = CmdStanModel(program).sample(data, seed=seed, show_progress=False)
    return az.from_cmdstanpy(fit, posterior_predictive="y_ppc", log_likelihood="log_lik")


prior = CmdStanModel("mixture_prior.stan").sample(
    data, chains=1, fixed_param=True, seed=seed, show_progress=False
)
plot_ecdfs(prior.stan_variable("y"), "prior.png")

fit = sample("mixture_by_hand.stan")
print(az.summary(fit, kind="diagnostics"), az.bfmi(fit), int(fit.sample_stats["diverging"].sum()))
plot_ecdfs(fit.posterior_predictive["y_ppc"].values, "posterior.png", y)

print(az.compare({"mixture": fit, "normal": sample("normal_by_hand.stan")}))
