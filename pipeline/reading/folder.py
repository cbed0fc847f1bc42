"""A cohort given as a folder: a subfolder for each label, or CHAT files that name their group."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from speechlens.errors import UserError, listed
from speechlens.pipeline.labels import label_key
from speechlens.pipeline.reading.entries import Entry, Reading, ReadOptions
from speechlens.pipeline.reading.files import AUDIO_SUFFIXES, MAX_SAMPLES
from speechlens.pipeline.reading.recording import is_audio, parse_companion, read_recording
from speechlens.pipeline.reading.transcript import TRANSCRIPT_SUFFIXES, parse_file
from speechlens.pipeline.reading.visits import participants_of

_SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "__macosx", "icon\r", "$recycle.bin", "@eadir"}


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~")) or name.endswith("~") or name.lower() in _SYSTEM_NAMES


def _files(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename}: It cannot be opened ({error.strerror}).")

    visited = set()
    for parent, subfolders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not _is_clutter(name))
        relative = Path(parent).relative_to(folder)
        yield from (relative / name for name in sorted(names) if not _is_clutter(name))


def read_folder(folder: Path, options: ReadOptions) -> Reading:
    reading = Reading()
    companions = _with_companions(_sample_paths(folder, reading))
    paths = list(companions)
    try:
        participants = participants_of(paths, options.participant_from)
    except UserError as error:
        reading.problems.append(str(error))
        participants = [path.as_posix() for path in paths]
    stems = Counter(path.stem for path in paths)
    groups = []
    for path, participant in zip(paths, participants, strict=True):
        sample_id = path.stem if stems[path.stem] == 1 else path.as_posix()
        entry = Entry(path.as_posix(), participant, "", None, sample_id)
        try:
            if is_audio(path):
                written = [parse_companion(folder / item) for item in companions[path]]
                entry.transcript = read_recording(folder / path, written, options)
            else:
                written = [parse_file(folder / path)]
                entry.transcript = written[0].transcript(options.speaker, options.task)
            for conversation in written:
                entry.covariates |= conversation.details.get(entry.transcript.speaker or "", {})
        except UserError as error:
            reading.problems.append(f"{entry.place}: {error}")
        groups.append(entry.covariates.pop("group", ""))
        reading.entries.append(entry)
    subfolders = [path.parts[0] if len(path.parts) > 1 else "" for path in paths]
    for entry, label in zip(
        reading.entries, _labels(subfolders, groups, options, reading), strict=True
    ):
        entry.label = label
    return reading


def _with_companions(paths: list[Path]) -> dict[Path, list[Path]]:
    """Each sample's file. A recording takes the transcripts of its name as companions."""
    recorded = {path.with_suffix("") for path in paths if is_audio(path)}
    beside = defaultdict(list)
    for path in paths:
        if not is_audio(path):
            beside[path.with_suffix("")].append(path)
    return {
        path: beside[path.with_suffix("")]
        for path in paths
        if is_audio(path) or path.with_suffix("") not in recorded
    }


def _sample_paths(folder: Path, reading: Reading) -> list[Path]:
    skipped = []

    def transcripts() -> Iterator[Path]:
        for path in _files(folder):
            is_readme = path.stem.lower().lstrip("0") in {"readme", "license", "licence"}
            if path.suffix.lower() in TRANSCRIPT_SUFFIXES | AUDIO_SUFFIXES and not is_readme:
                yield path
            else:
                skipped.append(path.as_posix())

    paths = list(islice(transcripts(), MAX_SAMPLES + 1))
    if len(paths) > MAX_SAMPLES:
        raise UserError(f"{folder}: It has over {MAX_SAMPLES:,} files, the limit for a cohort.")
    if not paths:
        kinds = ", ".join(sorted(TRANSCRIPT_SUFFIXES))
        raise UserError(
            f"{folder}: It holds no recordings and no transcripts ({kinds}). "
            "For a table, name its file."
        )
    if skipped:
        reading.warnings.append(f"These files are not read as transcripts: {listed(skipped)}.")
    return paths


def _labels(
    subfolders: list[str], groups: list[str], options: ReadOptions, reading: Reading
) -> list[str]:
    if options.label_from:
        return groups if options.label_from == "chat" else subfolders
    pairs = {
        (folder, label_key(group))
        for folder, group in zip(subfolders, groups, strict=True)
        if group
    }
    n_groups = len({group for _, group in pairs})
    if pairs and len(set(subfolders)) == 1:
        return groups
    agree = len(pairs) == n_groups == len({folder for folder, _ in pairs})
    if n_groups > 1 and not agree:
        reading.problems.append(
            f"The subfolders ({listed(filter(None, subfolders))}) and the groups in @ID "
            f"({listed(filter(None, groups))}) divide the files differently. "
            "Choose with --label-from folder or --label-from chat."
        )
    return subfolders
