"""A run's tables as CSV files, with its study report."""

import re
from pathlib import Path

import pandas as pd

from speechlens.pipeline.audio.textgrid import as_textgrid
from speechlens.pipeline.notes import Notes
from speechlens.pipeline.reports.pages import study_report
from speechlens.pipeline.results import Run
from speechlens.pipeline.summary import caveats
from speechlens.store import write_new

_NOTICE = "README.txt"


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula. A lone sign or number is safe."""
    if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{cell}" if cell[1:].strip("0123456789.") else cell
    return cell


def spreadsheet_csv(table: pd.DataFrame) -> bytes:
    text_columns = table.select_dtypes(include=["str", "object"]).columns
    safe = {name: table[name].map(_as_text, na_action="ignore") for name in text_columns}
    return table.assign(**safe).rename(columns=_as_text).to_csv(index=False).encode()


def export(run: Run, out: str | Path) -> list[Path]:
    """Write the tables, manifest and report. A file with other content is never replaced."""
    folder = Path(out)
    notes = Notes(run.folder.path).table()
    notes = notes[: 0 if run.manifest.shareable else None]
    tables = run.tables | ({"notes": notes} if len(notes) else {})
    if run.manifest.synthetic:
        tables = {name: table.assign(synthetic=True) for name, table in tables.items()}
    files = {folder / f"{name}.csv": spreadsheet_csv(table) for name, table in tables.items()}
    files[folder / "settings.json"] = run.manifest.model_dump_json(indent=2).encode()
    files[folder / "report.html"] = study_report(run, notes)
    for number, row in enumerate(run.samples.itertuples() if run.has("samples") else (), start=1):
        if hearing := run.hearing(row.sample_id) if pd.notna(row.recording) else None:
            name = re.sub(r"[^\w-]", "_", row.sample_id)[:80]
            path = folder / "alignments" / f"{number}-{name}.TextGrid"
            files[path] = as_textgrid(hearing, row.machine_made)
    if cautions := caveats(run.manifest) + run.manifest.warnings:
        files[folder / _NOTICE] = "".join(f"{note}\n" for note in cautions).encode()
    write_new(files)
    return list(files)
