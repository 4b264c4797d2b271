"""Numbers as a participant would read them."""


def amount(number: float) -> str:
    return f"{number:z,.10g}"
