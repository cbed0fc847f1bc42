"""Placing each sample's terms in the encoder's space, as in the amyloid paper's figures 2 and 3."""

import warnings

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from speechlens.models.base import Floats
from speechlens.pipeline.explain.masks import TermText

_COMPONENTS_KEPT = 10
_COMPONENTS_FOR_UMAP = 50
_NEIGHBOURS = 15


def term_vectors(text: TermText, word_vectors: Floats) -> Floats:
    """The mean of each term's occurrences, (terms, width)."""
    return (text.sum_by_term(word_vectors.T) / text.counts).T.astype(np.float32)


def project(vectors: Floats, *, with_umap: bool, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Coordinates (`svd1`... and `umap1`, `umap2`), and the scree. The vectors are centred."""
    pca = PCA(min(_COMPONENTS_FOR_UMAP, *vectors.shape), random_state=seed)
    scores = pca.fit_transform(vectors)
    kept = range(1, min(_COMPONENTS_KEPT, scores.shape[1]) + 1)
    coordinates = pd.DataFrame({f"svd{number}": scores[:, number - 1] for number in kept})
    if with_umap and len(vectors) > _NEIGHBOURS:
        coordinates[["umap1", "umap2"]] = _umap(scores, seed)
    shares = pca.explained_variance_ratio_
    scree = pd.DataFrame({"component": np.arange(len(shares)) + 1, "variance_share": shares})
    return coordinates, scree


def _umap(points: Floats, seed: int) -> Floats:
    # Exact neighbours take less time than compiling UMAP's approximate search.
    distances, indices = NearestNeighbors(n_neighbors=_NEIGHBOURS).fit(points).kneighbors(points)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # notices about features that are not used here
        from umap import UMAP

        umap = UMAP(
            n_neighbors=_NEIGHBOURS,
            precomputed_knn=(indices, distances),
            init="pca",
            n_epochs=200,
            random_state=seed,
        )
        return umap.fit_transform(points)
