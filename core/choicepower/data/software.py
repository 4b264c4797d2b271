"""The layouts of oTree, Qualtrics and BIDS, as plain tables."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from choicepower.data.folders import BIDS_EVENTS
from choicepower.data.tables import Table, refuse_if_large, texts
from choicepower.interfaces.draft import bare_name

BIDS_ENTITIES = {"sub": "participant_id", "ses": "session", "task": "task", "run": "run"}
OTREE_FIELD = re.compile(r"(?:(\w+)\.(\d+)\.)?(player|group|subsession)\.(\w+)")
OTREE_OWN = {"id_in_group", "role", "payoff", "id_in_subsession", "round_number"}
"""oTree's own fields, which are filled before anyone answers."""


def in_plain_form(table: Table) -> Table:
    """One file, before it meets others."""
    if BIDS_EVENTS.fullmatch(Path(table.source).name):
        return _with_bids_entities(table)
    if "participant.code" in table.cells:
        return _of_otree(table)
    return _without_previews(table) if "DistributionChannel" in table.cells else table


def _with_bids_entities(table: Table) -> Table:
    """The file's name says whose it is, and of which run."""
    entities = dict(re.findall(r"([a-z]+)-([A-Za-z0-9]+)", Path(table.source).name))
    entities["sub"] = f"sub-{entities['sub']}"
    present = set(map(bare_name, table.cells.columns))
    added = {x: entities[k] for k, x in BIDS_ENTITIES.items() if k in entities and x not in present}
    cells = pd.concat([table.cells, pd.DataFrame(added, table.cells.index, dtype=object)], axis=1)
    return replace(table, cells=cells, ids_hold_across_files=True)


def _without_previews(table: Table) -> Table:
    """Qualtrics records the researcher's own trial runs among the answers."""
    trials = texts(table.cells["DistributionChannel"], str.lower).isin(["preview", "test"])
    if trials.all() or not trials.any():
        return table
    fewer = replace(table, cells=table.cells[~trials])
    return fewer.noting(f"Previews and tests of the survey, {trials.sum():,} in all, are left out.")


def _of_otree(table: Table) -> Table:
    """A row for each round that was played. An app of one round describes the participant."""
    rounds: dict[tuple[str, str], dict[str, str]] = {}
    for match in filter(None, map(OTREE_FIELD.fullmatch, table.cells.columns)):
        own = rounds.setdefault((match[1] or "", match[2] or ""), {})
        if match[3] == "player" and match[4] not in OTREE_OWN:
            own[match[0]] = match[4]
    apps = [app for app, _ in rounds]
    repeated = {key: x for key, x in rounds.items() if apps.count(key[0]) > 1 and x}
    single = {k: x for key, own in rounds.items() if key not in repeated for k, x in own.items()}
    fields = [*single.values(), *{x for own in repeated.values() for x in own.values()}]
    kept = [x for x in table.cells if x in single or not re.match(r"\w+\.\d+\.", str(x))]
    rest = table.cells[kept].rename(
        columns={k: x for k, x in single.items() if fields.count(x) == 1}
    )
    if not repeated:
        return replace(table, cells=rest)
    refuse_if_large(table.source, len(rest) * len(repeated), rest.shape[1] + len(fields))
    parts = {
        key: table.cells[list(x)].rename(columns=x).reset_index(drop=True)
        for key, x in repeated.items()
    }
    played = pd.concat(parts, names=["app", "round", "row"])
    played = played[np.any([texts(x) != "" for _, x in played.items()], axis=0)]
    played = played.sort_index(level="row", kind="stable", sort_remaining=False)
    marks = played.index.to_frame(index=False)
    long = table.taken(marks.pop("row").to_numpy(), rest)
    cells = pd.concat(
        [
            long.cells,
            marks.drop(columns=played.columns, errors="ignore"),
            played.reset_index(drop=True),
        ],
        axis=1,
    )
    return replace(long, cells=cells).noting("Each round that was played in oTree is a row.")
