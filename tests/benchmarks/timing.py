"""What the benchmarks share. They run from tests/ on Linux or macOS, on an idle machine."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


def timed(function, *arguments, **keywords):
    start = time.perf_counter()
    outcome = function(*arguments, **keywords)
    return time.perf_counter() - start, outcome


class Costs(NamedTuple):
    cold: float
    """Seconds from starting Python."""
    warm: float | None
    mebibytes: float
    """The case's peak, plus that of its helper processes."""

    def __str__(self):
        return f"{self.cold:.1f}" + (f" / {self.warm:.2f}" if self.warm else "")


def measured(line, folder=None, repeat=False):
    command = [sys.executable, "-m", "benchmarks.one_case", line, str(time.time())]
    where = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    command += ["always"] * repeat
    helpers = 0
    with psutil.Popen(command, cwd=folder, env=where, stdout=subprocess.PIPE) as case:
        while case.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                helpers = max(helpers, sum(x.memory_info().rss for x in case.children()))
                case.wait(0.5)
        costs = Costs(**json.loads(case.stdout.read()))
    return costs._replace(mebibytes=costs.mebibytes + helpers / 2**20)


def shown(line, folder=None):
    costs = measured(line, folder)
    print(f"| `{line}` | {costs} | {costs.mebibytes:.0f} |", flush=True)
    return costs.cold
