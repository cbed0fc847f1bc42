"""The neighbourhood that LIME explores: a text with some of its words deleted, as in eli5."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from speechlens.models.base import Floats, Ints, Masks

_DELETED_BY_TERM = 0.3
_CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class MaskBatch:
    masks: Masks
    similarity: Floats


class TermText:
    """A text's words, each belonging to a term: a word with its tag."""

    def __init__(self, words: Sequence[str], tags: Sequence[str]) -> None:
        self.words = tuple(words)
        pairs = list(zip(words, tags, strict=True))
        self.terms = list(dict.fromkeys(pairs))
        index = {term: position for position, term in enumerate(self.terms)}
        self.term_of_word: Ints = np.array([index[pair] for pair in pairs])
        self.counts = np.bincount(self.term_of_word)

    @cached_property
    def _membership(self) -> sparse.csr_array:
        ones = np.ones(len(self.words), dtype=np.float32)
        return sparse.csr_array((ones, (self.term_of_word, np.arange(len(self.words)))))

    def sum_by_term(self, by_word: Floats | Masks) -> Floats:
        """From (rows, words) to (rows, terms). For masks, the occurrences that each keeps."""
        return (self._membership @ by_word.T.astype(np.float32)).T

    def draw(self, count: int, rng: np.random.Generator) -> MaskBatch:
        """Keep a uniform share of the words (70% of masks) or of the terms (30%).

        The shares are stratified, which steadies both the fit and its cost. Similarity is the
        cosine to the whole text, the root of the share kept. The empty text keeps a little weight,
        or a one-word text could not be explained.
        """
        n_by_term = round(count * _DELETED_BY_TERM)
        by_word = _keep_uniform_share(count - n_by_term, len(self.words), rng)
        by_term = _keep_uniform_share(n_by_term, len(self.terms), rng)
        shares = [np.maximum(kept.sum(axis=1), 0.1) / kept.shape[1] for kept in (by_word, by_term)]
        masks = np.vstack([by_word, by_term[:, self.term_of_word]])
        return MaskBatch(masks, np.sqrt(np.concatenate(shares)))

    def draw_batches(self, count: int, rng: np.random.Generator) -> Iterator[MaskBatch]:
        """`count` masks, in batches small enough that memory does not depend on the count."""
        size = max(400, _CELLS_AT_ONCE // len(self.words))
        for start in range(0, count, size):
            yield self.draw(min(size, count - start), rng)


def _keep_uniform_share(count: int, units: int, rng: np.random.Generator) -> Masks:
    shares = ((np.arange(count) + rng.random(count)) / max(count, 1)).astype(np.float32)
    return rng.random((count, units), dtype=np.float32) < shares[:, None]
