"""scikit-learn's learners for rows of measures."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from speechlens.models.base import Floats
from speechlens.models.tabular import Arrays

# An SVM's time grows with the square of its rows.
_MOST_ROWS = 20_000


def _as_probabilities(scores: Floats) -> Floats:
    """With two classes scikit-learn gives one score, the second's."""
    scores = scores.reshape(len(scores), -1)
    return softmax(np.hstack([0 * scores, scores]) if scores.shape[1] == 1 else scores, axis=1)


@dataclass(frozen=True)
class Logistic:
    """For a few dozen speakers, a penalised line is as much as the data can support."""

    inverse_penalty: float = 0.3

    def fit(self, values: Floats, targets: Floats, weights: Floats, seed: int) -> Arrays:
        from sklearn.linear_model import LogisticRegression

        regression = LogisticRegression(C=self.inverse_penalty, max_iter=1000)
        regression.fit(values.astype(float), targets.argmax(axis=1), sample_weight=weights)
        return {"weights": regression.coef_, "bias": regression.intercept_}

    def probabilities(self, fitted: Arrays, values: Floats) -> Floats:
        return _as_probabilities(values @ fitted["weights"].T + fitted["bias"])


@dataclass(frozen=True)
class Companion:
    """A learner for comparison only: its fit is an object, and so cannot be stored."""

    build: Callable[..., Any]

    def fit(self, values: Floats, targets: Floats, weights: Floats, seed: int) -> Arrays:
        kept = np.random.default_rng(seed).permutation(len(values))[:_MOST_ROWS]
        estimator = self.build(random_state=seed)
        estimator.fit(values[kept], targets[kept].argmax(axis=1), sample_weight=weights[kept])
        return {"estimator": estimator}

    def probabilities(self, fitted: Arrays, values: Floats) -> Floats:
        estimator = fitted["estimator"]
        if hasattr(estimator, "decision_function"):
            return _as_probabilities(estimator.decision_function(values))
        return estimator.predict_proba(values)


def companions() -> dict[str, Companion]:
    """The acoustic paper's three, with its 14 trees."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier

    return {
        "svm": Companion(SVC),
        "forest": Companion(lambda **options: RandomForestClassifier(14, **options)),
        "tree": Companion(DecisionTreeClassifier),
    }
