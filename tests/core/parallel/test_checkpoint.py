import io
import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import choicepower as cp
from choicepower.parallel.checkpoint import Checkpoint
from choicepower.recovery import recover

STUDY = {"problems": "hertwig-2004", "model": "eu", "samples": 1, "people": 1000, "jobs": 1}

KILLED = f"""
import os, signal, time, choicepower as cp
from choicepower.parallel import checkpoint
from choicepower.recovery import recover

checkpoint.SAVE_SECONDS, whole = 0, recover.simulate_blocks
def until_half(*given):
    if given[2][0] >= 500:
        time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGKILL)
    return whole(*given)
recover.simulate_blocks = until_half
cp.recover(**{STUDY}, checkpoint="study")
"""


def test_a_killed_study_goes_on_to_the_same_result(tmp_path, monkeypatch):
    assert subprocess.run([sys.executable, "-c", KILLED], cwd=tmp_path).returncode == -9
    wanted, whole, begun = cp.recover(**STUDY), recover.simulate_blocks, []
    monkeypatch.setattr(recover, "simulate_blocks", lambda *x: begun.append(x[2][0]) or whole(*x))
    resumed = cp.recover(**STUDY | {"jobs": 2}, checkpoint=tmp_path / "study")
    assert sorted(begun) == [500, 625, 750, 875] and resumed.to_dict() == wanted.to_dict()
    assert resumed.to_frame("fit").equals(wanted.to_frame("fit"))


def slope(factor):
    @cp.model(k=(0, 1), bias=(-1, 1))
    def edited(outcomes, k, bias):
        return factor * k * (outcomes[0, 0] - outcomes[1, 0]) + bias

    return edited


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "seed"),
        ({"people": 6}, "people"),
        ({"scale": 2}, "scale"),
        ({"problems": "gachter-2007"}, "problems"),
        ({"prior": {"k": (0, 2)}}, "prior"),
        ({"fix": {"bias": 0}}, "prior"),
        ({"bounds": {"k": (0, 2)}}, "bounds"),
        ({"estimator": "brier"}, "estimator"),
        ({"level": 0.5}, "level"),
        ({"cohort": 2}, "cohort"),
        ({"model": slope(2)}, "in: the model's predictions"),
    ],
)
def test_other_settings_are_refused_and_the_file_kept(tmp_path, change, named):
    file = tmp_path / "study"
    study = partial(cp.recover, problems="hertwig-2004", model=slope(1), people=5, checkpoint=file)
    study()
    saved = file.read_bytes()
    with pytest.raises(cp.InputError, match=f"another study.*{named}"):
        study(**change)
    assert file.read_bytes() == saved


def test_no_other_file_is_taken_for_one(saved, tmp_path):
    with closing(sqlite3.connect(tmp_path / "lab.db")) as theirs:
        theirs.execute("CREATE TABLE people (id)")
    for file in (saved("a,b\n1,2\n"), saved("x", "one.txt"), tmp_path / "lab.db"):
        before = file.read_bytes()
        with pytest.raises(cp.InputError, match="as a checkpoint"), Checkpoint(file, {"a": "b"}):
            pass
        assert file.read_bytes() == before
    with pytest.raises(cp.InputError, match="does not exist"):
        cp.screen("hertwig-2004", checkpoint=tmp_path / "absent" / "study")


class Planted:
    def __reduce__(self):
        return Path("ran").touch, ()


def test_a_checkpoint_cannot_run_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = partial(cp.recover, "hertwig-2004", "eu", people=5, checkpoint="study")
    study()
    np.save(array := io.BytesIO(), np.array([Planted()]), allow_pickle=True)
    for content in (
        pickle.dumps(Planted()),
        b'{"array": []}\n' + array.getvalue(),
        b'{"open": ["ran", "w"]}',
    ):
        with closing(sqlite3.connect("study")) as file, file:
            file.execute("UPDATE choicepower_outcomes SET outcome = ?", (content,))
        with pytest.raises(cp.InputError, match="damaged"):
            study()
    assert not Path("ran").exists()
