"""Captions in WebVTT or SubRip: the words, with the time at which each is said."""

import html
import re
from pathlib import Path

from memory.readers.documents import plain
from memory.readers.result import ResultBuilder, clock_time

# Split at the timings, which the two formats share. The libraries for them drop a cue that is slightly malformed.
TIMING = re.compile(r"^[ \t]*(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[.,:](\d{1,6}))?[ \t]*-+>.*$", re.MULTILINE)
NO_SPEECH = re.compile(r"(?:\A|(?<=\n\n))(?:WEBVTT|NOTE|STYLE|REGION)\b.*(?:\n.+)*")
NEXT_CUES_NAME = re.compile(r"(?:\n\n.+|\n\d+[ \t]*)\n\Z")
VOICE = re.compile(r"<v(?:\.[\w.-]+)?[ \t]+([^<>]+)>")
TAG = re.compile(r"</?(?:[biucv]|font|ruby|rt|lang|span)\b[^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\}", re.IGNORECASE)


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    source = plain.whole_text(path, builder)
    timings = list(TIMING.finditer(source))
    if not timings:
        builder.add_text(source)
        return
    before = NO_SPEECH.sub("", NEXT_CUES_NAME.sub("", "\n\n" + source[: timings[0].start()]))
    builder.add_text(before)
    previous, end = "", ""
    for timing, following in zip(timings, [*timings[1:], None], strict=True):
        cue = NEXT_CUES_NAME.sub("", source[timing.end() : following.start()]) if following else source[timing.end() :]
        cue = re.sub(r"(?i)<br ?/?>", "\n", VOICE.sub(r"\1: ", NO_SPEECH.sub("", cue)))
        lines: list[str] = []
        start, next_end = re.split("-+>", timing[0], maxsplit=1)
        scrolls, end = start.strip() == end, "".join(next_end.split()[:1])
        for line in html.unescape(TAG.sub("", cue)).split("\n"):
            # Automatic captions scroll: each cue starts as the last ends, and repeats its last line.
            if (line := " ".join(line.split())) and (lines or not scrolls or line != previous):
                lines.append(previous := line)
        hours, minutes, second, fraction = timing.groups("0")
        seconds = int(hours) * 3600 + int(minutes) * 60 + float(f"{second}.{fraction}")
        builder.add_text(" ".join(lines), clock_time(seconds), seconds)
