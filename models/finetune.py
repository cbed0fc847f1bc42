"""The amyloid paper's recipe: tune every layer under a head that reads the first token."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn

from speechlens.models import training
from speechlens.models.base import Floats, MaskedAnswers, Masks, Rows, Saved, Words
from speechlens.models.encoder import Encoder, Tokens
from speechlens.records import Transcript


def _new_head(width: int, n_classes: int) -> nn.Module:
    """The shape and starting values of RoBERTa's own classification head."""
    hidden, output = nn.Linear(width, width), nn.Linear(width, n_classes)
    for layer in (hidden, output):
        nn.init.normal_(layer.weight, std=0.02)
        nn.init.zeros_(layer.bias)
    return nn.Sequential(nn.Dropout(0.1), hidden, nn.Tanh(), nn.Dropout(0.1), output).eval()


@dataclass(frozen=True)
class FineTuned:
    """A long text's logits are the mean of its windows'."""

    untuned: Encoder
    encoder: Encoder
    head: nn.Module
    epochs: int

    def predict(self, features: Sequence[Words]) -> Floats:
        return softmax(self._logits(map(self.encoder.tokenise, features), exact=True), axis=1)

    def answer(self, words: Words, masks: Masks) -> MaskedAnswers:
        tokens = self.encoder.tokenise(words)
        return MaskedAnswers(self._logits(map(tokens.keep, masks), exact=False))

    def word_vectors(self, words: Words, *, tuned: bool) -> Floats:
        encoder = self.encoder if tuned else self.untuned
        return encoder.word_vectors(words, lambda states: states[-1], exact=False)

    def save(self) -> Saved:
        arrays = training.arrays_of(self.encoder.network, "encoder")
        return Saved(arrays | training.arrays_of(self.head, "head"), {"epochs": self.epochs})

    def _logits(self, texts: Iterable[Tokens], exact: bool) -> Floats:
        readings = self.encoder.read(texts, lambda states: self.head(states[-1]), exact=exact)
        # Special tokens alternate: each window's start, then its end.
        starts = [values[tokens.shares() == 0][::2] for tokens, values in readings]
        return np.array([logits.mean(axis=0) for logits in starts], dtype=np.float64)


class FineTuning(training.Recipe):
    def featurise(self, transcripts: Iterable[Transcript]) -> Iterable[Words]:
        return (transcript.words for transcript in transcripts)

    def fit(self, rows: Rows[Words], *, seed: int, watch: Rows[Words] | None = None) -> FineTuned:
        encoder = self.encoder
        network = copy.deepcopy(encoder.network)

        def logits_of(texts: Sequence[Words]) -> Tensor:
            by_text = [encoder.windows(encoder.tokenise(words)) for words in texts]
            windows = [window for text in by_text for window in text]
            starts = np.cumsum([0] + [len(window.ids) for window in windows[:-1]])
            logits = head(encoder.states(network, windows)[-1][starts])
            parts = logits.split([len(text) for text in by_text])
            return torch.stack([part.mean(dim=0) for part in parts])

        with training.seeded(seed):
            head = _new_head(encoder.width, rows.n_classes).to(encoder.device)
            trainable = nn.ModuleList([network, head])
            epochs = training.train(
                trainable, logits_of, rows, watch=watch, settings=self.settings, encoder=encoder
            )
        return FineTuned(encoder, encoder.with_network(network), head, epochs)

    def load(self, saved: Saved) -> FineTuned:
        network = copy.deepcopy(self.encoder.network)
        head = _new_head(self.encoder.width, len(saved.arrays["head.4.bias"]))
        training.restore(network, "encoder", saved.arrays)
        training.restore(head, "head", saved.arrays)
        tuned = self.encoder.with_network(network)
        return FineTuned(self.encoder, tuned, head.to(tuned.device), saved.values["epochs"])
