"""Pitch, formants and harmonic amplitudes of each vowel, in a few calls to Praat.

The usual script cuts out a vowel and analyses all of it, vowel by vowel. Here only the frames that
are wanted are cut out, laid end to end, and analysed at once.
"""

import warnings
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import parselmouth
from parselmouth.praat import call
from scipy.signal import resample_poly

from speechlens.models.base import Floats
from speechlens.pipeline.audio.sound import RATE, Sound
from speechlens.records import Span

POINTS = (25, 50, 75)
N_FORMANTS = 5
_FRAME = 0.05  # Praat's Gaussian window for its usual effective length of 25 ms
_CEILING_STEPS = range(-750, 751, 250)
_WIDEST_PITCH_RANGE = (50.0, 700.0)
_PITCH_STEP = 0.01
_VOWELS_TO_FIT = 48
_VOWELS_AT_ONCE = 256
_PERIODS = 6

Track = tuple[Floats, Floats]  # the times of a vowel's voiced frames, and their pitch


def measure_vowels(sound: Sound, vowels: Sequence[Span]) -> tuple[dict[str, Floats], list[Track]]:
    """A column for each measurement, with NaN for what cannot be measured."""
    some = vowels[:: -(-len(vowels) // _VOWELS_TO_FIT)]
    pitch_range = _fit_pitch_range(sound, some)
    batches = [vowels[at : at + _VOWELS_AT_ONCE] for at in range(0, len(vowels), _VOWELS_AT_ONCE)]
    tracks = [track for batch in batches for track in _pitch(sound, batch, *pitch_range)]
    ceiling = _fit_ceiling(sound, some, np.concatenate([pitch for _, pitch in tracks]))
    shares = np.array(POINTS) / 100
    formants = np.concatenate([_formants(sound, _times(b, shares), ceiling) for b in batches])
    # Praat finds plausible formants in any noise, so only a voiced vowel's are believed.
    formants[[not len(pitch) for _, pitch in tracks]] = np.nan
    columns = {
        f"f{number + 1}_{point}": formants[:, index, number]
        for number in range(N_FORMANTS)
        for index, point in enumerate(POINTS)
    }
    for name, summary in (("f0_min", np.min), ("f0_mean", np.mean), ("f0_max", np.max)):
        columns[name] = np.array([summary(pitch) if len(pitch) else np.nan for _, pitch in tracks])
    levels = [
        harmonic_differences(sound, vowel, track, own[POINTS.index(50), :3])
        for vowel, track, own in zip(vowels, tracks, formants, strict=True)
    ]
    names = ("h1_h2", "h1_a1", "h1_a2", "h1_a3")
    return columns | dict(zip(names, np.transpose(levels), strict=True)), tracks


def _cut(sound: Sound, start: float, count: int) -> Floats:
    """Samples from this time on, with silence beyond the recording's ends."""
    first = round(start * RATE)
    inside = sound.samples[max(first, 0) : max(first + count, 0)]
    piece = np.zeros(count)
    piece[max(-first, 0) :][: len(inside)] = inside
    return piece


def _pitch(sound: Sound, vowels: Sequence[Span], floor: float, ceiling: float) -> list[Track]:
    margin = 1.5 / floor + _PITCH_STEP  # half of Praat's window, and a frame
    pieces = [
        _cut(sound, v.start - margin, round((v.end - v.start + 2 * margin) * RATE)) for v in vowels
    ]
    pitch = parselmouth.Sound(np.concatenate(pieces), RATE).to_pitch_ac(
        _PITCH_STEP, floor, pitch_ceiling=ceiling, silence_threshold=0.01
    )
    times, frequencies = pitch.xs(), pitch.selected_array["frequency"]
    starts = np.cumsum([0, *map(len, pieces)])[:-1] / RATE + margin
    tracks = []
    for vowel, start in zip(vowels, starts, strict=True):
        own = slice(*np.searchsorted(times, [start, start + vowel.end - vowel.start]))
        voiced = frequencies[own] > 0
        tracks.append((times[own][voiced] - start + vowel.start, frequencies[own][voiced]))
    return tracks


def _fit_pitch_range(sound: Sound, vowels: Sequence[Span]) -> tuple[float, float]:
    """A first, wide pass gives the quartiles. The range around them shuts out octave errors."""
    medians = [np.median(f0) for _, f0 in _pitch(sound, vowels, *_WIDEST_PITCH_RANGE) if len(f0)]
    if not medians:
        return _WIDEST_PITCH_RANGE
    low, high = np.percentile(medians, [25, 75])
    return max(0.65 * low, _WIDEST_PITCH_RANGE[0]), 1.75 * high


def _times(vowels: Sequence[Span], shares: Floats) -> Floats:
    return np.array([vowel.start + (vowel.end - vowel.start) * shares for vowel in vowels])


def _formants(sound: Sound, times: Floats, ceiling: float) -> Floats:
    """Burg's method at each time, (*times.shape, formants). Five are expected below `ceiling`."""
    top = min(ceiling, sound.bandwidth // 250 * 250)
    # A telephone recording has room for fewer formants; Praat counts them in halves.
    expected = round(2 * N_FORMANTS * top / ceiling) / 2
    frames = np.concatenate(
        [_cut(sound, at - _FRAME / 2, int(_FRAME * RATE)) for at in times.ravel().tolist()]
    )
    step = Fraction(int(2 * top), RATE)
    resampled = resample_poly(frames, step.numerator, step.denominator, window=("kaiser", 3.0))
    # Praat centres its frames in the sound, so equal padding leaves one on each piece.
    tracked = parselmouth.Sound(np.pad(resampled, 8), 2 * top).to_formant_burg(
        _FRAME, expected, top, _FRAME / 2
    )
    numbers = range(1, N_FORMANTS + 1)
    found = [call(tracked, "To Matrix", number).values[0] for number in numbers]
    values = np.transpose(found).reshape(*times.shape, N_FORMANTS)
    return np.where(values > 0, values, np.nan)


def _fit_ceiling(sound: Sound, vowels: Sequence[Span], pitch: Floats) -> float:
    """The ceiling under which the speaker's first formants move most smoothly within vowels.

    Pitch says roughly how long the vocal tract is: 5,000 Hz suits a voice of 120 Hz.
    """
    usual = np.clip(np.median(pitch), 110, 270) if len(pitch) else 170
    ceilings = [250 * round((5000 + 10 * (usual - 120) + step) / 250) for step in _CEILING_STEPS]
    times = _times(vowels, np.linspace(0.25, 0.75, 5))
    roughness = []
    for ceiling in ceilings:
        logs = np.log(_formants(sound, times, ceiling)[:, :, :4])
        with warnings.catch_warnings(action="ignore"):  # about vowels without formants
            roughness.append(np.nanmean(np.abs(np.diff(logs, 2, axis=1))))
    return ceilings[int(np.nan_to_num(roughness, nan=np.inf).argmin())]


def harmonic_differences(sound: Sound, vowel: Span, track: Track, formants: Floats) -> Floats:
    """H1 minus H2, A1, A2 and A3, in dB at the midpoint, without correction for the formants.

    An A is the level of the stronger of the two harmonics that flank its formant.
    """
    times, pitch = track
    middle = (vowel.start + vowel.end) / 2
    near = np.abs(times - middle) <= 2 * _PITCH_STEP
    f0 = np.median(pitch[near]) if near.any() else np.nan
    length = min(_PERIODS / f0, vowel.end - vowel.start)
    # With fewer periods, neighbouring harmonics merge.
    if not length * f0 >= 3:
        return np.full(4, np.nan)
    piece = _cut(sound, middle - length / 2, round(length * RATE))
    spectrum = np.abs(np.fft.rfft((piece - piece.mean()) * np.hanning(len(piece)), 8192))
    spacing = f0 * 8192 / RATE

    def level(first: float, last: float) -> float:
        if np.isnan(first):
            return np.nan
        peak = spectrum[int((max(first, 1) - 0.25) * spacing) : int((last + 0.25) * spacing) + 1]
        return 20 * np.log10(peak.max() + 1e-12)

    flanks = [level(np.floor(formant / f0), np.ceil(formant / f0)) for formant in formants]
    return level(1, 1) - np.array([level(2, 2), *flanks])
