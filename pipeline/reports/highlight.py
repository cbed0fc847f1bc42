"""A transcript as it was written, with each word shaded by its weight."""

from collections.abc import Sequence
from html import escape

import pandas as pd

from speechlens.pipeline.reports.palette import direction_colours
from speechlens.words import term_name, word_spans


def _shaded(
    content: str,
    colour: str,
    strength: float,
    against: bool,
    tooltip: str = "",
    pick: int | None = None,
) -> str:
    style = f"background:{colour}{round(255 * (0.07 + 0.6 * strength)):02x}" if colour else ""
    classes = "sl-word sl-against" if against and colour else "sl-word"
    attributes = f'class="{classes}" style="{style}" title="{escape(tooltip)}"'
    attributes += "" if pick is None else f' data-pick="{pick}"'
    return f"<span {attributes}>{escape(content)}</span>"


def highlighted(
    text: str,
    tags: Sequence[str],
    weights: pd.DataFrame,
    toward: str,
    classes: list[str],
    most_words: int | None = None,
) -> str:
    """HTML. A word's shade is its share of its term's weight; within its error it has none."""
    toward_colour, against_colour = direction_colours(toward, classes)
    rows = weights.assign(
        each=weights["weight"] / weights["count"],
        is_clear=weights["weight"].abs() > 1.96 * weights["stderr"].fillna(0),
    )
    strongest = rows["each"].abs().max() or 1
    terms = {(row["word"], row["pos"]): row for row in rows.to_dict("records")}
    pieces, position = [], 0
    spans = list(zip(word_spans(text), tags, strict=True))
    if most_words and len(spans) > most_words:
        text = f"{text[: spans[most_words][0][0]]}\u2026 ({len(spans) - most_words} more words)"
    for number, ((start, end), tag) in enumerate(spans[:most_words]):
        term = terms[text[start:end].lower(), tag]
        against = term["weight"] < 0
        colour = (against_colour if against else toward_colour) if term["is_clear"] else ""
        error = "" if pd.isna(term["stderr"]) else f" ± {1.96 * term['stderr']:.2f}"
        tooltip = (
            f"{term_name(term['word'], tag)}, said {term['count']}x: {term['weight']:+.2f}{error}"
        )
        word = _shaded(
            text[start:end], colour, abs(term["each"]) / strongest, against, tooltip, number
        )
        pieces += [escape(text[position:start]), word]
        position = end
    key = [
        _shaded(f"toward {toward}", toward_colour, 0.6, against=False),
        _shaded(f"against {toward}", against_colour, 0.6, against=True),
        "Unshaded words are within their error.",
    ]
    return (
        f'<p class="sl-key">{" &nbsp; ".join(key)}</p>'
        f'<p class="sl-transcript">{"".join(pieces)}{escape(text[position:])}</p>'
    )
