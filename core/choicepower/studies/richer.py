"""When a model's richer form deserves to be shown beside it."""

from choicepower.inputs.setup import Setup, make_setup
from choicepower.interfaces.model import Model

CLEARLY = 0.01
"""The p-value of a likelihood ratio below which the richer form is clearly better."""


def setup_for(model: Model, like: Setup) -> Setup:
    """Another model, with the same values fixed."""
    names = {each.name for each in model.parameters} & like.parameters.keys() - set(like.free)
    fixed = {name: like.true.support(name)[0] for name in names}
    return make_setup(model, fix=fixed, floor=0, seed=like.seed, jobs=like.jobs)


def added_parameters(richer: Setup, plain: Setup) -> str:
    return " and ".join(name for name in richer.parameters if name not in plain.parameters)


def added_places(richer: Setup, plain: Setup) -> list[int]:
    return [k for k, name in enumerate(richer.free) if name not in plain.parameters]


def shortcomings(
    plain: tuple[float, int],
    richer: tuple[float, int],
    chance: float,
    added: str,
    design_effect: float,
) -> list[str]:
    """Each fit is its log-likelihood and its number of free parameters."""
    from scipy.special import chdtrc  # Slow to import, and most models have no richer form.

    gain, more = richer[0] - plain[0], richer[1] - plain[1]
    found = []
    if plain[0] - plain[1] <= chance:
        found.append(f"is no better than chance by AIC ({plain[0]:.1f} against {chance:.1f})")
    if more > 0 and chdtrc(more, 2 * max(gain, 0) / design_effect) < CLEARLY:
        found.append(f"clearly improves with {added} ({plain[0]:.1f} to {richer[0]:.1f})")
    return found


def advice(plain: Setup, added: str) -> str:
    return (
        f"Without {added}, the fit of {plain.model.name} can depend on the outcomes' unit, so the "
        "form with it is shown as well."
    )
