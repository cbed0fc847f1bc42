"""Who is in each group ("Table 1"), and whether a model's score depends on who they are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from speechlens.pipeline.confounds import as_number, association, is_numeric
from speechlens.pipeline.crossval import CrossValidation, Fold
from speechlens.pipeline.metrics import Scored, metrics_table, wilson
from speechlens.records import Sample
from speechlens.seeds import derive_seed

# With more categories than this, a column names people or files and describes no group.
_MOST_LEVELS = 12


def covariate_tables(
    baseline: CrossValidation, folds: list[Fold], predictions: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """`baseline` is fitted to all the covariates and to each. `predictions` are the models'."""
    samples, classes = baseline.samples, baseline.classes
    covariates = typed_covariates(samples)
    tables = {"table_one": table_one(samples, covariates, classes)}
    if covariates.columns.empty:
        return tables

    def predicted(name: str, columns: pd.DataFrame) -> pd.DataFrame:
        values = list(pd.get_dummies(columns).to_numpy(dtype=float))
        validation = replace(baseline, name=name, features=values)
        validation.run(folds)
        return validation.predictions(folds)

    levels, seed = levels_table(covariates), derive_seed(baseline.settings.seed, "bootstrap")
    alone = {
        name: metrics_table(predicted(f"covariate-{number}", covariates[[name]]), classes, seed)
        for number, name in enumerate(covariates)
    }
    scores = pd.concat(alone, names=["covariate"]).query("metric == 'balanced_accuracy'")
    return tables | {
        "levels": levels,
        "subgroups": subgroups_table(predictions, levels, classes),
        "predictions": predicted(baseline.name, covariates),
        "covariate_scores": scores.reset_index()[["covariate", "value", "low", "high"]],
    }


def typed_covariates(samples: Sequence[Sample]) -> pd.DataFrame:
    """A column of numbers or of categories for each usable covariate, indexed by sample."""
    written = pd.DataFrame([dict(s.covariates) for s in samples], [s.sample_id for s in samples])
    columns = {}
    for name, values in written.items():
        if is_numeric([values.dropna().tolist()]):
            columns[name] = values.map(as_number, na_action="ignore").astype(float)
        elif 1 < (folded := values.str.casefold()).nunique() <= _MOST_LEVELS:
            columns[name] = values.groupby(folded).transform("first")
    return pd.DataFrame(columns, written.index)


def levels_table(covariates: pd.DataFrame) -> pd.DataFrame:
    """Each sample's subgroup under each covariate. Numbers are split at their median."""

    def levels(values: pd.Series) -> pd.Series:
        if values.dtype != float:
            return values
        median = values.median()
        if median == values.max():  # a score at its ceiling
            return values.dropna().lt(median).map({True: f"under {median:g}", False: f"{median:g}"})
        halves = {False: f"up to {median:g}", True: f"over {median:g}"}
        return values.dropna().gt(median).map(halves)

    rows = [
        (sample_id, name, level)
        for name, values in covariates.items()
        for sample_id, level in levels(values).dropna().items()
    ]
    return pd.DataFrame(rows, columns=["sample_id", "covariate", "level"], dtype=str)


def table_one(
    samples: Sequence[Sample], covariates: pd.DataFrame, classes: list[str]
) -> pd.DataFrame:
    """Each participant counts once, by their first sample. `level` is empty for numbers."""
    first = list({sample.participant_id: sample for sample in reversed(samples)}.values())
    labels = pd.Series({sample.sample_id: sample.label for sample in first})
    lengths = pd.Series({s.sample_id: float(len(s.transcript.words)) for s in first})
    rows = []
    for name, values in [("Words in a sample", lengths), *covariates.loc[labels.index].items()]:
        groups = {label: values[labels == label].dropna() for label in classes}
        p_value = association([list(map(str, own)) for own in groups.values() if len(own)])
        for label, own in groups.items():
            rows += [(name, *cell, label, p_value) for cell in _cells(own, values)]
    return pd.DataFrame(
        rows, columns=["covariate", "level", "n", "mean", "sd", "share", "label", "p"]
    )


def _cells(own: pd.Series, everyones: pd.Series) -> Iterator[tuple[str, int, float, float, float]]:
    if own.dtype == float:
        yield "", len(own), own.mean(), own.std(), np.nan
        return
    for level in sorted(everyones.dropna().unique()):
        yield level, (own == level).sum(), np.nan, np.nan, (own == level).mean()


def subgroups_table(
    predictions: pd.DataFrame, levels: pd.DataFrame, classes: list[str]
) -> pd.DataFrame:
    """Accuracy within each subgroup, beside what guessing its commonest label would score."""
    rows = []
    groups = predictions.merge(levels).groupby(["model", "covariate", "level"])
    for names, own in groups:
        scored = Scored.of(own, classes)
        count, accuracy = len(scored.truth), float(np.mean(scored.predicted == scored.truth))
        guess = np.bincount(scored.truth).max() / count
        rows.append((*names, count, accuracy, *wilson(accuracy, count), guess))
    columns = ["model", "covariate", "level", "participants", "accuracy", "low", "high", "guess"]
    return pd.DataFrame(rows, columns=columns)
