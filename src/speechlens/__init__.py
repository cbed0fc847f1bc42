"""Find and explain the marks that brain disease leaves in speech."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from speechlens.errors import UserError

if TYPE_CHECKING:
    from speechlens.pipeline.reading.cohort import read_cohort
    from speechlens.pipeline.results import open_run
    from speechlens.pipeline.study import run

__all__ = ["UserError", "open_run", "read_cohort", "run"]

# Imported on first use, so that the command line starts at once.
_HOMES = {"read_cohort": "reading.cohort", "open_run": "results", "run": "study"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'speechlens' has no attribute {name!r}")
    return getattr(import_module(f"speechlens.pipeline.{_HOMES[name]}"), name)
