"""Scoring a run's final models on another cohort."""

from dataclasses import replace

import pandas as pd

from speechlens.errors import UserError, listed
from speechlens.models.base import Floats
from speechlens.models.baselines import baselines
from speechlens.pipeline.audio.cohort import hear_cohort, without_unneeded_audio
from speechlens.pipeline.checks import check_samples, foreign_samples
from speechlens.pipeline.cohort_tables import labelled_samples
from speechlens.pipeline.crossval import featurise, labelled_rows, predictions_table
from speechlens.pipeline.labels import find_label, keep_labels, label_key
from speechlens.pipeline.results import Run
from speechlens.pipeline.scoring import combination, score_tables
from speechlens.progress import notify
from speechlens.records import Cohort, Sample
from speechlens.settings import LISTENERS


def evaluate(run: Run, cohort: Cohort) -> dict[str, pd.DataFrame]:
    if not run.has("samples"):
        raise UserError("A shareable copy cannot tell whom it was trained on. Use the whole run.")
    classes, training = run.classes, labelled_samples(run.samples)
    samples = _samples_to_score(run, cohort)
    _refuse_seen(samples, run.samples.dropna(subset="label"))
    samples = list(hear_cohort(Cohort(tuple(samples))).samples)
    answers: dict[str, Floats] = {}
    for name in run.models[: len(run.settings.models)]:
        predictor = run.single_predictor(name)
        for sample in samples:
            if reason := run.likeness.unfit(name, sample.transcript):
                raise UserError(f"{sample.sample_id}: {reason}")
        features = featurise(predictor.model, samples, f"Reading with {name}")
        answers[name] = predictor.classifier.predict(features)
    labels = pd.Series({sample.participant_id: sample.label for sample in training})
    for name, baseline in baselines(
        labels.value_counts(normalize=True)[classes].to_numpy()
    ).items():
        fitted = baseline.fit(
            labelled_rows(featurise(baseline, training), training, classes), seed=0
        )
        answers[name] = fitted.predict(featurise(baseline, samples))
    tables = [
        predictions_table(samples, probabilities, classes, model=name, repeat=1, fold=1)
        for name, probabilities in answers.items()
    ]
    if (count := len(run.settings.models)) > 1:
        tables.insert(count, combination(tables[:count], classes))
    return score_tables(pd.concat(tables, ignore_index=True), classes, run.settings)


def _samples_to_score(run: Run, cohort: Cohort) -> list[Sample]:
    if LISTENERS.isdisjoint(run.models):
        cohort = without_unneeded_audio(cohort)
    if run.settings.labels:
        wanted = set(map(label_key, run.classes))
        cohort = keep_labels(cohort, [name for name in cohort.labels if label_key(name) in wanted])
    spelling = {name: find_label(name, run.classes, "This run") for name in cohort.labels}
    samples = [
        replace(sample, label=spelling[sample.label])
        for sample in cohort.samples
        if sample.label is not None and not sample.train_only
    ]
    if not samples:
        raise UserError("No sample has a label to score against. Use `speechlens predict`.")
    if foreign := foreign_samples(samples, run.settings.language):
        raise UserError(f"These are not in the run's language: {listed(foreign)}.")
    findings = check_samples(replace(cohort, samples=tuple(samples)))
    for warning in findings.obstacles + findings.warnings:
        notify(f"Warning: {warning}")
    if skipped := len(cohort.samples) - len(samples):
        notify(f"Warning: {skipped} unlabelled or train-only samples are not scored.")
    return samples


def _refuse_seen(samples: list[Sample], training: pd.DataFrame) -> None:
    ids, copies = set(training["participant_id"].str.casefold()), set(training["identity"])
    seen = [
        s for s in samples if s.participant_id.casefold() in ids or s.transcript.identity in copies
    ]
    if seen:
        raise UserError(
            "The run was trained on these participants, going by their ids, words or audio: "
            f"{listed(sample.participant_id for sample in seen)}. Remove them, or give new ids "
            "to people who only share one."
        )
