"""Damages sound files and judges what opening them does, in a child process with caps on its memory and time.

    python tests/fuzz/driver.py FOLDER CASES [FIRST [PATTERN]]

A case's number decides its file and its damage. The file of each fault is kept in FOLDER, under that number.
"""

import faulthandler
import multiprocessing
import os
import random
import resource
import signal
import sys
import traceback
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

MAX_BYTES = 3 * 2**30
MAX_CPU_SECONDS = 10
MAX_SECONDS = 120
# A .rbf file has the most parts, and each MATLAB file starts a process.
TURNS = {".rbf": 18, ".mat": 1}


def confine():
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.enable()
    warnings.simplefilter("ignore")


def try_case(seed, path, number):
    from mutations import mutated
    from oracle import judge

    rng = random.Random(number)
    path.write_bytes(mutated(seed.name, seed.read_bytes(), rng))
    # With no handler these signals end the process, even inside a compiled library.
    signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
    signal.alarm(MAX_SECONDS)
    try:
        return judge(path, rng)
    except BaseException as error:  # A panic in Rust is no Exception.
        frames = traceback.extract_tb(error.__traceback__)
        last = next((frame for frame in reversed(frames) if "rbfstudio" in Path(frame.filename).parts), frames[-1])
        return f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}: {ascii(str(error))[:150]}"


def main(folder, cases, first=0, pattern="*"):
    from seeds import write_seeds

    (sound := Path(folder) / "seeds").mkdir(parents=True, exist_ok=True)
    write_seeds(sound)
    seeds = [seed for seed in sorted(sound.glob(pattern)) for _ in range(TURNS.get(seed.suffix, 6))]
    random.Random(0).shuffle(seeds)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["mutations", "oracle", "rbfstudio.export.report.writer"])
    child, outcomes = None, Counter()
    for number in range(int(first), int(first) + int(cases)):
        seed = seeds[number % len(seeds)]
        path = Path(folder) / seed.name
        child = child or ProcessPoolExecutor(1, context, confine)
        try:
            outcome = child.submit(try_case, seed, path, number).result()
        except BrokenProcessPool:
            child, outcome = None, "the process crashed, or ran out of memory or time"
        if outcome not in ("used", "refused"):
            print(path.rename(path.with_name(f"{number}-{seed.name}")).name, outcome, flush=True)
            outcome = "faults"
        outcomes[outcome] += 1
    print(*(f"{outcomes[name]} {name}" for name in ("used", "refused", "faults")), sep=", ")
    return bool(outcomes["faults"])


if __name__ == "__main__":
    os.environ.update(POLARS_MAX_THREADS="1", OPENBLAS_NUM_THREADS="1", PYTHONPATH=str(Path(__file__).parent))
    sys.exit(main(*sys.argv[1:]))
