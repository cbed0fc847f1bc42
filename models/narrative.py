"""The pathology paper's BERT model: the ensemble on one vector for the whole narrative."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from speechlens.models.base import Floats, MaskedAnswers, Masks, Words
from speechlens.models.encoder import Encoder, Tokens
from speechlens.models.ensemble import Ensemble
from speechlens.models.tabular import Arrays, Scaling, TabularClassifier, TabularModel
from speechlens.records import Transcript


def _last_layer(states: list[Tensor]) -> Tensor:
    return states[-1]


def _narrative_vectors(encoder: Encoder, texts: Iterable[Tokens], exact: bool) -> Iterator[Floats]:
    """The mean over words, (1, width). It is missing for a text with none."""
    for tokens, values in encoder.read(texts, _last_layer, exact=exact):
        shares = tokens.shares()[None]
        yield shares @ values / (shares.sum() or np.nan)


@dataclass(frozen=True, kw_only=True)
class NarrativeClassifier(TabularClassifier):
    encoder: Encoder

    def answer(self, words: Words, masks: Masks) -> MaskedAnswers:
        texts = map(self.encoder.tokenise(words).keep, masks)
        vectors = np.concatenate(list(_narrative_vectors(self.encoder, texts, exact=False)))
        return MaskedAnswers(np.log(self.predict_rows(vectors) + 1e-12))

    def word_vectors(self, words: Words, *, tuned: bool) -> Floats:
        return self.encoder.word_vectors(words, _last_layer, exact=False)


class NarrativeModel(TabularModel):
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        super().__init__(self._vectors, Ensemble(), pretrained=encoder.identity)

    def _vectors(self, transcripts: Iterable[Transcript]) -> Iterator[Floats]:
        texts = (self.encoder.tokenise(transcript.words) for transcript in transcripts)
        return _narrative_vectors(self.encoder, texts, exact=True)

    def _classifier(self, scaling: Scaling, fitted: Arrays) -> NarrativeClassifier:
        return NarrativeClassifier(self.learner, scaling, fitted, encoder=self.encoder)
