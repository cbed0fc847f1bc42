"""The leave-one-out ensemble beside a loop over scikit-learn's MLPClassifier, on three-levels."""

import time
import warnings

import numpy as np
import pandas as pd
from common import arguments, show
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import speechlens
from speechlens.pipeline.catalogue import build_model
from speechlens.pipeline.crossval import featurise, labelled_rows
from speechlens.pipeline.explain.importance import Shuffling
from speechlens.records import Cohort
from speechlens.settings import Settings


def stock_vote(values: np.ndarray, labels: np.ndarray, held_out: np.ndarray, seed: int) -> int:
    scaler = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(values)
    values, held_out = scaler.transform(values), scaler.transform(held_out)
    votes = [
        MLPClassifier((3,), batch_size=len(values), random_state=100 * seed + number)
        .fit(values, labels)
        .predict(held_out)[0]
        for number in range(100)
    ]
    return int(np.bincount(votes).argmax())


def compare(name: str, cohort: Cohort, every: int) -> dict[str, float]:
    model, samples = build_model(name, Settings()), cohort.samples
    rows = labelled_rows(featurise(model, samples), samples, cohort.labels)
    scored = np.flatnonzero([not sample.train_only for sample in samples])[::every]
    shuffling = Shuffling(rows.features, model.measures, cohort.labels, Settings())
    seconds, ours, theirs = np.zeros(3), [], []
    model.fit(rows, seed=0)  # the first fit imports torch's optimisers
    for index in scored:
        training = rows.take(np.delete(np.arange(len(samples)), index))
        marks = [time.perf_counter()]
        fitted = model.fit(training, seed=index)
        ours.append(fitted.predict([rows.features[index]]).argmax())
        marks.append(time.perf_counter())
        values = np.concatenate(training.features)
        theirs.append(stock_vote(values, training.labels, rows.features[index], index))
        marks.append(time.perf_counter())
        if model.measures:
            shuffling.explain(fitted, index)
        seconds += np.diff([*marks, time.perf_counter()])
    return {
        "folds": len(scored),
        "ours, s": seconds[0],
        "scikit-learn, s": seconds[1],
        "ratio": seconds[1] / seconds[0],
        "ours, accuracy": np.mean(ours == rows.labels[scored]),
        "scikit-learn, accuracy": np.mean(theirs == rows.labels[scored]),
        "same verdict": np.mean(np.equal(ours, theirs)),
        "importance, s": seconds[2],
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--every", type=int, default=1, help="use every Nth fold")
    parser.add_argument("--model", action="append", choices=["classical", "bert"])
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # 200 steps are the paper's, converged or not
    cohort = speechlens.read_cohort(options.learners / "three-levels.csv")
    names = options.model or ["classical", "bert"]
    show("Leave-one-out", pd.DataFrame({n: compare(n, cohort, options.every) for n in names}))


if __name__ == "__main__":
    main()
