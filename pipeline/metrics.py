"""From the predictions table to every figure of merit.

The unit is the participant. A table with a `vowel` column is scored by vowel, as in the acoustic
paper, but its intervals still resample participants.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from speechlens.models.base import Floats, Ints

RESAMPLES = 2000
_RELIABILITY_BINS = 5

Scores = dict[tuple[str, str], Floats]  # (metric, class or "") -> a value for each resample


def probability_columns(classes: list[str]) -> list[str]:
    return [f"p_{label}" for label in classes]


@dataclass(frozen=True)
class Scored:
    """One model's held-out answers. A participant's probabilities are their samples' mean."""

    truth: Ints  # (participants,)
    probabilities: Floats  # (repeats, participants, classes)
    classes: list[str]
    owners: Ints  # each unit's participant

    @classmethod
    def of(cls, predictions: pd.DataFrame, classes: list[str]) -> "Scored":
        unit = ["participant_id", *(["sample_id", "vowel"] if "vowel" in predictions else [])]
        means = predictions.groupby(["repeat", *unit])[probability_columns(classes)]
        labels = predictions.groupby(unit)["label"].first()
        owners = pd.factorize(labels.index.get_level_values(0))[0]
        shape = (-1, len(labels), len(classes))
        return cls(
            pd.Index(classes).get_indexer(labels),
            means.mean().to_numpy().reshape(shape),
            classes,
            owners,
        )

    @property
    def participants_truth(self) -> Ints:
        return self.truth[np.unique(self.owners, return_index=True)[1]]

    def resampled(self, repeat: int, counts: Floats) -> Scores:
        """`scores` for draws of participants, a block at a time to bound the memory."""
        blocks = np.array_split(counts, 1 + len(counts) * len(self.owners) // 2_000_000)
        parts = [self.scores(repeat, block[:, self.owners]) for block in blocks]
        return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}

    @property
    def predicted(self) -> Ints:
        return self.probabilities.argmax(axis=2)

    def confusions(self) -> Floats:
        """(repeats, true class, predicted class)."""
        one_hot = np.eye(len(self.classes))
        return one_hot[self.truth].T @ one_hot[self.predicted]

    def scores(self, repeat: int, counts: Floats) -> Scores:
        """Every metric, where `counts`, (resamples, participants), says how often each is drawn."""
        probabilities = self.probabilities[repeat]
        one_hot = np.eye(len(self.classes))
        actual, called = one_hot[self.truth], one_hot[probabilities.argmax(axis=1)]
        hits, members, calls = counts @ (actual * called), counts @ actual, counts @ called
        total = counts.sum(axis=1)
        present = np.flatnonzero(actual.any(axis=0))
        with np.errstate(invalid="ignore"):
            by_class = {
                "precision": np.where(calls > 0, hits / calls, 0),
                "recall": hits / members,
                "specificity": 1 - (calls - hits) / (total[:, None] - members),
                "f1": 2 * hits / (members + calls),
            }
            areas = [_auc(probabilities[:, c], actual[:, c], counts) for c in present]
        # With two classes both columns hold the same error, and the usual score counts it once.
        errors = ((probabilities - actual) ** 2).sum(axis=1) / (2 if len(one_hot) == 2 else 1)
        overall = {
            "accuracy": hits.sum(axis=1) / total,
            "balanced_accuracy": by_class["recall"].mean(axis=1),
            "auc": np.mean(areas, axis=0),
            "brier": counts @ errors / total,
        }
        return {(name, ""): values for name, values in overall.items()} | {
            (name, self.classes[c]): values[:, c]
            for name, values in by_class.items()
            for c in present
        }


def _auc(scores: Floats, is_member: Floats, counts: Floats) -> Floats:
    """The chance that a member outscores a non-member, ties counting half."""
    order = np.argsort(scores)
    tie_starts = np.unique(scores[order], return_index=True)[1]
    members = np.add.reduceat((counts * is_member)[:, order], tie_starts, axis=1)
    others = np.add.reduceat((counts * (1 - is_member))[:, order], tie_starts, axis=1)
    beaten = others.cumsum(axis=1) - others / 2
    return (members * beaten).sum(axis=1) / (members.sum(axis=1) * others.sum(axis=1))


def bootstrap_counts(truth: Ints, seed: int, resamples: int = RESAMPLES) -> Floats:
    """Participants redrawn within each label, so that every resample has every label."""
    rng = np.random.default_rng(seed)
    counts = np.zeros((resamples, len(truth)))
    for label in np.unique(truth):
        size = np.sum(truth == label)
        counts[:, truth == label] = rng.multinomial(size, np.full(size, 1 / size), size=resamples)
    return counts


def by_model(predictions: pd.DataFrame, classes: list[str]) -> Iterator[tuple[str, Scored]]:
    for model, rows in predictions.groupby("model", sort=False):
        yield model, Scored.of(rows, classes)


def metrics_table(predictions: pd.DataFrame, classes: list[str], seed: int) -> pd.DataFrame:
    """Means over repeats, with 95% percentile intervals from resampling participants.

    `sd`, the paper's spread over repeats, shows only the luck of the split and not of the cohort.
    """
    rows = []
    for model, scored in by_model(predictions, classes):
        truth = scored.participants_truth
        counts = np.vstack([np.ones(len(truth)), bootstrap_counts(truth, seed)])
        repeats = [scored.resampled(repeat, counts) for repeat in range(len(scored.probabilities))]
        for metric, label in repeats[0]:
            values = np.array([scores[metric, label] for scores in repeats])
            low, high = np.percentile(values[:, 1:].mean(axis=0), [2.5, 97.5])
            if low == high and metric != "brier":
                low, high = _without_variation(low, _effective_size(scored, metric, label))
            spread = values[:, 0].std(ddof=1) if len(repeats) > 1 else np.nan
            rows.append((model, metric, label, values[:, 0].mean(), low, high, spread))
    table = pd.DataFrame(rows, columns=["model", "metric", "class", "value", "low", "high", "sd"])
    return table.assign(unit="vowel" if "vowel" in predictions else "participant")


def _effective_size(scored: Scored, metric: str, label: str) -> int:
    sizes = np.bincount(scored.participants_truth, minlength=len(scored.classes))
    if label:
        size = sizes[scored.classes.index(label)]
        return int(sizes.sum() - size if metric == "specificity" else size)
    return int(sizes.sum() if metric == "accuracy" else len(sizes) * sizes[sizes > 0].min())


def _without_variation(value: float, size: int) -> tuple[float, float]:
    """Resampling cannot doubt a score with no errors, so it gets the exact binomial bound."""
    bound = 0.025 ** (1 / size)
    return (bound, 1) if value == 1 else (0, 1 - bound) if value == 0 else (value, value)


def confusion_table(predictions: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    rows = [
        (model, repeat + 1, classes[actual], classes[called], int(count))
        for model, scored in by_model(predictions, classes)
        for (repeat, actual, called), count in np.ndenumerate(scored.confusions())
    ]
    return pd.DataFrame(rows, columns=["model", "repeat", "label", "predicted", "participants"])


def chance_table(predictions: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    """The amyloid paper's test: chi-squared on the confusion matrix, with Yates's correction.

    It detects any association, so `better_than_chance` says which way it runs.
    """
    rows = []
    for model, scored in by_model(predictions, classes):
        for repeat, matrix in enumerate(scored.confusions(), start=1):
            test = stats.chi2_contingency(matrix[matrix.any(axis=1)][:, matrix.any(axis=0)])
            expected_hits = matrix.sum(axis=0) @ matrix.sum(axis=1) / matrix.sum()
            better = bool(np.trace(matrix) > expected_hits)
            rows.append(
                (model, repeat, test.statistic, test.dof, len(scored.truth), test.pvalue, better)
            )
    columns = ["model", "repeat", "chi2", "df", "n", "p", "better_than_chance"]
    return pd.DataFrame(rows, columns=columns)


def reliability_table(predictions: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    """For each band of a label's probability, the share of participants who had that label.

    Counts are means over repeats, and the Wilson interval is for that many participants.
    """
    rows = []
    for model, scored in by_model(predictions, classes):
        for index, label in enumerate(classes):
            scores = scored.probabilities[:, :, index]
            bands = np.minimum((scores * _RELIABILITY_BINS).astype(int), _RELIABILITY_BINS - 1)
            had_label = np.broadcast_to(scored.truth == index, scores.shape)
            for band in np.unique(bands):
                inside = bands == band
                count, observed = inside.sum() / len(scores), had_label[inside].mean()
                edges = band / _RELIABILITY_BINS, (band + 1) / _RELIABILITY_BINS
                summary = count, scores[inside].mean(), observed, *wilson(observed, count)
                rows.append((model, label, *edges, *summary))
    columns = ["model", "label", "from", "to", "participants", "predicted", "observed"]
    return pd.DataFrame(rows, columns=[*columns, "low", "high"])


def wilson(share: float, count: float) -> tuple[float, float]:
    # SciPy's takes whole counts only.
    extra = stats.norm.ppf(0.975) ** 2 / count
    reach = np.sqrt(extra * share * (1 - share) + extra**2 / 4)
    return (share + extra / 2 - reach) / (1 + extra), (share + extra / 2 + reach) / (1 + extra)


def best_repeat(predictions: pd.DataFrame, classes: list[str]) -> int:
    """The paper's vote: the repeat that most often tops accuracy, precision, recall and F1."""
    scored = Scored.of(predictions, classes)
    everyone = np.ones((1, len(scored.truth)))
    repeats = [scored.scores(repeat, everyone) for repeat in range(len(scored.probabilities))]
    ballots = [("accuracy", "")] * len(classes)
    ballots += [(metric, label) for metric in ("precision", "recall", "f1") for label in classes]
    winners = [np.argmax([scores[ballot][0] for scores in repeats]) for ballot in ballots]
    return int(np.bincount(winners).argmax()) + 1
