"""How much was said, and in units of what size."""

from collections.abc import Callable, Iterator
from functools import cache

from pyphen import Pyphen

from speechlens.pipeline.measures.base import Formula, Text, group, mean, median, spread

_STATISTICS: dict[str, tuple[str, Callable[[list[int]], float]]] = {
    "mean": ("Mean", mean),
    "median": ("Median", median),
    "sd": ("Standard deviation", spread),
}


@cache
def _hyphenator() -> Pyphen:
    return Pyphen(lang="en")


def _syllables(text: Text) -> list[int]:
    return [_hyphenator().inserted(word).count("-") + 1 for word in text.words]


def _summaries(
    name: str, title: str, unit: str, sizes: Callable[[Text], list[int]]
) -> Iterator[tuple[str, str, str, Formula]]:
    for suffix, (statistic, summarise) in _STATISTICS.items():
        yield (
            f"{name}_{suffix}",
            f"{title}, {suffix.replace('sd', 'SD')}",
            f"{statistic} of the {unit}.",
            lambda text, summarise=summarise: summarise(sizes(text)),  # type: ignore[misc]
        )


FORMULAS = group(
    "Output and fluency",
    ("n_words", "Words", "Words spoken, with fillers and repeats.", lambda t: len(t.words)),
    ("n_characters", "Letters", "Characters in all words.", lambda t: sum(map(len, t.words))),
    (
        "n_sentences",
        "Sentences",
        "Sentences that the parser finds within the utterances.",
        lambda t: len(t.parse.sentences),
    ),
    *_summaries(
        "sentence_length",
        "Sentence length",
        "tokens in a sentence",
        lambda t: list(map(len, t.parse.sentences)),
    ),
    *_summaries(
        "word_length", "Word length", "characters in a word", lambda t: list(map(len, t.words))
    ),
    *_summaries("syllables", "Syllables a word", "parts that a word hyphenates into", _syllables),
)
