"""Three linear readings of a text, blended and calibrated inside the training data.

The members are ridge regressions on the encoder's vector (style and syntax), on every n-gram
(many weak markers), and on the few n-grams that separate the groups best (one strong marker).
Their scores for participants they did not see decide how far each is trusted.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, sparse
from scipy.special import log_softmax
from sklearn.linear_model import Ridge

from speechlens.models.base import Floats, Ints

_INNER_FOLDS = 8
# Ridge penalties, as fractions of the features' total variance.
_BROAD_PENALTY = 0.5
_NARROW_PENALTY = 0.1
# An n-gram enters the narrow member as its t statistic passes this fraction of the largest.
_NARROW_CUTOFF = 0.6


@dataclass(frozen=True)
class Linear:
    weights: Floats  # (features, classes)
    bias: Floats  # (classes,)

    def __call__(self, features: Any) -> Floats:
        return features @ self.weights + self.bias


def fit_stack(
    vectors: Floats,
    ngrams: sparse.csr_array,
    *,
    targets: Floats,
    weights: Floats,
    participants: Ints,
    seed: int,
) -> tuple[Linear, Linear]:
    """The two linear maps, of vectors and of n-grams, whose sum is the logits.

    `targets` are one-hot, (samples, classes).
    """

    def fit_members(rows: Any) -> list[Linear]:
        return _members(vectors[rows], ngrams[rows], targets[rows], weights[rows])

    folds = _inner_folds(participants, targets.argmax(axis=1), seed)
    unseen_scores = np.zeros((*targets.shape, 3))
    for fold in np.unique(folds):
        out = folds == fold
        encoder, broad, narrow = fit_members(~out)
        scores = [encoder(vectors[out]), broad(ngrams[out]), narrow(ngrams[out])]
        unseen_scores[out] = np.stack(scores, axis=-1)
    trust, offsets = _blend(unseen_scores, targets, weights)
    encoder, broad, narrow = fit_members(slice(None))
    return (
        Linear(trust[0] * encoder.weights, trust[0] * encoder.bias),
        Linear(
            trust[1] * broad.weights + trust[2] * narrow.weights,
            trust[1] * broad.bias + trust[2] * narrow.bias + offsets,
        ),
    )


def _inner_folds(participants: Ints, labels: Ints, seed: int) -> Ints:
    """Participants dealt to folds label by label, which works for groups of any size."""
    _, first_rows, row_owner = np.unique(participants, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(seed).permutation(len(first_rows))
    dealt = shuffled[np.argsort(labels[first_rows][shuffled], kind="stable")]
    return (np.argsort(dealt) % _INNER_FOLDS)[row_owner]


def _members(
    vectors: Floats, ngrams: sparse.csr_array, targets: Floats, weights: Floats
) -> list[Linear]:
    spread = np.sqrt(_variance(vectors, weights))
    standardise = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-6)
    return [
        _ridge(vectors, standardise, targets, weights, _BROAD_PENALTY),
        _ridge(ngrams, np.ones(ngrams.shape[1]), targets, weights, _BROAD_PENALTY),
        _ridge(ngrams, _marker_scales(ngrams, targets, weights), targets, weights, _NARROW_PENALTY),
    ]


def _mean(features: Any, weights: Floats) -> Floats:
    return weights @ features / weights.sum()


def _variance(features: Any, weights: Floats) -> Floats:
    return np.maximum(_mean(features**2, weights) - _mean(features, weights) ** 2, 0)


def _marker_scales(ngrams: sparse.csr_array, targets: Floats, weights: Floats) -> Floats:
    """Soft-thresholded t statistics (root F for several labels), over the within-group spread."""
    between = np.zeros(ngrams.shape[1])
    for member in targets.T[targets.any(axis=0)]:
        gap = _mean(ngrams, weights * member) - _mean(ngrams, weights)
        between += _mean(member, weights) * gap**2
    within = np.sqrt(np.maximum(_variance(ngrams, weights) - between, 0))
    if not within.any():
        return np.sqrt(between)
    # As in SAM: without a floor, rare n-grams win by having almost no spread.
    within += 0.5 * np.median(within[within > 0])
    statistic = np.sqrt(between) / within
    return np.maximum(statistic - _NARROW_CUTOFF * statistic.max(), 0) / within


def _ridge(
    features: Any, scales: Floats, targets: Floats, weights: Floats, penalty: float
) -> Linear:
    """Ridge regression on `features * scales`, as a map whose mean over the rows is zero."""
    coefficients = np.zeros((features.shape[1], targets.shape[1]))
    used = np.flatnonzero(scales)
    scaled = features[:, used] * scales[used]
    total_variance = _variance(scaled, weights).sum()
    if total_variance > 1e-12:
        ridge = Ridge(alpha=penalty * total_variance).fit(scaled, targets, sample_weight=weights)
        coefficients[used] = ridge.coef_.T * scales[used, None]
    return Linear(coefficients, -_mean(features, weights) @ coefficients)


def _blend(scores: Floats, targets: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Temperature scaling with one positive factor a member, and an offset for each class.

    The prior on each factor, half-normal times a square root, keeps it above zero and keeps a
    cleanly separated small cohort from yielding certainty.
    """
    spread = np.maximum(2 * scores.std(axis=(0, 1)), 1e-6)
    scores = scores / spread
    n_members = len(spread)
    log_shares = np.log(_mean(targets, weights))

    def loss(parameters: Floats) -> tuple[float, Floats]:
        trust, shift = parameters[:n_members], parameters[n_members:]
        log_probabilities = log_softmax(scores @ trust + log_shares + shift, axis=1)
        errors = weights[:, None] * (np.exp(log_probabilities) - targets)
        misfit = -np.sum(weights[:, None] * targets * log_probabilities)
        prior = trust @ trust / 2 - np.log(trust).sum() / 2 + shift @ shift
        trust_gradient = np.einsum("sc,scm->m", errors, scores) + trust - 0.5 / trust
        return misfit + prior, np.concatenate([trust_gradient, errors.sum(axis=0) + 2 * shift])

    start = np.concatenate([np.full(n_members, 0.3), np.zeros_like(log_shares)])
    bounds = [(1e-6, None)] * n_members + [(None, None)] * len(log_shares)
    best = optimize.minimize(loss, start, jac=True, bounds=bounds).x
    return best[:n_members] / spread, log_shares + best[n_members:]
