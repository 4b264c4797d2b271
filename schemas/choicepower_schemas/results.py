"""The tables that results hand back. An undefined figure is NaN."""

import pandera.pandas as pa

from choicepower_schemas.columns import finite_number


def _with_error(name: str, *checks: pa.Check, nullable: bool = False) -> dict[str, pa.Column]:
    return {
        name: pa.Column(float, list(checks), nullable=nullable),
        f"{name}_error": pa.Column(float, pa.Check.ge(0), nullable=nullable),
    }


_SHARE = pa.Check.in_range(0, 1 + 1e-9)
_PROBLEM = {"problem": pa.Column(str)}
_MPD = _with_error("mpd", pa.Check.ge(0))
_UPD = {"parameter": pa.Column(str), **_with_error("upd"), **_with_error("prd", nullable=True)}
_EFFECT = {
    **_with_error("effect_bits"),
    **_with_error("d_prime", pa.Check.ge(0), nullable=True),
    **_with_error("hit_rate", pa.Check.in_range(0.5, 1), nullable=True),
    **_with_error("false_alarm_rate", pa.Check.in_range(0, 0.5), nullable=True),
}
_VERDICT = {
    "verdict": pa.Column(str),
    **_with_error("reliability", _SHARE, nullable=True),
    **_with_error("spread", pa.Check.ge(0), nullable=True),
}

SCREEN_PARAMETERS = pa.DataFrameSchema({**_UPD, **_EFFECT, **_VERDICT})
SCREEN_PROBLEMS = pa.DataFrameSchema({**_PROBLEM, **_MPD, **_UPD, **_EFFECT})
DIVERGENCE_PROBLEMS = pa.DataFrameSchema({**_PROBLEM, **_with_error("bits", pa.Check.ge(0))})
COMPARISON = pa.DataFrameSchema(
    {"set": pa.Column(str), "problems": pa.Column(int, pa.Check.ge(1)), **_MPD, **_UPD}
)
# Only the likelihood of numeric answers, a density, can be above 1.
FIT = pa.DataFrameSchema(
    {
        "participant": pa.Column(str),
        **{name: finite_number(nullable=True) for name in ("deviance", "aic", "bic")},
        **{name: finite_number(_SHARE, nullable=True) for name in ("accuracy", "cv_accuracy")},
        ".*_se$": pa.Column(float, pa.Check.in_range(0, 1e300), nullable=True, regex=True),
    },
    checks=pa.Check(lambda table: ~(table["deviance"] < 0) | table["accuracy"].isna()),
)
EFFECTS = pa.DataFrameSchema(
    {
        **{name: pa.Column(str) for name in ("parameter", "term", "scale")},
        **{name: finite_number(nullable=True) for name in ("estimate", "low", "high")},
        "probability_positive": finite_number(_SHARE, nullable=True),
    },
    checks=pa.Check(lambda table: ~(table["low"] > table["high"])),
)
PREDICTIVE_CHECK = pa.DataFrameSchema(
    {
        **{name: pa.Column(str) for name in ("by", "label")},
        **{name: finite_number() for name in ("observed", "predicted", "low", "high")},
        "chance_below": finite_number(_SHARE),
    }
)
RECOVERY = pa.DataFrameSchema(
    {
        "parameter": pa.Column(str),
        **_with_error("rmse", pa.Check.ge(0), nullable=True),
        **_with_error("rmse_by_truth", pa.Check.ge(0), nullable=True),
        **_with_error("bias", nullable=True),
        **_with_error("coverage", _SHARE, nullable=True),
    }
)
CALIBRATION = pa.DataFrameSchema(
    {
        "group": pa.Column(str),
        "model": pa.Column(str),
        "log_likelihood": finite_number(),
        "error_proportion": finite_number(_SHARE, nullable=True),
    },
    checks=pa.Check(lambda x: (x["log_likelihood"] <= 1e-9) | x["error_proportion"].isna()),
)
POWER = pa.DataFrameSchema(
    {"people": pa.Column(int, pa.Check.ge(2)), **_with_error("power", _SHARE)}
)

MODEL_PAIRS = pa.DataFrameSchema(
    {
        "true": pa.Column(str),
        "other": pa.Column(str),
        **_with_error("expected", pa.Check.ge(0)),
        **_with_error("closest", pa.Check.ge(0), nullable=True),
        **_with_error("chosen", _SHARE, nullable=True),
    }
)

MODEL_COMPARISON = pa.DataFrameSchema(
    {
        "model": pa.Column(str),
        **{name: finite_number() for name in ("elpd", "deviance", "aic", "bic")},
    }
)
