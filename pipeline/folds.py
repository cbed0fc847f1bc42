"""The folds table that every model in a run shares. It splits participants, never samples."""

from typing import Literal

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from speechlens.records import Cohort
from speechlens.seeds import derive_seed


def scored_participants(cohort: Cohort) -> pd.Series:
    """The label of each participant who is to be scored, sorted by id so row order is no input."""
    labels = {s.participant_id: s.label for s in cohort.labelled if not s.train_only}
    return pd.Series(labels, dtype=str).sort_index()


def make_folds(
    labels: pd.Series, *, folds: int | Literal["loo"], repeats: int, seed: int
) -> pd.DataFrame:
    """Columns `repeat`, `participant_id` and `fold`, numbered from 1.

    There are fewer folds than asked if the smallest group could not reach every one.
    """
    tables = []
    for repeat in range(1, repeats + 1):
        fold_of = np.arange(1, len(labels) + 1)
        if folds != "loo":
            splitter = StratifiedKFold(
                min(folds, labels.value_counts().min()),
                shuffle=True,
                random_state=derive_seed(seed, "folds", repeat),
            )
            for fold, (_, held_out) in enumerate(splitter.split(labels, labels), start=1):
                fold_of[held_out] = fold
        table = {"repeat": repeat, "participant_id": labels.index, "fold": fold_of}
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True)
