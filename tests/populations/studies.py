"""The studies' choices, read from their authors' files under CHOICEPOWER_DATA."""

import os
from pathlib import Path

import pandas as pd

import choicepower as cp

ZERO_IS_A = {"codes": "0=A,1=B"}


def folder(name):
    return Path(os.environ["CHOICEPOWER_DATA"], name)


def glockner_2016():
    """The described problems of the two experiments that have losses."""
    table = pd.read_csv(folder("glockner2016") / "Glockner2016_EB_all.csv")
    table = table.query("description == 1 and exclude == 0 and exp >= 4")
    columns = {
        f"{option}_{ours}{k}": table[f"g{number}{theirs}{k}"]
        for number, option in enumerate("ab", 1)
        for k in (1, 2)
        for ours, theirs in ("xo", "pp")
    }
    choice = table["dec"].map({1: "A", 2: "B"})
    return pd.DataFrame({"participant": table["subj"], **columns, "choice": choice})


def chavez_2017():
    wide = pd.read_csv(folder("chavez2017") / "chavez_data.csv").filter(like="DT")
    items = cp.datasets.load("kirby-1999").to_frame()
    return pd.concat([items] * len(wide)).assign(
        participant=wide.index.repeat(len(items)),
        choice=pd.Series(wide.to_numpy().ravel()).map({0: "A", 1: "B"}).to_numpy(),
    )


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
SOCIAL = {"bruhin-2019": bruhin_2019}
SAMPLING = {"erev-2010": lambda: "erev-2010"}
