"""The default explainer: eli5's masks and surrogate, from far fewer model calls."""

from itertools import chain

import numpy as np
from scipy.special import expit

from speechlens.models.base import Floats, Masks, WordClassifier
from speechlens.pipeline.explain.emulator import Emulator
from speechlens.pipeline.explain.masks import TermText
from speechlens.pipeline.explain.surrogate import LogisticFit, Surrogate, log_odds

# Model calls for a classifier that reports each word's score, and for one that does not.
CALLS_WITH_WORD_SCORES = 280
CALLS_WITHOUT = 2500
_EMULATED_MASKS = 10_000


def fit_fast(
    classifier: WordClassifier, text: TermText, *, n_calls: int | None, seed: int
) -> Surrogate:
    """Fit the surrogate to the model's answers, filled out with emulated ones where possible.

    Real and emulated masks count alike, so the emulator's part fades as `n_calls` grows. A standard
    error has two parts: the luck of the masks drawn, and what the emulator could not learn.
    """
    rng = np.random.default_rng(seed)
    first = text.draw(min(n_calls or CALLS_WITH_WORD_SCORES, CALLS_WITH_WORD_SCORES), rng)
    answers = classifier.answer(text.words, first.masks)
    n_classes = answers.logits.shape[1]
    # With two classes, the second's line is the first's mirrored.
    labels = range(n_classes if n_classes > 2 else 1)
    emulator = None if answers.word_scores is None else Emulator(text, first, answers, labels)
    n_real = n_calls or (CALLS_WITH_WORD_SCORES if emulator else CALLS_WITHOUT)
    n_masks = n_real + (_EMULATED_MASKS if emulator else 0)

    def by_label(logits: Floats) -> Floats:
        return np.column_stack([log_odds(logits, label) for label in labels])

    def ask(masks: Masks) -> Floats:
        return by_label(classifier.answer(text.words, masks).logits)

    more = text.draw_batches(n_real - len(first.masks), rng)
    emulated = list(text.draw_batches(n_masks - n_real, rng))
    answered = chain(
        [(first, by_label(answers.logits))],
        ((batch, ask(batch.masks)) for batch in more),
        ((batch, emulator.log_odds(batch.masks)) for batch in emulated if emulator),
    )
    design = np.ones((n_masks, len(text.terms) + 1), dtype=np.float32)
    targets, similarity = np.empty((n_masks, len(labels))), np.empty(n_masks)
    start = 0
    for batch, batch_log_odds in answered:
        rows = slice(start, start := start + len(batch.masks))
        design[rows, :-1] = text.sum_by_term(batch.masks)
        targets[rows], similarity[rows] = expit(batch_log_odds), batch.similarity

    parameters, variances = [], []
    for label in labels:
        fit = LogisticFit(design, targets[:, label], similarity)
        variance = fit.sampling_variance()
        if emulator:
            # The delta method: how the fit would move with the emulator's uncertain coefficients.
            pull, start = 0, n_real
            for batch in emulated:
                rows = slice(start, start := start + len(batch.masks))
                slopes = fit.slopes[rows, None].astype(np.float32)
                pull += design[rows].T @ (slopes * emulator.distant_design(batch.masks))
            response = fit.respond(np.asarray(pull, dtype=np.float64))
            variance += np.sum(response @ emulator.distant[label].covariance * response, axis=1)
        parameters.append(fit.parameters)
        variances.append(variance)
    if n_classes == 2:
        parameters.append(-parameters[0])
        variances.append(variances[0])
    lines, stderr = np.array(parameters), np.sqrt(np.array(variances))
    return Surrogate(lines[:, :-1], lines[:, -1], stderr[:, :-1])
