"""Measures as tables: in a run, and for R or SPSS."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from speechlens.errors import UserError, listed
from speechlens.pipeline.checks import foreign_samples
from speechlens.pipeline.measures.classical import MEASURES, measure_transcripts
from speechlens.pipeline.parsing import parse_transcripts
from speechlens.records import Cohort, Measure, Sample


def classical_table(samples: Sequence[Sample], tagger: str) -> pd.DataFrame:
    rows = np.concatenate(list(measure_transcripts((s.transcript for s in samples), tagger)))
    table = pd.DataFrame(rows, columns=[measure.name for measure in MEASURES])
    return pd.concat([pd.Series([s.sample_id for s in samples], name="sample_id"), table], axis=1)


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
    samples = cohort.samples
    if foreign := foreign_samples(samples, "en"):
        raise UserError(f"The measures are for English, and these are not: {listed(foreign)}.")
    measures = {"classical": classical_table}[feature_set](samples, tagger)
    about = pd.DataFrame(
        {"sample_id": s.sample_id, "participant_id": s.participant_id, "label": s.label}
        | dict(s.covariates)
        for s in samples
    )
    table = about.merge(measures, on="sample_id", suffixes=("_covariate", ""))
    return table.assign(synthetic=True) if cohort.synthetic else table
