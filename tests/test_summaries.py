"""What is derived from the explanations: S, the picks and the word map."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lime.lime_text import LimeTextExplainer
from lime.submodular_pick import SubmodularPick

from speechlens.pipeline.explain.masks import TermText
from speechlens.pipeline.explain.picks import submodular_pick
from speechlens.pipeline.explain.pos_scores import own_label_weights, pos_scores
from speechlens.pipeline.explain.word_map import project, term_vectors


def test_s_matches_an_example_worked_on_paper():
    weights = pd.DataFrame(
        [
            ("s1", "DET", 2, "a", 0.3),
            ("s1", "DET", 1, "a", -0.2),
            ("s1", "DET", 1, "a", 0.0),  # zero: not counted
            ("s1", "DET", 2, "b", 9.0),  # toward another label: not counted
            ("s2", "DET", 1, "a", 0.1),
            ("s2", "INTJ", 4, "a", 0.25),
            ("s3", "DET", 1, "b", -0.5),
        ],
        columns=["sample_id", "pos", "count", "toward", "coefficient"],
    ).assign(model="m", weight=lambda rows: rows["count"] * rows["coefficient"])
    labels = pd.Series({"s1": "a", "s2": "a", "s3": "b"})
    scores = pos_scores(own_label_weights(weights, labels))
    assert scores[["label", "pos"]].to_numpy().tolist() == [
        ["a", "INTJ"],
        ["a", "DET"],
        ["b", "DET"],
    ]
    # a's determiners weigh 0.6, 0.2 and 0.1: sum 0.9, mean 0.3, S 0.27. Once each: 0.6 * 0.2.
    np.testing.assert_allclose(
        scores[["n", "sum", "mean", "s", "coefficient_s"]],
        [[1, 1, 1, 1, 0.0625], [3, 0.9, 0.3, 0.27, 0.12], [1, 0.5, 0.5, 0.25, 0.25]],
    )


@given(st.integers(0, 10_000))
def test_picks_match_limes_submodular_pick(seed):
    rng = np.random.default_rng(seed)
    weights = rng.normal(size=(8, 30)) * (rng.random((8, 30)) < 0.25)
    weights[:, 0] = 1

    class GivenWeights(LimeTextExplainer):
        def explain_instance(self, row, *_, **__):
            terms = [(term, value) for term, value in enumerate(row) if value]
            return SimpleNamespace(mode="regression", as_list=lambda label: terms)

    theirs = SubmodularPick(GivenWeights(), weights, None, method="full", num_exps_desired=3)
    assert [row for row, _ in submodular_pick(weights, 3)] == theirs.V


def test_coverage_worked_on_paper():
    # Importances are 3, 2 and 1. Row 0 covers 3 + 2 of 6; row 2 adds the rest.
    weights = np.array([[5.0, -4, 0], [4, 0, 0], [0, 0, 1]])
    assert submodular_pick(weights, 2) == [(0, pytest.approx(5 / 6)), (2, 1)]


def test_picks_are_samples_where_everyone_agrees(study):
    picked = study.picks.merge(study.explanations)
    assert picked.groupby("label")["rank"].agg(list).tolist() == [[1, 2], [1, 2]]
    assert (picked["predicted"] == picked["label"]).all()
    assert (picked["surrogate"] == picked["label"]).all()


def test_a_terms_vector_is_the_mean_of_its_occurrences():
    text = TermText(["a", "b", "a", "a"], ["DET", "X", "DET", "X"])
    vectors = term_vectors(text, np.array([[1.0, 0], [5, 5], [3, 4], [7, 7]]))
    assert vectors.tolist() == [[2, 2], [5, 5], [7, 7]]


def test_the_projection_is_the_svd_of_centred_vectors():
    vectors = np.random.default_rng(0).normal(5, np.arange(1, 7), size=(40, 6))
    coordinates, scree = project(vectors, with_umap=False, seed=0)
    left, singular, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    np.testing.assert_allclose(np.abs(coordinates), np.abs(left * singular), atol=1e-6)
    np.testing.assert_allclose(scree["variance_share"], singular**2 / np.sum(singular**2))
