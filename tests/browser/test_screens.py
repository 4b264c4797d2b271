"""Every kind of problem fits on a phone and a desktop, and can be answered there.

Set CHOICEPOWER_SCREENS to a folder to keep a picture of each.
"""

import os
from pathlib import Path

import pandas as pd
import pandera.pandas as pa
import pytest
from playwright.sync_api import expect

import choicepower as cp
from support.participant import next_problem, take, take_and_download

DEVICES = {
    "phone": {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True},
    "desktop": {"viewport": {"width": 1280, "height": 720}},
}
MARKUP = "<script>window.ran=1</script><img src=x onerror=window.ran=1>"


def own_model(*columns, amounts=()):
    schema = pa.DataFrameSchema({x: pa.Column(float) for x in columns})

    class Own(cp.Model):
        name, kind = "own", cp.column_kind(schema, amounts=amounts)
        parameters = (cp.Parameter("bias", (-1, 1)),)

        def predict(self, prepared, parameters):
            return parameters["bias"] + 0 * prepared[columns[-1]]

    return Own


TASKS = pd.DataFrame(
    {"a_pay": [12.5], "a_key_presses": 150, "b_pay": 3, "b_key_presses": 10, "minutes": 2}
)
SAMPLES = pd.DataFrame(
    {"problem": 1, "trial": [1, 2, 3], "option": list("ABA"), "outcome": [4, 3, 0]}
)
MANY = {f"a_{x}{k}": v for k in range(1, 6) for x, v in (("x", 12500 * (3 - k)), ("p", 0.2))}
KINDS = {
    "gambles": ("random-mixed:size=1", {}),
    "five-outcomes": (pd.DataFrame([MANY | {"b_x1": 1000, "b_p1": 1}]), {}),
    "three-options": ("random-gains:size=1,options=3", {"model": "eu"}),
    "delays": ("random-delays:size=1", {"model": "hyperbolic:delay_unit=weeks"}),
    "social": (
        pd.DataFrame(
            [{"a_self": 940, "a_other": 150, "b_self": 800, "b_other": 510, "after_kind": 1}]
        ),
        {"currency": "points"},
    ),
    "ambiguity": (
        pd.DataFrame(
            {"a_amount": [65], "a_probability": 0.5, "a_ambiguity": 0.75}
            | {"b_amount": 5, "b_probability": 0.5, "b_ambiguity": 0}
        ),
        {"model": "levy"},
    ),
    "samples": (SAMPLES, {"model": "ibl"}),
    "own": (TASKS, {"model": own_model(*TASKS, amounts=["pay"])}),
    "own-without-options": (
        pd.DataFrame({"offer": [3], "pie": 10}),
        {"model": own_model("offer", "pie")},
    ),
    "equivalent": ("random-gains:size=1,options=1", {}),
}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", KINDS)
def test_it_fits_and_can_be_answered(exported, visit, tmp_path, kind, device):
    problems, settings = KINDS[kind]
    address = exported(
        problems, {"SampleMs: 1000": "SampleMs: 300"}, **{"currency": "£"} | settings
    )
    page = visit(f"{address}?participant=ann", **DEVICES[device])
    cards = next_problem(page)
    if folder := os.environ.get("CHOICEPOWER_SCREENS"):
        page.screenshot(path=Path(folder, f"{device}-{kind}.png"))
    assert len({x.bounding_box()["width"] for x in page.locator(".option").all()}) == 1
    if kind == "ambiguity":
        widths = page.locator(".unknown").evaluate_all("(all) => all.map((x) => x.style.width)")
        assert sorted(widths) == ["0%", "0%", "75%", "75%"]
    size = DEVICES[device]["viewport"]
    for card in page.locator(".option").all():
        box = card.bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= size["width"]
        assert box["y"] + box["height"] <= size["height"]
        assert card.evaluate("(x) => x.scrollWidth <= x.clientWidth")
    with page.expect_download() as saved:
        if kind == "equivalent":
            page.get_by_role("spinbutton").fill("1.125")
            page.keyboard.press("Enter")
        else:
            last = page.locator(".option").last
            last.tap() if device == "phone" else last.click()
    saved.value.save_as(tmp_path / "ann.csv")
    row = cp.convert(tmp_path / "ann.csv", model=settings.get("model")).to_frame().iloc[-1]
    if kind == "equivalent":
        assert row["answer"] == 1.125
    else:
        assert row["choice"] == row["shown_order"][len(cards) - 1]
        assert row["input_device"] == {"phone": "touch", "desktop": "mouse"}[device]


def test_labels_stay_text(exported, visit, tmp_path):
    label = f'=1+1,"{MARKUP}"\n</script>'
    problems = (
        cp.datasets.load("holt-laury-2002").to_frame()[:1].assign(problem=label, **{MARKUP: label})
    )
    edits = {"Which do you prefer?": MARKUP, "In this study": MARKUP, '"Progress"': f'"{MARKUP}"'}
    page = visit(exported(problems, edits, currency=MARKUP, bonus=True))
    page.get_by_role("textbox").fill(f"=2,{MARKUP}")
    page.keyboard.press("Enter")
    expect(page.locator(".message")).to_contain_text(MARKUP)
    ((cards, _),) = take_and_download(page, lambda _: 0, tmp_path / "answers")
    assert cards[0]["rows"][0].startswith(MARKUP)
    expect(page.locator(".message")).to_contain_text(MARKUP)
    expect(page.locator("#jspsych-progressbar-container")).to_contain_text(MARKUP)
    assert page.evaluate("window.ran") is None and not page.locator("img").count()
    row = cp.convert(tmp_path / "answers").to_frame().iloc[0]
    assert (row["participant"], row["problem"], row[MARKUP]) == (f"=2,{MARKUP}", label, label)
    assert (
        not pd.read_csv(*(tmp_path / "answers").iterdir())
        .astype(str)
        .stack()
        .str.startswith("=")
        .any()
    )


def test_time_runs_out(exported, visit, tmp_path):
    page = visit(exported("random-mixed:size=2", time_limit=2, bonus=True) + "?participant=a")
    next_problem(page)
    expect(page.get_by_text("Too slow")).to_be_visible()
    page.keyboard.press("f")
    take_and_download(page, lambda _: 0, tmp_path / "answers")
    read = cp.convert(tmp_path / "answers")
    assert (read.rows, read.missed) == (2, 1) and read.to_frame()["choice"][0] == ""


def test_blocks_stay_together_and_a_held_key_answers_once(exported, visit, tmp_path):
    problems = cp.datasets.load("holt-laury-2002").to_frame().assign(block=["late", "early"] * 5)
    page = visit(exported(problems, catch=2) + "?participant=a")
    next_problem(page)
    for _ in range(4):
        page.keyboard.down("f")
    page.keyboard.up("f")
    assert len(take(page, lambda _: 1, trials=5)) == 5
    expect(page.get_by_text("finished part 1 of 2")).to_be_visible()
    assert page.locator("#jspsych-progressbar-inner").get_attribute("style") == "width: 50%;"
    take_and_download(page, lambda _: 1, tmp_path / "answers")
    read = cp.convert(tmp_path / "answers").to_frame()
    assert list(read["block"]) == ["late"] * 6 + ["early"] * 6
