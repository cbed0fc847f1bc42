"""The markers that clinicians know. They are an addition to the pathology paper's measures."""

import math
from collections import Counter

from wordfreq import zipf_frequency

from speechlens.pipeline.measures.base import Text, group, mean, ratio
from speechlens.words import is_filler

_LIGHT_VERBS = {"be", "come", "do", "get", "give", "go", "have", "make", "put", "take"}
_PROPOSITIONS = ("VERB", "ADJ", "ADV", "ADP", "CCONJ", "SCONJ")
_LONGEST_REPEAT = 4
# Short enough to be defined for a severely nonfluent speaker.
_WINDOW = 25


def _repeats(text: Text) -> int:
    words = [word for word in text.words if not is_filler(word)]
    count, at = 0, 1
    while at < len(words):
        sizes = range(1, min(at, _LONGEST_REPEAT) + 1)
        size = next((n for n in sizes if words[at - n : at] == words[at : at + n]), 0)
        count, at = count + bool(size), at + (size or 1)
    return count


def _frequency(text: Text, pos: str) -> float:
    scores = (zipf_frequency(token.text, "en") for token in text.tokens if token.pos == pos)
    return mean(filter(None, scores))


def _definite_share(text: Text) -> float:
    articles = Counter(token.text for token in text.tokens if token.pos == "DET")
    return ratio(articles["the"], articles["the"] + articles["a"] + articles["an"])


def _moving_type_token_ratio(text: Text) -> float:
    if len(text.words) < _WINDOW:
        return math.nan
    starts = range(len(text.words) - _WINDOW + 1)
    return mean(len(set(text.words[start : start + _WINDOW])) for start in starts) / _WINDOW


FORMULAS = group(
    "Clinical markers",
    (
        "fillers_per_100",
        "Fillers per 100 words",
        "Filled pauses such as uh, um and erm, per 100 words.",
        lambda t: 100 * mean(map(is_filler, t.words)),
    ),
    (
        "repeats_per_100",
        "Repeats per 100 words",
        "Times that one to four words are said again at once, fillers aside, per 100 words.",
        lambda t: 100 * ratio(_repeats(t), len(t.words)),
    ),
    (
        "noun_frequency",
        "Noun frequency",
        "Mean Zipf frequency of the nouns that wordfreq knows; higher is commoner.",
        lambda t: _frequency(t, "NOUN"),
    ),
    (
        "verb_frequency",
        "Verb frequency",
        "Mean Zipf frequency of the verbs that wordfreq knows; higher is commoner.",
        lambda t: _frequency(t, "VERB"),
    ),
    (
        "light_verbs",
        "Light verbs",
        f"Share of main verbs that are {', '.join(sorted(_LIGHT_VERBS))}.",
        lambda t: mean(token.lemma in _LIGHT_VERBS for token in t.tokens if token.pos == "VERB"),
    ),
    (
        "definite_articles",
        "Definite articles",
        "Share of articles that are the, and not a or an.",
        _definite_share,
    ),
    (
        "noun_pronoun_ratio",
        "Noun-pronoun ratio",
        "Nouns over pronouns.",
        lambda t: ratio(t.pos["NOUN"], t.pos["PRON"]),
    ),
    (
        "noun_verb_ratio",
        "Noun-verb ratio",
        "Nouns over main verbs.",
        lambda t: ratio(t.pos["NOUN"], t.pos["VERB"]),
    ),
    (
        "utterance_length",
        "Utterance length",
        "Mean words in an utterance as transcribed, fillers aside.",
        lambda t: ratio(sum(not is_filler(w) for w in t.words), len(t.transcript.utterances)),
    ),
    (
        "idea_density",
        "Idea density",
        "Verbs, adjectives, adverbs, prepositions and conjunctions over words other than fillers.",
        lambda t: ratio(
            sum(t.pos[tag] for tag in _PROPOSITIONS), sum(not is_filler(w) for w in t.words)
        ),
    ),
    (
        "moving_type_token_ratio",
        "Moving type-token ratio",
        f"Mean share of distinct words in every stretch of {_WINDOW} words.",
        _moving_type_token_ratio,
    ),
)
