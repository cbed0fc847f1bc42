"""A step of the paper's recipe beside a stock loop, and optionally a whole default study."""

import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd
from common import arguments, show
from stock import ENCODER, StockTrainer

import speechlens
from speechlens.models.encoder import Encoder
from speechlens.models.finetune import FineTuning
from speechlens.pipeline.crossval import labelled_rows
from speechlens.settings import resolve_settings

STEPS = 4
ROUNDS = 2


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--study", action="store_true", help="also time a default run on half-a")
    options = parser.parse_args()
    path = options.learners / "half-a.csv"
    cohort = speechlens.read_cohort(path)
    texts = [sample.transcript.words for sample in cohort.samples]
    rows = labelled_rows(texts, cohort.samples, cohort.labels)
    encoder, stock = Encoder(ENCODER), StockTrainer()
    native_bf16 = encoder.use_bf16
    ours = FineTuning(encoder, resolve_settings(protocol="paper", epochs=1))
    stock.seconds_a_step(texts[:6], rows.labels[:6].tolist())  # makes the optimiser's state
    ours.fit(rows.take(np.arange(6)), seed=0)

    rounds = []
    for chosen in (
        np.random.default_rng(0).permutation(len(texts))[: ROUNDS * STEPS * 6].reshape(ROUNDS, -1)
    ):
        part = rows.take(chosen)
        times = {"stock fp32": stock.seconds_a_step(part.features, part.labels.tolist())}
        for name, encoder.use_bf16 in (("ours", native_bf16), ("ours, fp32", False)):
            began = time.perf_counter()
            ours.fit(part, seed=0)  # includes copying the encoder, which the stock time does not
            times[name] = (time.perf_counter() - began) / STEPS
        rounds.append(times)
    step = pd.DataFrame(rounds).mean()
    table = pd.DataFrame({"seconds a step": step, "ratio": step["stock fp32"] / step})
    show(f"The paper's recipe (native bf16: {native_bf16})", table)

    steps = 10 * 10 * 16 * int(np.ceil(0.9 * len(texts) / 6))
    stock_training = steps * step["stock fp32"]
    print(f"\nThe paper's {steps:,} steps, stock: {stock_training / 3600:.1f} hours, unexplained")
    if options.study:
        with tempfile.TemporaryDirectory() as out:
            began = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "speechlens", "run", path, "--out", out], check=True
            )
            taken = time.perf_counter() - began
        print(f"A default run: {taken / 60:.1f} minutes, 1/{stock_training / taken:.0f} of that")


if __name__ == "__main__":
    main()
