"""The example run: the real pipeline on a synthetic cohort."""

from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from speechlens.pipeline.reading.cohort import read_cohort
from speechlens.pipeline.results import Run
from speechlens.pipeline.study import run
from speechlens.pipeline.synthetic import picnic_cohort
from speechlens.seeds import digest
from speechlens.settings import resolve_settings

# In a cohort of this size, chance often hides a planted marker. With this seed all five show.
_SEED = 4
_OPTIONS: dict[str, Any] = {"positive": "positive", "folds": 5, "lime_samples": 60}


def build_demo(out: Path | None = None, *, acoustic: bool = False) -> Run:
    """Build the run, or open it if it is already there."""
    table, options = picnic_cohort(seed=_SEED), _OPTIONS
    if acoustic:
        from speechlens.pipeline.audio.synthetic import spoken_cohort

        table = spoken_cohort(user_cache_path("speechlens") / "synthetic-voices", seed=0)
        options = _OPTIONS | {"models": "acoustic,classical"}
    cohort = read_cohort(table)
    # A release that changes the demo gets a folder of its own.
    key = digest(cohort.fingerprint(), resolve_settings(None, **options).model_dump())[:8]
    default = user_cache_path("speechlens") / key / ("acoustic-demo" if acoustic else "demo")
    return run(cohort, out or default, config=None, **options)
