"""A row per person and a column per item, turned into a row per answer."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from choicepower.data.names import is_key, names_a_person, names_a_problem
from choicepower.data.tables import Recogniser, Table, refuse_if_large, texts
from choicepower.errors import AmbiguousInput, InputError
from choicepower.interfaces.draft import bare_name

ANSWERS = "response"
"""A name that stands for a choice as well as for a number."""


def joinable(
    answers: Table, items: Table, recognises: Recogniser, stated: Mapping[str, Sequence[str]]
) -> tuple[Table, Table] | None:
    """Both with one column of problems, if the answers have a column for each of the items.

    `stated` holds the columns that the user mapped to participant, problem and items.
    """
    own, theirs = ([bare_name(x) for x in table.cells.columns] for table in (answers, items))
    people = [
        x for x in own if x == "id" or names_a_person(x) or x in stated.get("participant", ())
    ]
    keys = [x for x in theirs if x in stated.get("problem", ())]
    keys = (
        keys
        or [x for x in theirs if x == "problem"]
        or list(filter(names_a_problem, theirs))
        or [x for x in theirs if x == "id"]
    )
    is_long = any(names_a_problem(x) or x in stated.get("problem", ()) for x in own)
    described = sum(recognises(x) and not is_key(x) for x in theirs) > 1
    if is_long or not described or any(map(names_a_person, theirs)):
        return None
    numbers = [str(k + 1) for k in range(len(items.cells))]
    ids = texts(items.cells.iloc[:, theirs.index(keys[0])]).tolist() if keys else numbers
    # Equally long tables without people may be a row per item and a column per person.
    transposed = not people and len(answers.cells) == len(items.cells)
    if "items" in stated:
        columns = _in_order(columns_between("items", stated["items"][0], own), ids, items)
    elif not (columns := _matched(answers, own, ids, transposed)):
        return None
    key = keys[0] if keys and keys != ["id"] else "problem"
    rest = items.cells.iloc[:, [k for k, x in enumerate(theirs) if x not in keys[:1]]]
    long = _one_row_per_item(answers, own, columns, key, people)
    return long, replace(items, cells=rest.assign(**{key: np.array(ids, object)}))


def columns_between(what: str, stated: str, names: list[str]) -> list[str]:
    first, colon, last = (bare_name(x) if x != ":" else x for x in stated.partition(":"))
    if not (colon and {first, last} <= set(names) and names.index(first) <= names.index(last)):
        raise InputError(
            f"--map {what}={stated} must be FIRST:LAST, two of: {', '.join(names[:30])}."
        )
    return names[names.index(first) : names.index(last) + 1]


def stands_for_people(stem: str) -> bool:
    """What comes before the number in a series of columns, one for each participant."""
    return (
        (bare := stem.strip("_")) in ("", "s", "p", "x", "v")
        or bare == "id"
        or names_a_person(bare)
    )


def _in_order(columns: list[str], ids: list[str], items: Table) -> dict[str, str]:
    if len(columns) != len(ids):
        raise InputError(
            f"--map items names {len(columns):,} columns, but {items.source} has {len(ids):,} "
            "problems. Give one column for each, in their order."
        )
    return dict(zip(columns, ids, strict=True))


def _matched(answers: Table, names: list[str], ids: list[str], transposed: bool) -> dict[str, str]:
    """Each item's column: it has the item's id as its name, or as its number in a series."""
    by_name = {bare_name(x): x for x in ids if not x.isdecimal()}
    if len(named := {x: by_name[x] for x in names if x in by_name}) > 1:
        return named
    series: dict[tuple[str, str], dict[str, str]] = {}
    for name in names:
        for run in re.finditer(r"\d+", name):
            around = name[: run.start()], name[run.end() :]
            if not (transposed and stands_for_people(around[0])):
                series.setdefault(around, {})[name] = run[0].lstrip("0") or "0"
    whole = [x for x in series.values() if len(x) == len(ids) > 1]
    by_number = {x.lstrip("0") or "0": x for x in ids}
    exact = [x for x in whole if set(x.values()) == set(by_number)]
    if len(exact) == 1:
        return {name: by_number[number] for name, number in exact[0].items()}
    if spans := [f"{next(iter(x))}:{next(reversed(x))}" for x in exact or whole]:
        flags = " or ".join(f"--map items={span}" for span in spans[:6])
        raise AmbiguousInput(
            f"Which columns of {answers.source} hold the answers to the {len(ids):,} problems, in "
            f"their order? Add {flags}.",
            [("map", f"items={spans[0]}")],
        )
    return {}


def _one_row_per_item(
    table: Table, names: list[str], columns: Mapping[str, str], key: str, people: Collection[str]
) -> Table:
    places = [names.index(name) for name in columns]
    rest = table.cells.iloc[:, [k for k, x in enumerate(names) if x not in columns]]
    if list(people) == ["id"]:
        rest = rest.rename(columns=lambda x: "participant" if bare_name(x) == "id" else x)
    elif not people:
        rest = rest.assign(participant=np.arange(len(rest)) + 1)
    answered = np.flatnonzero(np.any([texts(table.cells.iloc[:, k]) != "" for k in places], axis=0))
    if len(answered) < len(rest):
        table = table.noting(
            f"{len(rest) - len(answered):,} rows have no answer, and are left out."
        )
    rows = answered.repeat(len(places))
    refuse_if_large(table.source, len(rows), rest.shape[1] + 2)
    added = {
        key: np.tile(np.array(list(columns.values()), object), len(answered)),
        ANSWERS: table.cells.iloc[answered, places].to_numpy(object).ravel(),
    }
    first, last = table.cells.columns[[places[0], places[-1]]]
    long = table.taken(rows, rest)
    return replace(long, cells=long.cells.assign(**added)).noting(
        f"Each row of {Path(table.source).name} is a participant, and the {len(places):,} columns "
        f"from {first} to {last} are the answers."
    )
