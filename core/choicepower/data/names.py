"""The usual names of the columns that say who answered which problem, and how."""

import re

from choicepower.interfaces.draft import OPTION_LABEL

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
LESS_SURE = {
    "participant": re.compile(
        f"(?:ppt?|sbj|ptp|ppn|vpn?|prolific){_ID}?|(?:part|s|p){_ID}|prolific_?pid|response_?id"
    ),
    "problem": re.compile(f"(?:itm|qn|ques){_ID}?|qid"),
    "trial": re.compile(f"trl{_ID}?"),
}
"""Abbreviations, which count only where there is no usual name."""
LESS_SURE_CHOICE = re.compile(
    r"r|answer|gamble|gambled|accept|accepted|risky|(?:chose|took)_?\w*|\w+chosen|dec|rsp|ans|chc"
    rf"|(?:{_PERSON}|key|button)_?(?:response|resp|choice|press|pressed)|(?:resp_?)?key|\w+_keys"
)
CHOSE_THAT = re.compile(rf"(?:choice|chose|choose|chosen)_?({OPTION_LABEL})")
TALLY = re.compile(r"([a-z])_?(count|rate)")


def has_a_role(name: str) -> bool:
    patterns = (*NAMES.values(), LESS_SURE["participant"], CHOSE_THAT, TALLY)
    return any(pattern.fullmatch(name) for pattern in patterns)


def names_a_person(name: str) -> bool:
    return any(x["participant"].fullmatch(name) for x in (NAMES, LESS_SURE))


def names_a_problem(name: str) -> bool:
    return any(x["problem"].fullmatch(name) for x in (NAMES, LESS_SURE))


def is_key(name: str) -> bool:
    return name == "id" or names_a_person(name) or names_a_problem(name)
