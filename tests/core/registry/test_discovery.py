import re
import sys
from importlib.metadata import distributions, entry_points
from pathlib import Path

import pytest

import choicepower as cp
from choicepower.registry.discovery import Registry, installed

ESTIMATOR = """
import choicepower as cp

class Mine(cp.Estimator):
    name = "mine"

@cp.hookimpl
def choicepower_estimators():
    return [Mine]
"""
MODEL = ESTIMATOR.replace("Estimator", "Model").replace("estimators", "models")


@pytest.fixture
def registry_with(tmp_path, monkeypatch):
    """The built-ins, after one installed package for each given module text."""

    def build(**sources):
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(source)
            info = tmp_path / f"{name}-1.2.dist-info"
            info.mkdir()
            (info / "METADATA").write_text(f"Name: {name}\nVersion: 1.2\n")
            (info / "entry_points.txt").write_text(f"[choicepower]\ncpt = {name}\n")
            monkeypatch.delitem(sys.modules, name, raising=False)
        built_in = entry_points(group="choicepower")
        monkeypatch.syspath_prepend(tmp_path)
        points = [p for found in distributions(path=[str(tmp_path)]) for p in found.entry_points]
        return Registry([*points, *built_in])

    return build


def test_the_built_ins_all_load():
    assert installed().failures == []
    assert installed().priors.names() == [
        "uniform",
        "log-uniform",
        "fixed",
        "normal",
        "log-normal",
        "scipy",
        "draws",
    ]


def test_a_strangers_plugin_loads_even_under_a_used_entry_point_name(registry_with):
    registry = registry_with(stranger=ESTIMATOR)
    assert registry.estimators.names() == ["mine", *installed().estimators.names()]
    assert registry.models.names() == installed().models.names()
    assert registry.packages["stranger"] == "1.2"


@pytest.mark.parametrize(
    "source",
    [
        "import no_such_module",
        MODEL.replace("choicepower_models", "choicepower_modles"),
        MODEL.replace("choicepower_models()", "choicepower_models(config)"),
        MODEL.replace("[Mine]", "[Mine, object]"),
        "raise SystemExit(3)",
    ],
    ids=["import", "misspelt hook", "hook with an argument", "wrong class", "exit"],
)
def test_a_broken_plugin_is_reported_and_stops_nothing(registry_with, source):
    registry = registry_with(broken=source)
    assert registry.models.get("cpt").name == "cpt"
    with pytest.raises(cp.InputError, match="A plugin failed to load: cpt from broken"):
        registry.models.get("mine")


def test_a_name_clash_names_both_packages(registry_with):
    registry = registry_with(rival=MODEL.replace('"mine"', '"cpt"'))
    with pytest.raises(cp.PluginError, match="rival and choicepower both register the model 'cpt'"):
        registry.models.get("cpt")


def test_the_listing_has_packages_versions_failures_and_clashes(registry_with, monkeypatch):
    registry = registry_with(rival=MODEL.replace('"mine"', '"eu"'), broken="1 / 0")
    monkeypatch.setattr("choicepower.checks.installation.installed", lambda: registry)
    listing = cp.plugins()
    assert listing.to_frame().query("clashes")[["name", "package"]].values.tolist() == [
        ["eu", "rival"],
        ["eu", "choicepower"],
    ]
    (failure,) = listing.to_dict()["failures"]
    assert (failure["package"], failure["version"]) == ("broken", "1.2")
    assert re.search(r"ZeroDivisionError.*line 1 of .*broken.py", failure["cause"])
    assert "rival 1.2" in repr(listing) and "both register the model 'eu'" in repr(listing)


def test_the_core_names_no_model_but_the_two_defaults():
    source = "".join(file.read_text("utf-8") for file in Path(cp.__file__).parent.rglob("*.py"))
    code = re.sub(r"(?m)^ *(>>>|\.\.\.) .*\n( *[^>\s].*\n)?", "", source)  # Examples may name any.
    assert [name for name in installed().models.names() if f'"{name}"' in code] == ["cpt", "ibl"]
