"""Results in words and small tables, for the terminal, the dashboard and the study report."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from speechlens.pipeline.notices import OPTIMISTIC, SYNTHETIC
from speechlens.store import Manifest
from speechlens.words import term_name

if TYPE_CHECKING:
    from speechlens.pipeline.results import Run

TABLE_ONE_KEY = (
    "Mean (SD) or count (share), by each participant's first sample. Tests are Kruskal-Wallis and "
    "chi-squared; a small p means that a model could learn this in place of a marker."
)
SUBGROUPS_KEY = (
    "A model that only learnt a covariate does no better within its subgroups than guessing "
    "their commonest label."
)

HEADLINE_METRICS = {
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "auc": "AUC",
    "brier": "Brier score",
}
CLASS_METRICS = {
    "precision": "Precision",
    "recall": "Recall",
    "specificity": "Specificity",
    "f1": "F1",
}
BASELINE_TITLES = {
    "acoustic-svm": "acoustic SVM",
    "acoustic-forest": "acoustic forest",
    "acoustic-tree": "acoustic tree",
    "majority": "commonest label",
    "length": "length only",
    "tfidf": "TF-IDF",
    "covariates": "covariates only",
}
_TAG_NAMES = {
    "ADJ": "adjectives", "ADP": "prepositions", "ADV": "adverbs", "AUX": "auxiliaries",
    "CCONJ": "conjunctions", "DET": "determiners", "EX": "existential there",
    "INTJ": "fillers, interjections", "NOUN": "nouns", "NUM": "numbers", "PART": "particles",
    "PRON": "pronouns", "PROPN": "names", "SCONJ": "subordinators", "VERB": "verbs", "X": "other",
}  # fmt: skip


def model_title(model: str, optimistic: bool = False) -> str:
    if model in BASELINE_TITLES:
        return f"Baseline: {BASELINE_TITLES[model]}"
    return f"{model} (optimistic)" if optimistic else model


def with_titles(table: pd.DataFrame) -> pd.DataFrame:
    optimistic = table.get("optimistic", [False] * len(table))
    units = table.get("unit", [""] * len(table))
    titles = zip(map(model_title, table["model"], optimistic), units, strict=True)
    return table.assign(title=[title + ", by vowel" * (unit == "vowel") for title, unit in titles])


def with_interval(row: Any) -> str:
    return (
        "undefined" if pd.isna(row.value) else f"{row.value:.2f} ({row.low:.2f} to {row.high:.2f})"
    )


def _grid(rows: pd.DataFrame, down: str, across: str) -> pd.DataFrame:
    table = rows.pivot(index=down, columns=across, values="cell")
    return table.loc[rows[down].unique(), rows[across].unique()].rename_axis(
        index=None, columns=None
    )


def _interval_table(metrics: pd.DataFrame, names: dict[str, str], by: str) -> pd.DataFrame:
    rows = metrics[metrics["metric"].isin(names)]
    rows = rows.assign(cell=list(map(with_interval, rows.itertuples())))
    return _grid(rows, by, "metric")[list(names)].rename(columns=names)


def headline_table(metrics: pd.DataFrame) -> pd.DataFrame:
    """A row for each model and baseline, with 95% intervals."""
    return _interval_table(with_titles(metrics), HEADLINE_METRICS, "title")


def class_table(metrics: pd.DataFrame, model: str) -> pd.DataFrame:
    return _interval_table(metrics[metrics["model"] == model], CLASS_METRICS, "class")


def chance_sentence(chance: pd.DataFrame, model: str, repeat: int) -> str:
    test = chance[(chance["model"] == model) & (chance["repeat"] == repeat)].iloc[0]
    verdict = "Better" if test["p"] < 0.05 and test["better_than_chance"] else "Not shown better"
    p_value = p_text(test["p"])
    return (
        f"{verdict} than chance: χ²({test['df']}, N = {test['n']}) = {test['chi2']:.2f}, {p_value}."
    )


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def comparison_sentences(mcnemar: pd.DataFrame, models: Sequence[str]) -> Iterator[str]:
    ours = mcnemar["model"].isin(models) & mcnemar["other"].isin(models)
    for test in mcnemar[ours & (mcnemar["class"] == "")].itertuples():
        adjusted = pd.notna(test.p_holm)
        yield (
            f"{test.model} against {test.other}: {test.only_model_right} participants right by "
            f"the first alone, {test.only_other_right} by the second alone; McNemar "
            f"{p_text(test.p_holm if adjusted else test.p)} "
            f"({'two-sided, Holm' if adjusted else 'one-sided, unadjusted'})."
        )


def f1_table(metrics: pd.DataFrame, fisher: pd.DataFrame) -> pd.DataFrame:
    rows = with_titles(metrics[metrics["metric"] == "f1"])
    rows = rows.merge(fisher.loc[fisher["repeat"] == 1, ["model", "class", "p"]])
    rows["cell"] = [f"{with_interval(row)}, {p_text(row.p)}" for row in rows.itertuples()]
    return _grid(rows, "title", "class")


def comparison_table(mcnemar: pd.DataFrame) -> pd.DataFrame:
    """A row for each pair: the overall test, then each label's against the rest."""
    adjusted = mcnemar["p_holm"].notna().all()
    rows = mcnemar.assign(
        pair=mcnemar["model"].map(model_title)
        + (" against " if adjusted else " beats ")
        + mcnemar["other"].map(model_title),
        cell=[
            f"{row.only_model_right} to {row.only_other_right}, "
            + p_text(row.p_holm if adjusted else row.p)
            for row in mcnemar.itertuples()
        ],
    )
    heading = "Two-sided, Holm-adjusted" if adjusted else "One-sided, unadjusted"
    grid = _grid(rows, "pair", "class").rename(columns={"": "All labels"})
    return grid.reset_index(names=heading)


def caveats(manifest: Manifest) -> list[str]:
    """What must be said beside any of this run's numbers."""
    return [SYNTHETIC] * manifest.synthetic + [OPTIMISTIC] * bool(manifest.optimistic_models)


def design_sentence(run: "Run") -> str:
    manifest, settings, people = run.manifest, run.settings, run.groups.set_index("label")
    sizes = people["participants"] - people["train_only"]
    groups = ", ".join(f"{sizes[label]} {label}" for label in manifest.classes)
    extra = f", with {n} more for training only" if (n := people["train_only"].sum()) else ""
    return (
        f"{sizes.sum()} participants ({groups}){extra}; {manifest.n_folds} folds \u00d7 "
        f"{settings.repeats} repeat{'s' * (settings.repeats > 1)}, {settings.protocol} protocol."
    )


def fidelity_table(fidelity: pd.DataFrame, model: str) -> pd.DataFrame:
    row = fidelity.set_index("model").loc[model]
    figures = {
        "KL divergence from the model (lower is better)": (row["kl"], row["constant_kl"]),
        "Same verdict as the model, masked texts": (row["accuracy"], row["constant_accuracy"]),
        "Same verdict as the model, whole texts": (row["agrees_with_classifier"], None),
        "Verdict is the true label, whole texts": (row["agrees_with_truth"], None),
    }
    columns = ["Explanations", "A constant guess"]
    return pd.DataFrame(list(figures.values()), list(figures), columns, dtype=float)


def tag_title(tag: str) -> str:
    return f"{_TAG_NAMES[tag]} ({tag})" if tag in _TAG_NAMES else tag


def marker_title(word: str, tag: str) -> str:
    return term_name(word, tag) if word else tag_title(tag)


def _small(value: float) -> str:
    return "" if pd.isna(value) else "<0.001" if value < 0.001 else f"{value:.3f}"


def table_one_grid(table: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    if table.empty:
        return pd.DataFrame()
    rows = table.assign(
        name=table["covariate"].where(
            table["level"] == "", table["covariate"] + ": " + table["level"]
        ),
        cell=[
            ""
            if pd.isna(r.share) and not r.n
            else f"{r.n} ({r.share:.0%})"
            if r.level
            else f"{r.mean:.1f} ({r.sd:.1f})"
            for r in table.itertuples()
        ],
    )
    p_values = rows.drop_duplicates("covariate").set_index("name")["p"].map(_small)
    return pd.concat([_grid(rows, "name", "label")[classes], p_values], axis=1)


def subgroups_grid(table: pd.DataFrame) -> pd.DataFrame:
    scores = table.rename(columns={"accuracy": "value"})
    return pd.DataFrame(
        {
            "Subgroup": table["covariate"] + ": " + table["level"],
            "Model": table["model"],
            "Participants": table["participants"],
            "Accuracy": list(map(with_interval, scores.itertuples())),
            "Guessing": table["guess"].map("{:.2f}".format),
        }
    )


def markers_grid(rows: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    def signed(value: float) -> str:
        return "" if pd.isna(value) else f"{value:+.2f}"

    columns = {
        "Marker": list(map(marker_title, rows["word"], rows["pos"])),
        "Reading": rows["verdict"],
        "Speakers": rows["participants"],
        **{
            f"Per 100: {label}": rows[f"rate_{label}"].map("{:.2f}".format, "ignore")
            for label in classes
        },
        "For": rows["label"],
        "Effect (g)": rows["effect"].map(signed),
        "q": rows["q"].map(_small),
    }
    if rows["weight"].notna().any():
        columns["Weight"] = [
            signed(r.weight) + f" ({signed(r.low)} to {signed(r.high)})" * pd.notna(r.low)
            for r in rows.itertuples()
        ]
        columns["Same sign in folds"] = [
            f"{r.steadiness * r.folds:.0f} of {r.folds:.0f}" * pd.notna(r.folds)
            for r in rows.itertuples()
        ]
    return pd.DataFrame(columns)
