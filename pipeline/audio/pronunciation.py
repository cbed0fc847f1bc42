"""A rough pronunciation for what no dictionary holds: fragments, non-words and stretched fillers.

It need only be near enough for the aligner to keep its place and find the vowels.
"""

import re
import unicodedata
from collections.abc import Callable

# The first pattern that matches at a position wins.
_RULES = {
    "tion": "SH AH N", "igh": "AY", "tch": "CH", "(?<=[^aeiou])le$": "AH L",
    "a(?=[^aeiour]e[sd]?$)": "EY", "i(?=[^aeiou]e[sd]?$)": "AY", "o(?=[^aeiour]e[sd]?$)": "OW",
    "u(?=[^aeiou]e[sd]?$)": "UW", "(?<=..[^aeiou])e(?=[sd]?$)": "",
    "ee|ea|ie": "IY", "oo|ew|ue": "UW", "ai|ay|ei|ey": "EY", "oa|oe|ow$|oh|o$": "OW",
    "ou|ow": "AW", "oi|oy": "OY", "au|aw": "AO", "[eiu]r+": "ER", "ar": "AA R", "or": "AO R",
    "ah": "AA", "uh|a$": "AH", "eh": "EH", "(?<=.)[iy]$": "IY", "y(?=[aeiou])": "Y",
    "ch": "CH", "sh": "SH", "th": "TH", "ph": "F", "ng": "NG", "wh": "W", "qu": "K W",
    "c(?=[eiy])": "S", "ck|c+|k|q": "K", "x": "K S", "j": "JH", "h+": "HH",
    "a+": "AE", "e+": "EH", "[iy]+": "IH", "o+": "AA", "u+": "AH",
} | {f"{letter}+": letter.upper() for letter in "bdfglmnprstvwz"}  # fmt: skip
_SPELLING = re.compile("|".join(f"({pattern})" for pattern in _RULES))
_SOUNDS = list(_RULES.values())
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def pronounce(word: str, look_up: Callable[[str], str | None]) -> str:
    """ARPAbet phones, separated by spaces."""
    letters = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
    letters = re.sub(r"\d", lambda digit: f"-{_DIGITS[int(digit[0])]}-", letters)
    # A dictionary reads a fragment such as "b" or "st" as a letter's name or an abbreviation.
    parts = [
        (look_up(part) if re.search("[aeiouy]", part) else None) or _sound_out(part)
        for part in filter(None, letters.split("-"))
    ]
    return " ".join(" ".join(parts).split()) or "AH"


def _sound_out(letters: str) -> str:
    return " ".join(_SOUNDS[(match.lastindex or 1) - 1] for match in _SPELLING.finditer(letters))
