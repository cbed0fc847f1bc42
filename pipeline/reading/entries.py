"""A cohort's rows or files, before they are checked against each other."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from speechlens.errors import listed
from speechlens.pipeline.labels import label_key
from speechlens.records import Sample, Transcript


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Answers to what a cohort can leave open. docs/data.md describes each."""

    speaker: str | None = None
    task: str | None = None
    single_speaker: bool | None = None
    channel: int | str | None = None
    stretches: str | None = None
    id_column: str | None = None
    label_column: str | None = None
    text_column: str | None = None
    sheet: str | None = None
    participant_from: Literal["name", "prefix", "folder"] | None = None
    label_from: Literal["folder", "chat"] | None = None
    needs_labels: bool = True
    within: Path | None = None  # an uploaded table may name no file outside its upload


@dataclass
class Entry:
    """`transcript` is None if it could not be read; the rest is still checked."""

    place: str
    participant_id: str
    label: str
    transcript: Transcript | None
    sample_id: str = ""
    file_stem: str = ""
    train_only: bool = False
    covariates: dict[str, str] = field(default_factory=dict)


@dataclass
class Reading:
    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    synthetic: bool = False

    def samples(self) -> tuple[Sample, ...]:
        """The readable entries as samples. Contradictions between entries join `problems`."""
        label_of = _usual_spelling(entry.label for entry in self.entries)
        id_of = _usual_spelling(entry.participant_id for entry in self.entries)
        people: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            entry.label, entry.participant_id = label_of(entry.label), id_of(entry.participant_id)
            people[entry.participant_id].append(entry)
        for participant, entries in people.items():
            self._check_participant(participant, entries)
            _name_samples(participant, entries)
        self._check_sample_ids()
        return tuple(
            Sample(
                e.sample_id,
                e.participant_id,
                e.label or None,
                e.transcript,
                e.train_only,
                e.covariates,
            )
            for e in self.entries
            if e.transcript
        )

    def _check_participant(self, participant: str, entries: list[Entry]) -> None:
        labelled = [entry for entry in entries if entry.label]
        if len({entry.label for entry in labelled}) > 1:
            self.problems.append(
                f"Participant {participant} has more than one label: "
                f"{listed(f'{entry.label} ({entry.place})' for entry in labelled)}. "
                "If the diagnosis changed, keep the visits of one diagnosis and remove the others, "
                "or leave their label blank. If they are different people, change an id."
            )
        if len({entry.train_only for entry in labelled}) > 1:
            self.problems.append(
                f"Participant {participant} is train-only in some samples and not in others "
                f"({listed(entry.place for entry in labelled)}). Mark all of them, or none."
            )

    def _check_sample_ids(self) -> None:
        places = defaultdict(list)
        for entry in self.entries:
            places[entry.sample_id].append(entry.place)
        self.problems += [
            f"The sample id {sample_id} is used more than once ({listed(used)}). Make each unique."
            for sample_id, used in places.items()
            if len(used) > 1
        ]


def _usual_spelling(names: Iterable[str]) -> Callable[[str], str]:
    """Names that differ only in case or spacing all take the commonest spelling."""
    counts = Counter(" ".join(name.split()) for name in names)
    # Later entries win: the commonest, then the one with least capitals.
    usual = {label_key(name): name for name in sorted(counts, key=lambda n: (counts[n], n))}
    return lambda name: usual[label_key(name)]


def _name_samples(participant: str, entries: list[Entry]) -> None:
    stems = {entry.file_stem for entry in entries}
    stems_will_do = len(stems) == len(entries) and all(participant in stem for stem in stems)
    for number, entry in enumerate(entries, start=1):
        among_several = entry.file_stem if stems_will_do else f"{participant}#{number}"
        entry.sample_id = entry.sample_id or (participant if len(entries) == 1 else among_several)
