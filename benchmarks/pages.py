"""From a click to a drawn page, in Chromium, on half-a and on a cohort ten times its size."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from browser import chromium, free_port, large_run, settle, started, usual_run, visit
from common import arguments, show, unseen_texts

# Timed inside the page: from the press to the first frame with the script done and charts drawn.
_STOPWATCH = """() => { window.took = new Promise(done => addEventListener('pointerdown', () => {
  const began = performance.now(), app = document.querySelector('[data-test-script-state]');
  let hasRun = false;
  new MutationObserver(() => hasRun = true)
    .observe(app, {attributeFilter: ['data-test-script-state']});
  const isDrawn = chart => chart.querySelector('.main-svg .infolayer');
  const look = () => hasRun && app.dataset.testScriptState == 'notRunning'
    && [...document.querySelectorAll('[data-testid=stPlotlyChart]')].every(isDrawn)
    ? done((performance.now() - began) / 1000) : requestAnimationFrame(look);
  look();
}, {once: true, capture: true})) }"""


def timed(page: Any, act: Callable[[], None]) -> float:
    page.evaluate(_STOPWATCH)
    act()
    seconds = page.evaluate("window.took")
    settle(page)
    return seconds


def page_times(page: Any) -> dict[str, float]:
    links = page.get_by_test_id("stSidebarNav").get_by_role("link")
    times: dict[str, list[float]] = {title: [] for title in links.all_inner_texts()}
    del times["Predict"], times["Two visits"]
    for _ in range(4):
        for title in reversed(times):
            times[title].append(timed(page, links.get_by_text(title, exact=True).click))
    for title, choices in {
        "Markers": ("Terms", "Both"),
        "Word map": ("Right", "All"),
        "Transcripts": ("Wrong", "All"),
    }.items():
        visit(page, title)
        clicks = [page.get_by_role("radio", name=name, exact=True).click for name in choices * 2]
        times[f"{title}, a filter"] = [timed(page, click) for click in clicks]
    return {title: float(np.median(own[1:])) for title, own in times.items()}


def prediction_time(page: Any, texts: list[str]) -> float:
    visit(page, "Predict")
    times = []
    for text in texts:
        page.get_by_label("Paste a transcript").fill("...")
        page.get_by_role("button", name="Predict and explain").click()
        page.locator(".sl-verdict").wait_for(state="detached")
        page.get_by_label("Paste a transcript").fill(text)
        began = time.perf_counter()
        page.get_by_role("button", name="Predict and explain").click()
        page.wait_for_function("document.querySelector('.sl-verdict')")
        times.append(time.perf_counter() - began)
        page.get_by_text("Download the report").wait_for(timeout=120_000)
    return float(np.median(times))


def main() -> None:
    learners = arguments(__doc__).parse_args().learners
    usual = usual_run(learners)
    texts = [text.text for text in unseen_texts(learners, [150, 151, 152])]
    table = {}
    for name, run in {"72": usual, "720": large_run(learners)}.items():
        port = free_port()
        serve = partial(started, "speechlens", ["dashboard", run.folder.path, "--port", port], port)
        with tempfile.TemporaryDirectory() as scratch, serve(Path(scratch)), chromium() as browser:
            page = browser.new_page(viewport={"width": 1400, "height": 900})
            page.goto(f"http://127.0.0.1:{port}")
            page.get_by_test_id("stPlotlyChart").first.wait_for()
            settle(page)
            table[name] = page_times(page)
            if run is usual:
                table[name]["A prediction"] = prediction_time(page, texts)
    show("Seconds, by participants: medians of three", pd.DataFrame(table))


if __name__ == "__main__":
    main()
