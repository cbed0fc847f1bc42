"""The acoustic paper's 40 predictors for each vowel, and their summary for each sample."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from speechlens.models.base import Floats
from speechlens.pipeline.audio.timing import SHORTEST_PAUSE, gaps, pauses
from speechlens.pipeline.measures import classical
from speechlens.pipeline.measures.base import Formulas, group, mean, ratio
from speechlens.records import Hearing, Measure, Transcript

_TIMING, _FORMANTS, _PITCH, _VOICE = "Timing", "Formants", "Pitch", "Voice quality"
_WORDS = "Parts of speech"
_CLASSES = {"NOUN": "noun", "VERB": "verb", "ADJ": "adjective", "ADV": "adverb", "PRON": "pronoun"}

SOUND_MEASURES = (
    Measure("duration", "Vowel duration", _TIMING, "A vowel's length, in seconds."),
    Measure(
        "pause", "Pause before the word", _TIMING, "Silence before a vowel's word, in seconds."
    ),
    *(
        Measure(
            f"f{n}_{at}", f"F{n} at {at}%", _FORMANTS, f"Formant {n}, {at}% into a vowel, in Hz."
        )
        for n in range(1, 6)
        for at in (25, 50, 75)
    ),
    *(
        Measure(f"f0_{end}", f"Pitch, {word}", _PITCH, f"A vowel's {word} F0, in Hz.")
        for end, word in (("min", "lowest"), ("mean", "mean"), ("max", "highest"))
    ),
    Measure("h1_h2", "H1-H2", _VOICE, "The first harmonic less the second, in dB."),
    *(
        Measure(f"h1_a{n}", f"H1-A{n}", _VOICE, f"The first harmonic less the one at F{n}, in dB.")
        for n in (1, 2, 3)
    ),
)
_SHARED = {f"pos_{tag.lower()}" for tag in _CLASSES} | {"word_length_mean"}
_WORD_FORMULAS: Formulas = group(
    _WORDS,
    *(
        (
            f"{_CLASSES[top]}_{_CLASSES[bottom]}_ratio",
            f"{_CLASSES[top].capitalize()}-{_CLASSES[bottom]} ratio",
            f"{_CLASSES[top].capitalize()}s over {_CLASSES[bottom]}s.",
            lambda t, top=top, bottom=bottom: ratio(t.pos[top], t.pos[bottom]),
        )
        for top, bottom in combinations(_CLASSES, 2)
    ),
) | {replace(m, group=_WORDS): own for m, own in classical.FORMULAS.items() if m.name in _SHARED}
VOWEL_MEASURES = (*SOUND_MEASURES, *_WORD_FORMULAS)

_VARYING = [m for m in SOUND_MEASURES if m.name in {"duration", "f1_50", "f2_50", "f0_mean"}]
_PAUSE = f"silences of {SHORTEST_PAUSE} s or more"
RATE_MEASURES = (
    Measure("speech_rate", "Speech rate", _TIMING, "Words a minute, with pauses."),
    Measure("articulation_rate", "Articulation rate", _TIMING, "Vowels a second, without pauses."),
    Measure("pause_rate", "Pauses a minute", _TIMING, f"The number of {_PAUSE} in a minute."),
    Measure("pause_length", "Pause length", _TIMING, f"Mean seconds in {_PAUSE}."),
    Measure("pause_share", "Time in pauses", _TIMING, f"Share of the time spent in {_PAUSE}."),
)
SAMPLE_MEASURES = (
    *RATE_MEASURES,
    *SOUND_MEASURES,
    *(
        Measure(f"{m.name}_cv", f"{m.title}, variation", m.group, "Its SD over its mean, by vowel.")
        for m in _VARYING
    ),
    *_WORD_FORMULAS,
)


def hearing_of(transcript: Transcript) -> Hearing:
    assert transcript.recording and transcript.recording.hearing
    return transcript.recording.hearing


def sound_columns(hearing: Hearing) -> dict[str, Floats]:
    alignment = hearing.alignment
    starts, ends = np.array([vowel[:2] for vowel in hearing.vowels]).T
    word_starts = np.array([word.start for word in alignment.words or alignment.phones])
    silence = {gap.end: gap.end - gap.start for gap in gaps(alignment)}
    own_words = (np.searchsorted(word_starts, (starts + ends) / 2, "right") - 1).clip(0)
    before = np.array([silence.get(start, np.nan) for start in word_starts[own_words]])
    columns = {"duration": ends - starts, "pause": before, **hearing.measures}
    return {measure.name: columns[measure.name] for measure in SOUND_MEASURES}


def _rates(hearing: Hearing) -> list[float]:
    alignment = hearing.alignment
    spans = (*(alignment.words or alignment.phones), *gaps(alignment))
    seconds = sum(span.end - span.start for span in spans)
    silences = [pause.end - pause.start for pause in pauses(alignment)]
    return [
        ratio(60 * len(alignment.words), seconds) or np.nan,
        ratio(len(hearing.vowels), seconds - sum(silences)),
        ratio(60 * len(silences), seconds),
        mean(silences),
        ratio(sum(silences), seconds),
    ]


def _with_words(transcripts: Iterable[Transcript], tagger: str) -> Iterator[tuple[Hearing, Floats]]:
    listed = list(transcripts)
    rows = classical.measure_transcripts(listed, tagger, _WORD_FORMULAS)
    return zip(map(hearing_of, listed), rows, strict=True)


def vowel_rows(transcripts: Iterable[Transcript], tagger: str) -> Iterator[Floats]:
    """(vowels, measures) for each recording. Its words' measures are the same in every row."""
    for hearing, words in _with_words(transcripts, tagger):
        yield np.column_stack(
            [*sound_columns(hearing).values(), words.repeat(len(hearing.vowels), axis=0)]
        )


def sample_rows(transcripts: Iterable[Transcript], tagger: str) -> Iterator[Floats]:
    """(1, measures) for each recording: a vowel's measure is the mean over its vowels."""
    for hearing, words in _with_words(transcripts, tagger):
        columns = sound_columns(hearing)
        with warnings.catch_warnings(action="ignore"):  # about columns with no value at all
            means = {name: np.nanmean(values) for name, values in columns.items()}
            spreads = [np.nanstd(columns[m.name], ddof=1) / means[m.name] for m in _VARYING]
        yield np.array([[*_rates(hearing), *means.values(), *spreads, *words[0]]])
