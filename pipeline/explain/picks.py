"""Submodular pick (Ribeiro, Singh and Guestrin 2016): a few samples that cover the most."""

import numpy as np
import pandas as pd

from speechlens.models.base import Floats

# With every term counted, coverage would just reward the largest vocabulary. lime keeps ten too.
_TERMS_A_SAMPLE = 10


def submodular_pick(weights: Floats, budget: int) -> list[tuple[int, float]]:
    """Greedy picks among the rows, (samples, terms), each with the share covered so far.

    A term's importance is the root of its summed |weight|. Ties go to the later row, as in lime.
    """
    importance = np.sqrt(np.abs(weights).sum(axis=0))
    covered = np.zeros(weights.shape[1], dtype=bool)
    remaining = list(reversed(range(len(weights))))
    picks = []
    for _ in range(min(budget, len(weights))):
        coverage = ((weights[remaining] != 0) | covered) @ importance
        row = remaining.pop(int(coverage.argmax()))
        covered |= weights[row] != 0
        picks.append((row, float(coverage.max() / (importance.sum() or 1))))
    return picks


def picks_table(
    own_weights: pd.DataFrame,
    explanations: pd.DataFrame,
    budget: int,
    *,
    among_errors: bool = False,
) -> pd.DataFrame:
    """Each label's picks: where truth, classifier and surrogate agree, or among errors."""
    agree = explanations[["predicted", "surrogate"]].eq(explanations["label"], axis=0).all(axis=1)
    if among_errors:
        agree = explanations["predicted"] != explanations["label"]
    top = own_weights.loc[
        own_weights["rank"] <= _TERMS_A_SAMPLE,
        ["model", "label", "sample_id", "word", "pos", "weight"],
    ]
    candidates = top.merge(explanations.loc[agree, ["model", "sample_id"]])
    rows = []
    for (model, label), group in candidates.groupby(["model", "label"]):
        matrix = group.pivot(index="sample_id", columns=["word", "pos"], values="weight").fillna(0)
        for rank, (row, coverage) in enumerate(submodular_pick(matrix.to_numpy(), budget), 1):
            rows.append((model, label, rank, matrix.index[row], coverage))
    return pd.DataFrame(rows, columns=["model", "label", "rank", "sample_id", "coverage"])
