"""Photos, screenshots and scans."""

import contextlib
import io
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageSequence

from memory.errors import Unreadable
from memory.readers import limits
from memory.readers.images import exif, ocr
from memory.readers.images.metadata import PictureMetadata
from memory.readers.result import ResultBuilder

TRANSPOSES = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    with path.open("rb") as file:
        stored = exif.open_picture(file, extension)
        paged = extension == "tiff" and getattr(stored, "is_animated", False)
        for number, page in enumerate(ImageSequence.Iterator(stored) if paged else [stored], 1):
            if refusal := exif.refusal(page.size, extension):
                raise Unreadable(refusal)
            if number > limits.OCR_PAGES:
                builder.report(f"only the first {limits.OCR_PAGES} pages were read")
                return
            image = _upright(page)
            if number == 1:
                metadata = PictureMetadata(page)  # after decoding, since a PNG may have it behind the pixels
                builder.result.taken_at, builder.caption = metadata.taken_at(), metadata.caption()
            if not paged:
                stored.close()  # frees its pixels before OCR needs the memory
            if number == 1:
                builder.add_frame(image)
            if not builder.ocr:
                return
            builder.add_text(ocr.text_in(image, builder), f"page {number}" if paged else None)


def on_white(image: Image.Image) -> Image.Image:
    """In RGB. Pale text or a pale logo on transparency gets a dark background instead."""
    if not image.has_transparency_data:
        return image.convert("RGB")
    layer = image.convert("RGBA")
    visible = np.asarray(layer.convert("L"))[np.asarray(layer.getchannel("A")) > 127]
    background = "#303030" if visible.size and visible.min() > 220 else "white"
    return Image.alpha_composite(Image.new("RGBA", layer.size, background), layer).convert("RGB")


def _upright(stored: Image.Image) -> Image.Image:
    """Shrunk before anything else is done, so that a large picture is in memory once."""
    if stored.format == "TIFF":
        stored.load()  # which also rotates it
    orientation = exif.exif_of(stored).get(ExifTags.Base.Orientation, 1)
    sideways = orientation in (5, 6, 7, 8)
    box = ocr.bounds(stored.size[::-1])[::-1] if sideways else ocr.bounds(stored.size)
    scale = min(1, box[0] / stored.width, box[1] / stored.height)
    size = (max(1, round(stored.width * scale)), max(1, round(stored.height * scale)))
    stored.draft(None, size)
    image = _eight_bit(stored).resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
    image = on_white(_in_srgb(image, stored.info.get("icc_profile")))
    return image.transpose(TRANSPOSES[orientation]) if orientation in TRANSPOSES else image


def _eight_bit(image: Image.Image) -> Image.Image:
    """In a mode that can be resampled."""
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image)
        brightest = float(np.nanmax(values)) or 1.0
        rows = [(row.clip(0) * (255 / brightest)).astype(np.uint8) for row in values]
        return Image.fromarray(np.stack(rows))
    if image.mode in ("P", "PA") or "transparency" in image.info:
        return image.convert("RGBA" if image.has_transparency_data else "RGB")
    return image.convert("L") if image.mode == "1" else image


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile and image.mode in ("RGB", "CMYK"):
        with contextlib.suppress(ImageCms.PyCMSError, OSError):
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            return ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode="RGB") or image
    return image
