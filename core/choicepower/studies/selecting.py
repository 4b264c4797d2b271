"""What pruning and designing share: the judges, and the check of the result by simulation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from immutabledict import immutabledict

from choicepower.errors import InputError, unknown_name
from choicepower.execution.memory import about
from choicepower.execution.workers import Workers
from choicepower.inputs.limits import checked_integer
from choicepower.inputs.modelling import Modelling, checked_by_parameter, modelled
from choicepower.inputs.rivals import Rival, labels_of, require_same_answers, rival_setups
from choicepower.inputs.search import DEFAULT_LEVEL
from choicepower.inputs.setup import ModelSource, Setup
from choicepower.inputs.truths import make_truths
from choicepower.interfaces.criterion import Criterion
from choicepower.interfaces.problems import Problems
from choicepower.measures.experiment import Experiment
from choicepower.registry.discovery import installed
from choicepower.registry.options import written_name
from choicepower.results.base import Settings
from choicepower.results.distinction import Distinction
from choicepower.results.recovery import Recovery
from choicepower.selection.evidence import PriorEvidence
from choicepower.selection.panel import MOST_CELLS, Judge, Panel
from choicepower.selection.ranking import Ranking
from choicepower.selection.selector import ORDERING_SHARE, Selector
from choicepower.studies import distinguish, notes
from choicepower.studies.recover import MAX_FITS, recover_people

CriterionSource: TypeAlias = str | Criterion | type[Criterion] | None

DEFAULT_CRITERION, RIVALS_CRITERION = "error", "models"
DRAWS, FEWEST_DRAWS = 1024, 256
PREDICTIONS = 4_000_000
"""A large pool gets fewer draws, down to the fewest, so as to take no more predictions."""
FRESH = 10**6
"""The round of the draws that check a result."""
ONE_PRIOR = (
    "The set is chosen for the model's default priors, and can do far worse for other people. Give "
    "a pilot's population with --prior, or several priors with --balance."
)
PEOPLE, FEWEST_PEOPLE, ANSWERS = 2000, 200, 600_000


@dataclass(frozen=True)
class Brief:
    """The first setup is the main one, and the others are balanced with it."""

    setups: Sequence[Setup]
    scale: float
    criterion: Criterion
    weights: Mapping[str, float]
    delta: Mapping[str, float] | None = None
    people: int | None = None
    rivals: Sequence[Setup] = ()

    @classmethod
    def of(
        cls,
        model: ModelSource,
        settings: Modelling,
        criterion: CriterionSource = None,
        weight: Mapping[str, float] | None = None,
        balance: Rival | Sequence[Rival] = (),
        delta: Mapping[str, float] | None = None,
        people: int | None = None,
        rival: Rival | Sequence[Rival] = (),
    ) -> Self:
        setup, scale = modelled(model, settings)
        setups = [setup, *rival_setups(setup, balance)]
        rivals = rival_setups(setup, rival, inherit=False)
        judge = installed().criteria.create(
            criterion or (RIVALS_CRITERION if rivals else DEFAULT_CRITERION)
        )
        if judge.needs_rivals and not rivals:
            raise InputError(f"The criterion {judge.name} needs another model. Give --rival MODEL.")
        if rivals and not judge.needs_rivals:
            raise InputError(
                f"The criterion {judge.name} does not tell models apart. For a set that suits "
                "several models, give --balance in place of --rival."
            )
        weights = checked_by_parameter("The weight", weight, setups, zero=True)
        if weights and not judge.takes_weights:
            raise InputError(f"{judge.name} treats all parameters as one, so it takes no weights.")
        if people is not None:
            people = checked_integer("people", people, 0, MAX_FITS)
        return cls(setups, scale, judge, weights, delta, people, rivals)

    @property
    def setup(self) -> Setup:
        return self.setups[0]

    def panel(self, example: Problems, workers: Workers) -> Panel:
        judges, rivals = [], [rival.suited_to(example) for rival in self.rivals]
        for setup in self.setups:
            deltas = setup.deltas(self.delta if setup is self.setup else None)
            own = setup.suited_to(example)
            require_same_answers([own, *rivals])
            evidence = PriorEvidence(own, self.scale, self.weights, deltas, workers, DRAWS, rivals)
            judges.append(Judge(self.criterion, evidence))
        return Panel(judges)

    def recoveries(self, problems: Problems, workers: Workers) -> list[Recovery]:
        """One for each setup. By default a long set gets fewer people, and a very long one none."""
        people = usual_people(problems, self.setup) if self.people is None else self.people
        found = []
        for each in self.setups if people else []:
            setup, experiment = Experiment.of(each, problems, self.scale)
            truths = make_truths(setup, people, None, None, 1, default=people, most=MAX_FITS)
            estimator = installed().estimators.create("mle")
            found.append(
                recover_people(
                    setup, experiment, self.scale, truths, estimator, None, DEFAULT_LEVEL, workers
                )
            )
        return found

    def distinction(self, problems: Problems, workers: Workers) -> Distinction | None:
        people = distinguish.PEOPLE if self.people is None else self.people
        if not (self.rivals and people) or people * len(problems) > distinguish.MAX_ANSWERS:
            return None
        setups = [self.setup, *self.rivals]
        named = dict(zip(labels_of((), setups), setups, strict=True))
        return distinguish.distinction(
            problems,
            named,
            [None] * len(named),
            self.scale,
            people,
            "bic",
            workers,
            with_closest=False,
        )

    def result(self, selected: Problems, aim: str | None = None) -> dict[str, Any]:
        """The fields that every selection has."""
        advice = notes.unit_advice(selected.largest_outcome * self.scale)
        unexamined = len(self.setups) == 1 and not self.setup.given
        return {
            "credit": selected.credit,
            "problems": len(selected),
            "scale": self.scale,
            "criterion": aim or written_name(self.criterion),
            "weights": immutabledict(self.weights),
            "notes": (*[ONE_PRIOR] * unexamined, *notes.on_units(self.setup, advice)),
            "settings": Settings.of(self.setup.having_read(selected)),
            "_selected": selected,
        }


def usual_people(problems: Problems, setup: Setup) -> int:
    people = min(ANSWERS // (len(problems) * setup.sampling.cohort), PEOPLE)
    return people * (people >= FEWEST_PEOPLE)


def sized_for(panel: Panel, problems: Problems, round: int = 0, most: int = DRAWS) -> Panel:
    size = 4 * MOST_CELLS * len(problems) / panel.most_candidates
    if len(problems) > panel.most_candidates:
        raise InputError(
            f"{problems.name} has {len(problems):,} problems, over the limit of "
            f"{panel.most_candidates:,} for this model: their table alone would take "
            f"{about(size)}. Take a random part of it."
        )
    return panel.anew(
        int(np.clip(PREDICTIONS // len(problems), FEWEST_DRAWS, most)), round, len(problems)
    )


def fresh_ranking(panel: Panel, problems: Problems) -> Ranking:
    main = sized_for(Panel(panel.judges[:1]), problems, FRESH)
    return Ranking(main.judges[0].evidence, problems)


def required_rows(problems: Problems, require: str | Sequence[object]) -> list[int]:
    listed = isinstance(require, Iterable) and not isinstance(require, str)
    wanted = list(require) if listed else [x.strip() for x in str(require).split(",")]
    rows = {name: row for row, name in reversed(list(enumerate(problems.ids)))}
    for name in map(str, wanted):
        if name not in rows:
            raise unknown_name("problem", name, problems.ids[:30], " ..." * (len(rows) > 30))
    return list(dict.fromkeys(rows[str(name)] for name in wanted))


def in_order_of_use(selector: Selector, kept: Sequence[int], required: Sequence[int]) -> list[int]:
    among = np.zeros(len(selector.problems), bool)
    among[list(kept)] = True
    selector.start_from(required)
    selector.grow(len(kept), among, ORDERING_SHARE)
    return list(selector.chosen)
