"""Which phones are vowels, in ARPAbet, IPA or SAMPA."""

import re
import unicodedata
from collections.abc import Sequence

from speechlens.records import Span

# With a stress digit, and Kaldi's mark of the position in the word.
_ARPABET_VOWEL = re.compile(r"(A[AEHOWY]|AXR?|E[HRY]|I[HXY]|O[WY]|U[HWX])[012]?(_[BIES])?", re.I)
_IPA_VOWELS = "aeiouyæɑɒɐɔəɘɚɛɜɝɞɤɨɪɯɵøœɶʉʊʌʏᵻ"  # noqa: RUF001
_SAMPA_VOWELS = "AEIOUVQY@{}&123689"
_NOISE = re.compile(r"\{\w\w+\}|oov|unk", re.I)
_STRESS = "\u02c8\u02cc\"%'?"


def vowels_among(phones: Sequence[Span]) -> list[Span]:
    """The alphabet is judged from the whole tier: V and Y are consonants in ARPAbet alone."""
    labels = {phone.label for phone in phones}
    arpabet = {label for label in labels if _ARPABET_VOWEL.fullmatch(label)}
    # "aw", "ow" and "Aw" are also how some aligners spell diphthongs among IPA symbols.
    is_arpabet = bool(arpabet) and all(
        re.fullmatch(r"[\w{}#<>-]+", label, re.A) for label in labels
    )
    vowels = arpabet if is_arpabet else set(filter(_starts_with_vowel, labels))
    return [phone for phone in phones if phone.label in vowels and phone.end > phone.start]


def _starts_with_vowel(label: str) -> bool:
    first = unicodedata.normalize("NFD", label.lstrip(_STRESS))[:1] or " "
    return first in _IPA_VOWELS + _SAMPA_VOWELS and not _NOISE.fullmatch(label)
