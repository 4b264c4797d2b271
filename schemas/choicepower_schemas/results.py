"""The tables that results hand back. An undefined figure is NaN."""

import pandera.pandas as pa


def _with_error(name: str, *checks: pa.Check, nullable: bool = False) -> dict[str, pa.Column]:
    return {
        name: pa.Column(float, list(checks), nullable=nullable),
        f"{name}_error": pa.Column(float, pa.Check.ge(0), nullable=nullable),
    }


_PROBLEM = {"problem": pa.Column(str)}
_MPD = _with_error("mpd", pa.Check.ge(0))
_UPD = {"parameter": pa.Column(str), **_with_error("upd"), **_with_error("prd", nullable=True)}
_EFFECT = {
    **_with_error("effect_bits"),
    **_with_error("d_prime", pa.Check.ge(0), nullable=True),
    **_with_error("hit_rate", pa.Check.in_range(0.5, 1), nullable=True),
    **_with_error("false_alarm_rate", pa.Check.in_range(0, 0.5), nullable=True),
}
_VERDICT = {"verdict": pa.Column(str), **_with_error("spread", pa.Check.ge(0), nullable=True)}

SCREEN_PARAMETERS = pa.DataFrameSchema({**_UPD, **_EFFECT, **_VERDICT})
SCREEN_PROBLEMS = pa.DataFrameSchema({**_PROBLEM, **_MPD, **_UPD, **_EFFECT})
DIVERGENCE_PROBLEMS = pa.DataFrameSchema({**_PROBLEM, **_with_error("bits", pa.Check.ge(0))})
COMPARISON = pa.DataFrameSchema(
    {"set": pa.Column(str), "problems": pa.Column(int, pa.Check.ge(1)), **_MPD, **_UPD}
)
