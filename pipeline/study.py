"""Starting or resuming a study: check the cohort, plan the folds, and claim the run's folder."""

from contextlib import nullcontext
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from speechlens.errors import UserError
from speechlens.models.base import StoredModel
from speechlens.pipeline.audio.cohort import hear_cohort, without_unneeded_audio
from speechlens.pipeline.catalogue import build_model
from speechlens.pipeline.checks import check_cohort, unfit_inputs
from speechlens.pipeline.cluster import cluster_workers
from speechlens.pipeline.cohort_tables import shared_task
from speechlens.pipeline.crossval import here
from speechlens.pipeline.folds import make_folds, scored_participants
from speechlens.pipeline.labels import choose_labels
from speechlens.pipeline.notes import Notes
from speechlens.pipeline.reading.cohort import read_cohort
from speechlens.pipeline.results import Run, open_run
from speechlens.pipeline.spacy_pipeline import check_tagger, tagger_identity
from speechlens.pipeline.stages import Stages
from speechlens.progress import notify
from speechlens.records import Cohort
from speechlens.settings import LISTENERS, Settings, resolve_settings
from speechlens.store import Manifest, RunFolder

_LIBRARIES = ("speechlens", "torch", "transformers", "spacy", "scikit-learn", "numpy", "pandas")


def run(
    cohort: Cohort | pd.DataFrame | str | Path,
    out: str | Path,
    *,
    config: str | Path | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Run:
    """Run a study into the folder `out`, or resume it. `options` are the fields of `Settings`.

    `scheduler` is the address of a Dask cluster to do the folds and explanations.
    """
    settings = resolve_settings(config, **options)
    everyone = cohort if isinstance(cohort, Cohort) else read_cohort(cohort)
    cohort, classes = choose_labels(everyone, settings)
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
        task=shared_task(cohort.labelled),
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
            check_tagger(settings.tagger, settings.language)
            planned.pretrained["tags"] = tagger_identity(settings.tagger)
        cluster = cluster_workers(scheduler, planned.pretrained) if scheduler else nullcontext(here)
        with cluster as workers, folder.claim(planned):
            cohort = hear_cohort(cohort, folder)
            if any(sample.transcript.machine_made for sample in cohort.samples):
                planned.warnings = list(dict.fromkeys(warnings + _checked(cohort, settings)))
            known = replace(cohort, samples=everyone.samples + cohort.samples)
            if erased := Notes(folder.path.resolve()).erase_absent(known):
                notify(f"Erased {erased} notes on samples or words that have left the cohort.")
            Stages(cohort, planned, folder, folds, workers).complete(models)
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
