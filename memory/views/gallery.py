"""Pictures to show for a record. Of an ingested file only the worker's own JPEGs are ever opened here."""

import io
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from memory.base import images
from memory.base.boxes import rounded
from memory.errors import NotFound, Unreadable
from memory.record import FRAME_TYPES, Record
from memory.store import extracted, ids
from memory.store.database import Database
from memory.store.records import Records

THUMBNAIL_SIDE = 320
TILE, MARGIN, COLUMNS = (300, 225), 6, 4


class Gallery:
    def __init__(self, home: Path, database: Database, records: Records, hurry: Callable[[int], None]) -> None:
        self._home = home
        self._database = database
        self._records = records
        self._hurry = hurry

    def frame(
        self, record: Record, seconds: float | None = None, box: Sequence[float] | None = None
    ) -> tuple[bytes, float | None] | None:
        """A JPEG that suits a chat, and its time: of a video, the key frame nearest to `seconds`, or the middle one.

        A `box` is marked on it.

        Raises:
            Unreadable: if it is a picture or a video that is damaged or still waits to be read.
        """
        if not record.asset_path:
            return self._sheet(record.details.get("sheet", []))
        _, frames = self._frames(record)
        if not frames:
            if record.type in FRAME_TYPES and not record.embedded and not record.problem:
                raise Unreadable("its picture is not ready yet; ask again shortly")
            return None
        # Hits give times in whole seconds, rounded down.
        near = min(frames, key=lambda frame: (abs(int(frame[1] or 0) - int(seconds or 0)), frame[1] != seconds))
        path, time = frames[len(frames) // 2] if seconds is None else near
        return images.marked(self._home / path, rounded(box)) if box else images.to_show(self._home / path), time

    def thumbnail(self, record: Record) -> bytes:
        seq, frames = self._frames(record)
        if (path := self._home / extracted.derived_folder(seq) / extracted.THUMBNAIL).exists():
            return path.read_bytes()
        if not frames:
            raise NotFound(f"{record.id} has no thumbnail" + ("." if record.embedded or record.problem else " yet."))
        return images.as_jpeg(self._home / frames[0][0], THUMBNAIL_SIDE)

    def _sheet(self, memory_ids: list[str]) -> tuple[bytes, None] | None:
        tiles = []
        for memory_id in memory_ids:
            with suppress(NotFound, Unreadable):
                picture = self._records.get(memory_id)
                tiles.append((self.thumbnail(picture), picture.to_json()["local_time"][-5:]))
        return (contact_sheet(tiles), None) if tiles else None

    def _frames(self, record: Record) -> tuple[int, list[tuple[str, float | None]]]:
        with self._database.read() as db:
            seq = ids.find(db, record.id)
        self._hurry(seq)
        with self._database.read() as db:
            return seq, extracted.frames(db, seq)


def contact_sheet(thumbnails: Sequence[tuple[bytes, str]]) -> bytes:
    """Several pictures on one, each with its time. It is drawn when asked for, so no copy is ever stored."""
    columns = min(COLUMNS, len(thumbnails))
    width, height = TILE[0] + MARGIN, TILE[1] + MARGIN
    sheet = Image.new(
        "RGB", (columns * width + MARGIN, math.ceil(len(thumbnails) / columns) * height + MARGIN), "#222222"
    )
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(16)
    for number, (jpeg, label) in enumerate(thumbnails):
        left, top = MARGIN + number % columns * width, MARGIN + number // columns * height
        sheet.paste(ImageOps.pad(Image.open(io.BytesIO(jpeg)), TILE, color="#222222"), (left, top))
        pen.text((left + MARGIN, top + MARGIN), label, "white", font, stroke_width=2, stroke_fill="black")
    encoded = io.BytesIO()
    sheet.save(encoded, "JPEG", quality=85)
    return encoded.getvalue()
