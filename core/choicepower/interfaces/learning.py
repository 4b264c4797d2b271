"""Learning tasks, in which what a person sees depends on what they chose before."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from choicepower.arrays import Arrays, Flags, Floats, Indices
from choicepower.errors import InputError
from choicepower.interfaces.display import Display
from choicepower.interfaces.problems import DecisionSet, ProblemKind


class Trial(NamedTuple):
    """What happened on one trial, as `LearningModel.update` gets it.

    All but `outcome` and `number` have the options on their first axis. People and blocks are on
    further axes, which numpy's broadcasting carries along. On a missed trial nothing is chosen.

    Attributes:
        chosen: 1 for the option that was chosen, and 0 for the others.
        outcome: What that option paid, or 0 if the person was not told.
        seen: 1 for each option whose outcome the person saw. Without forgone outcomes, that is at
            most the chosen one.
        outcomes: Each option's outcome. It means something only where `seen` is 1.
        number: How many trials of the block came before.

    Examples:
        >>> import numpy as np
        >>> import choicepower as cp
        >>> took_b = np.array([0.0, 1.0])
        >>> trial = cp.Trial(took_b, np.array(4.0), took_b, np.array([0.0, 4.0]), 0)
        >>> (0.5 * trial.seen * trial.outcomes).tolist()
        [0.0, 2.0]
    """

    chosen: Floats
    outcome: Floats
    seen: Floats
    outcomes: Floats
    number: int


class Feedback(Protocol):
    """The trials that a model goes through: recorded ones, or those that it is playing."""

    @property
    def shape(self) -> tuple[int, ...]:
        """Steps, options, sequences, and then the people's axes."""

    def offered(self, number: int, utilities: Floats) -> Floats:
        """With no chance left for an option that is not available."""

    def trial(self, number: int, utilities: Floats) -> Trial: ...

    def arranged(self, table: Floats) -> Floats:
        """From (steps, sequences, *batch, ...) to (trials, *batch, ...)."""


@dataclass(frozen=True, eq=False)
class Schedule:
    """What a task would pay some people, whatever they choose, as `TaskKind.schedule` gives it.

    Attributes:
        outcomes: Of shape (trials, options, people).
        block, stimulus: A whole number for each trial; those of the blocks never fall. Learning
            starts afresh in each block, and is separate for each stimulus.
        available: Whether each option can be chosen, of shape (trials, options).
        forgone: For each trial, whether the outcomes of the other options are shown too.
        decks: Whether the options are decks of cards. An option's nth choice then pays what is
            listed for the nth trial.

    Examples:
        >>> import numpy as np
        >>> import choicepower as cp
        >>> task = cp.resolve_problems("iowa", "tasks")
        >>> schedule = task.kind.schedule(task.arrays, 1, np.random.default_rng(0))
        >>> schedule.outcomes[8, :, 0].tolist(), schedule.decks
        ([-150.0, -1150.0, 0.0, 50.0], True)
    """

    outcomes: Floats
    block: Indices
    stimulus: Indices
    available: Flags
    forgone: Flags
    decks: bool = False


class TaskSpace(ABC):
    """The tasks among which `design` chooses. Its constraints are frozen dataclass fields.

    Attributes:
        name: What error messages call it.

    Examples:
        >>> import choicepower as cp
        >>> space = cp.resolve_problems("bandit", "tasks").kind.task_space()
        >>> next(iter(space.candidates(40))).name
        'bandit'
    """

    name: ClassVar[str] = "design"

    @abstractmethod
    def candidates(self, trials: int) -> Iterable[DecisionSet]:
        """Every task of this many `trials` that meets the constraints."""


class TaskKind(ProblemKind):
    """A kind whose sets are learning tasks. Each problem is a trial, and their order matters.

    Examples:
        >>> import choicepower as cp
        >>> task = cp.resolve_problems("bandit:trials=60", "tasks")
        >>> isinstance(task.kind, cp.TaskKind), len(task)
        (True, 60)
    """

    @abstractmethod
    def schedule(self, arrays: Arrays, people: int, rng: np.random.Generator) -> Schedule:
        """The task in these `arrays` for so many `people`, with its outcomes drawn by `rng`."""

    def display(self, arrays: Arrays, units: Mapping[str, str]) -> list[Display]:
        """Nothing of these `arrays` or their `units` is shown, since it is for people to learn."""
        return [Display([[]] * self.option_count(arrays))] * len(next(iter(arrays.values())))

    def task_space(self) -> TaskSpace:
        """Optional: what `design` may use, with the default constraints."""
        raise InputError(f"Tasks of the kind {self.name} cannot be designed.")
