"""What all models of delays share: the unit in which they read them."""

from dataclasses import dataclass, field
from typing import Literal

import choicepower as cp

DAYS = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
DESIGNED_DELAYS = {"weeks": "0:52", "months": "0:12", "years": "0:10"}


@dataclass(frozen=True)
class WithDelayUnit(cp.Model):
    kind = "delays"

    delay_unit: Literal["days", "weeks", "months", "years"] = field(default="days", kw_only=True)

    @property
    def days_a_unit(self) -> float:
        """The table of populations counts delays in days."""
        return DAYS[self.delay_unit]

    @property
    def units(self) -> dict[str, str]:
        return {"delay": self.delay_unit}

    @property
    def design_defaults(self) -> dict[str, object]:
        delays = DESIGNED_DELAYS.get(self.delay_unit)
        return {**super().design_defaults, **({"delay": delays} if delays else {})}

    def on_unit(self, parameter: str) -> str:
        return (
            f"Delays are read as {self.delay_unit}, and {parameter} is per {self.delay_unit[:-1]}. "
            "The option delay_unit takes days, weeks, months or years."
        )
