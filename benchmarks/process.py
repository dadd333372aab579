"""Running a command in a fresh process, and watching all that it starts."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Event

import psutil

from benchmarks.options import Record

SECONDS_BETWEEN_LOOKS = 0.1


def run(command: Sequence[object], folder: Path, environment: Mapping[str, str]) -> Record:
    """Its wall and CPU seconds, peak memory and C++ compiles; with `error` if it failed."""
    ended = Event()
    with tempfile.TemporaryFile("w+") as log, ThreadPoolExecutor(1) as pool:
        start = time.perf_counter()
        process = subprocess.Popen(map(str, command), cwd=folder, env=environment, stdout=log, stderr=log)
        watched = pool.submit(_watch, psutil.Process(process.pid), ended)
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            ended.set()
        record = {"seconds": time.perf_counter() - start, "cpu_seconds": usage.ru_utime + usage.ru_stime}
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read()[-2000:]
    failure = {"error": f"exit status {process.returncode}: {output}"} if process.returncode else {}
    return record | watched.result() | {"output": output} | failure


def _watch(root: psutil.Process, ended: Event) -> Record:
    peak, compilers = 0, set()
    while not ended.wait(SECONDS_BETWEEN_LOOKS):
        with suppress(psutil.NoSuchProcess):  # one of them has just ended
            family = [
                p.as_dict(["pid", "memory_info", "cmdline"]) for p in (root, *root.children(recursive=True))
            ]
            peak = max(peak, sum(p["memory_info"].rss for p in family if p["memory_info"]))
            compilers |= {p["pid"] for p in family if _is_compiling(p["cmdline"] or [])}
    return {"peak_gb": peak / 1e9, "compiles": len(compilers)}


def _is_compiling(words: list[str]) -> bool:
    """The compiler's driver, which clang's work never leaves, when it makes an object file."""
    return "-c" in words and words[0].endswith(("c++", "g++"))
