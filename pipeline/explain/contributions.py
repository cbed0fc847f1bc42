"""Which measures moved one prediction: Shapley values, sampled over orders of the measures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from speechlens.models.base import Floats
from speechlens.models.tabular import TabularClassifier
from speechlens.records import Measure

_ORDERS = 24


def contributions(
    classifier: TabularClassifier,
    rows: Floats,
    measures: Sequence[Measure],
    *,
    toward: int,
    seed: int,
) -> tuple[pd.DataFrame, float]:
    """Each measure's weight, strongest first, and the baseline, both as probabilities.

    The baseline is the answer for a sample at the cohort's median on everything. The sample's own
    values replace those one at a time, so the weights add up to the prediction.
    """
    rng, count = np.random.default_rng(seed), len(measures)
    typical = classifier.scaling.median
    gains = np.zeros((_ORDERS, count))
    for gain in gains:
        order = rng.permutation(count)
        # An order and its reverse cancel much of each other's luck.
        for turn in (order, count - 1 - order):
            is_own = turn < np.arange(count + 1)[:, None]
            path = classifier.predict_variants(np.where(is_own[:, None], rows, typical))[:, toward]
            gain += np.diff(path)[turn] / 2
    table = pd.DataFrame(
        {
            "measure": [measure.name for measure in measures],
            "title": [measure.title for measure in measures],
            "group": [measure.group for measure in measures],
            "value": pd.DataFrame(rows).median(),
            "typical": typical,
            "weight": gains.mean(axis=0),
            "stderr": gains.std(axis=0, ddof=1) / np.sqrt(_ORDERS),
        }
    )
    return table.sort_values("weight", key=abs, ascending=False, ignore_index=True), float(path[0])
