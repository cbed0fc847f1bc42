"""The fast explainer's quality beside eli5's and lime's, on transcripts the model has not seen.

The packages' runs use the fast engine and are cached: about 45 minutes on two cores the first time.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from common import CACHE, arguments, as_terms, show, trained_run, unseen_texts
from eli5.lime.utils import fit_proba
from scipy import sparse
from scipy.special import softmax

from speechlens.models.base import Floats, Saved
from speechlens.pipeline.explain import packages
from speechlens.pipeline.explain.explanation import probabilities_of_parts
from speechlens.pipeline.explain.fast import fit_fast
from speechlens.pipeline.explain.masks import TermText
from speechlens.pipeline.explain.surrogate import LogisticFit, Surrogate, fidelity, log_odds
from speechlens.seeds import digest
from speechlens.store import write_whole

LENGTHS = [60, 70, 85, 105, 130, 170, 250, 600]
LONGEST_FOR_LIME = 105
SEEDS = (0, 1)
DELETIONS = (1, 2, 3, 5, 8, 10, 15)
Arrays = dict[str, Any]


def cached(key: object, compute: Callable[[], Arrays]) -> Arrays:
    path = CACHE / f"{digest(key)[:20]}.safetensors"
    if not path.exists():
        write_whole(path, Saved(compute(), {}).to_bytes())
    return Saved.read(path).arrays


def run_eli5(classifier: Any, text: TermText, seed: int) -> Arrays:
    ask = packages.through_stand_ins(text, partial(probabilities_of_parts, classifier, text))
    explainer = packages.eli5_explainer(text, n_calls=None, seed=seed)
    explainer.fit(packages.stand_in(text), ask)
    return {
        "counts": explainer.X_.toarray().astype(np.float32),
        "probabilities": explainer.y_proba_,
        "similarity": explainer.similarity_,
        "line": np.append(explainer.clf_.coef_, explainer.clf_.intercept_),
    }


def run_lime(classifier: Any, text: TermText, seed: int) -> Arrays:
    ask = partial(probabilities_of_parts, classifier, text)
    surrogate = packages.fit_lime(ask, text, n_calls=None, seed=seed)
    return {"coefficients": surrogate.coefficients, "intercepts": surrogate.intercepts}


def pooled(runs: list[Arrays]) -> Arrays:
    return {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}


def large_eli5_fit(text: TermText, runs: list[Arrays]) -> Floats:
    """eli5's own learner on every mask of these runs."""
    masks = pooled(runs)
    learner = packages.eli5_explainer(text, n_calls=None, seed=0).clf
    counts = sparse.csr_matrix(masks["counts"], dtype=np.float64)
    fit_proba(
        learner, counts, masks["probabilities"], sample_weight=masks["similarity"], random_state=0
    )
    return learner.coef_[0]


def large_exact_fit(runs: list[Arrays]) -> tuple[Floats, Floats]:
    """The surrogate fitted to real answers alone, with no emulator, and its own standard errors."""
    masks = pooled(runs)
    design = np.pad(masks["counts"], ((0, 0), (0, 1)), constant_values=1)
    fit = LogisticFit(design, masks["probabilities"][:, 1], masks["similarity"])
    return fit.parameters[:-1], np.sqrt(fit.sampling_variance(np.zeros(len(design)))[:-1])


def deletion_drop(classifier: Any, text: TermText, surrogate: Surrogate) -> float:
    """The mean fall in the predicted label's log-odds once its strongest terms are deleted."""
    whole = classifier.answer(text.words, np.ones((1, len(text.words)), dtype=bool)).logits
    label = int(softmax(whole).argmax())
    strongest = np.argsort(-surrogate.coefficients[label] * text.counts)
    masks = np.array([~np.isin(text.term_of_word, strongest[:count]) for count in DELETIONS])
    after = classifier.answer(text.words, masks).logits
    return float(np.mean(log_odds(whole, label) - log_odds(after, label)))


def correlation(first: Floats, second: Floats) -> float:
    return float(np.corrcoef(first, second)[0, 1])


def top_ten_shared(first: Floats, second: Floats) -> float:
    return len(np.intersect1d(*(np.argsort(-np.abs(w))[:10] for w in (first, second)))) / 10


def measure(classifier: Any, text: TermText, key: str) -> list[dict[str, Any]]:
    eli5 = [cached((key, "eli5", s), partial(run_eli5, classifier, text, s)) for s in SEEDS]
    lines = [np.array([-run["line"], run["line"]]) for run in eli5]
    no_error = np.full((2, len(text.terms)), np.nan)
    surrogates = {
        "eli5": [Surrogate(line[:, :-1], line[:, -1], no_error) for line in lines],
        "fast": [fit_fast(classifier, text, n_calls=None, seed=seed) for seed in SEEDS],
    }
    if len(text.words) <= LONGEST_FOR_LIME:
        runs = [cached((key, "lime", s), partial(run_lime, classifier, text, s)) for s in SEEDS]
        surrogates["lime"] = [
            Surrogate(**run, stderr=no_error, scale="probability") for run in runs
        ]

    # The large-sample fit shares masks with eli5's own runs, which can only favour eli5.
    reference, (exact, exact_error) = large_eli5_fit(text, eli5), large_exact_fit(eli5)
    rows = []
    for name, fits in surrogates.items():
        weights = [fit.coefficients[1] * text.counts for fit in fits]
        # Each seed is judged on the masks of eli5's other seed.
        for fit, masks in zip(fits, reversed(eli5), strict=True):
            own = fit.coefficients[1]
            guess = fit.probabilities(masks["counts"])
            errors = {
                "coverage": fit.stderr[1],
                "(both errors)": np.hypot(fit.stderr[1], exact_error),
            }
            coverage = {
                k: np.mean(np.abs(own - exact) <= 1.96 * error) for k, error in errors.items()
            }
            rows.append(
                {
                    "explainer": name,
                    "words": len(text.words),
                    "seeds r": correlation(*weights),
                    "seeds top 10": top_ten_shared(*weights),
                    "deletion": deletion_drop(classifier, text, fit),
                    "KL": fidelity(masks["probabilities"], guess, masks["similarity"])[0],
                    "large eli5 r": correlation(own * text.counts, reference * text.counts),
                    "(coefficients)": correlation(own, reference),
                }
                | (coverage if name == "fast" else {})
            )
    return rows


def main() -> None:
    learners = arguments(__doc__).parse_args().learners
    run = trained_run(learners)
    classifier: Any = run.predictor().classifier
    model = digest(classifier.head.weights.round(6).tolist())
    rows = []
    for transcript in unseen_texts(learners, LENGTHS):
        text = as_terms(transcript, run)
        own = measure(classifier, text, digest(model, text.terms, text.words))
        show(f"{len(text.words)} words", pd.DataFrame(own).groupby("explainer").mean())
        rows += own
    table = pd.DataFrame(rows)
    show(
        "Means over all transcripts", table.query("explainer != 'lime'").groupby("explainer").mean()
    )
    short = table[table["words"] <= LONGEST_FOR_LIME]
    show(f"Means over those of up to {LONGEST_FOR_LIME} words", short.groupby("explainer").mean())


if __name__ == "__main__":
    main()
