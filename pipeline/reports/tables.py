"""A table as HTML, with everything in it escaped."""

from collections.abc import Sequence
from html import escape

import pandas as pd


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.3f}" if isinstance(value, float) else escape(str(value))


def html_table(frame: pd.DataFrame, *, index: bool = True, picks: Sequence[int] = ()) -> str:
    """With `picks`, a number for each row, the first column can be clicked in the dashboard."""
    head = "".join(f"<th>{_cell(name)}</th>" for name in [*[""] * index, *frame.columns])
    rows = []
    for number, values in enumerate(frame.itertuples(index=index, name=None)):
        first, *rest = map(_cell, values)
        if len(picks):
            first = f'<button class="sl-link" data-pick="{picks[number]}">{first}</button>'
        cells = "".join(f"<td>{cell}</td>" for cell in rest)
        rows.append(f'<tr><th scope="row">{first}</th>{cells}</tr>')
    body = f"<thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody>"
    return f'<div class="sl-scroll"><table class="sl-table">{body}</table></div>'
