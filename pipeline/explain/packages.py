"""The eli5 and lime packages as explainers.

Both would split words at apostrophes and merge a word's tags, so each sees a stand-in text with
one plain token for each term, and the classifier is asked about the words behind those tokens.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from speechlens.models.base import Floats, Words
from speechlens.pipeline.explain.masks import TermText
from speechlens.pipeline.explain.surrogate import Surrogate

PACKAGE_CALLS = 5000
ProbabilitiesOf = Callable[[list[Words]], Floats]


def stand_in(text: TermText) -> str:
    return " ".join(f"t{term}" for term in text.term_of_word)


def through_stand_ins(
    text: TermText, probabilities_of: ProbabilitiesOf
) -> Callable[[Sequence[str]], Floats]:
    word_of = {f"t{index}": word for index, (word, _) in enumerate(text.terms)}
    return lambda documents: probabilities_of(
        [[word_of[token] for token in document.split()] for document in documents]
    )


def eli5_explainer(text: TermText, *, n_calls: int | None, seed: int) -> Any:
    """eli5's TextExplainer with its defaults, but on single terms: it would add pairs too."""
    from eli5.lime import TextExplainer

    vectoriser = CountVectorizer(vocabulary=[f"t{index}" for index in range(len(text.terms))])
    return TextExplainer(n_samples=n_calls or PACKAGE_CALLS, vec=vectoriser, random_state=seed)


def fit_eli5(
    probabilities_of: ProbabilitiesOf, text: TermText, *, n_calls: int | None, seed: int
) -> Surrogate:
    explainer = eli5_explainer(text, n_calls=n_calls, seed=seed)
    ask = through_stand_ins(text, probabilities_of)
    try:
        explainer.fit(stand_in(text), ask)
    except ValueError as error:
        # eli5 has nothing to fit if the labels it draws are all the same, or if the text is one
        # word, which it always deletes.
        if "number of classes" not in str(error) and len(text.words) > 1:
            raise
        shares = np.clip(probabilities_of([text.words])[0].astype(float), 1e-9, 1 - 1e-9)
        flat = np.zeros((len(shares), len(text.terms)))
        return Surrogate(flat, np.log(shares / (1 - shares)), flat * np.nan)
    fitted = np.column_stack([explainer.clf_.coef_, explainer.clf_.intercept_])
    # A label that was never drawn keeps a flat line near probability zero.
    lines = np.zeros((explainer.y_proba_.shape[1], len(text.terms) + 1))
    lines[:, -1] = -20
    lines[explainer.clf_.classes_] = np.vstack([-fitted, fitted]) if len(fitted) == 1 else fitted
    return Surrogate(lines[:, :-1], lines[:, -1], np.full_like(lines[:, :-1], np.nan))


def fit_lime(
    probabilities_of: ProbabilitiesOf, text: TermText, *, n_calls: int | None, seed: int
) -> Surrogate:
    """The lime package with all terms kept. It deletes whole terms and fits probabilities."""
    from lime.lime_text import LimeTextExplainer

    n_classes = probabilities_of([text.words]).shape[1]
    explanation = LimeTextExplainer(feature_selection="none", random_state=seed).explain_instance(
        stand_in(text),
        through_stand_ins(text, probabilities_of),
        labels=range(n_classes),
        num_features=len(text.terms),
        num_samples=n_calls or PACKAGE_CALLS,
    )
    weights = np.zeros((n_classes, len(text.terms)))
    for label in range(n_classes):
        for token, weight in explanation.as_list(label):
            weights[label, int(token[1:])] = weight
    intercepts = np.array([explanation.intercept[label] for label in range(n_classes)])
    return Surrogate(weights / text.counts, intercepts, weights * np.nan, "probability")
