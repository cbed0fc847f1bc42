"""The explainers, on classifiers simple enough that the right weights are known."""

import tracemalloc

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from speechlens.models.base import MaskedAnswers
from speechlens.pipeline.explain.explanation import explain
from speechlens.pipeline.explain.fast import fit_fast
from speechlens.pipeline.explain.masks import TermText
from speechlens.pipeline.explain.surrogate import LogisticFit, fidelity

WORDS = "uh there's a boy there and uh there is the kite uh the end".split()  # noqa: SIM905
TAGS = "INTJ EX DET NOUN ADV CCONJ INTJ EX AUX DET NOUN INTJ DET NOUN".split()  # noqa: SIM905
TEXT = TermText(WORDS, TAGS)


class Additive:
    """Log-odds of class 0 that add up over the positions kept."""

    def __init__(self, effects, intercept=0.2):
        self.effects, self.intercept = np.array(effects, dtype=float), intercept

    def answer(self, words, masks):
        return MaskedAnswers(np.c_[masks @ self.effects + self.intercept, np.zeros(len(masks))])


def by_word(**effects):
    return [effects.get(word, 0) for word in WORDS]


class Contextual:
    """A mean of word scores, each moved by its neighbour and by every other word kept."""

    def __init__(self, n_words, n_classes=2):
        rng = np.random.default_rng(0)
        self.own = rng.normal(0, 8, (n_words, n_classes))
        self.neighbour = rng.normal(0, 4, (n_words, n_classes))
        self.distant = rng.normal(0, 0.4, (n_words, n_words))
        self.calls = 0

    def answer(self, words, masks):
        self.calls += len(masks)
        context = np.tanh(masks @ self.distant)[..., None] * np.arange(self.own.shape[1])
        scores = self.own + np.roll(masks, 1, axis=1)[..., None] * self.neighbour + 3 * context
        scores = (scores * masks[..., None]).astype(np.float32)
        logits = scores.sum(axis=1) / np.maximum(masks.sum(axis=1, keepdims=True), 1)
        return MaskedAnswers(logits, scores, lambda masks: np.zeros((len(masks), logits.shape[1])))


def numbered_text(n_words):
    return TermText([f"w{index % (n_words * 2 // 3)}" for index in range(n_words)], [""] * n_words)


def weights_of(explanation):
    table = explanation.weights(["a", "b"])
    return table[table["toward"] == "a"].set_index(["word", "pos"])


def test_fast_recovers_an_additive_model_and_counts_every_occurrence():
    explanation = explain(Additive(by_word(uh=0.5, the=-0.8)), TEXT)
    weights = weights_of(explanation)
    assert weights.loc[
        ("uh", "INTJ"), ["count", "coefficient", "weight"]
    ].tolist() == pytest.approx([3, 0.5, 1.5], abs=0.01)
    assert weights.loc[("the", "DET"), "weight"] == pytest.approx(-1.6, abs=0.01)
    assert weights.loc[("kite", "NOUN"), "weight"] == pytest.approx(0, abs=0.01)
    assert explanation.surrogate.intercepts == pytest.approx([0.2, -0.2], abs=0.01)
    assert explanation.fidelity["kl"] < 1e-4 < 0.01 < explanation.fidelity["constant_kl"]


def test_a_word_has_a_separate_weight_for_each_tag():
    weights = weights_of(explain(Additive([tag == "EX" for tag in TAGS], -1), TEXT))["weight"]
    assert weights["there"][["EX", "ADV"]].tolist() == pytest.approx([1, 0], abs=0.02)


@pytest.mark.parametrize(("explainer", "scale"), [("eli5", "log-odds"), ("lime", "probability")])
def test_the_packages_find_the_same_markers_and_keep_every_term(explainer, scale):
    explanation = explain(
        Additive(by_word(uh=0.5, the=-0.8)), TEXT, explainer=explainer, n_calls=800
    )
    weights = weights_of(explanation)["weight"]
    assert (weights.idxmax(), weights.idxmin()) == (("uh", "INTJ"), ("the", "DET"))
    assert ("there's", "EX") in weights.index and len(weights) == len(TEXT.terms)
    assert explanation.surrogate.scale == scale
    assert explanation.fidelity["kl"] < explanation.fidelity["constant_kl"]


@pytest.mark.parametrize("explainer", ["fast", "eli5", "lime"])
def test_a_model_that_never_wavers_gets_no_weights(explainer):
    explanation = explain(Additive(by_word(), 30), TEXT, explainer=explainer, n_calls=100)
    assert weights_of(explanation)["weight"].abs().max() < 0.01
    assert explanation.surrogate_class == 0


@pytest.mark.parametrize("explainer", ["fast", "eli5", "lime"])
@pytest.mark.parametrize("n_words", [1, 2, 3])
def test_a_text_of_a_word_or_two_can_be_explained(explainer, n_words):
    text = TermText(WORDS[:n_words], TAGS[:n_words])
    explanation = explain(Contextual(n_words, 3), text, explainer=explainer, n_calls=30)
    assert explanation.surrogate.coefficients.shape == (3, n_words)
    assert np.isfinite(explanation.surrogate.coefficients).all()


def test_the_newton_fit_matches_scikit_learn():
    rng = np.random.default_rng(0)
    counts = rng.integers(0, 3, (500, 6)).astype(np.float32)
    targets, weights = expit(np.sin(counts) @ rng.normal(0, 2, 6)), rng.random(500)
    ours = LogisticFit(np.c_[counts, np.ones(500, np.float32)], targets, weights).parameters
    both = np.r_[weights * targets, weights * (1 - targets)] / weights.sum()
    theirs = LogisticRegression(C=1e4, tol=1e-8).fit(
        np.r_[counts, counts], np.repeat([1, 0], 500), sample_weight=both
    )
    np.testing.assert_allclose(ours, np.append(theirs.coef_, theirs.intercept_), atol=2e-3)


class WithoutWordScores:
    def __init__(self, classifier):
        self.answer = lambda words, masks: MaskedAnswers(classifier.answer(words, masks).logits)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_few_calls_match_a_large_sample_and_the_intervals_cover_it(n_classes):
    text, classifier = numbered_text(90), Contextual(90, n_classes)
    opaque = WithoutWordScores(classifier)
    truth = fit_fast(opaque, text, n_calls=50_000, seed=99).coefficients
    for model in (classifier, opaque):
        fits = [fit_fast(model, text, n_calls=None, seed=seed) for seed in range(4)]
        errors = np.array([np.abs(fit.coefficients - truth) / fit.stderr for fit in fits])
        assert np.mean(errors < 1.96) >= 0.9
        assert np.mean(errors < 0.5) < 0.7, "intervals should not be needlessly wide"
        assert np.corrcoef(fits[0].coefficients[0], truth[0])[0, 1] > 0.95


def test_more_calls_give_better_weights():
    text, classifier = numbered_text(90), Contextual(90)
    truth = fit_fast(WithoutWordScores(classifier), text, n_calls=50_000, seed=99).coefficients
    few, many = (fit_fast(classifier, text, n_calls=count, seed=0) for count in (280, 4000))
    assert np.std(many.coefficients - truth) < 0.6 * np.std(few.coefficients - truth)
    assert np.mean(np.abs(many.coefficients - truth) < 1.96 * many.stderr) >= 0.85


def test_more_labels_cost_no_more_calls():
    two, five = Contextual(30, 2), Contextual(30, 5)
    for classifier in (two, five):
        explain(classifier, numbered_text(30))
    assert two.calls == five.calls


def test_masks_are_held_a_batch_at_a_time():
    text = TermText(["a", "b"] * 1500, [""] * 3000)
    tracemalloc.start()
    fit_fast(Additive(np.full(3000, 1e-4)), text, n_calls=20_000, seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 3000 / 2


def test_masks_have_eli5s_distribution():
    from eli5.lime import TextExplainer

    text = numbered_text(60)
    sampler = TextExplainer(random_state=0).sampler
    documents, similarity = sampler.sample_near(" ".join(text.words), 3000)
    ours = text.draw(3000, np.random.default_rng(0))
    kept = [len(document.split()) for document in documents]
    quartiles = [25, 50, 75]
    np.testing.assert_allclose(
        *(np.percentile(k, quartiles) for k in (ours.masks.sum(1), kept)), atol=2
    )
    assert ours.similarity.mean() == pytest.approx(similarity.mean(), abs=0.02)


def test_fidelity_worked_on_paper():
    truth, guess = np.array([[0.8, 0.2], [0.4, 0.6]]), np.array([[0.8, 0.2], [0.6, 0.4]])
    # Only the second mask errs: 0.4 ln(2/3) + 0.6 ln(3/2) = 0.0811, at a quarter of the weight.
    assert fidelity(truth, guess, np.array([3, 1])) == pytest.approx((0.0811 / 4, 0.75), abs=1e-4)
