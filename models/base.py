"""What the pipeline asks of a model."""

import json
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from speechlens.errors import UserError
from speechlens.records import Transcript

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Masks = NDArray[np.bool_]  # (masks, words): True keeps the word
Words = Sequence[str]

Features = TypeVar("Features")


@dataclass(frozen=True)
class Rows(Generic[Features]):
    """Featurised samples with their class and participant numbers."""

    features: Sequence[Features]
    labels: Ints
    participants: Ints
    n_classes: int

    def take(self, indices: Ints) -> "Rows[Features]":
        features = [self.features[index] for index in indices]
        return Rows(features, self.labels[indices], self.participants[indices], self.n_classes)

    @property
    def weights(self) -> Floats:
        """Each participant counts once, however many samples they gave."""
        return 1 / np.bincount(self.participants)[self.participants]


@dataclass(frozen=True)
class Saved:
    """Arrays and JSON values, which is all that is ever stored: a pickle could run code."""

    arrays: dict[str, NDArray[Any]]
    values: dict[str, Any]

    def to_bytes(self) -> bytes:
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        values = json.dumps(self.values)
        return safetensors.numpy.save(
            arrays, metadata={"values": values, "crc32": _checksum(arrays, values)}
        )

    @classmethod
    def read(cls, path: Path) -> "Saved":
        try:
            with safe_open(path, framework="numpy") as file:
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                stored = file.metadata()
            if stored["crc32"] == _checksum(arrays, stored["values"]):
                return cls(arrays, json.loads(stored["values"]))
        except (SafetensorError, FileNotFoundError, KeyError, TypeError):
            pass
        raise UserError(f"{path} is damaged or missing. Restore it from a backup.")

    @classmethod
    def is_whole(cls, path: Path) -> bool:
        """A unit of work that is not is simply done again."""
        try:
            return bool(cls.read(path))
        except UserError:
            return False


def _checksum(arrays: dict[str, NDArray[Any]], values: str) -> str:
    checksum = zlib.crc32(values.encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].ravel().data, zlib.crc32(name.encode(), checksum))
    return str(checksum)


class Classifier(Protocol):
    def predict(self, features: Sequence[Any]) -> Floats:
        """Probabilities, (samples, classes)."""


class Model(Protocol):
    """A featuriser, which sees one sample and no label, and a learner, which does all fitting."""

    def featurise(self, transcripts: Iterable[Transcript]) -> Iterable[Any]:
        """Each sample's features, in order. Samples come together only to be batched."""

    def fit(self, rows: Rows[Any], *, seed: int, watch: Rows[Any] | None = None) -> Classifier:
        """`watch` rows choose the epoch. Only the paper's protocol passes any."""


@dataclass(frozen=True)
class MaskedAnswers:
    """A classifier's logits, (masks, classes), for one text under several masks.

    A classifier that averages over words can say more at no cost. Its logits are the mean of
    `word_scores`, (masks, words, classes), over the kept words, plus a `cheap_part` of the masks.
    """

    logits: Floats
    word_scores: Floats | None = None
    cheap_part: Callable[[Masks], Floats] | None = None


@runtime_checkable
class WordClassifier(Protocol):
    """A classifier that LIME can question."""

    def answer(self, words: Words, masks: Masks) -> MaskedAnswers:
        """Computed at the fastest precision that the hardware has natively."""

    def word_vectors(self, words: Words, *, tuned: bool) -> Floats:
        """A vector for each word in its context, (words, width)."""


class StoredClassifier(Classifier, Protocol):
    @property
    def epochs(self) -> int: ...

    def save(self) -> Saved: ...


class StoredModel(Model, Protocol):
    """A model whose final fit is kept in the run. Baselines are refitted instead."""

    @property
    def pretrained(self) -> dict[str, str]:
        """What identifies the encoder or tagger that it is built on."""

    def fit(
        self, rows: Rows[Any], *, seed: int, watch: Rows[Any] | None = None
    ) -> StoredClassifier: ...

    def with_epochs(self, epochs: int) -> "StoredModel":
        """The same model, training for as long as its folds did."""

    def load(self, saved: Saved) -> StoredClassifier: ...
