import numpy as np
import pytest
from scipy.special import expit, log_softmax, ndtr

import choicepower as cp
from choicepower_plugins.cpt import CPT
from support.builders import frame
from support.functions import predictions
from support.logistic import logistic_regression

TOSS, OTHER, NOTHING = [(20, 0.5), (-10, 0.5)], [(8, 0.5), (-2, 0.5)], [(0, 1)]
LINEAR = {"eu:bias=true": {}, "cpt:bias=true,weighting=linear": {"lambda": 1}}


@pytest.mark.parametrize("model", LINEAR)
def test_it_follows_the_gamble_to_either_side(model):
    person = {"alpha": 1, "epsilon": 0.1, "bias": -2, **LINEAR[model]}
    sure_in_effect = [(3, 0.5), (3, 0.5), (90, 0)]
    pairs = [(TOSS, NOTHING), (NOTHING, TOSS), (TOSS, OTHER), (sure_in_effect, NOTHING)]
    assert predictions(model, frame(pairs), **person) == pytest.approx([-1.5, 1.5, 0.2, 0.3])
    found = predictions(model, frame([(TOSS, NOTHING, OTHER)]), **person)
    assert log_softmax(found[0]) == pytest.approx(log_softmax([-1.5, 0, -1.7]))


def test_it_comes_before_the_probit_and_lapses():
    person = {"alpha": 1, "lambda": 1, "epsilon": 0.1, "bias": -2, "lapse": 0.2}
    model = "cpt:bias=true,weighting=linear,choice=probit,lapse=true"
    found = predictions(model, frame([(TOSS, NOTHING)]), **person)
    assert expit(found) == pytest.approx([0.1 + 0.8 * ndtr(-1.5)])
    with pytest.raises(cp.InputError, match="bias is for choices"):
        cp.screen("random-gains:options=1", "eu:bias=true,answer=equivalent")


def test_with_linear_values_it_is_the_intercept_of_a_logistic_regression(shared):
    files = shared("narps2019") / "events" / "sub-001*"
    how = {"losses": "magnitudes", "where": "participant_response!=NoResp"}
    table = cp.convert(cp.Data(files, **how)).to_frame().assign(participant=1)
    terms = np.column_stack([np.ones(len(table)), table[["a_x1", "a_x2"]].astype(float) / 2])
    (bias, gain, loss), deviance = logistic_regression(terms, table["choice"] == "A")
    form = "cpt:bias=true,weighting=linear"
    fit = cp.fit(table, form, fix={"alpha": 1}, estimator="mle", folds=0)
    found = [fit.participants[0].estimates[name] for name in ("bias", "epsilon", "lambda")]
    assert found == pytest.approx([bias, gain, loss / gain], rel=0.01)
    assert fit.deviance == pytest.approx(deviance, abs=0.01)


def test_it_leaves_the_other_priors_as_they_are():
    plain, biased = (CPT(bias=x).populations for x in (False, True))
    assert biased["default"].priors == plain["default"].priors | {
        "bias": biased["narps-2019"].priors["bias"]
    }
    assert biased["narps-2019"].priors["consistency"] != plain["default"].priors["consistency"]
