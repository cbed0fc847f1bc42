"""LIME across a cohort: each sample's stored explanation, and the tables that they make."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from speechlens.models.base import Classifier, Saved, WordClassifier
from speechlens.pipeline.explain.explanation import Explanation, explain
from speechlens.pipeline.explain.masks import TermText
from speechlens.pipeline.explain.picks import picks_table
from speechlens.pipeline.explain.pos_scores import own_label_weights, pos_scores
from speechlens.pipeline.explain.word_map import project, term_vectors
from speechlens.progress import notify
from speechlens.seeds import derive_seed
from speechlens.settings import Settings


@dataclass
class WordExplainer:
    """`texts` are all the labelled samples'."""

    texts: Sequence[TermText]
    classes: list[str]
    settings: Settings

    def explain(self, classifier: Classifier, index: int) -> Saved:
        assert isinstance(classifier, WordClassifier)
        settings, text = self.settings, self.texts[index]
        saved = explain(
            classifier,
            text,
            explainer=settings.explainer,
            n_calls=settings.lime_samples,
            seed=settings.seed,
        ).save()
        vectors = classifier.word_vectors(text.words, tuned=settings.map_space == "tuned")
        saved.arrays["vectors"] = term_vectors(text, vectors)
        return saved

    def tables(self, predictions: pd.DataFrame, paths: list[Path]) -> dict[str, pd.DataFrame]:
        notify("Mapping the words...")
        tables = _explanation_tables(predictions, paths, self.classes, self.settings)
        if self.settings.tagger is None:
            del tables["pos_scores"]
        return tables


def _explanation_tables(
    predictions: pd.DataFrame, paths: list[Path], classes: list[str], settings: Settings
) -> dict[str, pd.DataFrame]:
    model = predictions["model"].iloc[0]
    weight_tables, summaries, baselines, vectors = [], [], [], []
    for sample_id, path in zip(predictions["sample_id"], paths, strict=True):
        saved = Saved.read(path)
        vectors.append(saved.arrays.pop("vectors"))
        explanation = Explanation.load(saved)
        weight_tables.append(explanation.weights(classes).assign(sample_id=sample_id))
        surrogate = explanation.surrogate
        verdict = {"surrogate": classes[explanation.surrogate_class], "scale": surrogate.scale}
        summaries.append(verdict | explanation.fidelity)
        baselines.append(surrogate.intercepts)

    weights = pd.concat(weight_tables, ignore_index=True).assign(model=model)
    weights = weights[["model", "sample_id", *weights.columns[:-2]]]
    explanations = pd.concat(
        [
            predictions[["model", "repeat", "fold", "sample_id", "label", "predicted"]].reset_index(
                drop=True
            ),
            pd.DataFrame(summaries),
            pd.DataFrame(baselines, columns=[f"baseline_{label}" for label in classes]),
        ],
        axis=1,
    )
    own = own_label_weights(weights, predictions.set_index("sample_id")["label"])
    sizes = own["weight"].abs().groupby(own["sample_id"])
    own = own.assign(rank=sizes.rank(method="first", ascending=False).astype(int))
    coordinates, scree = project(
        np.concatenate(vectors), with_umap=settings.umap, seed=derive_seed(settings.seed, "map")
    )
    return {
        "weights": weights,
        "explanations": explanations,
        "fidelity": _fidelity(explanations),
        "pos_scores": pos_scores(own),
        "picks": picks_table(own, explanations, settings.picks),
        "word_map": pd.concat([own.reset_index(drop=True), coordinates], axis=1),
        "scree": scree.assign(model=model)[["model", *scree.columns]],
    }


def _fidelity(explanations: pd.DataFrame) -> pd.DataFrame:
    """Means over samples: fit on held-out masks, and the surrogates' verdicts on the whole text."""
    measures = explanations[["model", "kl", "constant_kl", "accuracy", "constant_accuracy"]].assign(
        agrees_with_classifier=explanations["surrogate"] == explanations["predicted"],
        agrees_with_truth=explanations["surrogate"] == explanations["label"],
    )
    return measures.groupby("model", as_index=False).mean()
