"""A paper's results, computed and set beside the printed ones."""

from collections.abc import Mapping

from immutabledict import immutabledict

from choicepower.interfaces.reproduction import Reproduction
from choicepower.registry.discovery import installed
from choicepower.registry.options import options_of
from choicepower.results.base import versions
from choicepower.results.reproduced import Reproduced


def reproduce(
    paper: str | Reproduction | type[Reproduction],
    *,
    option: Mapping[str, object] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
) -> Reproduced:
    """Reproduce a registered paper, such as `"broomell-bhatia"`. `option` is the paper's own."""
    reproduction = installed().reproductions.create(paper, option)
    findings = reproduction.run(seed=seed, jobs=jobs, progress=progress)
    return Reproduced(
        paper=reproduction.name,
        citation=reproduction.citation,
        notes=findings.notes,
        settings=immutabledict(
            option=immutabledict(options_of(reproduction)), seed=seed, versions=versions()
        ),
        _findings=findings,
    )
