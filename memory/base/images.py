"""Camera captures and the worker's frames, opened upright and no larger than needed."""

import io
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from memory.base.boxes import Box
from memory.errors import Unreadable

EXTENSIONS = {"JPEG": "jpg", "MPO": "jpg", "PNG": "png", "WEBP": "webp", "GIF": "gif", "TIFF": "tiff", "BMP": "bmp"}
FORMATS = [name for name in EXTENSIONS if name != "MPO"]
SHOWN_SIDE = 1568
SHOWN_BYTES = 600_000
ORIENTATION_TAG = 0x0112


def extension_of(path: Path) -> str | None:
    """The usual extension for the picture in this file, or None if its header is no picture's."""
    try:
        with Image.open(path, formats=FORMATS) as image:
            return EXTENSIONS[image.format or ""]
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def upright(path: Path, side: int) -> Image.Image:
    """The picture in RGB on white, turned as its camera was held, at most `side` pixels across."""
    try:
        with Image.open(path, formats=FORMATS) as stored:
            stored.draft("RGB", (side, side))
            image = ImageOps.exif_transpose(stored)
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        image = image.convert("RGB")
        image.thumbnail((side, side))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        reason = "its file is missing" if isinstance(error, FileNotFoundError) else "it is damaged or cut off"
        raise Unreadable(f"the picture cannot be read: {reason}") from error
    return image


def to_show(path: Path) -> bytes:
    """A JPEG that suits a chat: the file itself where that already does."""
    if path.exists() and path.stat().st_size <= SHOWN_BYTES and extension_of(path) == "jpg":
        with Image.open(path) as image:
            if max(image.size) <= SHOWN_SIDE and image.mode == "RGB" and image.getexif().get(ORIENTATION_TAG, 1) == 1:
                return path.read_bytes()
    return as_jpeg(path, SHOWN_SIDE)


def as_jpeg(path: Path, side: int) -> bytes:
    encoded = io.BytesIO()
    upright(path, side).save(encoded, "JPEG", quality=85)
    return encoded.getvalue()


def marked(path: Path, box: Box) -> bytes:
    """A JPEG that suits a chat, with a frame drawn around the box."""
    image, encoded = upright(path, SHOWN_SIDE), io.BytesIO()
    pen, width = ImageDraw.Draw(image), max(2, max(image.size) // 200)
    left, top, right, bottom = (side * size for side, size in zip(box, image.size * 2, strict=True))
    for colour, outside, line in (("black", 2 * width + 1, width + 2), ("yellow", 2 * width, width)):
        corners = (
            max(0, left - outside),
            max(0, top - outside),
            min(image.width, right + outside),
            min(image.height, bottom + outside),
        )
        pen.rectangle(corners, outline=colour, width=line)
    image.save(encoded, "JPEG", quality=85)
    return encoded.getvalue()
