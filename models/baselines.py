"""What a model must beat: the commonest label, the length of a sample, and TF-IDF."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from speechlens.models.base import Floats, Model, Rows
from speechlens.records import Transcript


@dataclass(frozen=True)
class _Fitted:
    predict: Callable[[Sequence[Any]], Floats]


@dataclass(frozen=True)
class Majority:
    """Answers with the whole cohort's label shares.

    A training fold's shares lean away from its held-out labels, which would push this baseline
    below chance (to zero under leave-one-out) and flatter every other model.
    """

    shares: Floats

    def featurise(self, transcripts: Iterable[Transcript]) -> Iterable[None]:
        return (None for _ in transcripts)

    def fit(self, rows: Rows[None], *, seed: int, watch: Rows[None] | None = None) -> _Fitted:
        return _Fitted(lambda features: np.tile(self.shares, (len(features), 1)))


@dataclass(frozen=True)
class _Regression:
    describe: Callable[[Transcript], Any]
    transformer: Callable[[], Any]
    inverse_penalty: float

    def featurise(self, transcripts: Iterable[Transcript]) -> Iterable[Any]:
        return map(self.describe, transcripts)

    def fit(self, rows: Rows[Any], *, seed: int, watch: Rows[Any] | None = None) -> _Fitted:
        regression = LogisticRegression(
            C=self.inverse_penalty, class_weight="balanced", max_iter=1000
        )
        pipeline = make_pipeline(self.transformer(), regression)
        pipeline.fit(rows.features, rows.labels, logisticregression__sample_weight=rows.weights)
        return _Fitted(pipeline.predict_proba)


def _log_length(transcript: Transcript) -> list[float]:
    return [np.log1p(len(transcript.words))]


def _words_and_pairs(transcript: Transcript) -> list[str]:
    return [*transcript.words, *map(" ".join, pairwise(transcript.words))] or [""]


def covariate_baseline() -> Model:
    """Its features are no transcript's: the caller supplies each sample's covariates as numbers."""

    def scaling() -> Any:
        filler = SimpleImputer(strategy="median", keep_empty_features=True)
        return make_pipeline(filler, StandardScaler())

    return _Regression(lambda _: None, scaling, 1)


def baselines(label_shares: Floats) -> dict[str, Model]:
    return {
        "majority": Majority(label_shares),
        "length": _Regression(_log_length, StandardScaler, 1),
        "tfidf": _Regression(_words_and_pairs, lambda: TfidfVectorizer(analyzer=list), 10),
    }
