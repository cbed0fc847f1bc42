"""Forced alignment of words and phones with PocketSphinx, a window at a time.

In each window the grammar is the next stretch of the transcript, and may stop at any word. Between
words, a costly loop of bare phones absorbs speech that nobody transcribed. A transcript of other
speech therefore stalls, where an ordinary aligner would force it to fit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pocketsphinx import Decoder, get_model_path

from speechlens.models.base import Floats
from speechlens.pipeline.audio.pronunciation import pronounce
from speechlens.pipeline.audio.sound import Sound
from speechlens.records import Span

_WORDS_A_WINDOW = 110
_LONGEST_SKIP = 3
_SKIP_PROBABILITY = 1e-40
_FRAMES_A_SECOND = 100
# A frame is stamped with its window's start, and decides the 10 ms at that window's centre.
_FRAME_DELAY = 0.008
_SEARCH = {"beam": 1e-90, "wbeam": 1e-80, "pbeam": 1e-90, "fillprob": 1e-8, "silprob": 0.1}


class Word(NamedTuple):
    position: int  # in the script
    span: Span
    phones: list[Span]
    score: float


@dataclass
class Found:
    words: list[Word] = field(default_factory=list)
    stray_vowels: list[Span] = field(default_factory=list)

    @property
    def score(self) -> float:
        """How well the words fit the sound, for each frame. The best possible is 0."""
        frames = _FRAMES_A_SECOND * sum(word.span.end - word.span.start for word in self.words)
        return sum(word.score for word in self.words) / max(frames, 1)


def align(sound: Sound, script: Sequence[str]) -> Found:
    decoder, found = _decoder(set(script)), Found()
    for start, samples in sound.windows():
        position = found.words[-1].position + 1 if found.words else 0
        if position == len(script):
            break
        for item in _align_window(decoder, samples, script[position:][:_WORDS_A_WINDOW]):
            word = item.name.partition("(")[0]
            if word in script[position : position + _LONGEST_SKIP + 1]:
                position = script.index(word, position) + 1
                phones = [_span(phone, start, phone.name) for phone in item]
                found.words.append(Word(position - 1, _span(item, start, word), phones, item.score))
            elif word.startswith(("[A", "[E", "[I", "[O", "[U")):
                found.stray_vowels.append(_span(item, start, ""))
    return found


def _span(item: Any, offset: float, label: str) -> Span:
    start = offset + _FRAME_DELAY + item.start / _FRAMES_A_SECOND
    return Span(round(start, 3), round(start + item.duration / _FRAMES_A_SECOND, 3), label)


def _decoder(vocabulary: set[str]) -> Decoder:
    stray_sounds = str(Path(__file__).with_name("stray_sounds.dict"))
    decoder = Decoder(
        lm=None, dict=None, fdict=stray_sounds, bestpath=False, loglevel="FATAL", **_SEARCH
    )
    # Loading all 135,000 entries would take longer than aligning a short recording.
    wanted = vocabulary | {part for word in vocabulary for part in word.split("-")}
    known = {}
    with Path(get_model_path("en-us/cmudict-en-us.dict")).open(encoding="utf-8") as entries:
        for entry in entries:
            name, _, phones = entry.partition(" ")
            if name.partition("(")[0] in wanted:
                known[name] = phones.strip()
    for word in sorted(vocabulary):
        ways = [known.get(word + suffix) for suffix in ("", "(2)", "(3)", "(4)")]
        distinct = dict.fromkeys(filter(None, [*ways, pronounce(word, known.get)]))
        for number, phones in enumerate(distinct, start=1):
            decoder.add_word(f"{word}({number})" if number > 1 else word, phones, False)
    return decoder


def _align_window(decoder: Decoder, samples: Floats, words: Sequence[str]) -> Iterator[Any]:
    # Digital silence, as from a noise gate, is unlike anything that the models know.
    hiss = np.random.default_rng(0).normal(0, 4, len(samples))
    audio = (32767 * samples + hiss).astype(np.int16).tobytes()
    end = len(words) + 1
    arcs = [
        (origin, target, 1.0 if origin == at else _SKIP_PROBABILITY, word)
        for at, word in enumerate(words)
        for origin in range(max(0, at - _LONGEST_SKIP), at + 1)
        for target in ((at + 1, end) if origin == at else (at + 1,))
    ]
    decoder.add_fsg("script", decoder.create_fsg("script", 0, end, [*arcs, (0, end, 1.0, "<sil>")]))
    decoder.activate_search("script")
    _decode(decoder, audio)
    if decoder.hyp() is None:
        return
    try:
        decoder.set_alignment()
        _decode(decoder, audio)
    except RuntimeError:  # no path through the words' states: they count as not found
        return
    yield from decoder.get_alignment()


def _decode(decoder: Decoder, audio: bytes) -> None:
    decoder.start_utt()
    decoder.process_raw(audio, full_utt=True)
    decoder.end_utt()
