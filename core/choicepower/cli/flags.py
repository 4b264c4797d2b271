"""The flags that commands share. Each is the library's keyword argument of the same name."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from typer import Argument, Option

from choicepower.cli import parsing
from choicepower.execution.files import PLOT_SUFFIXES, TABLE_SUFFIXES, checked_path

OUTPUT = "Output"
SET_HELP = "A file of problems, or a name from `choicepower sets`."
Texts = list[str] | None


class Flag(NamedTuple):
    """`parse` takes the flag as typed, for its messages, and the value."""

    type: Any
    help: str
    metavar: str | None = None
    default: Any = None
    parse: Callable[[str, Any], Any] = lambda _, value: value


MODEL = {
    "model": Flag(
        str, "One from `choicepower plugins`, or your own as FILE.py:NAME.", "NAME", "cpt"
    ),
    "option": Flag(
        Texts,
        "The model's form, such as weighting=tversky-kahneman.",
        "KEY=VALUE",
        parse=parsing.pairs,
    ),
    "prior": Flag(
        Texts,
        "A range, a scipy.stats call such as 'alpha=beta(2,2)', or a file of joint draws.",
        "NAME=LOW:HIGH",
        parse=parsing.priors,
    ),
    "alt_prior": Flag(
        Texts,
        "The alternative person's prior, where it differs.",
        "NAME=LOW:HIGH",
        parse=parsing.priors,
    ),
    "fix": Flag(Texts, "Hold a parameter at one value.", "NAME=VALUE", parse=parsing.numbers),
    "delta": Flag(Texts, "The shift behind a parameter's d'.", "NAME=VALUE", parse=parsing.numbers),
    "scale": Flag(str, "Multiply every outcome, by 1/40 say.", "X", "1", parsing.number),
}
CRITERION = {
    "criterion": Flag(
        str | None,
        "error (the default), spread, information, d-optimal, a-optimal, interaction, mpd, upd, "
        "effect, models (the default with --rival), or a plugin's.",
        "NAME",
    ),
    "weight": Flag(
        Texts, "How much a parameter counts; by default 1.", "NAME=VALUE", parse=parsing.numbers
    ),
    "require": Flag(Texts, "Problems that must stay.", "ID,...", parse=parsing.listed),
    "balance": Flag(
        Texts,
        "Also suit this model and these priors: 'cpt:weighting=linear; lambda=0.5:3'.",
        "MODEL; PRIOR...",
        parse=parsing.rivals,
    ),
    "rival": Flag(
        Texts,
        "Tell the model from this one, written like --balance.",
        "MODEL; PRIOR...",
        parse=parsing.rivals,
    ),
}
TRUTHS = {
    "people": Flag(int | None, "True vectors to draw from the prior.", "N"),
    "grid": Flag(
        Texts, "A factorial grid: alpha=0.3,0.6,0.9.", "NAME=VALUES", parse=parsing.sweeps
    ),
    "truths": Flag(str | None, "A file with a column per parameter.", "FILE"),
    "repeats": Flag(int, "People for each true vector.", "N", 1),
}
ESTIMATION = {
    "by": Flag(
        Texts, "One fit for each value of these columns.", "COLUMN,...", parse=parsing.listed
    ),
    "pooled": Flag(bool, "One fit for everyone together.", default=False),
    "estimator": Flag(
        str,
        "mle, nelder-mead, genetic, bayes, hierarchical, brier, percent-correct, or a plugin's.",
        "NAME",
        "mle",
    ),
    "bounds": Flag(Texts, "Limits of an estimate.", "NAME=LOW:HIGH", parse=parsing.pairs),
    "level": Flag(float, "The intervals' coverage.", "X", 0.9),
    "folds": Flag(int, "For cross-validated accuracy; 0 skips it.", "N", 5),
}
EXPERIENCE = {
    "samples": Flag(
        str | None, "People sample each option this often: 5, 3:12, 3,5,10 or 'poisson(8)'.", "K"
    ),
    "sampler": Flag(
        str | None,
        "piecewise, comprehensive or (the default) switching:rate=0.5. "
        "Each takes the options first and rounding.",
        "NAME",
    ),
    "cohort": Flag(
        int, "Pool this many people, who share their parameters and each answer the set.", "N", 1
    ),
    "unsampled": Flag(
        float, "In a sampling log, the value of an option that was never sampled.", "X", 0.0
    ),
}
NUMERICS = {
    "floor": Flag(
        float, "The least choice probability; 0 gives the paper's equations as printed.", "X", 0.001
    ),
    "resolution": Flag(
        int | None,
        "1 to 5; each step takes four times the work. By default it rises until precise.",
        "N",
    ),
    "seed": Flag(int, "Fixes every random number.", "N", 0),
    "jobs": Flag(int | None, "Cores to use; by default all.", "N"),
    "scheduler": Flag(str | None, "Run on a Dask cluster.", "ADDRESS"),
    "checkpoint": Flag(Path | None, "Keep finished work here, and go on from it.", "FILE"),
}
READING = {
    "map": Flag(Texts, "Our columns from yours: a_x1=win,a_p1=p,b_x1=size*sign.", "OURS=THEIRS"),
    "where": Flag(Texts, "Keep rows: wave=1|2, age>17, id!=@dropped.csv.", "CONDITION"),
    "codes": Flag(Texts, "What a choice's codes mean: 1=A,0=B.", "CODE=LETTER"),
    "sheet": Flag(str | None, "Of a workbook; by default the first that is not hidden.", "NAME"),
    "header": Flag(Texts, "For files without one.", "NAME,..."),
    "losses": Flag(Literal["magnitudes", "signed"] | None, "What positive losses are."),
    "distinct": Flag(bool, "Take every distinct problem as one set.", default=False),
    "ignore": Flag(Texts, "Columns that play no part, whatever their names.", "COLUMN,..."),
    "swapped": Flag(str | None, "In the column of sides: option B was on the left.", "VALUE"),
    "delimiter": Flag(str | None, "What separates cells: a mark, tab or space.", "MARK"),
    "decimal": Flag(Literal[".", ","] | None, "The decimal mark."),
}
"""These are the arguments of `Data`."""

PANELS = {
    "Criterion": CRITERION,
    "True parameters": TRUTHS,
    "Model and priors": MODEL,
    "Estimation": ESTIMATION,
    "Experience": EXPERIENCE,
    "Numerics": NUMERICS,
    "Reading files": READING,
}

SAMPLING = ("samples", "sampler", "cohort")
MODELLING = ("model", "option", "prior", "fix", "scale", *SAMPLING, "seed", "jobs")
DISCRIMINATING = ("alt_prior", "delta", "floor", "resolution")
LONG = ("scheduler", "checkpoint")


def output_file(help: str, suffixes: tuple[str, ...]) -> Any:
    def checked(path: Path | None) -> Path | None:
        return path and checked_path(path, suffixes)

    return Option(help=help, metavar="FILE", rich_help_panel=OUTPUT, callback=checked)


def table_file(what: str) -> Any:
    return output_file(f"Save {what} as .csv or .tex.", TABLE_SUFFIXES)


def plot_file(what: str) -> Any:
    return output_file(f"Save {what} as .png, .svg or .pdf.", PLOT_SUFFIXES)


def output_folder(help: str) -> Any:
    return Option(help=help, metavar="FOLDER", rich_help_panel=OUTPUT)


Set = Annotated[str, Argument(metavar="SET", help=SET_HELP)]
Choices = Annotated[
    list[str], Argument(metavar="CHOICES...", help="Files of choices, or a set that has them.")
]
KindsModel = Annotated[
    str | None, Option(metavar="FILE.py:NAME", help="If it brings its own kind of problem.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.", rich_help_panel=OUTPUT)]
Plot = Annotated[Path | None, plot_file("the plot")]
