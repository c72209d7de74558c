"""A video's key frames: moments spread over its length, without those that look alike."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from memory.errors import Unreadable
from memory.readers import limits
from memory.readers.result import ResultBuilder, clock_time

MIN_GAP_SECONDS = 1.0
# Decoded on the way from a key frame to the moment wanted, before settling for an earlier one.
MAX_FRAMES_DECODED = 300
MAX_PIXELS = 8192 * 4320
PREVIEW_SIDE = 32
CHANGED_LEVELS = 24
CHANGED_SHARE = 0.03
BLANK_SPREAD = 8


def add_key_frames(container: Any, builder: ResultBuilder) -> None:
    stream = container.streams.best("video")
    if stream.codec_context is None or stream.width * stream.height > MAX_PIXELS:
        builder.report("its pictures are larger than 8K, or in an unknown encoding")
        return
    stream.thread_count = 1  # each thread would hold frames of its own
    kept: list[NDArray[np.int16]] = []
    blank = None
    seconds = 0.0
    try:
        for seconds, frame in _samples(container, stream):
            preview = frame.to_ndarray(width=PREVIEW_SIDE, height=PREVIEW_SIDE, format="rgb24", interpolation="AREA")
            preview = preview.astype(np.int16)
            if not any(_alike(preview, other) for other in kept):
                if np.ptp(preview) < BLANK_SPREAD:
                    blank = blank or (_upright(frame, stream), seconds)
                else:
                    kept.append(preview)
                    builder.add_frame(_upright(frame, stream), seconds)
    except av.FFmpegError as error:
        if not kept and not container.streams.audio:
            raise Unreadable("the video is damaged or cut off") from error
        builder.report(f"its pictures are damaged or cut off after {clock_time(seconds)}")
    if blank and not kept:
        builder.add_frame(*blank)


def _samples(container: Any, stream: Any) -> Iterator[tuple[float, Any]]:
    start = (container.start_time or 0) / av.time_base
    length = container.duration / av.time_base if container.duration else _length(container, stream) - start
    count = max(1, min(limits.KEY_FRAMES, math.ceil(length / MIN_GAP_SECONDS)))
    gap = length / count
    frames: Iterator[Any] = iter(())
    reached = -math.inf
    for step in range(count):
        wanted = start + (step + 0.5) * gap
        if step == 0 or gap > 4 * MIN_GAP_SECONDS:  # nearer than that, decoding on is cheaper
            container.seek(int(wanted / stream.time_base), stream=stream)
            frames = container.decode(stream)
        frame = None
        for frame in itertools.islice(frames, MAX_FRAMES_DECODED):
            if frame.time is None or frame.time >= wanted - (gap / 2 if frame.key_frame else 0):
                break
        if frame is not None and (moment := wanted if frame.time is None else frame.time) > reached:
            reached = moment
            yield round(max(0, moment - start), 2), frame


def _length(container: Any, stream: Any) -> float:
    """A browser's recording does not state its length."""
    return float(max((packet.pts or 0 for packet in container.demux(stream)), default=0) * stream.time_base)


def _alike(one: NDArray[np.int16], other: NDArray[np.int16]) -> bool:
    return bool((np.abs(one - other).max(axis=-1) > CHANGED_LEVELS).mean() < CHANGED_SHARE)


def _upright(frame: Any, stream: Any) -> Image.Image:
    width = frame.width * float(stream.sample_aspect_ratio or 1)
    scale = min(1, limits.FRAME_SIDE / max(width, frame.height))
    size = {"width": max(1, round(width * scale)), "height": max(1, round(frame.height * scale))}
    image: Image.Image = frame.to_image(**size, interpolation="AREA")
    return image.rotate(frame.rotation, expand=True)
