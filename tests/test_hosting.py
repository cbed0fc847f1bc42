"""`speechlens serve` behind a real OpenID provider, all on loopback."""

import json
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from helpers import command
from playwright.sync_api import expect
from serving import (
    arrive,
    downloaded,
    free_port,
    hosting_file,
    paste,
    provider,
    settle,
    sign_in,
    started,
    visit,
    watched_page,
)
from starlette.exceptions import HTTPException
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.uploaded_file_manager import UploadedFileRec

from speechlens import UserError
from speechlens.dashboard import uploads
from speechlens.pipeline.checks import review
from speechlens.pipeline.hosting.access import admit
from speechlens.pipeline.hosting.config import read_hosting
from speechlens.pipeline.hosting.line import Allowance, Line
from speechlens.pipeline.hosting.studies import unpacked
from speechlens.pipeline.sharing import export_shareable
from speechlens.pipeline.synthetic import picnic_cohort

SPEECH = picnic_cohort(seed=61, n_positive=1, n_negative=0)["text"][0]
AGGREGATES = [
    "Results",
    "Cohort",
    "Compare models",
    "Report",
    "Markers",
    "Parts of speech",
    "Measures",
]
ADDRESSES = [
    "context?marker=1",
    "word-map",
    "vowels",
    "transcripts?sample=1",
    "predict",
    "studies",
    "markers",
]
USERS = """
"reader@example.org".runs.picnic = ["aggregates"]
"Member@example.org".runs.picnic = ["transcripts"]
"clinic@example.org".runs.picnic = ["predict"]
"nurse@example.org".runs.picnic = ["predict"]
"starter@example.org".start_studies = true
"""


@pytest.fixture(scope="module")
def host(tmp_path_factory, acoustic):
    folder, port, other = tmp_path_factory.mktemp("host"), free_port(), free_port()
    text = hosting_file(port, other, acoustic.folder.path) + USERS
    (folder / "host.toml").write_text(text)
    with (
        provider(("reader", "member", "clinic", "nurse", "starter", "stranger"), other, folder),
        started("speechlens", ["serve", "--config", "host.toml"], port, folder),
    ):
        url, config = f"http://127.0.0.1:{port}", folder / "host.toml"
        yield SimpleNamespace(folder=folder, ports=(port, other), url=url, config=config, text=text)


@contextmanager
def signed_in(browser, host, name):
    with watched_page(browser, *host.ports) as page:
        sign_in(page, host.url, name)
        yield page


def pages_of(page):
    return page.get_by_test_id("stSidebarNav").get_by_role("link").all_inner_texts()


def tour(page, host):
    """Every page offered, every table's download, and then every other page's address."""
    saved = []
    for title in pages_of(page):
        visit(page, title)
        saved += [
            downloaded(page, button) for button in page.locator("[data-save]:visible").all()[:2]
        ]
    for address in ADDRESSES:
        page.goto(f"{host.url}/{address}")
        expect(page.locator("h1")).to_be_attached()
        settle(page)
    return b"".join(page.received) + "".join(saved).encode()


@pytest.mark.parametrize(
    ("name", "offered"),
    [
        ("reader", AGGREGATES),
        ("clinic", ["Predict", "Two visits"]),
        ("starter", []),
        ("stranger", []),
    ],
)
def test_what_a_role_may_not_see_never_reaches_its_browser(browser, host, name, offered):
    with signed_in(browser, host, name) as page:
        assert pages_of(page) == offered
        assert page.get_by_role("heading", name="Start a study").count() == (name == "starter")
        received = tour(page, host)
    assert (b"balanced_accuracy" in received) == (name == "reader")
    assert (b"Paste" in received) == (name == "clinic")
    assert not any(private in received for private in (b"synthetic-0", b"audio/mpeg", b"/media/"))


def test_the_transcripts_role_sees_samples_through_no_open_link(browser, host):
    with signed_in(browser, host, "member") as page:
        assert "Predict" not in pages_of(page)
        received = tour(page, host)
    assert b"synthetic-0" in received and b"audio/mpeg" in received and b"/media/" not in received
    log = map(json.loads, (host.folder / "speechlens-data/audit.log").read_text().splitlines())
    read = {(entry["user"], entry["sample"]) for entry in log if entry["action"] == "read"}
    assert ("member@example.org", "synthetic-002") in read


def test_without_signing_in_no_address_shows_anything(browser, host):
    with watched_page(browser, *host.ports) as page:
        for address in ("", *ADDRESSES[:4]):
            page.goto(f"{host.url}/{address}")
            expect(page.get_by_text("invited collaborators")).to_be_visible()
        assert b"picnic" not in b"".join(page.received)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"reader@', '"another@', "no access"),
        ("session_hours = 1", "session_hours = 0.00001", "expired"),
        ("[auth]", "[auth", "closed"),
    ],
)
def test_removal_and_expiry_take_effect_on_the_next_click(browser, host, old, new, message):
    with signed_in(browser, host, "reader") as page:
        arrive(page, "Results")
        host.config.write_text(host.text.replace(old, new))
        try:
            page.get_by_role("link", name="Markers").click()
            expect(page.get_by_text(message)).to_be_visible()
            assert b"false-discovery" not in b"".join(page.received)
        finally:
            host.config.write_text(host.text)


def test_two_users_never_see_each_others_words_and_no_file_keeps_them(browser, host, acoustic):
    words = {"clinic": "quokka", "nurse": "axolotl"}
    with signed_in(browser, host, "clinic") as first, signed_in(browser, host, "nurse") as second:
        pages = dict(zip(words.values(), (first, second), strict=True))
        for word, page in pages.items():
            page.get_by_role("radio", name="Paste").click()
            paste(page, f"{SPEECH} A {word}.")
        for word, page in pages.items():
            assert word in downloaded(page, page.get_by_role("button", name="Download the report"))
            received = b"".join(page.received).decode("latin-1")
            assert [other for other in pages if other in received] == [word]
            assert "synthetic-0" not in received
    files = [*host.folder.rglob("*"), *acoustic.folder.path.parent.rglob("*")]
    stored = b"".join(path.read_bytes() for path in files if path.is_file())
    assert b'"predict"' in stored and not any(word.encode() in stored for word in pages)


def test_only_a_session_that_may_predict_may_upload(monkeypatch):
    monkeypatch.setattr(MemoryUploadedFileManager, "add_file", MemoryUploadedFileManager.add_file)
    monkeypatch.setattr(uploads, "_ALLOWED_SESSIONS", {"admitted"})
    uploads.limit(1)
    manager = MemoryUploadedFileManager("")
    files = [UploadedFileRec(name, name, "", bytes(2**20)) for name in "abc"]
    manager.add_file("admitted", files[0])
    manager.add_file("admitted", files[1])
    for session, status in (("at the sign-in page", 403), ("admitted", 413)):
        with pytest.raises(HTTPException) as refusal:
            manager.add_file(session, files[2])
        assert refusal.value.status_code == status


def test_an_unverified_address_is_not_trusted(host):
    claims = {"is_logged_in": True, "iat": time.time(), "email": "reader@example.org"}
    hosting = read_hosting(host.config)
    assert list(admit(hosting, claims | {"email_verified": True}).grants) == ["picnic"]
    for unverified in (claims, claims | {"email_verified": "false"}):
        with pytest.raises(UserError, match="not verified"):
            admit(hosting, unverified)


def test_without_sign_in_only_public_shareable_copies_are_served(study, tmp_path, capsys):
    export_shareable(study, tmp_path / "copy", with_model=True)
    config, whole = tmp_path / "host.toml", json.dumps(str(study.folder.path))
    for text, message in [
        ("runs.a = 'copy'", "no [auth]"),
        (f"public = true\nruns.a = 'copy'\nruns.b = {whole}", "these are not: b"),
        ("public = true\nusers.x.runs.a = ['owner']", "users.x.runs.a"),
    ]:
        config.write_text(text)
        code, _, error = command(capsys, "serve", "--config", config)
        assert code == 2 and message in error
    config.write_text("public = true\nruns.a = 'copy'")
    assert admit(read_hosting(config), {}).grants["a"].roles == {"aggregates"}


def test_an_uploaded_table_reads_only_what_was_uploaded(tmp_path):
    (tmp_path / "private.txt").write_text("Not theirs.")
    rows = f"participant_id,label,file\n1,a,{tmp_path}/private.txt\n"
    rows += "2,a,../../private.txt\n3,b,x/own.txt"
    with unpacked({"c.csv": rows.encode(), "../own.txt": b"Theirs."}) as (source, folder):
        found = review(source, "en", within=folder)
    assert [sample.transcript.words for sample in found.cohort.samples] == [("theirs",)]
    assert len(found.problems) == 2 and not folder.exists()
    rows = "participant_id,label,file\n1,a,first/p.txt\n1,a,second/p.txt"
    with unpacked({"c.csv": rows.encode(), "p.txt": b"Which?"}) as (source, folder):
        assert "Several files" in review(source, "en", within=folder).problems[0]


def test_the_line_is_bounded_fair_and_tells_each_their_place():
    line, running, release = Line(), threading.Event(), threading.Event()
    first = line.join("a", lambda: (running.set(), release.wait()), most=4)
    running.wait()
    waiting = [line.join("a", lambda: 1, most=4) for _ in range(2)]
    with pytest.raises(UserError, match="other samples"):
        line.join("a", lambda: 1, most=4)
    last = line.join("b", lambda: 2, most=4)
    with pytest.raises(UserError, match="busy"):
        line.join("c", lambda: 3, most=4)
    waiting[0].cancel()
    assert [line.ahead_of(job) for job in (first, waiting[1], last)] == [0, 1, 2]
    release.set()
    assert last.result() == 2
    allowance = Allowance()
    allowance.spend("a", 1)
    allowance.spend("b", 1)
    with pytest.raises(UserError, match="in an hour"):
        allowance.spend("a", 1)
