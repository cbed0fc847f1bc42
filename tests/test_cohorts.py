import contextlib
import csv
import io
import json

import formats
import openpyxl
import pandas as pd
import pytest
from helpers import command
from hypothesis import given
from hypothesis import strategies as st

from speechlens import UserError, read_cohort
from speechlens.pipeline.reading import files

HEADER = ["participant_id", "label", "text"]
ROWS = [
    ["007", "positive", 'Um, there\'s a boy; he has a "kite".'],
    ["7", "positive", "Uh, a thing,\na radio at the café."],
    ["012", "None", "The man is pouring the wine."],
    ["013", "NA", "The girl is on the beach."],
]
EXPECTED = {"007": ("positive", 8), "7": ("positive", 8), "012": ("None", 6), "013": ("NA", 6)}


def as_csv(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def write(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def table(folder, rows, **options):
    return read_cohort(write(folder, {"c.csv": as_csv(rows)}) / "c.csv", **options)


def summary(cohort):
    return {s.sample_id: (s.label, len(s.transcript.words)) for s in cohort.samples}


def people(cohort):
    return {sample.sample_id: sample.participant_id for sample in cohort.samples}


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("header", [HEADER, ["Subject ID", " DIAGNOSIS ", "Transcript"]])
@pytest.mark.parametrize("title", [[], [["Picnic study, 2026", "", ""], []]])
def test_tables_as_spreadsheets_save_them(separator, encoding, header, title, tmp_path):
    rows = [*title, header, *ROWS[:2], ["", "", ""], *ROWS[2:], ["", "", ""]]
    write(tmp_path, {"c.csv": as_csv(rows, delimiter=separator).encode(encoding)})
    assert summary(read_cohort(tmp_path / "c.csv")) == EXPECTED


def test_a_workbook_keeps_formatted_ids_and_finds_its_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet("Cohort")
    for row in [["Picnic study"], [], HEADER, [7, *ROWS[0][1:]], [7.0, *ROWS[1][1:]], *ROWS[2:]]:
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "c.xlsx")
    assert summary(read_cohort(tmp_path / "c.xlsx")) == EXPECTED
    book.copy_worksheet(sheet)
    book.save(tmp_path / "c.xlsx")
    with pytest.raises(UserError, match="--sheet: Cohort, Cohort Copy"):
        read_cohort(tmp_path / "c.xlsx")
    assert summary(read_cohort(tmp_path / "c.xlsx", sheet="cohort")) == EXPECTED


def test_a_data_frame_reads_like_a_file():
    frame = pd.DataFrame({"participant_id": [1, 2], "label": [1, None], "text": ["a boy", "a"]})
    assert summary(read_cohort(frame)) == {"1": ("1", 2), "2": (None, 1)}


def test_labels_and_ids_that_differ_in_case_or_spaces_are_one(tmp_path):
    rows = [["P1", "Non fluent", "a"], ["p1 ", "non  fluent ", "b"], ["p2", "non fluent", "c"]]
    rows += [["p3", "ｎon fluent.", "d"]]
    cohort = table(tmp_path, [HEADER, *rows])
    assert cohort.labels == ["non fluent"]
    assert people(cohort) == {"p1#1": "p1", "p1#2": "p1", "p2": "p2", "p3": "p3"}


def test_columns_can_be_named_and_the_rest_are_covariates(tmp_path):
    rows = [["code", "group", "diagnosis", "story", "age"], ["p1", "a", "ad", "a boy", "70"]]
    with pytest.raises(
        UserError, match="group, diagnosis.*--label-column.*--id-column.*--text-column"
    ):
        table(tmp_path, rows)
    sample = table(
        tmp_path, rows, id_column="Code", label_column="diagnosis", text_column="story"
    ).samples[0]
    assert (sample.label, sample.covariates) == ("ad", {"group": "a", "age": "70"})


@pytest.mark.parametrize("column", ["file", "transcript"])
def test_files_are_relative_to_the_table_with_their_speaker_and_task(column, tmp_path):
    chat = "@G:\tcookie\n*PAR:\ta jar .\n@G:\tstory\n*PAR:\ta big ball ."
    write(tmp_path, {"in/a.txt": "Ann: Go on.\nRay: Boy.", "in/b.cha": chat})
    rows = [["p1", "x", "in\\a.txt", "Ray", ""], ["p2", "y", "in/b.cha", "", "story"]]
    cohort = table(tmp_path, [["participant_id", "label", column, "speaker", "task"], *rows])
    assert summary(cohort) == {"p1": ("x", 1), "p2": ("y", 3)}
    assert cohort.samples[1].transcript.task == "story"


def test_every_problem_is_reported_at_once_by_row(capsys, tmp_path):
    rows = [
        ["participant_id", "label", "text", "file", "train_only"],
        ["p1", "a", "a boy"],
        ["p1", "b", "a girl"],
        ["p2", "a", "", "nowhere.cha"],
        ["p3", "a", "..."],
        ["", "a", "a dog"],
        ["p4", "a", "a cat", "", "perhaps"],
        ["p5", "a", "a fox", "", "", "a hen"],
    ]
    write(tmp_path, {"c.csv": as_csv(rows)})
    code, out, err = command(capsys, "check", tmp_path / "c.csv", "--json")
    assert code == 2 and any("Very short" in warning for warning in json.loads(out)["warnings"])
    for part in (
        "p1 has more than one label",
        "diagnosis changed",
        "nowhere.cha",
        *(f"row {n}" for n in range(2, 9)),
    ):
        assert part in err
    assert not any(word in err for word in ("boy", "girl", "dog", "cat", "fox"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("participant_id,label,text\n", "no samples"),
        ('participant_id,label,text\np1,a,"a boy\np2,b,a girl\n', "Row 2.*quotation"),
        ('participant_id,label,text\np1,a,"a boy\np2,b,"a girl"\n', "Row 2.*quotation"),
        ("1,patient,there is a boy here\n", "no 'label' column"),
        ("id,label,file\np1,a,there is a boy\n", "'text' column"),
        ("id,label,text,age\np1,a,Well, a boy,\np2,a,a,70\n", "row 2.*more cells"),
        ("id,label,transcript\np1,a,in/p1.rtf\np2,a,#REF!\n", "(?s)no such file.*#REF!"),
        ("Record ID,PTID,label,text\n1,x,a,a boy\n", "Record ID, PTID.*--id-column"),
        ("p1,a,a boy\np2,b,a girl\n", "no 'participant_id' column"),
        ("participant_id,label,text,sample_id\np1,a,a boy,s\np2,a,a,s\n", "sample id s"),
        ("participant_id,label,text,train_only\np1,a,a boy,yes\np1,a,a,no\n", "train-only in some"),
        ("participant_id,label,text\n" + "p,a,a\n" * (files.MAX_SAMPLES + 1), "20,000 rows"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_doubtful_table_is_refused_without_quoting_speech(content, cause, tmp_path):
    with pytest.raises(UserError, match=cause) as refusal:
        read_cohort(write(tmp_path, {"c.csv": content}) / "c.csv")
    assert "boy" not in str(refusal.value)


def test_a_folder_for_each_label_ignores_system_and_lock_files(tmp_path):
    speech = {f"{label}/{name}.txt": text for name, label, text in ROWS[1:]}
    speech["positive/007.docx"] = formats.word([("Patient", ROWS[0][2])])
    clutter = ["positive/~$007.docx", "NA/.DS_Store", "NA/._013.txt", "Thumbs.db", "__MACOSX/a.txt"]
    cohort = read_cohort(write(tmp_path, speech | dict.fromkeys([*clutter, "NA/013.pdf"], b"\0")))
    assert summary(cohort) == EXPECTED
    assert cohort.warnings == ("These files are not read as transcripts: NA/013.pdf.",)


def talkbank(group):
    return (
        "@UTF8\n@Begin\n@Participants:\tPAR Participant, INV Investigator\n"
        f"@ID:\teng|x|PAR|67;03.|female|{group}||Participant|||\n@ID:\teng|x|INV|||||Investigator|||\n"
        "*INV:\tgo on .\n*PAR:\ta boy .\n@End\n"
    )


def test_chat_files_are_labelled_by_their_group_with_visits_together(tmp_path):
    groups = {
        "001-0": "ProbableAD",
        "001-1": "ProbableAD",
        "site01a": "Control",
        "site01b": "control",
    }
    cohort = read_cohort(
        write(tmp_path, {f"{name}.cha": talkbank(g) for name, g in groups.items()})
    )
    assert people(cohort) == {
        "001-0": "001",
        "001-1": "001",
        "site01a": "site01",
        "site01b": "site01",
    }
    assert cohort.labels == ["ProbableAD", "control"]
    assert cohort.samples[0].covariates == {"age": "67", "sex": "female"}


def test_subfolders_that_disagree_with_chat_groups_are_asked_about(tmp_path):
    groups = {
        "Control/cookie/002-0": "Control",
        "Dementia/cookie/001-0": "MCI",
        "Dementia/cookie/003-0": "AD",
    }
    write(tmp_path, {f"{name}.cha": talkbank(group) for name, group in groups.items()})
    with pytest.raises(UserError, match="--label-from"):
        read_cohort(tmp_path)
    assert read_cohort(tmp_path, label_from="chat").labels == ["AD", "Control", "MCI"]
    assert read_cohort(tmp_path, label_from="folder").labels == ["Control", "Dementia"]


def folder_of(tmp_path, names):
    return write(tmp_path, {f"{name}.txt": "a boy" for name in [*names.split(), "b/zed"]})


@pytest.mark.parametrize(
    "names",
    [
        "a/001-0 a/001-1",
        "a/p01a a/p01b",
        "a/p1_visit1 a/p1_retest",
        "a/p1_jar_visit1 a/p1_story_visit1",
        "a/lee_jar a/lee_story a/kim_jar",
        "a/lee_2021-03-04 a/lee_2022-05-06 a/kim_2020-01-01",
        "a/1-01-1 a/1-01-2 a/1-02-1 a/1-03-1",
        "a/p1 a/p1(2)",
        "a/p1_picnic a/p1_story",
        "a/lee_1 a/lee_2 a/kim_1",
    ],
)
def test_names_that_suggest_repeat_visits_are_asked_about(names, tmp_path):
    folder = folder_of(tmp_path, names)
    with pytest.raises(UserError, match="repeat visits.*--participant-from"):
        read_cohort(folder)
    together, apart = (
        people(read_cohort(folder, participant_from=how)) for how in ("prefix", "name")
    )
    assert len(set(together.values())) == len(set(apart.values())) - 1 == len(apart) - 1


@pytest.mark.parametrize(
    ("names", "n_people"),
    [
        ("a/p1 a/p2 a/p3 b/p4 b/p5", 6),
        ("a/ad_01 a/ad_02 a/ad_03", 4),
        ("a/007 a/7 a/70", 4),
        ("a/p1_visit1 a/p1_visit2 a/p2-pre a/p2-post a/p3_v1", 4),
    ],
)
def test_names_that_settle_who_is_who(names, n_people, tmp_path):
    assert len(set(people(read_cohort(folder_of(tmp_path, names))).values())) == n_people


def test_a_person_named_after_the_visit_is_asked_about(tmp_path):
    names = " ".join(f"a/{visit}_p{n:02}" for visit in ("pre", "post") for n in range(20))
    with pytest.raises(UserError, match="repeat visits"):
        read_cohort(folder_of(tmp_path, names))


def test_a_folder_for_each_person_is_asked_about(tmp_path):
    folder = folder_of(tmp_path, "a/lee/first a/lee/later/second a/kim/first")
    with pytest.raises(UserError, match="--participant-from"):
        read_cohort(folder)
    owners = people(read_cohort(folder, participant_from="folder"))
    assert owners == {
        "a/kim/first.txt": "kim",
        "a/lee/first.txt": "lee",
        "second": "lee",
        "zed": "zed",
    }


@given(
    st.lists(
        st.tuples(st.floats(0, 1), st.sampled_from([*',;"\n\r\t\0é/\\', "label", ".txt"])),
        max_size=6,
    )
)
def test_a_damaged_table_gives_samples_or_the_user_error(tmp_path_factory, edits):
    text = as_csv([HEADER, *ROWS])
    for place, inserted in edits:
        text = text[: int(place * len(text))] + inserted + text[int(place * len(text)) :]
    path = write(tmp_path_factory.getbasetemp(), {"damaged.csv": text}) / "damaged.csv"
    with contextlib.suppress(UserError):
        assert all(sample.transcript.words for sample in read_cohort(path).samples)
