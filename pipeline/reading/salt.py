"""SALT transcripts. Mazes stay, and words split into morphemes are spelt whole again."""

import re

from speechlens.errors import UserError
from speechlens.pipeline.reading.conversation import Conversation, Segment
from speechlens.words import tidy

_SPEAKER_LINE = re.compile(r"\A\s*\$ *([^\W\d][^\r\n]*)")
_PAUSE = re.compile(r"(?<!\S)[:;]\d*(?::\d+)?(?!\S)|(?<!\S)\d+:\d\d(?!\S)")
_UNINTELLIGIBLE = re.compile(r"\bX{1,3}\b")
_NOT_SPOKEN = re.compile(
    r"\[[^\[\]]*\]|\{[^{}]*\}"  # codes and comments
    r"|/\*[\w']+|(?<![\w'])\*[\w'/]+"  # an omitted morpheme or word
    r"|\|[\w']+"  # the root after a spoken form
)
_WORD_WITH_MORPHEMES = re.compile(r"\b([\w']+)((?:/[\w']+)+)")
_ONE_CLOSED_SYLLABLE = re.compile(r"(?:qu|[^aeiou])*[aeiou][^aeiouwxy]")
_STRESSED_AT_THE_END = {"begin", "forget", "admit", "prefer", "upset", "unzip", "unwrap", "occur"}


def looks_like_salt(text: str) -> bool:
    return bool(_SPEAKER_LINE.match(text) and re.search(r"^[A-Z] ", text, re.M))


def _inflect(stem: str, morpheme: str) -> str:
    """English spelling of a SALT morpheme: drop/ed is dropped, baby/s babies, dog/z dog's."""
    lower = stem.lower()
    ends_in_consonant_y = re.search(r"[^aeiou]y$", lower)
    if morpheme == "z":
        return stem if lower.endswith("s") else f"{stem}'s"
    if morpheme in {"s", "3s"}:
        if ends_in_consonant_y:
            return f"{stem[:-1]}ies"
        takes_e = re.search(r"(s|x|z|ch|sh)$|^(go|do|potato|tomato|hero|echo)$", lower)
        return stem + ("es" if takes_e else "s")
    if morpheme in {"ed", "en", "ing"}:
        if morpheme == "ing" and lower.endswith("ie"):
            stem = f"{stem[:-2]}y"
        elif lower.endswith("e") and not (morpheme == "ing" and re.search(r"[eoy]e$|^be$", lower)):
            stem = stem[:-1]
        elif ends_in_consonant_y and morpheme == "ed":
            stem = f"{stem[:-1]}i"
        elif _ONE_CLOSED_SYLLABLE.fullmatch(lower) or lower in _STRESSED_AT_THE_END:
            stem += stem[-1]
        return stem + morpheme
    # Contractions. /h's, /d's and the like name the verb behind the ending.
    return stem + re.sub(r"^[hd](?=')", "", morpheme).replace("'us", "'s")


def _spell(match: re.Match[str]) -> str:
    word = match[1]
    for morpheme in match[2].lower().split("/")[1:]:
        word = _inflect(word, morpheme)
    return word


def _segment(speaker: str, line: str) -> Segment:
    text, pauses = _PAUSE.subn("", _NOT_SPOKEN.sub("", tidy(line)))
    text, unintelligible = _UNINTELLIGIBLE.subn("", _WORD_WITH_MORPHEMES.sub(_spell, text))
    text = re.sub(r"[()<>*%^~]", "", text).replace("_", " ")
    return Segment(text, speaker, pauses=pauses, unintelligible=unintelligible)


def parse_salt(text: str) -> Conversation:
    declared = _SPEAKER_LINE.match(text)
    if not declared:
        raise UserError("A SALT file starts with its speakers, such as: $ Client, Examiner")
    names = [name.strip() for name in declared[1].split(",") if name.strip()]
    by_initial = {name[0].upper(): name for name in names}
    if len(by_initial) < len(names):
        raise UserError("Two speakers on the $ line start with the same letter. Rename one.")
    turns: list[tuple[str | None, list[str]]] = []
    for line in text[declared.end() :].splitlines():
        if start := re.match(r"([^\Wai])(?::|\s)\s*", line):  # "a" and "i" are words
            if speaker := by_initial.get(start[1].upper()):
                turns.append((speaker, [line[start.end() :]]))
                continue
            if start[1].isupper() and start[1] not in "AI":
                raise UserError(
                    f"A line starts with {start[1]}, who is not on the $ line. Add them."
                )
        if line.startswith(";") and turns and turns[-1][0]:
            turns[-1][1].append(" ;")  # a pause before the same speaker goes on
        elif line.startswith(("+", "-", "=", ":", ";")):
            turns.append((None, []))
        elif turns:
            turns[-1][1].append(line)
    segments = [_segment(speaker, " ".join(lines)) for speaker, lines in turns if speaker]
    # SALT lists the speaker under study first.
    aliases = {name: [name[0]] for name in names} | {names[0]: [names[0][0], "participant"]}
    return Conversation("salt", segments, marks_utterances=True, aliases=aliases)
