"""Everything about one set, for a preregistration."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

from choicepower.inputs.limits import checked_integer
from choicepower.inputs.modelling import Modelling, modelled
from choicepower.inputs.problems import SetSource, resolve_problems
from choicepower.inputs.setup import DEFAULT_FLOOR, ModelSource
from choicepower.results.report import Report
from choicepower.results.text import without_folder
from choicepower.studies.prune import prune
from choicepower.studies.recover import MAX_FITS
from choicepower.studies.screen import screen
from choicepower.studies.selecting import usual_people

KEPT_SHARE = 0.9
FEWEST_PEOPLE = 50


def report(
    problems: SetSource,
    model: ModelSource = "cpt",
    *,
    keep: int | None = None,
    people: int | None = None,
    alt_prior: object = None,
    delta: Mapping[str, float] | None = None,
    floor: float = DEFAULT_FLOOR,
    resolution: int | None = None,
    **settings: Unpack[Modelling],
) -> Report:
    """Screen a set, check it by a recovery study, and suggest a pruning. `save` writes the page.

    Args:
        keep: The length of the suggestion; by default the fewest with 90% of the precision.
        people: In each recovery study; by default up to 2,000, and fewer for a long set.

    See `screen` for the other arguments.
    """
    setup, _ = modelled(model, settings)
    whole = resolve_problems(problems, setup.described_kind)
    # The page may go to a blind review.
    whole = replace(whole, name=without_folder(whole.name))
    shared: dict[str, Any] = {**settings, "model": setup.model, "option": None}
    if people is None:
        people = max(usual_people(whole, setup), FEWEST_PEOPLE)
    people = checked_integer("people", people, 2, MAX_FITS)
    screening = screen(
        whole, alt_prior=alt_prior, delta=delta, floor=floor, resolution=resolution, **shared
    )
    share = KEPT_SHARE if keep is None else None
    pruning = prune(whole, keep=keep, target_share=share, people=people, **shared)
    meanings = {name: each.meaning for name, each in setup.parameters.items()}
    return Report(screening, pruning.before[0], pruning, whole, meanings, setup.model.references)
