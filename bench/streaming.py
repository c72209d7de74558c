"""A 500-page PDF and a 500 MB video through `engram ingest`: the memory they take, and what searches feel.

    python -m bench.streaming

Both are made here: the PDF from the words of the conversations in `locomo`, and the video from noise.
"""

import random
import re
import statistics
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
import psutil

from bench.common import data_folder, fresh_daemon, report, store, wait_for_the_queue
from tests.support.files import pdf
from tests.support.memory import drawing

PAGES, LINES, VIDEO_BYTES = 500, 30, 500_000_000


def make_video(path):
    noise = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mjpeg", rate=2)
        stream.width, stream.height, stream.pix_fmt = 1920, 1080, "yuvj420p"
        (encoded,) = stream.encode(av.VideoFrame.from_ndarray(noise, "rgb24"))
        content, time_base = bytes(encoded), encoded.time_base
        for number in range(VIDEO_BYTES // len(content) + 1):
            packet = av.Packet(content)
            packet.stream, packet.time_base, packet.is_keyframe = stream, time_base, True
            packet.pts = packet.dts = number
            container.mux(packet)


def watch(daemon, peaks, ended):
    while not ended.wait(0.1):
        with suppress(psutil.Error):
            peaks["daemon"] = max(peaks["daemon"], psutil.Process(daemon.process.pid).memory_info().rss)
            heavy = [child.memory_info().rss for child in daemon.children() if "heavy" in child.cmdline()]
            peaks["worker"] = max([peaks["worker"], *heavy])


def main():
    chance = random.Random(0)
    source = max(data_folder("locomo").rglob("*.json*"), key=lambda path: path.stat().st_size)
    words = re.findall(r"\b[a-z]+\b", source.read_text(encoding="utf-8"))

    def sentence(length=14):
        start = chance.randrange(len(words) - length)
        return " ".join(words[start : start + length]) + "."

    with tempfile.TemporaryDirectory() as scratch, fresh_daemon("--body", "none") as daemon:
        book, video = Path(scratch, "book.pdf"), Path(scratch, "video.mov")
        book.write_bytes(pdf([[sentence() for _ in range(LINES)] for _ in range(PAGES)]))
        make_video(video)
        daemon.http.post("/api/files", params={"text": "-"}, content=drawing()).raise_for_status()
        store(daemon, [{"description": sentence()} for _ in range(200)])

        def timed_search():
            time.sleep(0.3)
            began = time.perf_counter()
            daemon.search(sentence(5))
            return time.perf_counter() - began

        for path in (video, book):
            before = statistics.median(timed_search() for _ in range(15))
            resting = psutil.Process(daemon.process.pid).memory_info().rss
            peaks, ended, during = {"daemon": resting, "worker": 0}, threading.Event(), []
            threading.Thread(target=watch, args=(daemon, peaks, ended), daemon=True).start()
            sending = threading.Thread(target=daemon.json, args=("ingest", path))
            sending.start()
            while sending.is_alive() or daemon.get("/api/status")["pending"]:
                during.append(timed_search())
            wait_for_the_queue(daemon)
            ended.set()
            (record,) = daemon.search(recent=True, limit=1)
            assert (record["filename"], record["problem"]) == (path.name, None), record["problem"]
            name = f"{path.name}, {path.stat().st_size / 1e6:.0f} MB"
            report(f"{name}: the daemon grows by", f"{(peaks['daemon'] - resting) / 1e6:.0f} MB")
            report(f"{name}: the worker's peak", f"{peaks['worker'] / 1e6:.0f} MB")
            meanwhile = statistics.median(during)
            report(f"{name}: median search, before and meanwhile", f"{before * 1000:.0f} ms, {meanwhile * 1000:.0f} ms")


if __name__ == "__main__":
    main()
