"""Each command from a cold start, with its peak memory, and the Python calls once warm."""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import pandas as pd
from browser import large_table
from common import CACHE, arguments, show, unseen_texts

import speechlens
from speechlens.pipeline.reading.transcript import read_text
from speechlens.pipeline.synthetic import picnic_cohort

_PREPARE = "import common, pathlib, sys; common.trained_run(pathlib.Path(sys.argv[1]))"


def write_chat_cohort(folder: Path) -> None:
    """1,000 synthetic files: 500 participants with two visits each."""
    table = picnic_cohort(seed=0, n_positive=250, n_negative=250, visits=2)
    for number, row in enumerate(table.itertuples()):
        header = "@UTF8\n@Begin\n@Participants:\tPAR Participant\n"
        header += f"@ID:\teng|synthetic|PAR|{row.age};|{row.sex}|{row.label}||Participant|||\n"
        tiers = [f"*PAR:\t{item.text[:-1]} .\n" for item in read_text(row.text).utterances]
        path = folder / f"{number // 2:03}-{number % 2}.cha"
        path.write_text(f"{header}{''.join(tiers)}@End\n", encoding="utf-8")


def cold(*command: object) -> str:
    began = time.perf_counter()
    line = [sys.executable, "-m", "speechlens", *map(str, command)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return f"{time.perf_counter() - began:.1f} s, {usage.ru_maxrss / 2**20:.1f} GB"


def cohort_commands(table: pd.DataFrame, trained: Path, folder: Path) -> dict[str, str]:
    folder.mkdir()
    cohort, run = folder / "cohort.csv", folder / "run"
    table.to_csv(cohort, index=False)
    return {
        "check": cold("check", cohort),
        "features": cold("features", cohort, "--set", "classical", "--out", folder / "f.csv"),
        "run, unexplained": cold("run", cohort, "--out", run, "--explainer", "none"),
        "run, classical": cold("run", cohort, "--out", folder / "c", "--model", "classical"),
        "evaluate": cold("evaluate", trained, cohort),
        "export": cold("export", run, "--out", folder / "tables"),
        "export --shareable": cold("export", run, "--out", folder / "copy", "--shareable"),
    }


def main() -> None:
    learners = arguments(__doc__).parse_args().learners
    # A child's peak memory starts from its parent's, so nothing heavy is loaded until the end.
    subprocess.run(
        [sys.executable, "-c", _PREPARE, learners], cwd=Path(__file__).parent, check=True
    )
    trained = CACHE / "half-a"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "chat").mkdir()
        write_chat_cohort(folder / "chat")
        single = {"--help": cold("--help"), "read": cold("read", folder / "chat/000-0.cha")}
        single["check, 1,000 CHAT files"] = cold("check", folder / "chat")
        for text in unseen_texts(learners, [75, 300, 3000]):
            (folder / "a.txt").write_text(text.text, encoding="utf-8")
            single[f"predict, {len(text.words)} words"] = cold("predict", trained, folder / "a.txt")
        show("Cold", pd.Series(single).to_frame(""))
        sizes = {
            size: cohort_commands(large_table(learners, size), trained, folder / str(size))
            for size in (20, 72, 720)
        }
        show("Cold, by participants", pd.DataFrame(sizes))
    run, texts = speechlens.open_run(trained), large_table(learners, 72)["text"]
    calls = {
        "read_cohort, 72": partial(speechlens.read_cohort, learners / "half-b.csv"),
        "open_run and its metrics": lambda: speechlens.open_run(trained).metrics,
        "predict_proba, 1": partial(run.predict_proba, texts[:1]),
        "predict_proba, 72": partial(run.predict_proba, texts),
    }
    warm = {name: min(timeit.repeat(call, number=1, repeat=2)) for name, call in calls.items()}
    show("Warm", pd.Series(warm).to_frame("seconds"))


if __name__ == "__main__":
    main()
