"""Removing a transcriber's notes from typed speech."""

import re
from dataclasses import replace

from speechlens.pipeline.reading.conversation import Segment
from speechlens.words import is_filler, split_words

_BRACKETED = re.compile(
    r"\[[^\[\]]{0,300}\]|\{[^{}]{0,300}\}|\(\([^()]{0,300}\)\)|&=\S+"  # always notes
    r"|(?P<unsure>\([^()]{0,300}\)|<[^<>]{0,300}>|\*[^*\n]{1,60}\*)"  # notes, or speech
)
_PAUSE = re.compile(
    r"\b(pause[sd]?|silence)\b|^\W?(\.+|…|\d*\.\d+|\d+(\.\d+)? ?(s|secs?|seconds?))\W?$", re.I
)
_UNINTELLIGIBLE = re.compile(
    r"\b(inaudible|unint(elligible|\b)|indistinct|unclear|indiscernible)", re.I
)
_EVENT = re.compile(
    r"^\W*((both|all|soft|slight|background|phone) )?(laugh|chuckl|giggl|cough|sigh|sniff|sneez"
    r"|cries|crying|clears|gestur|point(s|ing)|nod(s|ding)|shrug|shakes|mumbl|whisper|noise|rings"
    r"|crosstalk|overlap|interrupt|sic\b|examiner|interviewer|clinician|patient|participant)"
    r"|^\W*\d+:\d\d[\d:.,]*\W*$",
    re.I,
)
_UNINTELLIGIBLE_WORD = re.compile(r"\b(?:x{3,}|yyy)\b", re.I)


def without_notes(segment: Segment) -> Segment:
    """Square and curly brackets hold notes. Round ones, angles and stars only if they read so."""
    pauses = unintelligible = 0

    def spoken_part(match: re.Match[str]) -> str:
        nonlocal pauses, unintelligible
        inside = match[0]
        if _PAUSE.search(inside):
            pauses += 1
        elif _UNINTELLIGIBLE.search(inside):
            unintelligible += 1
        elif match["unsure"] and not _EVENT.search(inside):
            return inside[0] + _BRACKETED.sub(spoken_part, inside[1:-1]) + inside[-1]
        elif (words := split_words(inside)) and all(map(is_filler, words)):
            return f" {inside[1:-1]} "  # some transcribers bracket fillers, which were spoken
        else:
            unintelligible += len(_UNINTELLIGIBLE_WORD.findall(inside))
        return " "

    text, crosses = _UNINTELLIGIBLE_WORD.subn(" ", _BRACKETED.sub(spoken_part, segment.text))
    return replace(segment, text=text, pauses=pauses, unintelligible=unintelligible + crosses)
