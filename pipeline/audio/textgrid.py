"""An alignment as a TextGrid for Praat."""

from collections.abc import Iterable, Iterator

from praatio.utilities.textgrid_io import getTextgridAsStr

from speechlens.pipeline.notices import MACHINE_TIER
from speechlens.records import Hearing, Span


def _in_turn(spans: Iterable[Span]) -> Iterator[tuple[float, float, str]]:
    """A tier cannot hold overlaps, which several other speakers can make."""
    reached = 0.0
    for span in sorted(spans):
        if span.label and span.end > reached:
            yield max(span.start, reached), span.end, span.label
            reached = span.end


def as_textgrid(hearing: Hearing, machine_made: bool) -> bytes:
    alignment = hearing.alignment
    tiers = {
        "participant - words": list(_in_turn(alignment.words)),
        "participant - phones": list(_in_turn(alignment.phones)),
        "other - words": list(_in_turn(alignment.others)),
    }
    end = max(hearing.duration, *(spans[-1][1] for spans in tiers.values() if spans))
    if machine_made:
        tiers[MACHINE_TIER] = [(0, end, "Correct the words, then remove this tier.")]
    extent = {"xmin": 0, "xmax": end}
    listed = [
        {"class": "IntervalTier", "name": name, "entries": spans} | extent
        for name, spans in tiers.items()
        if spans
    ]
    return getTextgridAsStr({"tiers": listed} | extent, "long_textgrid", True).encode()
