"""The studies' files, as their authors saved them, each with at most one line of mapping."""

import pandas as pd
import pytest

import choicepower as cp

ZERO_IS_A, ONE_IS_A = {"codes": "0=A,1=B"}, {"codes": "1=A,0=B"}
HEADERLESS = {"header": "x1,p1,x2,p2,x3,p3,x4,p4,...", **ZERO_IS_A}
TOURNAMENT = {"map": "problem=CorrProb,option=RiskySampleChoice", **ONE_IS_A}


@pytest.mark.parametrize(
    ("folder", "pattern", "how", "expected"),
    [
        ("glockner_pachur2012", "*", {"codes": "1=A,2=B"}, ("choices", 17_940, 66)),
        ("tpt2010", "*", {"sheet": "Estimation", **TOURNAMENT}, ("samples", 13_402, 39)),
        ("tpt2010", "*", {"sheet": "Competition", **TOURNAMENT}, ("samples", 17_859, 40)),
        ("hertwig2004", "*", ZERO_IS_A, ("samples", 3136, 50)),
        ("frey2014", "*", ZERO_IS_A, ("samples", 8452, 27)),
        ("frey2014", "*Table*", {}, ("problems", 9, None)),
        ("choices13k", "*", {}, ("choices", 14_568, None)),
        ("bruhin2019", "choices*", {}, ("choices", 20_358, 174)),
        ("sokol_hessner2009", "*", ONE_IS_A, ("choices", 4191, 30)),
        ("kirby1999", "*", ZERO_IS_A, ("choices", 405, 15)),
        ("narps2019", "", {"losses": "magnitudes"}, ("choices", 27_648, 108)),
        ("ericson2015", "*", ZERO_IS_A, ("choices", 23_500, 940)),
        ("ambiguity", "*", {"map": "b_probability=0.5", **ONE_IS_A}, ("choices", 540, 6)),
        ("gershman2018", "*", {}, ("trials", 8800, 44)),
        ("glockner2016", "*", {}, ("choices", 21_522, 391)),
    ],
)
def test_each_loads(shared, folder, pattern, how, expected):
    found = cp.convert(cp.Data(shared(folder) / pattern, **how))
    assert (found.format, found.rows, found.participants) == expected


@pytest.mark.parametrize(
    ("name", "file", "how"),
    [
        ("erev-2002", "erev2002", {}),
        ("glockner-pachur-2012", "glockner_pachur2012", {"where": "condition=1"}),
        ("rieskamp-2008", "rieskamp2008/Rieskamp2008data.csv", {}),
        ("erev-2010", "tpt2010", {"sheet": "Problems", "map": "problem=Prob&Set"}),
    ],
)
def test_what_is_recognised_equals_the_mapping_written_by_column(
    published, shared, name, file, how
):
    found, wanted = cp.read_problems(cp.Data(shared(file), **how)), published(name)
    assert found.ids == wanted.ids
    for array in ("outcomes", "probabilities"):
        used = wanted.arrays["probabilities"] > 0
        assert (found.arrays[array] * used == wanted.arrays[array] * used).all()


def test_the_two_copies_of_rieskamps_data_give_identical_fits(shared):
    folder = shared("rieskamp2008")
    copies = cp.Data(folder / "*.csv", **ZERO_IS_A), cp.Data(folder / "*.txt", **HEADERLESS)
    first, second = (cp.fit(copy, folds=0).to_frame() for copy in copies)
    assert len(first) == 30 and first.equals(second)


def test_a_questionnaire_is_joined_to_a_named_set(shared):
    file = shared("chavez2017/chavez_data.csv")
    found = cp.convert(cp.Data([file, "kirby-1999"], **ZERO_IS_A)).to_frame()
    expected = pd.read_csv(file).filter(like="DT").stack().map({0: "A", 1: "B"}).fillna("")
    assert found["choice"].tolist() == expected.tolist()
    assert found["b_delay"].tolist()[:3] == [117, 61, 53] and found["participant"].nunique() == 1284


def test_narps_equals_a_reading_by_pandas(shared):
    folder = shared("narps2019")
    found = cp.convert(cp.Data(folder, losses="magnitudes")).to_frame()
    events = pd.concat(pd.read_csv(x, sep="\t") for x in sorted(folder.glob("events/*")))
    letters = (
        events["participant_response"].str[-6:].map({"accept": "A", "reject": "B", "NoResp": ""})
    )
    assert found["choice"].tolist() == letters.tolist()
    assert found["a_x2"].tolist() == (-events["loss"]).tolist()
    assert found.groupby("group")["participant"].nunique().tolist() == [54, 54]
