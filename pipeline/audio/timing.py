"""Pauses: the participant's silences, as opposed to someone else's turn."""

from bisect import bisect_left
from itertools import accumulate, pairwise

from speechlens.records import Alignment, Span

SHORTEST_PAUSE = 0.25


def gaps(alignment: Alignment) -> list[Span]:
    """From each word's end to the next one's start, unless anyone else spoke between."""
    others = sorted(alignment.others)
    starts = [span.start for span in others]
    latest_end = [-1.0, *accumulate((span.end for span in others), max)]
    return [
        Span(earlier.end, max(later.start, earlier.end), "")
        for earlier, later in pairwise(alignment.words or alignment.phones)
        if latest_end[bisect_left(starts, later.start)] <= earlier.end
    ]


def pauses(alignment: Alignment) -> list[Span]:
    return [gap for gap in gaps(alignment) if round(gap.end - gap.start, 6) >= SHORTEST_PAUSE]
