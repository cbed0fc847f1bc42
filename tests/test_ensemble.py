import json

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, command
from sklearn.neural_network import MLPClassifier
from statsmodels.stats.contingency_tables import mcnemar
from test_measures import GERMAN

import speechlens
from speechlens import UserError
from speechlens.models import ensemble
from speechlens.models.base import Rows
from speechlens.models.tabular import Scaling, TabularModel
from speechlens.pipeline.comparison import fisher_table, mcnemar_table
from speechlens.pipeline.explain.importance import Shuffling, resample_shuffles
from speechlens.pipeline.reading.transcript import read_text
from speechlens.pipeline.synthetic import picnic_cohort
from speechlens.records import Measure
from speechlens.settings import Settings, resolve_settings

NEW = picnic_cohort(seed=21, n_positive=1, n_negative=0)["text"][0]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n_classes", [2, 3])
def test_each_network_trains_as_scikit_learns_does_from_the_same_start(n_classes):
    values, labels = np.random.default_rng(0).normal(size=(40, 6)), np.arange(40) % n_classes

    def weights(**options):
        nets = [
            MLPClassifier((3,), random_state=s, tol=0, **options).fit(values, labels)
            for s in (1, 2)
        ]
        return {
            "in": np.array([net.coefs_[0].T for net in nets]),
            "out": np.array([net.coefs_[1].T for net in nets]),
            "in_bias": np.array([net.intercepts_[0][:, None] for net in nets]),
            "out_bias": np.array([net.intercepts_[1][:, None] for net in nets]),
        }

    start = weights(max_iter=1, learning_rate_init=1e-30)
    ours = ensemble.train(start, values, np.eye(n_classes)[labels], np.ones(40))
    for name, theirs in weights().items():
        np.testing.assert_allclose(ours[name], theirs, atol=5e-3)


def test_the_majority_wins_over_one_confident_network():
    fitted = {name: np.zeros((3, 1, 1), np.float32) for name in ("in", "in_bias", "out")}
    fitted["out_bias"] = np.float32([0.1, 0.1, -9]).reshape(3, 1, 1)
    shares = ensemble.Ensemble().probabilities(fitted, np.zeros((1, 1), np.float32))
    assert shares[0, 1] == pytest.approx((2 + 0.35) / 4, abs=1e-3)


def test_gaps_take_the_training_median_and_a_constant_moves_nothing():
    scaling = Scaling.of(np.array([[0, 5, np.nan], [1, 5, np.nan], [8, 5, np.nan]]))
    filled, median = scaling(np.array([[np.nan, 99, 7], [1, 5, np.nan]]))
    assert filled.tolist() == median.tolist() == [pytest.approx(-2 / np.sqrt(38 / 3)), 0, 0]


def simulated_importance(seed, effect, tmp_path, **settings):
    rng, labels = np.random.default_rng(seed), np.arange(60) % 3
    values = rng.normal(size=(60, 1, 12))
    values[:, 0, 0] += effect * (labels == 0)
    measures = tuple(Measure(f"m{i}", f"m{i}", f"g{i // 4}", "") for i in range(12))
    model, rows = TabularModel(iter, ensemble.Ensemble(20)), Rows(values, labels, np.arange(60), 3)
    shuffling = Shuffling(values, measures, list("abc"), Settings(**settings))
    paths = [tmp_path / str(index) for index in range(60)]
    for fold in np.arange(60).reshape(5, 12):
        fitted = model.fit(rows.take(np.delete(np.arange(60), fold)), seed=seed)
        for index in fold:
            paths[index].write_bytes(shuffling.explain(fitted, index).to_bytes())
    people = pd.DataFrame({"model": "m", "participant_id": range(60), "label": list("abc") * 20})
    return shuffling.tables(people, paths)["importance"]


def test_importance_finds_a_planted_measure_and_its_group(tmp_path):
    for seed in range(3):
        found = simulated_importance(seed, 2.5, tmp_path).query("significant and `class` == 'a'")
        assert {"m0", "g0"} <= set(found["name"])


def test_importance_seldom_flags_noise_where_the_papers_rule_often_does(tmp_path):
    ours = [simulated_importance(seed, 0, tmp_path)["significant"] for seed in range(20)]
    assert np.mean([flags.any() for flags in ours]) <= 0.1 and np.mean(ours) < 0.01
    papers = simulated_importance(0, 0, tmp_path, importance_interval="shuffles")
    assert papers["significant"].mean() > 0.1


def test_the_papers_drop_is_in_f1():
    right = np.eye(2)[[0, 0, 1, 1]]
    shuffled = np.eye(2)[[0, 1, 1, 1]]
    answers = np.stack([right, shuffled], axis=1)[:, :, None].repeat(30, axis=2)
    scores = resample_shuffles(answers, np.array([0, 0, 1, 1]), seed=0)
    assert scores["drop"][0] == pytest.approx([1 - 2 / 3, 1 - 4 / 5])


def answers_of(model, called, truth="aaaaaabbbbbb"):
    table = pd.DataFrame({"participant_id": range(12), "label": list(truth), "repeat": 1})
    p_a = np.array([letter == "a" for letter in called], dtype=float)
    return table.assign(model=model, p_a=p_a, p_b=1 - p_a)


def test_exact_tests_match_their_formulas():
    called = {"good": "aaaaaabbbbbb", "bad": "bbbbaaaaabbb", "fair": "aaaaabbbbbbb"}
    predictions = pd.concat(answers_of(*entry) for entry in called.items())
    assert fisher_table(predictions, ["a", "b"])["p"][0] == pytest.approx(1 / 924)  # 12 choose 6
    test = mcnemar_table(predictions, ["a", "b"], one_sided=False).iloc[0]
    assert (test["only_model_right"], test["only_other_right"]) == (7, 0)
    assert test["p"] == pytest.approx(mcnemar([[5, 7], [0, 0]], exact=True).pvalue)
    assert test["p_holm"] == pytest.approx(3 * 2 / 2**7)
    assert mcnemar_table(predictions, ["a", "b"], one_sided=True)["p"][0] == pytest.approx(2**-7)


@pytest.fixture(scope="module")
def both(tmp_path_factory, tiny):
    table = picnic_cohort(seed=2, n_positive=8, n_negative=8, markers={"uh": 5})
    table["train_only"] = table.index < 3
    out = tmp_path_factory.mktemp("both") / "run"
    return speechlens.run(table, out, models="classical,bert", protocol="paper", encoder=tiny)


def test_the_paper_protocol_leaves_one_out_and_scores_no_train_only_participant(both):
    assert both.manifest.n_folds == 13 and not both.manifest.optimistic_models
    assert set(both.predictions.groupby("model")["participant_id"].size()) == {13}
    assert set(both.importance["model"]) == {"classical"} and "weights" not in both.tables
    assert set(both.mcnemar["alternative"]) == {"greater"}


def test_the_first_model_sets_the_folds():
    assert resolve_settings(protocol="paper", models="transformer,bert").folds == 10
    assert resolve_settings(protocol="paper", models="bert,transformer").folds == "loo"


def test_the_measures_that_moved_a_prediction_add_up_to_it(both, tmp_path, capsys):
    (tmp_path / "new.txt").write_text(NEW)
    result = json.loads(
        command(capsys, "predict", both.folder.path, tmp_path / "new.txt", "--json")[1]
    )[0]
    total = result["baseline"] + sum(row["weight"] for row in result["measures"])
    assert total == pytest.approx(result["probabilities"][result["predicted"]], abs=1e-5)
    assert len(result["measures"]) == 104


def test_only_the_classical_model_refuses_unpunctuated_text(both):
    for bare in (NEW.replace(".", ""), NEW.replace(".", "") + ".", NEW.replace(". ", "\n")[:-1]):
        assert "not punctuated" in both.explain(bare).warnings[0]
        assert both.explain(bare, model="bert").status != "refused"
    for model in both.settings.models:
        np.testing.assert_allclose(both.predict_proba(["", "a"], model).sum(axis=1), 1, atol=1e-6)


def test_bert_reads_past_its_window(both):
    model = both.predictor("bert").model
    texts = [read_text(NEW * 8 + end * 60) for end in (" uh", " boy")]
    assert np.abs(np.subtract(*model.featurise(texts))).max() > 1e-3


def test_another_language_needs_its_own_encoder_and_goes_without_tags(both, tiny, tmp_path):
    texts = [f"{GERMAN} {'Äh, ja. ' * count}" for count in range(8)]
    table = pd.DataFrame({"participant_id": range(8), "label": list("aaaabbbb"), "text": texts})
    assert "language" in both.explain(GERMAN * 8).warnings[0]
    for options, message in [
        ({"encoder": tiny}, "not in English"),
        ({"language": "de"}, "knows only English"),
        ({"language": "de", "models": "classical"}, "English only"),
    ]:
        with pytest.raises(UserError, match=message):
            speechlens.run(table, tmp_path, **options)
    options = QUICK | {"models": "transformer,bert", "explainer": "fast", "folds": 2}
    run = speechlens.run(table, tmp_path, language="de", encoder=tiny, **options)
    assert any("tags are left out" in warning for warning in run.manifest.warnings)
    assert set(run.weights["pos"]) == {""} and set(run.weights["model"]) == {"transformer", "bert"}
    assert "der" in set(run.explain(GERMAN, model="bert").weights["word"])
