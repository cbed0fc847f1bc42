"""The classical feature set: the pathology paper's 93 measures, and the clinical markers."""

from collections.abc import Iterable, Iterator

import numpy as np

from speechlens.models.base import Floats
from speechlens.pipeline.measures import amount, diversity, markers, syntax, word_classes
from speechlens.pipeline.measures.base import Formulas, Text
from speechlens.pipeline.parsing import parse_transcripts
from speechlens.records import Transcript

FORMULAS: Formulas = (
    amount.FORMULAS
    | diversity.FORMULAS
    | word_classes.FORMULAS
    | syntax.FORMULAS
    | markers.FORMULAS
)
MEASURES = tuple(FORMULAS)


def measure_transcripts(
    transcripts: Iterable[Transcript], tagger: str, formulas: Formulas = FORMULAS
) -> Iterator[Floats]:
    """One row for each transcript, (1, measures). An undefined value is NaN."""
    listed = list(transcripts)
    for text in map(Text, listed, parse_transcripts(listed, tagger)):
        yield np.array([[formula(text) for formula in formulas.values()]], dtype=float)
