"""The records that pass between reading, models and the pipeline."""

import hashlib
from collections.abc import Container, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from speechlens.seeds import digest
from speechlens.words import has_words, split_words, without_words

WAVEFORM_STEP = 0.02


@dataclass(frozen=True)
class Utterance:
    """One sentence or line as written, tidied and without notes. Times are in seconds."""

    text: str = field(repr=False)
    start: float | None = None
    end: float | None = None


class Span(NamedTuple):
    """A word or phone, from and to a time in seconds."""

    start: float
    end: float
    label: str


@dataclass(frozen=True, repr=False)
class Alignment:
    """The participant's words and phones, and the words of anyone else."""

    words: tuple[Span, ...]
    phones: tuple[Span, ...]
    others: tuple[Span, ...] = ()


@dataclass(frozen=True, repr=False, eq=False)
class Hearing:
    """A recording, analysed. The arrays are NumPy's."""

    alignment: Alignment
    vowels: tuple[Span, ...]
    measures: Mapping[str, Any]  # a value for each vowel
    pitch: Any  # (voiced frames, 2): seconds and Hz
    waveform: Any  # the peak in each WAVEFORM_STEP
    playable: bytes  # an MP3 of what was analysed

    @property
    def duration(self) -> float:
        return len(self.waveform) * WAVEFORM_STEP


@lru_cache(maxsize=4096)
def _file_hash(path: Path, changed_at: int, size: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True, repr=False, eq=False)
class Recording:
    """Audio, with what the user said of it.

    `script` is everyone's words in order, each with whether it is the participant's.
    """

    source: Path | bytes
    channel: int | None = None
    stretches: tuple[tuple[float, float], ...] = ()
    script: tuple[tuple[str, bool], ...] = ()
    alignment: Alignment | None = None
    hearing: Hearing | None = None

    @cached_property
    def audio_hash(self) -> str:
        if isinstance(self.source, bytes):
            return hashlib.sha256(self.source).hexdigest()
        status = self.source.stat()
        return _file_hash(self.source, status.st_ctime_ns, status.st_size)

    @cached_property
    def key(self) -> str:
        """A hash of all that its analysis depends on."""
        chosen = self.channel, self.stretches, self.script, self.alignment and vars(self.alignment)
        return digest(self.audio_hash, *chosen)[:32]


@dataclass(frozen=True)
class Transcript:
    """What one participant said. `pauses` and `unintelligible` count the transcriber's marks."""

    utterances: tuple[Utterance, ...]
    format: str = "text"
    speaker: str | None = None
    task: str | None = None
    pauses: int = 0
    unintelligible: int = 0
    machine_made: bool = False
    recording: Recording | None = field(default=None, compare=False)

    @cached_property
    def text(self) -> str:
        return "\n".join(utterance.text for utterance in self.utterances)

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(split_words(self.text))

    def without(self, words: Container[str]) -> "Transcript":
        """Every use of these words deleted, and so no longer a match for its recording."""
        lines = (without_words(utterance.text, words) for utterance in self.utterances)
        return replace(
            self, utterances=tuple(map(Utterance, filter(has_words, lines))), recording=None
        )

    @property
    def is_by_machine(self) -> bool:
        """Whether its words are a recogniser's, or will be once its recording is analysed."""
        recording = self.recording
        return self.machine_made or bool(
            recording and not (recording.script or recording.alignment)
        )

    @property
    def identity(self) -> str:
        """The same for two copies of one sample. Two people may be recorded reading one text."""
        return self.recording.audio_hash if self.recording else digest(*self.words)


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
        def plain(fields: list[tuple[str, Any]]) -> dict[str, Any]:
            return {name: value for name, value in fields if name != "recording"}

        recordings = [s.transcript.recording and s.transcript.recording.key for s in self.samples]
        samples = [asdict(sample, dict_factory=plain) for sample in self.samples]
        return digest(samples, recordings, self.synthetic)


@dataclass(frozen=True)
class Measure:
    """A column's name, its plain name, its group, and its definition in one line."""

    name: str
    title: str
    group: str
    definition: str
