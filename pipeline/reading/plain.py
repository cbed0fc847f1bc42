"""Typed transcripts, with or without a speaker's name before each turn."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby, pairwise

from speechlens.errors import UserError
from speechlens.pipeline.reading.conversation import Conversation, Segment
from speechlens.pipeline.reading.files import MAX_WORDS, TOO_MANY_WORDS
from speechlens.pipeline.reading.notes import without_notes
from speechlens.pipeline.reading.prefixes import attribute_lines
from speechlens.pipeline.reading.speakers import UNNAMED, has_usual_name, is_examiner
from speechlens.words import has_words

_OPEN_NOTE = re.compile(r"[\[({][^\])}]*$")
_LONGEST_TITLE = 15


def parse_lines(lines: Iterable[Segment], format: str) -> Conversation:
    segments = _drop_notes(list(attribute_lines(lines)))
    spoken = [segment for segment in segments if has_words(segment.text)]
    named = {segment.speaker for segment in spoken} - {UNNAMED}
    if not any(map(has_usual_name, named)):
        return Conversation(format, segments)
    opening = [segment for segment in spoken if segment.speaker == UNNAMED]
    if opening and (all(map(is_examiner, named)) or not all(map(_is_title, opening))):
        raise UserError(
            "It starts with text that has no speaker, though later turns have one. Start each of "
            "the participant's turns with 'Participant:', and delete any heading."
        )
    turns = [speaker for speaker, _ in groupby(segment.speaker for segment in spoken)]
    return Conversation(
        format,
        [segment for segment in segments if segment.speaker != UNNAMED],
        must_ask_speaker=_has_doubtful_name([turn for turn in turns if turn != UNNAMED]),
    )


def _is_title(line: Segment) -> bool:
    is_sentence = line.text[0].islower() or line.text.rstrip().endswith((".", "?", "!", ","))
    return line.start is None and not is_sentence and len(line.text.split()) <= _LONGEST_TITLE


def _has_doubtful_name(turns: list[str]) -> bool:
    """Whether a name used once may be no speaker at all, so that speech would be lost.

    "Outside: a tree" may go on with the participant's turn, and "Subject: Picnic" may be a header.
    """
    counts = Counter(turns)
    usual = set(filter(has_usual_name, counts))
    participants = {name for name in usual if not is_examiner(name)}
    interrupts = any(
        before in participants and name not in usual and counts[name] == 1
        for before, name in pairwise(turns)
    )
    opens_alone = turns[0] in participants and counts[turns[0]] == 1 and len(usual) < len(counts)
    return interrupts or opens_alone


def _drop_notes(lines: list[Segment]) -> list[Segment]:
    """A note may run over a line break, so a line that leaves one open takes in the next."""
    groups: list[list[Segment]] = []
    tail = ""
    for line in lines:
        if _OPEN_NOTE.search(tail) and groups[-1][0].speaker == line.speaker:
            groups[-1].append(line)
            tail = f"{tail} {line.text}"[-300:]
        else:
            groups.append([line])
            tail = line.text[-300:]
    return [
        without_notes(replace(group[0], text=" ".join(s.text for s in group), end=group[-1].end))
        for group in groups
    ]


def parse_plain(text: str) -> Conversation:
    # Other speakers and notes leave room, but not this much.
    if len(text.split(maxsplit=10 * MAX_WORDS)) > 10 * MAX_WORDS:
        raise UserError(TOO_MANY_WORDS)
    return parse_lines(map(Segment, filter(None, text.splitlines())), "text")
