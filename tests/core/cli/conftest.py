import shlex
import sys

import pytest

from choicepower.cli.app import main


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
