"""Permutation importance: how far a label's F1 falls when a measure is someone else's.

A measure, or a whole group of them, is shuffled across the cohort, and each held-out sample is
scored by its own fold's model.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from speechlens.models.base import Classifier, Floats, Ints, Masks, Saved
from speechlens.models.tabular import TabularClassifier
from speechlens.pipeline.metrics import bootstrap_counts
from speechlens.records import Measure
from speechlens.seeds import derive_seed
from speechlens.settings import Settings

SHUFFLES = 30
_RESAMPLES = 1000
_FALSE_DISCOVERIES = 0.05
# A recording's answer is a mean over vowels, and this many pin it down.
_MOST_ROWS = 48


@dataclass
class Shuffling:
    """`features` are all the labelled samples', each (rows, measures)."""

    features: Sequence[Floats]
    measures: Sequence[Measure]
    classes: list[str]
    settings: Settings

    @cached_property
    def _units(self) -> pd.DataFrame:
        """What is shuffled together: each measure alone, then each group."""
        units = [("measure", m.name, m.title, m.group) for m in self.measures]
        units += [("group", g, g, g) for g in dict.fromkeys(m.group for m in self.measures)]
        return pd.DataFrame(units, columns=["kind", "name", "title", "group"])

    @cached_property
    def _swapped(self) -> Masks:
        """(1 + units, measures). The first row swaps nothing."""
        groups = np.array([measure.group for measure in self.measures])
        whole_groups = self._units["name"].to_numpy()[len(groups) :, None] == groups
        return np.vstack([np.eye(len(groups) + 1, len(groups), -1, dtype=bool), whole_groups])

    @cached_property
    def _donors(self) -> Ints:
        """(samples, shuffles): whose values each sample gets."""
        rng = np.random.default_rng(derive_seed(self.settings.seed, "shuffles"))
        return np.column_stack([rng.permutation(len(self.features)) for _ in range(SHUFFLES)])

    def explain(self, classifier: Classifier, index: int) -> Saved:
        assert isinstance(classifier, TabularClassifier)
        count = min(len(self.features[index]), _MOST_ROWS)
        own = _spread_rows(self.features[index], count)
        theirs = np.stack([_spread_rows(self.features[d], count) for d in self._donors[index]])
        variants = np.where(self._swapped[:, None, None, :], theirs, own)
        answers = classifier.predict_variants(variants.reshape(-1, *own.shape))
        return Saved({"answers": answers.reshape(*variants.shape[:2], -1).astype(np.float32)}, {})

    def tables(self, predictions: pd.DataFrame, paths: list[Path]) -> dict[str, pd.DataFrame]:
        people = predictions.reset_index(drop=True).groupby("participant_id")
        answers = [
            np.mean([Saved.read(paths[row]).arrays["answers"] for row in rows.index], axis=0)
            for _, rows in people
        ]
        truth = pd.Index(self.classes).get_indexer(people["label"].first())
        by_shuffle = self.settings.importance_interval == "shuffles"
        test = resample_shuffles if by_shuffle else resample_participants
        scores = test(np.array(answers), truth, derive_seed(self.settings.seed, "importance"))
        table = self._units.merge(pd.Series(self.classes, name="class"), how="cross")
        table = table.assign(**{name: values.ravel() for name, values in scores.items()})
        if not by_shuffle:
            table["q"] = table.groupby("kind")["p"].transform(stats.false_discovery_control)
            table["significant"] = (table["q"] < _FALSE_DISCOVERIES) & (table["drop"] > 0)
        table = table.reindex(columns=_COLUMNS).assign(model=predictions["model"].iloc[0])
        return {"importance": table}


_COLUMNS = [
    "model", "kind", "name", "title", "group", "class",
    "f1", "drop", "low", "high", "p", "q", "significant",
]  # fmt: skip


def _spread_rows(rows: Floats, count: int) -> Floats:
    return rows[np.arange(count) * len(rows) // count]


def resample_shuffles(answers: Floats, truth: Ints, seed: int) -> dict[str, Floats | Masks]:
    """The paper's test. `answers` are (participants, 1 + units, shuffles, classes).

    Its interval narrows with the number of shuffles, however small the cohort, so it flags noise.
    The paper also flags an interval that only touches no drop, which would flag every constant.
    """
    one_hot = np.eye(answers.shape[3], dtype=np.int8)
    called, actual = one_hot[answers.argmax(axis=3)], one_hot[truth][:, None, None]
    f1 = 2 * (called * actual).sum(axis=0) / (called + actual).sum(axis=0)
    drops = f1[0] - f1[1:]
    counts = bootstrap_counts(np.zeros(drops.shape[1], dtype=int), seed, _RESAMPLES)
    low, high = np.percentile(counts @ drops / drops.shape[1], [2.5, 97.5], axis=1)
    full = np.broadcast_to(f1[0, 0], low.shape)
    drop = drops.mean(axis=1)
    return {"f1": full, "drop": drop, "low": low, "high": high, "significant": low > 0}


def resample_participants(answers: Floats, truth: Ints, seed: int) -> dict[str, Floats | Masks]:
    """The same drop, with its uncertainty from who was in the cohort.

    F1 counts each participant by their probability, since few verdicts flip in a small cohort.
    The p-value is two-sided, from the drop over its bootstrap standard error.
    """
    called = answers.mean(axis=2, dtype=float)
    actual = np.eye(called.shape[2])[truth][:, None]
    counts = np.vstack([np.ones(len(truth)), bootstrap_counts(truth, seed, _RESAMPLES)])
    f1 = 2 * np.tensordot(counts, called * actual, 1) / np.tensordot(counts, called + actual, 1)
    drops = f1[:, :1] - f1[:, 1:]
    low, high = np.percentile(drops[1:], [2.5, 97.5], axis=0)
    # The floor keeps rounding error in an unused measure from passing for an effect.
    statistic = drops[0] / np.maximum(drops[1:].std(axis=0), 1e-6)
    p_values = 2 * stats.t.sf(np.abs(statistic), np.bincount(truth).min() - 1)
    full = np.broadcast_to(f1[0, 0], low.shape)
    return {"f1": full, "drop": drops[0], "low": low, "high": high, "p": p_values}
