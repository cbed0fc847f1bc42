"""The fast explainer's time beside eli5's on the same weights, and how it grows with length.

eli5's own work is timed in full. Its model time is scaled up from a random part of its 5,000 texts.
"""

import resource
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from common import arguments, as_terms, show, trained_run, unseen_texts
from stock import StockClassifier

from speechlens.models.base import Floats, Words
from speechlens.pipeline.explain import packages
from speechlens.pipeline.explain.masks import TermText
from speechlens.pipeline.explain.surrogate import log_odds
from speechlens.pipeline.results import Run
from speechlens.records import Transcript


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def eli5_texts(text: TermText) -> tuple[list[Words], float]:
    """The texts that eli5 asks about, shuffled, and its time apart from the model's."""
    asked: list[Words] = []

    def coin(texts: list[Words]) -> Floats:
        asked.extend(texts)
        return np.full((len(texts), 2), 0.5)

    own_time = seconds(lambda: packages.fit_eli5(coin, text, n_calls=None, seed=0))
    return [asked[index] for index in np.random.default_rng(0).permutation(len(asked))], own_time


def compare(
    run: Run, stock: StockClassifier, transcript: Transcript, sampled: int
) -> dict[str, float]:
    classifier: Any = run.predictor().classifier
    encoder, native_bf16 = classifier.encoder, classifier.encoder.use_bf16
    text = as_terms(transcript, run)
    asked, own_time = eli5_texts(text)
    # The baseline is timed on both sides of ours, so a drifting machine favours neither.
    before = seconds(lambda: stock.probabilities(asked[: sampled // 2]))
    ours = {"default": seconds(lambda: run.explain(transcript))}
    encoder.use_bf16 = False
    ours["fp32"] = seconds(lambda: run.explain(transcript))
    encoder.use_bf16 = native_bf16
    after = seconds(lambda: stock.probabilities(asked[sampled // 2 : sampled]))
    eli5 = own_time + (before + after) * len(asked) / sampled

    masks = text.draw(24, np.random.default_rng(0)).masks
    masks = masks[masks.any(axis=1)]
    exact = np.log(stock.probabilities([np.array(text.words)[mask].tolist() for mask in masks]))
    errors = log_odds(classifier.answer(text.words, masks).logits, 0) - log_odds(exact, 0)
    return (
        {"eli5 s": eli5}
        | {f"{name} s": value for name, value in ours.items()}
        | {f"{name} ratio": eli5 / value for name, value in ours.items()}
        | {"RMS error": float(np.sqrt(np.mean(errors**2)))}
    )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sampled", type=int, default=256, help="texts for the baseline to time")
    options = parser.parse_args()
    run = trained_run(options.learners)
    warm_up, *growing = unseen_texts(options.learners, [70, 100, 300, 1000, 3000])
    run.explain(warm_up)
    rows = {}
    for transcript in growing:
        taken = seconds(lambda transcript=transcript: run.explain(transcript))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        words = len(transcript.words)
        rows[words] = {"seconds": taken, "ms a word": 1000 * taken / words, "peak GB so far": peak}
    show("Growth with length", pd.DataFrame(rows).T)

    classifier: Any = run.predictor().classifier
    stock = StockClassifier(classifier)
    texts = unseen_texts(options.learners, [75, 150, 300])
    rows = {len(text.words): compare(run, stock, text, options.sampled) for text in texts}
    show(f"Beside eli5 (native bf16: {classifier.encoder.use_bf16})", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
