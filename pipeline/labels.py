"""Which labels a study compares, and in what order."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from speechlens.errors import UserError
from speechlens.records import Cohort
from speechlens.settings import Settings

_MEANS_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "unknown", "missing", "?", "."}


def is_blank(cell: str) -> bool:
    return cell.casefold() in _MEANS_MISSING


def label_key(label: str) -> str:
    """Labels that differ only in case, spacing, letter forms or a full stop are one label."""
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return key.removesuffix(".") or key


def find_label(name: str, labels: Iterable[str], asked_by: str) -> str:
    known = {label_key(label): label for label in labels}
    if label_key(name) not in known:
        raise UserError(
            f"{asked_by}: '{name}' is not a label. They are: {', '.join(known.values())}."
        )
    return known[label_key(name)]


def choose_labels(cohort: Cohort, settings: Settings) -> tuple[Cohort, list[str]]:
    """The cohort narrowed to `--labels`, and its classes with `--positive` last."""
    classes = cohort.labels
    if settings.labels:
        chosen = (find_label(name, cohort.labels, "--labels") for name in settings.labels)
        classes = list(dict.fromkeys(chosen))
    if settings.positive is not None:
        positive = find_label(settings.positive, classes, "--positive")
        classes = [label for label in classes if label != positive] + [positive]
    return keep_labels(cohort, classes), classes


def keep_labels(cohort: Cohort, classes: list[str]) -> Cohort:
    kept = tuple(s for s in cohort.samples if s.label is None or s.label in classes)
    if len(kept) == len(cohort.samples):
        return cohort
    others = ", ".join(label for label in cohort.labels if label not in classes)
    note = f"{len(cohort.samples) - len(kept)} samples are left out for their label ({others})."
    return replace(cohort, samples=kept, warnings=(*cohort.warnings, note))
