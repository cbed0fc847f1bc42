"""What choosing the epoch on the held-out fold is worth when there is nothing to learn.

Both protocols run on the opening words of a few speakers, with shuffled labels. Chance is 0.5.
"""

import argparse
import tempfile

import numpy as np
import pandas as pd
from common import arguments, show

import speechlens


def shuffled_cohort(options: argparse.Namespace, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    samples = speechlens.read_cohort(options.learners / "half-a.csv").samples
    chosen = [samples[index] for index in rng.permutation(len(samples))[: options.speakers]]
    return pd.DataFrame(
        {
            "participant_id": [sample.participant_id for sample in chosen],
            "label": rng.permutation(np.resize(["a", "b"], len(chosen))),
            "text": [" ".join(sample.transcript.words[: options.words]) for sample in chosen],
        }
    )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--speakers", type=int, default=24)
    parser.add_argument("--words", type=int, default=20)
    parser.add_argument("--folds", type=int, default=4)
    parser.add_argument("--shuffles", type=int, default=2)
    options = parser.parse_args()
    rows = {}
    for seed in range(options.shuffles):
        for protocol in ("standard", "paper"):
            with tempfile.TemporaryDirectory() as out:
                run = speechlens.run(
                    shuffled_cohort(options, seed),
                    out,
                    protocol=protocol,
                    folds=options.folds,
                    repeats=1,
                    explainer="none",
                )
                accuracy = run.metrics.query("model == 'transformer' and metric == 'accuracy'")
            rows[f"shuffle {seed + 1}", protocol] = accuracy["value"].item()
        table = pd.Series(rows).unstack()
        table.loc["mean"] = table.mean()
        show("Accuracy on shuffled labels", table)


if __name__ == "__main__":
    main()
