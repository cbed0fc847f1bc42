"""What every page shares. Text from a user reaches a page only escaped, never as Markdown."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from importlib.resources import files
from typing import Any, Literal

import pandas as pd
import streamlit as st

from speechlens.dashboard import links
from speechlens.errors import UserError
from speechlens.pipeline.export import spreadsheet_csv
from speechlens.pipeline.reports.palette import NEUTRAL
from speechlens.pipeline.reports.tables import html_table
from speechlens.pipeline.results import Run
from speechlens.pipeline.summary import caveats
from speechlens.progress import log_without_message

_HERE = files("speechlens.dashboard")
_SHEETS = (files("speechlens.pipeline.reports.templates") / "parts.css", _HERE / "style.css")
_STYLE = "".join(sheet.read_text(encoding="utf-8") for sheet in _SHEETS)
_SCRIPT = (_HERE / "live.js").read_text(encoding="utf-8")
_SERVER_FOLDER = re.compile(r"(?<!\S)/\S+/")


def apply_style() -> None:
    st.html(f"<style>{_STYLE}</style>")


@contextmanager
def problems_shown() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        is_hosted = st.session_state.get("is-hosted")
        note(_SERVER_FOLDER.sub("", str(error)) if is_hosted else str(error), "problem")
    except Exception as error:
        log_without_message(error)
        note("Something went wrong. The server's log says where.", "problem")


def begin(run: Run, title: str, how_to_read: str) -> None:
    st.title(title, anchor=False)
    text(how_to_read, "sl-lead")
    st.session_state["is-synthetic"] = run.manifest.synthetic
    for caveat in caveats(run.manifest):
        note(caveat, "caution")


def section(title: str, how_to_read: str) -> None:
    st.html(
        f'<h3 class="sl-section">{escape(title)}</h3><p class="sl-lead">{escape(how_to_read)}</p>'
    )


def choose_model(run: Run, among: Sequence[str] | None = None) -> str:
    names = [name for name in run.models if among is None or name in among]
    if len(names) == 1:
        return names[0]
    return links.among(st.selectbox, "Model", names, run.models, "model", width=240)


def where(table: pd.DataFrame, **equal: object) -> pd.DataFrame:
    for column, value in equal.items():
        table = table[table[column] == value]
    return table


def text(content: str, style: str = "sl-text") -> None:
    st.html(f'<p class="{style}">{escape(content)}</p>')


def note(content: str, kind: Literal["info", "caution", "problem"] = "info") -> None:
    st.html(f'<div class="sl-note {kind}" role="note">{escape(content)}</div>')


def live(html: str, name: str, saved: Mapping[str, str] | None = None) -> int | None:
    """Escaped HTML that can be clicked. Once, it returns the `data-pick` that was."""
    mount = st.components.v2.component("speechlens_live", js=_SCRIPT, isolate_styles=False)
    data = {"html": html, "files": dict(saved or {})}
    picked = mount(data=data, key=f"live-{name}", on_picked_change=lambda: None).picked
    return picked if isinstance(picked, int) else None


def _csv(numbers: pd.DataFrame) -> str:
    marked = numbers.assign(synthetic=True) if st.session_state.get("is-synthetic") else numbers
    # The mark makes Excel read it as UTF-8.
    return "\ufeff" + spreadsheet_csv(marked).decode()


def _tools(name: str, svg: str = "") -> str:
    image = f'<button class="sl-link" {svg}>SVG</button>' if svg else ""
    numbers = f'<button class="sl-link" data-save="{name}.csv">CSV</button>'
    return f'<div class="sl-tools">{image}{numbers}</div>'


def table(
    frame: pd.DataFrame,
    name: str,
    numbers: pd.DataFrame | None = None,
    *,
    index: bool = True,
    picks: Sequence[int] = (),
) -> int | None:
    """`numbers` are what it downloads as, if not itself."""
    numbers = (frame.reset_index(names="row") if index else frame) if numbers is None else numbers
    html = html_table(frame, index=index, picks=picks) + _tools(name)
    return live(html, name, {f"{name}.csv": _csv(numbers)})


def figure(svg: str, name: str, numbers: pd.DataFrame) -> None:
    tools = _tools(name, f'data-save="{name}.svg"')
    live(svg + tools, name, {f"{name}.svg": svg, f"{name}.csv": _csv(numbers)})


def download(label: str, file_name: str, content: bytes) -> None:
    button = f'<button class="sl-button" data-save="{file_name}">{escape(label)}</button>'
    live(button, file_name, {file_name: content.decode()})


def chart(figure: Any, name: str, numbers: pd.DataFrame, **more: Any) -> Any:
    """`name` is ours and unique on the page, and `numbers` are what the figure draws."""
    if st.session_state.get("is-synthetic"):
        corner = {"xref": "paper", "yref": "paper", "x": 1, "y": 1, "yanchor": "bottom"}
        font = {"size": 10, "color": NEUTRAL}
        figure.add_annotation(text="Synthetic data", showarrow=False, font=font, **corner)
    config = {"displaylogo": False, "toImageButtonOptions": {"format": "svg", "filename": name}}
    with st.container(key=f"chart-{name}", gap=None):
        event = st.plotly_chart(figure, config=config, key=more.pop("key", name), **more)
        live(_tools(name, "data-svg"), name, {f"{name}.csv": _csv(numbers)})
    return event


def pick(figure: Any, name: str, numbers: pd.DataFrame) -> list[int]:
    """A chart that can be clicked or lassoed. Once, it returns its points' first `customdata`."""
    key = f"{name}-{st.session_state.get('picks-made', 0)}"
    event = chart(figure, name, numbers, key=key, on_select="rerun")
    points = [point for point in event.selection.points if point.get("customdata")]
    if points:
        # A new key forgets the selection, which would otherwise be acted on again.
        st.session_state["picks-made"] = st.session_state.get("picks-made", 0) + 1
    return list(dict.fromkeys(int(point["customdata"][0]) for point in points))
