"""The methods section for a fit."""

from collections.abc import Iterator

from choicepower.fitting.posterior.predictive import PredictiveCheck
from choicepower.fitting.regression.tables import ON_SCALE
from choicepower.fitting.result import Fit
from choicepower.numerics.hierarchical.population import FREEDOM
from choicepower.numerics.hierarchical.sampling import WARM_UP
from choicepower.output import text
from choicepower.reporting.prose import (
    distributions,
    listed,
    model_name,
    on_model,
    on_software,
    paragraphs,
)


def estimator_in_words(name: str) -> str:
    usual = {"bayes": "the posterior mean", "mle": "maximum likelihood"}
    return usual.get(name, f"the estimator {name}")


def fitting_methods(fit: Fit, check: PredictiveCheck) -> str:
    settings = fit.settings
    model = [
        f"We analysed {text.counted(fit.choices, 'answer')} from {fit._sample} with "
        f"{model_name(fit._model)}.",
        f"Another {fit.missed:,} were missing." * bool(fit.missed),
        *on_model(fit._model, settings, fit._posterior.fits.setup.fixed),
    ]
    source = f"The priors came from a population that was {settings.population}."
    bounds = listed(f"{text.span(ends)} for {name}" for name, ends in fit.method.bounds.items())
    estimation = [
        *(_hierarchical(fit) if fit.variation else _separate(fit)),
        source.replace("and is widened here", "and widened") * bool(settings.population),
        f"Parameters were bounded, from {bounds}.",
    ]
    checking = [
        *_on_sampling(fit),
        f"We report {100 * fit.method.level:g}% intervals.",
        f"As a check, we simulated the study {check.replications} times from the posterior.",
        "Each trial was simulated from the real trials before it." * check._sequential,
        check.verdict.replace(" lies ", " lay "),
        on_software(settings),
    ]
    return paragraphs(model, estimation, checking)


def _separate(fit: Fit) -> Iterator[str]:
    method = fit.method
    whose = f"each {fit._noun}'s" if fit.by else "one set of"
    yield f"We estimated {whose} parameters by {estimator_in_words(method.estimator)}."
    if method.prior:
        yield f"Under the prior, {distributions(method.prior, method.prior_summary)}."
    if fit._posterior.fits.found.jackknife is not None:
        yield "Standard errors came from a jackknife that left out one person at a time."


def _hierarchical(fit: Fit) -> Iterator[str]:
    priors, design = fit.method.hyperpriors, fit._posterior.design
    within = any(x.within_people for x in fit.variation.values())
    scales = listed(ON_SCALE[x.scale].format(name) for name, x in priors.items())
    index = "ij" if within else "i"
    terms = f" + B x_{index}" * bool(fit.effects)
    model = f"theta_{index} = mu{terms} + u_i{' + v_ij' * within}"
    deviations = "u_i and v_ij were each" if within else "u_i was"
    yield (
        "All participants were fitted together, in a hierarchical Bayesian model. The vector of "
        f"{scales} for person i{' in condition j' * within} was {model}, where {deviations} "
        "multivariate normal with a mean of 0."
    )
    if any(x.scale == "logit" for x in priors.values()):
        yield "A logit is that of the parameter's place between its bounds."
    if design and fit.effects:
        meanings = listed(
            f"{x.name.partition('[')[0]} ({x.meaning.partition(', where')[0]})"
            if x.is_contrast and x.is_simple
            else x.name
            if x.is_simple
            else f"the product {x.name}"
            for x in design.terms
        )
        affected = listed(fit.effects)
        yield f"The centred predictors x_{index}, which acted on {affected}, were {meanings}."
        yield (
            "Each effect, between two groups or over two standard deviations of a number, had a "
            "normal prior about 0, with a standard deviation of "
            f"{listed(f'{priors[k].effect_sd:.2g} for {k}' for k in fit.effects)}."
        )
    centres = listed(f"{x.median:.3g} for {k} ({x.median_sd:.2g})" for k, x in priors.items())
    yield (
        f"The prior of mu was normal, centred where the parameters were {centres}, with the "
        "standard deviations in brackets."
    )
    yield (
        f"Covariances had the prior of Huang and Wand (2013), with {FREEDOM} degrees of freedom "
        f"and scales of {listed(f'{x.spread:.2g}' for x in priors.values())}."
    )
    if within:
        yield "Test-retest reliability was var(u) / (var(u) + var(v))."


def _on_sampling(fit: Fit) -> Iterator[str]:
    if own := fit.diagnostics:
        yield (
            f"We ran {own.chains} Markov chains for {own.steps:,} steps each, after {WARM_UP} "
            "steps of warm-up from a normal approximation. They combined Gibbs, "
            "Metropolis-Hastings and Hamiltonian moves. The largest rank-normalised R-hat was "
            f"{own.max_r_hat:.3f}, and the least bulk or tail effective sample size was "
            f"{own.min_ess:,.0f}, so the chains "
            f"{'met' if own.converged else 'did not meet'} the criteria of Vehtari et al. (2021)."
        )
