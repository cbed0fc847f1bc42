"""Collaborators' notes on markers and samples, in an SQLite file beside the run."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import pandas as pd

from speechlens.errors import UserError
from speechlens.records import Cohort

LONGEST_NOTE = 2000
Kind = Literal["marker", "sample"]
_COLUMNS = ["kind", "subject", "author", "written", "note"]


class Notes:
    def __init__(self, run_folder: Path) -> None:
        self.path = run_folder.with_name(f"{run_folder.name}.notes.sqlite")

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self.path.exists():
                self.path.touch(mode=0o600)
            with closing(sqlite3.connect(self.path)) as connection, connection:
                connection.execute("PRAGMA secure_delete = ON")
                connection.execute(f"CREATE TABLE IF NOT EXISTS notes ({', '.join(_COLUMNS)})")
                yield connection
        except (sqlite3.Error, OSError) as error:
            reason = getattr(error, "strerror", error)
            raise UserError(f"The notes in {self.path.name} cannot be used ({reason}).") from None

    def add(self, kind: Kind, subject: str, author: str, note: str) -> None:
        written = datetime.now(UTC).isoformat(timespec="seconds")
        with self._open() as connection:
            row = kind, subject, author, written, note
            connection.execute("INSERT INTO notes VALUES (?, ?, ?, ?, ?)", row)

    def table(self) -> pd.DataFrame:
        rows = []
        if self.path.exists():
            with self._open() as connection:
                rows = connection.execute("SELECT * FROM notes ORDER BY rowid").fetchall()
        return pd.DataFrame(rows, columns=_COLUMNS, dtype=str)

    def erase_absent(self, cohort: Cohort) -> int:
        """Erase the notes on samples and words that have left the cohort. Returns how many."""
        samples = {sample.sample_id for sample in cohort.samples}
        words = {word for sample in cohort.samples for word in sample.transcript.words}

        def is_present(kind: str, subject: str) -> bool:
            if kind == "sample":
                return subject in samples
            return subject.isupper() or subject.partition("/")[0] in words  # a tag, or a term

        notes = self.table()[["kind", "subject"]].itertuples(index=False, name=None)
        if gone := [note for note in notes if not is_present(*note)]:
            with self._open() as connection:
                connection.executemany("DELETE FROM notes WHERE kind = ? AND subject = ?", gone)
        return len(gone)
