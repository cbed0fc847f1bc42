"""From a file, an upload or pasted text to a participant's transcript."""

from pathlib import Path

from speechlens.errors import UserError
from speechlens.pipeline.reading import files
from speechlens.pipeline.reading.conversation import Conversation
from speechlens.pipeline.reading.plain import parse_plain
from speechlens.records import Transcript, Utterance
from speechlens.words import tidy

TRANSCRIPT_SUFFIXES = {".txt"}


def parse_text(text: str) -> Conversation:
    files.check_size(len(text), files.MAX_TRANSCRIPT_BYTES)
    return parse_plain(text)


def parse_bytes(content: bytes, name: str) -> Conversation:
    return parse_text(files.decode(content))


def parse_file(path: Path) -> Conversation:
    return parse_bytes(files.read_bytes(path, files.MAX_TRANSCRIPT_BYTES), path.name)


def read_text(text: str, *, speaker: str | None = None, task: str | None = None) -> Transcript:
    return parse_text(text).transcript(speaker, task)


def read_transcript(
    path: str | Path, *, speaker: str | None = None, task: str | None = None
) -> Transcript:
    try:
        return parse_file(Path(path)).transcript(speaker, task)
    except UserError as error:
        raise error.at(str(path)) from None


def read_any_text(text: str) -> Transcript:
    """Explainers send mutilated and empty texts. What cannot be read is taken word for word."""
    try:
        return read_text(text)
    except UserError:
        return Transcript((Utterance(tidy(text)),))
