"""The cohort as a run stores it, and back again."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import pandas as pd

from speechlens.records import Sample, Transcript, Utterance
from speechlens.settings import FEWEST_TO_SHARE


def cohort_tables(samples: Sequence[Sample]) -> dict[str, pd.DataFrame]:
    described = [
        {
            "sample_id": sample.sample_id,
            "participant_id": sample.participant_id,
            "label": sample.label,
            "train_only": sample.train_only,
            "n_words": len(sample.transcript.words),
            "format": sample.transcript.format,
            "speaker": sample.transcript.speaker,
            "task": sample.transcript.task,
            "pauses": sample.transcript.pauses,
            "unintelligible": sample.transcript.unintelligible,
            "text": sample.transcript.text,
            "machine_made": sample.transcript.machine_made,
            "identity": sample.transcript.identity,
            "recording": sample.transcript.recording and sample.transcript.recording.key,
        }
        for sample in samples
    ]
    covariates = [(s.sample_id, *entry) for s in samples for entry in s.covariates.items()]
    return {
        "samples": pd.DataFrame(described).astype(
            dict.fromkeys(["label", "speaker", "task", "recording"], str)
        ),
        "groups": _groups(samples),
        "covariates": pd.DataFrame(covariates, columns=["sample_id", "name", "value"], dtype=str),
    }


def _groups(samples: Sequence[Sample]) -> pd.DataFrame:
    rows = [(s.label, s.participant_id, s.train_only) for s in samples if s.label is not None]
    people = pd.DataFrame(rows, columns=["label", "participants", "train_only"]).drop_duplicates()
    return people.groupby("label", as_index=False).agg(
        {"participants": "size", "train_only": "sum"}
    )


def shared_task(samples: Sequence[Sample]) -> str | None:
    people = Counter(task for task, _ in {(s.transcript.task, s.participant_id) for s in samples})
    return (
        ", ".join(sorted(task for task, n in people.items() if task and n >= FEWEST_TO_SHARE))
        or None
    )


def words_table(samples: Sequence[Sample], tags: Sequence[list[str]]) -> pd.DataFrame:
    """Every word in the order spoken, with its tag."""
    return pd.DataFrame(
        {
            "sample_id": [s.sample_id for s in samples for _ in s.transcript.words],
            "word": list(chain.from_iterable(s.transcript.words for s in samples)),
            "pos": list(chain.from_iterable(tags)),
        }
    )


def labelled_samples(table: pd.DataFrame) -> list[Sample]:
    """The samples that a run trained on, from its `samples` table."""
    return [
        Sample(
            row.sample_id,
            row.participant_id,
            row.label,
            Transcript(tuple(map(Utterance, row.text.split("\n"))), machine_made=row.machine_made),
            row.train_only,
        )
        for row in table.dropna(subset="label").itertuples()
    ]
