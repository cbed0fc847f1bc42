import numpy as np
import pandas as pd
import pytest
from helpers import UNEXPLAINED, command, metric
from other_tasks import CONTRACT, RECIPE
from scipy import stats

import speechlens
from speechlens.pipeline import covariates, markers
from speechlens.pipeline.cohort_tables import cohort_tables, words_table
from speechlens.pipeline.likeness import Likeness
from speechlens.pipeline.profile import profile, similar_samples
from speechlens.pipeline.reading.transcript import read_text
from speechlens.pipeline.synthetic import picnic_cohort

NEW = picnic_cohort(seed=41, n_positive=10, n_negative=10)["text"]


def differences(table, seed=0):
    samples = speechlens.read_cohort(table).samples
    words = words_table(samples, [[""] * len(s.transcript.words) for s in samples])
    classes = sorted(set(table["label"]))
    return markers.differences(words, cohort_tables(samples)["samples"], classes, seed)


def test_the_permutation_test_agrees_with_scipys_exact_one():
    values = (
        np.random.default_rng(0).poisson(np.repeat([3, 1], [4, 9])[:, None], (13, 3)).astype(float)
    )
    ours = markers.permutation_p(values, np.arange(13) < 4, seed=0)
    exact = stats.permutation_test(
        (values[:4], values[4:]),
        lambda a, b, axis: (
            (a.mean(axis) - b.mean(axis)) / np.hypot(stats.sem(a, axis), stats.sem(b, axis))
        ),
    )
    np.testing.assert_allclose(ours, exact.pvalue, rtol=0.15)


def test_rates_and_effect_size_worked_out_on_paper():
    texts = ["uh a a a", "uh uh a a", "uh uh uh a", "a a a a", "a a a a", "uh a a a"]
    found = differences(
        pd.DataFrame({"participant_id": range(6), "label": list("xxxyyy"), "text": texts})
    )
    row = found.query("word == 'uh' and label == 'x'").iloc[0]
    assert (row["participants"], row["rate_x"], row["top_share"]) == (4, 50, 3 / 7)
    # Variances of 625 and 208.3 pool to 416.7, and Hedges's factor for 4 degrees is 0.8.
    assert row["effect"] == pytest.approx(0.8 * (50 - 25 / 3) / np.sqrt(1250 / 3))


def test_planted_markers_are_found_and_shuffled_labels_give_none():
    table = picnic_cohort(seed=42)
    found = differences(table).query("q < 0.05 and label == 'positive'").set_index("word")["effect"]
    assert (found[["uh", "a", "thing"]] > 0).all() and found["the"] < 0
    shuffles = (np.random.default_rng(seed).permutation(table["label"]) for seed in range(10))
    assert sum((differences(table.assign(label=own))["q"] < 0.05).any() for own in shuffles) <= 1


def test_saying_more_or_one_speakers_habit_is_no_marker():
    table = picnic_cohort(seed=43, markers={})
    longer = table["text"] + " " + picnic_cohort(seed=44, markers={})["text"]
    table["text"] = table["text"].where(table["label"] == "negative", longer)
    table.loc[0, "text"] += " golly" * 60
    assert not (differences(table)["q"] < 0.05).any()


def test_a_markers_weight_is_the_mean_over_its_speakers(study):
    weights = study.weights.query("word == 'uh' and toward == 'positive'")["weight"]
    row = study.markers.query("word == 'uh' and label == 'positive'").iloc[0]
    interval = stats.ttest_1samp(weights, 0).confidence_interval()
    assert [row["weight"], row["low"], row["high"]] == pytest.approx([weights.mean(), *interval])
    assert set(study.markers.query("participants == 1")["verdict"]) <= {markers.HABIT}


def test_a_confound_shows_in_table_one_the_baselines_and_the_subgroups(tiny, tmp_path):
    table = picnic_cohort(seed=45, n_positive=10, n_negative=10)
    table["site"] = table["label"].map({"positive": "North", "negative": "South"})
    table["record"] = [f"r-{number}" for number in table.index]
    run = speechlens.run(table, tmp_path, encoder=tiny, **UNEXPLAINED)
    cells = run.table_one.set_index(["covariate", "level", "label"]).sort_index()
    assert cells.loc[("site", "North", "positive"), "n"] == 10 and "record" not in cells.index
    assert (
        cells.loc[("age", "", "negative"), "mean"]
        == table.query("label == 'negative'")["age"].mean()
    )
    scores = run.covariate_scores.set_index("covariate")["value"]
    assert (
        scores["site"]
        == metric(run, "balanced_accuracy", "covariates")["value"]
        == 1
        > scores["age"]
    )
    north = run.subgroups.query("level == 'North'").iloc[0]
    recall = run.metrics.set_index(["model", "metric", "class"])["value"]["transformer"]
    assert north["accuracy"] == recall["recall", "positive"] == recall["specificity", "negative"]


def test_another_task_is_refused_and_a_nonfluent_patient_is_not(cohort_table):
    nonfluent = (
        "Uh boy. Kite. Uh uh flumber. Dog. Um tree. Man uh book. Wibbet. Uh lake, boat. " * 2
    )
    table = cohort_table.assign(text=cohort_table["text"].mask(cohort_table.index < 3, nonfluent))
    likeness = Likeness.of(speechlens.read_cohort(table).samples, "en")
    for text in (
        *NEW,
        "Girl. Uh uh sand. Um castle. Snork. Car, house. Uh flag. Uh garp, fish, man. " * 2,
    ):
        assert likeness.objection(read_text(text), False) is None
    for text in (RECIPE, CONTRACT):
        assert "another task" in likeness.objection(read_text(text), False)


def test_a_lightly_edited_training_text_is_flagged_and_is_its_own_nearest(study, cohort_table):
    prediction = study.explain("Well. " + cohort_table["text"][2].replace("the", "a", 1))
    assert any("trained on" in warning for warning in prediction.warnings)
    assert similar_samples(study, prediction.transcript).index[0] == "synthetic-003"
    row = profile(study, prediction).query("name == 'n_words' and label == 'positive'").iloc[0]
    sizes = study.samples.query("label == 'positive'")["n_words"]
    assert row["z"] == pytest.approx(
        (len(prediction.transcript.words) - sizes.mean()) / sizes.std()
    )


def test_the_report_prints_on_two_pages_at_most(study, browser, tmp_path, capsys):
    (tmp_path / "long.txt").write_text(" ".join(NEW[:8]))
    report = tmp_path / "report.html"
    assert (
        command(capsys, "predict", study.folder.path, tmp_path / "long.txt", "--report", report)[0]
        == 0
    )
    page = browser.new_page()
    page.goto(report.as_uri())
    assert "not a diagnosis" in page.inner_text("body") and "Synthetic" in page.inner_text("body")
    assert page.pdf(format="Letter").count(b"/Type /Page\n") in (1, 2)
    page.close()


def test_missing_values_a_ceiling_and_an_untestable_covariate():
    table = picnic_cohort(seed=46, n_positive=4, n_negative=4).sort_values("label")
    table = table.assign(years=["NA"] * 4 + [1, 2, 3, 4], score=[30] * 5 + [20, 25, 28])
    samples = speechlens.read_cohort(table).samples
    typed = covariates.typed_covariates(samples)
    years = covariates.table_one(samples, typed, ["negative", "positive"]).query(
        "covariate == 'years'"
    )
    assert (
        years["n"].tolist() == [0, 4] and years["mean"].iloc[1] == 2.5 and years["p"].isna().all()
    )
    assert set(covariates.levels_table(typed[["score"]])["level"]) == {"30", "under 30"}


def test_unlabelled_samples_are_refused_or_flagged_like_any_other(tiny, cohort_table, tmp_path):
    extra = pd.DataFrame(
        {
            "participant_id": ["synthetic-001", "x", "y"],
            "sample_id": list("abc"),
            "text": [NEW[0], "Hm.", NEW[1]],
        }
    )
    run = speechlens.run(pd.concat([cohort_table, extra]), tmp_path, encoder=tiny, **UNEXPLAINED)
    assert run.unlabelled["predicted"].notna().tolist() == [True, False, True]
    again, short, fair = run.unlabelled["caution"]
    assert "this participant" in again and "under half" in short and not fair
