"""Flags as a user can paste them, on Windows too."""

import os
import re
import shlex


def quoted(word: str) -> str:
    """Windows knows only double quotes, within which other shells still expand a few marks."""
    plain = word.replace("\\", "/") if os.name == "nt" else word
    if re.fullmatch(r"[\w.,:=/+-]+", plain):
        return word
    expands = os.name != "nt" and re.search(r'[$`"\\]|!(?!=)', word)
    return shlex.quote(word) if expands else f'"{word}"'


def flag(name: str, value: str | bool) -> str:
    if isinstance(value, bool):
        return f"--{name}"
    return f"--{name}{'=' if value.startswith('-') else ' '}{quoted(value)}"
