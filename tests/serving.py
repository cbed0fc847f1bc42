"""Starting servers on loopback, and driving a browser at them."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlparse

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=90_000)
_AT_REST = """() => document.querySelector('[data-test-script-state=notRunning]')
  && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')
  && [...document.querySelectorAll('[data-testid=stPlotlyChart]')]
    .every(chart => chart.querySelector('.main-svg .infolayer'))"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(host, port):
    with socket.socket() as connection:
        return connection.connect_ex((host, port)) == 0


@contextmanager
def started(module, arguments, port, folder):
    """A Python module serving on `port`. Its output and its own files stay in `folder`."""
    (folder / "tmp").mkdir(exist_ok=True)
    own = {"XDG_DATA_HOME": str(folder / "home"), "TMPDIR": str(folder / "tmp")}
    environment = os.environ | own | {"STREAMLIT_SERVER_HEADLESS": "true"}
    line, log = [sys.executable, "-m", module, *map(str, arguments)], folder / f"{port}.log"
    with log.open("w") as file:
        process = subprocess.Popen(line, cwd=folder, stdout=file, stderr=file, env=environment)
    try:
        while not is_listening("127.0.0.1", port):
            assert process.poll() is None, log.read_text()
            time.sleep(0.2)
        yield process
    finally:
        process.terminate()
        process.wait()
    assert "Traceback" not in log.read_text(), log.read_text()


@contextmanager
def chromium():
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=next(filter(None, found), None), args=["--enable-unsafe-swiftshader"]
        )


@contextmanager
def watched_page(browser, *ports):
    """It may reach only these ports, and must log no error. `received` is all that it was sent."""
    page = browser.new_page(viewport={"width": 1400, "height": 1400})
    strangers, errors, page.received = [], [], []

    def only_ours(route):
        address = urlparse(route.request.url)
        if address.hostname == "127.0.0.1" and address.port in ports:
            return route.continue_()
        # The mock provider's own sign-in form asks a CDN for its styles.
        if address.path.endswith("/pico.min.css"):
            return route.fulfill(content_type="text/css", body="")
        strangers.append(address.netloc)
        return route.abort()

    def note(message):
        # Opened at a page's own address, Streamlit first looks for its server under that address.
        if message.type == "error" and "/_stcore/" not in message.location["url"]:
            errors.append((message.text, message.location["url"]))

    page.route("**/*", only_ours)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", note)
    page.on("websocket", lambda link: link.on("framereceived", lambda f: page.received.append(f)))
    yield page
    expect(page.get_by_text("Something went wrong")).to_have_count(0)
    assert page.title() != "ran"
    page.close()
    assert not strangers and not errors, (strangers, errors)


def settle(page):
    page.wait_for_function(_AT_REST, timeout=120_000)


def arrive(page, title):
    expect(page.get_by_role("heading", name=title, exact=True, level=1)).to_be_visible()
    settle(page)


def visit(page, title):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title, exact=True).click()
    arrive(page, title)


def paste(page, text, number=0):
    page.get_by_label("Paste a transcript").nth(number).fill(text)
    page.get_by_role("button", name="Predict and explain").nth(number).click()


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_text(encoding="utf-8-sig")


@contextmanager
def provider(names, port, folder):
    """An OpenID provider that knows NAME@example.org for each name."""
    claims = ({"sub": n, "email": f"{n}@example.org", "email_verified": True} for n in names)
    people = [f"--user-claims={json.dumps(own)}" for own in claims]
    with started("oidc_provider_mock", ["--port", port, *people], port, folder):
        yield


def hosting_file(port, provider_port, run):
    return f"""
port = {port}
session_hours = 1
[auth]
redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
server_metadata_url = "http://127.0.0.1:{provider_port}/.well-known/openid-configuration"
client_id = "speechlens"
client_secret = "unchecked"
cookie_secret = "a long secret that only these tests know"
[runs]
picnic = {json.dumps(str(run))}
[users]
"""


def sign_in(page, url, name):
    page.goto(url)
    page.get_by_role("button", name="Sign in").click()
    page.locator(f"button[value={name}]").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    expect(page.locator("h1")).to_be_visible()
    settle(page)
