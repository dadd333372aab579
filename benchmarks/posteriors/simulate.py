"""The data for each program in this folder."""

from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.integrate import solve_ivp
from scipy.special import expit

Data = dict[str, Any]


def _standardised(rng: Generator, rows: int, columns: int, correlation: float) -> np.ndarray:
    lags = np.abs(np.subtract.outer(np.arange(columns), np.arange(columns)))
    X = rng.normal(size=(rows, columns)) @ np.linalg.cholesky(correlation**lags).T
    return np.asarray((X - X.mean(axis=0)) / X.std(axis=0))


# ---- Regressions


def calibration_line(rng: Generator) -> Data:
    temperature = np.linspace(20, 80, 25)
    return {"N": 25, "temperature": temperature, "resistance": rng.normal(100 + 0.39 * temperature, 0.8)}


def wages(rng: Generator) -> Data:
    N = 600
    schooling, experience, urban = rng.integers(8, 21, N), rng.integers(0, 41, N), rng.binomial(1, 0.6, N)
    mean = 1 + 0.09 * schooling + 0.04 * experience - 0.0006 * experience**2 + 0.15 * urban
    predictors = {"schooling": schooling, "experience": experience, "urban": urban}
    return {"N": N, **predictors, "log_wage": rng.normal(mean, 0.45)}


def robust_regression(rng: Generator) -> Data:
    N, K = 400, 5
    X = _standardised(rng, N, K, 0.3)
    return {"N": N, "K": K, "X": X, "y": 1 + X @ rng.normal(size=K) + 0.7 * rng.standard_t(4, N)}


def large_regression(rng: Generator) -> Data:
    N, K = 10_000, 20
    X = _standardised(rng, N, K, 0.5)
    return {"N": N, "K": K, "X": X, "y": rng.normal(0.5 + X @ rng.normal(0, 0.3, K), 1)}


def dose_response(rng: Generator) -> Data:
    dose = np.repeat(np.geomspace(0.03, 100, 12), 4)
    return {"N": len(dose), "dose": dose, "response": rng.normal(5 + 90 / (1 + (2.5 / dose) ** 1.2), 6)}


# ---- Generalised linear models


def disease_risk(rng: Generator) -> Data:
    N = 500
    age, bmi, smoker = rng.integers(30, 80, N), rng.normal(27, 4, N).round(1), rng.binomial(1, 0.3, N)
    ill = rng.binomial(1, expit(-6 + 0.05 * age + 0.08 * bmi + 0.7 * smoker))
    return {"N": N, "age": age, "bmi": bmi, "smoker": smoker, "ill": ill}


def large_logistic(rng: Generator) -> Data:
    N, K = 4000, 15
    X = _standardised(rng, N, K, 0.2)
    return {"N": N, "K": K, "X": X, "y": rng.binomial(1, expit(-0.5 + X @ rng.normal(0, 0.4, K)))}


def insurance_claims(rng: Generator) -> Data:
    N, K = 800, 6
    X, exposure = rng.binomial(1, rng.uniform(0.2, 0.7, K), (N, K)), rng.uniform(1, 20, N)
    claims = rng.poisson(exposure * np.exp(-1.5 + X @ rng.normal(0, 0.4, K)))
    return {"N": N, "K": K, "X": X, "exposure": exposure, "claims": claims}


def transcript_counts(rng: Generator) -> Data:
    return {"N": 400, "count": rng.negative_binomial(4, 1 / (1 + 6), 400)}


def survey_ratings(rng: Generator) -> Data:
    N, K = 300, 4
    X = _standardised(rng, N, K, 0.3)
    rating = 1 + np.digitize(rng.logistic(X @ rng.normal(0, 0.7, K)), [-2, -0.7, 0.5, 2])
    return {"N": N, "K": K, "C": 5, "X": X, "rating": rating}


# ---- Mixtures


def two_normals(rng: Generator) -> Data:
    component = rng.binomial(1, 0.65, 500)
    return {"N": 500, "y": rng.normal(np.array([-2, 2.5])[component], np.array([0.8, 1.3])[component])}


def zero_inflated(rng: Generator) -> Data:
    N = 400
    mass = rng.normal(size=N)
    return {"N": N, "mass": mass, "y": rng.binomial(1, 0.7, N) * rng.poisson(np.exp(1 + 0.4 * mass))}


# ---- Hierarchies


def meta_analysis(rng: Generator) -> Data:
    se = rng.uniform(0.1, 0.4, 14)
    return {"J": 14, "se": se, "estimate": rng.normal(rng.normal(0.3, 0.2, 14), se)}


def school_scores(rng: Generator) -> Data:
    N, J = 900, 86
    school, x = rng.choice(J, N, p=rng.dirichlet(np.full(J, 2))), rng.normal(size=N)
    y = rng.normal(rng.normal(1, 0.35, J)[school] + 0.5 * x, 0.8)
    return {"N": N, "J": J, "school": school + 1, "x": x, "y": y}


def growth_curves(rng: Generator) -> Data:
    J, weeks = 20, 8
    animal, week = np.repeat(np.arange(J), weeks), np.tile(np.arange(weeks), J)
    b = rng.normal(size=(J, 2)) @ np.array([[4, 0.4], [0, 0.9]]) + [20, 5]
    weight = rng.normal(b[animal, 0] + b[animal, 1] * week, 1.5)
    return {"N": J * weeks, "J": J, "animal": animal + 1, "week": week, "weight": weight}


def item_response(rng: Generator) -> Data:
    items, people = 12, 275
    item, person = np.tile(np.arange(items), people), np.repeat(np.arange(people), items)
    gap = rng.normal(size=people)[person] - rng.normal(size=items)[item]
    correct = rng.binomial(1, expit(rng.lognormal(0, 0.3, items)[item] * gap))
    return {
        "N": len(item),
        "I": items,
        "P": people,
        "item": item + 1,
        "person": person + 1,
        "correct": correct,
    }


# ---- Time series


def autoregression(rng: Generator) -> Data:
    y = np.full(250, 10.0)
    for t in range(3, len(y)):
        y[t] = rng.normal(1.5 + 0.7 * y[t - 1] + 0.3 * y[t - 2] - 0.15 * y[t - 3], 1)
    return {"P": 3, "T": len(y), "y": y}


def garch(rng: Generator) -> Data:
    r, variance = np.zeros(500), 1.0
    for t in range(1, len(r)):
        variance = 0.1 + 0.2 * r[t - 1] ** 2 + 0.7 * variance
        r[t] = rng.normal(0, np.sqrt(variance))
    return {"T": len(r), "r": r + 0.05}


def stochastic_volatility(rng: Generator) -> Data:
    h = np.zeros(250)
    for t in range(1, len(h)):
        h[t] = rng.normal(0.92 * h[t - 1], 0.35)
    return {"T": len(h), "r": rng.normal(0, np.exp((h - 0.5) / 2))}


def ion_channel(rng: Generator) -> Data:
    state = np.cumsum(rng.binomial(1, 0.1, 300)) % 2
    return {"T": len(state), "current": rng.normal(3 * state, 1)}


# ---- Gaussian processes


def gp_regression(rng: Generator) -> Data:
    x = np.sort(rng.uniform(0, 10, 50))
    return {"N": len(x), "x": x, "y": rng.normal(np.sin(1.3 * x) + 0.5 * np.cos(0.4 * x), 0.3)}


def gp_counts(rng: Generator) -> Data:
    x = np.linspace(0, 10, 20)
    return {"N": len(x), "x": x, "y": rng.poisson(np.exp(3.5 + 0.8 * np.sin(x) + 0.4 * np.cos(2.5 * x)))}


# ---- Differential equations


def bacterial_growth(rng: Generator) -> Data:
    hours = np.linspace(0.5, 10, 20)
    density = 1.2 / (1 + (1.2 / 0.04 - 1) * np.exp(-0.8 * hours))
    return {"N": len(hours), "hours": hours, "density": rng.lognormal(np.log(density), 0.1)}


def epidemic(rng: Generator) -> Data:
    def outbreak(t: float, u: np.ndarray) -> list[float]:
        return [-1.2 * u[0] * u[1], 1.2 * u[0] * u[1] - 0.4 * u[1]]

    day, population = np.arange(1.0, 17), 1000
    infected = solve_ivp(outbreak, (0, day[-1]), [0.995, 0.005], t_eval=day, rtol=1e-8).y[1]
    sick = rng.negative_binomial(20, 20 / (20 + population * infected))
    return {"N": len(day), "population": population, "day": day, "sick": sick}
