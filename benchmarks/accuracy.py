"""The default recipe beside TF-IDF and a frozen probe: on generated and on real speech."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from common import arguments, show
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import speechlens
from speechlens.models.base import Floats, Rows
from speechlens.models.encoder import Encoder
from speechlens.pipeline.crossval import CrossValidation, split
from speechlens.pipeline.metrics import metrics_table
from speechlens.pipeline.synthetic import AMYLOID_MARKERS, USUAL_RATES, picnic_cohort
from speechlens.records import Cohort, Transcript
from speechlens.settings import Settings
from speechlens.store import RunFolder

FAINTER = {habit: 0.7 * gap for habit, gap in AMYLOID_MARKERS.items()}
KINDS: dict[str, dict[str, Any]] = {
    "one filler": {"markers": {"uh": 2.2}},
    "one article": {"markers": {"indefinite": 1.6}},
    "one construction": {"markers": {"existential": 2}},
    "repeated words": {"markers": {"repeat": 2}},
    "the paper's five": {},
    "many weak ones": {"markers": dict.fromkeys(USUAL_RATES, 0.6)},
    "word order": {"markers": {"place_first": 3}},
    "repeated speakers": {"markers": FAINTER, "visits": 3, "n_positive": 18, "n_negative": 18},
    "unequal groups": {"n_positive": 18, "n_negative": 54},
    "unequal and faint": {"markers": FAINTER, "n_positive": 20, "n_negative": 60},
}
# The recipe was chosen on other seeds.
FIRST_SEED = 1000


@dataclass
class FrozenProbe:
    """The mean of the last layer, scaled, under a logistic regression with C = 0.01."""

    encoder: Encoder

    def featurise(self, transcripts: Iterable[Transcript]) -> Iterable[Floats]:
        texts = (self.encoder.tokenise(transcript.words) for transcript in transcripts)
        readings = self.encoder.read(texts, lambda states: states[-1], exact=True)
        return (states.mean(axis=0) for _, states in readings)

    def fit(self, rows: Rows[Floats], **_: object) -> Any:
        regression = LogisticRegression(C=0.01, class_weight="balanced")
        pipeline = make_pipeline(StandardScaler(), regression).fit(
            np.array(rows.features), rows.labels
        )
        return SimpleNamespace(predict=pipeline.predict_proba)


def scores(cohort: Cohort, probe: FrozenProbe) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as out:
        run = speechlens.run(cohort, out, explainer="none")
        samples, folds = cohort.samples, split(cohort.samples, run.folds)
        rival = CrossValidation(
            "probe", probe, samples, run.classes, run.settings, RunFolder(out), True
        )
        rival.run(folds)
        predictions = pd.concat([run.predictions, rival.predictions(folds)])
    return metrics_table(predictions, run.classes, seed=0).query("`class` == ''")


def main() -> None:
    learners = arguments(__doc__).parse_args().learners
    probe = FrozenProbe(Encoder(Settings().encoder))
    tables = {
        kind: scores(speechlens.read_cohort(picnic_cohort(seed=seed, **options)), probe)
        for seed, (kind, options) in enumerate(KINDS.items(), start=FIRST_SEED)
    }
    values = pd.concat(tables).droplevel(1).set_index(["metric", "model"], append=True)["value"]
    for metric in ("balanced_accuracy", "brier"):
        table = values.xs(metric, level="metric").unstack().loc[list(KINDS)]
        if metric == "balanced_accuracy":
            table["deficit"] = table[["tfidf", "probe"]].max(axis=1) - table["transformer"]
        table.loc["mean"] = table.mean()
        show(f"Generated cohorts: {metric}", table)
    real = scores(speechlens.read_cohort(learners / "all.csv"), probe)
    show("all.csv", real.set_index(["metric", "model"])[["value", "low", "high"]].sort_index())


if __name__ == "__main__":
    main()
