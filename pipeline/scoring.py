"""Every table that follows from held-out predictions alone."""

import numpy as np
import pandas as pd

from speechlens.pipeline import metrics
from speechlens.pipeline.comparison import fisher_table, mcnemar_table
from speechlens.seeds import derive_seed
from speechlens.settings import COMBINED, Settings


def combination(members: list[pd.DataFrame], classes: list[str]) -> pd.DataFrame:
    """The mean of several models' probabilities for the same rows.

    Weights learnt from out-of-fold answers would come from models that saw the held-out fold.
    """
    columns = metrics.probability_columns(classes)
    means = np.mean([member[columns].to_numpy() for member in members], axis=0)
    table = members[0].assign(model=COMBINED, predicted=np.array(classes)[means.argmax(axis=1)])
    table[columns] = means
    table["predicted"] = table["predicted"].where(~np.isnan(means[:, 0]))  # a member refused
    return table


def score_tables(
    predictions: pd.DataFrame,
    classes: list[str],
    settings: Settings,
    by_vowel: pd.DataFrame | None = None,
) -> dict[str, pd.DataFrame]:
    """A model in `by_vowel` has its metrics from there. Tests need independent participants."""
    seed = derive_seed(settings.seed, "bootstrap")
    sources = dict(list(predictions.groupby("model", sort=False)))
    sources |= {} if by_vowel is None else dict(list(by_vowel.groupby("model")))
    scores = [metrics.metrics_table(rows, classes, seed) for rows in sources.values()]
    return {
        "predictions": predictions,
        "metrics": pd.concat(scores, ignore_index=True),
        "confusion": metrics.confusion_table(predictions, classes),
        "chance": metrics.chance_table(predictions, classes),
        "reliability": metrics.reliability_table(predictions, classes),
        "fisher": fisher_table(predictions, classes),
        "mcnemar": mcnemar_table(
            predictions, classes, one_sided=settings.comparison == "one-sided"
        ),
    }
