"""What a measure is computed from, and the arithmetic that leaves undefined values missing."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from speechlens.pipeline.parsing import Parse, Token
from speechlens.records import Measure, Transcript


@dataclass(frozen=True)
class Text:
    transcript: Transcript
    parse: Parse

    @property
    def words(self) -> Sequence[str]:
        return self.transcript.words

    @cached_property
    def tokens(self) -> list[Token]:
        return [token for sentence in self.parse.sentences for token in sentence]

    @cached_property
    def pos(self) -> Counter[str]:
        return Counter(token.pos for token in self.tokens)

    @cached_property
    def relations(self) -> Counter[str]:
        return Counter(token.relation for token in self.tokens)

    def share(self, is_counted: Callable[[Token], bool]) -> float:
        return ratio(sum(map(is_counted, self.tokens)), len(self.tokens))


Formula = Callable[[Text], float]
Formulas = dict[Measure, Formula]


def group(title: str, *entries: tuple[str, str, str, Formula]) -> Formulas:
    """Entries are a column's name, its plain name, its definition and its formula."""
    return {Measure(name, plain, title, said): formula for name, plain, said, formula in entries}


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def mean(values: Iterable[float]) -> float:
    listed = list(values)
    return ratio(sum(listed), len(listed))


def median(values: Sequence[float]) -> float:
    return float(np.median(values)) if values else math.nan


def spread(values: Sequence[float]) -> float:
    """The standard deviation over n, as in TextDescriptives. One value has none."""
    return float(np.std(values)) if len(values) > 1 else math.nan
