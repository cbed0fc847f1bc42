"""How long the light commands take, start-up included."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from common import arguments, show, trained_run

from speechlens.pipeline.reading.transcript import read_text
from speechlens.pipeline.synthetic import picnic_cohort


def write_chat_cohort(folder: Path) -> None:
    """1,000 synthetic files: 500 participants with two visits each."""
    table = picnic_cohort(seed=0, n_positive=250, n_negative=250, visits=2)
    for number, row in enumerate(table.itertuples()):
        header = "@UTF8\n@Begin\n@Participants:\tPAR Participant\n"
        header += f"@ID:\teng|synthetic|PAR|{row.age};|{row.sex}|{row.label}||Participant|||\n"
        tiers = [f"*PAR:\t{item.text[:-1]} .\n" for item in read_text(row.text).utterances]
        path = folder / f"{number // 2:03}-{number % 2}.cha"
        path.write_text(f"{header}{''.join(tiers)}@End\n", encoding="utf-8")


def best_of_three(*command: object) -> float:
    times = []
    for _ in range(3):
        began = time.perf_counter()
        line = [sys.executable, "-m", "speechlens", *map(str, command)]
        subprocess.run(line, check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    return min(times)


def main() -> None:
    run = trained_run(arguments(__doc__).parse_args().learners)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_chat_cohort(folder)
        one = folder / "000-0.cha"
        words = len(read_text(one.read_text(encoding="utf-8")).words)
        seconds = {
            "--help": best_of_three("--help"),
            "read, one CHAT file": best_of_three("read", one),
            "check, 1,000 CHAT files": best_of_three("check", folder),
            f"predict, {words} words": best_of_three("predict", run.folder.path, one),
        }
    show("Best of three", pd.Series(seconds).to_frame("seconds"))


if __name__ == "__main__":
    main()
