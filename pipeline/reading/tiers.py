"""Praat TextGrids and ELAN files: tiers of timed text, only some of which are speech."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from speechlens.errors import UserError, listed
from speechlens.pipeline.notices import MACHINE_TIER
from speechlens.pipeline.reading.conversation import Conversation, Segment
from speechlens.pipeline.reading.notes import without_notes
from speechlens.pipeline.reading.prefixes import attribute_lines
from speechlens.pipeline.reading.speakers import UNNAMED
from speechlens.records import Span

# What a tier holds, as aligners and annotation templates name it. The rest of its name is whose.
_KINDS = {
    "other": r"syllables?|kan(-mau)?|mas|notes?|comments?"
    r"|pitch|tones?|gloss(es)?|translations?|gestures?|events?|noises?|silences|pos|ref|ft|mb|ge",
    "words": r"words?|ort(-mau)?",
    "phones": r"phones?|phonemes?|segments?|vowels?|mau",
    "utterances": r"utterances?|phrases?|sentences?|transcript(ion)?s?|text|speech|orthography"
    r"|trn|tx",
}
_SILENCE = re.compile(r"sil|sp|spn|pau|<(sil|eps|p:?|usb|nib|noise)>|[_#]+", re.I)
_UNKNOWN_WORD = re.compile(r"<unk>|\[bracketed\]", re.I)
# In seconds, between the words of a word tier.
_SHORTEST_PAUSE = 0.25
_UTTERANCE_BREAK = 1.0

Interval = tuple[float, float, str]


@dataclass(frozen=True)
class _Tier:
    name: str
    speaker: str
    kind: str
    intervals: list[Interval]


def _classify(name: str, intervals: list[Interval]) -> _Tier:
    spoken = [item for item in intervals if not _SILENCE.fullmatch(item[2].strip() or "sil")]
    spoken.sort(key=lambda item: item[0])
    for kind, pattern in _KINDS.items():
        if found := re.search(
            rf"(?:^|[\s_@:/-])(?:{pattern})$|^(?:{pattern})[\s_@:/-]", name, re.I
        ):
            speaker = (name[: found.start()] + name[found.end() :]).strip(" _@:/-")
            return _Tier(name, speaker or UNNAMED, kind, spoken)
    return _Tier(name, name.strip() or UNNAMED, "utterances", spoken)


def _segments(tier: _Tier) -> Iterator[Segment]:
    lines = [
        Segment(_UNKNOWN_WORD.sub("xxx", text), tier.speaker, start, end)
        for start, end, text in tier.intervals
    ]
    if not all(len(line.text.split()) == 1 for line in lines):
        yield from map(without_notes, attribute_lines(lines))
        return
    # One word an interval: long gaps are the only boundaries there are.
    gaps = [0.0] + [later[0] - earlier[1] for earlier, later in pairwise(tier.intervals)]
    breaks = [0, *(index for index, gap in enumerate(gaps) if gap >= _UTTERANCE_BREAK), len(lines)]
    for first, last in pairwise(breaks):
        words = lines[first:last]
        joined = replace(words[0], text=" ".join(word.text for word in words), end=words[-1].end)
        segment = without_notes(joined)
        pauses = sum(gap >= _SHORTEST_PAUSE for gap in gaps[first:last])
        yield replace(segment, pauses=segment.pauses + pauses)


def _conversation(tiers: list[_Tier], format: str) -> Conversation:
    """Each speaker's utterance tiers or, failing those, their word tiers."""
    speech = [tier for tier in tiers if tier.kind in {"words", "utterances"} and tier.intervals]
    if not (speech or _spans(tiers, "phones")):
        names = listed(tier.name for tier in tiers)
        raise UserError(
            f"It holds no words of speech: no tier of words or utterances is filled in ({names})."
        )
    has_utterances = {tier.speaker for tier in speech if tier.kind == "utterances"}
    speech = [t for t in speech if t.kind == "utterances" or t.speaker not in has_utterances]
    speakers = [tier.speaker for tier in speech]
    # Two tiers of one speaker may repeat each other, so the user chooses one by its name.
    speech = [
        replace(tier, speaker=f"{tier.name} ({number})")
        if speakers.count(tier.speaker) > 1
        else tier
        for number, tier in enumerate(speech, start=1)
    ]
    segments = [segment for tier in speech for segment in _segments(tier)]
    aliases = {tier.speaker: [tier.name] for tier in speech if tier.speaker != UNNAMED}
    return Conversation(
        format,
        segments,
        marks_utterances=True,
        aliases=aliases,
        words=_spans(tiers, "words"),
        phones=_spans(tiers, "phones"),
        machine_made=any(tier.name == MACHINE_TIER for tier in tiers),
    )


def _spans(tiers: list[_Tier], kind: str) -> dict[str, tuple[Span, ...]]:
    """If a speaker has several such tiers, the first."""
    return {
        tier.speaker: tuple(Span(start, end, label.strip()) for start, end, label in tier.intervals)
        for tier in reversed(tiers)
        if tier.kind == kind and tier.intervals
    }


def looks_like_textgrid(text: str) -> bool:
    return text.lstrip().startswith('File type = "ooTextFile')


def parse_textgrid(text: str) -> Conversation:
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    try:
        grid = parseTextgridStr("\n".join(text.splitlines()) + "\n", includeEmptyIntervals=True)
        tiers = [
            (
                tier["name"],
                [(float(start), float(end), label) for start, end, label in tier["entries"]],
            )
            for tier in grid["tiers"]
            if tier["class"] == "IntervalTier"
        ]
    except (PraatioException, ValueError, LookupError, TypeError):
        raise UserError("It is not a valid TextGrid. Save it from Praat as a text file.") from None
    # The library reads a file that was cut short as far as it goes.
    sizes = re.findall(
        r'intervals: size = (\d{1,9})|"IntervalTier"\s+".*"\s+\S+\s+\S+\s+(\d{1,9})\s', text
    )
    if sum(len(entries) for _, entries in tiers) < sum(int(long or short) for long, short in sizes):
        raise UserError(
            "It has fewer intervals than it declares, so it was cut short. Save it again."
        )
    return _conversation([_classify(name, entries) for name, entries in tiers], "textgrid")


def looks_like_elan(text: str) -> bool:
    return text.lstrip().startswith("<") and "<ANNOTATION_DOCUMENT" in text[:2000]


def parse_elan(text: str) -> Conversation:
    from rustling.elan import ELAN

    try:
        found = ELAN.from_strs([text], parallel=False).tiers()[0].values()
    except ValueError:
        raise UserError("It is not a valid ELAN file. Open and save it in ELAN.") from None
    tiers = []
    for tier in found:
        intervals = []
        previous = 0
        for note in tier.annotations:
            # A subdivision has no times of its own, and must still keep its place.
            previous = previous if note.start_time is None else note.start_time
            intervals.append((previous / 1000, (note.end_time or previous) / 1000, note.value))
        own = _classify(tier.id, intervals)
        # A dependent tier comments on its parent, unless its name says that it is the speech.
        if tier.parent_id is None or own.speaker != tier.id:
            tiers.append(replace(own, speaker=(tier.participant or "").strip() or own.speaker))
    return _conversation(tiers, "elan")
