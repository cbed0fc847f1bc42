"""Finding who speaks in typed lines: names before turns, and the headers that look like them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from speechlens.pipeline.reading.conversation import Segment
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
_LINE_LABEL = re.compile(rf"^\s*(?:{_TIME}|\d{{1,4}}[.)]|\d{{1,4}}(?=\t))\s+")
_PREFIX = re.compile(
    rf"(?:{_TIME} |\d{{1,4}}[.)]? )?(?:[*_>\[-]+ ?)?(?P<name>{_NAME}?)[*_\]]*"
    rf"(?: \([^()]{{1,30}}\))?(?: {_TIME})? ?[:\uff1a](?!(?<=\d:)\d\d|//)[*_]* ?"
)
# Meeting software puts the name and the time on a line of their own.
_HEADING = re.compile(rf"(?P<name>{_NAME}) {_TIME}$")
_ROLES = "|".join(sorted(name for name in PARTICIPANT_NAMES | EXAMINER_NAMES if len(name) > 2))
_ROLE_MID_LINE = rf"(?<= )(?=[A-Z])(?=(?i:{_ROLES})(?: ?\d+)?:)"
_TURNS_IN_SPEECH = re.compile(_ROLE_MID_LINE)
# Once a line has named a speaker, as in a spreadsheet's cell, any name may start the next turn.
_TURNS_IN_DIALOGUE = re.compile(
    rf"{_ROLE_MID_LINE}|(?<= )(?=[A-Z][Tt]?\d*: )"
    r"|(?<!Dr\. )(?<=[.?!] )(?=(?:Dr\. )?[A-Z]\w+(?: [A-Z\d]\w*)?: )"
)
# "Examiner - ...", "[Examiner] ...", "Examiner<tab>..." and "Examiner" alone on its line.
_ROLE_WITHOUT_COLON = re.compile(
    rf"^ *(?:\[({_ROLES})\]|({_ROLES}|[pe])(?= *\t| [-\u2013\u2014] )"
    r"|(examiner|interviewe[er]|investigator|clinician|participant|(?-i:P)atient)(?=\s*$))"
    r"[\s:\u2013\u2014-]*",
    re.I,
)
_FORM_FIELDS = {
    *("date", "time", "task", "id", "name", "age", "sex", "gender", "dob", "diagnosis", "group"),
    *("note", "notes", "comment", "comments", "transcriber", "transcribed by", "file", "title"),
    *("visit", "session", "duration", "study", "participant id", "subject id", "patient id"),
    *("patient name", "date of birth", "mrn", "language", "location"),
}
# An id, a score or a person's name: above the first speech, this is a header's value.
_FORM_VALUE = re.compile(r"[\w/#.-]*\d[\w/#-]*|[A-Z][a-z]+,?(?: [A-Z]\.?| [A-Z][a-z]+){1,2}")
_NO_PART_OF_A_NAME = {
    *("ok", "okay", "well", "so", "yes", "yeah", "no", "look", "now", "and", "then", "maybe"),
    *("first", "second", "third", "next", "also", "right", "wait", "see", "said", "says", "is"),
    *("he", "she", "it", "it's", "they", "the", "there", "there's", "that", "this", "at", "like"),
}


def _is_name(name: str) -> bool:
    parts = name_key(name).replace(",", "").split()
    if any(part in _NO_PART_OF_A_NAME or is_filler(part) for part in parts):
        return False
    return not name.islower() or len(parts) > 1 or has_usual_name(name) or name in _FORM_FIELDS


def _split_prefix(line: str) -> tuple[str | None, str]:
    """The speaker's name, if the line opens with one. "He said: ..." and "Um: ..." do not."""
    match = _PREFIX.match(line) or _HEADING.match(line)
    if match and _is_name(match["name"]):
        return match["name"], line[match.end() :]
    return None, _LEADING_TIME.sub("", line)


def _without_line_labels(lines: list[Segment]) -> list[Segment]:
    """A number or a time that opens most lines is the transcriber's. Elsewhere it was spoken."""
    labelled = sum(bool(_LINE_LABEL.match(line.text)) for line in lines)
    if labelled < max(2, sum(has_words(line.text) for line in lines) / 2):
        return lines
    return [replace(line, text=_LINE_LABEL.sub("", line.text)) for line in lines]


def attribute_lines(lines: Iterable[Segment]) -> Iterator[Segment]:
    """Lines with their prefixes turned into speakers. A line without one continues the turn."""
    spellings: dict[str, str] = {}
    speaker, in_header = UNNAMED, True
    for line in _without_line_labels(list(lines)):
        if line.speaker != UNNAMED:
            speaker = line.speaker
        opener, rest = _split_prefix(tidy(_ROLE_WITHOUT_COLON.sub(r"\1\2\3: ", line.text)))
        if opener and (
            name_key(opener) in _FORM_FIELDS or (in_header and _FORM_VALUE.fullmatch(rest))
        ):
            continue
        first, *later = (_TURNS_IN_DIALOGUE if opener else _TURNS_IN_SPEECH).split(rest)
        for name, speech in [(opener, first), *map(_split_prefix, later)]:
            if name:
                speaker, in_header = spellings.setdefault(name_key(name), name), False
            yield replace(line, text=speech, speaker=speaker)
