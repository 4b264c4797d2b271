"""The sentences that any methods section needs, about the model and its priors; and references."""

import re
from collections.abc import Iterable, Mapping

from choicepower.interfaces.model import Model
from choicepower.modelling.population import PriorSummary
from choicepower.modelling.stakes import in_both_forms
from choicepower.output import text
from choicepower.output.record import RecordedSettings

EVERY = 99
REFERENCES = {
    "Broomell and Bhatia (2014)": "Broomell, S. B., & Bhatia, S. (2014). Parameter recovery for "
    "decision modeling using choice data. Decision, 1(4), 252-274. "
    "https://doi.org/10.1037/dec0000020",
    "Koo and Li (2016)": "Koo, T. K., & Li, M. Y. (2016). A guideline of selecting and reporting "
    "intraclass correlation coefficients for reliability research. Journal of Chiropractic "
    "Medicine, 15(2), 155-163.",
    "Huang and Wand (2013)": "Huang, A., & Wand, M. P. (2013). Simple marginally noninformative "
    "prior distributions for covariance matrices. Bayesian Analysis, 8, 439-452.",
    "Vehtari et al. (2021)": "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B., & Bürkner, "
    "P.-C. (2021). Rank-normalization, folding, and localization: An improved R-hat for assessing "
    "convergence of MCMC. Bayesian Analysis, 16(2), 667-718. https://doi.org/10.1214/20-BA1221",
}


def paragraphs(*each: Iterable[str]) -> str:
    return "\n\n".join(filter(None, (" ".join(filter(None, sentences)) for sentences in each)))


def listed(items: Iterable[str]) -> str:
    return text.listed(list(items), EVERY)


def model_name(model: Model) -> str:
    cited = "; ".join(model.references)
    return f"the model {model.name}" + f" ({cited})" * bool(cited)


def on_model(model: Model, settings: RecordedSettings, fixed: Mapping[str, float]) -> list[str]:
    meanings = [f"{x.name} ({x.meaning})" if x.meaning else x.name for x in model.parameters]
    if not (equations := model.equations) and settings.option:
        equations = f"Its options were {listed(f'{k} at {x}' for k, x in settings.option.items())}."
    paired = {x.name for x in in_both_forms(model.parameters)} - {x.name for x in model.parameters}
    counterparts = [x for x in settings.model_notes if x not in model.notes]
    return [
        equations,
        f"The parameters were {listed(meanings)}.",
        f"We held {listed(f'{name} at {x:g}' for name, x in fixed.items())}." * bool(fixed),
        *(f"Here {x}" if x.partition(" ")[0] in paired else x for x in counterparts),
    ]


def distributions(priors: Mapping[str, str], summaries: Mapping[str, PriorSummary]) -> str:
    """As in "alpha was uniform from 0 to 1"."""

    def one(name: str, summary: PriorSummary) -> str:
        family = re.split(r"\(", priors[name])[0].removeprefix("scipy.stats.")
        if family.endswith("uniform"):
            return "{} was {} from {:.3g} to {:.3g}".format(name, family, *summary.range)
        sort = f"was {family}" if family.endswith("normal") else f"followed a {family} distribution"
        sort = "was drawn from a table" if family == "table" else sort
        ends = text.span(summary.central)
        return f"{name} {sort} with a median of {summary.median:.3g} and 95% of values from {ends}"

    return "; ".join(one(name, x) for name, x in summaries.items() if name in priors)


def on_software(settings: RecordedSettings) -> str:
    return f"We used choicepower {settings.versions.get('choicepower')}, with seed {settings.seed}."


def references(methods: str, model: Model, what: str, credit: str) -> list[str]:
    cited = [entry for citation, entry in REFERENCES.items() if citation in methods]
    return [
        *sorted([*cited, *model.references.values()]),
        *[f"The {what}: {credit}."] * bool(credit),
    ]
