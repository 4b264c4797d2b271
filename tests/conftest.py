import gc
import os
import shlex
import shutil
import sys
from pathlib import Path

import matplotlib
import pooch
import pytest
from hypothesis import settings

import choicepower as cp
from choicepower.cli.app import main
from choicepower.numerics.hierarchical import sampling
from choicepower.parallel import local
from choicepower.registry.discovery import installed

matplotlib.use("agg")
local.FIRST_SECONDS = float("inf")  # Parallel tests leave no core for a helper, but for their own.
sampling.SLOW_SECONDS = float("inf")
gc.set_threshold(20_000)  # As the command line does.
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def published():
    """Loads a set that needs its authors' file. The tests never download."""

    def load(name):
        file = installed().decision_sets.get(name).file
        cached = (pooch.os_cache("choicepower") / file.path).exists()
        if not (os.environ.get("CHOICEPOWER_DATA") or cached):
            pytest.skip(f"needs {file.path}: set CHOICEPOWER_DATA, or screen {name} once online")
        return cp.datasets.load(name)

    return load


@pytest.fixture
def saved(tmp_path):
    def save(content, name="set.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def shared():
    """Finds a published file that has no address to download it from."""

    def find(path):
        found = Path(os.environ.get("CHOICEPOWER_DATA", "")) / path
        return found if found.exists() else pytest.skip(f"needs {path} under CHOICEPOWER_DATA")

    return find


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """The exit code, or the error message that makes it 1, and standard output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")

    def command(line):
        monkeypatch.setattr(sys, "argv", ["choicepower", *shlex.split(line)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().out

    return command


@pytest.fixture
def cases(tmp_path, monkeypatch):
    """Works in a folder with the small files that were once misread."""
    shutil.copytree(Path(__file__).parent / "data" / "cases", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def quick_chains(monkeypatch):
    """Chains of 100 steps, converged or not, for tests of what is done with the draws."""
    sample = cp.sample_hierarchy
    monkeypatch.setattr(sampling, "MOST_STEPS", 100)
    monkeypatch.setattr(cp, "sample_hierarchy", lambda own, _, rng: sample(own, 100, rng))
