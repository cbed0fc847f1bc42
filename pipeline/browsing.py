"""Selections from a run's tables that depend on what a reader asks for."""

import numpy as np
import pandas as pd

from speechlens.pipeline.metrics import probability_columns
from speechlens.pipeline.results import Run

_WORDS_EACH_SIDE = 8


def answered_samples(run: Run, model: str) -> pd.DataFrame:
    """Every sample with its `number`, and the label its participant was `called` when held out."""
    repeat, columns = run.manifest.explained_repeats[model], probability_columns(run.classes)
    held_out = run.predictions
    held_out = held_out[(held_out["model"] == model) & (held_out["repeat"] == repeat)]
    means = held_out.groupby("participant_id")[columns].transform("mean").to_numpy()
    answers = held_out[["sample_id", "predicted", *columns]].assign(
        called=np.array(run.classes)[means.argmax(axis=1)]
    )
    return run.samples.reset_index(names="number").merge(answers, how="left")


def occurrences(words: pd.DataFrame, markers: pd.DataFrame) -> pd.DataFrame:
    """The rows of `words` that are one of these terms, or have one of these tags."""
    terms = markers.loc[markers["kind"] == "term", ["word", "pos"]]
    alike = words[words["word"].isin(terms["word"])].reset_index().merge(terms)["index"]
    has_tag = words["pos"].isin(markers.loc[markers["kind"] == "tag", "pos"])
    return words[has_tag | words.index.isin(alike)]


def leading_words(run: Run, model: str) -> pd.DataFrame:
    """In each sample, its weightiest term's first use, or its opening if it has no weights."""
    words = run.words
    if model in run.settings.lime_models:
        terms = run.word_map.query("rank == 1")
        terms = terms.loc[terms["model"] == model, ["sample_id", "word", "pos"]]
        words = (
            words[words["word"].isin(terms["word"])].reset_index().merge(terms).set_index("index")
        )
    return words.drop_duplicates("sample_id")


def in_context(words: pd.DataFrame, hits: pd.DataFrame) -> pd.DataFrame:
    """`hits` are rows of `words`. They gain what was said `before` and `after`."""
    around = hits.index.to_numpy(dtype=int)[:, None] + np.arange(
        -_WORDS_EACH_SIDE, _WORDS_EACH_SIDE + 1
    )
    near = words.reindex(around.ravel())
    is_own = near["sample_id"].to_numpy().reshape(around.shape) == hits[["sample_id"]].to_numpy()
    lines = np.where(is_own, near["word"].to_numpy().reshape(around.shape), "")
    return hits.assign(
        before=[" ".join(line[:_WORDS_EACH_SIDE]).strip() for line in lines],
        after=[" ".join(line[_WORDS_EACH_SIDE + 1 :]).strip() for line in lines],
    )


def vowel_means(run: Run) -> pd.DataFrame:
    """Each sample's median F1 and F2 for each vowel, whatever its stress."""
    vowels = run.vowels[["sample_id", "vowel", "f1_50", "f2_50"]]
    vowels = vowels.assign(
        vowel=vowels["vowel"].str.replace(r"(?<=[A-Za-z]{2})\d$", "", regex=True)
    )
    means = vowels.groupby(["sample_id", "vowel"], as_index=False).median().dropna()
    return means.merge(run.samples.reset_index(names="number")[["number", "sample_id", "label"]])
