"""Our measures beside TextDescriptives', for agreement and speed, on three-levels.

TextDescriptives pins an old NumPy, so install it apart and put it on the path:
    pip install --no-deps --target oracle textdescriptives==2.8.4
    PYTHONPATH=oracle python benchmarks/measures.py DIR
"""

import time
from dataclasses import replace

import pandas as pd
import textdescriptives
from common import arguments, show
from spacy.tokens import Doc
from textdescriptives.components.quality import Quality

import speechlens
from speechlens.pipeline.features import classical_table
from speechlens.pipeline.spacy_pipeline import load_pipeline
from speechlens.records import Sample, Transcript, Utterance
from speechlens.settings import ENGLISH_TAGGER
from speechlens.words import is_filler, split_words

THEIR_NAMES = {
    "n_words": "n_tokens",
    "n_characters": "n_characters",
    "n_sentences": "n_sentences",
    "n_types": "n_unique_tokens",
    "type_token_ratio": "proportion_unique_tokens",
    "coherence_1": "first_order_coherence",
    "coherence_2": "second_order_coherence",
    "out_of_vocabulary": "oov_ratio",
    "dependency_distance_mean": "dependency_distance_mean",
    "dependency_distance_sd": "dependency_distance_std",
    "adjacent_mean": "prop_adjacent_dependency_relation_mean",
    "adjacent_sd": "prop_adjacent_dependency_relation_std",
}
for ours, theirs in (
    ("sentence_length", "sentence_length"),
    ("word_length", "token_length"),
    ("syllables", "syllables_per_token"),
):
    THEIR_NAMES |= {f"{ours}_{end}": f"{theirs}_{end}" for end in ("mean", "median")}
    THEIR_NAMES[f"{ours}_sd"] = f"{theirs}_std"
for tag in ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "ADP", "AUX", "CCONJ", "SCONJ", "DET", "PRON"):
    THEIR_NAMES[f"pos_{tag.lower()}"] = f"pos_prop_{tag}"
COMPONENTS = ("descriptive_stats", "dependency_distance", "pos_proportions", "coherence")


def their_table(samples: list[Sample]) -> pd.DataFrame:
    """On the same parse: an utterance at a time."""
    parser = load_pipeline(ENGLISH_TAGGER)
    components = [parser.create_pipe(f"textdescriptives/{name}") for name in COMPONENTS]
    components.append(Quality(parser, "quality", (2, 4), 3, (5, 10), None, force=True))
    lines = ([utterance.text for utterance in s.transcript.utterances] for s in samples)
    docs = [Doc.from_docs(list(parser.pipe(own))) for own in lines]
    for component in components:
        docs = list(map(component, docs))
    return pd.concat(map(textdescriptives.extract_df, docs), ignore_index=True)


def without_differences(sample: Sample) -> Sample:
    """Without what the two count differently: punctuation, split words, fillers and "there"."""
    tokenise = load_pipeline(ENGLISH_TAGGER).tokenizer
    lines = (
        [w for w in split_words(u.text) if len(tokenise(w)) == 1 and w.isalpha()]
        for u in sample.transcript.utterances
    )
    kept = (" ".join(w for w in line if w != "there" and not is_filler(w)) for line in lines)
    return replace(sample, transcript=Transcript(tuple(map(Utterance, filter(None, kept)))))


def side_by_side(samples: list[Sample]) -> tuple[pd.DataFrame, pd.DataFrame]:
    began = time.perf_counter()
    ours = classical_table(samples, ENGLISH_TAGGER)[list(THEIR_NAMES)]
    middle = time.perf_counter()
    theirs = their_table(samples)[list(THEIR_NAMES.values())].set_axis(list(THEIR_NAMES), axis=1)
    print(f"Ours {middle - began:.1f} s, TextDescriptives {time.perf_counter() - middle:.1f} s")
    return ours, theirs.astype(float)


def main() -> None:
    cohort = speechlens.read_cohort(arguments(__doc__).parse_args().learners / "three-levels.csv")
    load_pipeline(ENGLISH_TAGGER)
    ours, theirs = side_by_side(list(cohort.samples))
    table = pd.DataFrame({"r": ours.corrwith(theirs), "ratio": ours.mean() / theirs.mean()})
    ours, theirs = side_by_side(list(map(without_differences, cohort.samples)))
    table["equal without the differences"] = ((ours - theirs).abs() < 1e-5).mean()
    show("Agreement", table)


if __name__ == "__main__":
    main()
