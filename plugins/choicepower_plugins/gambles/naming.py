"""The usual ways of naming a gamble's option, branch, outcome and probability."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import permutations
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

import choicepower as cp

OUTCOME = (
    "outcomes?|payoffs?|payouts?|amounts?|values?|rewards?|magnitude|prize|money|"
    "out|pay|amt|amnt|val|mag|rew|[xov]"
)
CHANCE = "probability|probabilities|probs?|chances?|prb|pr|p"
BRANCH_WORDS = {"high": 1, "hi": 1, "gain": 1, "win": 1, "low": 2, "lo": 2, "loss": 2, "lose": 2}
LOSSES = ("loss", "lose")
MOST_ROWS = 0.7
"""Columns are an option's probabilities if they add up in more than this share of the rows. The
other rows are then reported as slips. A lower share would take unrelated columns more often."""

_FIELD = f"(?:(?P<x>{OUTCOME})|(?P<p>{CHANCE}))"
# A bare number is a branch, and x an outcome.
_LABEL = f"(?P<option>(?![xyzlr\\d])(?:{cp.OPTION_LABEL})|left|right|risky)"
_OPTION = f"(?:{cp.OPTION_WORD}?{_LABEL}|{cp.OPTION_WORD}(?P<number>\\d))"
_WORD = f"(?P<branch>{'|'.join(BRANCH_WORDS)})"
_BRANCH = f"(?P<branch>[1-9]\\d?|{'|'.join(BRANCH_WORDS)})"
# The simpler reading comes first, or "high" would be option H's "hi".
_PARTS = (
    (_WORD,),
    (_FIELD, _BRANCH),
    (_FIELD, _OPTION),
    (_OPTION, _WORD),
    (_FIELD, _OPTION, _BRANCH),
)
PATTERNS = [re.compile("_?".join(order)) for parts in _PARTS for order in permutations(parts)]
TWO_NUMBERS = re.compile(rf"{_FIELD}_?(?P<number>[1-9])_(?P<branch>[1-9]\d?)")
NESTED_PAIR = re.compile(rf"{_OPTION}_(?P<branch>\d+)_(?P<place>[12])")
SURE = re.compile(
    rf"(?:(?:{OUTCOME})_?)?(?:sure|safe|cert|certain|medium|fixed)(?:_?(?:{OUTCOME}))?"
)
CHANCE_IN_A_NAME = re.compile(r"prob(?!lem)|chance|odds|(^|_)p(_|$)")
OPTION_COLUMN = "option|gamble|lottery|alternative|prospect"


class Slot(NamedTuple):
    option: str | None
    branch: int
    field: str


def resembles_a_column(name: str) -> bool:
    whole = (SURE, NESTED_PAIR, re.compile(CHANCE))
    return _slot(name) is not None or any(pattern.fullmatch(name) for pattern in whole)


def recognise(draft: cp.Draft) -> None:
    if _rows_are_branches(draft):
        return
    found = [(slot, name) for name in draft.free if (slot := _slot(name))] + [*_nested(draft)]
    labels = cp.in_order({slot.option for slot, _ in found if slot.option and slot.field == "x"})
    named = [(slot, name) for slot, name in found if slot.option in labels]
    unnamed = [(slot, name) for slot, name in found if slot.option is None]
    stated = set(draft.mapped)
    sure = [name for name in draft.free if SURE.fullmatch(name)]
    against_sure = bool(sure) or "b_x1" in stated
    if len(labels) > 1 or (len(named) > 1 and len(named) >= len(unnamed)):
        draft.name_options(labels if len(labels) > 1 else ())
        options = [[(slot, name) for slot, name in named if slot.option == x] for x in labels]
    else:
        bare = [*_bare(draft)] * against_sure
        if [slot for slot, _ in unnamed] == [Slot(None, 1, "x")]:
            unnamed += [(slot, name) for slot, name in bare if slot.field == "p"]
        options = _unnamed_options(draft, unnamed or bare, against_sure)
    for letter, columns in zip(ascii_lowercase, options, strict=False):
        branches = sorted({slot.branch for slot, _ in columns})
        for slot, name in sorted(columns, key=lambda each: (each[0].branch, each[0].field != "x")):
            ours = f"{letter}_{slot.field}{branches.index(slot.branch) + 1}"
            if ours in stated:
                continue
            if ours in draft.mapped:
                draft.ask(f"Is {ours} {draft.mapped[ours]} or {name}? Give all columns with --map.")
            draft.take(ours, name)
    if len(options) == 1 and "b_x1" in stated:
        draft.name_options(["risky", "safe"])
    elif len(options) == 1 and sure:
        if sure[1:]:
            draft.ask(f"Is the sure amount {' or '.join(sure)}? Give all columns with --map.")
        draft.take("b_x1", sure[0])
        draft.name_options(["risky", "safe"])
    elif len(options) == 1 and is_a_loss(draft.mapped.get("a_x2")):
        draft.derive("b_x1", 0, "0")
        draft.name_options(["risky", "safe"])


def is_a_loss(name: str | None) -> bool:
    return any(word in (name or "") for word in LOSSES)


@lru_cache(maxsize=4096)
def _slot(name: str) -> Slot | None:
    for pattern in (TWO_NUMBERS, *PATTERNS):
        if match := pattern.fullmatch(name):
            parts = match.groupdict()
            option, branch = parts.get("option") or parts.get("number"), parts.get("branch") or "1"
            # EV and CV are not the values of options E and C.
            if len(name) == 2 and option not in (None, "a", "b"):
                return None
            return Slot(
                option, BRANCH_WORDS.get(branch) or int(branch), "p" if parts.get("p") else "x"
            )
    return None


def _bare(draft: cp.Draft) -> Iterator[tuple[Slot, str]]:
    for field, pattern in (("x", f"risky|{OUTCOME}"), ("p", CHANCE)):
        yield from ((Slot(None, 1, field), x) for x in draft.free if re.fullmatch(pattern, x))


def _rows_are_branches(draft: cp.Draft) -> bool:
    found = {}
    for ours, pattern in (("option", OPTION_COLUMN), ("outcome", OUTCOME), ("probability", CHANCE)):
        names = [x for x in draft.free if re.fullmatch(pattern, x)]
        if ours in draft.mapped or ours in names:
            names = [draft.mapped.get(ours) or ours]
        if len(names) != 1:
            return False
        found[ours] = names[0]
    if any(SURE.fullmatch(name) for name in draft.free):
        return False
    draft.spread(found["option"], {"x": found["outcome"], "p": found["probability"]})
    return True


def _nested(draft: cp.Draft) -> Iterator[tuple[Slot, str]]:
    """Lists of pairs. The probability is whichever part sums to 1."""
    matches = [match for name in draft.free if (match := NESTED_PAIR.fullmatch(name))]
    options = [match["option"] or match["number"] for match in matches]
    first = [x for x, option in zip(matches, options, strict=True) if option == options[0]]
    sums = [x for x in "12" if _sum_to_one([draft.peek(y[0]) for y in first if y["place"] == x])]
    if matches and len(sums) != 1:
        draft.ask("Which part of each pair is the probability? Give all columns with --map.")
    for match, option in zip(matches, options, strict=True):
        field = "p" if [match["place"]] == (sums[:1] or ["1"]) else "x"
        yield Slot(option, int(match["branch"]), field), match[0]


def _unnamed_options(
    draft: cp.Draft, columns: list[tuple[Slot, str]], against_sure: bool
) -> list[list[tuple[Slot, str]]]:
    """Branches that are only numbered. The probabilities show where each option ends."""
    numbers = sorted({slot.branch for slot, _ in columns if slot.field == "x"})
    columns = [(slot, name) for slot, name in columns if slot.branch in numbers]
    chances = {slot.branch: draft.peek(name) for slot, name in columns if slot.field == "p"}
    if len(columns) < 2:
        return []
    if not any(name[-1].isdigit() for _, name in columns):
        return [columns]
    if min(numbers) > 10 and len({number // 10 for number in numbers}) > 1:
        groups = [[x for x in numbers if x // 10 == k] for k in sorted({x // 10 for x in numbers})]
    elif against_sure:
        groups = [numbers]
    else:
        groups = [[]]
        for number in numbers:
            groups[-1].append(number)
            if number not in chances or _sum_to_one([chances[k] for k in groups[-1]]):
                # An unused branch still belongs to the option that it follows.
                if not np.nan_to_num(chances.get(number + 1, 1)).any() and number < numbers[-1]:
                    continue
                groups.append([])
        if groups.pop() or not chances:
            if len(numbers) > 2 or not chances:
                draft.ask(
                    "Which numbered columns make up each option? Their probabilities do not show "
                    "it. Give them as --map a_x1=COLUMN,a_p1=COLUMN,..."
                )
            groups = [[number] for number in numbers]
    # Columns such as v1, p1, v2, p2, or x11 to x22, number the options themselves.
    firsts = [group[0] // 10 if group[0] > 10 else group[0] for group in groups]
    if len(groups) > 1 and firsts == list(range(1, len(groups) + 1)):
        draft.name_options(list(map(str, firsts)))
    return [[(slot, name) for slot, name in columns if slot.branch in group] for group in groups]


def _sum_to_one(columns: list[cp.Floats]) -> bool:
    """In most rows, and within the 0.02 by which four rounded probabilities can be off."""
    if not columns:
        return False
    total = np.nansum(columns, axis=0)
    whole = 100 if np.median(total) > 50 else 1
    return bool(np.mean(np.abs(total / whole - 1) < 0.021) > MOST_ROWS)
