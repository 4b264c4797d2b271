"""A learning task in the browser saves what the participant saw."""

import os
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import choicepower as cp
from support.participant import number

CHOICE = ".problem:not(.feedback) .option"


@pytest.mark.parametrize(
    "task", ["iowa:trials=14", "bandit:trials=12,block=4,options=3,forgone=true"]
)
def test_choices_and_outcomes_come_back(exported, visit, tmp_path, task):
    address = exported(task, {"feedbackMs: 1000": "feedbackMs: 400"}, currency="$", bonus=True)
    page = visit(f"{address}?participant=ann", viewport={"width": 360, "height": 640})
    rng, seen, count = np.random.default_rng(0), [], len(cp.resolve_problems(task, "tasks"))
    with page.expect_download(timeout=120_000) as saved:
        for trial in range(count):
            if trial == 6:
                page.reload()
            while page.locator(f"{CHOICE}, .message").first.evaluate(
                "(x) => x.matches('.message')"
            ):
                page.get_by_role("button", name="Continue").click()
            page.locator(CHOICE).nth(int(rng.integers(2))).click()
            expect(page.locator(".chosen")).to_be_visible()
            seen.append(page.locator(".chosen .amount").all_inner_texts())
            if trial == 0 and (folder := os.environ.get("CHOICEPOWER_SCREENS")):
                page.screenshot(path=Path(folder, f"task-{task[:4]}.png"))
    saved.value.save_as(tmp_path / "ann.csv")
    log = cp.convert(tmp_path / "ann.csv").to_frame().assign(symbol=[x for x, _ in seen])
    assert log["outcome"].tolist() == [number(amount) for _, amount in seen]
    assert (log.groupby(["block", "choice"])["symbol"].nunique() == 1).all()
    assert (log.groupby("symbol")["block"].nunique() == 1).all()
    if task.startswith("iowa"):
        cards = cp.resolve_problems(task, "tasks").arrays["outcomes"][..., 0]
        for deck, own in log.groupby("choice"):
            assert own["outcome"].tolist() == cards[: len(own), "ABCD".index(deck)].tolist()
    else:
        assert (log.filter(like="_forgone").notna().sum(axis=1) == 2).all()
    assert cp.fit(tmp_path / "ann.csv", "delta-rule", folds=0).choices == count
