"""Markers: for each term and tag, whether the groups differ on it and whether the model uses it.

The two are separate questions. A difference is tested on participants' rates, with no model; use
is read from the out-of-fold weights.
"""

import numpy as np
import pandas as pd
from scipy import stats

from speechlens.models.base import Floats, Masks

FALSE_DISCOVERIES = 0.05
# Fewer speakers could never give a finding, and would only dilute the others' q.
_FEWEST_TO_TEST = 3
_STEADY = 0.8
_MOST_USED = 20
_SHUFFLES, _SHUFFLES_AT_ONCE = 300_000, 2000
_KEY = ["kind", "word", "pos"]

BOTH, DIFFERS, LEANS = "Differs, and is used", "Differs", "Used, no difference shown"
HABIT = "One or two speakers' habit"


def _with_tags(terms: pd.DataFrame) -> pd.DataFrame:
    tags = terms[terms["pos"] != ""].assign(kind="tag", word="")
    return pd.concat([terms.assign(kind="term"), tags], ignore_index=True)


def differences(
    words: pd.DataFrame, samples: pd.DataFrame, classes: list[str], seed: int
) -> pd.DataFrame:
    """A row for each marker and label, comparing that label's participants with the rest."""
    people = samples.dropna(subset="label").groupby("participant_id")
    labels, lengths = people["label"].first(), people["n_words"].sum()
    labels = labels[lengths > 0]
    uses = _with_tags(words.merge(samples[["sample_id", "participant_id"]]))
    uses = uses.groupby([*_KEY, "participant_id"]).size().reset_index(name="count")
    uses["rate"] = 100 * uses["count"] / uses["participant_id"].map(lengths)
    table = uses.groupby(_KEY)["count"].agg(participants="size", uses="sum", top_share="max")
    table = table.sort_values("participants", ascending=False, kind="stable").reset_index()
    table = table.assign(top_share=table["top_share"] / table["uses"]).reset_index(names="marker")
    uses = uses.merge(table[["marker", *_KEY]])
    for label in classes:
        own = uses[uses["participant_id"].map(labels) == label].groupby("marker")["rate"].sum()
        table[f"rate_{label}"] = own.reindex(table.index, fill_value=0) / (labels == label).sum()

    tested = uses[uses["marker"] < (table["participants"] >= _FEWEST_TO_TEST).sum()]
    rates = tested.pivot(index="participant_id", columns="marker", values="rate")
    rates = rates.reindex(labels.index).fillna(0).to_numpy()
    # With two labels, the second's test is the first's.
    sides = [
        (labels == label).to_numpy() for label in (classes if len(classes) > 2 else classes[:1])
    ]
    p_values = np.array([permutation_p(rates, side, seed) for side in sides])
    q_values = stats.false_discovery_control(p_values, axis=None).reshape(p_values.shape)
    parts = []
    for index, label in enumerate(classes):
        test = {
            "effect": hedges_g(rates, (labels == label).to_numpy()),
            "p": p_values[index % len(sides)],
            "q": q_values[index % len(sides)],
        }
        in_label = (uses["participant_id"].map(labels) == label).groupby(uses["marker"]).sum()
        parts.append(table.assign(label=label, in_label=in_label).join(pd.DataFrame(test)))
    return pd.concat(parts, ignore_index=True)


def hedges_g(values: Floats, inside: Masks) -> Floats:
    ours, theirs, freedom = values[inside], values[~inside], len(values) - 2
    pooled = np.sqrt((len(ours) * ours.var(axis=0) + len(theirs) * theirs.var(axis=0)) / freedom)
    gap = (1 - 3 / (4 * freedom - 1)) * (ours.mean(axis=0) - theirs.mean(axis=0))
    return np.divide(gap, pooled, out=np.full_like(gap, np.nan), where=pooled > 1e-9)


def _welch(values: Floats, inside: Floats) -> Floats:
    """t for each division of the participants, (divisions, markers)."""
    size, other = inside[0].sum(), len(values) - inside[0].sum()
    sums, squares = inside @ values, inside @ values**2
    rest, rest_squares = values.sum(axis=0) - sums, (values**2).sum(axis=0) - squares
    variance = (squares - sums**2 / size) / (size * (size - 1))
    variance += (rest_squares - rest**2 / other) / (other * (other - 1))
    return (sums / size - rest / other) / np.sqrt(np.maximum(variance, 1e-12))


def permutation_p(values: Floats, inside: Masks, seed: int) -> Floats:
    """Welch's t against shuffled labels. Rates are mostly zeros, which no t table allows for.

    A rank test would instead credit rare words to whichever group says more.
    """
    rng, side = np.random.default_rng(seed), inside.astype(float)
    observed = _welch(values, side[None])[0]
    tails, shuffles = np.zeros((2, values.shape[1])), np.zeros(values.shape[1])
    for _ in range(_SHUFFLES // _SHUFFLES_AT_ONCE):
        # Once a p-value is plainly not small, more shuffles would only polish it.
        if not len(open_ := np.flatnonzero(tails.min(axis=0) < 400)):
            break
        sides = rng.permuted(np.tile(side, (_SHUFFLES_AT_ONCE, 1)), axis=1)
        excess = _welch(values[:, open_], sides) - observed[open_]
        slack = 1e-6 * (1 + np.abs(observed[open_]))
        tails[:, open_] += [(excess >= -slack).sum(axis=0), (excess <= slack).sum(axis=0)]
        shuffles[open_] += _SHUFFLES_AT_ONCE
    # With unequal groups the two tails differ greatly, so each is judged by itself.
    return np.minimum(1, 2 * (tails.min(axis=0) + 1) / (shuffles + 1))


def _mean_and_reach(by_person: pd.DataFrame, column: str) -> tuple[pd.Series, pd.Series]:
    groups = by_person.groupby([*_KEY, "label"])[column]
    return groups.mean(), groups.sem() * stats.t.ppf(0.975, groups.size() - 1)


def model_use(weights: pd.DataFrame, held_out: pd.DataFrame) -> pd.DataFrame:
    """One model's mean weights over the participants who use each marker, with 95% intervals.

    Deleting any word nudges a model one way, so `is_used` asks more than a weight away from zero:
    it must stand out from the sample's median word, keep its sign across folds, and be among the
    few that move the most over all participants.
    """
    usual = weights.groupby(["sample_id", "toward"])["coefficient"].transform("median")
    rows = weights.assign(
        excess=weights["weight"] - usual * weights["count"], label=weights["toward"]
    )
    keys, columns = [*_KEY, "label"], ["weight", "excess"]
    rows = _with_tags(rows).groupby([*keys, "sample_id"], as_index=False)[columns].sum()
    rows = rows.merge(held_out[["sample_id", "participant_id", "fold"]])
    by_person = rows.groupby([*keys, "fold", "participant_id"], as_index=False)[columns].mean()
    weight, reach = _mean_and_reach(by_person, "weight")
    excess, excess_reach = _mean_and_reach(by_person, "excess")
    positive = by_person.groupby([*keys, "fold"])["weight"].mean().gt(0).groupby(keys)
    table = pd.DataFrame({"weight": weight, "low": weight - reach, "high": weight + reach})
    table["scored"], table["folds"] = by_person.groupby(keys).size(), positive.size()
    table["steadiness"] = positive.mean().where(weight > 0, 1 - positive.mean())
    stands_out = (weight.abs() > reach) & (excess * np.sign(weight) > excess_reach)
    is_used = stands_out & (table["steadiness"] >= _STEADY)
    ranks = (excess.abs() * table["scored"]).where(is_used).groupby("label").rank(ascending=False)
    return table.assign(is_used=ranks <= _MOST_USED).reset_index()


def markers_table(tables: dict[str, pd.DataFrame], classes: list[str], seed: int) -> pd.DataFrame:
    """`model` is empty, with no weights, in a run where no model was explained by words."""
    found = differences(tables["words"], tables["samples"], classes, seed)
    parts = []
    for model, weights in tables["weights"].groupby("model") if "weights" in tables else ():
        held_out = (
            tables["explanations"]
            .query("model == @model")
            .merge(tables["samples"][["sample_id", "participant_id"]])
        )
        parts.append(found.merge(model_use(weights, held_out), how="left").assign(model=model))
    table = pd.concat(parts or [found.assign(model="")], ignore_index=True)
    use = ["weight", "low", "high", "scored", "folds", "steadiness", "is_used"]
    table = table.reindex(columns=["model", *found.columns, *use])
    table["is_used"] = is_used = table["is_used"].eq(True)
    table["differs"] = differs = table["q"] < FALSE_DISCOVERIES
    is_habit = (table["participants"] < _FEWEST_TO_TEST) | (table["top_share"] > 0.5)
    cases = [differs & is_used, differs, is_habit, is_used]
    return table.assign(verdict=np.select(cases, [BOTH, DIFFERS, HABIT, LEANS], ""))
