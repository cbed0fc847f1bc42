"""Small SVG figures that need no script, so that they print and can stand in a report."""

from collections.abc import Iterable, Mapping
from html import escape

import numpy as np
import pandas as pd

from speechlens.pipeline.reports.palette import ACCENT, NEUTRAL, weight_colours

PROFILE_KEY = "The darker band is 1 SD around each group's mean, and the lighter one 2 SD."
_WIDTH, _LEFT = 760, 215


def _svg(parts: Iterable[str], height: float, title: str) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" '
        f'class="sl-figure" role="img" aria-label="{escape(title)}" font-size="13" '
        f'font-family="sans-serif" fill="currentColor">{"".join(parts)}</svg>'
    )


def _text(x: float, y: float, content: str, anchor: str = "start", tooltip: str = "") -> str:
    hint = f"<title>{escape(tooltip)}</title>" if tooltip else ""
    return (
        f'<text x="{x:.1f}" y="{y + 4.5:.1f}" text-anchor="{anchor}">{hint}{escape(content)}</text>'
    )


def _band(
    start: float, end: float, y: float, height: float, colour: str, opacity: float = 1
) -> str:
    return (
        f'<rect x="{min(start, end):.1f}" y="{y - height / 2:.1f}" width="{abs(end - start):.1f}" '
        f'height="{height}" fill="{colour}" fill-opacity="{opacity}"/>'
    )


def intervals(rows: pd.DataFrame, models: Iterable[str], chance: float) -> str:
    """Scores from 0 to 1, each with a `title`, `value`, `low` and `high`."""

    def x(value: float) -> float:
        return _LEFT + value * (_WIDTH - _LEFT - 20)

    bottom, ours = 24 * len(rows) + 16, set(models)
    parts = [_band(x(chance), x(chance) + 1, bottom / 2 + 8, bottom - 16, NEUTRAL)]
    parts += [_text(x(chance), 8, "chance", "middle")]
    parts += [
        _text(x(tick), bottom + 10, f"{tick:g}", "middle") for tick in (0, 0.25, 0.5, 0.75, 1)
    ]
    for number, row in enumerate(rows.itertuples()):
        y, colour = 28 + 24 * number, ACCENT if row.model in ours else NEUTRAL
        parts += [_text(0, y, row.title), _band(x(row.low), x(row.high), y, 2, colour)]
        parts.append(f'<circle cx="{x(row.value):.1f}" cy="{y}" r="5" fill="{colour}"/>')
    return _svg(parts, bottom + 22, "Balanced accuracy with 95% intervals")


def bars(names: Iterable[str], weights: pd.DataFrame, colours: tuple[str, str]) -> str:
    """Signed weights. One within its error is grey."""
    middle, parts = (_WIDTH + _LEFT) / 2, []
    scale = (_WIDTH - middle - 50) / (weights["weight"].abs().max() or 1)
    rows = zip(names, weights.itertuples(), weight_colours(weights, colours), strict=True)
    for number, (name, row, colour) in enumerate(rows):
        y, end, against = 10 + 18 * number, middle + scale * row.weight, row.weight < 0
        parts += [_text(0, y, name), _band(middle, end, y, 12, colour)]
        parts.append(
            _text(
                end + (-5 if against else 5), y, f"{row.weight:+.2f}", "end" if against else "start"
            )
        )
    return _svg(parts, 18 * len(weights) + 4, "What moved the prediction")


def profile(visits: Mapping[str, pd.DataFrame], colours: Mapping[str, str]) -> str:
    """Each group's mean with 1 and 2 SD around it, and a mark for each visit (one or two)."""
    rows = pd.concat(visits, names=["visit"]).reset_index(level=0)
    marks = dict(zip(visits, "\u25c6\u25b2", strict=False))
    parts, x = [], 0.0
    for label, colour in colours.items():
        parts += [_band(x, x + 16, 10, 8, colour, 0.65), _text(x + 21, 10, label)]
        x += 40 + 7 * len(label)
    parts.append(_text(x, 10, "\u2003".join(f"{mark} {name}" for name, mark in marks.items())))
    step, top = 14 + 7 * len(colours), 26.0
    for _, own in rows.groupby("name", sort=False):
        parts += _profile_row(own, colours, marks, top + step / 2)
        parts.append(_band(0, _WIDTH, top, 1, NEUTRAL, 0.25))
        top += step
    return _svg(parts, top, "Measures against each group's range")


def _profile_row(
    own: pd.DataFrame, colours: Mapping[str, str], marks: Mapping[str, str], y: float
) -> list[str]:
    values, groups = own.groupby("visit", sort=False)["value"].first(), own.drop_duplicates("label")
    # None of these measures can be negative.
    low = max(0, min((groups["mean"] - 2 * groups["sd"]).min(), values.min()))
    high = max((groups["mean"] + 2 * groups["sd"]).max(), values.max())

    def x(value: float) -> float:
        return float(np.interp(value, [low, high], [_LEFT + 85, _WIDTH - 10]))

    parts = [_text(0, y, own["title"].iloc[0], tooltip=own["definition"].iloc[0])]
    shown = (f"{value:.0f}" if value >= 100 else f"{value:.3g}" for value in values)
    parts.append(_text(_LEFT + 70, y, " \u2192 ".join(shown), "end"))
    for row in groups.itertuples():
        level = y + 7 * (list(colours).index(row.label) - (len(colours) - 1) / 2)
        for reach, opacity in ((2 * row.sd, 0.25), (row.sd, 0.5), ((high - low) / 400, 1)):
            ends = x(row.mean - reach), x(row.mean + reach)
            parts.append(_band(*ends, level, 6, colours[row.label], opacity))
    return parts + [_text(x(value), y, marks[visit], "middle") for visit, value in values.items()]
