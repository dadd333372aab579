"""One program through every step, for counting compiles. Argument: engine."""

import sys

import workflow as wf

if __name__ == "__main__":
    model = wf.compile_model("mixture.stan", engine=sys.argv[1])
    fits = {}
    for K in (1, 2):
        data = wf.load_data(model, "bimodal.csv", K=K)
        wf.prior_predictive(model, data, seed=1)
        fit = fits[f"K = {K}"] = wf.sample(model, data, draws=250, seed=1)
    print(wf.diagnose(fit))
    wf.plot.save(wf.plot.predictive_ecdf(fit), "posterior.html")
    print(wf.compare(fits))
    print(wf.evidence(fit))
    print(wf.kfold(fit, k=2))
    print(wf.sbc(model, {"K": 1, "N": 20}, trials=20, max_thin=1, seed=1))
