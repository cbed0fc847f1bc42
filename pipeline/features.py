"""Measures as tables: in a run, and for R or SPSS."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from speechlens.errors import UserError, listed
from speechlens.pipeline.audio.cohort import hear_cohort, without_unneeded_audio
from speechlens.pipeline.checks import foreign_samples, unfit_inputs
from speechlens.pipeline.measures import acoustic
from speechlens.pipeline.measures.classical import MEASURES, measure_transcripts
from speechlens.pipeline.parsing import parse_transcripts
from speechlens.pipeline.spacy_pipeline import check_tagger
from speechlens.records import Cohort, Measure, Sample
from speechlens.settings import LISTENERS


def classical_table(samples: Sequence[Sample], tagger: str) -> pd.DataFrame:
    rows = np.concatenate(list(measure_transcripts((s.transcript for s in samples), tagger)))
    table = pd.DataFrame(rows, columns=[measure.name for measure in MEASURES])
    return pd.concat([pd.Series([s.sample_id for s in samples], name="sample_id"), table], axis=1)


def acoustic_table(samples: Sequence[Sample], tagger: str) -> pd.DataFrame:
    """Each recording's summary."""
    rows = np.concatenate(list(acoustic.sample_rows((s.transcript for s in samples), tagger)))
    table = pd.DataFrame(rows, columns=[measure.name for measure in acoustic.SAMPLE_MEASURES])
    return table.assign(sample_id=[sample.sample_id for sample in samples])


def vowels_table(samples: Sequence[Sample], tagger: str) -> pd.DataFrame:
    vowels = [
        (sample.sample_id, vowel.label, vowel.start, vowel.end)
        for sample in samples
        for vowel in acoustic.hearing_of(sample.transcript).vowels
    ]
    rows = np.concatenate(list(acoustic.vowel_rows((s.transcript for s in samples), tagger)))
    table = pd.DataFrame(vowels, columns=["sample_id", "vowel", "start", "end"])
    return table.join(pd.DataFrame(rows, columns=[m.name for m in acoustic.VOWEL_MEASURES]))


def unmeasured_table(vowels: pd.DataFrame) -> pd.DataFrame:
    """For each sample, its vowels and how many of them lack each measure."""
    lacking = vowels[[measure.name for measure in acoustic.SOUND_MEASURES]].isna()
    groups = lacking.groupby(vowels["sample_id"])
    return groups.size().to_frame("vowels").join(groups.sum()).reset_index()


def measure_tables(
    samples: Sequence[Sample], tagger: str, with_sound: bool
) -> dict[str, pd.DataFrame]:
    """What a run stores of every sample, whichever models it has."""
    table, measures = classical_table(samples, tagger), list(MEASURES)
    tables = {"trees": trees_table(samples, tagger)}
    if with_sound:
        extra = [measure for measure in acoustic.SAMPLE_MEASURES if measure.name not in table]
        sounds = acoustic_table(samples, tagger)[["sample_id", *(m.name for m in extra)]]
        table, measures = table.merge(sounds), extra + measures
        vowels = vowels_table(samples, tagger)
        tables |= {"vowels": vowels, "unmeasured": unmeasured_table(vowels)}
    return tables | {"measures": table, "definitions": definitions_table(measures)}


def definitions_table(measures: Iterable[Measure]) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, measures))


def trees_table(samples: Sequence[Sample], tagger: str) -> pd.DataFrame:
    """Sentences and positions count from 1. A root is its own head."""
    parses = parse_transcripts((sample.transcript for sample in samples), tagger)
    rows = [
        (sample.sample_id, number, position, token.text, token.pos, token.relation, token.head + 1)
        for sample, parse in zip(samples, parses, strict=True)
        for number, sentence in enumerate(parse.sentences, start=1)
        for position, token in enumerate(sentence, start=1)
    ]
    columns = ["sample_id", "sentence", "position", "token", "pos", "relation", "head"]
    return pd.DataFrame(rows, columns=columns)


def features_table(cohort: Cohort, feature_set: str, tagger: str) -> pd.DataFrame:
    """A feature set beside each sample's participant, label and covariates."""
    if problems := list(unfit_inputs(cohort.samples, [feature_set])):
        raise UserError("\n".join(problems))
    check_tagger(tagger, "en")
    is_acoustic = feature_set in LISTENERS
    samples = hear_cohort(cohort if is_acoustic else without_unneeded_audio(cohort)).samples
    if foreign := foreign_samples(samples, "en"):
        raise UserError(f"The measures are for English, and these are not: {listed(foreign)}.")
    measures = (vowels_table if is_acoustic else classical_table)(samples, tagger)
    about = pd.DataFrame(
        {"sample_id": s.sample_id, "participant_id": s.participant_id, "label": s.label}
        | {"machine_transcript": s.transcript.machine_made}
        | dict(s.covariates)
        for s in samples
    )
    table = about.merge(measures, on="sample_id", suffixes=("_covariate", ""))
    return table.assign(synthetic=True) if cohort.synthetic else table
