"""Getting at a file's bytes and text, within stated limits."""

import io
import zipfile
from pathlib import Path

from bs4 import UnicodeDammit

from speechlens.errors import UserError

MB = 2**20
MAX_WORDS = 20_000
MAX_SAMPLES = 20_000
MAX_TRANSCRIPT_BYTES = 20 * MB
MAX_TABLE_BYTES = 200 * MB
MAX_AUDIO_BYTES = 2000 * MB
AUDIO_SUFFIXES = {".wav", ".flac", ".mp3", ".m4a"}
MAX_UNPACKED_BYTES = 200 * MB
TOO_MANY_WORDS = f"It has over {MAX_WORDS:,} words, the limit for a sample. Split it."


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise UserError(f"It is over the limit of {limit // MB} MB.")


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            check_size(path.stat().st_size, limit)
            content = file.read(limit + 1)  # a pipe has no size to check beforehand
    except FileNotFoundError:
        raise UserError("There is no such file. Check its name and folder.") from None
    except (OSError, ValueError) as error:
        raise UserError(f"It cannot be opened ({getattr(error, 'strerror', error)}).") from None
    check_size(len(content), limit)
    return content


def decode(content: bytes) -> str:
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise UserError("It is not a text file. Save it as plain text in UTF-8.")
    return text


def office_file(content: bytes) -> io.BytesIO:
    """A docx or xlsx, which is a zip archive, once it is known to be safe to unpack."""
    stream = io.BytesIO(content)
    with zipfile.ZipFile(stream) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MAX_UNPACKED_BYTES:
        raise UserError(f"It unpacks to over the limit of {MAX_UNPACKED_BYTES // MB} MB.")
    return stream
