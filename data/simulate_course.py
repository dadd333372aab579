"""Write the simulated tables of the tutorials beside this file: python data/simulate_course.py"""

from pathlib import Path

import numpy as np
import polars as pl


def lengths(rng):
    """Normal with mean 32 and sd 4.5."""
    return {"length": rng.normal(32, 4.5, 80)}


def enzyme(rng):
    """Normal around 10 x / (2 + x) at concentration x, with sd 0.5."""
    x = np.sort(rng.uniform(0.2, 8, 40))
    return {"concentration": x, "rate": rng.normal(10 * x / (2 + x), 0.5)}


def transcripts(rng):
    """Negative binomial with mean 6 and dispersion 1.5."""
    return {"count": rng.negative_binomial(1.5, 1.5 / (1.5 + 6), 150)}


def lifetimes(rng):
    """Weibull with shape 2 and scale 10, censored at 10."""
    time = 10 * rng.weibull(2, 100)
    return {"time": np.minimum(time, 10), "censored": (time > 10).astype(int)}


for simulate in (lengths, enzyme, transcripts, lifetimes):
    # RandomState, unlike Generator, gives the same numbers in every release of NumPy.
    table = pl.DataFrame(simulate(np.random.RandomState(1)))
    header = f"# Simulated by simulate_course.py. {simulate.__doc__}\n"
    Path(__file__).with_name(f"{simulate.__name__}.csv").write_text(
        header + table.write_csv(float_precision=3)
    )
