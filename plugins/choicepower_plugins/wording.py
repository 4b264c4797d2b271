"""Numbers as a participant would read them."""


def amount(number: float) -> str:
    return f"{number:z,.10g}"


def percent(chance: float) -> str:
    """With four digits, unless that would make a chance look certain."""
    return f"{100 * chance:.{4 if chance < 0.9999 else 10}g}%"
