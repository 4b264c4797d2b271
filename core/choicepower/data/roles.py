"""The columns that say who answered which problem, and how, under their usual names."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd

from choicepower.data.combining import FILE_COLUMN
from choicepower.data.draft import TableDraft
from choicepower.data.filters import as_code
from choicepower.data.numbers import MISSING
from choicepower.data.sides import SIDES, codes_of_sides
from choicepower.data.source import in_numeric_order
from choicepower.data.tables import cell_text, texts
from choicepower.data.validation import require_values
from choicepower.errors import InputError
from choicepower.interfaces.draft import OPTION_LABEL, bare_name

_ID = "(?:_?(?:id|no|nr|num|number|code))"
_PERSON = "participant|subject|subj|sub|person|worker|respondent|user"
NAMES = {
    role: re.compile(pattern)
    for role, pattern in {
        "participant": f"(?:{_PERSON}){_ID}?|[sp]id",
        "problem": f"(?:problem|item|question|pair|choice_?pair|stimulus){_ID}?|gamble{_ID}|gid",
        "choice": r"choice|decision|response|resp|chosen|selected|selection|(?:\w+_)?final_?choice",
        "answer": "answer|response|ce|(?:certainty_?)?equivalent|valuation|wt[ap]|indifference",
        "trial": f"(?:trial|sample|draw){_ID}?",
        "option": "option|sampled|sampled_?option|button|deck|arm",
        "outcome": "outcome|payoff|reward|observed",
        "final": "(?:is_?)?final|is_?choice",
    }.items()
}
LESS_SURE_CHOICE = re.compile("r|answer|gamble|gambled|accept|accepted|risky|(?:chose|took)_?\\w*")
CHOSE_THAT = re.compile(rf"(?:choice|chose|choose|chosen)_?({OPTION_LABEL})")
TALLY = re.compile(r"([a-z])_?(count|rate)")
NUMBERED = re.compile(r"(\D*)\d+")
YES, NO = {"1", "true", "yes"}, {"0", "false", "no"}


def has_a_role(name: str) -> bool:
    patterns = (*NAMES.values(), CHOSE_THAT, TALLY)
    return any(pattern.fullmatch(name) for pattern in patterns)


def is_key(name: str) -> bool:
    return name == "id" or any(NAMES[role].fullmatch(name) for role in ("participant", "problem"))


def take_role(draft: TableDraft, role: str, *less_sure: str) -> None:
    """`less_sure` are names that count only if there is no usual one."""
    if role in draft.mapped:
        return
    found = [role] if role in draft.free else list(filter(NAMES[role].fullmatch, draft.free))
    found = found or [name for name in less_sure if name in draft.free]
    # Two names for the same people, or problems, leave nothing to decide.
    compared = found[:9] if len(found) > 1 else []
    groupings = {pd.factorize(texts(draft.theirs(name)))[0].tobytes() for name in compared}
    if len(groupings) > 1 or (len(found) > 1 and role not in ("participant", "problem")):
        flags = " or ".join(f"--map {role}={name}" for name in found)
        draft.ask(f"Which column is the {role}? Add {flags}.")
    if found:
        draft.take(role, found[0])


def take_person_from_file_name(draft: TableDraft) -> None:
    if draft.table.places is None or FILE_COLUMN not in draft.free:
        return
    if "participant" not in draft.mapped:
        draft.take("participant", FILE_COLUMN)
    elif own := draft.mapped["participant"]:
        files, people = draft.theirs(FILE_COLUMN), texts(draft.cells["participant"])
        if files.groupby(people).nunique().max() > 1:
            draft.ask(
                "A participant's id occurs in several files. Add --map participant=file if each "
                f"file is one person, or --map participant={own} if the ids hold across files."
            )


def take_choice(draft: TableDraft) -> None:
    less_sure = filter(LESS_SURE_CHOICE.fullmatch, draft.free)
    # Two options, and a code for a missed answer.
    few = [name for name in less_sure if len(_codes(draft.theirs(name))) <= 3]
    take_role(draft, "choice", *(list(filter(CHOSE_THAT.fullmatch, draft.free)) or few))


def take_tallies(draft: TableDraft) -> None:
    for match in filter(None, map(TALLY.fullmatch, draft.free)):
        if (ours := f"{match[1]}_{match[2]}") not in draft.mapped:
            draft.take(ours, match[0])
    if "n" in draft.free and "n" not in draft.mapped:
        draft.take("n", "n")


def people_columns(draft: TableDraft, stated: str | None) -> list[str]:
    """Those from FIRST to LAST if stated, or else the longest numbered series."""
    free = draft.free
    if stated is not None:
        first, colon, last = (bare_name(x) if x != ":" else x for x in stated.partition(":"))
        if not (colon and {first, last} <= set(free) and free.index(first) <= free.index(last)):
            raise InputError(
                f"--map people={stated} must be FIRST:LAST, two of: {', '.join(free[:30])}."
            )
        return free[free.index(first) : free.index(last) + 1]
    series: dict[str, list[str]] = {}
    for match in filter(None, map(NUMBERED.fullmatch, free)):
        stem = match[1].strip("_")
        if stem in ("", "s", "p", "x", "v") or is_key(stem):
            series.setdefault(match[1], []).append(match[0])
    longest = max(series.values(), key=len, default=[])
    return longest if len(longest) > 1 else []


def one_row_per_answer(draft: TableDraft, people: Sequence[str], role: str) -> None:
    columns, rows = [draft.theirs(name) for name in people], len(draft.table.cells)
    draft.drop(people)
    draft.keep(np.tile(np.arange(rows), len(people)))
    names = np.array([cell_text(column.name) for column in columns], object)
    draft.put("participant", pd.Series(names.repeat(rows), dtype=object), None)
    draft.put(role, pd.Series(np.concatenate([x.to_numpy(object) for x in columns])), None)
    draft.note(
        f"The {len(people):,} columns from {names[0]} to {names[-1]} are one for each participant."
    )


def decode(draft: TableDraft, roles: Sequence[str], stated: Mapping[Any, str]) -> None:
    """Turns codes into letters. What is left over is a fault of its cell."""
    for role in roles:
        require_values(draft.table, draft.cells[role], draft.mapped[role] or role)
    seen = sorted(
        {code for role in roles for code in _codes(draft.cells[role])}, key=in_numeric_order
    )
    codes = {as_code(cell_text(code)): str(letter).upper() for code, letter in stated.items()}
    if wrong := [x for x in codes.values() if not re.fullmatch("[A-Z]?", x)]:
        raise InputError(f"--codes gives each code an option's letter, as 1=A,0=B, not {wrong[0]}.")
    codes = codes or _evident(draft, roles, seen)
    if codes:
        for role in roles:
            draft.put(role, texts(draft.cells[role], lambda x: codes.get(as_code(x), x)), None)
        draft.table = replace(draft.table, codes=codes)
        meanings = ", ".join(f"{code} is {letter or 'no answer'}" for code, letter in codes.items())
        draft.note(f"In {' and '.join(roles)}, {meanings}.")


def _evident(draft: TableDraft, roles: Sequence[str], seen: list[str]) -> dict[str, str]:
    letters, labels = ascii_lowercase.upper(), list(draft.option_labels)
    if SIDES in draft.mapped and (places := codes_of_sides(seen)):
        return places
    if set(seen) <= set(labels) and labels != list(ascii_lowercase[: len(labels)]):
        return dict(zip(labels, letters, strict=False))
    if not seen or any(code in "ab" for code in seen):
        return {}
    yes, no = ([code for code in seen if code in words] for words in (YES, NO))
    match = CHOSE_THAT.fullmatch(draft.mapped[roles[0]] or "")
    named = match[1] if match and not match[1].isdigit() else None
    options = labels or ["a", "b"]
    if named and named in options and len(options) == 2 and len(yes) + len(no) == len(seen):
        place = options.index(named)
        return dict.fromkeys(yes, letters[place]) | dict.fromkeys(no, letters[1 - place])
    if set(seen) < {"0", "1"}:
        seen = ["0", "1"]
    elif seen == ["2"]:
        seen = ["1", "2"]
    flags = " or ".join(
        codes_flag(",".join(f"{code}={x}" for code, x in zip(order, letters, strict=False)))
        for order in (seen[:6], seen[:6][::-1])
    )
    name = draft.mapped[roles[0]] or "the participants' columns"
    unlettered = " A code without a letter is no answer." * (len(seen) > 2)
    draft.ask(
        f"Which option does each code in {name} mean? Add {flags}.{unlettered}{_what_a_is(draft)}"
    )
    return {}


def codes_flag(codes: str) -> str:
    return f"--codes{'=' if codes[0] == '-' else ' '}{shlex.quote(codes)}"


def _what_a_is(draft: TableDraft) -> str:
    if SIDES in draft.mapped:
        return " Here A is the left side."
    first = ", ".join(x for ours, x in draft.mapped.items() if x and ours.startswith("a_"))[:60]
    return f" Option A is {first}." * bool(first)


def _codes(cells: pd.Series[Any]) -> set[str]:
    return set(texts(cells, as_code).unique()) - MISSING
