"""Progress and notices. Both go to standard error, and neither ever holds a patient's words."""

import sys
from typing import NoReturn

from tqdm import tqdm


def progress_bar(description: str, total: int, unit: str, leave: bool = True) -> "tqdm[NoReturn]":
    # A log file gets a line now and then; a terminal gets a live bar.
    interval = 0.1 if sys.stderr.isatty() else 30
    silent = not total or not (leave or sys.stderr.isatty())
    return tqdm(
        desc=description, total=total, unit=unit, leave=leave, mininterval=interval, disable=silent
    )


def notify(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
