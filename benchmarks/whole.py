"""The rows that time whole processes: the scripts in scripts/, each from a folder where nothing is built."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks import peers, process
from benchmarks.options import Options, Record
from benchmarks.tables import average, distinct, ratio, table, verdict, where
from workflow.engines.cache import CACHE_VARIABLE, cache_folder
from workflow.engines.cmdstan.toolchain import find_toolchain

HERE = Path(__file__).parent
MODELS = HERE.parent / "stan_models"
COMMAND = Path(sys.executable).with_name("stan-workflow")

PEER, PEER_WITH_HEADERS = "cmdstanpy", "cmdstanpy with precompiled headers"
ENGINES = {"ours-cmdstan": "cmdstan", "ours-embedded": "embedded"}
SPEED_TARGETS = {"ours-cmdstan": 2, "ours-embedded": 10}
LARGE_SPEED_TARGET, LARGE_GB_TARGET = 3, 2
SIZES_FOR_THE_PEER = (1000, 5000)
STARTUP_REPEATS = 5


@dataclass(frozen=True)
class Side:
    name: str
    folder: Path
    environment: dict[str, str]

    def run(self, task: str, *arguments: object) -> Record:
        script = [HERE / "scripts" / f"{task}_peer.py"]
        if self.name in ENGINES:
            script = [HERE / "scripts" / f"{task}_ours.py", ENGINES[self.name]]
        command = [sys.executable, *script, *arguments]
        return {"side": self.name} | process.run(command, self.folder, self.environment)


@contextmanager
def fresh(name: str) -> Iterator[Side]:
    """A user's folder, with CmdStan installed and none of the programs compiled."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copy(HERE.parent / "data" / "bimodal.csv", folder)
        yield Side(name, folder, _set_up_ours(folder) if name in ENGINES else _set_up_peer(folder, name))


def _set_up_ours(folder: Path) -> dict[str, str]:
    shutil.copytree(MODELS, folder, dirs_exist_ok=True)
    cache = folder / "cache"
    cache.mkdir()
    for entry in cache_folder().glob("*"):
        if entry.name != "builds" and entry.suffix != ".lock":
            (cache / entry.name).symlink_to(entry)
    environment = os.environ | {CACHE_VARIABLE: str(cache)}
    if find_toolchain().is_ours:
        subprocess.run([COMMAND, "install"], env=environment, check=True, capture_output=True)
    return environment


def _set_up_peer(folder: Path, name: str) -> dict[str, str]:
    shutil.copy(HERE / "by_hand" / "mixture_prior.stan", folder)
    shutil.copy(MODELS / "line.stan", folder)
    for model in ("mixture", "normal", "line"):
        (folder / f"{model}_by_hand.stan").write_text(peers.with_quantities(MODELS / f"{model}.stan"))
    environment = peers.environment(precompiled_headers=name == PEER_WITH_HEADERS)
    toolchain = find_toolchain()
    subprocess.run(
        [toolchain.make, "build"], cwd=toolchain.cmdstan, env=environment, check=True, capture_output=True
    )
    return environment


def _sides(options: Options) -> list[str]:
    return [side for side in (*ENGINES, PEER, PEER_WITH_HEADERS) if side.split()[0] in options.samplers]


# ---- The workflow, and SBC


def measure_workflow(options: Options) -> Iterator[Record]:
    return _race(options, "workflow")


def measure_sbc(options: Options) -> Iterator[Record]:
    return ({"trials": options.trials} | record for record in _race(options, "sbc", options.trials))


def _race(options: Options, task: str, *arguments: object) -> Iterator[Record]:
    for seed in options.process_seeds:
        for name in _sides(options):
            with fresh(name) as side:
                yield {"seed": seed} | side.run(task, seed, *arguments)


def report_workflow(records: list[Record]) -> str:
    return "## Prior check, fit, diagnostics, ECDF and comparison, compiles included\n\n" + _standings(
        records
    )


def report_sbc(records: list[Record]) -> str:
    return f"## SBC, {records[0]['trials']} trials, compiles included\n\n" + _standings(records)


def _standings(records: list[Record]) -> str:
    peer_seconds = [average(where(records, side=peer), "seconds") for peer in (PEER, PEER_WITH_HEADERS)]
    rows = []
    for side in distinct(where(records), "side"):
        runs = where(records, side=side)
        seconds = average(runs, "seconds")
        row = [side, len(runs), seconds, average(runs, "cpu_seconds"), max(run["compiles"] for run in runs)]
        if target := SPEED_TARGETS.get(side):
            ratios = [ratio(theirs, seconds) for theirs in peer_seconds]
            rows.append([*row, *ratios, f"{target}x: {verdict(ratios[0], target)}"])
        else:
            rows.append([*row, "", "", ""])
    header = ["", "seeds", "seconds", "CPU seconds", "compiles"]
    return table([*header, "against its defaults", "against it with headers", "target"], rows)


# ---- Compiles


def measure_compiles(options: Options) -> Iterator[Record]:
    with fresh("ours-cmdstan") as side:
        for run, most in (("first run", 1), ("rerun", 0)):
            yield {"run": run, "most": most} | side.run("every_step")


def report_compiles(records: list[Record]) -> str:
    rows = [
        [run["run"], run["compiles"], f"at most {run['most']}: {verdict(run['most'], run['compiles'])}"]
        for run in where(records)
    ]
    title = "## One program through the workflow, evidence, k-fold and SBC"
    return f"{title}\n\n" + table(["", "C++ compiles", "target"], rows)


# ---- Many observations


def measure_large(options: Options) -> Iterator[Record]:
    for name in _sides(options):
        if name == PEER:  # the other one builds the same program sooner
            continue
        with fresh(name) as side:
            side.run("large", 1, 10)  # compiles
            for seed in options.process_seeds:
                for size in [options.observations] if name in ENGINES else SIZES_FOR_THE_PEER:
                    sizes = {"observations": size, "wanted": options.observations}
                    yield {"seed": seed} | sizes | side.run("large", seed, size)


def report_large(records: list[Record]) -> str:
    wanted = records[0]["wanted"]
    theirs = [_scaled_up(records, field, wanted) for field in ("seconds", "peak_gb")]
    rows: list[list[object]] = [
        [f"cmdstanpy and ArviZ, scaled from {SIZES_FOR_THE_PEER}", *theirs, "", "", ""]
    ]
    for side in ENGINES:
        if runs := where(records, side=side):
            seconds, peak = average(runs, "seconds"), max(run["peak_gb"] for run in runs)
            speed = ratio(theirs[0], seconds)
            verdicts = verdict(speed, LARGE_SPEED_TARGET), verdict(LARGE_GB_TARGET, peak)
            rows.append([side, seconds, peak, speed, *verdicts])
    header = [
        "",
        "seconds",
        "peak GB",
        "ratio",
        f"target {LARGE_SPEED_TARGET}x",
        f"under {LARGE_GB_TARGET} GB",
    ]
    return f"## Fit and LOO at {wanted:,} observations, compiles excluded\n\n" + table(header, rows)


def _scaled_up(records: list[Record], field: str, wanted: int) -> float | None:
    """Along the line through two sizes, so that fixed costs such as imports count once."""
    small, large = SIZES_FOR_THE_PEER
    low, high = (
        average(where(records, side=PEER_WITH_HEADERS, observations=n), field) for n in (small, large)
    )
    return None if low is None or high is None else low + (high - low) * (wanted - small) / (large - small)


# ---- Starting


def measure_startup(options: Options) -> Iterator[Record]:
    commands: dict[str, tuple[list[object], float]] = {
        "import workflow": ([sys.executable, "-c", "import workflow"], 0.3),
        "--help": ([COMMAND, "--help"], 0.3),
        "check": ([COMMAND, "check", "mixture.stan"], 1.0),
    }
    for name, (command, most) in commands.items():
        for _ in range(STARTUP_REPEATS):
            yield {"command": name, "most": most} | process.run(command, MODELS, os.environ)


def report_startup(records: list[Record]) -> str:
    rows = []
    for command in distinct(where(records), "command"):
        runs = where(records, command=command)
        seconds, most = median(run["seconds"] for run in runs), runs[0]["most"]
        rows.append([f"`{command}`", seconds, f"{most} s: {verdict(most, seconds)}"])
    return "## Starting\n\n" + table(["", "median seconds", "target"], rows)
