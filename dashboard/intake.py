"""Taking in a new sample: pasted, uploaded or recorded, and then perhaps edited."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import streamlit as st

from speechlens.dashboard import page, work
from speechlens.dashboard.visit import Visit
from speechlens.errors import UserError
from speechlens.pipeline.audio.hearing import heard
from speechlens.pipeline.reading.conversation import Conversation
from speechlens.pipeline.reading.entries import ReadOptions
from speechlens.pipeline.reading.files import AUDIO_SUFFIXES
from speechlens.pipeline.reading.recording import is_audio, read_recording, rescripted
from speechlens.pipeline.reading.speakers import ChoiceNeeded
from speechlens.pipeline.reading.transcript import TRANSCRIPT_SUFFIXES, parse_bytes, parse_text
from speechlens.records import Transcript
from speechlens.seeds import digest
from speechlens.settings import LISTENERS

_ALONE, _CHANNEL, _STRETCHES = (
    "Only the patient",
    "The patient has a channel",
    "The patient has stretches",
)


def ask_for_sample(visit: Visit, slot: str) -> Transcript | None:
    """`slot` tells two samples on one page apart."""
    ways = ["Paste", "Upload", "Record"]
    usual = "Upload" if visit.run.models[0] in LISTENERS else "Paste"
    way = st.segmented_control(
        "Sample",
        ways,
        default=usual,
        required=True,
        key=f"{slot}-way",
        label_visibility="collapsed",
    )
    audio, written = None, []
    if way == "Paste":
        with st.form(f"{slot}-paste", border=False):
            text = st.text_area("Paste a transcript", height=140, key=f"{slot}-text")
            st.form_submit_button("Predict and explain", type="primary")
        written = [parse_text(text)] if text else []
    elif way == "Upload":
        audio, written = _uploaded(slot)
    elif recorded := st.audio_input("Record the task", key=f"{slot}-microphone"):
        audio = recorded.getvalue()
    if audio is None:
        return _chosen(written[0].transcript, slot) if written else None
    if written:
        return _chosen(
            lambda **choices: read_recording(audio, written, ReadOptions(**choices)), slot
        )
    options = _who_speaks(slot)
    return listened(visit, read_recording(audio, [], options), f"{slot}-draft") if options else None


def _uploaded(slot: str) -> tuple[bytes | None, list[Conversation]]:
    uploads = st.file_uploader(
        "A transcript, a recording, or a recording with its transcript or TextGrid",
        type=sorted(TRANSCRIPT_SUFFIXES | AUDIO_SUFFIXES),
        accept_multiple_files=True,
        key=f"{slot}-files",
    )
    sounds = [upload.getvalue() for upload in uploads if is_audio(Path(upload.name))]
    texts = [upload for upload in uploads if not is_audio(Path(upload.name))]
    if len(sounds) > 1 or (len(texts) > 1 and not sounds):
        raise UserError("Give one sample at a time. Remove the other files.")
    return next(iter(sounds), None), [parse_bytes(text.getvalue(), text.name) for text in texts]


def _chosen(read: Callable[..., Transcript], slot: str) -> Transcript | None:
    """A selector appears for each thing that the text leaves open."""
    choices: dict[str, str] = {}
    while True:
        try:
            return read(**choices)
        except ChoiceNeeded as question:
            if question.option in choices:
                raise
            label, key = f"Which {question.option}?", f"{slot}-{question.option}"
            if (answer := st.selectbox(label, question.choices, index=None, key=key)) is None:
                return None
            choices[question.option] = answer


def _who_speaks(slot: str) -> ReadOptions | None:
    ways = [_ALONE, _CHANNEL, _STRETCHES]
    way = st.radio(
        "Who speaks in this recording?", ways, index=None, horizontal=True, key=f"{slot}-who"
    )
    if way == _CHANNEL:
        channel = st.radio(
            "Which channel?", ["left", "right"], index=None, horizontal=True, key=f"{slot}-side"
        )
        return ReadOptions(channel=channel) if channel else None
    if way == _STRETCHES:
        times = st.text_input("When?", placeholder="0:05-1:10, 1:20-2:00", key=f"{slot}-when")
        return ReadOptions(stretches=times) if times else None
    return ReadOptions(single_speaker=True) if way else None


def sample_key(transcript: Transcript) -> str:
    return digest(transcript.text, transcript.recording and transcript.recording.key)[:16]


def listened(visit: Visit, transcript: Transcript, slot: str) -> Transcript:
    if not transcript.recording or transcript.recording.hearing:
        return transcript
    return work.result(
        visit, work.SLOW, slot, sample_key(transcript), lambda: heard(transcript, apart=True),
        "Listening to the recording", before=lambda: work.spend(visit, transcript),
    )  # fmt: skip


def edited(transcript: Transcript, slot: str) -> Transcript:
    """Shows the words as read, and returns the sample with any changes made to them."""
    key, is_draft = f"{slot}-edit-{sample_key(transcript)}", transcript.machine_made
    title = "Correct the machine's transcript" if is_draft else "See and edit the words as read"
    with st.expander(f"{title} ({len(transcript.words)})"), st.form(key, border=False):
        page.text(" ".join(transcript.words), "sl-key")
        text = st.text_area("The text", transcript.text, height=160, key=f"{key}-text")
        is_checked = is_draft and st.checkbox(
            "I have checked it against the recording, fillers included", key=f"{key}-checked"
        )
        st.form_submit_button("Predict again")
    is_draft = is_draft and not is_checked
    if (text, is_draft) == (transcript.text, transcript.machine_made):
        return transcript
    changed, recording = parse_text(text).transcript(), transcript.recording
    if recording and not recording.alignment:
        recording = rescripted(recording, changed.words)
    return replace(changed, recording=recording, machine_made=is_draft)
