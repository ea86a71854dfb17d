"""Turn a file or a microphone into chunks of Earshot's audio format. Everything here blocks."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import groupby, islice
from math import inf
from pathlib import Path

import av
import numpy as np
from av.filter import Graph

from ..common.audio import SAMPLE_RATE, STREAM_CHUNK_S, Floats
from ..common.errors import EarshotError
from ..common.faults import Fault, MicrophoneError
from .address import UDP, WYOMING, Address
from .connection import ConnectionControl
from .esphome import is_esphome_stream, read_esphome_frames
from .ffmpeg import file_frames, stream_frames
from .health import flaw_in
from .pcm import udp_frames
from .wyoming import wyoming_frames

_FILE_CHUNK_S = 10.24  # whole steps of the model, so that one layout serves every chunk
_UNREADABLE = "It is not audio that Earshot can decode, or it is empty or cut short."
_HEAD_BYTES = 8
_LEAST_UNKNOWN_SIZE = 0x7FFF_0000  # a WAV that was written to a pipe claims 2 or 4 GB
_LONGEST_OGG_PAGE, _LAST_OGG_PAGE = 65_307, 4
_PADDING_S = 0.3  # what a codec may add or drop at the ends
_PROBE_S = 4  # some microphones begin with silence
_WAKE_EARLY_S = 0.06
_INSTANT_S = 0.01
_CLOCK_ERROR = 1.02
_FASTEST_PACE = 4


def file_chunks(path: Path) -> Generator[Floats]:
    try:
        with closing(file_frames(path)) as frames:
            yield from _chunks(frames, _FILE_CHUNK_S)
    except av.FFmpegError:
        raise EarshotError(f"{path}: {_UNREADABLE}") from None
    except MicrophoneError as error:
        raise EarshotError(f"{path}: {error}") from None


def read_file(path: Path) -> Floats:
    return np.concatenate([np.empty(0, np.float32), *file_chunks(path)])


def is_cut_off(path: Path, seconds: float) -> bool:
    """Whether a file that decoded to `seconds` promises more. Bare MP3 and AAC promise nothing."""
    if not path.is_file():  # a pipe cannot be read again
        return False
    with path.open("rb") as file:
        head, size = file.read(_HEAD_BYTES), path.stat().st_size
        if head.startswith(b"RIFF"):  # FFmpeg would go by the size of the file
            return size + 1 < int.from_bytes(head[4:8], "little") + 8 < _LEAST_UNKNOWN_SIZE
        if head.startswith(b"OggS"):  # its last page is marked so
            file.seek(max(0, size - _LONGEST_OGG_PAGE))
            flags = file.read().rpartition(b"OggS\0")[2][:1]
            return not int.from_bytes(flags) & _LAST_OGG_PAGE
    # PyAV before 19 fails on a title that is not UTF-8.
    with suppress(av.FFmpegError, UnicodeError), av.open(f"file:{path}", "r") as container:
        track, name = container.streams.audio[0], container.format.name
        # An MP3 has a start time only if it has the header that also gives its length.
        if name == "aac" or (name == "mp3" and not track.start_time):
            return False
        if track.duration and track.time_base:
            return float(track.duration * track.time_base) > seconds + _PADDING_S
        if len(container.streams) == 1 and container.duration:
            return container.duration / av.time_base > seconds + _PADDING_S
    return False


def stream_chunks(address: Address, control: ConnectionControl) -> Generator[Floats]:
    """Yield until the source ends, or raise MicrophoneError."""
    scheme = address.parts.scheme
    if scheme == UDP:
        source = udp_frames
    elif scheme in WYOMING:
        source = wyoming_frames
    elif is_esphome_stream(address):
        source = read_esphome_frames
    else:
        source = stream_frames
    with closing(source(address, control)) as frames:
        chunks = _chunks(frames, STREAM_CHUNK_S)
        yield from chunks if scheme == UDP else _paced(chunks, control)


def probe(address: Address, control: ConnectionControl) -> None:
    """Raise MicrophoneError unless sound that can be used comes from there."""
    fault: Fault | None = Fault.STALLED
    with closing(stream_chunks(address, control)) as chunks:
        for chunk in islice(chunks, round(_PROBE_S / STREAM_CHUNK_S)):
            if not (fault := flaw_in(chunk)):
                break
    if fault:
        raise MicrophoneError(fault)


def _paced(chunks: Iterator[Floats], control: ConnectionControl) -> Iterator[Floats]:
    """Sleep while most of the next chunk arrives, instead of waking for each packet.

    A source with a backlog is drained faster, but never so fast that it could hog a core.
    """
    due, woke = inf, control.now()
    for chunk in chunks:
        now, seconds = control.now(), len(chunk) / SAMPLE_RATE
        due = min(due + _CLOCK_ERROR * seconds, now + seconds)
        yield chunk
        soonest = now + seconds / _FASTEST_PACE
        wake = soonest if now - woke < _INSTANT_S else max(soonest, due - _WAKE_EARLY_S)
        control.sleep(wake - control.now())
        woke = control.now()


def _chunks(frames: Iterator[av.AudioFrame], seconds: float) -> Iterator[Floats]:
    # A source may change format on the way, which a resampler cannot follow.
    for source, run in groupby(frames, lambda f: (f.sample_rate, f.format.name, f.layout.name)):
        waiting, resampler = av.AudioFifo(), _resampler(*source)
        size = round(seconds * source[0])
        for frame in run:
            frame.pts = None  # or the FIFO would refuse a gap in the timestamps
            waiting.write(frame)
            while waiting.samples >= size:
                yield from _resample(resampler, waiting.read(size))
        if waiting.samples:
            yield from _resample(resampler, waiting.read())
        yield from _resample(resampler, None)


def _resampler(rate: int, sample_format: str, layout: str) -> Graph:
    """Like `av.AudioResampler`, whose threads cannot be limited in Home Assistant 2026.10."""
    graph = Graph()
    graph.threads = 1  # more would only idle, and they would outlast the stream
    graph.link_nodes(
        graph.add(
            "abuffer", sample_rate=str(rate), sample_fmt=sample_format, channel_layout=layout
        ),
        graph.add("aformat", f"sample_rates={SAMPLE_RATE}:sample_fmts=flt:channel_layouts=mono"),
        graph.add("abuffersink"),
    ).configure()
    return graph


def _resample(resampler: Graph, frame: av.AudioFrame | None) -> Iterator[Floats]:
    """None flushes what the resampler still holds."""
    resampler.push(frame)
    with suppress(av.BlockingIOError, av.EOFError):
        while isinstance(resampled := resampler.pull(), av.AudioFrame):
            yield _samples(resampled)


def _samples(frame: av.AudioFrame) -> Floats:
    samples = np.asarray(frame.to_ndarray()[0], np.float32)
    return samples if np.isfinite(samples).all() else np.nan_to_num(samples, posinf=0, neginf=0)
