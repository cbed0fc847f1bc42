"""The audio path against public reference data: its accuracy and its speed.

DIR holds `vowels/` (Hillenbrand, Getty, Clark and Wheeler 1995) and `textgrids/`.
"""

import argparse
import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth
from common import show
from parselmouth.praat import call

import speechlens
from speechlens.pipeline.audio.listening import listen
from speechlens.pipeline.audio.sound import RATE, Sound, decode, encode
from speechlens.pipeline.audio.vowels import measure_vowels
from speechlens.pipeline.reading.entries import ReadOptions
from speechlens.pipeline.reading.recording import read_sample
from speechlens.records import Recording, Span

CONNECTED = {
    "polyglotdb/acoustic_corpus.wav": "polyglotdb/acoustic_corpus.TextGrid",
    "mfa/cold_corpus_24bit.wav": "mfa/cold_corpus.TextGrid",
    "praatio/mary.wav": "praatio/mary.TextGrid",
}


def vowel_accuracy(folder: Path) -> None:
    cohort = speechlens.read_cohort(folder / "cohort.csv")
    with tempfile.TemporaryDirectory() as scratch:
        run = speechlens.run(cohort, Path(scratch, "real"), models="acoustic")
        scores = {"true labels": run.metrics}
        ours = run.vowels
        for seed in range(3):
            labels = np.random.default_rng(seed).permutation([s.label for s in cohort.samples])
            mixed = (replace(s, label=str(x)) for s, x in zip(cohort.samples, labels, strict=True))
            shuffled = replace(cohort, samples=tuple(mixed))
            out = Path(scratch, str(seed))
            scores[f"shuffle {seed}"] = speechlens.run(shuffled, out, models="acoustic").metrics
    both = ours.merge(pd.read_csv(folder / "measured.csv"), on=["sample_id", "vowel"])
    # The settings were chosen on every other speaker.
    tuned = both["sample_id"].isin(sorted(set(both["sample_id"]))[::2])
    rows = {}
    for name, own in {"all": both, "tuned on": both[tuned], "not tuned on": both[~tuned]}.items():
        f1, f2 = ((own[f"f{n}_50_x"] / own[f"f{n}_50_y"] - 1).abs().dropna() for n in (1, 2))
        octaves = np.log2(own["f0_mean"] / own["f0_steady"]).abs()
        rows[name] = [f1.median(), f2.median(), (f2 > 0.2).mean(), (~(octaves < 0.5)).mean()]
    columns = ["F1 error", "F2 error", "F2 over 20% off", "octave errors or no F0"]
    show("Percent", 100 * pd.DataFrame(rows, columns).T)
    table = pd.concat(scores).query("metric == 'balanced_accuracy' and model == 'acoustic'")
    show("Man, woman or child", table[["value", "low", "high"]].droplevel(1))


def from_words(audio: Path, grid: Path) -> tuple[Recording, tuple[Span, ...]]:
    known = read_sample(audio, ReadOptions(), grid)
    assert known.recording
    script = tuple((word, True) for word in known.words)
    return Recording(audio, script=script), listen(known.recording).vowels


def alignment_accuracy(folder: Path) -> None:
    hits = {}
    for audio, grid in CONNECTED.items():
        recording, truth = from_words(folder / audio, folder / grid)
        found = listen(recording).vowels
        hits[audio] = [any(v.start <= (t.start + t.end) / 2 <= v.end for v in found) for t in truth]
    hits["all"] = [hit for own in hits.values() for hit in own]
    table = {name: {"vowels": len(own), "found": np.mean(own)} for name, own in hits.items()}
    show("Reference midpoints inside a vowel that we found", pd.DataFrame(table).T)


def usual_loop(sound: Sound, vowels: tuple[Span, ...]) -> None:
    whole = parselmouth.Sound(sound.samples.astype(float), RATE)
    for vowel in vowels:
        part = whole.extract_part(vowel.start - 0.05, vowel.end + 0.05, preserve_times=True)
        formants, pitch = part.to_formant_burg(), part.to_pitch()
        for number in range(1, 6):
            for share in (0.25, 0.5, 0.75):
                formants.get_value_at_time(number, vowel.start + share * (vowel.end - vowel.start))
        call(pitch, "Get mean", 0, 0, "Hertz")
        for extreme in ("minimum", "maximum"):
            call(pitch, f"Get {extreme}", 0, 0, "Hertz", "Parabolic")
        levels = call(part.to_spectrum(), "To Ltas (1-to-1)")
        for centre in (200, 400, 600, 1500, 2500):
            call(levels, "Get maximum", 0.9 * centre, 1.1 * centre, "None")


def speed(folder: Path) -> None:
    audio, grid = next(iter(CONNECTED.items()))
    once, _ = from_words(folder / audio, folder / grid)
    sound, rows = decode(once), {}
    for minutes in (2, 30):
        times = round(60 * minutes / sound.duration + 0.4)
        long = Sound(np.tile(sound.samples, times))
        recording = Recording(encode(long, "flac", "flac"), script=once.script * times)
        clock = [time.perf_counter()]
        vowels = listen(recording).vowels
        clock.append(time.perf_counter())
        for measure in (measure_vowels, usual_loop):
            measure(long, vowels)
            clock.append(time.perf_counter())
        whole, ours, usual = np.diff(clock)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        rows[minutes] = [len(vowels), whole, long.duration / whole, ours, usual / ours, peak]
    columns = ["vowels", "seconds", "x real time", "measuring, s", "x the loop", "peak GB"]
    show("Minutes of speech, with a transcript", pd.DataFrame(rows, columns).T)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DIR")
    data = parser.parse_args().data
    alignment_accuracy(data / "textgrids")
    speed(data / "textgrids")
    vowel_accuracy(data / "vowels")


if __name__ == "__main__":
    main()
