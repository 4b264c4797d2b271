"""A flag's text as the library's keyword argument."""

from typing import Any

from choicepower.data.source import items, named_values
from choicepower.errors import InputError

MAX_VALUES = 10_000


def listed(flag: str, written: list[str]) -> list[str]:
    return items(written)


def all_of(flag: str, conditions: list[str]) -> str:
    return " and ".join(f"({x})" for x in conditions) if conditions[1:] else conditions[0]


def numbers(flag: str, written: list[str]) -> dict[str, float]:
    return {name: number(f"{flag} {name}", x) for name, x in named_values(flag, written).items()}


def sweeps(flag: str, written: list[str]) -> dict[str, list[float]]:
    return {name: values(f"{flag} {name}", x) for name, x in named_values(flag, written).items()}


def priors(flag: str, written: list[str]) -> list[object]:
    """Files first, so that a named prior replaces a file's column."""
    named = [item for item in written if "=" in item]
    return [*(item for item in written if "=" not in item), named_values(flag, named)]


def bounds(flag: str, written: list[str]) -> str | dict[str, str]:
    named = len(written) == 1 and not {"=", ":"} & set(written[0])
    return written[0] if named else named_values(flag, written)


def rivals(flag: str, written: list[str]) -> list[dict[str, Any]]:
    parts = map(rival_parts, written)
    return [{"model": model, "prior": priors(flag, given)} for model, *given in parts]


def rival_parts(written: str) -> list[str]:
    model, *more = (part.strip() for part in written.split(";"))
    return [model, *filter(None, more)]


def rival_files(written: list[str]) -> list[str]:
    return [part for each in written for part in rival_parts(each)[1:]]


def limited_models(flag: str, written: list[str]) -> list[dict[str, Any]]:
    return [
        {
            "model": model,
            "fix": numbers(flag, [limit for limit in limits if ":" not in limit]),
            "bounds": named_values(flag, [limit for limit in limits if ":" in limit]),
        }
        for model, *limits in map(rival_parts, written)
    ]


def number(flag: str, written: str) -> float:
    """A decimal, or a fraction such as 1/40."""
    top, slash, bottom = written.partition("/")
    try:
        return float(top) / float(bottom if slash else 1)
    except ValueError, ZeroDivisionError:
        raise InputError(f"{flag} takes a number, not {written!r}.") from None


def values(flag: str, written: str) -> list[float]:
    """A list such as 0.5,1,2, or LOW:HIGH:COUNT for evenly spaced values."""
    if ":" not in written:
        return [number(flag, value) for value in written.split(",")]
    *ends, count = written.split(":")
    if len(ends) != 2 or not count.isdecimal() or not 2 <= int(count) <= MAX_VALUES:
        raise InputError(f"{flag} takes A,B,C or LOW:HIGH:COUNT (2 to {MAX_VALUES:,} values).")
    low, high = (number(flag, end) for end in ends)
    return [low + (high - low) * step / (int(count) - 1) for step in range(int(count))]
