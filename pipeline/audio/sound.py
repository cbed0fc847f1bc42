"""Decoding and encoding audio, through the FFmpeg in PyAV's wheel."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import av
import numpy as np

from speechlens.errors import UserError
from speechlens.models.base import Floats
from speechlens.records import Recording

RATE = 16_000
MAX_MINUTES = 120
_SHORTEST = 0.5
_SILENT_PEAK = 2e-4
# FFmpeg also reads playlists, which could name other files or addresses.
_CONTAINERS = {"format_whitelist": "wav,w64,flac,mp3,mov"}
_CUT_SHORT = "The recording is cut short or damaged. Copy or export it again."
_TOO_LONG = f"The recording is over the limit of {MAX_MINUTES} minutes. Cut out the task."
_FRAME = RATE // 100


@dataclass(frozen=True)
class Sound:
    """Mono at `RATE`. `bandwidth` is the highest frequency that the file could hold."""

    samples: Floats
    bandwidth: float = RATE / 2

    @property
    def duration(self) -> float:
        return len(self.samples) / RATE

    def windows(self, longest: float = 16.0) -> Iterator[tuple[float, Floats]]:
        """Pieces with their start times, cut at the quietest moments. Pure silence is left out."""
        start, size = 0, int(longest * RATE) // (2 * _FRAME) * 2 * _FRAME
        while start < len(self.samples):
            end = len(self.samples)
            if end - start > size:
                later_half = self.samples[start + size // 2 : start + size]
                power = np.square(later_half).reshape(-1, _FRAME).mean(axis=1)
                quietest = int(np.convolve(power, np.ones(20), "valid").argmin()) + 10
                end = start + size // 2 + quietest * _FRAME
            piece = self.samples[start:end]
            if len(piece) > 10 * _FRAME and np.abs(piece).max() > _SILENT_PEAK:
                yield start / RATE, piece
            start = end


def decode(recording: Recording) -> Sound:
    """The chosen channel or the mean of all, silenced outside the chosen stretches."""
    source = recording.source
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        _check_wav_size(file)
        try:
            with av.open(file, "r", options=_CONTAINERS) as container:
                sound = _decode(container, recording.channel)
        except (av.FFmpegError, ValueError):
            raise UserError(
                "It cannot be read: it is damaged, cut short, or not WAV, FLAC, MP3 or M4A audio."
            ) from None
    if sound.duration < _SHORTEST:
        raise UserError(f"The recording lasts {sound.duration:.2f} s, too short to hold speech.")
    if recording.stretches:
        _keep_only(sound, recording.stretches)
    peak = max(sound.samples.max(), -sound.samples.min())
    if not peak > _SILENT_PEAK:
        raise UserError("The recording is silent. Check the microphone, channel and stretches.")
    # Loudness then says nothing of how near the microphone stood.
    np.multiply(sound.samples, 0.9 / peak, out=sound.samples)
    return sound


def _check_wav_size(file: Any) -> None:
    """FFmpeg reads a shortened WAV to its end without complaint. A streamed one has no size."""
    header, size = file.read(8), file.seek(0, io.SEEK_END)
    declared = int.from_bytes(header[4:], "little")
    if header[:4] == b"RIFF" and size + 1024 < declared < 0x7FFF0000:
        raise UserError(_CUT_SHORT)
    file.seek(0)


def _frames(container: Any, stream: Any) -> Iterator[Any]:
    """Padding after the sound is harmless. A bad packet within it would shift every later time."""
    is_past_end = False
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            frames, is_past_end = [], True
        if frames and is_past_end and packet.size:
            raise UserError(_CUT_SHORT)
        yield from frames


def _decode(container: Any, channel: int | None) -> Sound:
    if not container.streams.audio or container.streams.audio[0].cctx is None:
        raise UserError("It holds no audio that can be decoded.")
    stream = container.streams.audio[0]
    declared = float((stream.duration or 0) * stream.time_base)
    if declared > 60 * MAX_MINUTES:
        raise UserError(_TOO_LONG)
    if channel and channel > stream.cctx.channels:
        raise UserError(f"It has no channel {channel}, only {stream.cctx.channels}.")
    resampler = av.AudioResampler(format="fltp", rate=RATE, frame_size=RATE)
    seconds = [np.zeros(0, np.float32)]
    for frame in chain(_frames(container, stream), [None]):
        for block in resampler.resample(frame):
            channels = block.to_ndarray()
            seconds.append(channels[channel - 1].copy() if channel else channels.mean(axis=0))
        if len(seconds) > 60 * MAX_MINUTES + 2:
            raise UserError(_TOO_LONG)
    sound = Sound(np.concatenate(seconds), min(stream.cctx.rate, RATE) / 2)
    # An MP3 without an index has its length guessed from its size, which proves nothing.
    is_guess = container.format.name == "mp3" and not stream.start_time
    if sound.duration < 0.98 * declared - 0.2 and not is_guess:
        raise UserError(_CUT_SHORT)
    return sound


def _keep_only(sound: Sound, stretches: tuple[tuple[float, float], ...]) -> None:
    if max(start for start, _ in stretches) >= sound.duration:
        raise UserError(f"A stretch starts after the recording's end, {sound.duration:.0f} s.")
    kept_to = 0
    for start, end in sorted(stretches):
        sound.samples[kept_to : int(start * RATE)] = 0
        kept_to = max(kept_to, int(end * RATE))
    sound.samples[kept_to:] = 0


def encode(sound: Sound, container_format: str = "mp3", codec: str = "libmp3lame") -> bytes:
    """By default, a small copy that every browser plays."""
    content = io.BytesIO()
    with av.open(content, "w", format=container_format) as container:
        stream: Any = container.add_stream(codec, rate=RATE, layout="mono")
        stream.cctx.bit_rate = 32_000
        for start in range(0, len(sound.samples), 10 * RATE):
            block = sound.samples[None, start : start + 10 * RATE].astype(np.float32)
            frame = av.AudioFrame.from_ndarray(block, format="fltp", layout="mono")
            frame.sample_rate, frame.pts = RATE, start
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return content.getvalue()
