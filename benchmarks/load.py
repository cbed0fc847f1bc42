"""A hosted instance with 20 browsing and 4 predicting users, all on loopback.

They sign in through a browser, then speak Streamlit's protocol: 24 browsers would time themselves.
"""

import asyncio
import json
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
from browser import chromium, free_port, hosting_file, provider, sign_in, started, usual_run
from common import arguments, show, unseen_texts
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

PAGES = ["results", "cohort", "markers", "context", "word-map", "parts-of-speech", "transcripts"]
BROWSING, PREDICTING, TEXTS_EACH = 20, 4, 3
MEAN_SECONDS_ON_A_PAGE = 5


class Session:
    def __init__(self, link: Any) -> None:
        self.link, self.text_box = link, ""

    async def open(self, page: str, text: str = "") -> tuple[dict[str, float], dict[str, str]]:
        """When the verdict and the end arrived, and the tables that the page offers to save."""
        request, began = BackMsg(), time.perf_counter()
        request.rerun_script.page_name = page
        if text:
            request.rerun_script.widget_states.widgets.add(id=self.text_box, string_value=text)
        await self.link.send(request.SerializeToString())
        times, files = {}, {}
        while (message := ForwardMsg.FromString(await self.link.recv())).WhichOneof(
            "type"
        ) != "script_finished":
            element = message.delta.new_element
            assert "sl-note problem" not in element.html.body, element.html.body
            assert not element.HasField("exception")
            if element.text_area.label == "Paste a transcript":
                self.text_box = element.text_area.id
            if element.html.body.startswith('<p class="sl-verdict'):
                times["verdict"] = time.perf_counter() - began
            if element.bidi_component.json:
                files |= json.loads(element.bidi_component.json)["files"]
        return times | {"whole": time.perf_counter() - began}, files


@asynccontextmanager
async def session(port: int, cookies: dict[str, str]) -> AsyncIterator[Session]:
    options: dict[str, Any] = {
        "origin": f"http://127.0.0.1:{port}",
        "subprotocols": ["streamlit", cookies["_streamlit_xsrf"]],
        "additional_headers": {"Cookie": "; ".join(map("=".join, cookies.items()))},
    }
    address = f"ws://127.0.0.1:{port}/_stcore/stream"
    async with connect(address, max_size=None, proxy=None, **options) as link:
        yield Session(link)


async def predict(port: int, cookies: dict[str, str], texts: list[str]) -> list[tuple[Any, ...]]:
    answers = []
    async with session(port, cookies) as user:
        await user.open("predict")
        for text in texts:
            times, files = await user.open("predict", text)
            answers.append((times, files["sample-probabilities.csv"], files["sample-weights.csv"]))
    return answers


async def browse(port: int, cookies: dict[str, str], seed: int, until: Any) -> list[float]:
    rng, times = np.random.default_rng(seed), []
    async with session(port, cookies) as user:
        while not until.done():
            await asyncio.sleep(rng.exponential(MEAN_SECONDS_ON_A_PAGE))
            took, _ = await user.open(str(rng.choice(PAGES)))
            times.append(took["whole"])
    return times


async def measure(port: int, users: list[dict[str, str]], texts: list[list[str]], pid: int) -> None:
    server, memory = psutil.Process(pid), []
    async with session(port, users[0]) as user:
        for page in PAGES:
            await user.open(page)
    serial = [await predict(port, *entry) for entry in zip(users, texts, strict=True)]
    before = server.memory_info().rss
    together = asyncio.gather(*(predict(port, *entry) for entry in zip(users, texts, strict=True)))
    browsing = asyncio.gather(*(browse(port, users[0], n, together) for n in range(BROWSING)))
    while not together.done():
        memory.append(server.memory_info().rss)
        await asyncio.sleep(0.5)
    loaded, alone = (
        [answer for own in each for answer in own] for each in (await together, serial)
    )
    assert [answer[1:] for answer in loaded] == [answer[1:] for answer in alone]
    times = {"a page": [seconds for own in await browsing for seconds in own]}
    for title, answers in {"": loaded, ", alone": alone}.items():
        times[f"a prediction{title}"] = [answer[0]["verdict"] for answer in answers]
        times[f"its explanation{title}"] = [answer[0]["whole"] for answer in answers]
    rows = {name: [len(own), *np.percentile(own, [50, 95])] for name, own in times.items()}
    show("Seconds, with no error and the serial answers", pd.DataFrame(rows, ["n", "p50", "p95"]).T)
    sizes = [size / 2**30 for size in (before, max(memory), memory[-1])]
    print("Server memory, GB: {:.2f} before, {:.2f} at most, {:.2f} after".format(*sizes))


def main() -> None:
    learners = arguments(__doc__).parse_args().learners
    run, port, other = usual_run(learners), free_port(), free_port()
    names = [f"user{number}" for number in range(PREDICTING)]
    texts = [text.text for text in unseen_texts(learners, [150] * PREDICTING * TEXTS_EACH)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        roles = (f'"{n}@example.org".runs.picnic = ["transcripts", "predict"]\n' for n in names)
        (folder / "host.toml").write_text(
            hosting_file(port, other, run.folder.path) + "".join(roles)
        )
        serve = started("speechlens", ["serve", "--config", "host.toml"], port, folder)
        with provider(names, other, folder), serve as server:
            users = []
            with chromium() as browser:
                for name in names:
                    page = browser.new_page()
                    page.route(
                        "**/*.css",
                        lambda r: r.continue_() if "127.0.0.1" in r.request.url else r.abort(),
                    )
                    sign_in(page, f"http://127.0.0.1:{port}", name)
                    users.append({own["name"]: own["value"] for own in page.context.cookies()})
            shares = [texts[number::PREDICTING] for number in range(PREDICTING)]
            asyncio.run(measure(port, users, shares, server.pid))


if __name__ == "__main__":
    main()
