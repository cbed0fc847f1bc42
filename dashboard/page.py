"""What every page shares. Text from a user reaches a page only escaped, never as Markdown."""

from html import escape
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import streamlit as st

from speechlens.dashboard import links
from speechlens.errors import UserError
from speechlens.pipeline.notices import RESEARCH_ONLY
from speechlens.pipeline.results import Run, open_run
from speechlens.pipeline.summary import caveats

_STYLE = Path(__file__).with_name("style.css")


def apply_style() -> None:
    st.html(_STYLE)


@st.cache_resource(show_spinner=False, max_entries=16)
def _shared_run(path: str, written_at: int) -> Run:
    """`written_at` tells a folder from one that was deleted and made again."""
    return open_run(path)


def choose_run(paths: list[str]) -> Run:
    if not paths:
        raise UserError("No run was named. Start with: speechlens dashboard RUN")
    names = [Path(path).name for path in paths]
    titles = dict(zip(paths, names if len(set(names)) == len(names) else paths, strict=True))
    path = st.sidebar.selectbox("Run", paths, format_func=titles.__getitem__, key="run")
    st.sidebar.caption(RESEARCH_ONLY)
    tables = Path(path, "tables")
    return _shared_run(path, tables.stat().st_mtime_ns if tables.exists() else 0)


def begin(run: Run, title: str, how_to_read: str) -> None:
    st.title(title, anchor=False)
    text(how_to_read, "sl-lead")
    for caveat in caveats(run.manifest):
        note(caveat, "caution")


def section(title: str, how_to_read: str) -> None:
    st.subheader(title, anchor=False)
    text(how_to_read, "sl-lead")


def choose_model(models: pd.Series) -> str:
    names = list(models.unique())
    return links.one_of(st.selectbox, "Model", names, "model") if len(names) > 1 else names[0]


def where(table: pd.DataFrame, **equal: object) -> pd.DataFrame:
    for column, value in equal.items():
        table = table[table[column] == value]
    return table


def text(content: str, style: str = "sl-text") -> None:
    st.html(f'<p class="{style}">{escape(content)}</p>')


def note(content: str, kind: Literal["info", "caution", "problem"] = "info") -> None:
    st.html(f'<div class="sl-note {kind}" role="note">{escape(content)}</div>')


def table(frame: pd.DataFrame, index: bool = True) -> None:
    cells = frame.to_html(
        classes="sl-table", border=0, index=index, na_rep="", float_format="{:.3f}".format
    )
    st.html(f'<div class="sl-scroll">{cells}</div>')


def chart(figure: Any, name: str, numbers: pd.DataFrame, **more: Any) -> Any:
    """`name` is unique on the page, and `numbers` are what the figure draws."""
    config = {"displaylogo": False, "toImageButtonOptions": {"format": "svg", "filename": name}}
    return st.plotly_chart(figure, config=config, **{"key": name} | more)


def pick(figure: Any, name: str, numbers: pd.DataFrame) -> list[int]:
    """A chart that can be clicked or lassoed. Once, it returns its points' first `customdata`."""
    key = f"{name}-{st.session_state.get('picks-made', 0)}"
    event = chart(figure, name, numbers, key=key, on_select="rerun")
    points = [point for point in event.selection.points if point.get("customdata")]
    if points:
        # A new key forgets the selection, which would otherwise be acted on again.
        st.session_state["picks-made"] = st.session_state.get("picks-made", 0) + 1
    return [int(point["customdata"][0]) for point in points]
