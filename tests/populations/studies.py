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


def glockner_pachur(by=("subject", "repetition")):
    """By default each session is a person, since the subject numbers do not link the two."""
    table = pd.read_csv(folder("glockner_pachur2012") / "Glockner_MetaRead.csv")
    branches = dict(zip(["a_{}1", "a_{}2", "b_{}1", "b_{}2"], "1234", strict=True))
    columns = {
        name.format(ours): table[theirs + k]
        for name, k in branches.items()
        for ours, theirs in ("xo", "pp")
    }
    choice = table["decision"].map({1: "A", 2: "B"})
    return pd.DataFrame(
        {"participant": table.groupby(list(by)).ngroup(), **columns, "choice": choice}
    )


def narps_2019():
    """With each person's group, and without missed trials."""
    table = pd.concat(
        pd.read_csv(x, sep="\t").assign(participant=x.name[:7], run=int(x.name.split("-")[-1][:2]))
        for x in sorted(folder("narps2019/events").iterdir())
    ).query("participant_response != 'NoResp'")
    groups = pd.read_csv(folder("narps2019") / "participants.tsv", sep="\t", index_col=0)["group"]
    return table[["participant", "run"]].assign(
        **{"a_x1": table["gain"], "a_p1": 0.5, "a_x2": -table["loss"], "a_p2": 0.5},
        **{"b_x1": 0, "b_p1": 1, "group": table["participant"].map(groups)},
        choice=table["participant_response"].str.contains("accept").map({True: "A", False: "B"}),
    )


def chavez_2017():
    table = pd.read_csv(folder("chavez2017") / "chavez_data.csv")
    wide = table.filter(like="DT")
    items = cp.datasets.load("kirby-1999").to_frame()
    return pd.concat([items] * len(wide)).assign(
        participant=wide.index.repeat(len(items)),
        school=table["School"].to_numpy().repeat(len(items)),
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
