"""The fewest problems that meet a target."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from choicepower.errors import InputError
from choicepower.interfaces.arrays import Floats, Indices
from choicepower.interfaces.problems import Problems
from choicepower.measures.discrimination import discriminate, in_total, parameter_request
from choicepower.measures.experiment import Experiment
from choicepower.measures.joint import joint_picture
from choicepower.registry.discovery import installed
from choicepower.selection.evidence import PriorEvidence
from choicepower.selection.panel import Judge, Panel
from choicepower.selection.selector import Selector

WORST = 8
"""The power of the mean that stands for the worst of several targets."""
MOST_TRIMS = 8
LENGTHS_TRIED = 100


@dataclass(frozen=True)
class Targets:
    """Each parameter's least d', and greatest expected error, as a screen would give them."""

    evidence: PriorEvidence
    d_prime: Mapping[str, float]
    error: Mapping[str, float]

    def panel(self) -> Panel:
        """Its loss is about the worst ratio of what is reached to what is wanted."""
        evidence, criteria = self.evidence, installed().criteria
        deviations = dict(zip(evidence.names, evidence.deviations, strict=True))
        judges = [
            Judge(criteria.create(criterion), evidence.weighing_only(name))
            for criterion, wanted in (("effect", self.d_prime), ("spread", self.error))
            for name in wanted
        ]
        bits = [value**2 / math.log(4) for value in self.d_prime.values()]
        shares = [value / deviations[name] for name, value in self.error.items()]
        return Panel(judges, partial(_worst_ratio, np.array(bits), np.array(shares)))

    def reached(self, problems: Problems) -> dict[str, dict[str, float]]:
        evidence = self.evidence
        setup, experiment = Experiment.of(evidence.setup, problems, evidence.scale)
        found: dict[str, dict[str, float]] = {"d_prime": {}, "error": {}}
        if self.d_prime:
            request = parameter_request(setup, dict(evidence.deltas))
            bits = discriminate(setup, experiment, request, evidence.workers)
            for name in self.d_prime:
                d_prime = bits.parameter_figures(name, in_total)["d_prime"]
                found["d_prime"][name] = float(np.nan_to_num(d_prime))
        if self.error:
            spreads = joint_picture(setup, experiment, evidence.workers).spreads
            found["error"] = {k: spreads[k].share * spreads[k].prior_deviation for k in self.error}
        return found

    def missed(self, problems: Problems) -> list[str]:
        found = self.reached(problems)
        weak = [k for k, wanted in self.d_prime.items() if found["d_prime"][k] < wanted]
        wide = [k for k, wanted in self.error.items() if found["error"][k] > wanted]
        return [
            *(
                f"d' of {k} reaches {found['d_prime'][k]:.3g}, not {self.d_prime[k]:g}"
                for k in weak
            ),
            *(
                f"the error of {k} falls to {found['error'][k]:.3g}, not {self.error[k]:g}"
                for k in wide
            ),
        ]


def fewest(
    selector: Selector, required: Sequence[int], missed: Callable[[Indices], list[str]]
) -> list[int]:
    """Doubles the greedy set until it meets the target, bisects, then tries exchange on fewer."""
    count, least = len(selector.problems), max(len(required), 1)
    selector.start_from(required)
    too_few, enough = least - 1, least
    while True:
        selector.grow(enough)
        if not (faults := missed(np.sort(selector.chosen))):
            break
        if enough == count:
            # Some problems lower d', so the best set may not be the whole.
            too_few, enough = least - 1, _best_length(selector, least)
            if enough < count and not (faults := missed(np.sort(selector.chosen[:enough]))):
                break
            raise InputError(
                f"The target is out of reach: with {'all' if enough == count else 'the best'} "
                f"{enough:,} problems, {' and '.join(faults)}. Ask for less, or design a set."
            )
        too_few, enough = enough, min(max(2 * enough, 4), count)
    order = list(selector.chosen)
    while enough - too_few > 1:
        middle = (enough + too_few) // 2
        too_few, enough = (middle, enough) if missed(np.sort(order[:middle])) else (too_few, middle)
    best = order[:enough]
    for size in range(enough - 1, max(enough - 1 - MOST_TRIMS, least - 1), -1):
        selector.start_from(order[:size])
        selector.exchange(len(required))
        if missed(np.sort(selector.chosen)):
            break
        best = list(selector.chosen)
    return best


def _best_length(selector: Selector, least: int) -> int:
    order, panel = selector.chosen, selector.panel
    lengths = np.unique(np.linspace(len(order), least, LENGTHS_TRIED).astype(int))[::-1]
    losses = [panel.loss(panel.totals(selector.features, order[:length])) for length in lengths]
    return int(lengths[np.argmin(losses)])


def _worst_ratio(bits: Floats, shares: Floats, losses: Floats) -> Floats:
    effects, spreads = -losses[: len(bits)].T, losses[len(bits) :].T
    ratios = np.concatenate(
        [np.sqrt(bits / np.maximum(effects, 1e-4 * bits)), spreads / shares], -1
    )
    worst = ratios.max(axis=-1, keepdims=True)
    return np.asarray(worst[..., 0] * ((ratios / worst) ** WORST).sum(axis=-1) ** (1 / WORST))
