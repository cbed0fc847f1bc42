"""Analysing all of a cohort's recordings, a process to a core."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from joblib import Parallel, cpu_count, delayed

from speechlens.errors import UserError
from speechlens.models.base import Saved
from speechlens.pipeline.audio.hearing import analyse, read_hearing, to_bytes, with_hearing
from speechlens.progress import progress_bar
from speechlens.records import Cohort, Recording, Sample
from speechlens.store import RunFolder, write_whole

# Starting a process takes about as long as analysing this much audio.
_BYTES_A_PROCESS = 20 * 2**20
_MOST_PROCESSES = 4


def _recordings(cohort: Cohort) -> Iterator[tuple[Sample, Recording]]:
    return ((s, s.transcript.recording) for s in cohort.samples if s.transcript.recording)


def _with_transcripts(cohort: Cohort, change: Callable[[Sample, Recording], Sample]) -> Cohort:
    changed = {s.sample_id: change(s, recording) for s, recording in _recordings(cohort)}
    return replace(cohort, samples=tuple(changed.get(s.sample_id, s) for s in cohort.samples))


def without_unneeded_audio(cohort: Cohort) -> Cohort:
    """A study of text alone keeps a recording only to transcribe it."""

    def drop(sample: Sample, _: Recording) -> Sample:
        bare = replace(sample.transcript, recording=None)
        return replace(sample, transcript=bare) if bare.words else sample

    return _with_transcripts(cohort, drop)


def undecodable(cohort: Cohort) -> Iterator[str]:
    for sample, recording in _recordings(cohort):
        from speechlens.pipeline.audio.sound import decode

        try:
            decode(recording)
        except UserError as error:
            yield f"{sample.sample_id}: {error}"


def hear_cohort(cohort: Cohort, folder: RunFolder | None = None) -> Cohort:
    """Each analysis is stored in `folder`, under its inputs' hash, and not done twice."""
    if folder is None:
        with tempfile.TemporaryDirectory() as scratch:
            return hear_cohort(cohort, RunFolder(scratch))
    todo = [
        (s, r) for s, r in _recordings(cohort) if not Saved.is_whole(folder.recording_path(r.key))
    ]
    size = sum(r.source.stat().st_size for _, r in todo if isinstance(r.source, Path))
    processes = max(1, min(size // _BYTES_A_PROCESS, cpu_count(), _MOST_PROCESSES))
    results = Parallel(processes, return_as="generator")(delayed(analyse)(r) for _, r in todo)
    problems = []
    with progress_bar("Analysing recordings", len(todo), "recording") as bar:
        for (sample, recording), result in zip(todo, results, strict=True):
            if isinstance(result, UserError):
                problems.append(f"{sample.sample_id}: {result}")
            else:
                write_whole(folder.recording_path(recording.key), to_bytes(result))
            bar.update()
    if problems:
        raise UserError("\n".join(problems))

    def attach(sample: Sample, recording: Recording) -> Sample:
        hearing = replace(read_hearing(folder.recording_path(recording.key)), playable=b"")
        return replace(sample, transcript=with_hearing(sample.transcript, hearing))

    return _with_transcripts(cohort, attach)
