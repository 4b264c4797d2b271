import pandas as pd
import pytest

import choicepower as cp
from support.builders import SMALL, frame


def test_without_a_sweep_each_set_is_screened_whole():
    result = cp.compare(["hertwig-2004", frame(SMALL), frame(SMALL[:2])])
    alone = cp.screen("hertwig-2004")
    assert [entry.set for entry in result.sets] == ["hertwig-2004", "DataFrame #2", "DataFrame #3"]
    assert (result.sets[0].mpd, result.sets[0].parameters) == (alone.mpd, alone.parameters)


def test_equating_removes_a_difference_of_unit():
    cents = cp.read_problems(frame(SMALL)).rescaled(100)
    dollars, cents = cp.compare({"dollars": frame(SMALL), "cents": cents}, equate=50).sets
    assert dollars.largest_outcome == pytest.approx(50) == cents.largest_outcome
    assert dollars.mpd == pytest.approx(cents.mpd, rel=1e-6)


def test_a_sweep_gives_each_point_its_own_measures():
    result = cp.compare([frame(SMALL)], equate=120, scale=[0, 0.5, 1], sweep={"epsilon": [0.5, 2]})
    table = result.to_frame().set_index(["epsilon", "largest_outcome", "parameter"])
    assert len(table) == 2 * 3 * 3
    assert (table.xs(0, level="largest_outcome")["mpd"] == 0).all()
    alone = cp.screen(frame(SMALL), scale=5, fix={"epsilon": 2})
    point = table.loc[(2, 60, "gamma")]
    assert (point["mpd"], point["upd"]) == pytest.approx(
        (alone.mpd, alone.parameters["gamma"].upd), rel=0.005
    )


def test_the_pattern_of_figure_1(published):
    sets = {name[:4]: published(name) for name in ("erev-2002", "glockner-pachur-2012")}
    result = cp.compare(
        sets, equate=1000, scale=[0.02, 1], sweep={"epsilon": [0.5, 2]}, prior="broomell-bhatia"
    )
    mpd = pd.pivot_table(result.to_frame(), "mpd", ["epsilon", "largest_outcome"], "set")
    assert mpd.loc[(0.5, 20), "gloc"] > mpd.loc[(0.5, 20), "erev"]
    assert mpd.loc[(2, 1000), "erev"] > mpd.loc[(2, 1000), "gloc"]
    assert (mpd.loc[2] > mpd.loc[0.5]).all().all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sets": "hertwig-2004"}, "takes a list"),
        ({"sets": []}, "takes a list"),
        ({"sets": [frame([([(0, 1)], [(0, 1)])])], "equate": 10}, "all its outcomes are 0"),
        ({"sweep": {"epsilon": []}}, "no values"),
        ({"sweep": {"epsilon": [-1]}}, "outside its domain"),
        ({"sweep": {"eps": [1]}}, "Unknown parameter"),
        ({"scale": range(200), "sweep": {"epsilon": range(200)}}, "limit of 10,000"),
    ],
)
def test_bad_settings(arguments, message):
    with pytest.raises(cp.InputError, match=message):
        cp.compare(**{"sets": ["hertwig-2004"], **arguments})
