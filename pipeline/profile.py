"""A new sample beside the cohort: its familiar measures, and the samples most like it."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from speechlens.pipeline.measures import acoustic, classical, markers
from speechlens.records import Transcript

if TYPE_CHECKING:
    from speechlens.pipeline.prediction import Prediction
    from speechlens.pipeline.results import Run

_OF_WORDS = ["n_words", *(measure.name for measure in markers.FORMULAS)]
_OF_SOUND = [*(measure.name for measure in acoustic.RATE_MEASURES), "duration", "f0_mean"]


def norms_table(measures: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """Each label's mean and SD of every measure, over its participants."""
    rows = (
        samples[["sample_id", "participant_id", "label"]].merge(measures).drop(columns="sample_id")
    )
    people = rows.groupby(["label", "participant_id"]).mean().droplevel(1).reset_index()
    values = people.melt("label", var_name="name").groupby(["name", "label"])["value"]
    return values.agg(n="count", mean="mean", sd="std").reset_index()


def profile(run: "Run", prediction: "Prediction") -> pd.DataFrame:
    """A row for each familiar measure and label; `z` is the distance from its mean in SDs."""
    tagger, transcript = run.tagger, prediction.transcript
    values: dict[str, float] = {}
    if not (tagger and transcript and prediction.predicted and run.has("norms")):
        return pd.DataFrame()
    if transcript.recording and transcript.recording.hearing:
        row = next(acoustic.sample_rows([transcript], tagger))[0]
        sounds = dict(zip((m.name for m in acoustic.SAMPLE_MEASURES), row, strict=True))
        values |= {name: sounds[name] for name in _OF_SOUND}
    # A machine's lost fillers would look like a finding.
    if transcript.words and transcript.machine_made == run.likeness.by_machine:
        formulas = {m: own for m, own in classical.FORMULAS.items() if m.name in _OF_WORDS}
        row = next(classical.measure_transcripts([transcript], tagger, formulas))[0]
        values |= dict(zip((measure.name for measure in formulas), row, strict=True))
    table = pd.DataFrame(
        {"name": pd.Series(values.keys(), dtype=str), "value": list(values.values())}
    )
    table = table.merge(run.definitions[["name", "title", "definition"]]).merge(run.norms)
    table = table[table["sd"] > 1e-9].dropna(subset="value")
    return table.assign(z=(table["value"] - table["mean"]) / table["sd"])


def similar_samples(run: "Run", transcript: Transcript, count: int = 3) -> pd.Series:
    """The cosine of TF-IDF word vectors, by sample id, nearest first."""
    uses = run.words.groupby(["word", "sample_id"]).size()
    rarity = 1 + np.log(len(run.samples) / uses.groupby("word").size())
    theirs = np.sqrt(uses).mul(rarity, level="word")
    ours = (np.sqrt(pd.Series(Counter(transcript.words), dtype=float)) * rarity).dropna()
    products = theirs.mul(ours, level="word").groupby("sample_id").sum()
    sizes = np.sqrt((theirs**2).groupby("sample_id").sum() * (ours**2).sum())
    return (products / sizes).dropna().nlargest(count)
