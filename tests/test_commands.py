import json
import os
import subprocess
import sys

import pandas as pd
import pytest
from helpers import command

from speechlens.pipeline.export import spreadsheet_csv
from speechlens.pipeline.synthetic import picnic_cohort
from speechlens.settings import resolve_settings

NEW = picnic_cohort(seed=12, n_positive=2, n_negative=2)


def test_run_prints_results_to_stdout_and_progress_to_stderr(capsys, tiny, cohort_table, tmp_path):
    cohort_table.to_csv(tmp_path / "cohort.csv", index=False)
    (tmp_path / "study.toml").write_text("folds = 4\nrepeats = 2\nexplainer = 'none'")
    code, out, err = command(
        capsys, "run", tmp_path / "cohort.csv", "--out", tmp_path / "run", "--encoder", tiny,
        "--config", tmp_path / "study.toml", "--repeats", 1,
    )  # fmt: skip
    assert code == 0
    assert "Baseline: TF-IDF" in out and "Synthetic" in out and "Cross-validating" in err
    settings = json.loads((tmp_path / "run/manifest.json").read_text())["settings"]
    assert (settings["folds"], settings["repeats"]) == (4, 1)


def test_the_paper_preset_is_the_papers():
    paper = resolve_settings(protocol="paper")
    assert (paper.folds, paper.repeats, paper.epochs, paper.batch_size) == (10, 10, 16, 6)
    assert paper.learning_rate == 5e-5


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--folds", "1"], "folds"),
        (["--model", "magic"], "models"),
        (["--lime-samples", "99999999"], "lime_samples"),
        (["--positive", "maybe"], "negative, positive"),
        (["--labels", "positive"], "two or more labels"),
        (["--config", "nowhere.toml"], "nowhere.toml"),
    ],
)
def test_bad_options_exit_2_and_leave_no_folder(options, named, capsys, cohort_table, tmp_path):
    cohort_table.to_csv(tmp_path / "cohort.csv", index=False)
    code, out, err = command(
        capsys, "run", tmp_path / "cohort.csv", "--out", tmp_path / "run", *options
    )
    assert (code, out) == (2, "") and named in err
    assert not (tmp_path / "run").exists()


def test_one_refusal_stops_no_batch(capsys, study, tmp_path):
    (tmp_path / "good.txt").write_text(NEW["text"][0])
    (tmp_path / "empty.txt").write_text("")
    NEW[["text"]][1:3].to_csv(tmp_path / "table.csv", index=False)
    files = [tmp_path / name for name in ("empty.txt", "good.txt", "missing.txt", "table.csv")]
    code, out, _ = command(capsys, "predict", study.folder.path, *files, "--json")
    results = json.loads(out)
    assert code == 0
    assert [result["status"] == "refused" for result in results] == [
        True,
        False,
        True,
        False,
        False,
    ]
    assert results[0]["predicted"] is None and "empty.txt" in results[0]["warnings"][0]
    assert results[1]["probabilities"] == study.explain(NEW["text"][0]).probabilities
    assert list(results[1]["weights"][0]) == ["word", "pos", "count", "weight", "stderr"]
    assert command(capsys, "predict", study.folder.path, files[0])[0] == 2
    assert "What moved it most" in command(capsys, "predict", study.folder.path, files[1])[1]


def test_evaluate_prints_metrics(capsys, study, tmp_path):
    NEW.assign(participant_id=list("abcd")).to_csv(tmp_path / "new.csv", index=False)
    code, out, _ = command(capsys, "evaluate", study.folder.path, tmp_path / "new.csv")
    assert code == 0 and "4 new participants" in out and "Synthetic" in out
    out = command(capsys, "evaluate", study.folder.path, tmp_path / "new.csv", "--json")[1]
    assert len(json.loads(out)["predictions"]) == 4 * 4


def test_export_writes_the_promised_columns_and_replaces_nothing(capsys, study, tmp_path):
    assert command(capsys, "export", study.folder.path, "--out", tmp_path)[0] == 0
    promised = {
        "predictions": "model repeat fold participant_id sample_id label predicted p_negative",
        "metrics": "model metric class value low high",
        "weights": "model sample_id word pos count toward coefficient weight stderr",
        "pos_scores": "model label pos n sum mean s",
        "picks": "model label rank sample_id coverage",
    }
    for name, columns in promised.items():
        table = pd.read_csv(tmp_path / f"{name}.csv")
        assert list(table)[: len(columns.split())] == columns.split()
        assert len(table) == len(study.tables[name]) and table["synthetic"].all()
    assert command(capsys, "export", study.folder.path, "--out", tmp_path)[0] == 0
    (tmp_path / "metrics.csv").write_text("my notes")
    assert command(capsys, "export", study.folder.path, "--out", tmp_path)[0] == 2
    assert (tmp_path / "metrics.csv").read_text() == "my notes"


def test_no_exported_cell_runs_as_a_formula():
    table = pd.DataFrame({"label": ["=1+1", "@x", "-ve", "+", "-3.5", "ok", None], "n": -1})
    lines = spreadsheet_csv(table).decode().splitlines()[1:]
    assert lines == ["'=1+1,-1", "'@x,-1", "'-ve,-1", "+,-1", "-3.5,-1", "ok,-1", ",-1"]


def test_output_is_utf8_whatever_the_locale(tmp_path):
    (tmp_path / "a.txt").write_text("Café.", encoding="utf-8")
    read = [sys.executable, "-m", "speechlens", "read", tmp_path / "a.txt"]
    done = subprocess.run(read, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert done.stdout.strip() == "café".encode()


def modules_loaded_by(code):
    report = f"import sys\n{code}\nprint(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", report], capture_output=True, text=True, check=True
    )
    return set(done.stdout.split())


def test_help_imports_no_library():
    code = "from speechlens.cli import main\ntry: main(['--help'])\nexcept SystemExit: pass"
    assert modules_loaded_by(code).isdisjoint({"numpy", "pandas", "pydantic", "torch"})


def test_browsing_and_checking_import_no_neural_library(study, cohort_table, tmp_path):
    cohort_table.to_csv(tmp_path / "cohort.csv", index=False)
    opening = f"""
from pathlib import Path
from speechlens.dashboard.visit import choose_run
from speechlens.pipeline.hosting.access import local_visitor
show(choose_run(local_visitor([Path({str(study.folder.path)!r})], Path({str(tmp_path)!r}))))
"""
    code = f"""
from streamlit.testing.v1 import AppTest
from speechlens.cli import main
assert main(["check", {str(tmp_path / "cohort.csv")!r}]) == 0
for view in "results cohort markers contexts word_map tags measures transcripts report".split():
    page = f"from speechlens.dashboard.views.{{view}} import show\\n" + {opening!r}
    assert not AppTest.from_string(page, default_timeout=120).run().exception, view
"""
    assert modules_loaded_by(code).isdisjoint({"torch", "transformers", "spacy"})
