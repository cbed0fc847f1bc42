"""A whole study: check the cohort, cross-validate, explain, fit the final model, store it all."""

from collections import defaultdict
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from speechlens.errors import UserError
from speechlens.models.base import Saved, StoredModel
from speechlens.models.baselines import baselines
from speechlens.models.tabular import TabularModel
from speechlens.pipeline.audio.cohort import hear_cohort, without_unneeded_audio
from speechlens.pipeline.catalogue import build_model, companions_of
from speechlens.pipeline.checks import check_cohort, unfit_inputs
from speechlens.pipeline.cohort_tables import cohort_tables, words_table
from speechlens.pipeline.crossval import (
    CrossValidation,
    Explainer,
    Fold,
    featurise,
    predictions_table,
    split,
)
from speechlens.pipeline.explain.importance import Shuffling
from speechlens.pipeline.explain.masks import TermText
from speechlens.pipeline.explain.tables import WordExplainer
from speechlens.pipeline.features import measure_tables
from speechlens.pipeline.folds import make_folds, scored_participants
from speechlens.pipeline.labels import choose_labels
from speechlens.pipeline.metrics import best_repeat
from speechlens.pipeline.parsing import tag_transcripts
from speechlens.pipeline.reading.cohort import read_cohort
from speechlens.pipeline.results import Run, open_run
from speechlens.pipeline.scoring import combination, score_tables
from speechlens.pipeline.spacy_pipeline import load_pipeline, tagger_identity
from speechlens.progress import notify
from speechlens.records import Cohort
from speechlens.seeds import derive_seed
from speechlens.settings import COMBINED, LISTENERS, Settings, resolve_settings
from speechlens.store import Manifest, RunFolder, write_whole

_LIBRARIES = ("speechlens", "torch", "transformers", "spacy", "scikit-learn", "numpy", "pandas")
Tables = dict[str, pd.DataFrame]


def run(
    cohort: Cohort | pd.DataFrame | str | Path,
    out: str | Path,
    *,
    config: str | Path | None = None,
    **options: Any,
) -> Run:
    """Run a study into the folder `out`, or resume it. `options` are the fields of `Settings`."""
    settings = resolve_settings(config, **options)
    cohort, classes = choose_labels(
        cohort if isinstance(cohort, Cohort) else read_cohort(cohort), settings
    )
    if LISTENERS.isdisjoint(settings.models):
        cohort = without_unneeded_audio(cohort)
    warnings = _checked(cohort, settings)
    # Sorted, so that the order of a table's rows changes nothing.
    cohort = replace(cohort, samples=tuple(sorted(cohort.samples, key=lambda s: s.sample_id)))
    folds = make_folds(
        scored_participants(cohort),
        folds=settings.folds,
        repeats=settings.repeats,
        seed=settings.seed,
    )
    n_folds = int(folds["fold"].max())
    warnings += _design_warnings(settings, n_folds)
    planned = Manifest(
        settings=settings,
        cohort_hash=cohort.fingerprint(),
        synthetic=cohort.synthetic,
        classes=classes,
        n_folds=n_folds,
        libraries={name: version(name) for name in _LIBRARIES},
        pretrained={},
        warnings=warnings,
    )
    for warning in warnings:
        notify(f"Warning: {warning}")
    folder = RunFolder(out)
    if not folder.holds_finished(planned):
        # Whatever can fail to load does so before the folder is made.
        models: dict[str, StoredModel] = {
            name: build_model(name, settings) for name in settings.models
        }
        planned.pretrained = {name: model.pretrained for name, model in models.items()}
        if settings.tagger:
            _check_tagger(settings.tagger, settings.language)
            planned.pretrained["tags"] = tagger_identity(settings.tagger)
        with folder.claim(planned):
            cohort = hear_cohort(cohort, folder)
            if any(sample.transcript.machine_made for sample in cohort.samples):
                planned.warnings = list(dict.fromkeys(warnings + _checked(cohort, settings)))
            _Study(cohort, planned, folder, folds).complete(models)
    return open_run(out)


def _checked(cohort: Cohort, settings: Settings) -> list[str]:
    findings = check_cohort(cohort, settings.language)
    obstacles = [*findings.obstacles, *unfit_inputs(cohort.samples, settings.models)]
    if settings.language != "en" and any(s.transcript.is_by_machine for s in cohort.samples):
        obstacles.append("Only English can be transcribed by machine. Give transcripts.")
    if obstacles:
        raise UserError("\n".join(obstacles))
    return findings.warnings


def _design_warnings(settings: Settings, n_folds: int) -> list[str]:
    warnings = []
    if settings.folds not in ("loo", n_folds):
        warnings.append(
            f"Using {n_folds} folds, not {settings.folds}: the smallest group has {n_folds} people."
        )
    if settings.tagger is None:
        warnings.append(
            f"No tagger was given for '{settings.language}', so part-of-speech tags are left out. "
            "Name a spaCy pipeline with --tagger to have them."
        )
    return warnings


def _check_tagger(tagger: str, language: str) -> None:
    if (found := load_pipeline(tagger).lang) != language:
        raise UserError(f"The tagger is for '{found}', not '{language}'. Choose another --tagger.")


class _Study:
    def __init__(
        self, cohort: Cohort, manifest: Manifest, folder: RunFolder, folds: pd.DataFrame
    ) -> None:
        self.cohort = cohort
        self.manifest = manifest
        self.settings = manifest.settings
        self.folder = folder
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
        manifest = self.manifest
        for name, model in models.items():
            self._study_model(name, model)
        if len(models) > 1:
            self._combine()
        shares = scored_participants(self.cohort).value_counts(normalize=True)
        rivals = [companions_of(name, model) for name, model in models.items()]
        rivals.append(baselines(shares[manifest.classes].to_numpy()))
        for name, baseline in (entry for own in rivals for entry in own.items()):
            validation = self._validation(name, baseline, quiet=True)
            validation.run(self.folds)
            self._add_predictions(validation)
        tables = {name: pd.concat(parts, ignore_index=True) for name, parts in self.parts.items()}
        scores = score_tables(
            tables["predictions"], manifest.classes, self.settings, tables.get("vowel_predictions")
        )
        for name, table in scores.items():
            tables[name] = table.assign(optimistic=table["model"].isin(manifest.optimistic_models))
        for name, table in tables.items():
            write_whole(self.folder.table_path(name), table.to_parquet(index=False))
        manifest.tables = sorted(tables)
        self.folder.keep_recordings(tables["samples"]["recording"].dropna())
        self.folder.finish(manifest)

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
            validation.run(self.folds)
            repeat = best_repeat(validation.predictions(self.folds), classes)
        explainer = self._explainer(validation)
        validation.run(self._folds_of(repeat), explainer)
        validation.run(self.folds)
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
        if not path.exists():
            model_for_all = model.with_epochs(validation.median_epochs(self.folds))
            seed = derive_seed(self.settings.seed, name, "final")
            write_whole(path, model_for_all.fit(validation.rows, seed=seed).save().to_bytes())
        if unlabelled := [sample for sample in self.cohort.samples if sample.label is None]:
            probabilities = model.load(Saved.read(path)).predict(featurise(model, unlabelled))
            table = predictions_table(unlabelled, probabilities, validation.classes, model=name)
            self._add({"unlabelled": table.drop(columns="label")})
