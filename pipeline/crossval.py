"""The one loop that cross-validates every model. Each fold and explanation is a stored unit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from speechlens.models.base import Classifier, Floats, Ints, Model, Rows, Saved
from speechlens.models.tabular import TabularClassifier, TabularModel
from speechlens.pipeline.metrics import probability_columns
from speechlens.progress import progress_bar
from speechlens.records import Sample
from speechlens.seeds import derive_seed, digest
from speechlens.settings import Settings
from speechlens.store import RunFolder, write_whole


def featurise(model: Model, samples: Sequence[Sample], description: str | None = None) -> list[Any]:
    features = []
    with progress_bar(description or "", len(samples) if description else 0, "sample") as bar:
        for row in model.featurise(sample.transcript for sample in samples):
            features.append(row)
            bar.update()
    return features


def labelled_rows(features: list[Any], samples: Sequence[Sample], classes: list[str]) -> Rows[Any]:
    labels = pd.Index(classes).get_indexer([sample.label for sample in samples])
    participants = np.unique([sample.participant_id for sample in samples], return_inverse=True)[1]
    return Rows(features, labels, participants, len(classes))


def predictions_table(
    samples: Iterable[Sample], probabilities: Floats, classes: list[str], **leading: object
) -> pd.DataFrame:
    rows = [(sample.participant_id, sample.sample_id, sample.label) for sample in samples]
    table = pd.DataFrame(rows, columns=["participant_id", "sample_id", "label"], dtype=str)
    table["predicted"] = np.array(classes)[probabilities.argmax(axis=1)]
    table[probability_columns(classes)] = probabilities
    return table.assign(**leading)[[*leading, *table.columns]]


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    held_out: Ints = field(repr=False)
    training: Ints = field(repr=False)


def split(samples: Sequence[Sample], folds: pd.DataFrame) -> list[Fold]:
    """Train-only participants are in no fold, and so in every training set."""
    participants = pd.Series([sample.participant_id for sample in samples])
    splits = []
    for (repeat, number), members in folds.groupby(["repeat", "fold"])["participant_id"]:
        out = participants.isin(members).to_numpy()
        splits.append(Fold(int(repeat), int(number), np.flatnonzero(out), np.flatnonzero(~out)))
    return splits


class Explainer(Protocol):
    def explain(self, classifier: Classifier, index: int) -> Saved:
        """One labelled sample, by the classifier that held it out."""

    def tables(self, predictions: pd.DataFrame, paths: list[Path]) -> dict[str, pd.DataFrame]:
        """`predictions` are one model's in its explained repeat, with a stored unit for each."""


@dataclass(frozen=True)
class Job:
    """What is still wanted of one fold's model."""

    fold: Fold
    predict: bool
    explain: list[int]

    def divided(self) -> list["Job"]:
        each = [Job(self.fold, False, [index]) for index in self.explain]
        return [Job(self.fold, True, [])] * self.predict + each


Workers = Callable[
    ["CrossValidation", Sequence[Job], Explainer | None], Iterator[tuple[Path, bytes]]
]


def here(
    validation: "CrossValidation", jobs: Sequence[Job], explainer: Explainer | None
) -> Iterator[tuple[Path, bytes]]:
    return (unit for job in jobs for unit in validation.units(job, explainer))


@dataclass
class CrossValidation:
    """One model on the labelled samples."""

    name: str
    model: Model
    samples: Sequence[Sample]
    classes: list[str]
    settings: Settings
    folder: RunFolder
    quiet: bool = False
    features: list[Any] | None = None  # given, for a model that reads no transcript
    last_fit: tuple[tuple[int, int], Classifier] | None = None

    @cached_property
    def rows(self) -> Rows[Any]:
        description = None if self.quiet else f"Reading with {self.name}"
        features = self.features or featurise(self.model, self.samples, description)
        return labelled_rows(features, self.samples, self.classes)

    def fit(self, fold: Fold) -> Classifier:
        """Only the latest fold's model is kept. Any other is refitted from its seed."""
        name = fold.repeat, fold.number
        if self.last_fit is None or self.last_fit[0] != name:
            self.last_fit, peeks = None, self.settings.epoch_choice == "held-out"
            self.last_fit = (
                name,
                self.model.fit(
                    self.rows.take(fold.training),
                    seed=derive_seed(self.settings.seed, self.name, *name),
                    watch=self.rows.take(fold.held_out) if peeks else None,
                ),
            )
        return self.last_fit[1]

    def units(self, job: Job, explainer: Explainer | None) -> Iterator[tuple[Path, bytes]]:
        classifier = self.fit(job.fold)
        if job.predict:
            yield self._fold_path(job.fold), self._answers(classifier, job.fold).to_bytes()
        for index in job.explain:
            assert explainer
            path = self.explanation_path(self.samples[index].sample_id)
            yield path, explainer.explain(classifier, index).to_bytes()

    def run(
        self, folds: list[Fold], explainer: Explainer | None = None, workers: Workers = here
    ) -> None:
        """Do the units that are not yet stored. An `explainer` explains held-out samples."""
        jobs = [
            Job(
                fold,
                not Saved.is_whole(self._fold_path(fold)),
                self._unexplained(fold) if explainer else [],
            )
            for fold in folds
        ]
        if not (jobs := [job for job in jobs if job.predict or job.explain]):
            return
        _ = self.rows  # before any worker needs them
        description = f"{'Explaining' if explainer else 'Cross-validating'} {self.name}"
        count = sum(job.predict + len(job.explain) for job in jobs)
        with progress_bar(description, 0 if self.quiet else count, "unit") as bar:
            for path, content in workers(self, jobs, explainer):
                write_whole(path, content)
                bar.update()
        self.last_fit = None

    @property
    def scored_by_row(self) -> bool:
        return isinstance(self.model, TabularModel) and self.model.scored_by_row

    def _answers(self, classifier: Classifier, fold: Fold) -> Saved:
        features = self.rows.take(fold.held_out).features
        arrays = {"probabilities": classifier.predict(features)}
        if self.scored_by_row and isinstance(classifier, TabularClassifier):
            arrays["by_row"] = classifier.predict_rows(np.concatenate(features))
        return Saved(arrays, {"epochs": getattr(classifier, "epochs", 0)})

    def vowel_predictions(self, folds: list[Fold]) -> pd.DataFrame:
        tables = []
        for fold in folds:
            owners = fold.held_out.repeat(list(map(len, self.rows.take(fold.held_out).features)))
            table = self._table(fold, owners, "by_row")
            tables.append(table.assign(vowel=table.groupby("sample_id").cumcount() + 1))
        return pd.concat(tables, ignore_index=True)

    def _table(self, fold: Fold, indices: Ints, stored: str) -> pd.DataFrame:
        return predictions_table(
            (self.samples[index] for index in indices),
            Saved.read(self._fold_path(fold)).arrays[stored],
            self.classes,
            model=self.name,
            repeat=fold.repeat,
            fold=fold.number,
        )

    def predictions(self, folds: list[Fold]) -> pd.DataFrame:
        tables = [self._table(fold, fold.held_out, "probabilities") for fold in folds]
        return pd.concat(tables, ignore_index=True)

    def median_epochs(self, folds: list[Fold]) -> int:
        epochs = [Saved.read(self._fold_path(fold)).values["epochs"] for fold in folds]
        return int(np.ceil(np.median(epochs)))

    def explanation_path(self, sample_id: str) -> Path:
        # An id is the user's text, which need not be a valid file name.
        return self.folder.unit_path(self.name, f"explanation-{digest(sample_id)[:24]}.safetensors")

    def _fold_path(self, fold: Fold) -> Path:
        return self.folder.unit_path(self.name, f"fold-{fold.repeat}-{fold.number}.safetensors")

    def _unexplained(self, fold: Fold) -> list[int]:
        return [
            int(index)
            for index in fold.held_out
            if not Saved.is_whole(self.explanation_path(self.samples[index].sample_id))
        ]
