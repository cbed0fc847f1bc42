"""Synthetic recordings, spoken by the eSpeak voice inside Praat. None of it is real speech."""

from pathlib import Path

import numpy as np
import pandas as pd
from parselmouth.praat import call

from speechlens.pipeline.audio.sound import RATE
from speechlens.pipeline.synthetic import picnic_cohort

# Each group's usual words a minute and pitch range. Speakers vary, so the groups overlap.
_MANNERS = {"positive": (125, 0.7), "negative": (170, 1.1)}


def speak(
    text: str, path: Path, *, pace: float = 160, pitch: float = 1, pitch_range: float = 1
) -> None:
    """Write a WAV, and beside it a TextGrid of the synthesiser's own words and phones."""
    voice = call("Create SpeechSynthesizer", "English (America)", "Male1")
    call(voice, "Speech output settings", RATE, 0.0, pitch, pitch_range, pace, "IPA")
    grid, sound = call(voice, "To Sound", text, "yes")
    call(grid, "Remove tier", 2)  # clauses, which repeat the sentence tier
    sound.scale_peak(0.9)
    sound.save(str(path), "WAV")
    grid.save(str(path.with_suffix(".TextGrid")))


def spoken_cohort(folder: Path, *, seed: int, per_group: int = 12) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    table = picnic_cohort(seed=seed, n_positive=per_group, n_negative=per_group)
    paths = [folder / f"{name}.wav" for name in table["sample_id"]]
    folder.mkdir(parents=True, exist_ok=True)
    for row, path in zip(table.itertuples(), paths, strict=True):
        pace, pitch_range = np.array(_MANNERS[row.label]) * rng.lognormal(0, [0.08, 0.25])
        pitch = rng.uniform(1.3, 1.8) if row.sex == "female" else rng.uniform(0.9, 1.2)
        speak(row.text, path, pace=pace, pitch=pitch, pitch_range=min(pitch_range, 2))
    return table.assign(
        audio=list(map(str, paths)), alignment=[str(p.with_suffix(".TextGrid")) for p in paths]
    )
