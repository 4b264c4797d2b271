"""Exported experiments in headless Chromium. First run `npm ci` in this folder.

Chromium is the one on the PATH, or the one that CHOICEPOWER_CHROMIUM names.
"""

import json
import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import choicepower as cp

HERE = Path(__file__).parent
ONLY_THIS_COMPUTER = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
DESKTOP = {"viewport": {"width": 1280, "height": 720}}


@pytest.fixture(scope="session")
def browser():
    chromium = os.environ.get("CHOICEPOWER_CHROMIUM") or shutil.which("chromium")
    assert chromium, "Install Chromium, or name it in CHOICEPOWER_CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[ONLY_THIS_COMPUTER])


@pytest.fixture
def visit(browser):
    """Opens an address in a browser of its own. An error in the page fails the test."""
    contexts, errors = [], []

    def opened(address=None, **device):
        contexts.append(context := browser.new_context(**(device or DESKTOP)))
        context.set_default_timeout(10_000)
        page = context.new_page()
        page.on("pageerror", errors.append)
        if address:
            page.goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def exported(tmp_path):
    """Exports, edits the settings as a researcher would, and gives the page's address."""

    def export(problems, edits=(), **settings):
        folder = tmp_path / "experiment"
        shutil.rmtree(folder, ignore_errors=True)
        cp.export(problems, **{"jspsych_from": str(HERE), "practice": 0} | settings).save(folder)
        text = (folder / "settings.js").read_text("utf-8")
        for old, new in {"TrialsMs: 400": "TrialsMs: 0", **dict(edits)}.items():
            assert old in text
            text = text.replace(old, new)
        (folder / "settings.js").write_text(text, "utf-8")
        return (folder / "index.html").as_uri()

    return export


@pytest.fixture
def server(tmp_path):
    """Serves the experiment, and keeps what is posted unless its `status` is an error."""

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            own.posted += [body] * (own.status == 200)
            self.send_response(own.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    own = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "experiment"))
    own.posted, own.status, own.address = [], 200, f"http://127.0.0.1:{own.server_port}/"
    threading.Thread(target=own.serve_forever, daemon=True).start()
    yield own
    own.shutdown()
    own.server_close()
