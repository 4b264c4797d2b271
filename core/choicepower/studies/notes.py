"""What a reader must know before quoting a result."""

from collections.abc import Iterator, Mapping

from choicepower.inputs.choices import Choices
from choicepower.inputs.search import Search
from choicepower.inputs.setup import Setup
from choicepower.inputs.truths import Truths
from choicepower.interfaces.problems import Problems
from choicepower.measures.discrimination import TOLERANCE, Discrimination
from choicepower.measures.joint import JointPicture
from choicepower.results.parameters import ScreenedParameter
from choicepower.results.text import counted, listed

FEW_PROBLEMS = 10
ACROSS_PEOPLE = (
    "One set of parameters describes several people together, not any one of them. Its errors and "
    "intervals allow for the differences between those people."
)
PEOPLE_UNKNOWN = (
    "The data do not say who gave which answer, so the intervals take all answers as one "
    "person's. If there is a column for that, name it with --map participant=COLUMN."
)


def on_log(data: Choices) -> Iterator[str]:
    if data.log and (count := int(data.with_unsampled().sum())):
        yield (
            f"In {count:,} of {counted(len(data.problem), 'sequence')} an option was never "
            f"sampled. It counts as a sure {data.log.samples.unsampled:g}; --unsampled sets that."
        )


def on_bounds(search: Search, truths: Truths) -> Iterator[str]:
    for name, each in search.box.ranges.items():
        values = truths.vectors[name]
        if outside := ((values < each.low) | (values > each.high)).mean():
            yield f"{outside:.1%} of the true {name} lie outside its bounds, beyond any estimate."


def unit_advice(largest_outcome: float) -> str:
    return f"Check that it suits outcomes of up to {largest_outcome:g}."


def on_units(setup: Setup, outcomes: str) -> Iterator[str]:
    for name, parameter in setup.parameters.items():
        if parameter.depends_on_unit:
            yield (
                f"The prior of {name} depends on the outcomes' unit: the same amounts in cents "
                f"and in dollars give different results. {outcomes}"
            )


def on_priors(setup: Setup, outcomes: str) -> Iterator[str]:
    yield from on_units(setup, outcomes)
    if dependent := setup.true.dependent or setup.alternative.dependent:
        yield (
            f"{listed(dependent)} are drawn together. MPD compares whole draws, but UPD, PRD and "
            "d' change one parameter while holding the others, which makes pairs that the prior "
            "lacks: they measure the parameter's own effect on the answers. The spread also "
            "counts what the other parameters reveal about it."
        )


def on_screen(
    setup: Setup,
    problems: Problems,
    parameters: Mapping[str, ScreenedParameter],
    found: Discrimination,
    joint: JointPicture,
) -> Iterator[str]:
    yield from on_priors(setup, unit_advice(problems.largest_outcome))
    if setup.sampling.sampler and setup.sampling.cohort == 1 and len(problems) <= FEW_PROBLEMS:
        yield (
            f"These figures are for one person's {counted(len(problems), 'choice')}. If the study "
            "pools its people for one estimate, give their number with --cohort."
        )
    if repeats := problems.count_repeats():
        yield (
            f"The set has {counted(repeats, 'repeat')} of an earlier problem. All figures take "
            "each answer as independent, which fails if people remember what they chose."
        )
    for name, each in parameters.items():
        if each.d_prime_reason:
            yield f"d' of {name} is undefined because {each.d_prime_reason}."
    if joint.spread_method == "normal approximation":
        yield (
            "The answers are too informative for the simulation to trace each posterior, so the "
            "spreads come from a normal approximation, which tends to overstate them."
        )
    if (error := found.relative_error()) > TOLERANCE:
        yield (
            f"The least precise total has a numerical error of {error:.1%}. Each step up from "
            f"resolution {found.resolution} takes four times as long and about halves it."
        )
