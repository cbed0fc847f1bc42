"""The standard recipe: a calibrated linear probe, then optional tuning of the top two layers.

logits = mean over words of (word vector · weights) + n-gram weights · n-gram rates
"""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import tee

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn

from speechlens.errors import UserError
from speechlens.models import kernels, training
from speechlens.models.base import Floats, MaskedAnswers, Masks, Rows, Saved, Words
from speechlens.models.encoder import Encoder, join_windows, run_layers
from speechlens.models.ngrams import Ngrams
from speechlens.models.stack import Linear, fit_stack
from speechlens.records import Transcript
from speechlens.settings import Settings

_TUNED_LAYERS = 2


def upper_half(states: list[Tensor]) -> Tensor:
    """The last layer alone is specialised for guessing masked words, and probes worse."""
    upper = states[len(states) // 2 :]
    return sum(upper[1:], upper[0]) / len(upper)


@dataclass(frozen=True)
class _FrozenPart:
    """What tuning needs from the layers that it leaves alone."""

    hidden: Tensor  # (tokens, width), entering the first tuned layer
    lengths: list[int]
    pooling: Tensor  # (tokens,), averages subwords and then words
    pooled: list[Tensor]  # (width,) for each state below `hidden`


@dataclass
class EncodedText:
    words: Words = field(repr=False)
    vector: Floats  # the untuned encoder's mean word vector
    frozen: _FrozenPart | None = None  # filled by the first fold that tunes, for all the others


def _mean_vectors(encoder: Encoder, texts: Iterable[Words]) -> Iterator[Floats]:
    for vectors in encoder.read_words(map(encoder.tokenise, texts), upper_half, exact=True):
        yield vectors.sum(axis=0, dtype=np.float64) / max(1, len(vectors))


@dataclass(frozen=True)
class Probe:
    untuned: Encoder
    encoder: Encoder
    head: Linear
    ngrams: Ngrams
    ngram_head: Linear
    epochs: int = 0

    def predict(self, features: Sequence[EncodedText]) -> Floats:
        texts = [text.words for text in features]
        frozen = [text.vector for text in features]
        vectors = np.array(list(_mean_vectors(self.encoder, texts)) if self.epochs else frozen)
        has_words = np.array([[bool(words)] for words in texts])
        logits = self.head(vectors) * has_words + self.ngram_head(self.ngrams.of_texts(texts))
        return softmax(logits, axis=1)

    def answer(self, words: Words, masks: Masks) -> MaskedAnswers:
        weights, bias = self._head_tensors()
        texts = map(self.encoder.tokenise(words).keep, masks)
        by_word = self.encoder.read_words(
            texts, lambda states: upper_half(states) @ weights + bias, exact=False
        )
        scores = np.stack(list(by_word))
        mean_score = scores.sum(axis=1) / np.maximum(masks.sum(axis=1, keepdims=True), 1)
        cheap_part = partial(self._ngram_logits, words)
        return MaskedAnswers(mean_score + cheap_part(masks), scores, cheap_part)

    def word_vectors(self, words: Words, *, tuned: bool) -> Floats:
        encoder = self.encoder if tuned else self.untuned
        return encoder.word_vectors(words, upper_half, exact=False)

    def save(self) -> Saved:
        arrays = {
            "weights": self.head.weights,
            "bias": self.head.bias,
            "ngram_weights": self.ngram_head.weights,
            "ngram_bias": self.ngram_head.bias,
            "ngram_pairs": self.ngrams.pairs,
        }
        if self.epochs:
            arrays |= training.arrays_of(_top_layers(self.encoder), "top")
        return Saved(arrays, {"epochs": self.epochs, "ngram_words": self.ngrams.words})

    def _ngram_logits(self, words: Words, masks: Masks) -> Floats:
        return self.ngram_head(self.ngrams.of_masks(words, masks))

    def _head_tensors(self) -> tuple[Tensor, Tensor]:
        to_tensor = partial(torch.tensor, dtype=torch.float32, device=self.encoder.device)
        return to_tensor(self.head.weights), to_tensor(self.head.bias)


def _top_layers(encoder: Encoder) -> nn.ModuleList:
    return encoder.layers(encoder.network)[-_TUNED_LAYERS:]


def _with_own_top_layers(encoder: Encoder) -> Encoder:
    other = encoder.with_network(kernels.copy_structure(encoder.network))
    layers = other.layers(other.network)
    for index in range(len(layers))[-_TUNED_LAYERS:]:
        layers[index] = copy.deepcopy(layers[index])
    return other


class Probing(training.Recipe):
    def __init__(self, encoder: Encoder, settings: Settings) -> None:
        if settings.epochs and not encoder.is_packable:
            raise UserError(
                "Tuning the top layers needs an encoder of the BERT or RoBERTa family. "
                "Leave out --epochs, or choose another --encoder."
            )
        super().__init__(encoder, settings)

    def featurise(self, transcripts: Iterable[Transcript]) -> Iterator[EncodedText]:
        texts, again = tee(transcript.words for transcript in transcripts)
        return map(EncodedText, texts, _mean_vectors(self.encoder, again))

    def fit(
        self, rows: Rows[EncodedText], *, seed: int, watch: Rows[EncodedText] | None = None
    ) -> Probe:
        texts = [text.words for text in rows.features]
        ngrams = Ngrams.shared_by(texts, rows.participants)
        head, ngram_head = fit_stack(
            np.array([text.vector for text in rows.features]),
            ngrams.of_texts(texts),
            targets=np.eye(rows.n_classes)[rows.labels],
            weights=rows.weights,
            participants=rows.participants,
            seed=seed,
        )
        probe = Probe(self.encoder, self.encoder, head, ngrams, ngram_head)
        return self._tune(probe, rows, seed, watch) if self.settings.epochs else probe

    def load(self, saved: Saved) -> Probe:
        arrays, epochs = saved.arrays, saved.values["epochs"]
        encoder = self.encoder
        if epochs:
            encoder = _with_own_top_layers(encoder)
            training.restore(_top_layers(encoder), "top", arrays)
        return Probe(
            self.encoder,
            encoder,
            Linear(arrays["weights"], arrays["bias"]),
            Ngrams(saved.values["ngram_words"], arrays["ngram_pairs"]),
            Linear(arrays["ngram_weights"], arrays["ngram_bias"]),
            epochs,
        )

    def _tune(
        self, probe: Probe, rows: Rows[EncodedText], seed: int, watch: Rows[EncodedText] | None
    ) -> Probe:
        encoder = _with_own_top_layers(self.encoder)
        top = _top_layers(encoder)
        weights, bias = probe._head_tensors()

        def logits_of(texts: Sequence[EncodedText]) -> Tensor:
            parts = [self._frozen_part(text) for text in texts]
            lengths = [length for part in parts for length in part.lengths]
            states = run_layers(top, torch.cat([part.hidden for part in parts]), lengths)
            # The head magnifies small differences between texts, so it needs full precision.
            with encoder.autocast(False):
                pooling = torch.block_diag(*(part.pooling for part in parts))
                below = map(torch.stack, zip(*(part.pooled for part in parts), strict=True))
                vectors = upper_half([*below, *(pooling @ state.float() for state in states)])
                lexical = probe.ngram_head(probe.ngrams.of_texts([text.words for text in texts]))
                return vectors @ weights + bias + bias.new_tensor(lexical)

        with training.seeded(seed):
            epochs = training.train(
                top, logits_of, rows, watch=watch, settings=self.settings, encoder=encoder
            )
        return replace(probe, encoder=encoder, epochs=epochs)

    def _frozen_part(self, text: EncodedText) -> _FrozenPart:
        if text.frozen is None:
            encoder = self.encoder
            windows = encoder.windows(encoder.tokenise(text.words))
            pooling = torch.from_numpy(join_windows(windows).shares() / len(text.words))
            pooling = pooling.to(encoder.device)
            with encoder.autocast(False):
                states = encoder.states(encoder.network, windows)
                *below, hidden = states[: -len(_top_layers(encoder))]
                pooled = [pooling @ state for state in below]
            lengths = [len(window.ids) for window in windows]
            text.frozen = _FrozenPart(hidden, lengths, pooling, pooled)
        return text.frozen
