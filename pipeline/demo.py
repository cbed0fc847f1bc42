"""The example run: the real pipeline on a synthetic cohort."""

from pathlib import Path

from platformdirs import user_cache_path

from speechlens.pipeline.reading.cohort import read_cohort
from speechlens.pipeline.results import Run
from speechlens.pipeline.study import run
from speechlens.pipeline.synthetic import picnic_cohort
from speechlens.seeds import digest
from speechlens.settings import resolve_settings

_OPTIONS = {"positive": "positive", "folds": 5, "lime_samples": 60}


def build_demo(out: Path | None = None) -> Run:
    """Build the run, or open it if it is already there."""
    cohort = read_cohort(picnic_cohort(seed=0))
    # A release that changes the demo gets a folder of its own.
    key = digest(cohort.fingerprint(), resolve_settings(None, **_OPTIONS).model_dump())[:8]
    return run(cohort, out or user_cache_path("speechlens") / key / "demo", config=None, **_OPTIONS)
