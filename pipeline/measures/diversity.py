"""How sentences follow on from each other, and how varied the words are."""

import math
from collections import Counter

import numpy as np

from speechlens.pipeline.measures.base import Text, group, mean, ratio
from speechlens.words import is_filler


def _coherence(text: Text, apart: int) -> float:
    vectors = text.parse.sentence_vectors
    norms = np.linalg.norm(vectors, axis=1)
    products = np.sum(vectors[apart:] * vectors[:-apart], axis=1)
    sizes = norms[apart:] * norms[:-apart]
    return mean(products[sizes > 0] / sizes[sizes > 0])


def _entropy(text: Text) -> float:
    shares = [count / len(text.words) for count in Counter(text.words).values()]
    return sum(share * math.log2(1 / share) for share in shares) if shares else math.nan


def _repeated_phrases(text: Text, size: int) -> float:
    phrases = list(zip(*(text.words[start:] for start in range(size)), strict=False))
    return 1 - ratio(len(set(phrases)), len(phrases))


def _out_of_vocabulary(text: Text) -> float:
    if not text.parse.sentence_vectors.shape[1]:
        return math.nan
    return text.share(lambda token: not (token.has_vector or is_filler(token.text)))


FORMULAS = group(
    "Coherence",
    (
        "coherence_1",
        "Coherence, next sentence",
        "Mean cosine between the word vectors of each sentence and the next.",
        lambda t: _coherence(t, 1),
    ),
    (
        "coherence_2",
        "Coherence, two sentences on",
        "Mean cosine between the word vectors of sentences two apart.",
        lambda t: _coherence(t, 2),
    ),
) | group(
    "Lexical diversity",
    ("n_types", "Different words", "Distinct words.", lambda t: len(set(t.words))),
    (
        "type_token_ratio",
        "Type-token ratio",
        "Distinct words over all words; it falls as a sample grows.",
        lambda t: ratio(len(set(t.words)), len(t.words)),
    ),
    (
        "said_once",
        "Words said once",
        "Share of the words that occur only once.",
        lambda t: ratio(list(Counter(t.words).values()).count(1), len(t.words)),
    ),
    ("word_entropy", "Word entropy", "Shannon entropy of the sample's words, in bits.", _entropy),
    (
        "reused_pairs",
        "Reused word pairs",
        "Share of two-word sequences that were said before.",
        lambda t: _repeated_phrases(t, 2),
    ),
    (
        "reused_triples",
        "Reused word triples",
        "Share of three-word sequences that were said before.",
        lambda t: _repeated_phrases(t, 3),
    ),
    (
        "out_of_vocabulary",
        "Out-of-vocabulary words",
        "Share of tokens, other than fillers, that have no word vector: often paraphasias.",
        _out_of_vocabulary,
    ),
)
