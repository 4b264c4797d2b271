"""The columns that say who answered which problem, and how, under their usual names."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from choicepower.data.codes import codes_in, is_graded
from choicepower.data.combining import FILE_COLUMN
from choicepower.data.draft import TableDraft
from choicepower.data.names import CHOSE_THAT, LESS_SURE, LESS_SURE_CHOICE, NAMES, TALLY
from choicepower.data.tables import cell_text, texts
from choicepower.data.wide import columns_between, stands_for_people

NUMBERED = re.compile(r"(\D*)\d+")
MOST_EXAMINED = 100


def take_role(draft: TableDraft, role: str, *less_sure: str) -> None:
    """`less_sure` are names that count only if there is no usual one."""
    if role in draft.mapped:
        return
    found = [role] if role in draft.free else list(filter(NAMES[role].fullmatch, draft.free))
    if not found and role in LESS_SURE:
        found = list(filter(LESS_SURE[role].fullmatch, draft.free))
    found = found or [name for name in less_sure if name in draft.free]
    found = [x for x in found[:9] if not any(_repeats(draft, x, other) for other in found[:9])]
    # Two names for the same people, or problems, leave nothing to decide.
    compared = found if len(found) > 1 else []
    groupings = {pd.factorize(texts(draft.theirs(name)))[0].tobytes() for name in compared}
    if len(groupings) > 1 or (len(found) > 1 and role not in ("participant", "problem")):
        flags = " or ".join(f"--map {role}={name}" for name in found)
        draft.ask(f"Which column is the {role}? Add {flags}.", map=f"{role}={found[0]}")
    if found:
        draft.take(role, found[0])


def _repeats(draft: TableDraft, name: str, other: str) -> bool:
    """PsychoPy writes each answer again under the name of its loop."""
    if not name.endswith(f"_{other}"):
        return False
    cells = texts(draft.theirs(name))
    return bool(((cells == "") | (cells == texts(draft.theirs(other)))).all())


def take_person_from_file_name(draft: TableDraft) -> None:
    if draft.table.places is None or FILE_COLUMN not in draft.free:
        return
    if "participant" not in draft.mapped:
        draft.take("participant", FILE_COLUMN)
    elif (own := draft.mapped["participant"]) and not draft.table.ids_hold_across_files:
        files, people = draft.theirs(FILE_COLUMN), texts(draft.cells["participant"])
        if files.groupby(people).nunique().max() > 1:
            draft.ask(
                "A participant's id occurs in several files. Add --map participant=file if each "
                f"file is one person, or --map participant={own} if the ids hold across files.",
                map="participant=file",
            )


def take_choice(draft: TableDraft) -> None:
    less_sure = filter(LESS_SURE_CHOICE.fullmatch, draft.free)
    codes = {name: codes_in(draft.theirs(name)) for name in less_sure}
    # Two options, and a code for a missed answer.
    few = [name for name, x in codes.items() if x and (len(x) <= 3 or is_graded(x))]
    take_role(draft, "choice", *(list(filter(CHOSE_THAT.fullmatch, draft.free)) or few))


def ask_for_the_choice(draft: TableDraft) -> None:
    """No name shows it, so the columns that hold two or three codes are offered."""
    codes = {name: codes_in(draft.theirs(name)) for name in draft.free[:MOST_EXAMINED]}
    found = [name for name, x in codes.items() if len(x) in (2, 3)]
    if "participant" in draft.cells:
        people = texts(draft.cells["participant"])
        found = [x for x in found if texts(draft.theirs(x)).groupby(people).nunique().max() > 1]
    if found:
        flags = " or ".join(f"--map choice={name}" for name in found[:6])
        draft.ask(f"Which column is the choice? Add {flags}.", map=f"choice={found[0]}")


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
        return columns_between("people", stated, free)
    series: dict[str, list[str]] = {}
    for match in filter(None, map(NUMBERED.fullmatch, free)):
        if stands_for_people(match[1]):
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
