"""Reading a cohort from a table, a folder or a DataFrame."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from speechlens.errors import UserError
from speechlens.pipeline.reading.entries import ReadOptions
from speechlens.pipeline.reading.folder import read_folder
from speechlens.pipeline.reading.table import read_frame, read_table
from speechlens.records import Cohort

if TYPE_CHECKING:
    import pandas as pd


def survey_cohort(source: "str | Path | pd.DataFrame", **options: Any) -> tuple[Cohort, list[str]]:
    """The samples that can be read, and a message for everything that cannot."""
    chosen = ReadOptions(**options)
    if isinstance(source, str | Path):
        path = Path(source).expanduser()
        reading = read_folder(path, chosen) if path.is_dir() else read_table(path, chosen)
    else:
        reading = read_frame(source, chosen)
    samples = reading.samples()
    if not (samples or reading.problems):
        reading.problems.append("The cohort has a header but no samples.")
    return Cohort(samples, tuple(reading.warnings), reading.synthetic), reading.problems


def read_cohort(source: "str | Path | pd.DataFrame", **options: Any) -> Cohort:
    """A whole cohort, or one error listing every problem. `options` are those of `ReadOptions`."""
    cohort, problems = survey_cohort(source, **options)
    if problems:
        raise UserError("\n".join(problems))
    return cohort
