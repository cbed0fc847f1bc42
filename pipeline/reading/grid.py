"""A CSV, TSV or xlsx file as rows of text cells, with its header found."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from speechlens.errors import UserError, listed
from speechlens.pipeline.reading import files

TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx"}
_ROWS_ABOVE_HEADER = 30
_MAX_COLUMNS = 2000

Row = list[str]
# How many of the columns that a cohort needs a row would name, if it were the header.
HeaderScore = Callable[[Row], int]


@dataclass(frozen=True)
class Grid:
    header: Row
    rows: list[tuple[int, Row]]  # each with its number as a spreadsheet shows it
    most_cells: float = math.inf  # a row with more was split at an unquoted separator


def read_grid(path: Path, score: HeaderScore, sheet: str | None) -> Grid:
    content = files.read_bytes(path, files.MAX_TABLE_BYTES)
    if path.suffix.lower() in {".xls", ".ods", ".numbers"}:
        raise UserError("This kind of spreadsheet cannot be read. Save it as .xlsx or .csv.")
    if path.suffix.lower() == ".xlsx":
        return _read_workbook(content, score, sheet)
    return _read_delimited(files.decode(content), score)


def grid_of(rows: Iterable[Row], score: HeaderScore) -> Grid:
    """Skips a title above the header, empty rows, and the header where it is repeated."""
    numbered = enumerate(([cell.strip() for cell in row] for row in rows), start=1)
    top = list(islice(numbered, _ROWS_ABOVE_HEADER))
    if not any(any(row) for _, row in top):
        raise UserError("It is empty.")
    start, header = max((item for item in top if any(item[1])), key=lambda item: score(item[1]))
    body = (item for item in chain(top[start:], numbered) if any(item[1]) and item[1] != header)
    kept = list(islice(body, files.MAX_SAMPLES + 1))
    if len(kept) > files.MAX_SAMPLES:
        raise UserError(f"It has over {files.MAX_SAMPLES:,} rows, the limit for a cohort.")
    return Grid(header, kept)


def _read_delimited(text: str, score: HeaderScore) -> Grid:
    # csv.Sniffer is misled by the commas in speech. The right separator is the one that
    # reveals the header.
    top = text[:20_000].splitlines()[:_ROWS_ABOVE_HEADER]

    def best_score(separator: str) -> int:
        return max(
            (score(next(csv.reader([line], delimiter=separator))) for line in top), default=0
        )

    csv.field_size_limit(max(csv.field_size_limit(), files.MAX_TRANSCRIPT_BYTES))
    separator = max(",;\t|", key=best_score)
    grid = grid_of(_records(text, separator), score)
    # Some programs end every row, but not the header, with a separator.
    shortest = min((len(row) for _, row in grid.rows), default=0)
    return replace(grid, most_cells=max(len(grid.header), shortest))


def _records(text: str, separator: str) -> Iterator[Row]:
    # Strict, or a quotation mark that is never closed would swallow the rows after it.
    # Spaces after a closing mark are harmless.
    stream = io.StringIO(re.sub(rf'" +(?=[{separator}\r\n]|$)', '"', text), newline="")
    strict = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, record in enumerate(strict, start=1):  # noqa: B007
            yield record
    except csv.Error:
        raise UserError(
            f"Row {number + 1} has a stray or unclosed quotation mark. Double any that is inside "
            "a quoted cell, or save the table from a spreadsheet."
        ) from None


def _read_workbook(content: bytes, score: HeaderScore, sheet: str | None) -> Grid:
    import openpyxl

    try:
        book = openpyxl.load_workbook(files.office_file(content), read_only=True, data_only=True)
        visible = {page.title: page for page in book.worksheets if page.sheet_state == "visible"}
        scores = {
            title: max(map(score, islice(_sheet_rows(page), _ROWS_ABOVE_HEADER)), default=0)
            for title, page in visible.items()
            if sheet is None or title.casefold() == sheet.casefold()
        }
        best = [title for title, value in scores.items() if value == max(scores.values())]
        if len(best) != 1:
            raise UserError(f"Choose the cohort's sheet with --sheet: {listed(best or visible)}.")
        return grid_of(_sheet_rows(visible[best[0]]), score)
    except UserError:
        raise
    except Exception:  # zipfile, the XML parser and openpyxl each raise their own kinds
        raise UserError("It is damaged, password-protected or not an xlsx workbook.") from None


def _sheet_rows(page: Any) -> Iterator[Row]:
    page.reset_dimensions()  # some programs write a size that leaves rows out
    for row in page.iter_rows():
        yield [_as_shown(cell) for cell in row[:_MAX_COLUMNS]]


def _as_shown(cell: Any) -> str:
    """The number 7 formatted as 000 is the id 007."""
    value = cell.value
    if value is None:
        return ""
    if type(value) in (int, float) and float(value).is_integer():
        is_padded = re.fullmatch("0+", cell.number_format)
        return str(int(value)).zfill(len(cell.number_format) if is_padded else 0)
    return str(value)
