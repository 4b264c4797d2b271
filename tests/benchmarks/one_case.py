"""Runs a case in this new process, and again if it was quick. Prints its costs as JSON."""

import contextlib
import json
import os
import resource
import shlex
import sys
import time
from pathlib import Path

from benchmarks.cases import FUNCTIONS

REPEAT_WITHIN = 2.5


def run(line):
    name, *arguments = shlex.split(line)
    if name in FUNCTIONS:
        return FUNCTIONS[name](*arguments)
    from choicepower.cli.app import main

    sys.argv[1:] = name, *arguments
    try:
        with Path(os.devnull).open("w") as nowhere, contextlib.redirect_stdout(nowhere):
            main()
    except SystemExit as stop:
        assert not stop.code, (line, stop.code)
    return None


if __name__ == "__main__":
    line, started, always = sys.argv[1], float(sys.argv[2]), sys.argv[3:]
    run(line)
    costs = {"cold": time.time() - started, "warm": None}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    costs["mebibytes"] = peak / (2**20 if sys.platform == "darwin" else 2**10)
    if always or costs["cold"] < REPEAT_WITHIN:
        started = time.perf_counter()
        run(line)
        costs["warm"] = time.perf_counter() - started
    print(json.dumps(costs))
