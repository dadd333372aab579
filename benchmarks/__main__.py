"""Time stan-workflow beside its alternatives, on a machine that does nothing else meanwhile."""

import argparse
import json
import logging
import os
import platform
import sys
import time
import warnings
from collections.abc import Iterator
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import psutil

from benchmarks import derived, peers, sampling, verification, whole
from benchmarks.options import Options, Record
from benchmarks.posteriors import POSTERIORS, posteriors_in
from benchmarks.samplers import SAMPLERS
from benchmarks.tables import cell
from workflow.engines.cmdstan.toolchain import find_toolchain

ROWS = {
    "sampling": (sampling.measure, sampling.report),
    "derived": (derived.measure, derived.report),
    "verification": (verification.measure, verification.report),
    "workflow": (whole.measure_workflow, whole.report_workflow),
    "compiles": (whole.measure_compiles, whole.report_compiles),
    "sbc": (whole.measure_sbc, whole.report_sbc),
    "large": (whole.measure_large, whole.report_large),
    "startup": (whole.measure_startup, whole.report_startup),
}
PACKAGES = ("stan-workflow", "cmdstanpy", "stanli", "nutpie", "arviz")
LABELS = (
    "row",
    "posterior",
    "sampler",
    "side",
    "command",
    "run",
    "generate",
    "verify",
    "observations",
    "seed",
)


def main() -> int:
    arguments = _arguments()
    files = arguments.report or [_measure(arguments.rows or list(ROWS), _options(arguments))]
    records = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    print("\n\n".join(_sections(records)))
    return int(any("error" in record for record in records))


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="BENCH_CACHE names a folder for the peers' builds.",
    )
    add = parser.add_argument
    add("rows", nargs="*", help=f"any of {', '.join(ROWS)}; all by default")
    add("--seeds", type=int, default=3, help="for sampling, derived and verification; 0 only compiles")
    add("--process-seeds", type=int, default=1, help="for workflow, sbc and large, which take minutes a seed")
    add("--only", action="append", metavar="NAME", help="this posterior; may be repeated")
    add("--samplers", nargs="+", choices=SAMPLERS, default=list(SAMPLERS), help="only these")
    add("--posteriors", type=Path, metavar="FOLDER", help="NAME.stan, NAME.json and any NAME.reference.json")
    add("--trials", type=int, default=200, help="for sbc")
    add("--observations", type=int, default=100_000, help="for large and verification")
    add("--report", type=Path, nargs="+", metavar="FILE", help="only print the tables of earlier runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"there is no row {', '.join(unknown)}; choose from {', '.join(ROWS)}")
    return arguments


def _options(arguments: argparse.Namespace) -> Options:
    posteriors = posteriors_in(arguments.posteriors) if arguments.posteriors else POSTERIORS
    if not posteriors:
        sys.exit(f"There is no Stan program in {arguments.posteriors}.")
    if unknown := set(arguments.only or ()) - set(posteriors):
        sys.exit(f"There is no posterior {', '.join(unknown)}; choose from {', '.join(posteriors)}.")
    return Options(
        posteriors={name: posteriors[name] for name in arguments.only or posteriors},
        samplers=[name for name in arguments.samplers if find_spec("nutpie") or "nutpie" not in name],
        seeds=range(1, 1 + arguments.seeds),
        process_seeds=range(1, 1 + arguments.process_seeds),
        trials=arguments.trials,
        observations=arguments.observations,
    )


def _measure(rows: list[str], options: Options) -> Path:
    """Each result is written at once, so a run that is stopped can still be reported."""
    warnings.simplefilter("ignore")
    logging.getLogger("cmdstanpy").disabled = True
    path = peers.OUTPUT / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.jsonl"
    path.parent.mkdir(exist_ok=True)
    print(f"{_setting()}\nRaw results go to {path}", file=sys.stderr)
    with path.open("w", buffering=1) as file:
        print(json.dumps({"row": "setting", "text": _setting()}), file=file)
        for row in rows:
            for result in ROWS[row][0](options):
                record = {"row": row} | result
                print(json.dumps(record), file=file)
                print(
                    _label(record), record.get("error") or f"{cell(record.get('seconds'))} s", file=sys.stderr
                )
    return path


def _setting() -> str:
    versions = [
        f"{name} {version(name)}" if name != "nutpie" or find_spec(name) else "**nutpie is missing**"
        for name in PACKAGES
    ]
    return (
        f"`python -m benchmarks {' '.join(sys.argv[1:])}` on {_processor()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 1e9:.0f} GB, {platform.system()}, load {os.getloadavg()[0]:.1f}. "
        f"Python {platform.python_version()}, CmdStan {find_toolchain().version}, {', '.join(versions)}."
    )


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    return next((line.split(": ")[1] for line in lines if line.startswith("model name")), platform.machine())


def _label(record: Record) -> str:
    return ", ".join(f"{key} {record[key]}" for key in LABELS if key in record) + ":"


def _sections(records: list[Record]) -> Iterator[str]:
    yield from (record["text"] for record in records if record["row"] == "setting")
    for row, (_, report) in ROWS.items():
        if found := [record for record in records if record["row"] == row]:
            yield report(found)
    if failed := [record for record in records if "error" in record]:
        lines = [f"- {_label(record)} {' '.join(record['error'].split())[-300:]}" for record in failed]
        yield "## Runs that failed, and are in no table\n\n" + "\n".join(lines)


if __name__ == "__main__":
    sys.exit(main())
