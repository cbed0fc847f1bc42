"""Whether a new sample is enough like the cohort's for a prediction to mean anything."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from pydantic import BaseModel
from wordfreq import available_languages, get_frequency_dict

from speechlens.pipeline.language import is_plainly_not
from speechlens.records import Sample, Transcript
from speechlens.settings import FEWEST_TO_SHARE, LISTENERS
from speechlens.words import is_filler

# Commoner words belong to every topic.
_FUNCTION_WORD_FREQUENCY = 1e-3
_FEWEST_TOPIC_WORDS = 8
# A text is refused under this share of the familiarity of the cohort's own least typical samples.
_LEAST_FAMILIARITY = 0.6
# Unless it is this familiar: a cohort with a very narrow vocabulary would refuse its own task.
_PLAINLY_FAMILIAR = 0.5


def _is_punctuated(transcript: Transcript) -> bool:
    return bool(re.search(r"[.?!]", transcript.text))


def _topic_words(words: Iterable[str], language: str) -> dict[str, float]:
    """With their everyday frequencies. Neologisms are in no list, and so count against nobody."""
    known = get_frequency_dict(language, "best") if language in available_languages() else {}
    return {
        word: known[word]
        for word in set(words)
        if 0 < known.get(word, 0) < _FUNCTION_WORD_FREQUENCY and not is_filler(word)
    }


def _familiarity(topic_words: dict[str, float], share_of: Callable[[str], float]) -> float:
    """The mean log of how much more the cohort uses these words than the language does.

    A share of the speakers becomes a frequency by taking a sample as 200 words.
    """
    lifts = [math.log1p(share_of(word) / 200 / usual) for word, usual in topic_words.items()]
    return sum(lifts) / len(lifts) if len(lifts) >= _FEWEST_TOPIC_WORDS else math.nan


class Likeness(BaseModel):
    """What a run keeps of its cohort's samples. It can be shared: no rarely used word is in it."""

    language: str
    by_machine: bool
    shortest: int
    punctuated: bool
    divided: bool
    longest_utterance: int
    vocabulary: dict[str, float]
    least_familiarity: float

    @classmethod
    def of(cls, samples: Sequence[Sample], language: str) -> "Likeness":
        transcripts = [sample.transcript for sample in samples]
        topics = [_topic_words(transcript.words, language) for transcript in transcripts]
        used: defaultdict[str, set[str]] = defaultdict(set)
        for sample, words in zip(samples, topics, strict=True):
            used[sample.participant_id].update(words)
        users = Counter(word for words in used.values() for word in words)

        def share(speakers: int) -> float:
            return speakers / len(used) if speakers >= FEWEST_TO_SHARE else 0

        # Each sample as a stranger's would look: without its own speaker.
        own = [_familiarity(words, lambda word: share(users[word] - 1)) for words in topics]
        own = [value for value in own if not math.isnan(value)] or [0]
        lengths = (len(u.text.split()) for item in transcripts for u in item.utterances)
        return cls(
            language=language,
            by_machine=all(transcript.machine_made for transcript in transcripts),
            shortest=min(len(transcript.words) for transcript in transcripts),
            punctuated=2 * sum(map(_is_punctuated, transcripts)) > len(transcripts),
            divided=2 * sum(len(item.utterances) > 1 for item in transcripts) > len(transcripts),
            longest_utterance=max(lengths, default=0),
            vocabulary={word: share(n) for word, n in sorted(users.items()) if share(n)},
            least_familiarity=min(
                _LEAST_FAMILIARITY * float(np.percentile(own, 2)), _PLAINLY_FAMILIAR
            ),
        )

    def familiarity(self, transcript: Transcript) -> float:
        words = _topic_words(transcript.words, self.language)
        return _familiarity(words, lambda word: self.vocabulary.get(word, 0))

    def unfit(self, model: str, transcript: Transcript) -> str | None:
        """Why this model cannot take this kind of sample, whatever is said in it."""
        if model in LISTENERS:
            return None if transcript.recording else "The acoustic model needs a recording."
        if transcript.is_by_machine and not self.by_machine:
            return (
                "This model learnt from people's transcripts, and a machine's loses the fillers "
                "that it relies on. Correct the draft (`speechlens align` writes one) first."
            )
        if self.by_machine and not transcript.is_by_machine:
            return "This model learnt from machine transcripts. Give the recording alone."
        return None

    def objection(self, transcript: Transcript, needs_sentences: bool) -> str | None:
        """A transcript has its recording only for a model that listens, whatever the topic."""
        words = transcript.words
        if is_plainly_not(self.language, words):
            return f"This sample is not in the cohort's language ({self.language})."
        if 2 * len(words) < self.shortest and (words or not transcript.recording):
            return (
                f"This sample has under half the words of the cohort's shortest ({len(words)} "
                f"against {self.shortest}). The model has seen nothing like it."
            )
        if not transcript.recording and self.familiarity(transcript) < self.least_familiarity:
            return (
                "This sample's words are unlike any of the cohort's, so it seems to come from "
                "another task. The model knows only the task that it was trained on."
            )
        if needs_sentences and self._lacks_sentences(transcript):
            return (
                "This sample is not punctuated into sentences and the cohort's were, so its "
                "measures would not compare. Add full stops, or use another model."
            )
        return None

    def _lacks_sentences(self, transcript: Transcript) -> bool:
        runs_on = len(transcript.utterances) == 1 and len(transcript.words) > self.longest_utterance
        return self.divided and (runs_on or (self.punctuated and not _is_punctuated(transcript)))
