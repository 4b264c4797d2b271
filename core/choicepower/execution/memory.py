"""Refusing work that cannot fit, before any of it is done."""

from choicepower.errors import InputError

ALWAYS_FITS = 2**28


def require_memory(size: float, what: str, remedy: str) -> None:
    """`size` is in bytes."""
    if size > ALWAYS_FITS and size > (total := machine_memory()):
        raise InputError(
            f"{what} would take {about(size)}, and this machine has {total / 2**30:.1f}. {remedy}"
        )


def about(size: float) -> str:
    return f"about {size / 2**30:,.1f} GiB of memory"


def machine_memory() -> int:
    import psutil  # Small jobs do without it.

    return psutil.virtual_memory().total


def free_memory() -> int:
    import psutil

    return psutil.virtual_memory().available
