"""What changes the answer is settled by the file, or asked for with the flag that settles it."""

import pandas as pd
import pytest

import choicepower as cp

pytestmark = pytest.mark.usefixtures("cases")
SIDE_KEYS = "a_amount=now,a_delay=0,b_amount=later,b_delay=days,choice=key"


def table(source, **how):
    return cp.convert(cp.Data(source, **how)).to_frame()


def refusal(source, **how):
    with pytest.raises(cp.InputError) as refused:
        table(source, **how)
    return str(refused.value)


def estimates(data, **settings):
    return cp.fit(data, pooled=True, folds=0, estimator="mle", **settings).participants[0].estimates


def test_a_mark_that_may_be_for_thousands(saved):
    text = pd.DataFrame({"a_x1": ["4.000", "2.500"], "a_p1": 1, "b_x1": 800, "b_p1": 1})
    text.to_excel("text.xlsx", index=False)
    euros = saved("a_x1,a_p1,b_x1,b_p1\n4.000 €,1,800 €,1\n2.500 €,1,800 €,1")
    for source in ("thousands.tsv", "text.xlsx", euros):
        assert "could mean 4 or 4000; add --decimal" in refusal(source)
        assert table(source, decimal=",")["a_x1"].tolist() == [4000, 2500]
        assert table(source, decimal=".")["a_x1"].tolist() == [4, 2.5]
    assert "decimal mark ','" in refusal("sixty_problems.csv", decimal=",")
    cp.save_table(table("thousands.tsv", decimal=".").assign(a_x1=1.125, a_p1=1, a_p2=0), "own.csv")
    assert table("own.csv")["a_x1"].tolist() == [1.125] * 2


def test_words_in_cells_are_no_separators(saved):
    assert "Found: participant, text, win, keep, key." in refusal("prose_cell.csv")
    assert "Found: ResponseId, Q1, Q2, Q3." in refusal("wide_qualtrics.csv")
    spaced = saved("Left Amount\tLeft Prob\tRight Amount\tRight Prob\n5\t1\t3\t1\n", "set.tsv")
    assert table(spaced)[["a_x1", "b_x1"]].to_numpy().tolist() == [[5, 3]]
    colons = saved("a_x1:a_p1:b_x1:b_p1\n5:1:3:1\n")
    assert table(colons, delimiter=":").equals(table(spaced, delimiter="tab"))


def test_the_order_of_the_rows_does_not_decide_what_a_file_is():
    fits = [cp.fit(f"log_by_{x}.csv", "eu", pooled=True, folds=0) for x in ("trial", "problem")]
    assert [each.choices for each in fits] == [120, 120]
    assert fits[0].deviance == pytest.approx(fits[1].deviance)
    repeats = pd.read_csv("log_by_trial.csv").assign(choice=lambda x: x["option"])
    assert "--ignore option" in refusal(repeats)
    assert cp.convert(cp.Data(repeats, ignore="option")).format == "choices"


def test_the_sides_that_shuffle_wrote_are_undone_once():
    found = estimates(["shuffled_answers.csv", "sixty_problems.csv"])
    assert (found["gamma"], found["epsilon"]) == pytest.approx((0.70, 0.70), abs=0.005)


@pytest.mark.parametrize("people", [None, 3])
def test_a_shuffled_set_means_the_same_however_it_comes_back(people):
    shown = cp.shuffle("sixty_problems.csv", people=people)
    shown["participant"] = shown.get("participant", 1)
    # The person always takes the option that was A, wherever it stands.
    answers = shown[["participant", "problem", "sides"]].assign(choice=shown["sides"].str[0])
    answers.to_csv("answers.csv", index=False)
    shown.to_csv("shown.csv", index=False)
    original = pd.read_csv("sixty_problems.csv", dtype={"problem": str})
    wanted = original.set_index("problem").loc[shown["problem"], "a_x1"].tolist()
    for source in (
        ["answers.csv", "sixty_problems.csv"],
        ["answers.csv", "shown.csv"],
        shown.assign(choice=answers["choice"]),
    ):
        found = table(source)
        assert found["a_x1"].where(found["choice"] == "A", found["b_x1"]).tolist() == wanted


def test_a_column_of_sides():
    assert "--map sides=left_is" in refusal("side_keys.csv", map=SIDE_KEYS, codes="1=A,2=B")
    assert "".join(table("side_keys.csv", map=[SIDE_KEYS, "sides=left_is"])["choice"]) == "BBAA"
    plain = table("side_keys.csv", map=SIDE_KEYS, codes="1=A,2=B", ignore="left_is")
    assert "".join(plain["choice"]) == "BAAB"
    coded = pd.read_csv("side_keys.csv").assign(left_is=[0, 1, 0, 1], key=list("jffj"))
    how = {"map": [SIDE_KEYS, "sides=left_is"], "codes": "f=A,j=B"}
    assert "--swapped=1" in refusal(coded, **how)
    assert "".join(table(coded, swapped="1", **how)["choice"]) == "BBAA"
    assert "row 2: left_is is missing" in refusal(
        coded.assign(left_is=[0, None, 0, 1]), swapped="1", **how
    )


def test_1_and_2_mean_options_only_where_the_columns_number_them(saved):
    assert "--codes 2=A,1=B" in refusal("sure_first.csv")
    found = estimates(cp.Data("sure_first.csv", codes="2=A,1=B"))
    assert (found["alpha"], found["gamma"]) == pytest.approx((0.81, 0.56), abs=0.005)
    assert "".join(table(saved("v1,p1,v2,p2,choice\n9,.5,4,1,2\n8,.5,3,1,1"))["choice"]) == "BA"


def test_a_fit_of_swapped_choices_says_so_first(run):
    lines = run("fit sure_first.csv --codes 1=A,2=B --folds 0")[1].splitlines()
    assert lines[2].startswith("Warning:") and "--codes 1=B,2=A" in lines[2]
    assert cp.fit(cp.Data("sure_first.csv", codes="1=B,2=A"), folds=0).warnings == ()
    held = {"fix": {"alpha": 0.8, "gamma": 0.6, "lambda": 1}, "folds": 0}
    (warning,) = cp.fit(cp.Data("sure_first.csv", codes="1=A,2=B"), **held).warnings
    assert "fewer than the 50% that guessing would" in warning and "--codes 1=B,2=A" in warning


def test_a_delay_or_a_probability_is_never_dropped_in_silence(saved):
    assert table("delay_dropped.csv")["b_delay"].tolist() == [60, 7, 180, 2]
    late = saved("gain,loss,cert,delay,feedback_delay\n9,-1,2,30,2")
    assert "--ignore delay." in refusal(late)
    assert table(late, ignore="delay")["delay"].tolist() == ["30"]
    assert "--ignore prob" in refusal(saved("now,later,delay,prob\n5,9,30,.5"))


def test_a_sure_loss_without_its_sign():
    how = {"losses": "magnitudes", "codes": "1=A,0=B"}
    assert '--map "b_x1=cert*type"' in refusal("sure_loss.csv", **how)
    assert table("sure_loss.csv", map="b_x1=cert*type", **how)["b_x1"].tolist() == [30, -30, -20]
    assert table("sure_loss.csv", map="b_x1=cert", **how)["b_x1"].tolist() == [30, 30, 20]
    scaled = table("sure_loss.csv", map="b_x1=-type * cert/100 * 2", **how)
    assert scaled["b_x1"].tolist() == [-0.6, 0.6, 0.4]


def test_a_filter_drops_exactly_who_is_named(saved):
    for listed in ("dropped.csv", saved("7\n", "a.csv"), saved("Participant\n7\n", "b.csv")):
        kept = table("thirty_people.csv", where=f"participant!=@{listed}")["participant"]
        assert set(map(str, range(1, 31))) - set(kept) == {"7"}
    unnamed = saved("who,age\n7,23\n", "c.csv")
    assert "none is called participant" in refusal(
        "thirty_people.csv", where=f"participant!=@{unnamed}"
    )
    assert "as 7|12" in refusal("thirty_people.csv", where="participant!=7,12")
    assert "'31'" in refusal("thirty_people.csv", where="participant=7|31")
    padded = pd.read_csv("thirty_people.csv", dtype=str)
    padded["participant"] = padded["participant"].str.zfill(3)
    assert "Did you mean '007'?" in refusal(padded, where="participant!=7")


def test_a_row_that_is_there_twice():
    assert "row 102 repeats row 2" in refusal("rows_twice.csv")
    twice = pd.read_csv("rows_twice.csv")
    assert len(table(twice.assign(timestamp=range(200)))) == 200
    assert len(table(twice, ignore="trial,timestamp")) == 200


def test_rows_that_are_no_trials():
    assert "--where trial_type=choice." in refusal("nested_rows.csv")
    assert len(table("nested_rows.csv", where="trial_type=choice")) == 4


def test_a_label_is_the_same_however_often_it_is_written_and_read(run):
    (
        run("convert labels.csv --out 1.csv"),
        run("shuffle 1.csv --out 2.csv"),
        run("convert 2.csv --out 3.csv"),
    )
    assert set(pd.read_csv("3.csv")["label"]) == {"'+10 or -5"}
    assert set(cp.read_problems("3.csv").extras["label"]) == {"+10 or -5"}
