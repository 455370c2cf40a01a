"""What the speed benchmarks share: clocks, commands and printing."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from crossvoice.runtime.parallel import worker_count

CORES = worker_count()
CROSSVOICE = Path(sys.executable).with_name("crossvoice")
SHERPA = sys.executable, Path(__file__).resolve().with_name("sherpa_embed.py")

# Runs a command and prints its peak memory. A child would otherwise start from this process's own peak.
_METER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def timed(work, repeats=1):
    """The least wall time of `work()` in seconds, and its result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def run(*command, **environment):
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, env=os.environ | environment)
    if result.returncode:
        sys.exit(f"{' '.join(words)}\n{result.stderr}")
    return result.stdout


def metered(*command, **environment):
    """Seconds and peak gigabytes of a command."""
    seconds, kilobytes = timed(lambda: run(sys.executable, "-S", "-c", _METER, *command, **environment))
    return seconds, int(kilobytes) / 1e6


def side_by_side(commands):
    """Run single-threaded commands on all cores, as Kaldi's recipes do."""
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(lambda command: run(*command, OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1"), commands))


def show(job, ours, peer=None, remark=""):
    against = f"peer {peer:7.2f} s  {peer / ours:6.1f} x" if peer else ""
    print(f"{job:58} {ours:7.2f} s  {against:26} {remark}", flush=True)
