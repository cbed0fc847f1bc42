"""One text's explanation: a value that can be stored, and the function that makes it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from speechlens.models.base import Floats, Saved, WordClassifier, Words
from speechlens.pipeline.explain.fast import fit_fast
from speechlens.pipeline.explain.masks import TermText
from speechlens.pipeline.explain.surrogate import Surrogate, fidelity
from speechlens.seeds import derive_seed

_HELD_OUT_MASKS = 40


@dataclass(frozen=True)
class Explanation:
    terms: list[tuple[str, str]] = field(repr=False)
    counts: list[int]
    surrogate: Surrogate
    fidelity: dict[str, float]

    @property
    def surrogate_class(self) -> int:
        return int(self.surrogate.probabilities(np.array([self.counts])).argmax())

    def weights(self, classes: list[str]) -> pd.DataFrame:
        """A row for each term and label. `stderr` is the weight's."""
        words, tags = zip(*self.terms, strict=True)
        counts = np.tile(self.counts, len(classes))
        coefficients = self.surrogate.coefficients.ravel()
        return pd.DataFrame(
            {
                "word": words * len(classes),
                "pos": tags * len(classes),
                "count": counts,
                "toward": np.repeat(classes, len(words)),
                "coefficient": coefficients,
                "weight": coefficients * counts,
                "stderr": self.surrogate.stderr.ravel() * counts,
            }
        )

    def save(self) -> Saved:
        surrogate = self.surrogate
        arrays = {
            "coefficients": surrogate.coefficients,
            "intercepts": surrogate.intercepts,
            "stderr": surrogate.stderr,
        }
        values = {"terms": self.terms, "counts": self.counts, "fidelity": self.fidelity}
        return Saved(arrays, values | {"scale": surrogate.scale})

    @classmethod
    def load(cls, saved: Saved) -> "Explanation":
        values: dict[str, Any] = saved.values
        surrogate = Surrogate(**saved.arrays, scale=values["scale"])
        terms = [(word, tag) for word, tag in values["terms"]]
        return cls(terms, values["counts"], surrogate, values["fidelity"])


def explain(
    classifier: WordClassifier,
    text: TermText,
    *,
    explainer: str = "fast",
    n_calls: int | None = None,
    seed: int = 0,
) -> Explanation:
    """The same words and seed give the same explanation, whatever was explained before."""
    fit_seed = derive_seed(seed, "fit", text.words)
    if explainer == "fast":
        surrogate = fit_fast(classifier, text, n_calls=n_calls, seed=fit_seed)
    else:
        from speechlens.pipeline.explain import packages

        fit = {"eli5": packages.fit_eli5, "lime": packages.fit_lime}[explainer]
        surrogate = fit(
            lambda texts: probabilities_of_parts(classifier, text, texts),
            text,
            n_calls=n_calls,
            seed=fit_seed,
        )
    rng = np.random.default_rng(derive_seed(seed, "held out", text.words))
    held_out = text.draw(_HELD_OUT_MASKS, rng)
    truth = softmax(classifier.answer(text.words, held_out.masks).logits, axis=1)
    guess = surrogate.probabilities(text.sum_by_term(held_out.masks))
    # The best constant there is, so a surrogate gets no credit for a model that never flips.
    constant = np.average(truth, axis=0, weights=held_out.similarity) * np.ones_like(truth)
    scores = [*fidelity(truth, guess, held_out.similarity)]
    scores += fidelity(truth, constant, held_out.similarity)
    names = ("kl", "accuracy", "constant_kl", "constant_accuracy")
    return Explanation(
        text.terms, text.counts.tolist(), surrogate, dict(zip(names, scores, strict=True))
    )


def probabilities_of_parts(
    classifier: WordClassifier, text: TermText, parts: list[Words]
) -> Floats:
    """The model's answers for texts that are `text` with words deleted."""
    logits = []
    for start in range(0, len(parts), 256):
        masks = np.array([_mask_of(part, text.words) for part in parts[start : start + 256]])
        logits.append(classifier.answer(text.words, masks).logits)
    return softmax(np.concatenate(logits), axis=1)


def _mask_of(part: Words, whole: Words) -> Any:
    """Any mask that leaves these words will do: the classifier sees only what is left."""
    mask = np.zeros(len(whole), dtype=bool)
    position = -1
    for word in part:
        position = whole.index(word, position + 1)
        mask[position] = True
    return mask
