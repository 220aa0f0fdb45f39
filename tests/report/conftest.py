import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.report.helpers import SCRIPT
from verify.report.site import write_report

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The report of a user's script, and of one wrong statement from the catalog."""
    folder = tmp_path_factory.mktemp("report")
    (folder / "mine.py").write_text(SCRIPT, encoding="utf-8")
    sheets = write_report([str(folder / "mine.py"), "features.step-size.any-step"], folder / "site")
    assert [sheet.id for sheet in sheets if not sheet.as_expected] == []
    return folder / "site"


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def server(site):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as httpd:
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


@pytest.fixture
def page(browser, site, request):
    """A tab. The test fails if it logs an error, or asks for anything that is not a file of the site."""
    home = request.getfixturevalue("server") if "server" in request.fixturenames else site.as_uri()
    tab, faults = browser.new_page(viewport={"width": 1200, "height": 900}), []
    tab.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("request", lambda asked: asked.url.startswith((f"{home}/", "data:")) or faults.append(asked.url))
    tab.on("requestfailed", lambda asked: asked.url.endswith(".json") or faults.append(asked.url))
    yield tab
    tab.close()
    assert faults == []
