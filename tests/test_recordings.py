import json
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth
import pytest
from helpers import UNEXPLAINED, command, metric
from parselmouth.praat import call

import speechlens
from speechlens import UserError
from speechlens.models.deep import DeepNetwork
from speechlens.pipeline.audio.hearing import heard
from speechlens.pipeline.audio.phones import vowels_among
from speechlens.pipeline.audio.sound import RATE, Sound, decode, encode
from speechlens.pipeline.audio.synthetic import speak, spoken_cohort
from speechlens.pipeline.audio.timing import pauses
from speechlens.pipeline.audio.vowels import harmonic_differences, measure_vowels
from speechlens.pipeline.measures.acoustic import VOWEL_MEASURES, hearing_of
from speechlens.pipeline.reading.entries import ReadOptions
from speechlens.pipeline.reading.recording import read_sample, rescripted
from speechlens.pipeline.synthetic import picnic_cohort
from speechlens.records import Alignment, Recording, Span

SAID = picnic_cohort(seed=31, n_positive=1, n_negative=0)["text"][0]
OTHER = "Payment is due within thirty days of delivery, unless both parties agree in writing. " * 4


def save(path, samples, rate=RATE):
    parselmouth.Sound(samples, rate).save(str(path), "WAV")
    return path


def listened(path, transcript=None, **options):
    return heard(read_sample(path, ReadOptions(**options), transcript))


@pytest.fixture(scope="module")
def spoken(tmp_path_factory):
    """`known.wav` has the synthesiser's TextGrid beside it. `bare.mp3` is the same speech."""
    folder = tmp_path_factory.mktemp("spoken")
    speak(SAID, folder / "known.wav")
    (folder / "bare.mp3").write_bytes(encode(decode(Recording(folder / "known.wav"))))
    (folder / "said.txt").write_text(SAID)
    (folder / "other.txt").write_text(OTHER)
    return folder


def harmonics(f0, levels, seconds=0.3):
    times = np.arange(int(seconds * RATE)) / RATE
    waves = (10 ** (db / 20) * np.sin(2 * np.pi * f0 * n * times + n) for n, db in levels.items())
    return 0.1 * sum(waves)


@pytest.mark.parametrize("f0", [97, 143, 231])
def test_amplitudes_are_those_of_known_harmonics(f0):
    levels = dict.fromkeys(range(1, 20), -35) | {1: 0, 2: -6, 4: 3, 9: -12, 13: -21}
    track = np.array([0.15]), np.array([f0])
    found = harmonic_differences(
        Sound(harmonics(f0, levels)), Span(0.05, 0.25, "a"), track, f0 * np.array([4.2, 8.7, 13])
    )
    assert found == pytest.approx([6, -3, 12, 21], abs=0.3)


def test_a_synthesised_vowel_gives_back_its_pitch_formants_and_amplitudes():
    f0, formants = 120, np.array([600, 1200, 2520, 3480, 4440])
    at = 2j * np.pi * f0 * np.arange(1, 42)[:, None]
    poles = -np.pi * 90 + 2j * np.pi * formants
    gains = np.abs(np.prod(np.abs(poles) ** 2 / (at - poles) / (at - poles.conj()), axis=1))
    levels = dict(enumerate(20 * np.log10(gains / np.arange(1, 42)), start=1))
    sound = Sound(np.concatenate([harmonics(f0, levels), np.zeros(RATE // 2)]))
    columns, _ = measure_vowels(sound, [Span(0.05, 0.25, "a"), Span(0.5, 0.7, "a")])
    assert columns["f0_mean"][0] == pytest.approx(f0, abs=0.5)
    assert [columns[f"f{n}_50"][0] for n in (1, 2, 3)] == pytest.approx(formants[:3], rel=0.04)
    for name, number in {"h1_h2": 2, "h1_a1": 5, "h1_a2": 10, "h1_a3": 21}.items():
        assert columns[name][0] == pytest.approx(levels[1] - levels[number], abs=0.5)
    assert all(np.isnan(values[1]) for values in columns.values())


@pytest.mark.parametrize(
    ("phones", "vowels"),
    [
        ("DH AH0 V OY1 Y {NS} ER", "AH0 OY1 ER"),
        ("dh ah v y iy en", "ah iy"),
        ("ð ə v ˈɔɪ j ã aw", "ə ˈɔɪ ã aw"),
        ('D @ v V j { 3` "aU N', '@ V { 3` "aU'),
    ],
)
def test_vowels_are_found_in_each_alphabet(phones, vowels):
    spans = [Span(at, at + 1, label) for at, label in enumerate(phones.split())]
    assert [span.label for span in vowels_among(spans)] == vowels.split()


def test_anothers_turn_is_no_pause():
    words = tuple(Span(start, start + 1, "w") for start in (0, 1.1, 3, 6))
    assert pauses(Alignment(words, (), (Span(4.5, 5, "yes"),))) == [Span(2.1, 3, "")]


@pytest.mark.parametrize(
    ("container", "codec"),
    [("wav", "pcm_s24le"), ("flac", "flac"), ("ipod", "aac"), ("mp3", "mp3")],
)
def test_every_format_decodes_and_is_refused_when_cut_short(container, codec):
    tone = Sound(harmonics(200, {1: 0, 2: -6}, seconds=6))
    content = encode(tone, container, codec)
    sound = decode(Recording(content))
    assert sound.duration == pytest.approx(6, abs=0.1)
    assert np.abs(np.fft.rfft(sound.samples[RATE : 2 * RATE])).argmax() == 200
    with pytest.raises(UserError, match="cut short"):
        decode(Recording(content[: len(content) // 2]))


def test_a_channel_and_stretches_leave_out_the_other_speaker(tmp_path):
    times = np.arange(2 * 44100) / 44100
    path = save(tmp_path / "two.wav", 0.5 * np.sin(2 * np.pi * np.outer([200, 300], times)), 44100)
    recording = read_sample(path, ReadOptions(channel="right", stretches="0:01 - 2")).recording
    samples = decode(recording).samples
    assert not samples[:RATE].any() and np.abs(np.fft.rfft(samples[-RATE:])).argmax() == 300
    for options, message in [({}, "who speaks"), ({"stretches": "5-2"}, "start-end")]:
        with pytest.raises(UserError, match=message):
            read_sample(path, ReadOptions(**options))


def test_alignment_finds_the_synthesisers_vowels_and_exports_for_praat(spoken, tmp_path, capsys):
    truth = hearing_of(listened(spoken / "known.wav")).vowels
    out = tmp_path / "aligned.TextGrid"
    align = ["align", spoken / "bare.mp3", "--transcript", spoken / "said.txt", "--out", out]
    assert command(capsys, *align)[0] == 0
    assert isinstance(parselmouth.read(str(out)), parselmouth.TextGrid)
    found = hearing_of(listened(spoken / "bare.mp3", out)).vowels
    hits = [any(v.start <= (t.start + t.end) / 2 <= v.end for v in found) for t in truth]
    # The aligner's models are of human voices, on which test_real_files asks for more.
    assert np.mean(hits) > 0.7


@pytest.mark.parametrize("with_phones", [False, True])
def test_the_examiner_is_not_measured_and_a_non_word_is(with_phones, tmp_path):
    turns = [
        "Tell me what you see here.",
        "A boy is flumbering the kite.",
        "Anything else?",
        "A dog.",
    ]
    speak(" ".join(turns), tmp_path / "talk.wav")
    (tmp_path / "talk.txt").write_text(
        "Examiner: {}\nPatient: {}\nExaminer: {}\nPatient: {}".format(*turns)
    )
    transcript = listened(tmp_path / "talk.wav", None if with_phones else tmp_path / "talk.txt")
    hearing = hearing_of(transcript)
    words = [word.label.lower().strip(".") for word in hearing.alignment.words]
    assert (
        words
        == list(transcript.words)
        == ["a", "boy", "is", "flumbering", "the", "kite", "a", "dog"]
    )
    assert 9 <= len(hearing.vowels) <= 10


def test_features_has_a_row_for_each_vowel_with_the_40_predictors(voices, tmp_path, capsys):
    voices[:2].to_csv(tmp_path / "cohort.csv", index=False)
    out = tmp_path / "vowels.csv"
    assert (
        command(capsys, "features", tmp_path / "cohort.csv", "--set", "acoustic", "--out", out)[0]
        == 0
    )
    table = pd.read_csv(out)
    assert len(VOWEL_MEASURES) == 40 and {m.name for m in VOWEL_MEASURES} < set(table)
    assert len(table) > 100 and not (table.filter(regex=r"^f\d_") == 0).any(axis=None)
    np.testing.assert_allclose(table["duration"], table["end"] - table["start"])


def test_a_run_adds_companions_and_a_combination_of_its_models(acoustic):
    by_model = acoustic.predictions.set_index(["model", "sample_id"])["p_positive"].unstack(0)
    assert {"acoustic-svm", "acoustic-forest", "acoustic-tree"} < set(by_model)
    np.testing.assert_allclose(
        by_model["combined"], by_model[["acoustic", "transformer"]].mean(axis=1)
    )
    assert set(acoustic.importance["model"]) == {"acoustic"}


def test_a_folder_of_slower_and_faster_voices_is_told_apart(tmp_path):
    table = spoken_cohort(tmp_path / "all", seed=5)
    for row in table.itertuples():
        (tmp_path / "cohort" / row.label).mkdir(parents=True, exist_ok=True)
        for path in map(Path, (row.audio, row.alignment)):
            path.rename(tmp_path / "cohort" / row.label / path.name)
    cohort = speechlens.read_cohort(tmp_path / "cohort", participant_from="name")
    run = speechlens.run(cohort, tmp_path / "run", models="acoustic")
    assert len(run.samples) == 24 and metric(run, "auc", "acoustic")["value"] > 0.85


def test_a_bare_mp3_is_predicted_and_marked_and_kept_from_a_text_model(acoustic, spoken, capsys):
    predict = ["predict", acoustic.folder.path, spoken / "bare.mp3", "--json"]
    assert command(capsys, *predict)[0] == 2
    result = json.loads(command(capsys, *predict, "--single-speaker")[1])[0]
    assert result["model"] == "acoustic" and result["predicted"] and result["measures"]
    assert any("Machine transcript" in warning for warning in result["warnings"])
    refused = acoustic.explain(spoken / "bare.mp3", model="transformer", single_speaker=True)
    assert refused.status == "refused" and "fillers" in refused.warnings[0]
    assert acoustic.explain(
        spoken / "bare.mp3", transcript=spoken / "said.txt", model="combined"
    ).predicted


def test_an_exported_machine_transcript_stays_marked(tmp_path, capsys):
    speak("The boy is flying a kite in the park.", tmp_path / "a.wav")
    (tmp_path / "a.TextGrid").unlink()
    command(
        capsys, "align", tmp_path / "a.wav", "--single-speaker", "--out", tmp_path / "a.TextGrid"
    )
    again = read_sample(tmp_path / "a.wav", ReadOptions())
    assert again.machine_made and {"the", "is"} < set(again.words)


def test_bad_recordings_get_a_message_and_no_prediction(acoustic, spoken, tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 60 * RATE)
    (tmp_path / "cut.wav").write_bytes((spoken / "known.wav").read_bytes()[:200_000])
    cases = [
        (save(tmp_path / "silent.wav", 0 * noise), None, "silent"),
        (save(tmp_path / "hiss.wav", noise[: 5 * RATE]), None, "No speech"),
        (save(tmp_path / "noise.wav", noise), spoken / "known.TextGrid", "No voice"),
        (tmp_path / "hiss.wav", spoken / "said.txt", "does not match"),
        (tmp_path / "hiss.wav", spoken / "known.TextGrid", "runs past"),
        (save(tmp_path / "clip.wav", noise[:480]), None, "too short"),
        (tmp_path / "cut.wav", None, "cut short"),
        (spoken / "bare.mp3", spoken / "other.txt", "does not match"),
    ]
    for path, transcript, message in cases:
        prediction = acoustic.explain(path, transcript=transcript, single_speaker=True)
        assert prediction.predicted is None and message in prediction.warnings[0], path


def test_a_refused_recording_can_be_removed_and_the_run_resumed(voices, tmp_path):
    table = voices.copy()
    table.loc[0, "audio"] = str(save(tmp_path / "silent.wav", np.zeros(RATE)))
    with pytest.raises(UserError, match="synthetic-001: The recording is silent"):
        speechlens.run(table, tmp_path / "run", models="acoustic", **UNEXPLAINED)
    run = speechlens.run(table[2:], tmp_path / "run", models="acoustic", **UNEXPLAINED)
    assert len(list(run.folder.path.glob("recordings/*"))) == len(table) - 2


def test_the_paper_protocol_scores_vowels_with_a_new_network_in_each_fold(
    voices, tmp_path, monkeypatch
):
    monkeypatch.setattr(DeepNetwork.__init__, "__defaults__", (1,))
    monkeypatch.setattr("speechlens.pipeline.explain.importance.SHUFFLES", 2)
    run = speechlens.run(voices, tmp_path, models="acoustic", protocol="paper", folds=2)
    own = run.vowel_predictions.query("model == 'acoustic'")
    accuracy = metric(run, "accuracy", "acoustic")
    assert len(own) == len(run.vowels) and accuracy["unit"] == "vowel"
    assert accuracy["value"] == pytest.approx((own["predicted"] == own["label"]).mean())
    assert own.groupby("participant_id")["fold"].nunique().max() == 1
    rows, targets = np.float32([[0, 1], [1, 0]]), np.eye(2)
    first, second = (DeepNetwork().fit(rows, targets, np.ones(2), 0) for _ in range(2))
    np.testing.assert_equal(first, second)
    assert [first[str(n)].shape[0] for n in range(0, 18, 2)] == [350] * 8 + [2]


def test_a_correction_keeps_the_examiners_turns_in_place():
    script = [
        (word.lower(), word.islower()) for word in ("SO", "a", "bow", "runs", "AND", "a", "dog")
    ]
    changed = rescripted(
        Recording(b"", script=tuple(script)), ["uh", "a", "boy", "runs", "a", "dog"]
    )
    assert (
        " ".join(w if is_own else w.upper() for w, is_own in changed.script)
        == "SO uh a boy runs AND a dog"
    )


def test_overlapping_stretches_merge_and_padding_after_an_mp3_is_harmless(spoken):
    options = ReadOptions(stretches="0-1:00, 10-20, 50-70")
    assert read_sample(spoken / "bare.mp3", options).recording.stretches == ((0, 70),)
    content = (spoken / "bare.mp3").read_bytes()
    padded, whole = (decode(Recording(own)).duration for own in (content + bytes(2000), content))
    assert padded == pytest.approx(whole, abs=0.2)


@pytest.mark.parametrize("form", ["TEXT", "SHORT_TEXT"])
def test_whatever_praat_writes_is_read(form, tmp_path):
    grid = parselmouth.TextGrid(-0.5, 2, ["speech", "beats"], ["beats"])
    call(grid, "Insert boundary", 1, 6.25e-05)
    call(grid, "Set interval text", 1, 2, 'The item [unclear] fell! "Oh" xmin = 3')
    call(grid, "Insert point", 2, 1, "x")
    grid.save(str(tmp_path / "a.TextGrid"), form)
    transcript = read_sample(tmp_path / "a.TextGrid", ReadOptions())
    assert transcript.words == ("the", "item", "fell", "oh", "xmin", "3")
    assert transcript.utterances[0].start == 6.25e-05
