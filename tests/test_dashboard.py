"""The dashboard as `speechlens dashboard` serves it, in a real browser."""

import os
import shutil
import socket
import subprocess
import sys
import time
from urllib.parse import urlparse

import pytest
from helpers import QUICK
from playwright.sync_api import expect, sync_playwright

import speechlens
from speechlens.pipeline.synthetic import picnic_cohort

MARKUP = "<the boy> <script>document.title='ran'</script> **bold** ![x](http://127.0.0.1:9/x) $a$"
LABEL = "<b>a&amp;b</b> *x*"
SPEECH = picnic_cohort(seed=13, n_positive=1, n_negative=0)["text"][0]
PAGES = ["Results", "Word map", "Parts of speech", "Transcripts", "Predict"]
expect.set_options(timeout=90_000)


def is_listening(host, port):
    with socket.socket() as connection:
        return connection.connect_ex((host, port)) == 0


@pytest.fixture(scope="module")
def server(tmp_path_factory, tiny):
    folder = tmp_path_factory.mktemp("dashboard")
    table = picnic_cohort(seed=4, n_positive=5, n_negative=5, markers={"uh": 4})
    table["text"] += " <the boy> <script>document.title='ran'</script>"
    table["label"] = table["label"].replace("positive", LABEL)
    speechlens.run(table, folder / "run", encoder=tiny, **QUICK | {"umap": True})
    # Settings in the working folder must not loosen the dashboard's own.
    (folder / ".streamlit").mkdir()
    loose = '[server]\naddress = "127.0.0.2"\n[browser]\ngatherUsageStats = true\n'
    (folder / ".streamlit/config.toml").write_text(loose)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = [sys.executable, "-m", "speechlens", "dashboard", "run", "--port", str(port)]
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"}
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(launch, cwd=folder, stdout=log, stderr=log, env=environment)
    while not is_listening("127.0.0.1", port):
        assert process.poll() is None, (folder / "log").read_text()
        time.sleep(0.2)
    yield port
    process.terminate()
    process.wait()
    logged = (folder / "log").read_text()
    assert "Traceback" not in logged and "kite" not in logged, logged


@pytest.fixture(scope="module")
def browser():
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=next(filter(None, found), None))


@pytest.fixture
def page(browser, server):
    page = browser.new_page(viewport={"width": 1400, "height": 1000})
    hosts, errors = set(), []

    def only_our_server(route):
        hosts.add(host := urlparse(route.request.url).netloc)
        route.continue_() if host == f"127.0.0.1:{server}" else route.abort()

    page.route("**/*", only_our_server)
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(f"http://127.0.0.1:{server}")
    yield page
    expect(page.get_by_test_id("stException")).to_have_count(0)
    assert page.title() != "ran"
    page.close()
    assert hosts == {f"127.0.0.1:{server}"} and not errors


def visit(page, title):
    page.get_by_role("link", name=title).click()
    expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible()


def paste(page, text):
    visit(page, "Predict")
    page.get_by_label("Paste a transcript").fill(text)
    page.get_by_role("button", name="Predict and explain").click()


def test_it_listens_on_one_loopback_address(server):
    assert not is_listening("127.0.0.2", server)


def test_every_page_says_synthetic_and_shows_a_label_as_typed(page):
    for title in PAGES:
        visit(page, title)
        expect(page.get_by_text("Synthetic data").first).to_be_visible()
        if title != "Predict":
            expect(page.get_by_test_id("stPlotlyChart").first).to_be_visible()
            expect(page.get_by_text(LABEL).locator("visible=true").first).to_be_visible()


def test_the_word_map_switches_projection_and_splits_by_tag(page):
    visit(page, "Word map")
    chart = page.get_by_test_id("stPlotlyChart").first
    expect(chart).to_contain_text("Component 2")
    page.get_by_text("UMAP", exact=True).click()
    expect(chart).to_contain_text("UMAP 2")
    page.get_by_text("A panel for each part of speech").click()
    expect(chart).to_contain_text("(INTJ)")
    expect(chart.locator(".textpoint").first).to_be_visible()


def test_markup_in_a_cohorts_transcript_shows_as_typed(page):
    visit(page, "Transcripts")
    expect(page.locator(".sl-transcript")).to_contain_text(
        "<the boy> <script>document.title='ran'</script>"
    )


def test_a_pasted_transcript_is_explained_and_shows_as_typed(page):
    paste(page, f"{SPEECH} {MARKUP}")
    expect(page.locator(".sl-verdict")).to_be_visible()
    # Square brackets hold a transcriber's note, which is dropped.
    expect(page.locator(".sl-transcript")).to_contain_text(MARKUP.replace("[x]", " "))
    assert page.locator(".sl-transcript .sl-word[style*=background]").count() > 0
    assert "kite" not in page.url


def test_two_unknown_speakers_bring_up_a_selector(page):
    paste(page, f"Ann: Tell me about the zebra.\nRay: {SPEECH}")
    page.get_by_role("combobox", name="Which speaker?").click()
    page.get_by_role("option", name="Ray").click()
    expect(page.locator(".sl-transcript")).to_have_text(SPEECH)


def test_an_uploaded_file_is_read_like_any_other(page):
    visit(page, "Predict")
    page.get_by_text("Upload", exact=True).click()
    file = {"name": "a.txt", "mimeType": "text/plain", "buffer": SPEECH.encode("utf-16")}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.locator(".sl-transcript")).to_have_text(SPEECH)


def test_bad_input_gets_a_message(page):
    paste(page, "... ?")
    expect(page.locator(".sl-note.problem")).to_contain_text("no words")
