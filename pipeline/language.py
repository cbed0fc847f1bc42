"""Telling text that is plainly in another language from disordered text in the expected one."""

import math
from collections.abc import Sequence

import regex
from wordfreq import available_languages, get_frequency_dict

from speechlens.words import is_filler

_FEWEST_WORDS = 8
# The rarest word in wordfreq's small lists is used once in a million.
_UNKNOWN_FREQUENCY = 3e-7
_EVERYDAY_FREQUENCY = 1e-5
# In powers of ten for the average word. Neologisms are rare in every language, and add nothing.
_PLAIN_LEAD = 0.6
_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.VERSION1)
_WITHOUT_SPACES = {"ja", "ko", "zh"}


def is_plainly_not(language: str, words: Sequence[str]) -> bool:
    """False where there is too little to judge by, or no word list for the language."""
    distinct = {word for word in words if not is_filler(word)}
    if language == "en" and 2 * sum(map(_in_other_script, distinct)) > len(distinct):
        return True
    languages = available_languages("small").keys() - _WITHOUT_SPACES
    if len(distinct) < _FEWEST_WORDS or language not in languages:
        return False
    own = get_frequency_dict(language, "small")
    # Nearly all text ends here, without loading the other lists.
    if sum(own.get(word, 0) >= _EVERYDAY_FREQUENCY for word in distinct) > 0.7 * len(distinct):
        return False
    to_beat = _familiarity(distinct, language) + _PLAIN_LEAD
    return any(_familiarity(distinct, other) > to_beat for other in sorted(languages))


def _in_other_script(word: str) -> bool:
    return _OTHER_SCRIPT.match(word) is not None


def _familiarity(words: set[str], language: str) -> float:
    frequencies = get_frequency_dict(language, "small")
    return sum(math.log10(frequencies.get(word, _UNKNOWN_FREQUENCY)) for word in words) / len(words)
