"""Tables of problems. A gamble is a list of (outcome, probability)."""

import pandas as pd
from hypothesis import strategies as st

HEADER = "problem,a_x1,a_p1,a_x2,a_p2,b_x1,b_p1,b_x2,b_p2\n"
SMALL = [
    ([(12, 0.3), (-4, 0.7)], [(1, 1)]),
    ([(9, 0.1), (5, 0.4), (0, 0.5)], [(4, 0.6), (2, 0.4)]),
    ([(-8, 0.25), (-1, 0.75)], [(-3, 1)]),
]
TABLE_2 = {"alpha": (0, 1), "gamma": (0, 1), "lambda": (1, 10), "epsilon": (0, 1)}
DELTAS = {"alpha": 0.1, "gamma": 0.1, "lambda": 1, "epsilon": 0.1}


def frame(problems):
    return pd.DataFrame(
        {
            f"{option}_{letter}{k}": value
            for option, gamble in zip("abc", problem, strict=False)
            for k, branch in enumerate(gamble, 1)
            for letter, value in zip("xp", branch, strict=True)
        }
        for problem in problems
    )


@st.composite
def gambles(draw, amounts):
    """Whole percents that sum to 1 by construction; some may be 0."""
    cuts = sorted(draw(st.lists(st.integers(0, 100), max_size=3)))
    return [(draw(amounts), (b - a) / 100) for a, b in zip([0, *cuts], [*cuts, 100], strict=True)]


def sets(low=-100, high=100, min_size=1):
    gamble = gambles(st.integers(low, high))
    return st.lists(st.tuples(gamble, gamble), min_size=min_size, max_size=4)
