import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import command

from speechlens.pipeline.language import is_plainly_not
from speechlens.pipeline.measures.classical import MEASURES, measure_transcripts
from speechlens.pipeline.reading.transcript import read_text
from speechlens.settings import ENGLISH_TAGGER
from speechlens.words import split_words

GERMAN = "Der Junge lässt einen Drachen steigen, und die Frau gießt den Wein in ein Glas ein."


def measured(text):
    row = next(measure_transcripts([read_text(text)], ENGLISH_TAGGER))[0]
    return dict(zip((measure.name for measure in MEASURES), row, strict=True))


def test_there_are_93_measures_in_13_groups_and_the_markers():
    papers = [measure for measure in MEASURES if measure.group != "Clinical markers"]
    assert (len(papers), len({measure.group for measure in papers})) == (93, 13)
    assert len({m.name for m in MEASURES}) == len({m.title for m in MEASURES}) == len(MEASURES)


def test_values_worked_out_on_paper():
    values = measured("The boy has a kite. She does not see the dog.")
    expected = {
        "n_words": 11,
        "n_characters": 33,
        "n_sentences": 2,
        "sentence_length_mean": 5.5,
        "sentence_length_sd": 0.5,
        "type_token_ratio": 10 / 11,
        "said_once": 9 / 11,
        "word_entropy": math.log2(11) - 2 / 11,
        "pos_noun": 3 / 11,
        "negations": 1 / 11,
        "dep_dobj": 2 / 11,
        "dep_root": 2 / 11,
        # the-boy 1, boy-has 1, has 0, a-kite 1, kite-has 2; she 3, does 2, not 1, 0, the 1, dog 2
        "dependency_distance_mean": (5 / 5 + 9 / 6) / 2,
        "adjacent_mean": (3 / 5 + 2 / 6) / 2,
        "light_verbs": 1 / 2,
        "definite_articles": 2 / 3,
        "noun_pronoun_ratio": 3,
        "noun_verb_ratio": 3 / 2,
        "idea_density": 2 / 11,
    }
    assert {name: values[name] for name in expected} == pytest.approx(expected)


def test_fillers_repeats_and_neologisms_are_counted():
    values = measured("The the, um, the boy is, uh, boy is flumbering.")
    assert values["fillers_per_100"] == 20
    assert values["repeats_per_100"] == 30  # "the" twice, "boy is" once
    assert values["out_of_vocabulary"] == 0.1
    assert values["utterance_length"] == 8


def test_the_moving_ratio_does_not_fall_with_length():
    short, long = (measured("One two three four five. " * times) for times in (5, 20))
    assert short["moving_type_token_ratio"] == long["moving_type_token_ratio"] == 0.2


@pytest.mark.parametrize("text", ["Kite", "A boy flies a kite.", "Boy. Kite. Dog. Tree.", "um"])
def test_tiny_samples_give_every_column_with_undefined_values_missing(text):
    values = measured(text)
    assert not np.isinf(list(values.values())).any()
    assert math.isnan(values["noun_pronoun_ratio"])
    assert math.isnan(values["coherence_1"]) == (values["n_sentences"] == 1)


def test_features_writes_a_row_a_sample_and_replaces_no_file(cohort_table, tmp_path, capsys):
    cohort, out = tmp_path / "cohort.csv", tmp_path / "features.csv"
    cohort_table[:3].to_csv(cohort, index=False)
    assert command(capsys, "features", cohort, "--set", "classical", "--out", out)[0] == 0
    table = pd.read_csv(out)
    assert {m.name for m in MEASURES} | {"label", "age", "synthetic"} < set(table)
    assert table["n_words"].tolist() == [len(split_words(t)) for t in cohort_table["text"][:3]]
    assert command(capsys, "features", cohort, "--set", "classical", "--out", cohort)[0] == 2


def test_the_manual_gives_every_definition():
    manual = (Path(__file__).parents[1] / "docs/measures.md").read_text(encoding="utf-8")
    assert all(f"| `{m.name}` | {m.title} | {m.definition} |" in manual for m in MEASURES)


@pytest.mark.parametrize(
    "text",
    [
        GERMAN,
        "Hay un niño con una cometa y la mujer está sirviendo una bebida en la manta.",
        "Il y a un garçon avec un cerf-volant et la femme verse du vin dans un verre.",
        "Er is een jongen met een vlieger en de vrouw schenkt wat wijn in het glas.",
        "男の子が凧をあげています。女の人がワインを注いでいます。",
        "Мальчик запускает змея.",
    ],
)
def test_other_languages_are_plainly_not_english(text):
    assert is_plainly_not("en", split_words(text))


@pytest.mark.parametrize(
    "text",
    [
        "kite sailboat picnic sandcastle blanket pail sandals flagpole pier gull",
        "the flumber is a wibbet and he's garping the tindle with a snork splee droff",
        "uh um er tan tan tan tan tan",
        "la la de de ba ba no si",
    ],
)
def test_disordered_english_is_english(text):
    assert not is_plainly_not("en", split_words(text))
