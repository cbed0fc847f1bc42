"""Models that learn from rows of numbers. A transcript is one row; a recording, one a vowel."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np

from speechlens.models.base import Floats, Rows, Saved
from speechlens.records import Measure, Transcript

Arrays = Mapping[str, Any]


class Learner(Protocol):
    """It sees complete, standardised rows, and its fit is nothing but arrays."""

    def fit(self, values: Floats, targets: Floats, weights: Floats, seed: int) -> Arrays:
        """`targets` are one-hot, (rows, classes)."""

    def probabilities(self, fitted: Arrays, values: Floats) -> Floats: ...


@dataclass(frozen=True)
class Scaling:
    """Fills gaps with the training rows' median, then standardises."""

    median: Floats
    mean: Floats
    factor: Floats

    @classmethod
    def of(cls, values: Floats) -> "Scaling":
        with warnings.catch_warnings(action="ignore"):  # about columns with no value at all
            median = np.nan_to_num(np.nanmedian(values, axis=0))
        filled = np.where(np.isnan(values), median, values)
        mean, spread = filled.mean(axis=0), filled.std(axis=0)
        # Nothing can be learnt about a constant, so its other values must not move an answer.
        varies = spread > 1e-6 * np.abs(mean) + 1e-12
        return cls(median, mean, np.divide(1, spread, out=np.zeros_like(spread), where=varies))

    def __call__(self, values: Floats) -> Floats:
        filled = np.where(np.isnan(values), self.median, values)
        return ((filled - self.mean) * self.factor).astype(np.float32)


@dataclass(frozen=True)
class TabularClassifier:
    learner: Learner
    scaling: Scaling
    fitted: Arrays
    epochs: int = 0

    def predict(self, features: Sequence[Floats]) -> Floats:
        """A sample's probabilities are the mean of its rows'."""
        sizes = np.array(list(map(len, features)))
        by_row = self.predict_rows(np.concatenate(features))
        return np.add.reduceat(by_row, sizes.cumsum() - sizes) / sizes[:, None]

    def predict_rows(self, values: Floats) -> Floats:
        return self.learner.probabilities(self.fitted, self.scaling(values)).astype(float)

    def predict_variants(self, variants: Floats) -> Floats:
        """From versions of one sample, (variants, rows, measures), to (variants, classes)."""
        by_row = self.predict_rows(variants.reshape(-1, variants.shape[2]))
        return by_row.reshape(*variants.shape[:2], -1).mean(axis=1)

    def save(self) -> Saved:
        return Saved({**self.fitted, "scaling": np.stack(list(vars(self.scaling).values()))}, {})


@dataclass(frozen=True)
class TabularModel:
    """`measures` name the columns. A model whose columns mean nothing to a reader has none."""

    describe: Callable[[Iterable[Transcript]], Iterable[Floats]]
    learner: Learner
    measures: tuple[Measure, ...] = ()
    pretrained: dict[str, str] = field(default_factory=dict)
    scored_by_row: bool = False

    def featurise(self, transcripts: Iterable[Transcript]) -> Iterable[Floats]:
        return self.describe(transcripts)

    def fit(
        self, rows: Rows[Floats], *, seed: int, watch: Rows[Floats] | None = None
    ) -> TabularClassifier:
        sizes = list(map(len, rows.features))
        values = np.concatenate(rows.features)
        scaling = Scaling.of(values)
        targets = np.eye(rows.n_classes)[rows.labels.repeat(sizes)]
        fitted = self.learner.fit(scaling(values), targets, rows.weights.repeat(sizes), seed)
        return self._classifier(scaling, fitted)

    def with_epochs(self, epochs: int) -> Self:
        return self

    def load(self, saved: Saved) -> TabularClassifier:
        fitted = dict(saved.arrays)
        return self._classifier(Scaling(*fitted.pop("scaling")), fitted)

    def _classifier(self, scaling: Scaling, fitted: Arrays) -> TabularClassifier:
        return TabularClassifier(self.learner, scaling, fitted)
