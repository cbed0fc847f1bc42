"""How often the safeguards cry wolf: markers on shuffled labels, and refusals of fair samples."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import arguments, show, trained_run

import speechlens
from speechlens.pipeline.markers import FALSE_DISCOVERIES, differences
from speechlens.pipeline.reading.transcript import read_text

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from other_tasks import CONTRACT, RECIPE

_TRIALS = 40


def main() -> None:
    learners = arguments(__doc__).parse_args().learners
    run = trained_run(learners)
    rng, findings = np.random.default_rng(0), []
    for seed in range(_TRIALS):
        samples = run.samples.assign(label=rng.permutation(run.samples["label"]))
        table = differences(run.words, samples, run.classes, seed)
        findings.append((table["q"] < FALSE_DISCOVERIES).any())
    print(f"Shuffled labels gave a finding in {sum(findings)} of {_TRIALS} trials.")
    print(f"True labels gave {run.markers.query('differs')['marker'].nunique()}.")

    texts = {
        name: [sample.transcript for sample in speechlens.read_cohort(learners / name).samples]
        for name in ("half-b.csv", "three-levels.csv")
    } | {"a recipe": [read_text(RECIPE)], "a contract": [read_text(CONTRACT)]}
    likeness = run.likeness
    rows = {
        name: {
            "samples": len(own),
            "refused": sum(bool(likeness.objection(text, False)) for text in own),
            "least familiarity": min(map(likeness.familiarity, own)),
        }
        for name, own in texts.items()
    }
    show(f"Against half-a, whose limit is {likeness.least_familiarity:.2f}", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
