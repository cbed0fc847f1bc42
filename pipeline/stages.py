"""A study's stages in order: cross-validate, explain, fit the final model, summarise, store."""

from collections import defaultdict
from typing import Any

import pandas as pd

from speechlens.models.base import Saved, StoredModel
from speechlens.models.baselines import baselines, covariate_baseline
from speechlens.models.tabular import TabularModel
from speechlens.pipeline.catalogue import NEED_SENTENCES, companions_of
from speechlens.pipeline.cohort_tables import cohort_tables, words_table
from speechlens.pipeline.covariates import (
    covariate_tables,
)
from speechlens.pipeline.crossval import (
    CrossValidation,
    Explainer,
    Fold,
    Workers,
    featurise,
    predictions_table,
    split,
)
from speechlens.pipeline.explain.importance import Shuffling
from speechlens.pipeline.explain.masks import TermText
from speechlens.pipeline.explain.tables import WordExplainer
from speechlens.pipeline.features import measure_tables
from speechlens.pipeline.folds import scored_participants
from speechlens.pipeline.likeness import Likeness
from speechlens.pipeline.markers import markers_table
from speechlens.pipeline.metrics import best_repeat
from speechlens.pipeline.parsing import tag_transcripts
from speechlens.pipeline.profile import norms_table
from speechlens.pipeline.scoring import combination, score_tables
from speechlens.progress import notify
from speechlens.records import Cohort
from speechlens.seeds import derive_seed
from speechlens.settings import COMBINED, LISTENERS
from speechlens.store import Manifest, RunFolder, write_whole

Tables = dict[str, pd.DataFrame]
_SEEN = "The model was trained on another sample from this participant."


class Stages:
    def __init__(
        self,
        cohort: Cohort,
        manifest: Manifest,
        folder: RunFolder,
        folds: pd.DataFrame,
        workers: Workers,
    ) -> None:
        self.cohort = cohort
        self.manifest = manifest
        self.settings = manifest.settings
        self.folder = folder
        self.workers = workers
        self.likeness = Likeness.of(cohort.labelled, manifest.settings.language)
        self.folds = split(cohort.labelled, folds)
        self.parts: defaultdict[str, list[pd.DataFrame]] = defaultdict(list)
        self._add(cohort_tables(cohort.samples) | {"folds": folds})
        self.tags = list(
            tag_transcripts((s.transcript for s in cohort.labelled), self.settings.tagger)
        )
        self._add({"words": words_table(cohort.labelled, self.tags)})
        if self.settings.tagger and self.settings.language == "en":
            with_sound = not LISTENERS.isdisjoint(self.settings.models)
            self._add(measure_tables(cohort.labelled, self.settings.tagger, with_sound))

    def complete(self, models: dict[str, StoredModel]) -> None:
        for name, model in models.items():
            self._study_model(name, model)
        if len(models) > 1:
            self._combine()
        notify("Scoring, beside the baselines...")
        self._study_baselines(models)
        self._study_covariates()
        tables = {name: pd.concat(parts, ignore_index=True) for name, parts in self.parts.items()}
        tables |= self._summaries(tables)
        for name, table in tables.items():
            self.folder.write_table(name, table)
        write_whole(self.folder.likeness_path, self.likeness.model_dump_json().encode())
        self.manifest.tables = sorted(tables)
        self.folder.keep_recordings(tables["samples"]["recording"].dropna())
        self.folder.finish(self.manifest)

    def _study_baselines(self, models: dict[str, StoredModel]) -> None:
        shares = scored_participants(self.cohort).value_counts(normalize=True)
        rivals = [companions_of(name, model) for name, model in models.items()]
        rivals.append(baselines(shares[self.manifest.classes].to_numpy()))
        for name, baseline in (entry for own in rivals for entry in own.items()):
            validation = self._validation(name, baseline, quiet=True)
            validation.run(self.folds)
            self._add_predictions(validation)

    def _study_covariates(self) -> None:
        ours = pd.concat(self.parts["predictions"])
        ours = ours[ours["model"].isin(self.manifest.explained_repeats)]
        template = self._validation("covariates", covariate_baseline(), quiet=True)
        self._add(covariate_tables(template, self.folds, ours))

    def _summaries(self, tables: Tables) -> Tables:
        classes, optimistic = self.manifest.classes, self.manifest.optimistic_models
        scores = score_tables(
            tables["predictions"], classes, self.settings, tables.get("vowel_predictions")
        )
        summaries = {
            name: table.assign(optimistic=table["model"].isin(optimistic))
            for name, table in scores.items()
        }
        if "measures" in tables:
            summaries["norms"] = norms_table(tables["measures"], tables["samples"])
        speakers = {s.participant_id: s.label for s in self.cohort.labelled if s.transcript.words}
        if min(list(speakers.values()).count(label) for label in classes) > 1:
            summaries["markers"] = markers_table(
                tables, classes, derive_seed(self.settings.seed, "markers")
            )
        return summaries

    def _add(self, tables: Tables) -> None:
        for name, table in tables.items():
            self.parts[name].append(table)

    def _add_predictions(self, validation: CrossValidation) -> None:
        self._add({"predictions": validation.predictions(self.folds)})
        if validation.scored_by_row:
            self._add({"vowel_predictions": validation.vowel_predictions(self.folds)})

    def _combine(self) -> None:
        manifest = self.manifest
        for name in self.parts.keys() & {"predictions", "unlabelled"}:
            self._add({name: combination(self.parts[name], manifest.classes)})
        manifest.explained_repeats[COMBINED] = 1
        manifest.optimistic_models += [COMBINED] * bool(manifest.optimistic_models)

    def _explainer(self, validation: CrossValidation) -> Explainer | None:
        model, classes = validation.model, self.manifest.classes
        if validation.name in self.settings.lime_models:
            words = (sample.transcript.words for sample in self.cohort.labelled)
            return WordExplainer(list(map(TermText, words, self.tags)), classes, self.settings)
        if isinstance(model, TabularModel) and model.measures:
            return Shuffling(validation.rows.features, model.measures, classes, self.settings)
        return None

    def _validation(self, name: str, model: Any, quiet: bool = False) -> CrossValidation:
        samples, classes = self.cohort.labelled, self.manifest.classes
        return CrossValidation(name, model, samples, classes, self.settings, self.folder, quiet)

    def _folds_of(self, repeat: int) -> list[Fold]:
        return [fold for fold in self.folds if fold.repeat == repeat]

    def _study_model(self, name: str, model: StoredModel) -> None:
        settings, classes = self.settings, self.manifest.classes
        validation = self._validation(name, model)
        repeat = 1
        if settings.explained_repeat == "best" and settings.repeats > 1:
            validation.run(self.folds, None, self.workers)
            repeat = best_repeat(validation.predictions(self.folds), classes)
        explainer = self._explainer(validation)
        validation.run(self._folds_of(repeat), explainer, self.workers)
        validation.run(self.folds, None, self.workers)
        self.manifest.explained_repeats[name] = repeat
        self._add_predictions(validation)
        if settings.epoch_choice == "held-out" and validation.median_epochs(self.folds):
            self.manifest.optimistic_models.append(name)
        self._fit_final(validation, model)
        if explainer:
            explained = validation.predictions(self._folds_of(repeat))
            paths = [validation.explanation_path(sample) for sample in explained["sample_id"]]
            self._add(explainer.tables(explained, paths))

    def _fit_final(self, validation: CrossValidation, model: StoredModel) -> None:
        name, path = validation.name, self.folder.model_path(validation.name)
        if not Saved.is_whole(path):
            model_for_all = model.with_epochs(validation.median_epochs(self.folds))
            seed = derive_seed(self.settings.seed, name, "final")
            write_whole(path, model_for_all.fit(validation.rows, seed=seed).save().to_bytes())
        if unlabelled := [sample for sample in self.cohort.samples if sample.label is None]:
            probabilities = model.load(Saved.read(path)).predict(featurise(model, unlabelled))
            table = predictions_table(unlabelled, probabilities, validation.classes, model=name)
            refusals = [
                self.likeness.objection(s.transcript, name in NEED_SENTENCES) for s in unlabelled
            ]
            seen = table["participant_id"].isin({s.participant_id for s in self.cohort.labelled})
            caution = pd.Series(refusals, dtype=str).fillna(seen.map({True: _SEEN, False: ""}))
            table.loc[pd.notna(refusals), table.columns[4:]] = None
            self._add({"unlabelled": table.drop(columns="label").assign(caution=caution)})
