"""Running an encoder over texts of any length, without padding."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from speechlens.models import hardware, kernels
from speechlens.models.base import Floats, Ints, Words
from speechlens.models.pretrained import load_pretrained
from speechlens.models.workers import map_on_cores

# Families whose layers are a plain stack with full attention. Others run a window at a time.
_PACKABLE = {"bert", "camembert", "distilbert", "roberta", "xlm-roberta"}
_LONGEST_WINDOW = 512
_SPECIAL = -1

# From the states after the embeddings and after each layer, (tokens, width), to (tokens, values).
Readout = Callable[[list[Tensor]], Tensor]


@dataclass(frozen=True)
class Tokens:
    """Token ids, and the position of the word that each came from."""

    ids: Ints
    owners: Ints
    n_words: int

    def keep(self, mask: Any) -> "Tokens":
        kept = mask[self.owners]
        return Tokens(self.ids[kept], self.owners[kept], self.n_words)

    def shares(self) -> Floats:
        """Each token's part of its word: a third for each of three subwords, 0 for <s>."""
        pieces = np.bincount(self.owners - _SPECIAL)[self.owners - _SPECIAL]
        return np.where(self.owners == _SPECIAL, 0, 1 / pieces).astype(np.float32)


def join_windows(windows: Sequence[Tokens]) -> Tokens:
    ids = np.concatenate([window.ids for window in windows])
    return Tokens(ids, np.concatenate([window.owners for window in windows]), windows[0].n_words)


class Encoder:
    def __init__(self, name: str, revision: str | None = None) -> None:
        pretrained = load_pretrained(name, revision)
        self.identity = {
            "encoder_revision": pretrained.revision,
            "encoder_weights": pretrained.fingerprint,
        }
        self.device = hardware.best_device()
        self.use_bf16 = hardware.has_native_bf16(self.device)
        self.network = pretrained.network.to(self.device)
        config = self.network.config
        self.width: int = config.hidden_size
        self.is_packable = config.model_type in _PACKABLE
        if self.is_packable:
            self.network.set_attn_implementation(kernels.PACKED_ATTENTION)
        kernels.use_fast_dropout(self.network)

        tokenizer = pretrained.tokenizer
        self._start, self._end = tokenizer.cls_token_id, tokenizer.sep_token_id
        # The backend changes no state when it encodes, so threads can share it.
        self._tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        # RoBERTa numbers positions from just past its padding id.
        self._first_position = getattr(self.network.embeddings, "padding_idx", -1) + 1
        positions = config.max_position_embeddings - self._first_position
        self._window_tokens = min(positions, _LONGEST_WINDOW) - 2
        # Larger packs fall out of a CPU's cache; a GPU needs them to be kept busy.
        self._pack_tokens = 768 if self.device.type == "cpu" else 16384

    def with_network(self, network: nn.Module) -> "Encoder":
        """This encoder with tuned weights."""
        other = copy.copy(self)
        other.network = network
        for engine in ("_exact_engine", "_bf16_engine"):
            other.__dict__.pop(engine, None)
        return other

    def tokenise(self, words: Words) -> Tokens:
        # Every word gets its mid-sentence form, so deleting a word changes no other's tokens.
        distinct = list(dict.fromkeys(words))
        encodings = self._tokenizer.encode_batch(
            [f" {word}" for word in distinct], add_special_tokens=False
        )
        pieces = {word: encoding.ids for word, encoding in zip(distinct, encodings, strict=True)}
        ids = np.array([piece for word in words for piece in pieces[word]], dtype=np.int64)
        sizes = np.array([len(pieces[word]) for word in words], dtype=np.int64)
        return Tokens(ids, np.repeat(np.arange(len(words)), sizes), len(words))

    def windows(self, tokens: Tokens) -> list[Tokens]:
        """The fewest equal windows that hold the whole text, each between its special tokens."""
        count = max(1, -(-len(tokens.ids) // self._window_tokens))
        parts = zip(
            np.array_split(tokens.ids, count), np.array_split(tokens.owners, count), strict=True
        )
        return [
            Tokens(
                np.concatenate([[self._start], ids, [self._end]]),
                np.concatenate([[_SPECIAL], owners, [_SPECIAL]]),
                tokens.n_words,
            )
            for ids, owners in parts
        ]

    def layers(self, network: Any) -> nn.ModuleList:
        return (network.encoder if hasattr(network, "encoder") else network.transformer).layer

    def states(self, network: Any, windows: Sequence[Tokens]) -> list[Tensor]:
        """The hidden states, (tokens, width), after the embeddings and after each layer."""
        ids = [torch.from_numpy(window.ids).to(self.device) for window in windows]
        if not self.is_packable:
            outputs = [network(row[None], output_hidden_states=True).hidden_states for row in ids]
            return [torch.cat(layer, dim=1)[0] for layer in zip(*outputs, strict=True)]
        lengths = [len(row) for row in ids]
        positions = torch.cat([torch.arange(length) for length in lengths]) + self._first_position
        embedded = network.embeddings(
            input_ids=torch.cat(ids)[None], position_ids=positions[None].to(self.device)
        )[0]
        return run_layers(self.layers(network), embedded, lengths)

    def read(
        self, texts: Iterable[Tokens], readout: Readout, *, exact: bool
    ) -> Iterator[tuple[Tokens, Floats]]:
        """Each text's windows, joined, with their readout. Memory is bounded by a few packs."""
        in_bf16 = self.use_bf16 and not exact
        engine = self._bf16_engine if in_bf16 else self._exact_engine

        def run(pack: list[tuple[int, Tokens]]) -> list[tuple[int, Tokens, Floats]]:
            numbers, windows = zip(*pack, strict=True)
            with torch.inference_mode():
                with self.autocast(in_bf16 and self.device.type == "cuda"):
                    states = self.states(engine, [*windows, *self._filler(windows)])
                values = readout([state.float() for state in states]).cpu().numpy()
            parts = np.split(values, np.cumsum([len(window.ids) for window in windows]))[:-1]
            return list(zip(numbers, windows, parts, strict=True))

        mapper = map_on_cores if self.device.type == "cpu" else map
        results = chain.from_iterable(mapper(run, self._packs(texts)))
        for _, group in groupby(results, key=itemgetter(0)):
            _, windows, values = zip(*group, strict=True)
            yield join_windows(windows), np.concatenate(values)

    def _filler(self, windows: Sequence[Tokens]) -> list[Tokens]:
        """Rounds a pack's size up. oneDNN compiles and keeps a kernel for each size it meets."""
        missing = -sum(len(window.ids) for window in windows) % 32
        filler = Tokens(np.full(missing, self._end), np.full(missing, _SPECIAL), 0)
        return [filler] if missing and self.is_packable else []

    def _packs(self, texts: Iterable[Tokens]) -> Iterator[list[tuple[int, Tokens]]]:
        """Windows, each with its text's number, gathered into batches of about equal size."""
        pack, size = [], 0
        for number, text in enumerate(texts):
            for window in self.windows(text):
                pack.append((number, window))
                size += len(window.ids)
                if size >= self._pack_tokens:
                    yield pack
                    pack, size = [], 0
        if pack:
            yield pack

    def read_words(
        self, texts: Iterable[Tokens], readout: Readout, *, exact: bool
    ) -> Iterator[Floats]:
        """Each text's readout by word, (words, values): the mean of its subwords, 0 if masked."""
        for tokens, values in self.read(texts, readout, exact=exact):
            by_word = np.zeros((tokens.n_words + 1, values.shape[1]), dtype=np.float32)
            np.add.at(by_word, tokens.owners, values * tokens.shares()[:, None])
            yield by_word[:_SPECIAL]

    def word_vectors(self, words: Words, readout: Readout, *, exact: bool) -> Floats:
        return next(self.read_words([self.tokenise(words)], readout, exact=exact))

    def autocast(self, enabled: bool) -> torch.autocast:
        return torch.autocast(self.device.type, dtype=torch.bfloat16, enabled=enabled)

    @cached_property
    def _exact_engine(self) -> nn.Module:
        return self._engine(torch.float32)

    @cached_property
    def _bf16_engine(self) -> nn.Module:
        return self._engine(torch.bfloat16)

    def _engine(self, dtype: torch.dtype) -> nn.Module:
        if not (self.is_packable and hardware.has_onednn(self.device)):
            return self.network
        activation = getattr(self.network.config, "hidden_act", None)
        return kernels.prepacked(self.network, dtype, activation)


def run_layers(layers: Iterable[nn.Module], hidden: Tensor, lengths: list[int]) -> list[Tensor]:
    """`hidden`, and the state after each layer, for windows of these lengths laid end to end."""
    states = [hidden]
    for layer in layers:
        states.append(layer(states[-1][None], lengths=lengths)[0])
    return states
