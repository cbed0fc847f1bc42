"""Ways in which a cohort gives its labels away without any marker in the speech."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from scipy import stats

from speechlens.errors import listed
from speechlens.records import Sample, Transcript
from speechlens.words import is_filler, split_words

_ALPHA = 0.05
# Many habits are tested, and a real difference in conventions is near all-or-none.
_CONVENTION_ALPHA = 0.005
_CONVENTION_GAP = 0.6

_CONVENTIONS: dict[str, Callable[[Transcript], bool]] = {
    "sentence punctuation": lambda t: bool(re.search(r"[.?!]", t.text)),
    "capital letters": lambda t: t.text != t.text.lower(),
    "fillers": lambda t: any(map(is_filler, set(t.words))),
    "marked pauses": lambda t: t.pauses > 0,
    "numbers as digits": lambda t: bool(re.search(r"\d", t.text)),
    "apostrophes": lambda t: "'" in t.text,
    "British filler spellings (er, erm)": lambda t: not {"er", "erm"}.isdisjoint(t.words),
}


def confounds(samples: Sequence[Sample]) -> Iterator[str]:
    if len({sample.label for sample in samples}) < 2:
        return
    # Tests assume independent rows, so each participant's first sample stands for them.
    people = list({sample.participant_id: sample for sample in reversed(samples)}.values())
    yield from _revealing_values(people)
    yield from _differing_conventions(people)
    yield from _labels_in_text(samples)


def _by_label(
    people: Sequence[Sample], value_of: Callable[[Sample], object]
) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for person in people:
        if (value := value_of(person)) is not None:
            groups[str(person.label)].append(str(value))
    return dict(sorted(groups.items()))


def _revealing_values(people: Sequence[Sample]) -> Iterator[str]:
    candidates = {
        "Length in words": _by_label(people, lambda s: len(s.transcript.words)),
        "The task": _by_label(people, lambda s: s.transcript.task),
        "The file format": _by_label(people, lambda s: s.transcript.format),
    }
    for name in dict.fromkeys(name for person in people for name in person.covariates):
        values = _by_label(people, lambda s, name=name: s.covariates.get(name))  # type: ignore[misc]
        candidates[f"The covariate '{name}'"] = values
    for what, groups in candidates.items():
        if (p_value := association(list(groups.values()))) < _ALPHA:
            yield (
                f"{what} differs by label (p = {p_value:.1g}) and partly gives it away. "
                "A model may learn that in place of a marker."
            )


def association(groups: list[list[str]]) -> float:
    """The p-value of Kruskal-Wallis for numbers, and of chi-squared for categories."""
    distinct = {value for group in groups for value in group}
    if len(groups) < 2 or len(distinct) < 2:
        return math.nan
    if is_numeric(groups):
        return float(stats.kruskal(*map(_numbers, groups)).pvalue)
    counts = [Counter(value.casefold() for value in group) for group in groups]
    categories = sorted(set().union(*counts))
    table = [[count[category] for category in categories] for count in counts]
    return float(stats.chi2_contingency(table).pvalue)


def _numbers(values: list[str]) -> list[float]:
    return [number for value in values if (number := as_number(value)) is not None]


def is_numeric(groups: list[list[str]]) -> bool:
    """Two values are categories, even if they are coded 0 and 1."""
    numbers = list(map(_numbers, groups))
    mostly = all(numbers) and 2 * sum(map(len, numbers)) > sum(map(len, groups))
    return mostly and len({number for group in numbers for number in group}) > 2


def as_number(value: str) -> float | None:
    try:
        number = float(value.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _differing_conventions(people: Sequence[Sample]) -> Iterator[str]:
    for habit, shows in _CONVENTIONS.items():
        groups = _by_label(people, lambda s, shows=shows: shows(s.transcript))  # type: ignore[misc]
        shares = {label: values.count("True") / len(values) for label, values in groups.items()}
        gap = max(shares.values()) - min(shares.values())
        if gap >= _CONVENTION_GAP and association(list(groups.values())) < _CONVENTION_ALPHA:
            spread = ", ".join(f"{share:.0%} of {label}" for label, share in shares.items())
            yield f"Transcription conventions may differ by group: {habit} appear in {spread}."


def _labels_in_text(samples: Sequence[Sample]) -> Iterator[str]:
    """Samples that hold their own label, when other groups' samples seldom hold that word."""
    spoken = [f" {' '.join(sample.transcript.words)} " for sample in samples]
    for label in sorted({str(sample.label) for sample in samples}):
        phrase = f" {' '.join(split_words(label))} "
        holders = [sample for sample, text in zip(samples, spoken, strict=True) if phrase in text]
        own = [sample.sample_id for sample in holders if sample.label == label]
        size = sum(sample.label == label for sample in samples)
        if len(own) / size > 3 * (len(holders) - len(own)) / (len(samples) - size):
            yield f"The label '{label}' is written in the text of {listed(own)}. Remove any note."
