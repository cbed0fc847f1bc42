import numpy as np
import pandas as pd
import pytest
from helpers import rows_of
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer

from speechlens.models import training
from speechlens.models.base import Saved
from speechlens.models.finetune import FineTuning
from speechlens.models.ngrams import Ngrams
from speechlens.models.probe import Probing
from speechlens.pipeline.explain.surrogate import log_odds
from speechlens.pipeline.reading.transcript import read_text
from speechlens.pipeline.synthetic import picnic_cohort
from speechlens.settings import Settings, resolve_settings

RECIPES = {
    "probe": (Probing, Settings()),
    "probe-then-tune": (Probing, Settings(epochs=1, learning_rate=1e-3)),
    "fine-tune": (FineTuning, resolve_settings(protocol="paper", epochs=1, learning_rate=1e-3)),
}


@pytest.fixture(params=RECIPES)
def model(request, tiny_encoder):
    recipe, settings = RECIPES[request.param]
    return recipe(tiny_encoder, settings)


def test_a_saved_classifier_answers_as_before(model, cohort_table, tmp_path):
    rows = rows_of(model, cohort_table)
    fitted = model.fit(rows, seed=0)
    (tmp_path / "model").write_bytes(fitted.save().to_bytes())
    loaded = model.load(Saved.read(tmp_path / "model"))
    np.testing.assert_allclose(loaded.predict(rows.features), fitted.predict(rows.features))


def test_a_fit_depends_on_its_seed_and_not_on_earlier_fits(model, cohort_table):
    rows = rows_of(model, cohort_table)
    first, other, again = (model.fit(rows, seed=s).predict(rows.features) for s in (0, 1, 0))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_masked_answer_is_the_prediction_for_the_words_left(model, cohort_table, monkeypatch):
    fitted = model.fit(rows_of(model, cohort_table), seed=0)
    monkeypatch.setattr(fitted.encoder, "use_bf16", False)
    words = np.array(read_text(" ".join(cohort_table["text"][:5])).words)  # several windows
    masks = np.random.default_rng(0).random((4, len(words))) < [[1], [0.8], [0.3], [0.05]]
    left = model.featurise(read_text(" ".join(words[mask])) for mask in masks)
    answers = softmax(fitted.answer(list(words), masks).logits, axis=1)
    np.testing.assert_allclose(answers, fitted.predict(list(left)), atol=1e-4)


def test_a_cue_in_the_last_sentence_of_1500_words_counts(model, cohort_table):
    """Every text is the same for 1,500 words, so only what follows can tell them apart."""
    opening = " ".join(read_text(" ".join(cohort_table["text"])).words[:1500])
    endings = {"a": "the boy is flying the kite", "b": "uh a thing is getting some stuff"}
    table = pd.DataFrame({"participant_id": range(12), "label": list("ab") * 6})
    rows = rows_of(model, table.assign(text=opening + ". " + table["label"].map(endings)))
    probabilities = model.fit(rows, seed=0).predict(rows.features[:2])
    assert abs(np.diff(log_odds(np.log(probabilities), 0))) > 1e-5  # rounding is 1e-7
    if not model.settings.epochs:  # one epoch is too few for the others to get it right
        assert probabilities.argmax(axis=1).tolist() == [0, 1]


def test_tuning_starts_from_the_probe(tiny_encoder, cohort_table, monkeypatch):
    """The tuning network, fed from cached lower layers, is the function that predicts."""
    seen = []

    def only_look(trainable, logits_of, rows, **_):
        seen.append(logits_of(rows.features).detach().numpy())
        return 0

    monkeypatch.setattr(training, "train", only_look)
    model = Probing(tiny_encoder, Settings(epochs=1))
    rows = rows_of(model, cohort_table)
    expected = model.fit(rows, seed=0).predict(rows.features)
    np.testing.assert_allclose(softmax(seen[0], axis=1), expected, atol=1e-4)


def test_fine_tuning_learns_and_keeps_the_best_epoch(tiny_encoder):
    table = picnic_cohort(seed=2, n_positive=12, n_negative=12, markers={"uh": 8})
    settings = resolve_settings(protocol="paper", epochs=8, learning_rate=2e-3)
    model = FineTuning(tiny_encoder, settings)
    rows = rows_of(model, table)
    assert (model.fit(rows, seed=0).predict(rows.features).argmax(axis=1) == rows.labels).all()
    # Judged against the opposite labels, training only does harm, so an early epoch is kept.
    flipped = type(rows)(rows.features, 1 - rows.labels, rows.participants, 2)
    kept = model.fit(rows, seed=0, watch=flipped)
    assert kept.epochs < 8
    stopped = model.with_epochs(kept.epochs).fit(rows, seed=0)
    np.testing.assert_array_equal(kept.predict(rows.features), stopped.predict(rows.features))


def test_many_samples_from_one_participant_count_as_one(tiny_encoder, cohort_table):
    model = Probing(tiny_encoder, Settings())
    rows = rows_of(model, cohort_table)
    repeated = rows.take(np.r_[np.arange(24), [0] * 9])
    once, tenfold = (model.fit(r, seed=0).predict(rows.features) for r in (rows, repeated))
    np.testing.assert_allclose(once, tenfold, atol=0.02)


def test_without_a_signal_the_probe_is_not_confident(tiny_encoder):
    model = Probing(tiny_encoder, Settings())
    training_rows, new = (rows_of(model, picnic_cohort(seed=s, markers={})) for s in (3, 4))
    probabilities = model.fit(training_rows, seed=0).predict(new.features)
    assert np.mean((probabilities[:, 1] - new.labels) ** 2) < 0.27


def test_reduced_precision_stays_close_to_the_exact_real_model(real_encoder, cohort_table):
    model = Probing(real_encoder, Settings())
    rows = rows_of(model, cohort_table)
    fitted = model.fit(rows, seed=0)
    words = np.array(rows.features[0].words)
    masks = np.random.default_rng(0).random((12, len(words))) < np.linspace(0.2, 1, 12)[:, None]
    exact = fitted.predict(list(model.featurise(read_text(" ".join(words[m])) for m in masks)))
    errors = log_odds(fitted.answer(list(words), masks).logits, 0) - log_odds(np.log(exact), 0)
    assert np.sqrt(np.mean(errors**2)) < 0.05


@given(st.lists(st.lists(st.sampled_from("abcde"), max_size=12), min_size=2, max_size=6))
def test_ngram_rates_match_scikit_learns_counts(texts):
    texts = [["a", "b"]] * 5 + texts * 2
    vectoriser = CountVectorizer(token_pattern=r"\w", ngram_range=(1, 2), min_df=5)
    counts = vectoriser.fit_transform(map(" ".join, texts)).toarray()
    words_first = np.argsort(
        [len(name) for name in vectoriser.get_feature_names_out()], kind="stable"
    )
    lengths = np.array([[max(1, len(text))] for text in texts])
    ours = Ngrams.shared_by(texts, np.arange(len(texts))).of_texts(texts).toarray()
    np.testing.assert_allclose(ours, np.sqrt(counts[:, words_first] / lengths))
