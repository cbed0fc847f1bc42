"""The researcher's and the clinician's journeys through `speechlens dashboard`, in Chromium."""

import re

import pytest
from helpers import QUICK
from other_tasks import RECIPE
from playwright.sync_api import expect
from serving import (
    arrive,
    downloaded,
    free_port,
    is_listening,
    paste,
    settle,
    started,
    visit,
    watched_page,
)

import speechlens
from speechlens.pipeline.audio.synthetic import speak
from speechlens.pipeline.synthetic import picnic_cohort

MARKUP = "<the boy> <script>document.title='ran'</script> **bold** ![x](http://127.0.0.1:9/x) $a$"
LABEL = "<b>a&amp;b</b> *x*"
SPEECH, LATER = picnic_cohort(seed=13, n_positive=2, n_negative=0)["text"]


@pytest.fixture(scope="module")
def server(tmp_path_factory, tiny, acoustic):
    folder = tmp_path_factory.mktemp("dashboard")
    table = picnic_cohort(seed=4, n_positive=8, n_negative=8, markers={"uh": 5})
    table["text"] += " <the boy> <script>document.title='ran'</script>"
    table["label"] = table["label"].replace("positive", LABEL)
    speechlens.run(table, folder / "words", encoder=tiny, **QUICK | {"umap": True})
    (folder / "sounds").symlink_to(acoustic.folder.path)
    # Settings in the working folder must not loosen the dashboard's own.
    (folder / ".streamlit").mkdir()
    loose = '[server]\naddress = "127.0.0.2"\n[browser]\ngatherUsageStats = true\n'
    (folder / ".streamlit/config.toml").write_text(loose)
    port = free_port()
    with started("speechlens", ["dashboard", "words", "sounds", "--port", port], port, folder):
        yield port
    assert "kite" not in (folder / f"{port}.log").read_text()


@pytest.fixture
def page(browser, server):
    with watched_page(browser, server) as page:
        page.goto(f"http://127.0.0.1:{server}")
        arrive(page, "Results")
        yield page


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).first.click()


def click_on(page, element):
    """Plotly lays a sheet over its marks, so the mouse goes to where the mark is."""
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    centre = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(*centre, steps=3)
    page.wait_for_timeout(200)
    page.mouse.click(*centre, delay=50)


def option(page, name):
    page.get_by_role("radio", name=name, exact=True).click()


def test_it_listens_on_one_loopback_address(server):
    assert not is_listening("127.0.0.2", server)


def test_every_page_says_synthetic_and_shows_a_label_as_typed(page):
    titles = page.get_by_test_id("stSidebarNav").get_by_role("link").all_inner_texts()
    assert len(titles) == 14
    for title in titles[:-3]:
        visit(page, title)
        expect(page.get_by_text("Synthetic data:").first).to_be_visible()
        expect(page.get_by_text(LABEL).locator("visible=true").first).to_be_visible()


def test_from_a_marker_to_its_context_to_a_transcript_and_a_link_back(page):
    visit(page, "Markers")
    expect(page.get_by_role("row", name="uh/INTJ")).to_contain_text("Differs")
    page.get_by_role("button", name="uh/INTJ").click()
    arrive(page, "Words in context")
    assert set(page.locator(".sl-context td:nth-child(3)").all_inner_texts()) == {"uh"}
    page.get_by_label("Add a note").fill(MARKUP)
    page.get_by_role("button", name="Save the note").click()
    expect(page.locator(".sl-note.info")).to_contain_text(MARKUP)
    line = page.locator(".sl-context button").last
    sample = line.inner_text()
    line.click()
    arrive(page, "Transcripts")
    assert re.fullmatch(r"[^?]+\?(\w+=[\da-f-]+&?)+", page.url) and "synthetic" not in page.url
    text = page.locator(".sl-transcript").inner_text()
    assert "<the boy> <script>document.title='ran'</script>" in text
    page.reload()
    expect(page.locator(".sl-transcript")).to_have_text(text)
    expect(page.get_by_role("combobox", name="Sample")).to_have_value(re.compile(sample))


@pytest.mark.parametrize(
    ("title", "mark", "address"),
    [
        ("Results", ".scatterlayer .textpoint", "label=0&called=0"),
        ("Markers", ".scatterlayer .point", "marker="),
        ("Word map", ".scatterlayer .textpoint", "marker="),
        ("Parts of speech", ".barlayer .trace:first-child .point:last-child", "marker="),
    ],
)
def test_a_click_on_a_chart_shows_those_words_in_context(page, title, mark, address):
    visit(page, title)
    click_on(page, page.locator(mark).first)
    arrive(page, "Words in context")
    assert address in page.url
    expect(page.locator(".sl-context button").first).to_be_visible()


def test_the_map_can_be_lassoed_split_searched_and_turned(page):
    visit(page, "Word map")
    chart = page.get_by_test_id("stPlotlyChart").first
    option(page, "3-D")
    expect(chart.locator("canvas").first).to_be_attached()
    option(page, "UMAP")
    expect(chart).to_contain_text("UMAP 2")
    page.get_by_text("Lasso", exact=True).click()
    expect(chart.locator(".nsewdrag")).to_be_visible()
    page.wait_for_function("document.querySelector('.js-plotly-plot').layout?.dragmode == 'lasso'")
    settle(page)
    box = chart.locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    page.mouse.down()
    for across, down in ((0.9, 0.05), (0.9, 0.9), (0.05, 0.9)):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=4)
    page.mouse.up()
    arrive(page, "Words in context")
    assert page.url.count("-") > 3
    page.get_by_label("Search for a word").fill("Kite")
    page.keyboard.press("Enter")
    expect(page.locator(".sl-verdict")).to_contain_text("kite/NOUN")
    assert "kite" not in page.url.lower()
    visit(page, "Word map")
    page.get_by_text("A panel for each part of speech").click()
    expect(chart).to_contain_text("(INTJ)")


def test_charts_and_the_report_download(page):
    chart = page.locator(".st-key-chart-scores")
    assert downloaded(page, chart.get_by_role("button", name="SVG", exact=True)).startswith("<svg")
    table = downloaded(page, chart.get_by_role("button", name="CSV"))
    assert "balanced_accuracy" in table and "synthetic" in table
    visit(page, "Report")
    report = downloaded(page, page.get_by_role("button", name="Download the study report"))
    assert "3 folds" in report and "<b>a&amp;b" not in report and "<script" not in report


def test_a_study_is_checked_started_cancelled_and_resumed(page):
    visit(page, "Start a study")
    table = picnic_cohort(seed=6, n_positive=4, n_negative=4).to_csv(index=False).encode()
    page.locator("input[type=file]").set_input_files(
        {"name": "c.csv", "mimeType": "text/csv", "buffer": table}
    )
    expect(page.get_by_text("has 4 participants to score").first).to_be_visible()
    page.get_by_role("combobox", name="Models").press("Backspace")
    choose(page, "Models", "classical")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Start the study").click()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_role("progressbar")).to_be_attached()
    page.get_by_role("button", name="Choose this run").click(timeout=180_000)
    expect(page.get_by_role("link", name="Word map")).to_have_count(0)
    visit(page, "Measures")
    expect(page.get_by_text("What the model leans on")).to_be_visible()
    click_on(page, page.locator(".st-key-chart-distribution .scatterlayer .point").first)
    arrive(page, "Transcripts")
    page.get_by_text("Show a sentence's grammar").click()
    expect(page.locator(".st-key-chart-tree")).to_contain_text("nsubj")


def test_a_clinician_pastes_drops_a_word_and_takes_a_report(page):
    visit(page, "Predict")
    paste(page, f"{SPEECH} {MARKUP}")
    expect(page.locator(".sl-verdict")).to_be_visible()
    expect(page.get_by_text("sensitivity was")).to_be_visible()
    words = page.locator(".sl-live .sl-transcript")
    # Square brackets hold a transcriber's note, which is dropped.
    expect(words).to_contain_text([MARKUP.replace("[x]", " ")])
    assert words.locator(".sl-word[style*=background]").count() > 0
    expect(page.get_by_role("button", name=re.compile("synthetic-0"))).to_have_count(3)
    report = downloaded(page, page.get_by_role("button", name="Download the report"))
    assert "not a diagnosis" in report and "synthetic-0" not in report and "<script" not in report
    words.get_by_text("the", exact=True).first.click()
    expect(page.get_by_text("Without the,")).to_be_visible()
    expect(words.get_by_text("the", exact=True)).to_have_count(0)
    settle(page)
    page.get_by_role("button", name="Put the words back").click()
    expect(page.get_by_text("Without the,")).to_have_count(0)
    settle(page)
    page.get_by_text("See and edit the words").click()
    page.get_by_label("The text").fill(LATER)
    page.get_by_role("button", name="Predict again").click()
    expect(page.get_by_text("After your edit")).to_be_visible()
    expect(words).to_have_text([LATER])
    assert "kite" not in page.url


def test_two_visits_side_by_side(page):
    visit(page, "Two visits")
    paste(page, SPEECH)
    expect(page.locator(".sl-verdict")).to_have_count(1)
    paste(page, LATER, 1)
    expect(page.locator(".sl-live .sl-transcript")).to_have_text([SPEECH, LATER])
    expect(page.locator(".sl-figure")).to_contain_text("\u2192")


def test_doubt_brings_a_selector_and_bad_input_a_message(page):
    visit(page, "Predict")
    for text, message in [("... ?", "no words"), (RECIPE, "another task")]:
        paste(page, text)
        expect(page.locator(".sl-note.problem")).to_contain_text(message)
    paste(page, f"Ann: Tell me about the zebra.\nRay: {SPEECH}")
    choose(page, "Which speaker?", "Ray")
    expect(page.locator(".sl-live .sl-transcript")).to_have_text([SPEECH])
    option(page, "Upload")
    file = {"name": "a.txt", "mimeType": "text/plain", "buffer": LATER.encode("utf-16")}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.locator(".sl-live .sl-transcript")).to_have_text([LATER])


def test_a_recording_plays_and_an_uploaded_one_is_predicted(page, tmp_path):
    choose(page, "Run", "run")
    visit(page, "Vowels")
    click_on(page, page.locator(".scatterlayer .point").first)
    arrive(page, "Transcripts")
    page.locator("[data-seek]").nth(3).click()
    page.wait_for_function("document.querySelector('audio').currentTime > 0.3")
    assert page.locator("audio").get_attribute("src").startswith("data:")
    visit(page, "Predict")
    speak(SPEECH, tmp_path / "new.wav")
    page.locator("input[type=file]").set_input_files(
        [tmp_path / "new.wav", tmp_path / "new.TextGrid"]
    )
    expect(page.get_by_text("By the acoustic model")).to_be_visible()
    expect(page.locator(".st-key-chart-sample-measures")).to_be_visible()
    expect(page.locator(".sl-figure")).to_contain_text("Speech rate")
