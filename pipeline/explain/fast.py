"""The default explainer: eli5's masks and surrogate, from far fewer model calls."""

from itertools import chain

import numpy as np
from scipy.special import softmax

from speechlens.models.base import Floats, WordClassifier
from speechlens.pipeline.explain.emulator import Emulator, Guess
from speechlens.pipeline.explain.masks import MaskBatch, TermText
from speechlens.pipeline.explain.surrogate import LogisticFit, Surrogate

# Model calls for a classifier that reports each word's score, and for one that does not.
CALLS_WITH_WORD_SCORES = 280
CALLS_WITHOUT = 2500
_EMULATED_MASKS = 10_000
# The emulator learns from as many calls as fit in about 200 MB.
_WORD_SCORES_HELD = 900_000


def fit_fast(
    classifier: WordClassifier, text: TermText, *, n_calls: int | None, seed: int
) -> Surrogate:
    """Fit the surrogate to the model's answers, filled out with emulated ones where possible.

    Real and emulated masks count alike, so the emulator's part fades as `n_calls` grows. A standard
    error has two parts: the luck of the masks drawn, and what the emulator could not learn.
    """
    rng = np.random.default_rng(seed)
    most_to_learn_from = max(CALLS_WITH_WORD_SCORES, _WORD_SCORES_HELD // len(text.words))
    first = text.draw(min(n_calls or CALLS_WITH_WORD_SCORES, most_to_learn_from), rng)
    answers = classifier.answer(text.words, first.masks)
    n_classes = answers.logits.shape[1]
    # With two classes, the second's line is the first's mirrored.
    labels = range(n_classes if n_classes > 2 else 1)
    emulator = None if answers.word_scores is None else Emulator(text, first, answers, labels, rng)
    emulated = text.draw_batches(_EMULATED_MASKS, rng)
    guessed = [(batch, emulator.guess(batch.masks)) for batch in emulated] if emulator else []
    n_real = n_calls or (CALLS_WITH_WORD_SCORES if emulator else CALLS_WITHOUT)
    more = (
        (batch, classifier.answer(text.words, batch.masks))
        for batch in text.draw_batches(n_real - len(first.masks), rng)
    )
    real = (
        (batch, softmax(answer.logits, axis=1)[:, labels], np.zeros(1))
        for batch, answer in chain([(first, answers)], more)
    )

    n_masks = n_real + (_EMULATED_MASKS if emulator else 0)
    design = np.ones((n_masks, len(text.terms) + 1), dtype=np.float32)
    (targets, noise), similarity = np.empty((2, n_masks, len(labels))), np.empty(n_masks)
    start = 0
    for batch, probabilities, own_noise in chain(
        ((b, g.probabilities, g.noise) for b, g in guessed), real
    ):
        rows = slice(start, start := start + len(batch.masks))
        design[rows, :-1], similarity[rows] = text.sum_by_term(batch.masks), batch.similarity
        targets[rows], noise[rows] = probabilities, own_noise

    parameters, variances = [], []
    for label in labels:
        fit = LogisticFit(design, targets[:, label], similarity)
        variance = fit.sampling_variance(noise[:, label])
        if emulator:
            variance += _emulator_variance(fit, design, emulator, guessed, label)
        parameters.append(fit.parameters)
        variances.append(variance)
    if n_classes == 2:
        parameters.append(-parameters[0])
        variances.append(variances[0])
    lines, stderr = np.array(parameters), np.sqrt(np.array(variances))
    return Surrogate(lines[:, :-1], lines[:, -1], stderr[:, :-1])


def _emulator_variance(
    fit: LogisticFit,
    design: Floats,
    emulator: Emulator,
    guessed: list[tuple[MaskBatch, Guess]],
    label: int,
) -> Floats:
    """The delta method: how the fit would move with the errors in its first, emulated, rows."""
    covariance = emulator.distant[label].covariance
    pull = np.zeros((design.shape[1], len(covariance) + guessed[0][1].doubts.shape[2]))
    start = 0
    for batch, guess in guessed:
        rows = slice(start, start := start + len(batch.masks))
        errors = np.hstack([emulator.distant_design(batch.masks), guess.doubts[:, label]])
        pull += design[rows].T @ (fit.slopes[rows, None].astype(np.float32) * errors)
    distant, local = np.split(fit.respond(pull), [len(covariance)], axis=1)
    return np.sum(distant @ covariance * distant, axis=1) + np.sum(local**2, axis=1)
