import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as oracle

from speechlens.pipeline import metrics
from speechlens.pipeline.folds import make_folds


def predictions(labels, probabilities, classes, repeat=1, participants=None):
    table = pd.DataFrame(probabilities, columns=metrics.probability_columns(classes))
    ids = participants or [f"p{index:04}" for index in range(len(labels))]
    return table.assign(model="m", repeat=repeat, participant_id=ids, label=list(labels))


def values(table, classes):
    return metrics.metrics_table(table, classes, seed=0).set_index(["metric", "class"])


@given(st.integers(0, 10_000), st.sampled_from(["ab", "abc"]))
def test_metrics_match_scikit_learn_on_a_resample_with_ties(seed, classes):
    rng = np.random.default_rng(seed)
    truth = np.r_[np.arange(len(classes)), rng.integers(len(classes), size=20)]
    scores = rng.integers(1, 4, size=(len(truth), len(classes)))
    scores = scores / scores.sum(axis=1, keepdims=True)
    counts = metrics.bootstrap_counts(truth, seed, resamples=1)
    ours = metrics.Scored(truth, scores[None], list(classes), np.arange(len(truth))).scores(
        0, counts
    )
    drawn = np.repeat(np.arange(len(truth)), counts[0].astype(int))
    truth, scores = truth[drawn], scores[drawn]
    called, column = scores.argmax(axis=1), scores[:, 1] if len(classes) == 2 else scores
    assert ours["accuracy", ""] == pytest.approx(oracle.accuracy_score(truth, called))
    assert ours["balanced_accuracy", ""] == pytest.approx(
        oracle.balanced_accuracy_score(truth, called)
    )
    assert ours["auc", ""] == pytest.approx(oracle.roc_auc_score(truth, column, multi_class="ovr"))
    assert ours["brier", ""] == pytest.approx(oracle.brier_score_loss(truth, column))
    by_class = oracle.precision_recall_fscore_support(truth, called, zero_division=0)
    for name, expected in zip(("precision", "recall", "f1"), by_class, strict=False):
        assert [ours[name, label][0] for label in classes] == pytest.approx(expected)


def test_a_participant_counts_once_with_the_mean_of_their_samples():
    scores = np.array([0.9, 0.45, 0.45, 0.2, 0.7])  # x averages 0.6: right. y is right, z wrong.
    table = predictions("aaabb", np.c_[scores, 1 - scores], ["a", "b"], participants=list("xxxyz"))
    assert values(table, ["a", "b"]).loc[("accuracy", ""), "value"] == pytest.approx(2 / 3)


def with_confusion(hits_a, misses_a, hits_b, misses_b, repeat=1):
    called = np.repeat([0, 1, 1, 0], [hits_a, misses_a, hits_b, misses_b])
    labels = "a" * (hits_a + misses_a) + "b" * (hits_b + misses_b)
    return predictions(labels, np.eye(2)[called], ["a", "b"], repeat)


def test_the_interval_is_for_the_cohort_and_does_not_shrink_with_repeats():
    repeats = pd.concat([with_confusion(33, 3, 32, 3, repeat) for repeat in range(1, 11)])
    accuracy = values(repeats, ["a", "b"]).loc[("accuracy", "")]
    assert accuracy["value"] == pytest.approx(65 / 71)
    assert accuracy["sd"] == pytest.approx(0)
    expected = stats.binom.ppf([0.025, 0.975], 71, 65 / 71) / 71
    assert [accuracy["low"], accuracy["high"]] == pytest.approx(expected, abs=0.015)


def test_a_perfect_score_on_six_people_is_not_certain():
    accuracy = values(with_confusion(3, 0, 3, 0), ["a", "b"]).loc[("accuracy", "")]
    exact = stats.binomtest(6, 6).proportion_ci(method="exact")
    assert [accuracy["low"], accuracy["high"]] == pytest.approx(list(exact))


def test_balanced_accuracy_is_undefined_when_a_label_has_no_participants():
    scores = values(with_confusion(3, 1, 0, 0), ["a", "b"])["value"]
    assert scores["recall", "a"] == 0.75 and np.isnan(scores["balanced_accuracy", ""])


def test_the_chance_test_gives_the_amyloid_papers_statistic():
    test = metrics.chance_table(with_confusion(35, 1, 33, 2), ["a", "b"]).iloc[0]
    assert (round(test["chi2"], 2), test["df"], test["n"]) == (55.94, 1, 71)
    assert test["better_than_chance"]


def test_being_reliably_wrong_is_not_better_than_chance():
    test = metrics.chance_table(with_confusion(1, 35, 2, 33), ["a", "b"]).iloc[0]
    assert test["p"] < 0.001 and not test["better_than_chance"]


def test_the_best_repeat_wins_the_vote():
    repeats = [
        with_confusion(8, 2, 8, 2, 1),
        with_confusion(9, 1, 9, 1, 2),
        with_confusion(10, 0, 5, 5, 3),
    ]
    assert metrics.best_repeat(pd.concat(repeats), ["a", "b"]) == 2


def test_reliability_bands_have_wilson_intervals():
    table = predictions("a" * 7 + "b" * 3, np.tile([0.9, 0.1], (10, 1)), ["a", "b"])
    band = metrics.reliability_table(table, ["a", "b"]).iloc[0]
    assert band[["participants", "predicted", "observed"]].tolist() == pytest.approx([10, 0.9, 0.7])
    wilson = stats.binomtest(7, 10).proportion_ci(method="wilson")
    assert [band["low"], band["high"]] == pytest.approx(list(wilson))


@given(st.lists(st.integers(3, 25), min_size=2, max_size=4), st.integers(2, 12), st.integers())
def test_folds_are_stratified_and_hold_each_participant_once(sizes, n_folds, seed):
    labels = pd.Series(np.repeat(list("abcd"[: len(sizes)]), sizes))
    folds = make_folds(labels, folds=n_folds, repeats=2, seed=seed)
    for _, repeat in folds.groupby("repeat"):
        assert sorted(repeat["participant_id"]) == list(labels.index)
        counts = pd.crosstab(repeat["fold"].to_numpy(), labels[repeat["participant_id"]].to_numpy())
        assert len(counts) == min(n_folds, *sizes)
        assert (counts.max() - counts.min() <= 1).all()
