"""Ranking parts of speech by the amyloid paper's score S."""

import pandas as pd


def own_label_weights(weights: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """Each sample's weights toward its own label. `labels` is indexed by sample id."""
    own = weights[weights["toward"] == weights["sample_id"].map(labels)]
    return own.rename(columns={"toward": "label"})


def pos_scores(own_weights: pd.DataFrame) -> pd.DataFrame:
    """S = sum of |weight| * mean of |weight|, over the non-zero weights of each label and tag.

    The paper does not say whether it counts a term once or at each occurrence, so the
    `coefficient_` columns hold the first reading. S grows with a group's size; the mean does not.
    """
    used = own_weights[own_weights["weight"] != 0]
    sizes = used[["weight", "coefficient"]].abs()
    groups = sizes.groupby([used["model"], used["label"], used["pos"]])
    table = groups.size().to_frame("n")
    for column, prefix in (("weight", ""), ("coefficient", "coefficient_")):
        table[f"{prefix}sum"] = groups[column].sum()
        table[f"{prefix}mean"] = groups[column].mean()
        table[f"{prefix}s"] = table[f"{prefix}sum"] * table[f"{prefix}mean"]
    ranked = table.reset_index().sort_values(["model", "label", "s"], ascending=[True, True, False])
    return ranked.reset_index(drop=True)
