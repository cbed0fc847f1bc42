"""Lost workers, full disks and damaged files, and runs that earlier releases stored."""

import errno
import os
import shutil
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest
from helpers import QUICK, command

import speechlens
from speechlens import UserError, store
from speechlens.pipeline import crossval
from speechlens.pipeline.synthetic import picnic_cohort

OPTIONS = QUICK | {"repeats": 2}


def assert_same_tables(first, second):
    assert first.manifest.tables == second.manifest.tables
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name], rtol=1e-3, atol=1e-4, obj=name)


def test_two_dask_workers_give_the_same_tables_though_one_is_killed(
    study, tiny, cohort_table, tmp_path, monkeypatch
):
    from distributed import Client, LocalCluster

    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    # Dask leaves its workers' thread limits in this process's environment.
    with (
        patch.dict(os.environ),
        LocalCluster(**options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        victim, written = min(client.run(os.getpid).values()), []

        def write_and_kill(path, content):
            written.append(path)
            store.write_whole(path, content)
            if len(written) == 8:
                os.kill(victim, 9)

        def never_here(self, job, explainer):
            assert self.name != "transformer"
            return units(self, job, explainer)

        units = crossval.CrossValidation.units
        monkeypatch.setattr(crossval.CrossValidation, "units", never_here)
        monkeypatch.setattr(crossval, "write_whole", write_and_kill)
        run = speechlens.run(
            cohort_table, tmp_path, encoder=tiny, scheduler=cluster.scheduler_address, **OPTIONS
        )
    assert_same_tables(run, study)


def test_a_disk_that_fills_at_every_stage_loses_no_finished_work(
    study, tiny, cohort_table, tmp_path, monkeypatch
):
    stages, units = ["manifest", "explanation", "models", "tfidf", "tables", "likeness"], []
    replace = Path.replace

    def replace_unless_full(partial, path):
        if stages and stages[0] in str(path.relative_to(tmp_path)):
            stages.pop(0)
            raise OSError(errno.ENOSPC, "No space left on device")
        units.extend([path] * ("work" in path.relative_to(tmp_path).parts))
        return replace(partial, path)

    monkeypatch.setattr(Path, "replace", replace_unless_full)
    while stages:
        with pytest.raises(UserError, match="No space left.*Finished work is kept"):
            speechlens.run(cohort_table, tmp_path, encoder=tiny, **OPTIONS)
        assert not list(tmp_path.rglob("*.partial"))
    damaged = units[0].read_bytes()
    units[0].write_bytes(damaged[:-1] + bytes([damaged[-1] ^ 1]))
    assert_same_tables(speechlens.run(cohort_table, tmp_path, encoder=tiny, **OPTIONS), study)
    assert len(units) == len(set(units)) + 1 and units[-1] == units[0]


def test_a_changed_byte_in_a_table_is_noticed(study, tmp_path):
    path = shutil.copytree(study.folder.path, tmp_path / "copy") / "tables/weights.parquet"
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(UserError, match="weights.parquet is damaged"):
        _ = speechlens.open_run(tmp_path / "copy").weights


def test_a_stored_run_of_format_1_opens_predicts_and_exports(tmp_path, capsys):
    run = speechlens.open_run(Path(__file__).parent / "runs/format-1")
    assert run.manifest.format_version == 1 and all(map(len, run.tables.values()))
    assert run.hearing("synthetic-001").vowels
    text = picnic_cohort(seed=71, n_positive=1, n_negative=0)["text"][0]
    expected = pd.read_json(Path(__file__).parent / "runs/format-1.json", typ="series")
    for model, probability in expected.items():
        assert run.predict_proba([text], model)[0, 1] == pytest.approx(probability, abs=0.02)
    assert command(capsys, "export", run.folder.path, "--out", tmp_path)[0] == 0
