"""Getting thousands of masks' worth of information from a few hundred model calls.

When a model averages over words, each call reports a score for every kept word, not just one
number. A word's score depends mostly on which neighbours survived, so a small regression for each
word learns that from few masks. What those miss, the pull of distant words, is a Bayesian linear
regression on their leave-one-out errors. Together they predict the model's answer to any mask.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from speechlens.models.base import Floats, MaskedAnswers, Masks
from speechlens.pipeline.explain.masks import MaskBatch, TermText
from speechlens.pipeline.explain.surrogate import log_odds

_REACH = 4  # neighbours on each side
_LOCAL_PENALTY = 3.0
_DRAWS = 32


def _contexts(text: TermText, masks: Masks) -> list[Floats]:
    """Features of each word's surroundings, each (words, masks). Their size sets their prior."""
    kept = np.ascontiguousarray(masks.T, dtype=np.float32)
    n_words = len(kept)
    share = kept.mean(axis=0)
    whole_text = [np.full_like(share, 3), 2 * (share - 0.6), np.log(share + 0.02) + 0.5]
    features = [np.broadcast_to(values, kept.shape) for values in whole_text]
    padded = np.pad(kept, ((_REACH, _REACH), (0, 0)))
    for side in (-1, 1):
        none_nearer = np.ones_like(kept)
        for distance in range(1, _REACH + 1):
            neighbour = padded[_REACH + side * distance :][:n_words]
            features.append((neighbour - share) * (1.5 if distance == 1 else distance**-0.5))
            if 1 < distance < _REACH:
                features.append(none_nearer * neighbour)  # deletions made it adjacent
            none_nearer = none_nearer * (1 - neighbour)
    occurrences = text.sum_by_term(masks).T
    features.append((1 / np.maximum(occurrences, 1))[text.term_of_word])
    return features


def _mean_over_kept(scores: Floats, masks: Masks) -> Floats:
    """From (words, masks, classes) to (masks, classes)."""
    totals = np.einsum("wmc,mw->mc", scores, masks.astype(np.float32))
    return totals / np.maximum(masks.sum(axis=1, keepdims=True), 1)


def _precision(masks: Masks) -> Floats:
    """A mean over a share p of the words varies as (1 - p) / p, kept finite at both ends."""
    share = masks.mean(axis=1)
    return (share + 0.02) / (1.15 - share)


@dataclass(frozen=True)
class Guess:
    """The emulator's answers to some masks, for each label."""

    probabilities: Floats  # (masks, labels)
    noise: Floats  # (masks, labels): the variance of the real log-odds around the guess
    doubts: Floats  # (masks, labels, draws): draws of the words' regressions' errors


@dataclass(frozen=True)
class _Posterior:
    mean: Floats
    covariance: Floats
    noise: float  # the variance left unexplained, at a weight of 1


def _bayesian_regression(
    design: Floats, n_free: int, targets: Floats, weights: Floats
) -> _Posterior:
    """Flat priors on the last `n_free` columns, and one normal prior on all the others.

    The prior's width is averaged over, not maximised: its best value is often near zero when masks
    are few, and error bars built on it would be too narrow.
    """
    design, targets = design * np.sqrt(weights)[:, None], targets * np.sqrt(weights)
    shrunk, free = design[:, :-n_free], design[:, -n_free:]
    to_free = np.linalg.pinv(free, rcond=1e-6)
    overlap = to_free @ shrunk
    shrunk, unexplained = shrunk - free @ overlap, targets - free @ (to_free @ targets)
    strengths, axes = np.linalg.eigh(shrunk.T @ shrunk)
    strengths = np.maximum(strengths, 0)
    pulls = axes.T @ (shrunk.T @ unexplained)

    penalties = np.logspace(-3, 3, 49)[:, None] * (strengths.mean() + 1e-9)  # (widths, 1)
    precisions = strengths + penalties
    freedom = max(len(targets) - n_free, 1)
    misfits = np.maximum(unexplained @ unexplained - (pulls**2 / precisions).sum(axis=1), 1e-12)
    # The last term is a flat prior on the width itself, seen from a logarithmic grid.
    evidence = -(
        freedom * np.log(misfits)
        + np.log(precisions / penalties).sum(axis=1)
        + np.log(penalties[:, 0])
    )
    belief = np.exp((evidence - evidence.max()) / 2)
    belief /= belief.sum()
    means, noise = pulls / precisions, misfits / freedom
    mean = belief @ means
    deviations = (means - mean) * np.sqrt(belief)[:, None]
    covariance = np.diag((belief * noise) @ (1 / precisions)) + deviations.T @ deviations

    # Back from the eigenvectors to the columns, the free ones following the others.
    expand = np.vstack([axes, -overlap @ axes])
    full_mean, full_covariance = expand @ mean, expand @ covariance @ expand.T
    full_mean[-n_free:] += to_free @ targets
    full_covariance[-n_free:, -n_free:] += (belief @ noise) * to_free @ to_free.T
    return _Posterior(full_mean, full_covariance, float(belief @ noise))


def _posterior_draws(
    inverse: Floats, errors: Floats, batch: MaskBatch, label: int, rng: np.random.Generator
) -> Floats:
    """How far each word's regression may be off for this label, (words, features, draws)."""
    own = errors[..., label] - np.delete(errors, label, axis=2).mean(axis=2)
    kept = batch.masks.T
    noise = (own**2 * kept) @ batch.similarity / np.maximum(kept.sum(axis=1), 1)
    draws = np.linalg.cholesky(inverse) @ rng.standard_normal((*inverse.shape[:2], _DRAWS))
    return (draws * np.sqrt(noise / _DRAWS)[:, None, None]).astype(np.float32)


class Emulator:
    def __init__(
        self,
        text: TermText,
        batch: MaskBatch,
        answers: MaskedAnswers,
        labels: range,
        rng: np.random.Generator,
    ) -> None:
        assert answers.word_scores is not None and answers.cheap_part is not None
        self._text = text
        self._cheap_part = answers.cheap_part
        masks = batch.masks
        contexts = np.stack(_contexts(text, masks), axis=-1)  # (words, masks, features)
        scores = answers.word_scores.transpose(1, 0, 2)  # (words, masks, classes)
        weighted = contexts * (masks.T * batch.similarity).astype(np.float32)[..., None]
        penalty = _LOCAL_PENALTY * np.eye(contexts.shape[-1], dtype=np.float32)
        inverse = np.linalg.inv(weighted.mT @ contexts + penalty)
        self._local = inverse @ (weighted.mT @ scores)  # (words, features, classes)

        leverage = np.einsum("wmf,wmf->wm", contexts @ inverse, weighted)[..., None]
        unseen_errors = (scores - contexts @ self._local) / (1 - leverage)
        self._local_doubts = {
            label: _posterior_draws(inverse, unseen_errors, batch, label, rng) for label in labels
        }
        unseen_logits = answers.logits - _mean_over_kept(unseen_errors, masks)
        self.distant = {
            label: _bayesian_regression(
                self.distant_design(masks),
                3,
                log_odds(answers.logits, label) - log_odds(unseen_logits, label),
                _precision(masks),
            )
            for label in labels
        }

    def distant_design(self, masks: Masks) -> Floats:
        """Each term's excess share of the kept words, then a trend in the share kept."""
        kept = masks.sum(axis=1, keepdims=True, dtype=np.float32)
        share = kept / masks.shape[1]
        excess = self._text.sum_by_term(masks) - share * self._text.counts.astype(np.float32)
        return np.hstack([excess / (kept + 5), np.ones_like(share), share, np.log(share + 0.02)])

    def guess(self, masks: Masks) -> Guess:
        kept = np.ascontiguousarray(masks.T, dtype=np.float32)
        columns = np.concatenate([self._local, *self._local_doubts.values()], axis=2)
        totals = sum(
            (context * kept).T @ columns[:, feature]
            for feature, context in enumerate(_contexts(self._text, masks))
        )
        means = totals / np.maximum(kept.sum(axis=0), 1)[:, None]
        logits, doubts = np.split(means, [self._local.shape[2]], axis=1)
        logits = logits + self._cheap_part(masks)
        design = self.distant_design(masks)
        odds = [log_odds(logits, label) + design @ fit.mean for label, fit in self.distant.items()]
        noise = np.outer(1 / _precision(masks), [fit.noise for fit in self.distant.values()])
        # The mean probability under that noise, by the probit approximation.
        probabilities = expit(np.column_stack(odds) / np.sqrt(1 + np.pi / 8 * noise))
        return Guess(probabilities, noise, doubts.reshape(len(masks), -1, _DRAWS))
