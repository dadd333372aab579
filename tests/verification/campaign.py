"""Judge many generated programs: `python -m tests.verification.campaign --count 1000`.

Programs run in a child process with a timeout and a memory limit, since stanli may crash or hang.
"""

import argparse
import multiprocessing
import resource
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from multiprocessing.connection import Connection

from tests.verification.cmdstan_batch import judge_on_cmdstan
from tests.verification.judge import Outcome, Verdict, judge_program
from tests.verification.program_generator import GeneratedProgram, generate_program

TIMEOUT_SECONDS = 60
MEMORY_LIMIT_BYTES = 6 * 2**30
FAILURES = (Outcome.WRONG_RETURNED, Outcome.WRONG_EVALUATOR, Outcome.CRASH)

type Judge = Callable[[GeneratedProgram], Verdict]


def run_campaign(seeds: Iterable[int], judge: Judge = judge_program) -> Iterator[tuple[int, Verdict]]:
    """Yield each seed with its verdict. A child that crashes or exceeds the timeout is replaced."""
    context = multiprocessing.get_context("spawn")
    pending = list(seeds)
    while pending:
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=_judge_seeds, args=(pending, judge, sender))
        child.start()
        sender.close()
        try:
            while pending and receiver.poll(TIMEOUT_SECONDS):
                verdict = receiver.recv()
                yield pending.pop(0), verdict
            if pending:
                yield pending.pop(0), Verdict(Outcome.CRASH, f"no result in {TIMEOUT_SECONDS} s")
        except EOFError:
            child.join()
            yield pending.pop(0), Verdict(Outcome.CRASH, f"exit code {child.exitcode}")
        finally:
            child.kill()
            child.join()
            receiver.close()


def _judge_seeds(seeds: list[int], judge: Judge, sender: Connection) -> None:
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))
    for seed in seeds:
        try:
            verdict = judge(generate_program(seed))
        except Exception:
            verdict = Verdict(Outcome.CRASH, traceback.format_exc(limit=-2))
        sender.send(verdict)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000, help="the number of programs")
    parser.add_argument("--start", type=int, default=0, help="the first seed")
    parser.add_argument("--no-verify", action="store_true", help="judge the engine without verification")
    parser.add_argument("--cmdstan", action="store_true", help="judge against CmdStan, in merged batches")
    parser.add_argument("--show", type=int, metavar="SEED", help="print this program and its data, and exit")
    arguments = parser.parse_args()
    if arguments.show is not None:
        program = generate_program(arguments.show)
        print(program.code, program.data, sep="")
        return 0
    seeds = range(arguments.start, arguments.start + arguments.count)
    counts: Counter[Outcome] = Counter()
    if arguments.cmdstan:
        verdicts = judge_on_cmdstan(map(generate_program, seeds))
    else:
        verdicts = run_campaign(seeds, partial(judge_program, verify=not arguments.no_verify))
    for seed, verdict in verdicts:
        counts[verdict.outcome] += 1
        if verdict.outcome != Outcome.RIGHT:
            print(f"seed {seed}: {verdict.outcome}: {verdict.detail}", flush=True)
    for outcome in Outcome:
        print(f"{counts[outcome]:6} {outcome}")
    return int(any(counts[outcome] for outcome in FAILURES))


if __name__ == "__main__":
    sys.exit(main())
