import json
import re

import numpy as np
import pytest
from helpers import command

from speechlens import UserError, read_cohort, run
from speechlens.pipeline.checks import check_cohort
from speechlens.pipeline.synthetic import picnic_cohort

SOUND = picnic_cohort(seed=0, n_positive=15, n_negative=15, markers={})
POSITIVE = SOUND["label"] == "positive"


def in_positives(change):
    return SOUND.assign(text=SOUND["text"].mask(POSITIVE, SOUND["text"].map(change)))


def test_a_sound_cohort_raises_nothing():
    findings = check_cohort(read_cohort(SOUND))
    assert findings.obstacles == findings.warnings == []


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        (in_positives(lambda text: f"{text} {text}"), "Length in words differs"),
        (SOUND.assign(age=SOUND["age"] + 20 * POSITIVE), "covariate 'age'"),
        (
            SOUND.assign(age=(SOUND["age"] + 20.5 * POSITIVE).astype(str).str.replace(".", ",")),
            "covariate 'age'",
        ),
        (SOUND.assign(site=np.where(POSITIVE, "north", "south")), "covariate 'site'"),
        (SOUND.assign(task=np.where(POSITIVE, "picnic", "story")), "The task differs"),
        (
            in_positives(lambda text: f"Amyloid positive. {text}"),
            "'positive' is written in the text",
        ),
        (in_positives(str.lower), "capital letters"),
        (in_positives(lambda text: text.replace(".", "")), "sentence punctuation"),
        (
            in_positives(
                lambda text: (
                    text.replace("uh,", "").replace("Uh,", "").replace("um,", "").replace("Um,", "")
                )
            ),
            "fillers",
        ),
        (in_positives(lambda text: f"{text} [pause]"), "marked pauses"),
        (SOUND.assign(text=["A boy.", *SOUND["text"][1:]]), "Very short.*synthetic-001"),
        (SOUND.assign(label=["", *SOUND["label"][1:]]), "no label.*synthetic-001"),
        (SOUND.assign(label=["NA"] * 3 + [*SOUND["label"][3:]]), "'NA' is taken as a label"),
        (in_positives(lambda text: f"{text} (she is tired)"), "round brackets"),
        (SOUND[:14], "so small a group"),
        (
            SOUND.assign(participant_id=[f"{n // 3:03}-{n % 3}" for n in range(30)]),
            "look like repeat visits",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_would_spoil_a_study_is_named(table, warning):
    assert any(re.search(warning, found) for found in check_cohort(read_cohort(table)).warnings)


def test_a_label_that_everyone_says_is_not_a_leak():
    table = SOUND.assign(label=SOUND["label"].replace({"positive": "the", "negative": "A"}))
    assert check_cohort(read_cohort(table)).warnings == []


@pytest.mark.parametrize(
    ("table", "obstacle"),
    [
        (SOUND.groupby("label").head(2), "too small to train on"),
        (SOUND[POSITIVE], "two or more labels"),
        (SOUND.assign(train_only=POSITIVE), "'positive' has 0 participants to score"),
        (SOUND.assign(text=[SOUND["text"][1].upper(), *SOUND["text"][1:]]), "Duplicate texts"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_obstacle_warns_in_check_and_stops_a_run(table, obstacle, capsys, tmp_path):
    table.to_csv(tmp_path / "cohort.csv", index=False)
    code, out, _ = command(capsys, "check", tmp_path / "cohort.csv", "--json")
    assert code == 0 and any(obstacle in warning for warning in json.loads(out)["warnings"])
    assert len(json.loads(out)["samples"]) == len(table)
    with pytest.raises(UserError, match=obstacle):
        run(table, tmp_path / "run")
