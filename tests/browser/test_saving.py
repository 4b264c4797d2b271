"""No answer is lost, however it is saved."""

import io
import re
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect

import choicepower as cp
from support.participant import next_problem, take, take_and_download

SET, FINISHED = "holt-laury-2002", re.compile("answers are saved")
PACKAGE = Path(__file__).parent / "node_modules" / "jspsych"
JATOS = """window.jatos = {
  workerId: 7, urlQueryParameters: {PROLIFIC_PID: "via-jatos"}, submitted: [],
  onLoad: (start) => setTimeout(start, 20),
  submitResultData: async (text) => { jatos.submitted.push(text); },
  endStudyAndRedirect: (address) => { jatos.ended = address; },
};"""


def left(_):
    return 0


def test_a_reload_loses_no_answer_and_draws_no_new_bonus(exported, visit, tmp_path):
    page = visit(exported(SET, practice=2, bonus=True, currency="$"))
    page.get_by_role("textbox").fill(" 007 ")
    page.keyboard.press("Enter")
    take(page, left, trials=2 + 4)
    page.reload()
    expect(page.get_by_text("Welcome back")).to_be_visible()
    assert len(take_and_download(page, left, tmp_path / "answers")) == 6
    ending = page.locator(".message").inner_text()
    page.reload()
    expect(page.locator(".message")).to_have_text(ending, use_inner_text=True)
    with page.expect_download() as again:
        page.get_by_role("button", name="Download").click()
    again.value.save_as(tmp_path / "answers" / "copy (1).csv")
    read = cp.convert(tmp_path / "answers").to_frame()
    assert set(read["participant"]) == {"007"} and sorted(map(int, read["problem"])) == [
        *range(1, 11)
    ]
    assert (read["choice"] == read["shown_order"].str[0]).all()
    (drawn,) = read[read["bonus_paid"] != ""].to_dict("records")
    assert f"Decision {drawn['trial_order']} " in ending and drawn["bonus_paid"] in ending
    assert float(drawn["bonus_paid"][1:]) in [
        drawn[f"{drawn['choice'].lower()}_x{k}"] for k in (1, 2)
    ]


def test_a_failed_upload_is_kept_until_it_succeeds(exported, visit, server):
    done = f"{server.address}style.css"
    exported(
        SET, {"postFields: {}": 'postFields: {study: "s1"}'}, save_to="./save", completion_url=done
    )
    server.status = 500
    page = visit(f"{server.address}?PROLIFIC_PID=ann")
    take(page, left)
    expect(page.get_by_text("could not be sent")).to_be_visible()
    expect(page.get_by_role("button", name="Finish")).to_have_count(0)
    with page.expect_download() as rescued:
        page.get_by_role("button", name="Download").click()
    server.status = 200
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text(FINISHED)).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Finish").click()
    page.wait_for_url(done)
    (body,) = server.posted
    assert body["data"] == rescued.value.path().read_text("utf-8-sig") and body["study"] == "s1"
    assert body["filename"].startswith("ann_") and len(pd.read_csv(io.StringIO(body["data"]))) == 10


def test_an_upload_that_failed_is_sent_on_the_next_visit(exported, visit, server):
    exported(SET, save_to=f"{server.address}save")
    page = visit(f"{server.address}?participant=ann")
    page.route("**/save", lambda route: route.abort())
    take(page, left)
    page.unroute("**/save")
    page.reload()
    expect(page.get_by_text(FINISHED)).to_be_visible()
    assert len(server.posted) == 1


def test_jatos_gets_every_answer_as_it_is_given(exported, visit, server, tmp_path):
    exported(SET, save_to="jatos", completion_url="https://example.org/done", bonus=True)
    (tmp_path / "experiment" / "jatos.js").write_text(JATOS)
    page = visit(server.address)
    take(page, left)
    page.get_by_role("button", name="Finish").click()
    submitted = page.evaluate("jatos.submitted")
    assert [x.count("\n") - 1 for x in submitted] == [*range(1, 11)]
    assert page.evaluate("jatos.ended") == "https://example.org/done"
    # Its export puts all results in one file, with the unfinished one that a reload leaves.
    (tmp_path / "results.txt").write_text("\n".join([submitted[4], submitted[-1]]), "utf-8")
    read = cp.convert(tmp_path / "results.txt").to_frame()
    assert list(read["participant"]) == ["via-jatos"] * 10 and (read["bonus_paid"] != "").sum() == 1


def test_the_pinned_jspsych_loads_and_a_changed_one_does_not(exported, visit):
    address = f"{exported(SET, jspsych_from=None)}?participant=a"
    for extra in (b"", b"/**/"):

        def serve(route, _request, extra=extra):
            name = route.request.url.removeprefix("https://unpkg.com/jspsych@8.3.0/")
            kind = "text/css" if name.endswith(".css") else "text/javascript"
            route.fulfill(
                body=(PACKAGE / name).read_bytes() + extra,
                content_type=kind,
                headers={"Access-Control-Allow-Origin": "*"},
            )

        page = visit()
        page.route(re.compile("^https://"), serve)
        page.goto(address)
        assert page.evaluate("'initJsPsych' in window") == (not extra)
        assert (
            page.get_by_text("check the connection").is_visible() if extra else next_problem(page)
        )


def test_it_runs_where_the_browser_forbids_storage(exported, visit, tmp_path):
    page = visit()
    page.add_init_script(
        "Object.defineProperty(window, 'localStorage', {get() { throw Error(); }})"
    )
    page.goto(f"{exported(SET)}?PROLIFIC_PID=a")
    take_and_download(page, left, tmp_path / "answers")
    assert cp.convert(tmp_path / "answers").rows == 10


def test_a_placeholder_is_no_id(exported, visit):
    page = visit(exported(SET) + "?PROLIFIC_PID={{%PROLIFIC_PID%}}")
    expect(page.get_by_text("enter your participant ID")).to_be_visible()
