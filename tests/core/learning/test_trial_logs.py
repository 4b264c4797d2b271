"""Logs of learning tasks mean what they say, or are asked about."""

import pandas as pd
import pytest

import choicepower as cp

HELD = {
    "fix": {"learning_rate": 0.5},
    "bounds": {"epsilon": (1, 1.000001)},
    "estimator": "mle:intervals=wald",
    "folds": 0,
}


def trials(table, **how):
    return cp.fit(cp.Data(pd.DataFrame(table), **how), "delta-rule", **HELD).trials()


def refusal(table, **how):
    with pytest.raises(cp.InputError) as refused:
        trials(table, **how)
    return str(refused.value)


def test_values_and_prediction_errors():
    found = trials({"subject": 1, "action": [1, 1, 2, None, 1], "reward": [4, 0, 2, None, 3]})
    assert found["subjective_value_a"].tolist() == [0, 2, 1, 1, 1]
    assert found["prediction_error"].fillna(99).tolist() == [4, -2, 2, 99, 2]


def test_stimuli_are_learned_separately():
    found = trials({"stimulus": list("xyxy"), "choice": list("AABA"), "outcome": [4, 8, 0, 0]})
    assert found["subjective_value_a"].tolist() == [0, 0, 2, 4]
    assert "--ignore stimulus" in refusal(
        {"stimulus": list("wxyz"), "choice": list("ABAB"), "outcome": 1}
    )


def test_blocks_that_may_only_be_breaks():
    log = {"block": [1, 1, 2, 2], "trial": [1, 2, 3, 4], "choice": list("ABAB"), "outcome": 4}
    assert "--map block=block" in refusal(log)
    assert trials(log, map="block=block")["subjective_value_a"].tolist() == [0, 2, 0, 2]
    for numbers in ([1, 2, 3, 4], [1, 2, 1, 2]):
        assert trials(log | {"trial": numbers}, ignore="block")["subjective_value_a"].tolist() == [
            0,
            2,
            2,
            3,
        ]
    assert "row 3" in refusal({"trial": [1, 2, 1], "choice": list("ABA"), "outcome": 4})


def test_options_that_are_not_on_offer():
    log = {"choice": [1, 3, 2, 2], "outcome": [4, 0, 2, 0], "available": ["1 2", "1,3", "2", ""]}
    found = trials(log)
    assert found.loc[1, ["probability_a", "probability_b"]].tolist() == pytest.approx(
        [0.8808, 0], abs=1e-4
    )
    # A forced trial teaches, but is no evidence.
    assert found["subjective_value_b"][3] == 1 and found["probability_of_choice"].isna()[2]
    assert "was not available" in refusal(log | {"available": "1 2"})


def test_a_forgone_outcome_and_a_sum_of_columns():
    found = trials(
        {"choice": list("AB"), "gain": [6, 0], "loss": [2, 0], "forgone": [8, 0]},
        map="outcome=gain+-loss",
    )
    assert found.loc[1, ["subjective_value_a", "subjective_value_b"]].tolist() == [2, 4]


def test_a_code_for_a_miss_is_not_taken_for_an_option():
    log = {"choice": [1, 2] * 20 + [0], "outcome": [1, 0, 0, 1] * 10 + [0]}
    assert "--codes 1=A,2=B,0=" in refusal(log)
    assert "probability_c" not in trials(log | {"outcome": [1] * 40 + [None]})
    assert "is every option among them" in refusal({"choice": [1, 3], "outcome": 1})


def test_a_converted_log_is_the_same_log(tmp_path):
    log = cp.simulate("bandit:trials=12,block=4,options=3,forgone=true", "delta-rule", people=2)
    cp.save_table(log.to_frame(), tmp_path / "log.csv")
    cp.save_table((read := cp.convert(tmp_path / "log.csv")).to_frame(), tmp_path / "again.csv")
    assert (
        read.format == "trials"
        and (tmp_path / "log.csv").read_text() == (tmp_path / "again.csv").read_text()
    )


def test_a_model_of_another_kind_is_told_which_to_use():
    with pytest.raises(cp.InputError, match="--model delta-rule"):
        cp.fit(cp.simulate("bandit:trials=5", "delta-rule", people=2))
    with pytest.raises(cp.InputError, match="repeated:set=SET"):
        cp.screen("hertwig-2004", "delta-rule")


@pytest.mark.parametrize("more", [{"available": "ABCD"}, {"a_forgone": 2}])
def test_letters_are_kept_for_someone_who_never_chose_the_first_options(more):
    log = pd.DataFrame({"participant": 1, "choice": list("CDC"), "outcome": [1, 0, 1], **more})
    assert cp.convert(log).to_frame()["choice"].tolist() == list("CDC")
