"""Every table that follows from held-out predictions alone."""

import pandas as pd

from speechlens.pipeline import metrics
from speechlens.pipeline.comparison import fisher_table, mcnemar_table
from speechlens.seeds import derive_seed
from speechlens.settings import Settings


def score_tables(
    predictions: pd.DataFrame, classes: list[str], settings: Settings
) -> dict[str, pd.DataFrame]:
    seed = derive_seed(settings.seed, "bootstrap")
    return {
        "predictions": predictions,
        "metrics": metrics.metrics_table(predictions, classes, seed),
        "confusion": metrics.confusion_table(predictions, classes),
        "chance": metrics.chance_table(predictions, classes),
        "reliability": metrics.reliability_table(predictions, classes),
        "fisher": fisher_table(predictions, classes),
        "mcnemar": mcnemar_table(
            predictions, classes, one_sided=settings.comparison == "one-sided"
        ),
    }
