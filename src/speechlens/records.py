"""The records that pass between reading, models and the pipeline."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property

from speechlens.seeds import digest
from speechlens.words import split_words


@dataclass(frozen=True)
class Utterance:
    """One sentence or line as written, tidied and without notes. Times are in seconds."""

    text: str = field(repr=False)
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True)
class Transcript:
    """What one participant said. `pauses` and `unintelligible` count the transcriber's marks."""

    utterances: tuple[Utterance, ...]
    format: str = "text"
    speaker: str | None = None
    task: str | None = None
    pauses: int = 0
    unintelligible: int = 0

    @cached_property
    def text(self) -> str:
        return "\n".join(utterance.text for utterance in self.utterances)

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(split_words(self.text))


@dataclass(frozen=True)
class Sample:
    sample_id: str
    participant_id: str
    label: str | None
    transcript: Transcript
    train_only: bool = False
    covariates: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Cohort:
    """The user's data. `warnings` are those that arose in reading it."""

    samples: tuple[Sample, ...]
    warnings: tuple[str, ...] = ()
    synthetic: bool = False

    @property
    def labelled(self) -> tuple[Sample, ...]:
        return tuple(sample for sample in self.samples if sample.label is not None)

    @property
    def labels(self) -> list[str]:
        return sorted({sample.label for sample in self.samples if sample.label is not None})

    def fingerprint(self) -> str:
        return digest([asdict(sample) for sample in self.samples], self.synthetic)


@dataclass(frozen=True)
class Measure:
    """A column's name, its plain name, its group, and its definition in one line."""

    name: str
    title: str
    group: str
    definition: str
