"""The studies' choices, read from their authors' files under CHOICEPOWER_DATA."""

import os
from pathlib import Path

import pandas as pd

import choicepower as cp

ZERO_IS_A = {"codes": "0=A,1=B"}


def folder(name):
    return Path(os.environ["CHOICEPOWER_DATA"], name)


def own_columns(source, *kept, **how):
    table = cp.convert(cp.Data(source, **how)).to_frame()
    return table.filter(regex=f"^(participant|[ab]_\\w+|choice|{'|'.join(kept)})$")


def glockner_2016():
    """The described problems of the two experiments that have losses."""
    return own_columns(folder("glockner2016"), where="description=1, exclude=0, exp>=4")


def glockner_pachur(by=("subject", "repetition")):
    """By default each session is a person, since the subject numbers do not link the two."""
    how = {"map": f"participant={'+'.join(by)}", "codes": "1=A,2=B"}
    table = own_columns(folder("glockner_pachur2012"), **how)
    parts = table["participant"].str.split(" / ", expand=True).astype(int)
    return table.assign(participant=parts.groupby(list(parts)).ngroup())


def narps_2019():
    """With each person's group, and without missed trials."""
    how = {"losses": "magnitudes", "where": "participant_response!=NoResp"}
    return own_columns(folder("narps2019"), "run", "group", **how).astype({"run": int})


def ericson_2015():
    """All five framings, with the weeks as days."""
    table = own_columns(folder("ericson2015"), **ZERO_IS_A)
    return table.assign(**{x: 7 * table[x].astype(float) for x in ("a_delay", "b_delay")})


def hbayesdm_example():
    return cp.Data(folder("ambiguity"), map="b_probability=0.5", codes="1=A,0=B")


def chavez_2017():
    table = own_columns([folder("chavez2017"), "kirby-1999"], "School", **ZERO_IS_A)
    table = table.rename(columns={"School": "school"}).astype({"participant": int, "school": int})
    return table.assign(participant=pd.factorize(table["participant"])[0])


def bruhin_2019():
    """The first sitting, without the 14 people whom the paper drops."""
    table = pd.read_csv(folder("bruhin2019") / "choices_exp1.csv")
    dropped = pd.read_csv(*folder("bruhin2019").glob("dropped*"), header=None)[0]
    table = table[~table["sid"].isin(dropped)]
    return pd.DataFrame(
        {
            "participant": table["sid"],
            **{"a_self": table["self_x"], "a_other": table["other_x"]},
            **{"b_self": table["self_y"], "b_other": table["other_y"]},
            **{"after_kind": table["q"], "after_unkind": table["v"]},
            "choice": table["choice_x"].map({1: "A", 0: "B"}),
        }
    )


RISK = {
    "glockner-pachur-2012": lambda: "glockner-pachur-2012",
    "rieskamp-2008": lambda: "rieskamp-2008",
    "glockner-2016": glockner_2016,
}
DELAY = {
    "chavez-2017": chavez_2017,
    "vincent-2016": lambda: cp.Data(folder("kirby1999") / "*", **ZERO_IS_A),
}
LARGE_DELAY = {"chavez-2017": chavez_2017}
"""For two parameters of shape, which the other study's 15 people cannot tell apart."""
ACCEPTING = {"narps-2019": narps_2019}
HEURISTIC = {"ericson-2015": ericson_2015}
AMBIGUITY = {"hbayesdm-example": hbayesdm_example}
SOCIAL = {"bruhin-2019": bruhin_2019}
SAMPLING = {"erev-2010": lambda: "erev-2010"}
