"""Results in words and small tables, for the terminal, the dashboard and the study report."""

import pandas as pd

from speechlens.pipeline.notices import OPTIMISTIC, SYNTHETIC
from speechlens.store import Manifest

HEADLINE_METRICS = {
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "auc": "AUC",
    "brier": "Brier score",
}
CLASS_METRICS = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
_BASELINE_NAMES = {"majority": "commonest label", "length": "length only", "tfidf": "TF-IDF"}


def model_title(model: str, optimistic: bool = False) -> str:
    if model in _BASELINE_NAMES:
        return f"Baseline: {_BASELINE_NAMES[model]}"
    return f"{model} (optimistic)" if optimistic else model


def with_titles(table: pd.DataFrame) -> pd.DataFrame:
    optimistic = table.get("optimistic", [False] * len(table))
    return table.assign(title=list(map(model_title, table["model"], optimistic)))


def _interval_table(metrics: pd.DataFrame, names: dict[str, str], by: str) -> pd.DataFrame:
    rows = metrics[metrics["metric"].isin(names)]
    cells = [f"{row.value:.2f} ({row.low:.2f} to {row.high:.2f})" for row in rows.itertuples()]
    table = rows.assign(cell=cells).pivot(index=by, columns="metric", values="cell")
    ordered = table.loc[rows[by].unique(), list(names)].rename(columns=names)
    return ordered.rename_axis(index=None, columns=None)


def headline_table(metrics: pd.DataFrame) -> pd.DataFrame:
    """A row for each model and baseline, with 95% intervals."""
    return _interval_table(with_titles(metrics), HEADLINE_METRICS, "title")


def class_table(metrics: pd.DataFrame, model: str) -> pd.DataFrame:
    return _interval_table(metrics[metrics["model"] == model], CLASS_METRICS, "class")


def chance_sentence(chance: pd.DataFrame, model: str, repeat: int) -> str:
    test = chance[(chance["model"] == model) & (chance["repeat"] == repeat)].iloc[0]
    verdict = "Better" if test["p"] < 0.05 and test["better_than_chance"] else "Not shown better"
    p_value = "p < 0.001" if test["p"] < 0.001 else f"p = {test['p']:.3f}"
    return (
        f"{verdict} than chance: χ²({test['df']}, N = {test['n']}) = {test['chi2']:.2f}, {p_value}."
    )


def caveats(manifest: Manifest) -> list[str]:
    """What must be said beside any of this run's numbers."""
    return [SYNTHETIC] * manifest.synthetic + [OPTIMISTIC] * bool(manifest.optimistic_models)
