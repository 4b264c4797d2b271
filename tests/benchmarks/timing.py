"""What the benchmarks share. They run from tests/ on Linux or macOS, on an idle machine."""

import os
import subprocess
import sys
import time


def timed(function, *arguments, **keywords):
    start = time.perf_counter()
    outcome = function(*arguments, **keywords)
    return time.perf_counter() - start, outcome


def whole_command(line):
    """Run these first, since a child's peak memory starts from its parent's."""
    command = [sys.executable, "-m", "choicepower", *line.split()]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    seconds, (_, status, usage) = timed(os.wait4, process.pid, 0)
    assert status == 0, line
    mebibytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{seconds:6.1f} s {mebibytes:5.0f} MiB  choicepower {line}", flush=True)
    return seconds
