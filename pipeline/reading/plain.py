"""Typed transcripts, with or without a speaker's name before each turn."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from speechlens.errors import UserError
from speechlens.pipeline.reading.conversation import Conversation, Segment
from speechlens.pipeline.reading.notes import without_notes
from speechlens.pipeline.reading.speakers import (
    EXAMINER_NAMES,
    PARTICIPANT_NAMES,
    UNNAMED,
    has_usual_name,
    name_key,
)
from speechlens.words import has_words, is_filler, tidy

_TIME = r"[\[(]?\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?[\])]?"
_NAME = r"[^\W\d_][\w.'-]{0,30}(?:,? [\w.'#-]{1,30}){0,2}"
_LEADING_TIME = re.compile(rf"^(?:\[{_TIME}|\({_TIME}|\d\d:\d\d:\d\d(?:[.,]\d+)?|{_TIME}$) ?")
_PREFIX = re.compile(
    rf"(?:{_TIME} |\d{{1,4}}[.)]? )?(?:[*_>\[-]+ ?)?(?P<name>{_NAME}?)[*_\]]*"
    rf"(?: \([^()]{{1,30}}\))?(?: {_TIME})? ?[:\uff1a](?!\d\d|//)[*_]* ?"
)
# Meeting software puts the name and the time on a line of their own.
_HEADING = re.compile(rf"(?P<name>{_NAME}) {_TIME}$")
_LONG_ROLES = "|".join(name for name in PARTICIPANT_NAMES | EXAMINER_NAMES if len(name) > 2)
_ROLE_MID_LINE = re.compile(rf"(?<= )(?=[A-Z])(?=(?i:{_LONG_ROLES})(?: ?\d+)?:)")
# "Examiner - ...", "[Examiner] ..." and "Examiner<tab>..." are prefixes only for these names.
_ROLE_WITHOUT_COLON = re.compile(
    rf"^ *(?:\[({_LONG_ROLES})\]|({_LONG_ROLES}|[pe])(?= *\t| [-\u2013\u2014] ))"
    r"[\s:\u2013\u2014-]*",
    re.I,
)
_FORM_FIELDS = {
    *("date", "time", "task", "id", "name", "age", "sex", "gender", "dob", "diagnosis", "group"),
    *("note", "notes", "comment", "comments", "transcriber", "transcribed by", "file", "title"),
    *("visit", "session", "duration", "study", "participant id", "subject id", "patient id"),
    *("patient name", "date of birth", "mrn", "language", "location"),
}
_SPOKEN_OPENERS = {"ok", "okay", "well", "so", "yes", "yeah", "no", "look", "now", "and", "then"}
_SPOKEN_OPENERS |= {"first", "second", "third", "next", "also", "right", "wait", "see"}


def _split_prefix(line: str) -> tuple[str | None, str]:
    """The speaker's name, if the line opens with one. "He said: ..." and "Um: ..." do not."""
    match = _PREFIX.match(line) or _HEADING.match(line)
    if not match:
        return None, _LEADING_TIME.sub("", line)
    name, parts = match["name"], match["name"].split()
    key = name_key(name)
    is_role = has_usual_name(name) and not any(map(str.isalpha, "".join(parts[1:])))
    is_capitalised = not any(part[0].islower() for part in parts)
    is_speech = is_filler(key) or key in _SPOKEN_OPENERS or key.endswith((" said", " says"))
    if (
        key in _FORM_FIELDS
        or is_role
        or key.startswith("speaker")
        or (is_capitalised and not is_speech)
    ):
        return name, line[match.end() :]
    return None, line


def attribute_lines(lines: Iterable[Segment]) -> Iterator[Segment]:
    """Lines with their prefixes turned into speakers. A line without one continues the turn."""
    spellings: dict[str, str] = {}
    speaker = UNNAMED
    for line in lines:
        if line.speaker != UNNAMED:
            speaker = line.speaker
        text = tidy(_ROLE_WITHOUT_COLON.sub(r"\1\2: ", line.text))
        for piece in _ROLE_MID_LINE.split(text):
            name, speech = _split_prefix(piece.strip())
            if name and name_key(name) in _FORM_FIELDS:
                continue
            if name:
                speaker = spellings.setdefault(name_key(name), name)
            yield replace(line, text=speech, speaker=speaker)


def parse_lines(lines: Iterable[Segment], format: str) -> Conversation:
    segments = _drop_notes(list(attribute_lines(lines)))
    speakers = {segment.speaker for segment in segments if has_words(segment.text)}
    named = speakers - {UNNAMED}
    if UNNAMED in speakers and named and all(name_key(name) in EXAMINER_NAMES for name in named):
        raise UserError(
            "Only the examiner's turns are marked, so it is unclear where they end. "
            "Start each of the participant's turns with 'Participant:'."
        )
    if len(named) > 1 or any(map(has_usual_name, named)):
        # What comes before the first turn of a dialogue is its title.
        segments = [segment for segment in segments if segment.speaker != UNNAMED]
    return Conversation(format, segments)


def _drop_notes(lines: list[Segment]) -> list[Segment]:
    """A note may run over a line break, so a line that leaves one open takes in the next."""
    joined: list[Segment] = []
    for line in lines:
        last = joined[-1] if joined else None
        if (
            last
            and last.speaker == line.speaker
            and re.search(r"[\[({][^\])}]{0,300}$", last.text[-302:])
        ):
            joined[-1] = replace(last, text=f"{last.text} {line.text}", end=line.end)
        else:
            joined.append(line)
    return [without_notes(line) for line in joined]


def parse_plain(text: str, format: str = "text") -> Conversation:
    return parse_lines(map(Segment, text.splitlines()), format)
