"""Simulation-based calibration of a regression. Arguments: engine, seed, trials."""

import sys

import numpy as np

import workflow as wf

if __name__ == "__main__":
    engine, seed, trials = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    model = wf.compile_model("line.stan", engine=engine)
    print(wf.sbc(model, {"N": 50, "concentration": np.linspace(0, 5, 50)}, trials=trials, seed=seed))
