"""What counts as a word. Training, explaining and predicting all go through this module."""

import unicodedata
from collections.abc import Container

import regex

_LETTERS = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*"
_WORD = regex.compile(rf"{_LETTERS}(?:['-]{_LETTERS})*")

# Word processors restyle apostrophes and hyphens, and leave invisible marks inside words.
_PLAIN_FORMS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc\u00b4`\u2032", "'")
    | dict.fromkeys("\u2010\u2011", "-")
    | dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff", "")
    | {"\ufb01": "fi", "\ufb02": "fl"}
)

# Filled pauses and backchannels as transcribers spell and stretch them: uh, umm, erm, mm-hm.
_HUM = r"u+h+u*m*|u+m+|u+r+m*|e+r+m*|e+h+m*|a+h+m*|o+h+|h+m+|h+u+h+|m+h+m*|m{2,}|u{2,}"
_FILLER = regex.compile(rf"(?:{_HUM})(?:-(?:{_HUM}|hum))*")


def tidy(text: str) -> str:
    """The text as written, with one form for each letter, apostrophe, hyphen and space."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_PLAIN_FORMS)).split())


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where each word starts and ends in tidied text."""
    return [match.span() for match in _WORD.finditer(text)]


def split_words(text: str) -> list[str]:
    """Lower-case words without punctuation. Fillers, fragments and repeats stay."""
    return [word.lower() for word in _WORD.findall(tidy(text))]


def without_words(text: str, words: Container[str]) -> str:
    kept = _WORD.sub(lambda word: "\0" if word[0].lower() in words else word[0], text)
    return tidy(regex.sub("\0,?", "", kept))


def has_words(text: str) -> bool:
    return _WORD.search(text.translate(_PLAIN_FORMS)) is not None


def is_filler(word: str) -> bool:
    return _FILLER.fullmatch(word) is not None


def term_name(word: str, tag: str) -> str:
    """ "there/EX", or the word alone in a run without tags."""
    return f"{word}/{tag}" if tag else word


def language_code(name: str) -> str:
    """ "en" from "en-GB"."""
    return regex.split("[-_]", name.lower())[0]
