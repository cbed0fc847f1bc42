"""The pathology paper's exact tests: each model against chance, and models against each other."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

from speechlens.pipeline.metrics import by_model
from speechlens.pipeline.summary import BASELINE_TITLES


def fisher_table(predictions: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    """For each label against the rest: are its members called by it more often than others are?"""
    rows = []
    for model, scored in by_model(predictions, classes):
        for repeat, matrix in enumerate(scored.confusions(), start=1):
            for index, label in enumerate(classes):
                sides = np.eye(2)[(np.arange(len(classes)) != index).astype(int)]
                cells = (sides.T @ matrix @ sides).astype(int)
                p_value = stats.fisher_exact(cells, alternative="greater").pvalue
                rows.append((model, repeat, label, *cells.ravel(), p_value))
    cell_names = ["hits", "misses", "false_alarms", "rejections"]
    return pd.DataFrame(rows, columns=["model", "repeat", "class", *cell_names, "p"])


def mcnemar_table(
    predictions: pd.DataFrame, classes: list[str], *, one_sided: bool
) -> pd.DataFrame:
    """Exact McNemar tests in the first repeat, overall (`class` empty) and one against the rest.

    One-sided tests ask whether `model` beats `other`, unadjusted, as in the paper. Two-sided ones
    get Holm's adjustment over the pairs within a `class`. Baselines are not tested on each other.
    """
    right = {}
    for model, scored in by_model(predictions, classes):
        called = scored.predicted[0]
        right[model] = {"": called == scored.truth} | {
            label: (called == index) == (scored.truth == index)
            for index, label in enumerate(classes if len(classes) > 2 else [])
        }
    rows = []
    for model, other in (permutations if one_sided else combinations)(right, 2):
        if model in BASELINE_TITLES and other in BASELINE_TITLES:
            continue
        for label, ours in right[model].items():
            theirs = right[other][label]
            wins, losses = int(np.sum(ours & ~theirs)), int(np.sum(theirs & ~ours))
            side = "greater" if one_sided else "two-sided"
            test = stats.binomtest(wins, wins + losses, alternative=side) if wins + losses else None
            rows.append((model, other, label, wins, losses, side, test.pvalue if test else 1.0))
    columns = [
        "model",
        "other",
        "class",
        "only_model_right",
        "only_other_right",
        "alternative",
        "p",
    ]
    table = pd.DataFrame(rows, columns=columns)
    holm = table.groupby("class")["p"].transform(lambda p: multipletests(p, method="holm")[1])
    return table.assign(p_holm=np.nan if one_sided else holm)
