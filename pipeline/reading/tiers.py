"""Praat TextGrids and ELAN files: tiers of timed text, only some of which are speech."""

import math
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
_TEXTGRID_VALUE = re.compile(
    r'("(?:[^"]|"")*+")|(?<![^\s=])([-+]?\.?\d[\d.eE+-]*+)(?!\S)|\[\s*\d*\s*\]|!.*'
)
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
    """Praat reads only the strings and numbers, in order, so its long and short forms are one.

    praatio's reader refuses exponents and negative times, which Praat writes.
    """
    values = (found[1] or found[2] for found in _TEXTGRID_VALUE.finditer(text) if found.lastindex)

    def number() -> float:
        if not math.isfinite(value := float(next(values))):
            raise ValueError
        return value

    def string() -> str:
        if not (value := next(values)).startswith('"'):
            raise ValueError
        return value[1:-1].replace('""', '"').strip()

    tiers = []
    try:
        *_, n_tiers = string(), string(), number(), number(), number()
        for _ in range(int(n_tiers)):
            kind, name, _, _, size = string(), string(), number(), number(), number()
            if kind == "IntervalTier":
                tiers.append(
                    _classify(name, [(number(), number(), string()) for _ in range(int(size))])
                )
            else:
                for _ in range(int(size)):
                    number(), string()
    except StopIteration:
        raise UserError(
            "It has less in it than it declares, so it was cut short. Save it again."
        ) from None
    except ValueError:
        raise UserError("It is not a valid TextGrid. Save it from Praat as a text file.") from None
    return _conversation(tiers, "textgrid")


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
