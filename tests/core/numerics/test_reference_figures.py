"""Table 3 of Broomell & Bhatia, against a separate direct implementation (32,768 Sobol pairs)."""

import pandas as pd
import pytest

import choicepower as cp

EREV, GP = "erev-2002", "glockner-pachur-2012"
# set, scale, MPD, then UPD, effect bits and PRD of alpha, gamma, lambda and epsilon
REFERENCE = [
    (
        EREV,
        1 / 40,
        1.310,
        (0.366, 0.411, 0, 0.532),
        (0.054, 0.057, 0, 0.104),
        (0.14, 0.14, None, 0.17),
    ),
    (EREV, 1, 81.21, (47.92, 19.52, 0, 13.52), (7.05, 1.92, 0, 4.27), (0.13, 0.23, None, 0.24)),
    (
        GP,
        0.014,
        26.19,
        (9.37, 7.42, 3.59, 5.67),
        (1.99, 0.449, 1.29, 1.59),
        (0.19, 0.23, 0.21, 0.23),
    ),
    (GP, 1, 144.7, (71.6, 51.3, 8.87, 11.64), (12.58, 6.38, 2.38, 4.59), (0.19, 0.23, 0.32, 0.29)),
]


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize(("name", "scale", "mpd", "upd", "effect", "prd"), REFERENCE)
def test_table_3(published, name, scale, mpd, upd, effect, prd, seed):
    result = cp.screen(published(name), scale=scale, seed=seed, prior="broomell-bhatia")
    parameters = result.parameters.values()
    assert result.mpd == pytest.approx(mpd, rel=0.015)
    assert [each.upd for each in parameters] == pytest.approx(upd, rel=0.015, abs=0)
    assert [each.effect_bits for each in parameters] == pytest.approx(effect, rel=0.015, abs=0)
    assert [each.prd for each in parameters] == pytest.approx(prd, abs=0.02)


def test_without_the_floor(published):
    assert cp.mpd(published(EREV), floor=0, prior="broomell-bhatia").bits == pytest.approx(
        103.6, rel=0.015
    )
    result = cp.screen(published(GP), floor=0, resolution=2, prior="broomell-bhatia")
    assert result.mpd == pytest.approx(973.6, rel=0.015)
    assert result.parameters["epsilon"].prd == pytest.approx(-0.84, abs=0.02)
    assert result.floor_share == 0


def test_table_4_described_with_a_different_alternative_prior(published):
    parts = [cp.datasets.load("hertwig-2004"), published("erev-2010-estimation")]
    stand_in = pd.concat([part.to_frame() for part in parts])
    result = cp.screen(
        stand_in, prior=["broomell-bhatia", {"gamma": (0.5, 1)}], alt_prior={"gamma": (1, 2)}
    )
    assert result.problems == 66
    assert result.mpd == pytest.approx(11.4, rel=0.015)
    assert result.parameters["gamma"].upd == pytest.approx(6.2, rel=0.015)
