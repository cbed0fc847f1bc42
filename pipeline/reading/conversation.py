"""What every format is parsed into, and the one way from there to a participant's transcript."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise

from speechlens.errors import UserError, listed
from speechlens.pipeline.reading.files import MAX_WORDS, TOO_MANY_WORDS
from speechlens.pipeline.reading.speakers import UNNAMED, ChoiceNeeded, choose_speaker, name_key
from speechlens.records import Span, Transcript, Utterance
from speechlens.words import has_words, split_words, tidy

# Several dots trail off inside a sentence, and a title's dot ends nothing.
_SENTENCE_END = re.compile(r"(?<!\.)(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)[.?!。][\"”')]* ")


@dataclass(frozen=True)
class Segment:
    """A line, caption or utterance. Its text has lost its codes and notes, which are counted."""

    text: str = field(repr=False)
    speaker: str = UNNAMED
    start: float | None = None
    end: float | None = None
    tasks: tuple[str, ...] = ()
    pauses: int = 0
    unintelligible: int = 0


@dataclass(frozen=True)
class Conversation:
    format: str
    segments: Sequence[Segment]
    # Whether segments are utterances, rather than wherever a line or caption happened to break.
    marks_utterances: bool = False
    must_ask_speaker: bool = False
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # What the file says of each speaker, such as `group`, `age` and `sex`.
    details: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # A TextGrid's tiers of single words and of phones, by speaker.
    words: Mapping[str, tuple[Span, ...]] = field(default_factory=dict, repr=False)
    phones: Mapping[str, tuple[Span, ...]] = field(default_factory=dict, repr=False)
    machine_made: bool = False

    def script(self, chosen: Transcript) -> tuple[tuple[str, bool], ...]:
        """Everyone's words in the order spoken, each with whether it belongs to `chosen`."""
        segments = list(self.segments)
        if all(segment.start is not None for segment in segments):
            segments.sort(key=lambda segment: segment.start or 0)
        in_task = any(chosen.task in segment.tasks for segment in segments)
        return tuple(
            (
                word,
                s.speaker == (chosen.speaker or UNNAMED)
                and (not in_task or chosen.task in s.tasks),
            )
            for s in segments
            for word in split_words(s.text)
        )

    def transcript(self, speaker: str | None = None, task: str | None = None) -> Transcript:
        spoken = [segment for segment in self.segments if has_words(segment.text)]
        speaking = list(dict.fromkeys(segment.speaker for segment in spoken))
        if not speaking:
            raise UserError(f"It holds no words of speech{', only phones' * bool(self.phones)}.")
        chosen = (
            UNNAMED
            if speaking == [UNNAMED]
            else choose_speaker(speaking, self.aliases, speaker, self.must_ask_speaker)
        )
        task, in_task = _choose_task([s for s in spoken if s.speaker == chosen], task)

        def is_wanted(segment: Segment) -> bool:
            return segment.speaker == chosen and (not in_task or task in segment.tasks)

        turns = [list(turn) for wanted, turn in groupby(self.segments, is_wanted) if wanted]
        segments = [segment for turn in turns for segment in turn]
        # Without punctuation, line breaks are the only boundaries there are.
        if self.marks_utterances or not any(map(_has_sentence_end, segments)):
            turns = list(_lines_or_captions(segments))
        utterances = [u for turn in turns for u in _sentences(turn) if has_words(u.text)]
        transcript = Transcript(
            tuple(utterances),
            self.format,
            None if chosen == UNNAMED else chosen,
            task,
            sum(segment.pauses for segment in segments),
            sum(segment.unintelligible for segment in segments),
            self.machine_made,
        )
        if len(transcript.words) > MAX_WORDS:
            raise UserError(TOO_MANY_WORDS)
        return transcript


def _lines_or_captions(segments: list[Segment]) -> Iterator[list[Segment]]:
    """Each segment alone, but the lines of one caption together."""
    for (start, _), group in groupby(segments, lambda segment: (segment.start, segment.end)):
        lines = list(group)
        yield from ([line] for line in lines) if start is None else [lines]


def _has_sentence_end(segment: Segment) -> bool:
    return bool(_SENTENCE_END.search(f"{segment.text} "))


def _choose_task(spoken: list[Segment], wanted: str | None) -> tuple[str | None, bool]:
    """The task to record, and whether the file marks where it is."""
    tasks = list(dict.fromkeys(task for segment in spoken for task in segment.tasks))
    if not tasks:
        return wanted, False
    matches = [task for task in tasks if not wanted or name_key(task) == name_key(wanted)]
    if len(matches) != 1:
        doubt = f"The participant has no task '{wanted}'." if wanted else "It holds several tasks."
        raise ChoiceNeeded(f"{doubt} The tasks are: {listed(tasks, 30)}.", "task", tasks)
    return matches[0], True


def _sentences(turn: list[Segment]) -> Iterator[Utterance]:
    """The turn's segments joined, then cut at sentence ends. Times are those of the segments."""
    parts = [(text, segment) for segment in turn if (text := tidy(segment.text))]
    joined = "".join(f"{text} " for text, _ in parts)
    part_ends = list(accumulate(len(text) + 1 for text, _ in parts))
    cuts = {0, len(joined), *(match.end() for match in _SENTENCE_END.finditer(joined))}
    for start, end in pairwise(sorted(cuts)):
        first, last = (parts[bisect_right(part_ends, at)][1] for at in (start, end - 1))
        yield Utterance(joined[start:end].strip(), first.start, last.end)
