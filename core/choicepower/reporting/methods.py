"""The methods paragraph of a report, and what it cites."""

from collections.abc import Iterable, Mapping

from choicepower.designing.result import Pruning
from choicepower.output import text
from choicepower.recovery.result import Recovery
from choicepower.screening.parameters import GOOD
from choicepower.screening.result import Screening

BROOMELL_BHATIA = (
    "Broomell, S. B., & Bhatia, S. (2014). Parameter recovery for decision modeling using choice "
    "data. Decision, 1(4), 252-274. https://doi.org/10.1037/dec0000020"
)
KOO_LI = (
    "Koo, T. K., & Li, M. Y. (2016). A guideline of selecting and reporting intraclass correlation "
    "coefficients for reliability research. Journal of Chiropractic Medicine, 15(2), 155-163."
)


def methods_paragraph(
    screening: Screening, recovery: Recovery, pruning: Pruning, cited: Iterable[str]
) -> str:
    settings, well = screening.settings, GOOD
    about = "; ".join(filter(None, [*cited, settings.form]))
    changed = settings.changed_priors
    priors, alternatives = (
        text.listed([f"{k} {x}" for k, x in each.items()], 99) for each in (settings.prior, changed)
    )
    shifts = text.listed([f"{x.delta:.4g} in {k}" for k, x in screening.parameters.items()], 99)
    verdicts: dict[str, list[str]] = {}
    for name, each in screening.parameters.items():
        verdicts.setdefault(each.verdict, []).append(name)
    judged = "; ".join(f"{text.listed(x, 99)} {k}" for k, x in verdicts.items() if k != "fixed")
    sentences = [
        f"We assessed how well {text.counted(screening.problems, 'decision problem')} recover the "
        f"parameters of the model {settings.model}{f' ({about})' * bool(about)}, using choicepower "
        f"{settings.versions.get('choicepower')} with seed {settings.seed}.",
        f"Outcomes were multiplied by {screening.scale:g}." * (screening.scale != 1),
        f"The population was {settings.population}." * bool(settings.population),
        f"The priors were {priors}"
        + f", and for the alternative person {alternatives}" * bool(changed)
        + ".",
        *settings.model_notes,
        f"Each option was sampled, with {settings.samples} draws ({settings.sampler})."
        * bool(settings.samples),
        f"Answers were pooled over {settings.cohort:,} people." * (settings.cohort > 1),
        "Following Broomell and Bhatia (2014), we computed multivariate and univariate parameter "
        f"discrimination (MPD, UPD), and the effect size d' for shifts of {shifts}, by numerical "
        f"integration ({screening.method})"
        + f", with choice probabilities held at or above {settings.floor:g}"
        * bool(screening.floor_share)
        + ".",
        "A parameter's reliability, the share of its variance between people that the posterior "
        f"mean recovers, was found by {screening.spread_method}.",
        f"Following Koo and Li (2016), it counts as recovered well from {well.reliability:g}, if "
        "it is not confounded.",
        f"By this rule, the set recovers {judged}.",
        f"We then simulated {recovery.fits:,} data sets from the priors, and fitted each with the "
        f"estimator {recovery.method.estimator}, as in the planned analysis.",
        "Greedy selection with exchange, on the expected posterior precision, gave a subset of "
        f"{pruning.problems:,} that keeps {pruning.share:.0%} of the whole set's precision.",
    ]
    return " ".join(filter(None, sentences))


def references(screening: Screening, of_model: Mapping[str, str]) -> list[str]:
    return [
        BROOMELL_BHATIA,
        KOO_LI,
        *of_model.values(),
        *[f"The problems: {screening.credit}."] * bool(screening.credit),
    ]
