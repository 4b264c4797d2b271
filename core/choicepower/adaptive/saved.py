"""The file of a saved adaptive session. All else follows from its settings and answers."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd
from pydantic import BaseModel, NonNegativeInt, ValidationError

from choicepower.data.problems import read_problems
from choicepower.data.source import Data
from choicepower.data.tables import refuse_if_many_bytes
from choicepower.errors import InputError
from choicepower.interfaces.model import ModelSource
from choicepower.interfaces.prior import JointPrior
from choicepower.interfaces.problems import KindSource, Problems
from choicepower.modelling.setup import Setup
from choicepower.output.files import atomically
from choicepower.registry.discovery import installed
from choicepower.registry.options import options_of

VERSION = 2
type Trial = tuple[NonNegativeInt, str | float | None]


class Arguments(BaseModel):
    criterion: str
    weight: dict[str, float]
    max_trials: int | None
    target_error: dict[str, float]
    points: int
    scale: float
    seed: int


class SavedSession(BaseModel):
    """A prior that cannot be written down is None. An answer is a row of the pool, and a letter, a
    number, or None for a timeout. `session` tells one participant's file from another's. Unless
    `installed`, the model was the user's own, whatever its name."""

    format: Literal["choicepower adaptive session"]
    version: int
    session: str
    model: str
    installed: bool = True
    option: dict[str, Any]
    joint_priors: list[dict[str, list[float]] | None]
    priors: dict[str, Any]
    described_priors: dict[str, str]
    arguments: Arguments
    kind: str
    problems: dict[str, list[Any]]
    answers: list[Trial]

    @classmethod
    def of(
        cls, session: str, setup: Setup, pool: Problems, arguments: Arguments, answers: list[Trial]
    ) -> Self:
        priors, table = setup.true.priors, pool.to_frame()
        joints = {id(prior): prior for prior in priors.values() if isinstance(prior, JointPrior)}
        return cls.model_validate(
            {
                "format": "choicepower adaptive session",
                "version": VERSION,
                "session": session,
                "model": setup.model.name,
                "installed": type(setup.form) in installed().models.unclashing(),
                "option": options_of(setup.form),
                "joint_priors": [prior.to_spec() for prior in joints.values()],
                "priors": {k: x.to_spec() for k, x in priors.items() if id(x) not in joints},
                "described_priors": setup.true.describe(),
                "arguments": arguments,
                "kind": pool.kind.name,
                "problems": table.astype(object).where(table.notna(), None).to_dict("list"),
                "answers": answers,
            }
        )

    def write(self, path: Path) -> None:
        with atomically(path) as unfinished:
            if path.exists() and path.stat().st_size:
                self._require_to_follow(path)
            unfinished.write_text(json.dumps(self.model_dump(), default=str), encoding="utf-8")

    def _require_to_follow(self, path: Path) -> None:
        try:
            earlier = self.read(path)
        except InputError:
            earlier = None
        if earlier is None:
            held = "something other than a saved session. Save under another name"
        elif earlier.session != self.session:
            held = "another session. Save under another name, or resume that one with Adaptive.load"
        elif earlier.answers != self.answers[: len(earlier.answers)]:
            held = (
                "answers that this copy of the session lacks. Load it, or save under another name"
            )
        else:
            return
        raise InputError(f"{path} is not replaced, since it holds {held}.")

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            refuse_if_many_bytes(str(path), path.stat().st_size)
            loaded = json.loads(content := path.read_bytes())
            version = loaded.get("version") if isinstance(loaded, dict) else None
            if isinstance(version, int) and version > VERSION:
                raise InputError(f"{path} was saved by a later choicepower. Upgrade to open it.")
            if version == 1:
                loaded["session"] = hashlib.sha256(content).hexdigest()
            return cls.model_validate(loaded)
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        except (ValueError, RecursionError) as error:
            cause = str(error)
        raise InputError(f"{path} is not a saved adaptive session ({cause}).")

    def pool(self, kind: KindSource) -> Problems:
        table = pd.DataFrame({k: pd.Series(x) for k, x in self.problems.items()})
        own = installed().problem_kinds.create(kind)
        others = [k for k in self.problems if k != "problem" and not own.owns_column(k)]
        return read_problems(Data(table, ignore=others), kind)

    def modelling(self, model: ModelSource | None, prior: object) -> dict[str, Any]:
        if model is None and not (self.installed and self.model in installed().models.names()):
            raise InputError(
                f"The session's model, {self.model}, is not installed. Pass it as model."
            )
        if prior is None and None in [*self.joint_priors, *self.priors.values()]:
            raise InputError("The session has a prior that could not be saved. Pass it as prior.")
        tables = [pd.DataFrame(table) for table in self.joint_priors if table]
        singles = {name: spec for name, spec in self.priors.items() if spec is not None}
        option = self.option if model is None else None
        return {"model": model or self.model, "option": option, "prior": [*tables, singles, prior]}

    def require_same(self, setup: Setup) -> None:
        own = json.loads(json.dumps(options_of(setup.form), default=str))
        same_form = all(own.get(key) == value for key, value in self.option.items())
        # A prior that was written down is the same, though it may now describe itself otherwise.
        same_priors = all(
            prior.describe() == self.described_priors.get(name)
            or (prior.to_spec() is not None and prior.to_spec() == self.priors.get(name))
            for name, prior in setup.true.priors.items()
        )
        if not (setup.model.name == self.model and same_form and same_priors):
            raise InputError(
                f"The session was run with {self.model} {self.option} under "
                f"{self.described_priors}. Resume it with the same model and prior."
            )
