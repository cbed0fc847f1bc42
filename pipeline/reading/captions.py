"""WebVTT and SRT captions, as meeting software saves them."""

import html
import io
import re
from collections.abc import Iterator
from typing import Any

from speechlens.errors import UserError
from speechlens.pipeline.reading.conversation import Conversation, Segment
from speechlens.pipeline.reading.plain import parse_lines
from speechlens.pipeline.reading.speakers import UNNAMED
from speechlens.words import tidy

_SRT_START = re.compile(r"\s*\d+\s+\d+:\d\d:\d\d[,.]\d+ *-->")
_TIMING = re.compile(r"^[ \t]*\d[\d:.,]* *-->", re.M)
_VOICE = re.compile(r"<v(?:\.[\w.]+)? ([^<>]+)>")
_STYLING = re.compile(r"</?(?:[vcibu]|font|lang|ruby|rt)\b[^<>]*>|<[\d:.]+>", re.I)
_NEW_SPEAKER = re.compile(r">>|^- ?\w")


def looks_like_captions(text: str) -> bool:
    return text.lstrip().startswith("WEBVTT") or bool(_SRT_START.match(text))


def _lines(caption: Any) -> Iterator[Segment]:
    start, end = (time.in_milliseconds() / 1000 for time in (caption.start_time, caption.end_time))
    # Splitting on a voice tag alternates what was said with who says the next part.
    parts = [UNNAMED, *_VOICE.split(caption.raw_text)]
    for speaker, speech in zip(parts[::2], parts[1::2], strict=True):
        for line in html.unescape(_STYLING.sub("", speech)).splitlines():
            yield Segment(line, tidy(html.unescape(speaker)), start, end)


def parse_captions(text: str) -> Conversation:
    import webvtt
    from webvtt.errors import MalformedCaptionError, MalformedFileError

    text = "\n".join(text.strip().splitlines())
    format = "vtt" if text.startswith("WEBVTT") else "srt"
    try:
        captions = webvtt.from_buffer(io.StringIO(text), format=format).captions
    except (MalformedCaptionError, MalformedFileError, ValueError):
        raise UserError(f"It is not a valid {format.upper()} file. Export it again.") from None
    # The library passes over a caption that it cannot read, and its words would be lost.
    if len(captions) < len(_TIMING.findall(text)):
        raise UserError("A caption has a damaged number or time. Mend it, or export it again.")
    conversation = parse_lines((line for caption in captions for line in _lines(caption)), format)
    unnamed = [segment for segment in conversation.segments if segment.speaker == UNNAMED]
    if any(_NEW_SPEAKER.search(segment.text) for segment in unnamed[1:]):
        raise UserError(
            "Its captions mark changes of speaker without naming anyone. "
            "Start each turn with a name, such as 'Participant:'."
        )
    return conversation
