"""CmdStan's command lines, each to be run in a folder that holds the files named here.

cmdstanpy is not used. It keeps its processes out of reach, so that chains still start after Ctrl-C or after
one has failed, and it gives no rows if generated quantities throw on any draw.
"""

from collections.abc import Sequence
from pathlib import Path

from workflow.engines.backend import Leg
from workflow.engines.interface import Approximation
from workflow.engines.progress import report_interval

DATA_FILE = "data.json"
PARAMETERS_FILE = "parameters.csv"
POINTS_FILE = "points.json"
# Enough to give back each double exactly. At the default of 8, a simplex no longer sums to 1.
SIGNIFICANT_DIGITS = 17
ELBO_DRAWS = 25
# At Stan's defaults of 1 and 0.01, ADVI stops while its means are still far from their optimum.
ADVI_TUNING = ("grad_samples=10", "tol_rel_obj=0.0001")


def init_file(folder: Path, chain: int | None = None) -> Path:
    return folder / _numbered("init", chain, ".json")


def output_file(folder: Path, chain: int | None = None) -> Path:
    return folder / _numbered("output", chain, ".csv")


def metric_file(folder: Path, chain: int | None) -> Path:
    return folder / _numbered("metric", chain, ".json")


def trace_file(folder: Path, chain: int | None) -> Path:
    return folder / _numbered("trace", chain, ".csv")


def nuts(executable: Path, seed: int, leg: Leg, chains: range, *, traced: bool) -> list[str]:
    """The chains run in turn. `traced` writes the warm-up too, and points and gradients to `trace_file`."""
    # CmdStan numbers the files itself if there are several chains.
    chain = chains[0] if len(chains) == 1 else None
    settings, warmup = leg.settings, leg.settings.most_warmup
    sizes = [f"num_samples={settings.draws * settings.thin}", f"num_warmup={warmup}", f"thin={settings.thin}"]
    adapt = ["adapt", f"engaged={warmup > 0:d}", f"delta={float(settings.adapt_delta)!r}"]
    hmc = ["algorithm=hmc", "engine=nuts", f"max_depth={settings.max_treedepth}", f"metric={settings.metric}"]
    hmc.append(f"stepsize={float(settings.step_size or 1)!r}")
    if leg.inverse_metrics is not None:
        # With no window, the metric stays as it is given.
        adapt += ["init_buffer=0", "window=0", f"term_buffer={warmup}"]
        hmc.append(f"metric_file={metric_file(Path(), chain)}")
    from_file = leg.starts is not None or isinstance(settings.inits, Sequence)
    start = [f"id={chains[0]}", f"init={init_file(Path(), chain) if from_file else settings.inits}"]
    method = ["sample", *sizes, f"save_warmup={traced:d}", f"num_chains={len(chains)}", *adapt, *hmc]
    trace = [f"diagnostic_file={trace_file(Path(), chain)}"] if traced else []
    command = _command(executable, seed, *start, *method, chain=chain)
    return [*command, f"refresh={report_interval(settings)}", *trace]


def fixed_param(executable: Path, seed: int, chain: int, draws: int) -> list[str]:
    """Draws at one random point. Transformed data depends on `seed` alone; the draws also on `chain`."""
    return _command(executable, seed, f"id={chain}", *_fixed_param(draws))


def fixed_param_at_inits(executable: Path, seed: int, chains: range) -> list[str]:
    """One draw for each chain, at its own init. CmdStan numbers the files if there are several."""
    start = (f"id={chains[0]}", f"init={init_file(Path())}")
    return _command(executable, seed, *start, *_fixed_param(1), f"num_chains={len(chains)}")


def generate_quantities(executable: Path, seed: int) -> list[str]:
    return _command(executable, seed, "generate_quantities", f"fitted_params={PARAMETERS_FILE}")


def log_prob(executable: Path, seed: int) -> list[str]:
    return _command(executable, seed, "log_prob", f"constrained_params={PARAMETERS_FILE}", "jacobian=1")


def log_prob_at_points(executable: Path, seed: int, jacobian: bool) -> list[str]:
    method = ("log_prob", f"unconstrained_params={POINTS_FILE}", f"jacobian={jacobian:d}")
    return _command(executable, seed, *method)


def approximation(executable: Path, seed: int, settings: Approximation, chain: int) -> list[str]:
    """It reads `init_file`, and writes `surplus_rows` before the draws."""
    init, draws = init_file(Path()), settings.draws
    if settings.algorithm == "laplace":
        return _command(executable, seed, "laplace", f"mode={init}", "jacobian=1", f"draws={draws}")
    if settings.algorithm == "pathfinder":
        method = [
            "pathfinder",
            "num_paths=1",
            f"num_elbo_draws={ELBO_DRAWS}",
            f"num_draws={draws + ELBO_DRAWS}",
        ]
    else:
        method = ["variational", f"algorithm={settings.algorithm}", *ADVI_TUNING, f"output_samples={draws}"]
    return _command(executable, seed, *method, f"id={chain}", f"init={init}")


def surplus_rows(settings: Approximation) -> int:
    """Pathfinder begins with the draws by which it chose its approximation, and ADVI with its mean."""
    return {"pathfinder": ELBO_DRAWS, "laplace": 0}.get(settings.algorithm, 1)


def _fixed_param(draws: int) -> list[str]:
    return ["sample", f"num_samples={draws}", "num_warmup=0", "adapt", "engaged=0", "algorithm=fixed_param"]


def _command(executable: Path, seed: int, *method: str, chain: int | None = None) -> list[str]:
    return [
        str(executable),
        *method,
        *("random", f"seed={seed}", "data", f"file={DATA_FILE}"),
        *("output", f"file={output_file(Path(), chain)}", f"sig_figs={SIGNIFICANT_DIGITS}"),
    ]


def _numbered(stem: str, chain: int | None, suffix: str) -> str:
    return stem + suffix if chain is None else f"{stem}_{chain}{suffix}"
