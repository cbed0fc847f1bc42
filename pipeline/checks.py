"""What would spoil a study, found before anything is trained."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from speechlens.errors import listed
from speechlens.pipeline.confounds import confounds
from speechlens.pipeline.labels import is_blank
from speechlens.pipeline.language import is_plainly_not
from speechlens.pipeline.reading.cohort import survey_cohort
from speechlens.pipeline.reading.visits import look_like_visits
from speechlens.records import Cohort, Sample
from speechlens.settings import LISTENERS
from speechlens.words import language_code

_FEWEST_PARTICIPANTS = 3
_SMALL_GROUP = 10
_SHORT_SAMPLE = 20
# Two people can give the same few words, but not this many.
_UNMISTAKABLE_COPY = 30


@dataclass(frozen=True)
class Findings:
    """`obstacles` stop a run. `warnings` are stored with it."""

    obstacles: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class Review(Findings):
    """`problems` are samples that could not be read at all."""

    cohort: Cohort
    problems: list[str]

    def overview(self) -> Iterator[str]:
        cohort = self.cohort
        yield f"Read {len(cohort.samples)} {'synthetic ' * cohort.synthetic}samples."
        people = Counter({s.participant_id: s.label for s in cohort.labelled}.values())
        for label in cohort.labels:
            sizes = [len(s.transcript.words) for s in cohort.samples if s.label == label]
            lengths = f", {min(sizes)} to {max(sizes)} words" if any(sizes) else ""
            yield f"  {label}: {people[label]} participants, {len(sizes)} samples{lengths}"


def review(source: Path, language: str, **options: Any) -> Review:
    cohort, problems = survey_cohort(source, **options)
    if any(sample.transcript.recording for sample in cohort.samples):
        from speechlens.pipeline.audio.cohort import undecodable

        problems += undecodable(cohort)
    findings = check_cohort(cohort, language_code(language))
    return Review(findings.obstacles, findings.warnings, cohort, problems)


def check_cohort(cohort: Cohort, language: str = "en") -> Findings:
    findings = check_samples(cohort)
    if foreign := foreign_samples(cohort.samples, language):
        findings.obstacles.append(
            f"These samples are not in {'English' if language == 'en' else repr(language)}: "
            f"{listed(foreign)}. Remove them, or give --language and an --encoder that knows it."
        )
    _check_group_sizes(cohort, findings)
    findings.warnings.extend(confounds(cohort.labelled))
    return findings


def unfit_inputs(samples: Sequence[Sample], models: Iterable[str]) -> Iterator[str]:
    """Samples that lack what these models read."""
    if not LISTENERS.isdisjoint(models) and (
        silent := [s.sample_id for s in samples if not s.transcript.recording]
    ):
        yield f"The acoustic model needs recordings, and these have none: {listed(silent)}."
    if LISTENERS.issuperset(models):
        return
    machine = [s.sample_id for s in samples if s.transcript.is_by_machine]
    if 0 < len(machine) < len(samples):
        yield (
            "A text model would learn who transcribed each sample. Give a corrected transcript for "
            f"{listed(machine)}; `speechlens align` writes a draft."
        )
    if bare := [s.sample_id for s in samples if not (s.transcript.words or machine)]:
        yield f"A text model needs words, and these have only phones: {listed(bare)}."


def foreign_samples(samples: Iterable[Sample], language: str) -> list[str]:
    return [s.sample_id for s in samples if is_plainly_not(language, s.transcript.words)]


def check_samples(cohort: Cohort) -> Findings:
    """The checks that also matter for a cohort that is only scored."""
    findings = Findings([], [*cohort.warnings, *_doubtful_samples(cohort)])
    _check_copies(cohort, findings)
    return findings


def _check_group_sizes(cohort: Cohort, findings: Findings) -> None:
    if len(cohort.labels) < 2:
        findings.obstacles.append(
            f"A study needs two or more labels, and this cohort has {len(cohort.labels)}. "
            "Fill in the label column, or put each label's files in a subfolder."
        )
    scored = {s.participant_id: s.label for s in cohort.labelled if not s.train_only}
    sizes = Counter(scored.values())
    for label in cohort.labels:
        group = f"The group '{label}' has {sizes[label]} participants to score"
        if sizes[label] < _FEWEST_PARTICIPANTS:
            findings.obstacles.append(
                f"{group}, too small to train on: the least is {_FEWEST_PARTICIPANTS}. "
                "Add participants, or leave the group out with --labels."
            )
        elif sizes[label] < _SMALL_GROUP:
            findings.warnings.append(f"{group}. With so small a group, results are very uncertain.")
        if is_blank(label):
            findings.warnings.append(
                f"'{label}' is taken as a label. If it means unknown, blank it."
            )


def _check_copies(cohort: Cohort, findings: Findings) -> None:
    by_words = defaultdict(list)
    for sample in cohort.labelled:
        # One recording can hold two participants.
        own, sound = sample.transcript, sample.transcript.recording
        by_words[own.identity, sound and (sound.channel, sound.stretches, own.speaker)].append(
            sample
        )
    for copies in by_words.values():
        if len(copies) > 1:
            first, names = copies[0].transcript, listed(s.sample_id for s in copies)
            message = f"Duplicate texts: {names} have the same words."
            message = f"Duplicate recordings: {names}." if first.recording else message
            is_sure = first.recording or len(first.words) >= _UNMISTAKABLE_COPY
            if is_sure and len({s.participant_id for s in copies}) > 1:
                findings.obstacles.append(
                    f"{message} A model would be tested on what it was trained on. "
                    "Remove the copies, or give them one participant id."
                )
            else:
                findings.warnings.append(message)


def _doubtful_samples(cohort: Cohort) -> Iterator[str]:
    if machine := [s.sample_id for s in cohort.samples if s.transcript.is_by_machine]:
        yield (
            f"Machine transcripts, which miss words and fillers: {listed(machine)}. "
            "`speechlens align` writes one out for correcting."
        )
    sizes = {sample.sample_id: len(sample.transcript.words) for sample in cohort.samples}
    if short := [name for name, size in sizes.items() if 0 < size < _SHORT_SAMPLE]:
        yield f"Very short samples, under {_SHORT_SAMPLE} words: {listed(short, 30)}."
    if blank := [sample.sample_id for sample in cohort.samples if sample.label is None]:
        yield f"Samples with no label are not trained on, only predicted: {listed(blank, 30)}."
    if bracketed := [s.sample_id for s in cohort.samples if "(" in s.transcript.text]:
        yield (
            f"Text in round brackets is read as speech in {listed(bracketed)}. "
            "If it is a note, put it in square brackets."
        )
    if alike := look_like_visits([(str(s.label), s.participant_id) for s in cohort.labelled]):
        yield (
            f"Some participant ids look like repeat visits: {listed(alike)}. Each id is taken as "
            "one person, so give a person's visits the same id, or results will be too good."
        )
    tasks = [s.transcript.task.casefold() for s in cohort.samples if s.transcript.task]
    if len(set(tasks)) > 1:
        yield f"The samples come from different tasks: {listed(tasks)}."
