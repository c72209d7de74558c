import io
from datetime import UTC, datetime

import pytest
from PIL import Image, ImageDraw

from memory import Draft, Memory, MemorySettings, Query
from memory.inputs import FileHints
from memory.store.records import SensorContext
from workers.clock import Clock

# They take a second for each picture, so only the tests about them have them.
NO_DETECTION = {"detr": False, "owl_vit": False}


class MovedClock(Clock):
    """`advance` is time passing; `jump` is the wall clock being set."""

    def __init__(self, start=datetime(2026, 3, 11, 12, tzinfo=UTC), trusted=True):
        self.wall, self.since_boot, self.trusted, self.boot_name = start.timestamp(), 1000.0, trusted, "first"

    def now(self):
        return self.wall

    def uptime(self):
        return self.since_boot

    def boot(self):
        return self.boot_name

    def is_trusted(self):
        return self.trusted

    def advance(self, seconds):
        self.wall += seconds
        self.since_boot += seconds

    def jump(self, seconds):
        self.wall += seconds


@pytest.fixture
def open_memory(tmp_path):
    """Opens the test's data folder, closing it first if it is open. It has no models unless given their folder."""
    opened = []

    def open_memory(models_folder=tmp_path / "no-models", clock=None, home=tmp_path / "home", **settings):
        while opened:
            opened.pop().close()
        settings["models"] = {"fetch": False} | settings.get("models", {})
        settings.setdefault("detection", NO_DETECTION)
        opened.append(Memory(MemorySettings(home=home, models_folder=models_folder, **settings), clock=clock))
        return opened[0]

    yield open_memory
    while opened:
        opened.pop().close()


@pytest.fixture
def make_memory(tmp_path):
    """Any number of memories side by side, by name. Asking for a name again reopens it."""
    opened = {}

    def make_memory(name, models_folder=tmp_path / "no-models", clock=None, **settings):
        if name in opened:
            opened.pop(name).close()
        settings.setdefault("detection", NO_DETECTION)
        given = MemorySettings(home=tmp_path / name, models_folder=models_folder, models={"fetch": False}, **settings)
        opened[name] = Memory(given, clock=clock)
        return opened[name]

    make_memory.close = lambda name: opened.pop(name).close()
    yield make_memory
    for memory in opened.values():
        memory.close()


def note(memory, description, **fields):
    return memory.records.add([Draft.parse({"description": description, **fields})])[0]


def capture(memory, jpeg, **fields):
    draft = Draft.parse({"type": "image", "source": "camera", **fields})
    return memory.records.add_capture(jpeg, draft, SensorContext())


def upload(memory, content, hints=None, **fields):
    with memory.receive() as file:
        file.write(content)
        return memory.records.add_file(file, Draft.parse(fields), hints=FileHints.parse(hints or {}))


def hits(memory, query="", **options):
    return memory.search(Query.parse({"query": query, **options})).hits


def found(memory, query="", **options):
    return [hit.record.id for hit in hits(memory, query, **options)]


def drawing(shape="circle", colour="red", file_format="JPEG"):
    image = Image.new("RGB", (320, 240), "white")
    pen = ImageDraw.Draw(image)
    {"circle": pen.ellipse, "square": pen.rectangle}[shape]((80, 40, 240, 200), fill=colour)
    encoded = io.BytesIO()
    image.save(encoded, file_format)
    return encoded.getvalue()


def files_holding(folder, needle):
    return [path.name for path in folder.rglob("*") if path.is_file() and needle in path.read_bytes()]
