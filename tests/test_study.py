import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from helpers import QUICK, UNEXPLAINED, metric

import speechlens
from speechlens import UserError
from speechlens.models.base import Saved
from speechlens.models.probe import Probing
from speechlens.pipeline import study as study_module
from speechlens.pipeline.explain import tables
from speechlens.pipeline.explain.masks import TermText
from speechlens.pipeline.metrics import best_repeat
from speechlens.pipeline.synthetic import picnic_cohort


def assert_same_tables(first, second):
    assert first.manifest.tables == second.manifest.tables
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name], check_exact=True, obj=name)


def test_no_participant_is_on_both_sides_of_a_split(tiny, tmp_path, monkeypatch):
    table = picnic_cohort(seed=0, n_positive=8, n_negative=8, visits=3)
    table["train_only"] = table["participant_id"].isin(["synthetic-001", "synthetic-002"])
    cohort = speechlens.read_cohort(table)
    owner = {sample.transcript.words: sample.participant_id for sample in cohort.samples}
    trained_on, fit = [], Probing.fit

    def spy(self, rows, **options):
        assert options.get("watch") is None
        trained_on.append({owner[text.words] for text in rows.features})
        return fit(self, rows, **options)

    monkeypatch.setattr(Probing, "fit", spy)
    run = speechlens.run(cohort, tmp_path, encoder=tiny, **UNEXPLAINED | {"repeats": 2})
    everyone = set(owner.values())
    for _, predictions in run.predictions.groupby("model"):
        held_out = predictions.groupby(["repeat", "fold"])["participant_id"].agg(set).tolist()
        assert [everyone - out for out in held_out] + [everyone] == trained_on
        assert set(predictions["participant_id"]) == everyone - {"synthetic-001", "synthetic-002"}
        assert len(predictions) == 14 * 3 * 2


@pytest.mark.parametrize("epochs", [0, 1])
def test_held_out_labels_do_not_touch_a_standard_model(
    epochs, tiny, cohort_table, tmp_path, monkeypatch
):
    options = UNEXPLAINED | {"encoder": tiny, "epochs": epochs}
    first = speechlens.run(cohort_table, tmp_path / "first", **options)
    monkeypatch.setattr(study_module, "make_folds", lambda *_, **__: first.folds)
    held_out = cohort_table["participant_id"].isin(first.folds.query("fold == 1")["participant_id"])
    changed = cohort_table.assign(label=cohort_table["label"].mask(held_out, "positive"))
    second = speechlens.run(changed, tmp_path / "second", **options)
    before, after = (r.predictions.query("model == 'transformer'") for r in (first, second))
    unchanged = before["p_positive"] == after["p_positive"]
    assert unchanged.tolist() == (before["fold"] == 1).tolist()


def test_shuffled_labels_score_at_chance_and_true_ones_do_not(tiny, tmp_path):
    table = picnic_cohort(seed=5, n_positive=20, n_negative=20, visits=2)
    real = speechlens.run(table, tmp_path / "real", encoder=tiny, **UNEXPLAINED)
    assert metric(real, "balanced_accuracy")["low"] > 0.65
    scores = []
    for seed in range(6):
        labels = np.random.default_rng(seed).permutation(table["label"][::2]).repeat(2)
        run = speechlens.run(
            table.assign(label=labels), tmp_path / str(seed), encoder=tiny, **UNEXPLAINED
        )
        scores.append(metric(run, "balanced_accuracy")["value"])
    # The mean of 6 x 40 coin flips has a standard error of 0.03.
    assert np.mean(scores) == pytest.approx(0.5, abs=0.08)


def test_the_real_encoder_recovers_planted_markers_with_the_right_sign(tmp_path):
    run = speechlens.run(picnic_cohort(seed=7), tmp_path, **UNEXPLAINED | {"lime_samples": 60})
    assert metric(run, "balanced_accuracy")["value"] > 0.75
    found = []
    for text in picnic_cohort(seed=8, n_positive=3, n_negative=3)["text"]:
        prediction = run.explain(text)
        sign = 1 if prediction.predicted == "positive" else -1
        found.append(prediction.weights.assign(weight=sign * prediction.weights["weight"]))
    weights = pd.concat(found)
    by_word = weights.groupby("word")["weight"].sum()
    assert by_word["uh"] > 0 and by_word["a"] > 0 > by_word["the"]
    assert by_word.filter(["thing", "stuff"]).sum() > 0
    assert by_word.filter(["getting", "having", "making", "taking", "doing"]).sum() > 0
    assert weights.query("pos == 'EX'")["weight"].sum() > 0


def test_each_sample_is_explained_by_the_model_that_held_it_out(
    tiny, cohort_table, tmp_path, monkeypatch
):
    trained_on, explained, fit, explain = {}, [], Probing.fit, tables.explain

    def spy_fit(self, rows, **options):
        fitted = fit(self, rows, **options)
        trained_on[id(fitted)] = {text.words for text in rows.features}
        return fitted

    def spy_explain(classifier, text: TermText, **options):
        explained.append(text.words in trained_on[id(classifier)])
        return explain(classifier, text, **options)

    monkeypatch.setattr(Probing, "fit", spy_fit)
    monkeypatch.setattr(tables, "explain", spy_explain)
    speechlens.run(cohort_table[:12], tmp_path, encoder=tiny, **QUICK)
    assert explained == [False] * 12


KILL_AFTER_WRITES = """
import os, signal, sys, pandas, speechlens
from speechlens.pipeline import crossval
write, written = crossval.write_whole, []
def write_then_die(path, content):
    written.append(path)
    if len(written) == 14:
        path.with_name(path.name + ".partial").write_bytes(content[:50])
        os.kill(os.getpid(), signal.SIGKILL)
    write(path, content)
crossval.write_whole = write_then_die
speechlens.run(sys.argv[1], sys.argv[2], encoder=sys.argv[3], **eval(sys.argv[4]))
"""


def test_a_killed_and_resumed_run_equals_an_unbroken_one(
    study, tiny, cohort_table, tmp_path, monkeypatch
):
    cohort, out, options = tmp_path / "cohort.csv", tmp_path / "run", QUICK | {"repeats": 2}
    cohort_table.to_csv(cohort, index=False)
    killed = subprocess.run(
        [sys.executable, "-c", KILL_AFTER_WRITES, cohort, out, tiny, str(options)]
    )
    assert killed.returncode == -signal.SIGKILL
    with pytest.raises(UserError, match="unfinished"):
        speechlens.open_run(out)
    calls, explain = [], tables.explain
    monkeypatch.setattr(tables, "explain", lambda *a, **k: calls.append(1) or explain(*a, **k))
    resumed = speechlens.run(cohort, out, encoder=tiny, **options)
    assert len(calls) == 24 - 11  # two of the thirteen finished units were folds
    assert_same_tables(resumed, study)
    first, second = (Saved.read(run.folder.model_path("transformer")) for run in (resumed, study))
    np.testing.assert_equal(first.arrays, second.arrays)


def test_a_run_is_never_overwritten_by_a_different_one(study, tiny, cohort_table):
    options, folder = QUICK | {"repeats": 2, "encoder": tiny}, study.folder.path
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    with pytest.raises(UserError, match=r"different run \(seed: 0\)"):
        speechlens.run(cohort_table, folder, seed=1, **options)
    with pytest.raises(UserError, match="another cohort"):
        speechlens.run(cohort_table.assign(text=cohort_table["text"] + " uh"), folder, **options)
    with pytest.raises(UserError, match="is not a run"):
        speechlens.run(cohort_table, folder.parent, **options)
    speechlens.run(cohort_table[::-1], folder, **options)  # the same rows in another order
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before


def test_a_second_writer_is_refused(tiny, cohort_table, tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(UserError, match="Another process"):
        speechlens.run(cohort_table, tmp_path, encoder=tiny, **UNEXPLAINED)


def test_a_run_holds_no_pickle_and_no_leftovers(study):
    suffixes = {path.suffix for path in study.folder.path.rglob("*.*") if path.name != ".lock"}
    assert suffixes == {".json", ".parquet", ".safetensors"}
    assert not study.folder.unit_path().exists()


def test_the_paper_protocol_explains_its_best_repeat_and_says_it_is_optimistic(
    tiny, cohort_table, tmp_path
):
    options = QUICK | {
        "protocol": "paper",
        "repeats": 3,
        "folds": 2,
        "epochs": 3,
        "learning_rate": 1e-3,
    }
    run = speechlens.run(cohort_table[:12], tmp_path, encoder=tiny, **options)
    own = run.predictions.query("model == 'transformer'")
    assert set(run.explanations["repeat"]) == {best_repeat(own, run.classes)}
    for table in (run.metrics, run.predictions, run.confusion, run.chance):
        assert table["optimistic"].tolist() == (table["model"] == "transformer").tolist()
    assert 1 <= run.predictor().classifier.epochs <= 3


def test_three_labels_blank_labels_and_a_chosen_order(tiny, tmp_path):
    table = picnic_cohort(seed=3, n_positive=8, n_negative=7)
    table["label"] = ["x"] * 3 + ["y"] * 4 + ["z"] * 4 + ["other"] * 2 + [None] * 2
    options = QUICK | {"labels": "Z,x,y", "positive": "x", "folds": 10}
    run = speechlens.run(table, tmp_path, encoder=tiny, **options)
    assert run.classes == ["z", "y", "x"]
    assert run.manifest.n_folds == 3
    assert set(run.weights["toward"]) == {"x", "y", "z"}
    assert run.unlabelled["sample_id"].tolist() == ["synthetic-014", "synthetic-015"]
    np.testing.assert_allclose(
        run.unlabelled.filter(like="p_"), run.predict_proba(table["text"][13:]), atol=1e-5
    )
    assert any("2 samples are left out" in warning for warning in run.manifest.warnings)


def test_leave_one_out_keeps_the_majority_baseline_at_chance(tiny, tmp_path):
    table = picnic_cohort(seed=3, n_positive=3, n_negative=3)
    run = speechlens.run(table, tmp_path, encoder=tiny, folds="loo", explainer="none")
    assert run.folds["fold"].tolist() == [1, 2, 3, 4, 5, 6]
    assert metric(run, "accuracy", "majority")["value"] == 0.5


def test_the_smallest_cohort_allowed_runs_even_if_everyone_says_the_same(tiny, tmp_path):
    table = pd.DataFrame({"participant_id": range(6), "label": list("aaabbb"), "text": "no"})
    run = speechlens.run(table, tmp_path, encoder=tiny, **QUICK | {"folds": 2})
    assert metric(run, "balanced_accuracy")["value"] <= 0.5
    assert np.isfinite(run.weights["weight"]).all()
