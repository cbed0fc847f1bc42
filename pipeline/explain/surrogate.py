"""LIME's surrogate: for each label against the rest, a line through the terms' counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import linalg
from scipy.special import expit, log_expit, logsumexp, rel_entr

from speechlens.models.base import Floats

Scale = Literal["log-odds", "probability"]

# Just enough to settle terms that the masks cannot tell apart. eli5's own is 1e-3.
_RIDGE = 1e-4
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Surrogate:
    coefficients: Floats  # (classes, terms), for one occurrence
    intercepts: Floats  # (classes,)
    stderr: Floats  # (classes, terms); NaN where the explainer gives none
    scale: Scale = "log-odds"

    def probabilities(self, counts: Floats) -> Floats:
        lines = counts @ self.coefficients.T + self.intercepts
        scores = np.clip(expit(lines) if self.scale == "log-odds" else lines, 1e-9, 1)
        return scores / scores.sum(axis=1, keepdims=True)


def log_odds(logits: Floats, label: int) -> Floats:
    """One label against the rest."""
    return logits[:, label] - logsumexp(np.delete(logits, label, axis=1), axis=1)


def fidelity(truth: Floats, guess: Floats, similarity: Floats) -> tuple[float, float]:
    """KL divergence and accuracy against the model's probabilities, weighted as eli5 does."""
    divergence = rel_entr(truth, np.clip(guess, 1e-9, 1)).sum(axis=1)
    agrees = truth.argmax(axis=1) == guess.argmax(axis=1)
    return (
        float(np.average(divergence, weights=similarity)),
        float(np.average(agrees, weights=similarity)),
    )


class LogisticFit:
    """Minimises the weighted KL divergence from exact probabilities, by Newton's method.

    eli5 approaches the same minimum by drawing ten labels for each mask and running SGD, which
    adds noise twice. `design` holds the terms' counts, and ones in its last column.
    """

    def __init__(self, design: Floats, targets: Floats, similarity: Floats) -> None:
        self._design = design
        self._targets = targets
        self._weights = similarity / similarity.sum()
        self._penalty = np.append(np.full(design.shape[1] - 1, _RIDGE), 1e-9)
        self.parameters: Floats = np.zeros(design.shape[1])
        self.parameters[-1] = np.log((self._weights @ targets + 1e-9) / self._mean_miss())
        for _ in range(50):
            fitted = expit(self._lines(self.parameters))
            self.slopes = self._weights * fitted * (1 - fitted)
            self._errors = self._weights * (targets - fitted)
            self._curvature = linalg.cho_factor(self._hessian())
            gradient = self._errors.astype(np.float32) @ design - self._penalty * self.parameters
            step = linalg.cho_solve(self._curvature, gradient)
            self.parameters = self._descend(step)
            # Convergence is quadratic, so the next step would be far smaller still.
            if np.abs(step[:-1]).max() < 2e-3 and abs(step[-1]) < 2e-2:
                break

    def sampling_variance(self, noise: Floats) -> Floats:
        """The sandwich estimate: how much the parameters would vary over other draws of masks.

        `noise` is each target's own variance in log-odds: zero for the model's real answers.
        """
        variance = np.zeros(len(self.parameters))
        inverse = self.respond(np.eye(len(variance))).astype(np.float32)
        for rows in self._chunks():
            influence = self._design[rows] @ inverse
            leverage = self.slopes[rows] * np.einsum("mt,mt->m", influence, self._design[rows])
            # HC3: a mask that pulled the fit toward itself understates its own error.
            errors = self._errors[rows] / (1 - np.minimum(leverage, 0.9))
            variance += (errors**2 + self.slopes[rows] ** 2 * noise[rows]) @ influence**2
        return variance

    def respond(self, gradients: Floats) -> Floats:
        """How the parameters move when these columns are added to the gradient."""
        return linalg.cho_solve(self._curvature, gradients)

    def _mean_miss(self) -> float:
        return float(self._weights @ (1 - self._targets)) + 1e-9

    def _lines(self, parameters: Floats) -> Floats:
        return (self._design @ parameters.astype(np.float32)).astype(np.float64)

    def _loss(self, parameters: Floats) -> float:
        lines = self._lines(parameters)
        misfit = -self._weights @ (log_expit(lines) - (1 - self._targets) * lines)
        return float(misfit + self._penalty @ parameters**2 / 2)

    def _descend(self, step: Floats) -> Floats:
        before = self._loss(self.parameters)
        for _ in range(20):
            if self._loss(self.parameters + step) <= before + 1e-7:
                break
            step = step / 2
        return self.parameters + step

    def _hessian(self) -> Floats:
        hessian = np.diag(self._penalty)
        for rows in self._chunks():
            scaled = self._design[rows] * np.sqrt(self.slopes[rows, None])
            hessian += scaled.T @ scaled
        return hessian

    def _chunks(self) -> Iterator[slice]:
        starts = range(0, len(self._design), _ROWS_AT_ONCE)
        return (slice(start, start + _ROWS_AT_ONCE) for start in starts)
