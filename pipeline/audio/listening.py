"""The three ways in: with phones, with words to align, or with words still to be recognised."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from speechlens.errors import UserError
from speechlens.pipeline.audio.aligner import Found, align
from speechlens.pipeline.audio.phones import vowels_among
from speechlens.pipeline.audio.sound import RATE, Sound, decode, encode
from speechlens.pipeline.audio.vowels import measure_vowels
from speechlens.pipeline.reading.recording import inside
from speechlens.records import WAVEFORM_STEP, Alignment, Hearing, Recording, Span

# On public recordings, true transcripts score above -35 with 95% of words found, and others
# below -45 with under 75%. The limits lie between, with room for disordered speech.
_LEAST_FOUND = 0.8
_LEAST_SCORE = -42
_LEAST_VOICED = 0.3
_NO_SPEECH = "No speech was found in the recording, only silence or noise."


def listen(recording: Recording) -> Hearing:
    sound = decode(recording)
    alignment = recording.alignment
    if alignment is None:
        alignment = _align(sound, recording) if recording.script else _transcribe(sound)
    elif max(phone.end for phone in alignment.phones) > sound.duration + 0.1:
        raise UserError(
            f"The TextGrid runs past the recording's end ({sound.duration:.1f} s). The recording "
            "is cut short, or the TextGrid is another's."
        )
    if recording.stretches:
        alignment = _within(alignment, recording.stretches)
    vowels = vowels_among(alignment.phones)
    if not vowels:
        no_vowels = "Its TextGrid holds no vowel in ARPAbet, IPA or SAMPA."
        raise UserError(no_vowels if recording.alignment else _NO_SPEECH)
    columns, tracks = measure_vowels(sound, vowels)
    if np.isfinite(columns["f0_mean"]).mean() < _LEAST_VOICED:
        raise UserError(
            "No voice was found where the vowels should be. The recording is noise or whisper, "
            "or its words are another recording's."
        )
    step = int(WAVEFORM_STEP * RATE)
    steps = sound.samples[: len(sound.samples) // step * step].reshape(-1, step)
    return Hearing(
        alignment,
        tuple(vowels),
        columns,
        pitch=np.concatenate([np.column_stack(track) for track in tracks]),
        waveform=np.maximum(steps.max(axis=1), -steps.min(axis=1)),
        playable=encode(sound),
    )


def _align(sound: Sound, recording: Recording) -> Alignment:
    own = tuple(entry for entry in recording.script if entry[1])
    # The examiner's words keep the aligner from taking them for the participant's, if audible.
    scripts = [own] if recording.channel or recording.stretches else [recording.script, own]
    for script in dict.fromkeys(scripts):
        found = align(sound, [word for word, _ in script])
        share = sum(script[word.position][1] for word in found.words) / len(own)
        if share >= _LEAST_FOUND and found.score >= _LEAST_SCORE:
            return _alignment(found, [is_own for _, is_own in script])
    raise UserError(
        "The transcript does not match the recording: its words cannot be found there. Check that "
        "the two belong together, and that the recording is whole and not mostly noise. "
        "For very unclear speech, give a TextGrid with its phones."
    )


def _transcribe(sound: Sound) -> Alignment:
    from speechlens.models.recogniser import recognise

    words = [word for _, samples in sound.windows() for word in recognise(samples, RATE)]
    if not words:
        raise UserError(_NO_SPEECH)
    found = align(sound, words)
    if len(found.words) < _LEAST_FOUND * len(words):
        raise UserError("The speech is too unclear to transcribe by machine. Give a transcript.")
    return _alignment(found, [True] * len(words))


def _alignment(found: Found, is_own: Sequence[bool]) -> Alignment:
    own = [word for word in found.words if is_own[word.position]]
    others = [word.span for word in found.words if not is_own[word.position]]
    # Two stray vowels in a row are speech that nobody transcribed, and so no pause.
    in_order = sorted([*(word.span for word in found.words), *found.stray_vowels])
    for is_stray, spans in groupby(in_order, key=lambda span: not span.label):
        others += [
            Span(first.start, second.end, "")
            for first, second in pairwise(spans if is_stray else ())
            if second.start - first.end < 0.5
        ]
    phones = tuple(phone for word in own for phone in word.phones)
    return Alignment(tuple(word.span for word in own), phones, tuple(sorted(others)))


def _within(alignment: Alignment, stretches: Sequence[tuple[float, float]]) -> Alignment:
    is_kept = inside(stretches)
    left_out = [Span(end, start, "") for (_, end), (start, _) in pairwise(stretches) if start > end]
    return replace(
        alignment,
        words=tuple(filter(is_kept, alignment.words)),
        phones=tuple(filter(is_kept, alignment.phones)),
        others=(*filter(is_kept, alignment.others), *left_out),
    )
