"""What the benchmarks share: the data, a model to explain, and printing."""

import argparse
from pathlib import Path

import pandas as pd
from platformdirs import user_cache_path

import speechlens
from speechlens.pipeline.explain.masks import TermText
from speechlens.pipeline.parsing import tag_transcripts
from speechlens.pipeline.results import Run
from speechlens.records import Transcript, Utterance
from speechlens.words import word_spans

CACHE = user_cache_path("speechlens") / "benchmarks"


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("learners", type=Path, help="the folder holding half-a.csv and the rest")
    return parser


def trained_run(learners: Path) -> Run:
    """The default model, trained on half-a."""
    cohort = learners / "half-a.csv"
    return speechlens.run(cohort, CACHE / "half-a", explainer="none", repeats=1)


def unseen_texts(learners: Path, lengths: list[int]) -> list[Transcript]:
    """Speech from outside half-a, cut to these numbers of words.

    Each comes from the next speaker who said enough. Past 600 words, speakers are joined.
    """
    pool = [
        sample.transcript
        for name in ("half-b.csv", "three-levels.csv")
        for sample in speechlens.read_cohort(learners / name).samples
    ]
    everyone = Transcript(tuple(utterance for item in pool for utterance in item.utterances))
    texts = []
    for length in lengths:
        source = next((item for item in pool if len(item.words) >= length), everyone)
        pool = [item for item in pool if item is not source]
        opening = source.text[: word_spans(source.text)[length - 1][1]]
        texts.append(Transcript(tuple(map(Utterance, opening.split("\n")))))
    return texts


def as_terms(transcript: Transcript, run: Run) -> TermText:
    return TermText(transcript.words, next(tag_transcripts([transcript], run.settings.tagger)))


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.3f}'.format)}", flush=True)
