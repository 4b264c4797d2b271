"""The files of an experiment for the browser."""

import base64
import hashlib
import json
import re
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import pandas as pd

from choicepower.data import collected
from choicepower.data.names import TALLY
from choicepower.designing.arrange import BLOCK
from choicepower.errors import InputError
from choicepower.exporting import ExportSettings
from choicepower.exporting.predictions import Predictions
from choicepower.exporting.stimuli import Stimuli, block_column, rows_of
from choicepower.exporting.task import SYMBOLS, of_task
from choicepower.interfaces.draft import bare_name
from choicepower.interfaces.learning import TaskKind
from choicepower.interfaces.problems import Problems
from choicepower.limits import checked_integer, checked_number
from choicepower.modelling.catch_trials import catch_trials_in
from choicepower.output.saving import csv_cells

JSPSYCH = "jspsych@8.3.0"
SHA384 = {
    "dist/index.browser.min.js": "PPMNzYQfqrWFhrOxhpwxXmKK+LDH//fBCLsvA/JIRHOfiuOcZ2j8wJhqo87V4R4B",
    "css/jspsych.css": "+gGUkbtw2BJWSroKW2jzIEXGe7KxdycJ0Bo+CqzpIOSBHOYEHHRWETaV+v2mpdWX",
}
BEFORE = ["participant", "session", "trial_order"]
AFTER = [
    "shown_order",
    "response_time",
    "input_device",
    "timestamp",
    collected.BONUS,
    "prolific_study",
    "prolific_session",
    collected.VERSION_COLUMN,
]
"""The page's own columns, before a problem's and after its answer, in the order of session.js."""
PRACTICE_TRIALS = 2
WEB_ADDRESS = re.compile(r"https?://\S+")


def page_files(
    stimuli: Stimuli, settings: ExportSettings, table: Predictions | None, trials: int
) -> dict[str, bytes]:
    """`trials` is the number that are chosen from the `table`. The page comes last."""
    import jinja2  # Slow to import.

    loader = jinja2.PackageLoader("choicepower.exporting", "page")
    pages = jinja2.Environment(
        loader=loader,
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
    )
    pages.filters["js"] = lambda value: json.dumps(value, ensure_ascii=False)
    study = _study(stimuli, settings, trials)
    made = {
        "settings.js": pages.get_template("settings.js.jinja").render(
            _editable(stimuli, settings, study)
        )
    }
    predictions = {"predictions": table.for_the_page()} if table else {}
    # The browser keeps answers under this id, so it changes whenever they would not fit.
    study["id"] = hashlib.sha256(json.dumps([study, predictions]).encode()).hexdigest()[:16]
    for name, value in {"study": study, **predictions}.items():
        made[f"{name}.js"] = f"const {name} = {json.dumps(value, separators=(',', ':'))};\n"
    scripts = [
        *["adaptive.js"] * bool(table),
        *["task.js"] * ("task" in study),
        "screens.js",
        "session.js",
        "saving.js",
        "experiment.js",
    ]
    own = {
        x: files("choicepower.exporting").joinpath("page", x).read_bytes()
        for x in [*scripts, "style.css"]
    }
    copied = {} if settings.jspsych_from is None else _copies(Path(settings.jspsych_from))
    # A browser cannot check the integrity of a local file, so that was done on copying it.
    library = [{"address": name, "integrity": ""} for name in copied] or [
        {"address": f"https://unpkg.com/{JSPSYCH}/{name}", "integrity": f"sha384-{x}"}
        for name, x in SHA384.items()
    ]
    page = pages.get_template("index.html").render(
        jspsych=library, scripts=[*["jatos.js"] * (study["save"] == "jatos"), *made, *scripts]
    )
    return copied | own | {k: x.encode() for k, x in (made | {"index.html": page}).items()}


def _study(stimuli: Stimuli, settings: ExportSettings, adaptive_trials: int) -> dict[str, Any]:
    if isinstance(stimuli.problems.kind, TaskKind):
        columns, own = of_task(stimuli, settings)
    else:
        columns, own = _of_set(stimuli, settings, adaptive_trials)
    return {
        "format": collected.VERSION,
        "header": [*BEFORE, *columns, *AFTER],
        "bonus": settings.bonus,
        "save": _way_of_saving(settings.save_to),
        **own,
    }


def _of_set(
    stimuli: Stimuli, settings: ExportSettings, adaptive_trials: int
) -> tuple[list[str], dict[str, Any]]:
    """The columns from a problem's own to its answer, and the page's entries for the set."""
    problems, catch = stimuli.problems, catch_trials_in(stimuli.problems)
    count = adaptive_trials + int(catch.sum()) if adaptive_trials else len(problems)
    blocks = None if adaptive_trials else _own_blocks(problems)
    if blocks is not None and settings.blocks is not None:
        raise InputError(f"{problems.name} has its own blocks. Leave out --blocks, or that column.")
    parts = checked_integer("blocks", 1 if settings.blocks is None else settings.blocks, 1, count)
    after = [*[BLOCK] * (blocks is None), "answer" if stimuli.numeric else "choice"]
    cells, place = _cells(problems, {*BEFORE, *after, *AFTER, "choice", "answer"})
    rows: list[list[list[str]]] = [[] for _ in problems.ids]
    for problem, row in zip(place, cells.to_numpy().astype(str).tolist(), strict=True):
        rows[problem].append(row)
    return [*cells.columns, *after], {
        "numeric": stimuli.numeric,
        "shuffleOrder": not settings.keep_order,
        "shuffleSides": stimuli.can_change_sides and not settings.keep_sides,
        "blocks": parts if blocks is None else max(blocks) + 1,
        "numbersBlocks": blocks is None,
        "adaptiveTrials": adaptive_trials,
        "problems": [
            {
                "style": each.style,
                "context": list(map(vars, each.context)),
                "options": [list(map(vars, option)) for option in each.options],
                "catch": bool(catch[k]),
                "block": blocks and blocks[k],
                "cells": rows[k],
            }
            for k, each in enumerate(stimuli.displays)
        ],
    }


def _cells(problems: Problems, taken: set[str]) -> tuple[pd.DataFrame, list[int]]:
    """The problems' columns of a file of answers, and each row's problem."""
    own = problems.kind.to_table(problems.arrays)
    for name in sorted(taken.intersection(own.columns)):
        raise InputError(
            f"The experiment saves a column {name} of its own. Rename that of {problems.name}."
        )
    extras = {
        k: x
        for k, x in problems.extras.items()
        if bare_name(k) not in taken and not TALLY.fullmatch(bare_name(k))
    }
    return csv_cells(replace(problems, extras=extras).to_frame()), own.index.tolist()


def _own_blocks(problems: Problems) -> list[int] | None:
    """Numbered in order of appearance."""
    if not (column := block_column(problems)):
        return None
    return list(map(int, pd.factorize(problems.extras[column], use_na_sentinel=False)[0]))


def _way_of_saving(save_to: str) -> str:
    if save_to in ("download", "jatos"):
        return save_to
    if not (WEB_ADDRESS.fullmatch(save_to) or save_to.startswith(("/", "./"))):
        raise InputError(
            "--save-to is download, jatos, or an address that begins with https:// or, on the "
            f"experiment's own server, with ./ as ./save.php does. It cannot be {save_to!r}."
        )
    return "post"


def _editable(stimuli: Stimuli, settings: ExportSettings, study: dict[str, Any]) -> dict[str, Any]:
    if settings.completion_url and not WEB_ADDRESS.fullmatch(settings.completion_url):
        raise InputError("--completion-url is a whole address, which begins with https://.")
    limit = settings.time_limit
    limit = None if limit is None else checked_number("time_limit", limit, 0.1, 3600)
    options = stimuli.options
    keys = ["f", "j"] if options == 2 else list(f"123456789{ascii_lowercase}"[:options])
    how = "To choose an option, click or tap it, or press the key that is shown on it."
    question = "Choose an option." if "task" in study else "Which do you prefer?"
    if stimuli.numeric:
        how = "Each time, type the amount, paid now and for sure, that is just as good to you."
        question = "What amount, now and for sure, is this worth to you?"
    first = [
        "In this study you will make a series of decisions.",
        stimuli.problems.kind.instructions,
        how,
    ]
    second = [
        "Try to earn as much as you can."
        if "task" in study
        else "There are no right or wrong answers. Please answer as you really prefer.",
        *[f"You have {limit or 0:g} seconds for each decision."] * bool(limit),
        *["At the end, one decision is drawn at random, and your choice in it sets your bonus."]
        * settings.bonus,
    ]
    usual = 0 if "task" in study else PRACTICE_TRIALS
    labels = (row.label for each in stimuli.displays for row in rows_of(each))
    return {
        "instructions": [list(filter(None, first)), second],
        "question": question,
        "practice": checked_integer(
            "practice", usual if settings.practice is None else settings.practice, 0, 100
        ),
        "task": "task" in study,
        "symbols": SYMBOLS,
        "time_limit": limit,
        "keys": keys,
        "names": [f"Option {x}" for x in ascii_uppercase[:options]],
        "post_to": settings.save_to if study["save"] == "post" else None,
        "completion_url": settings.completion_url,
        "phrases": list(filter(None, dict.fromkeys(labels))),
    }


def _copies(folder: Path) -> dict[str, bytes]:
    remedy = f"Run npm install {JSPSYCH} in that folder."
    places = (folder / "node_modules" / "jspsych", folder / "jspsych", folder)
    package = next((x for x in places if all((x / name).is_file() for name in SHA384)), None)
    if package is None:
        raise InputError(f"{folder} holds no jsPsych. {remedy}")
    copies = {}
    for name, integrity in SHA384.items():
        content = (package / name).read_bytes()
        if base64.b64encode(hashlib.sha384(content).digest()).decode() != integrity:
            raise InputError(f"{package / name} is not that of {JSPSYCH}. {remedy}")
        copies[f"jspsych{Path(name).suffix}"] = content
    return copies
