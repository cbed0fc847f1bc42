"""Whether a new transcript is enough like the cohort's for a prediction to mean anything."""

import re
from collections.abc import Sequence

from speechlens.pipeline.language import is_plainly_not
from speechlens.records import Sample, Transcript
from speechlens.settings import LISTENERS


def unfit_for(model: str, transcript: Transcript, cohort_by_machine: bool) -> str | None:
    """Why this model cannot take this kind of sample, whatever is said in it."""
    if model in LISTENERS:
        return None if transcript.recording else "The acoustic model needs a recording."
    if transcript.is_by_machine and not cohort_by_machine:
        return (
            "This model learnt from people's transcripts, and a machine's loses the fillers that "
            "it relies on. Correct the draft from `speechlens align`, and give it as --transcript."
        )
    if cohort_by_machine and not transcript.is_by_machine:
        return "This model learnt from machine transcripts. Give the recording alone."
    return None


def _is_punctuated(transcript: Transcript) -> bool:
    return bool(re.search(r"[.?!]", transcript.text))


def _longest_utterance(transcript: Transcript) -> int:
    return max(len(utterance.text.split()) for utterance in transcript.utterances)


class Likeness:
    def __init__(self, samples: Sequence[Sample], language: str) -> None:
        transcripts = [sample.transcript for sample in samples]
        self._language = language
        self._shortest = min(len(transcript.words) for transcript in transcripts)
        self._punctuated = 2 * sum(map(_is_punctuated, transcripts)) > len(transcripts)
        self._divided = 2 * sum(len(item.utterances) > 1 for item in transcripts) > len(transcripts)
        self._longest_utterance = max(map(_longest_utterance, transcripts))

    def objection(self, transcript: Transcript, needs_sentences: bool) -> str | None:
        words = transcript.words
        if is_plainly_not(self._language, words):
            return f"This sample is not in the cohort's language ({self._language})."
        if 2 * len(words) < self._shortest and (words or not transcript.recording):
            return (
                f"This sample has {len(words)} words, under half of the cohort's "
                f"shortest ({self._shortest}). The model has seen nothing like it."
            )
        if needs_sentences and self._lacks_sentences(transcript):
            return (
                "This sample is not punctuated into sentences and the cohort's were, so its "
                "measures would not compare. Add full stops, or use another model."
            )
        return None

    def _lacks_sentences(self, transcript: Transcript) -> bool:
        runs_on = (
            len(transcript.utterances) == 1 and len(transcript.words) > self._longest_utterance
        )
        return self._divided and (runs_on or (self._punctuated and not _is_punctuated(transcript)))
