import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import formats
import numpy as np
import pandas as pd
import pytest
from helpers import UNEXPLAINED, build_tiny_encoder

import speechlens
from speechlens import UserError
from speechlens.pipeline.reading.transcript import read_text
from speechlens.pipeline.synthetic import picnic_cohort

NEW = picnic_cohort(seed=11, n_positive=6, n_negative=6)
NEW = NEW.assign(participant_id="new-" + NEW["participant_id"])
A, B = NEW["text"][:2]


def test_explaining_a_then_b_then_a_gives_a_the_same_weights(study):
    first, other, again = (study.explain(text).weights for text in (A, B, A))
    pd.testing.assert_frame_equal(first, again, check_exact=True)
    assert not first.equals(other)
    assert not first.equals(study.explain(A, seed=5).weights)


def test_explanations_on_several_threads_equal_serial_ones(study):
    with ThreadPoolExecutor(3) as threads:
        together = list(threads.map(study.explain, [A, B, A]))
    for prediction, text in zip(together, [A, B, A], strict=True):
        pd.testing.assert_frame_equal(prediction.weights, study.explain(text).weights)


def test_weights_point_toward_the_predicted_label(study):
    for text in NEW["text"][:4]:
        prediction = study.explain(text)
        if prediction.status == "ok":
            assert prediction.baseline + prediction.weights["weight"].sum() > 0
        assert list(prediction.probabilities.values()) == pytest.approx(
            study.predict_proba([text])[0]
        )


def test_predict_proba_sees_words_alone_and_refuses_nothing(study):
    typed = f"Examiner: Tell me what you see.\nPatient: {A.upper()} [laughs]"
    probabilities = study.predict_proba(
        [A, typed, "", " ... ", "Ann: a\nRay: b", "\0\ud800", "x" * 5000]
    )
    np.testing.assert_allclose(probabilities[0], probabilities[1], atol=1e-5)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert study.predict_proba([]).shape == (0, 2)


def test_the_same_speech_gets_the_same_prediction_in_every_format(study):
    turns = [("Examiner", "Go on."), *(("Patient", u.text) for u in read_text(A).utterances)]
    texts = [write(turns) for write in formats.TEXT_FORMATS.values()]
    np.testing.assert_allclose(study.predict_proba(texts) - study.predict_proba([A]), 0, atol=1e-5)


def test_eli5_and_lime_accept_predict_proba_as_it_is(study):
    from eli5.lime import TextExplainer
    from lime.lime_text import LimeTextExplainer

    fitted = TextExplainer(n_samples=100, random_state=0).fit(A, study.predict_proba)
    assert fitted.y_proba_.shape == (100, 2)
    explained = LimeTextExplainer(random_state=0).explain_instance(
        A, study.predict_proba, num_samples=100
    )
    assert explained.predict_proba == pytest.approx(study.predict_proba([A])[0], abs=1e-5)


def test_a_few_words_are_refused_and_a_training_text_is_flagged(study, cohort_table):
    refused = study.explain("A boy with a kite.")
    assert (refused.status, refused.predicted, len(refused.weights)) == ("refused", None, 0)
    assert any(
        "trained on" in warning for warning in study.explain(cohort_table["text"][0]).warnings
    )
    assert not any("trained on" in warning for warning in study.explain(A).warnings)


def test_evaluate_scores_the_final_model_beside_the_baselines(study):
    metrics = study.evaluate(NEW.assign(label=NEW["label"].str.upper()))["metrics"]
    accuracy = metrics.query("metric == 'accuracy'").set_index("model")["value"]
    called = np.array(study.classes)[study.predict_proba(NEW["text"]).argmax(axis=1)]
    assert accuracy["transformer"] == pytest.approx(np.mean(called == NEW["label"]))
    assert list(accuracy.index) == ["transformer", "majority", "length", "tfidf"]


def test_evaluate_refuses_seen_participants_by_id_or_by_words(study, cohort_table):
    same_id = NEW[:1].assign(participant_id="SYNTHETIC-003", sample_id="x")
    same_words = cohort_table[:1].assign(participant_id="renamed", sample_id="y")
    with pytest.raises(UserError, match="SYNTHETIC-003, renamed"):
        study.evaluate(pd.concat([NEW[1:], same_id, same_words]))
    with pytest.raises(UserError, match="'unheard' is not a label"):
        study.evaluate(NEW.assign(label="unheard"))


def test_a_changed_encoder_is_noticed(cohort_table, tmp_path):
    folder = build_tiny_encoder(tmp_path / "encoder", "roberta")
    run = speechlens.run(cohort_table, tmp_path / "run", encoder=folder, **UNEXPLAINED)
    build_tiny_encoder(folder, "bert")
    with pytest.raises(UserError, match="has changed"):
        run.predict_proba([A])


def test_a_moved_run_opens_and_a_damaged_or_newer_one_says_so(study, tmp_path):
    copy = shutil.copytree(study.folder.path, tmp_path / "copy")
    np.testing.assert_array_equal(
        speechlens.open_run(copy).predict_proba([A]), study.predict_proba([A])
    )
    (copy / "tables/metrics.parquet").write_bytes(b"half")
    (copy / "models/transformer.safetensors").write_bytes(b"half")
    for use in (lambda run: run.metrics, lambda run: run.predict_proba([A])):
        with pytest.raises(UserError, match="damaged"):
            use(speechlens.open_run(copy))
    (copy / "manifest.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(UserError, match="format 2"):
        speechlens.open_run(copy)
