"""A dashboard under a real browser, and the large cohort that it is timed on."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from common import CACHE
from helpers import build_tiny_encoder
from serving import chromium, free_port, hosting_file, provider, settle, sign_in, started, visit

import speechlens
from speechlens.pipeline.results import Run

__all__ = [
    "chromium",
    "free_port",
    "hosting_file",
    "large_run",
    "large_table",
    "provider",
    "settle",
    "sign_in",
    "started",
    "usual_run",
    "visit",
]


def large_table(learners: Path, size: int = 720) -> pd.DataFrame:
    """Each participant is a real speaker's sentences, redrawn, with a few of another's."""
    real, rng = pd.read_csv(learners / "all.csv"), np.random.default_rng(0)
    table = real.sample(size, replace=True, random_state=0, ignore_index=True)
    texts = []
    for own, other in zip(table["text"], table["text"].sample(frac=1, random_state=1), strict=True):
        sentences = own.split(". ")
        texts.append(". ".join([*rng.permutation(sentences)[2:], *other.split(". ")[:2]]))
    return table.assign(participant_id=[f"p{number}" for number in range(size)], text=texts)


def usual_run(learners: Path) -> Run:
    return speechlens.run(learners / "half-a.csv", CACHE / "half-a-explained")


def large_run(learners: Path) -> Run:
    """Only its tables' sizes matter, so a tiny random encoder explains it."""
    encoder = CACHE / "tiny-encoder"
    if not encoder.exists():
        encoder.mkdir(parents=True)
        build_tiny_encoder(encoder, "roberta")
    options = {"encoder": encoder, "lime_samples": 20, "umap": False}
    return speechlens.run(large_table(learners), CACHE / "large", config=None, **options)
