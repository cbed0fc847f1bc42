"""Pairing a recording with what is known of its speech. The audio itself is not decoded here."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

from speechlens.errors import UserError, listed
from speechlens.pipeline.reading.conversation import Conversation
from speechlens.pipeline.reading.entries import ReadOptions
from speechlens.pipeline.reading.files import AUDIO_SUFFIXES, MAX_AUDIO_BYTES, check_size
from speechlens.pipeline.reading.speakers import UNNAMED, choose_speaker
from speechlens.pipeline.reading.transcript import TRANSCRIPT_SUFFIXES, parse_file, read_transcript
from speechlens.progress import notify
from speechlens.records import Alignment, Recording, Span, Transcript
from speechlens.words import split_words

_TIME = r"(?:(\d{1,3}):)?(\d{1,5}(?:\.\d+)?)"
_STRETCH = re.compile(rf"{_TIME}[-\u2013]{_TIME}")


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES


def read_sample(path: Path, options: ReadOptions, transcript: Path | None = None) -> Transcript:
    """A transcript, or a recording with the given transcript or else those of the same name."""
    if not is_audio(path):
        if transcript:
            raise UserError(f"{path}: It is not a recording, so it takes no --transcript.")
        return read_transcript(path, speaker=options.speaker, task=options.task)
    try:
        companions = [transcript] if transcript else companions_of(path)
        for companion in companions if not transcript else ():
            notify(f"Reading {path.name} with {companion.name}.")
        return read_recording(path, [parse_companion(item) for item in companions], options)
    except UserError as error:
        raise error.at(str(path)) from None


def companions_of(audio: Path) -> list[Path]:
    beside = audio.parent.iterdir() if audio.is_file() else ()
    return sorted(
        path
        for path in beside
        if path.stem == audio.stem and path.suffix.lower() in TRANSCRIPT_SUFFIXES
    )


def parse_companion(path: Path) -> Conversation:
    try:
        return parse_file(path)
    except UserError as error:
        raise error.at(path.name) from None


def read_recording(
    source: Path | bytes, companions: Sequence[Conversation], options: ReadOptions
) -> Transcript:
    """`companions` are a transcript, a TextGrid with phones, both or neither."""
    if isinstance(source, Path) and not source.is_file():
        raise UserError("There is no such recording. Check its name and folder.")
    check_size(source.stat().st_size if isinstance(source, Path) else len(source), MAX_AUDIO_BYTES)
    recording = Recording(source, _channel(options.channel), _stretches(options.stretches))
    grids = [item for item in companions if item.phones]
    texts = [item for item in companions if not item.phones]
    if len(grids) > 1 or len(texts) > 1:
        kinds = listed(item.format for item in companions)
        raise UserError(f"It has several transcripts ({kinds}). Keep one, or name it in a table.")
    transcript = Transcript((), "audio", task=options.task)
    if texts:
        transcript = texts[0].transcript(options.speaker, options.task)
        recording = replace(recording, script=texts[0].script(transcript))
    if grids:
        transcript, alignment = _aligned(grids[0], transcript, recording.script, options)
        recording = replace(recording, script=(), alignment=alignment)
    if not (companions or options.single_speaker or recording.channel or recording.stretches):
        raise UserError(
            "Only the participant may be measured, and nothing says who speaks here. Give a "
            "transcript, or --single-speaker, --channel or --stretches (or a column of that name)."
        )
    return replace(transcript, recording=recording)


def _channel(given: int | str | None) -> int | None:
    if not given and given != 0:
        return None
    number = {"left": "1", "right": "2"}.get(name := str(given).lower().removesuffix(".0"), name)
    if not re.fullmatch(r"[1-9]\d?", number):
        raise UserError("The channel must be left, right, or a number from 1.")
    return int(number)


def _stretches(given: str | None) -> tuple[tuple[float, float], ...]:
    stretches = []
    for part in re.findall(r"[^,;\s]+", re.sub(r"\s*([-\u2013])\s*", r"\1", given or "")):
        match = _STRETCH.fullmatch(part)
        numbers = [float(group or 0) for group in match.groups()] if match else [0] * 4
        start, end = 60 * numbers[0] + numbers[1], 60 * numbers[2] + numbers[3]
        if start >= end:
            raise UserError("Write the stretches as start-end, such as 0:05-1:10, 80-95.5.")
        stretches.append((start, end))
    merged: list[tuple[float, float]] = []
    for start, end in sorted(stretches):
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return tuple(merged)


def rescripted(recording: Recording, words: Sequence[str]) -> Recording:
    """The participant's words replaced by corrected ones. Others' turns keep their places."""
    own = [word for word, is_own in recording.script if is_own]
    blocks = SequenceMatcher(None, own, words, autojunk=False).get_matching_blocks()
    now_at = {old + n: new + n for old, new, size in blocks for n in range(size)}
    script, seen = [(float(at), word, True) for at, word in enumerate(words)], 0
    after = -1
    for word, is_own in recording.script:
        if is_own:
            after, seen = now_at.get(seen, after + 1), seen + 1
        else:
            script.append((after + 0.5, word, False))
    script.sort(key=lambda entry: entry[0])
    return replace(recording, script=tuple(entry[1:] for entry in script), hearing=None)


def inside(periods: Iterable[tuple[float, float]]) -> Callable[[Span], bool]:
    """Whether a span's middle is in one of these periods, which do not overlap."""
    edges = [edge for period in sorted(periods) for edge in period]
    return lambda span: bisect_right(edges, (span.start + span.end) / 2) % 2 == 1


def _aligned(
    grid: Conversation,
    written: Transcript,
    script: Sequence[tuple[str, bool]],
    options: ReadOptions,
) -> tuple[Transcript, Alignment]:
    """The participant's part of a TextGrid. A written transcript, if any, gives the words."""
    if not grid.segments:
        names = list(grid.phones)
        name = names[0] if len(names) == 1 else choose_speaker(names, {}, options.speaker, False)
        if not all(is_own for _, is_own in script):
            raise UserError(
                "Its TextGrid has no words to tell the speakers apart. Add a word tier."
            )
        return written, Alignment((), grid.phones[name])
    transcript = grid.transcript(options.speaker, options.task)
    name = transcript.speaker or UNNAMED
    is_own = inside((u.start or 0, u.end or 0) for u in transcript.utterances)
    words = grid.words.get(name) or tuple(filter(is_own, grid.words.get(UNNAMED, ())))
    # A tier of everyone's phones is shared out by who was speaking.
    is_shared = name != UNNAMED and len({segment.speaker for segment in grid.segments}) > 1
    phones = grid.phones.get(name) or tuple(
        filter(is_own if is_shared else None, grid.phones.get(UNNAMED, ()))
    )
    if not phones:
        raise UserError(
            f"Its TextGrid has no tier of phones for {name}. Name one '{name} - phones'."
        )
    others = [
        Span(segment.start or 0, segment.end or 0, segment.text)
        for segment in grid.segments
        if segment.speaker not in (name, UNNAMED)
    ]
    if theirs := _said_by_others(words, script):
        is_theirs = inside((word.start, word.end) for word in theirs)
        words = tuple(word for word in words if not is_theirs(word))
        phones = tuple(phone for phone in phones if not is_theirs(phone))
    return written if script else transcript, Alignment(words, phones, (*others, *theirs))


def _said_by_others(words: Sequence[Span], script: Sequence[tuple[str, bool]]) -> list[Span]:
    """An aligner puts everyone's words in one tier. The transcript knows whose they are."""
    if not (words and script):
        return []
    labels = [" ".join(split_words(word.label)) for word in words]
    matcher = SequenceMatcher(None, labels, [word for word, _ in script], autojunk=False)
    pairs = [(a + n, b + n) for a, b, size in matcher.get_matching_blocks() for n in range(size)]
    if 2 * len(pairs) < len(words):
        raise UserError("Its transcript and its TextGrid hold different speech. Check the pairing.")
    return [words[aligned] for aligned, written in pairs if not script[written][1]]
