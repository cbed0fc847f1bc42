"""TalkBank's CHAT. pylangacq's `audible` text keeps the fillers and repeats that `words` drops."""

import re
from collections.abc import Iterator
from typing import Any

from speechlens.errors import UserError
from speechlens.pipeline.reading.conversation import Conversation, Segment
from speechlens.words import tidy

_LOOKS_LIKE_CHAT = re.compile(r"^[ \t]*(\*[A-Z][A-Z0-9]{0,6}:(?!\*)|@Begin\b|@Participants:)", re.M)
_TIER = re.compile(r"\s*(\*[^\s:]+|%\w+|@[^:]+):\s*")
_BULLET = re.compile(r"\x15(\d{1,9})_(\d{1,9})\x15")
# The library drops an age written without its semicolon.
_BARE_AGE = re.compile(r"^(@ID:(?:[^|\n]*\|){3}\d{1,3})\|", re.M)
_PAUSE = re.compile(r"\((?:\.{1,3}|(?:\d+:)?\d+\.\d*)\)")
_NOT_THE_SPEAKERS_WORD = re.compile(
    r"(?<![^\s<])&[*={}][^\s>\x15]*"  # another speaker's word, an event, or a long event's edge
    r"|\$[\w:]+"  # a part-of-speech hint
)
_STUTTERED = re.compile("↫([^↫ ]*)↫")
_UNINTELLIGIBLE = {"xxx", "yyy", "xx", "yy"}
_UNTRANSCRIBED = "www"
# Marks of stress, pitch, length and voice, which may stand inside a word.
_PROSODY = re.compile(r"[^\w\s'.,?!\u0300-\u036f\u0900-\u0dff-]|[\u02c8\u02cc]")
# Conversation analysts borrow Greek letters for a laugh, a yawn and a breathy voice.
_VOICE_LETTER = re.compile(r"(?<=[a-z])[\u1f29\u03ab\u03be]|[\u1f29\u03ab\u03be](?=[a-z])", re.I)


def looks_like_chat(text: str) -> bool:
    return _LOOKS_LIKE_CHAT.search(text) is not None


def _as_strict_chat(text: str) -> Iterator[str]:
    """Pasting and editing turn CHAT's tabs into spaces, and the parser skips such lines."""
    lines: list[list[str]] = []
    for line in text.splitlines():
        if tier := _TIER.match(line):
            lines.append([f"{tier[1]}:\t", line[tier.end() :]])
        elif line.lstrip().startswith("@"):
            lines.append([line.strip()])
        elif re.match(r"\*[A-Z]{3}\b", line):
            raise UserError(f"A {line[:4]} line has no colon after the speaker. Add it.")
        elif lines and line.strip():
            lines[-1].append(f" {line.strip()}")
    for head, *rest in lines:
        content = "".join(rest)
        if head.startswith(("@G:", "@Bg", "@Eg")):
            # The parser loses a task that begins before the first utterance.
            yield "*NOBODY:\t0 ."
        if head.startswith("*"):
            yield head + _without_library_traps(content)
        elif head.startswith(("@ID", "@Participants", "@G:", "@Bg", "@Eg")):
            yield head + content


def _without_library_traps(tier: str) -> str:
    if re.search(r"\[x\s+\d{3}", tier):
        raise UserError("A word is marked as repeated 100 times or more. Check its [x N] code.")
    # ↫b-b↫boy is two false starts and a word; the parser would keep only the word.
    tier = _STUTTERED.sub(lambda match: f" {match[1].replace('-', ' ')} ", tier)
    return _NOT_THE_SPEAKERS_WORD.sub("", tidy(tier))


def _segment(utterance: Any, tasks: tuple[str, ...]) -> Segment:
    words, unintelligible = [], 0
    for token in (utterance.audible or "").split():
        if token.startswith("+"):  # a linker, or a terminator such as +... or +/?
            token = token[-1] if token[-1] in ".?!" else ""
        token = _PROSODY.sub("", re.sub(r"[+_~]", " ", _VOICE_LETTER.sub("", token)))
        if token.strip(".,?!") in _UNINTELLIGIBLE:
            unintelligible += 1
        elif token.strip(".,?!") != _UNTRANSCRIBED:
            words.append(token)
    text = re.sub(r" +([.,?!])", r"\1", " ".join(words))
    tier = utterance.tiers[utterance.participant]
    # The library keeps only the first of several time bullets.
    marks = [
        int(mark) for bullet in _BULLET.findall(tier) for mark in bullet
    ] or utterance.time_marks
    start, end = (marks[0] / 1000, marks[-1] / 1000) if marks else (None, None)
    pauses = len(_PAUSE.findall(tier))
    return Segment(text, utterance.participant, start, end, tasks, pauses, unintelligible)


def _segments(utterances: list[Any]) -> Iterator[Segment]:
    """@G starts a task that lasts until the next; @Bg and @Eg bracket one, and may nest."""
    current: list[str] = []
    bracketed: list[str] = []
    for utterance in utterances:
        header = utterance.changeable_header
        if header is None:
            yield _segment(utterance, (*current, *bracketed))
            continue
        kind, name = type(header).__name__, tidy(header.value or "") or "unnamed"
        if kind == "G":
            current = [name]
        elif kind == "Bg":
            current, bracketed = [], [*bracketed, name]
        elif kind == "Eg":
            # An end that names no open task closes the latest.
            closed = name if name in bracketed else bracketed[-1] if bracketed else None
            current, bracketed = [], [task for task in bracketed if task != closed]


def _details(participant: Any) -> dict[str, str]:
    known = {
        "group": participant.group,
        "age": participant.age and participant.age.years,
        "sex": participant.sex,
        "education": participant.education,
    }
    return {name: str(value) for name, value in known.items() if value}


def parse_chat(text: str) -> Conversation:
    from pylangacq import CHAT

    strict_text = "".join(f"{line}\n" for line in _as_strict_chat(text))
    strict_text = _BARE_AGE.sub(r"\1;|", strict_text)
    try:
        chat = CHAT.from_strs(
            [strict_text], strict=False, parallel=False, mor_tier=None, gra_tier=None
        )
    except ValueError:
        raise UserError("It is not valid CHAT. Check it with CLAN or Chatter.") from None
    participants = chat.participants()
    return Conversation(
        "chat",
        list(_segments(chat.utterances())),
        marks_utterances=True,
        aliases={person.code: [person.role] for person in participants},
        details={person.code: _details(person) for person in participants},
    )
