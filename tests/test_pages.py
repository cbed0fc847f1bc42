"""Every page on the odd kinds of run, without a browser."""

import sys

import pandas as pd
import pytest
from helpers import QUICK, UNEXPLAINED
from streamlit.testing.v1 import AppTest
from test_measures import GERMAN

import speechlens
from speechlens.pipeline.export import export
from speechlens.pipeline.sharing import export_shareable
from speechlens.pipeline.synthetic import picnic_cohort

VIEWS = {
    "results": "metrics", "cohort": "table_one", "comparison": "mcnemar", "report": "metrics",
    "markers": "markers", "contexts": "words", "word_map": "word_map", "tags": "pos_scores",
    "measures": "norms", "transcripts": "samples",
}  # fmt: skip


def uneven(tiny, folder):
    table = picnic_cohort(seed=81, n_positive=9, n_negative=8, visits=2)
    table["label"] = pd.Series([*"aaaaabbbbbbccccc", None]).repeat(2).to_numpy()
    table["train_only"] = table["participant_id"] == "synthetic-006"
    table.loc[:9, "age"] = None
    return speechlens.run(
        table, folder / "run", encoder=tiny, models="transformer,classical", **QUICK
    )


def shareable(tiny, folder):
    table = picnic_cohort(seed=82, n_positive=5, n_negative=5)
    whole = speechlens.run(table, folder / "run", encoder=tiny, **UNEXPLAINED)
    return export_shareable(whole, folder / "copy")


def untagged(tiny, folder):
    texts = [f"{GERMAN} {'Ja. ' * count}" for count in range(6)]
    table = pd.DataFrame({"participant_id": range(6), "label": list("aaabbb"), "text": texts})
    return speechlens.run(table, folder / "run", encoder=tiny, language="de", **QUICK)


def unanimous(tiny, folder):
    table = pd.DataFrame({"participant_id": range(6), "label": list("aaabbb"), "text": "no"})
    return speechlens.run(table, folder / "run", encoder=tiny, **QUICK)


@pytest.mark.parametrize("build", [uneven, shareable, untagged, unanimous])
def test_every_page_draws_and_the_run_exports(build, tiny, tmp_path, monkeypatch):
    # AppTest leaves its script as __main__, which any process spawned later would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    run = build(tiny, tmp_path)
    export(run, tmp_path / "tables")
    for view in (view for view, table in VIEWS.items() if run.has(table)):
        page = AppTest.from_string(
            f"""
from pathlib import Path
from speechlens.dashboard.views.{view} import show
from speechlens.dashboard.visit import choose_run
from speechlens.pipeline.hosting.access import local_visitor
show(choose_run(local_visitor([Path({str(run.folder.path)!r})], Path({str(tmp_path)!r}))))
""",
            default_timeout=120,
        )
        for choices in ({}, {"model": "2", "outcome": "2", "sample": "33", "marker": "0"}):
            page.query_params.update(choices)
            assert not page.run().exception, (view, page.exception[0].stack_trace[-3:])
