"""Hypothesis strategies for the tests of a plugin. The checks draw from the same ones."""

from collections.abc import Mapping

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from choicepower.arrays import Arrays, Floats
from choicepower.data.problems import SetSource, resolve_problems
from choicepower.interfaces.model import ModelSource
from choicepower.interfaces.prior import PriorSource
from choicepower.interfaces.problems import KindSource, Problems
from choicepower.modelling.setup import make_setup
from choicepower.registry.discovery import installed
from choicepower.settings import Priors

__all__ = ["parameters", "problems", "subsets", "uniform_numbers"]

LEVELS = 1000
"""Uniform numbers are multiples of one over this, so that a failing example is easy to read."""


def problems(kind: KindSource = "gambles", options: int = 2) -> st.SearchStrategy[Problems]:
    """Generate a few valid problems of a kind, with its edge cases.

    Args:
        kind: A registered name, or a `ProblemKind` class or instance.
        options: How many options each problem has.

    Returns:
        A hypothesis strategy for `Problems`.

    Examples:
        >>> from hypothesis import find
        >>> import choicepower as cp
        >>> simplest = find(cp.strategies.problems("gambles", options=3), lambda problems: True)
        >>> simplest.kind.option_count(simplest.arrays)
        3
    """
    own = installed().problem_kinds.create(kind)

    def named(arrays: Arrays) -> Problems:
        count = len(next(iter(arrays.values())))
        return Problems("the example", own, tuple(str(k + 1) for k in range(count)), arrays)

    return own.strategy(options).map(named)


def subsets(source: SetSource, kind: KindSource | None = None) -> st.SearchStrategy[Problems]:
    """Generate up to six problems of a set, in any order and perhaps with repeats.

    Args:
        source: A set's name, a file, a table or `Problems`.
        kind: The kind to read it as. By default this follows from the set.

    Returns:
        A hypothesis strategy for `Problems`.

    Examples:
        >>> from hypothesis import find
        >>> import choicepower as cp
        >>> find(cp.strategies.subsets("holt-laury-2002"), lambda problems: len(problems) > 1).ids
        ('1', '1')
    """
    whole = resolve_problems(source, kind)
    rows = st.lists(st.integers(0, len(whole) - 1), min_size=1, max_size=6)
    return rows.map(lambda chosen: whole.take(np.array(chosen)))


def parameters(
    model: ModelSource, option: Mapping[str, object] | None = None, prior: PriorSource = None
) -> st.SearchStrategy[Arrays]:
    """Generate a few people from anywhere in a model's prior, including its ends.

    Args:
        model: A registered name, or a `Model` class or instance.
        option: The model's options, by name.
        prior: A prior in place of the model's own.

    Returns:
        A hypothesis strategy for a mapping from each parameter to an array of people's values.

    Examples:
        >>> from hypothesis import find
        >>> import choicepower as cp
        >>> people = cp.strategies.parameters("cpt", prior={"alpha": (0.5, 1)})
        >>> find(people, lambda each: True)["alpha"].tolist()
        [0.5]
    """
    population = make_setup(model, Priors(option=option, prior=prior), freedom="none").true
    return uniform_numbers(population.dimensions).map(population.draw)


def uniform_numbers(dimensions: int) -> st.SearchStrategy[Floats]:
    """Generate a few rows of numbers from 0 to 1, including both ends, as a prior takes them.

    Args:
        dimensions: How many numbers each row has.

    Returns:
        A hypothesis strategy for arrays of shape (rows, dimensions), with one to three rows.

    Examples:
        >>> from hypothesis import find
        >>> import choicepower as cp
        >>> find(cp.strategies.uniform_numbers(2), lambda rows: True).tolist()
        [[0.0, 0.0]]
    """
    levels = (
        st.integers(0, LEVELS) | st.integers(LEVELS // 10, LEVELS) | st.sampled_from([0, LEVELS])
    )
    shapes = st.tuples(st.integers(1, 3), st.just(dimensions))
    return arrays(int, shapes, elements=levels, fill=st.nothing()).map(lambda x: x / LEVELS)
