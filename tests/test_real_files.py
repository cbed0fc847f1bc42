"""Files as users save them, and public corpora where they are at hand."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SHARED_DATA, command

from speechlens import UserError
from speechlens.pipeline.audio.listening import listen
from speechlens.pipeline.reading.entries import ReadOptions
from speechlens.pipeline.reading.recording import read_sample
from speechlens.pipeline.reading.transcript import parse_file

INPUTS = Path(__file__).with_name("inputs")
CASES = json.loads((INPUTS / "cases.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_case(case, capsys):
    path = INPUTS / case["file"]
    if "samples" in case or "cohort_refusal" in case:
        code, out, err = command(capsys, "check", path, "--json")
    else:
        code, out, err = command(capsys, "read", path, *case.get("args", []))
    if "words" in case:
        assert (code, out) == (0, case["words"] + "\n")
    elif "samples" in case:
        read = {
            s["sample_id"]: [s["label"].lower(), s["n_words"]] for s in json.loads(out)["samples"]
        }
        assert (code, read) == (0, case["samples"])
    else:
        assert code == 2
        assert all(part in err for part in case.get("refusal") or case["cohort_refusal"])


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs TalkBank's and the aligners' files")
@pytest.mark.parametrize("pattern", ["chat/*.cha", "textgrids/*/*.TextGrid"])
def test_public_files_are_read_or_refused_for_a_true_reason(pattern):
    paths, read = sorted(SHARED_DATA.glob(pattern)), 0
    for path in paths:
        try:
            conversation = parse_file(path)
            for segment in conversation.segments:
                assert not re.search(
                    r"[&@\[\]<>+_%=*(){}\x15]|\b(xxx|yyy|www|sil|sp)\b", segment.text
                ), path
            read += bool(conversation.transcript().words)
        except UserError as error:
            assert re.search("no words of speech|--speaker|--task", str(error)), path
    assert read > len(paths) / 2


@pytest.mark.skipif(not (SHARED_DATA / "vowels").exists(), reason="needs the public recordings")
def test_real_speech_is_aligned_and_its_formants_agree_with_hand_measurement():
    def vowels(audio, **changes):
        transcript = read_sample(SHARED_DATA / audio, ReadOptions())
        script = tuple((word, True) for word in transcript.words)
        return listen(replace(transcript.recording, script=script, **changes))

    audio = "textgrids/polyglotdb/acoustic_corpus.wav"
    truth, found = vowels(audio).vowels, vowels(audio, alignment=None).vowels
    assert (
        np.mean([any(v.start <= (t.start + t.end) / 2 <= v.end for v in found) for t in truth])
        > 0.85
    )
    measured = pd.read_csv(SHARED_DATA / "vowels/measured.csv")
    for speaker in ("b03", "m03", "w03"):
        ours = vowels(f"vowels/audio/{speaker}.wav").measures["f2_50"]
        assert (measured.query("sample_id == @speaker")["f2_50"] / ours - 1).abs().median() < 0.04
