"""What pruning and designing share: the criterion, and the check of the result by simulation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from immutabledict import immutabledict

from choicepower.designing import Selecting
from choicepower.designing.compound import MOST_CELLS, Component, CompoundCriterion
from choicepower.designing.evidence import PriorEvidence
from choicepower.designing.listing import listing
from choicepower.designing.ranking import Ranking
from choicepower.errors import InputError, unknown_name
from choicepower.fitting import Bounded
from choicepower.fitting.analysis import Analysis
from choicepower.interfaces.criterion import Criterion
from choicepower.interfaces.model import ModelSource
from choicepower.interfaces.problems import Problems
from choicepower.limits import about, optional_integer
from choicepower.model_comparison import DistinguishSettings
from choicepower.model_comparison.distinction import Distinction
from choicepower.model_comparison.distinguish import MAX_ANSWERS, distinction
from choicepower.modelling.catch_trials import catch_trials_in
from choicepower.modelling.experiment import Experiment
from choicepower.modelling.rivals import labels_of, require_same_answers, rival_setups
from choicepower.modelling.setup import Setup, checked_by_parameter, make_setup
from choicepower.numerics.posterior import summarise_posterior
from choicepower.output.record import RecordedSettings, on_units, unit_advice
from choicepower.parallel.workers import Workers
from choicepower.recovery import TrueValues
from choicepower.recovery.recover import MAX_FITS, recover_people
from choicepower.recovery.result import Recovery
from choicepower.recovery.truths import make_truths
from choicepower.registry.discovery import installed
from choicepower.registry.options import options_of, written_name
from choicepower.settings import Deltas
from choicepower.settings.declaration import Settings

DEFAULT_CRITERION, RIVALS_CRITERION = "reliability", "models"
DRAWS, FEWEST_DRAWS = 1024, 256
"""From the prior, over which a criterion is averaged. Time and memory grow with them."""
PREDICTIONS = 4_000_000
"""A large pool gets fewer draws, down to the fewest, so as to take no more predictions. Only the
limit on memory takes it lower."""
FRESH = 10**6
"""The round of the draws that check a result."""
PEOPLE, FEWEST_PEOPLE, ANSWERS = 1000, 200, 600_000
"""The checking study has so many people, for an error of about 2% in a normal RMSE. A long set
gets fewer, to stay within so many answers, or none if that leaves under the fewest."""


@dataclass(frozen=True)
class DesignSpec:
    """The first setup is the main one, and the others are balanced with it."""

    setups: Sequence[Setup]
    criterion: Criterion
    weights: Mapping[str, float]
    delta: Mapping[str, float] | None
    people: int | None
    rivals: Sequence[Setup]

    @classmethod
    def of(cls, model: ModelSource, settings: Settings, asked: Selecting) -> Self:
        setup = make_setup(model, settings)
        setup.require_free(())
        setups = [setup, *rival_setups(setup, asked.balance, settings)]
        rivals = rival_setups(setup, asked.rival, settings, inherit=False)
        usual = RIVALS_CRITERION if rivals else DEFAULT_CRITERION
        criterion = installed().criteria.create(asked.criterion or usual)
        name = criterion.name
        if criterion.needs_rivals and not rivals:
            raise InputError(f"The criterion {name} needs another model. Give --rival MODEL.")
        if rivals and not criterion.needs_rivals:
            raise InputError(
                f"The criterion {name} does not tell models apart. For a set that suits "
                "several models, give --balance in place of --rival."
            )
        weights = checked_by_parameter("The weight", asked.weight, setups, zero=True)
        if weights and not criterion.takes_weights:
            raise InputError(f"{name} treats all parameters as one, so it takes no weights.")
        people = optional_integer("people", asked.people, 0, MAX_FITS)
        return cls(setups, criterion, weights, settings.only(Deltas).delta, people, rivals)

    @property
    def setup(self) -> Setup:
        return self.setups[0]

    def compound(self, example: Problems, workers: Workers) -> CompoundCriterion:
        components, rivals = [], [rival.suited_to(example) for rival in self.rivals]
        variants = self.variants if self.criterion.robust else []
        for setup in [*self.setups, *variants]:
            deltas = setup.deltas(self.delta if setup is self.setup else None)
            own = setup.suited_to(example)
            require_same_answers([own, *rivals])
            evidence = PriorEvidence(own, self.weights, deltas, workers, DRAWS, rivals)
            components.append(Component(self.criterion, evidence))
        return CompoundCriterion(components, sharing=1 + len(variants))

    @property
    def variants(self) -> list[Setup]:
        """A prior or a value in the outcomes' unit would mean something else under them."""
        main = self.setup
        if any(each.per_stake for each in main.parameters.values()):
            return []
        stated = {name: main.true.priors[name] for name in main.given}
        return [main.with_priors(form, stated, main.fixed) for form in main.form.variants]

    def reliabilities(self, problems: Problems, workers: Workers) -> dict[str, Mapping[str, float]]:
        """As a screen gives them, under the main model and its variants."""
        setups, found = [self.setup, *self.variants], dict[str, Mapping[str, float]]()
        options = [options_of(setup.form) for setup in setups]
        differing = [k for k, x in options[0].items() if any(other[k] != x for other in options)]
        for setup, own in zip(setups, options, strict=True):
            summary = summarise_posterior(Experiment.of(setup, problems), workers)
            label = ", ".join(f"{name}={own[name]}" for name in differing) or setup.model.name
            found[label] = immutabledict(
                {k: 0.0 if k in summary.flat else x.reliability for k, x in summary.spreads.items()}
            )
        return found

    def recoveries(self, problems: Problems, workers: Workers) -> list[Recovery]:
        """One for each setup. By default a long set gets fewer people, and a very long one none."""
        people = usual_people(problems, self.setup) if self.people is None else self.people
        found = []
        for setup in self.setups if people else []:
            truths = make_truths(setup, TrueValues(), people, MAX_FITS)
            analysis = Analysis.of(setup, Bounded())
            found.append(recover_people(Experiment.of(setup, problems), truths, workers, analysis))
        return found

    def distinction(self, problems: Problems, workers: Workers) -> Distinction | None:
        people = DistinguishSettings.people if self.people is None else self.people
        if not (self.rivals and people) or people * len(problems) > MAX_ANSWERS:
            return None
        setups = [self.setup, *self.rivals]
        named = dict(zip(labels_of(setups), setups, strict=True))
        return distinction(problems, named, people, workers, with_closest=False)

    def result(
        self, selected: Problems, workers: Workers, aim: str | None = None
    ) -> dict[str, Any]:
        """The fields that every selection has."""
        catch_trials = int(catch_trials_in(selected).sum())
        advice = unit_advice(selected.largest_outcome * self.setup.scale)
        setup = Experiment.of(self.setup, selected).setup
        return {
            "credit": selected.credit,
            "problems": len(selected) - catch_trials,
            "catch_trials": catch_trials,
            "scale": self.setup.scale,
            "criterion": aim or written_name(self.criterion),
            "weights": immutabledict(self.weights),
            "notes": tuple(on_units(setup, advice)),
            "reliability": immutabledict(self.reliabilities(selected, workers)),
            "_listing": partial(listing, setup, selected),
            "settings": RecordedSettings.of(replace(setup, reading=()).having_read(selected)),
            "_selected": selected,
        }


def usual_people(problems: Problems, setup: Setup) -> int:
    people = min(ANSWERS // (len(problems) * setup.sampling.cohort), PEOPLE)
    return people * (people >= FEWEST_PEOPLE)


def sized_for(
    compound: CompoundCriterion, problems: Problems, round: int = 0, most: int = DRAWS
) -> CompoundCriterion:
    size = 4 * MOST_CELLS * len(problems) / compound.most_candidates
    if len(problems) > compound.most_candidates:
        raise InputError(
            f"{problems.name} has {len(problems):,} problems, over the limit of "
            f"{compound.most_candidates:,} for this model: their table alone would take "
            f"{about(size)}. Take a random part of it."
        )
    draws = int(np.clip(PREDICTIONS // len(problems), FEWEST_DRAWS, most))
    return compound.redrawn(draws * compound.sharing, round, len(problems))


def fresh_ranking(compound: CompoundCriterion, problems: Problems) -> Ranking:
    main = CompoundCriterion(compound.components[:1])
    return Ranking(sized_for(main, problems, FRESH).evidence, problems)


def required_rows(problems: Problems, require: str | Sequence[object]) -> list[int]:
    listed = isinstance(require, Iterable) and not isinstance(require, str)
    wanted = list(require) if listed else [x.strip() for x in str(require).split(",")]
    rows = {name: row for row, name in reversed(list(enumerate(problems.ids)))}
    for name in map(str, wanted):
        if name not in rows:
            raise unknown_name("problem", name, problems.ids[:30], " ..." * (len(rows) > 30))
    return list(dict.fromkeys(rows[str(name)] for name in wanted))
