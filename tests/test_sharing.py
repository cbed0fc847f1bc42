import shutil

import numpy as np
import pytest
from helpers import QUICK, command

import speechlens
from speechlens import UserError
from speechlens.pipeline.notes import Notes
from speechlens.pipeline.synthetic import picnic_cohort

NEW = picnic_cohort(seed=51, n_positive=1, n_negative=0)["text"][0]


def everything_in(run):
    stored = (path for path in run.folder.path.rglob("*") if path.is_file())
    tables = (table.to_csv() for table in run.tables.values())
    return "".join([*tables, *(path.read_bytes().decode("latin-1") for path in stored)])


@pytest.fixture(scope="module")
def table():
    table = picnic_cohort(seed=50, n_positive=7, n_negative=7)
    table.loc[:3, "text"] += " My zebra Marmaduke."
    table.loc[0, "text"] += " Quokka."
    return table.assign(site=["Outpost"] * 2 + ["Town"] * 12)


@pytest.fixture(scope="module")
def whole(table, tiny, tmp_path_factory):
    run = speechlens.run(table, tmp_path_factory.mktemp("whole") / "run", encoder=tiny, **QUICK)
    Notes(run.folder.path).add("sample", "synthetic-001", "a colleague", "=Seems tired")
    Notes(run.folder.path).add("marker", "uh/INTJ", "a colleague", "As in the paper")
    return run


@pytest.mark.parametrize("flag", ["--shareable", "--model-only"])
def test_a_shareable_copy_holds_nothing_of_fewer_than_five(whole, flag, tiny, tmp_path, capsys):
    assert command(capsys, "export", whole.folder.path, "--out", tmp_path / "copy", flag)[0] == 0
    copy = speechlens.open_run(tmp_path / "copy")
    content, private = everything_in(copy), ("synthetic-0", "zebra", "marmaduke", "Outpost")
    assert all(word in everything_in(whole) for word in private)
    assert not any(word in content for word in (*private, "tired", "Town"))
    users = whole.markers.query("word != '' and label == 'positive'").set_index("marker")[
        "in_label"
    ]
    rates = copy.markers.query("word != '' and label == 'positive'").set_index("marker")[
        "rate_positive"
    ]
    assert rates.isna().tolist() == users[rates.index].between(1, 4).tolist() and rates.isna().any()
    assert (tiny in content) == (flag == "--model-only")
    assert copy.metrics.equals(whole.metrics) and "uh" in set(copy.markers["word"])
    assert command(capsys, "export", tmp_path / "copy", "--out", tmp_path / "csv")[0] == 0
    assert command(capsys, "export", whole.folder.path, "--out", tmp_path / "csv", flag)[0] == 2
    if flag == "--shareable":
        assert not (tmp_path / "copy/models").exists()
        with pytest.raises(UserError, match="no model"):
            copy.explain(NEW)
    else:
        np.testing.assert_array_equal(copy.explain(NEW).weights, whole.explain(NEW).weights)


def test_notes_are_exported_as_text(whole, tmp_path, capsys):
    command(capsys, "export", whole.folder.path, "--out", tmp_path)
    assert "'=Seems tired" in (tmp_path / "notes.csv").read_text()
    assert "As in the paper" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_withdrawn_participant_leaves_nothing(whole, table, tiny, tmp_path):
    notes = Notes(tmp_path / "run")
    shutil.copy(Notes(whole.folder.path).path, notes.path)
    run = speechlens.run(table[1:], tmp_path / "run", encoder=tiny, **QUICK)
    content = everything_in(run) + notes.path.read_bytes().decode("latin-1")
    assert not any(word in content for word in ("synthetic-001", "quokka", "tired"))
    assert notes.table()["note"].tolist() == ["As in the paper"]
