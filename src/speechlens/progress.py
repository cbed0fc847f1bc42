"""Progress and notices. Both go to standard error, and neither ever holds a patient's words."""

import sys
import traceback
from typing import NoReturn

from tqdm import tqdm

# Seconds between a log file's lines. A terminal gets a live bar.
LOG_INTERVAL = 30


def progress_bar(description: str, total: int, unit: str, leave: bool = True) -> "tqdm[NoReturn]":
    interval = 0.1 if sys.stderr.isatty() else LOG_INTERVAL
    silent = not total or not (leave or sys.stderr.isatty())
    return tqdm(
        desc=description, total=total, unit=unit, leave=leave, mininterval=interval, disable=silent
    )


def notify(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def log_without_message(error: Exception) -> None:
    """An exception's message may quote a patient, so only its kind and place are logged."""
    notify(f"Traceback:\n{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}")
