"""Prior check, fit, diagnostics, ECDF and comparison. Arguments: engine, seed."""

import sys

import workflow as wf

engine, seed = sys.argv[1], int(sys.argv[2])

mixture = wf.compile_model("mixture.stan", engine=engine)
data = wf.load_data(mixture, "bimodal.csv", K=2)
wf.plot.save(wf.plot.predictive_ecdf(wf.prior_predictive(mixture, data, seed=seed)), "prior.html")

fit = wf.sample(mixture, data, seed=seed)
print(wf.diagnose(fit))
wf.plot.save(wf.plot.predictive_ecdf(fit), "posterior.html")

normal = wf.compile_model("normal.stan", engine=engine)
print(wf.compare({"mixture": fit, "normal": wf.sample(normal, "bimodal.csv", seed=seed)}))
