"""One colour for each label, everywhere. Okabe and Ito's, which colour-blind readers tell apart."""

from collections.abc import Iterable
from itertools import cycle

import pandas as pd

_LABEL_COLOURS = ("#1b7fc4", "#d55e00", "#009e73", "#cc79a7", "#c79a00", "#56b4e9", "#8c6d31")
_GROUP_COLOURS = (
    "#6a5acd", "#44aa99", "#aa4499", "#999933", "#3d8b4f", "#cc6677", "#5b9bd5",
    "#b8762e", "#b04a72", "#7f8c9a", "#d4a72c", "#2aa7c4", "#9c7bd0", "#e0604a",
)  # fmt: skip
ACCENT = "#2b8a94"
NEUTRAL = "#8a8f98"


def label_colours(classes: list[str]) -> dict[str, str]:
    return dict(zip(classes, cycle(_LABEL_COLOURS), strict=False))


def group_colours(groups: Iterable[str]) -> dict[str, str]:
    """No 14 colours suit every eye, so a group's name is also in each of its tooltips."""
    return dict(zip(dict.fromkeys(groups), cycle(_GROUP_COLOURS), strict=False))


def direction_colours(toward: str, classes: list[str]) -> tuple[str, str]:
    """For weights toward a label and against it. Against one of two labels is toward the other."""
    colours = label_colours(classes)
    own = colours.pop(toward)
    return own, next(iter(colours.values())) if len(colours) == 1 else NEUTRAL


def weight_colours(rows: pd.DataFrame, colours: tuple[str, str]) -> list[str]:
    """Toward, against, or grey for a weight within its error."""
    return [
        NEUTRAL if abs(row.weight) <= 1.96 * row.stderr else colours[row.weight < 0]
        for row in rows.itertuples()
    ]
