"""From a file, an upload or pasted text to a participant's transcript."""

from pathlib import Path

from speechlens.errors import UserError
from speechlens.pipeline.reading import captions, chat, files, salt, tiers
from speechlens.pipeline.reading.conversation import Conversation
from speechlens.pipeline.reading.docx import docx_text
from speechlens.pipeline.reading.grid import TABLE_SUFFIXES
from speechlens.pipeline.reading.plain import parse_plain
from speechlens.records import Transcript, Utterance
from speechlens.words import tidy

# Content decides the format, since pasted text has no name. Where it is silent, the suffix does,
# so that a damaged file is refused and its markup never taken for speech.
_FORMATS = [
    ({".textgrid"}, tiers.looks_like_textgrid, tiers.parse_textgrid),
    ({".eaf"}, tiers.looks_like_elan, tiers.parse_elan),
    ({".vtt", ".srt"}, captions.looks_like_captions, captions.parse_captions),
    ({".cha"}, chat.looks_like_chat, chat.parse_chat),
    ({".slt"}, salt.looks_like_salt, salt.parse_salt),
]
TRANSCRIPT_SUFFIXES = {".txt", ".docx"}.union(*(suffixes for suffixes, _, _ in _FORMATS))
_UNREADABLE_STARTS = ("{\\rtf", "%PDF-", "<?xml", "<!DOCTYPE", "<html")


def parse_text(text: str, suffix: str = "") -> Conversation:
    files.check_size(len(text), files.MAX_TRANSCRIPT_BYTES)
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    parsers = [parse for _, is_it, parse in _FORMATS if is_it(text)]
    parsers += [parse for suffixes, _, parse in _FORMATS if suffix in suffixes and text.strip()]
    if parsers:
        return parsers[0](text)
    if text.startswith(_UNREADABLE_STARTS):
        raise UserError("RTF, PDF and web pages cannot be read. Save it as .docx or plain text.")
    return parse_plain(text)


def parse_bytes(content: bytes, name: str) -> Conversation:
    suffix = Path(name).suffix.lower()
    if suffix in {".doc", ".odt", ".pages", ".pdf", ".rtf"}:
        raise UserError(f"A {suffix} file cannot be read. Save it as .docx or plain text.")
    if suffix in files.AUDIO_SUFFIXES:
        raise UserError("It is a recording, not a transcript.")
    if suffix in TABLE_SUFFIXES:
        raise UserError("It is a table, not one transcript. Give it as a cohort.")
    return parse_text(docx_text(content) if suffix == ".docx" else files.decode(content), suffix)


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
