"""A recording's analysis as a stored unit, and as part of its transcript."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from speechlens.errors import UserError
from speechlens.models.base import Saved
from speechlens.records import Alignment, Hearing, Recording, Span, Transcript, Utterance

_UTTERANCE_BREAK = 0.5


def analyse(recording: Recording) -> Hearing | UserError:
    """Returns its error, so that one bad recording stops no others."""
    from speechlens.pipeline.audio.listening import listen

    try:
        return listen(recording)
    except UserError as error:
        return error


def heard(transcript: Transcript, *, apart: bool = False) -> Transcript:
    """The transcript with its recording analysed. `apart` does that in another process.

    Praat and the aligner hold Python's lock, which would freeze a server's other pages.
    """
    recording = transcript.recording
    if recording is None or recording.hearing:
        return transcript
    if apart:
        from joblib.externals.loky import get_reusable_executor

        result = get_reusable_executor(1, timeout=600).submit(analyse, recording).result()
    else:
        result = analyse(recording)
    if isinstance(result, UserError):
        raise result
    return with_hearing(transcript, result)


def with_hearing(transcript: Transcript, hearing: Hearing) -> Transcript:
    recording = transcript.recording
    assert recording
    transcript = replace(transcript, recording=replace(recording, hearing=hearing))
    if recording.script or recording.alignment:
        return transcript
    lines: list[list[Span]] = []
    for word in hearing.alignment.words:
        if not lines or word.start - lines[-1][-1].end >= _UTTERANCE_BREAK:
            lines.append([])
        lines[-1].append(word)
    utterances = (Utterance(" ".join(w.label for w in ws), ws[0].start, ws[-1].end) for ws in lines)
    return replace(transcript, utterances=tuple(utterances), machine_made=True)


def to_bytes(hearing: Hearing) -> bytes:
    arrays = {
        "measures": np.array(list(hearing.measures.values())),
        "pitch": hearing.pitch,
        "waveform": hearing.waveform,
        "playable": np.frombuffer(hearing.playable, np.uint8),
    }
    spans = vars(hearing.alignment) | {"vowels": hearing.vowels}
    return Saved(arrays, {"spans": spans, "columns": list(hearing.measures)}).to_bytes()


def read_hearing(path: Path) -> Hearing:
    saved = Saved.read(path)
    spans = {name: tuple(map(Span._make, own)) for name, own in saved.values["spans"].items()}
    vowels = spans.pop("vowels")
    return Hearing(
        Alignment(**spans),
        vowels,
        dict(zip(saved.values["columns"], saved.arrays["measures"], strict=True)),
        saved.arrays["pitch"],
        saved.arrays["waveform"],
        saved.arrays["playable"].tobytes(),
    )
