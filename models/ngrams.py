"""How often a text uses each word and word pair, as square roots of rates.

The root evens out the variance of rare and common words. Counting is vectorised because the
explainer asks for thousands of masked versions of a text at once.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from speechlens.models.base import Ints, Masks, Words
from speechlens.settings import FEWEST_TO_SHARE


class Ngrams:
    def __init__(self, words: Sequence[str], pairs: Ints) -> None:
        """`pairs` are sorted keys: first word's index * (len(words) + 1) + second word's index."""
        self.words = list(words)
        self.pairs = pairs
        self._index = {word: index for index, word in enumerate(words)}
        self._unknown = len(words)

    @classmethod
    def shared_by(cls, texts: Iterable[Words], participants: Ints) -> "Ngrams":
        """Those that several participants use: a rare word marks no group, and may name someone."""
        used: defaultdict[int, set[str | tuple[str, str]]] = defaultdict(set)
        for text, participant in zip(texts, participants, strict=True):
            used[participant].update(text, pairwise(text))
        users = Counter(ngram for ngrams in used.values() for ngram in ngrams)
        shared = [ngram for ngram, count in users.items() if count >= FEWEST_TO_SHARE]
        words = sorted(ngram for ngram in shared if isinstance(ngram, str))
        index = {word: position for position, word in enumerate(words)}
        keys = [
            index[ngram[0]] * (len(words) + 1) + index[ngram[1]]
            for ngram in shared
            if isinstance(ngram, tuple)
        ]
        return cls(words, np.sort(np.array(keys, dtype=np.int64)))

    def of_texts(self, texts: Sequence[Words]) -> sparse.csr_array:
        ids = self._ids(word for text in texts for word in text)
        rows = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
        return self._root_rates(rows, ids, len(texts))

    def of_masks(self, words: Words, masks: Masks) -> sparse.csr_array:
        rows, positions = np.nonzero(masks)
        return self._root_rates(rows, self._ids(words)[positions], len(masks))

    def _ids(self, words: Iterable[str]) -> Ints:
        return np.array([self._index.get(word, self._unknown) for word in words], dtype=np.int64)

    def _root_rates(self, rows: Ints, ids: Ints, n_rows: int) -> sparse.csr_array:
        known = ids != self._unknown
        keys = ids[:-1] * (self._unknown + 1) + ids[1:]
        slots = np.searchsorted(self.pairs, keys)
        paired = (np.append(self.pairs, -1)[slots] == keys) & (rows[:-1] == rows[1:])
        cells = (
            np.concatenate([rows[known], rows[1:][paired]]).astype(np.int32),
            np.concatenate([ids[known], slots[paired] + len(self.words)]).astype(np.int32),
        )
        shape = (n_rows, len(self.words) + len(self.pairs))
        counts = sparse.csr_array((np.ones(len(cells[0])), cells), shape=shape)
        lengths = np.repeat(np.bincount(rows, minlength=n_rows), np.diff(counts.indptr))
        counts.data = np.sqrt(counts.data / lengths)
        return counts
