"""A cohort given as a table: a row for each sample."""

import os
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from speechlens.errors import UserError, listed
from speechlens.pipeline.labels import is_blank
from speechlens.pipeline.reading.entries import Entry, Reading, ReadOptions
from speechlens.pipeline.reading.files import AUDIO_SUFFIXES
from speechlens.pipeline.reading.grid import Grid, HeaderScore, Row, grid_of, read_grid
from speechlens.pipeline.reading.recording import is_audio, parse_companion, read_recording
from speechlens.pipeline.reading.transcript import (
    TRANSCRIPT_SUFFIXES,
    parse_text,
    read_text,
    read_transcript,
)
from speechlens.records import Transcript

if TYPE_CHECKING:
    import pandas as pd

# Each column's usual headers, without case, spaces or punctuation. Its own name outranks the rest.
_USUAL_HEADERS = {
    "participant_id": "participant subject subjectid subj patient patientid id pid speakerid "
    "participantnumber participantno subjectnumber subjectno studyid recordid "
    "participantcode subjectcode patientcode patientnumber patientno personid ptid rid",
    "label": "diagnosis dx group class condition category amyloidstatus",
    "text": "transcript transcription speech narrative",
    "file": "filename filepath path transcriptfile transcriptpath",
    "sample_id": "",
    "train_only": "trainingonly",
    "speaker": "",
    "task": "",
    "synthetic": "",
    "audio": "audiofile audiopath recording recordingfile wav wavfile sound soundfile",
    "alignment": "textgrid",
    "single_speaker": "",
    "channel": "",
    "stretches": "",
}
_OPTION_FOR = {"participant_id": "--id-column", "label": "--label-column", "text": "--text-column"}
_NO_VALUE = {"NA", "N/A", "#N/A", "NAN", "NULL", "#REF!", "#VALUE!", "#NAME?"}
_LONGEST_PATH = 250
_YES = {"yes", "y", "true", "t", "1", "1.0", "x"}
_NO = {"no", "n", "false", "f", "0", "0.0", ""}


def _key(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())


def _candidates(header: Row, options: ReadOptions) -> dict[str, list[int]]:
    """For each of our columns, the positions that could be it."""
    keys = list(map(_key, header))
    named = {
        "participant_id": options.id_column,
        "label": options.label_column,
        "text": options.text_column,
    }
    taken = {_key(name) for name in named.values() if name}
    found = {}
    for column, usual in _USUAL_HEADERS.items():
        chosen = named.get(column)
        tiers = [{_key(chosen)}] if chosen else [{_key(column)} - taken, set(usual.split()) - taken]
        matches = ([i for i, key in enumerate(keys) if key in tier] for tier in tiers)
        found[column] = next(filter(None, matches), [])
    return found


def _scorer(options: ReadOptions) -> HeaderScore:
    return lambda row: sum(map(bool, _candidates(row, options).values()))


def _find_columns(header: Row, options: ReadOptions) -> dict[str, int]:
    found = _candidates(header, options)
    problems = []
    for column, positions in found.items():
        if len(positions) > 1:
            fix = f"Name one with {_OPTION_FOR[column]}" if column in _OPTION_FOR else "Rename one"
            names = ", ".join(header[position] for position in positions)
            problems.append(f"Several columns could be the {column}: {names}. {fix}.")
    needed = ["participant_id", "label"] if options.needs_labels else []
    needed += ["text"] if options.text_column or not (found["file"] or found["audio"]) else []
    problems += [
        f"It has no '{column}' column. Add one, or name yours with {_OPTION_FOR[column]}."
        for column in needed
        if not found[column]
    ]
    # Without a header this row is a sample's, and no message repeats speech.
    if problems and any(found.values()) and all(len(name.split()) <= 3 for name in header):
        problems.append(f"Its columns are: {listed(filter(None, header), 30)}.")
    if problems:
        raise UserError(" ".join(problems))
    return {column: positions[0] for column, positions in found.items() if positions}


def read_table(path: Path, options: ReadOptions) -> Reading:
    try:
        grid = read_grid(path, _scorer(options), options.sheet)
        return _read_rows(grid, path.parent, f"{path.name} ", options)
    except UserError as error:
        raise error.at(str(path)) from None


def read_frame(frame: "pd.DataFrame", options: ReadOptions) -> Reading:
    # A column of whole numbers with a gap in it is stored as floats.
    cells = frame.convert_dtypes().astype(str).fillna("").to_numpy().tolist()
    grid = grid_of([list(map(str, frame.columns)), *cells], _scorer(options))
    return _read_rows(grid, Path(), "", options)


def _read_rows(grid: Grid, folder: Path, source: str, options: ReadOptions) -> Reading:
    columns = _find_columns(grid.header, options)
    # A column headed "recording" may hold a date or a place, and is then a covariate.
    cells_of_audio = (
        row[at] for _, row in grid.rows if (at := columns.get("audio", len(row))) < len(row)
    )
    if columns.keys() & {"text", "file"} and not any(map(_is_path, cells_of_audio)):
        columns.pop("audio", None)
    others = {i: name for i, name in enumerate(grid.header) if name and i not in columns.values()}
    if repeated := [name for name, count in Counter(others.values()).items() if count > 1]:
        raise UserError(f"More than one column is called {listed(repeated)}. Rename them.")
    width = max(position for position, name in enumerate(grid.header) if name) + 1
    reading = Reading()
    meant: dict[str, Path] = {}
    for number, row in grid.rows:
        place = f"{source}row {number}"
        row = row + [""] * (width - len(row))
        cells = dict.fromkeys(_USUAL_HEADERS, "") | {name: row[i] for name, i in columns.items()}
        if not (cells["participant_id"] or options.needs_labels):
            cells["participant_id"] = cells["sample_id"] or f"row {number}"
        entry = Entry(place, cells["participant_id"], cells["label"], None, cells["sample_id"])
        entry.covariates = {
            name: row[position] for position, name in others.items() if not is_blank(row[position])
        }
        try:
            if any(row[width:]) or len(row) > grid.most_cells:
                raise UserError(
                    "It has more cells than the header. Put the text in quotation marks."
                )
            if not entry.participant_id:
                raise UserError("It has no participant id. Fill it in, or delete the row.")
            entry.train_only = _yes_or_no(cells, "train_only")
            reading.synthetic |= _yes_or_no(cells, "synthetic")
            entry.transcript, entry.file_stem = _transcript(cells, folder, options, meant)
        except UserError as error:
            who = (
                f" ({entry.participant_id[:40]})" if len(entry.participant_id.split()) == 1 else ""
            )
            reading.problems.append(f"{place}{who}: {error}")
        if entry.participant_id:
            reading.entries.append(entry)
        if cells["text"] and cells["file"] and not reading.warnings:
            reading.warnings.append("Where a row has both a text and a file, the text is used.")
    return reading


def _yes_or_no(cells: dict[str, str], column: str) -> bool:
    answer = cells[column].casefold()
    if answer not in _YES | _NO:
        raise UserError(f"Its {column} must be yes, no or blank.")
    return answer in _YES


def _transcript(
    cells: dict[str, str], folder: Path, options: ReadOptions, meant: dict[str, Path]
) -> tuple[Transcript, str]:
    options = replace(
        options,
        speaker=cells["speaker"] or options.speaker,
        task=cells["task"] or options.task,
    )
    text, audio = cells["text"], cells["audio"]
    if text.upper() in _NO_VALUE:
        raise UserError(f"Its text is {text}. Fill it in, or delete the row.")
    # A column headed "transcript" as often holds the names of files.
    text, name = ("", text) if _is_path(text) else (text, "" if text else cells["file"])
    if not (text or name or audio):
        raise UserError("It has no text or file. Fill it in, or delete the row.")
    if not _is_path(name) and (len(name.split()) > 1 or len(name) > _LONGEST_PATH):
        raise UserError("Its file is not a transcript's file name. Put speech in a 'text' column.")
    if is_audio(Path(name)) and not audio:
        name, audio = "", name

    def path(cell: str) -> Path:
        named = folder / cell.replace("\\", "/")
        if options.within is None:
            return named
        # Files uploaded one by one lose their folders.
        if not Path(os.path.normpath(named)).is_relative_to(options.within) or not named.exists():
            if meant.setdefault(named.name, named) != named:
                raise UserError(f"Several files are called {named.name}. Upload the whole folder.")
            named = folder / named.name
        if not named.is_file():
            raise UserError(f"Its file {named.name} is not among those uploaded.")
        return named

    if not audio:
        if text:
            return read_text(text, speaker=options.speaker, task=options.task), ""
        return read_transcript(path(name), speaker=options.speaker, task=options.task), path(
            name
        ).stem
    files = dict.fromkeys(filter(None, [name, cells["alignment"]]))
    companions = [parse_text(text)] if text else []
    companions += [parse_companion(path(file)) for file in files]
    options = replace(
        options,
        single_speaker=_yes_or_no(cells, "single_speaker") or options.single_speaker,
        channel=cells["channel"] or options.channel,
        stretches=cells["stretches"] or options.stretches,
    )
    return read_recording(path(audio), companions, options), path(audio).stem


def _is_path(cell: str) -> bool:
    if len(cell) > _LONGEST_PATH or "\n" in cell:
        return False
    is_one_token = bool(re.fullmatch(r"\S+[/\\]\S+|\S*\w\.[a-z]\w{1,3}", cell))
    return is_one_token or Path(cell).suffix.lower() in TRANSCRIPT_SUFFIXES | AUDIO_SUFFIXES
