"""Converts a camera's image, or a picture file, to the JPEG that the settings ask for."""

import io
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from body.errors import BadCommand
from body.part_settings import CameraSettings

if TYPE_CHECKING:
    from PIL.Image import Image

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
MAX_PIXELS = 70_000_000


@dataclass(frozen=True)
class Photo:
    jpeg: bytes = field(repr=False)
    width: int
    height: int
    simulated: bool


def to_photo(image: "Image", settings: CameraSettings, *, simulated: bool) -> Photo:
    """Turns clockwise, then flips, then shrinks to fit. It never enlarges or distorts."""
    from PIL import ImageOps

    image = _as_rgb(image).rotate(-settings.rotation, expand=True)
    if settings.flip_horizontal:
        image = ImageOps.mirror(image)
    if settings.flip_vertical:
        image = ImageOps.flip(image)
    image.thumbnail((settings.width, settings.height))
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=settings.quality)
    return Photo(jpeg.getvalue(), image.width, image.height, simulated)


def photo_from_file(content: bytes, settings: CameraSettings, *, is_an_upload: bool = False) -> Photo:
    """A JPEG that needs no change is passed on byte for byte.

    The daemon itself opens what the camera gives, so an upload is encoded again unless it is a plain JPEG.

    Raises:
        BadCommand: if it is not a whole picture.
    """
    from PIL import ExifTags, Image, ImageOps

    formats = (*FORMATS, "HEIF") if is_an_upload and "HEIF" in Image.OPEN else FORMATS
    try:
        image = Image.open(io.BytesIO(content), formats=formats)
        if image.width * image.height > MAX_PIXELS:
            raise ValueError("too many pixels")
        image.load()
        upright = image.getexif().get(ExifTags.Base.Orientation) not in range(2, 9)
        fits = image.width <= settings.width and image.height <= settings.height
        turned = settings.rotation or settings.flip_horizontal or settings.flip_vertical
        if image.format in ("JPEG", "MPO") and upright and fits and not turned:
            if not is_an_upload or _is_plain(image, content):
                return Photo(content, image.width, image.height, simulated=True)
            if image.format == "JPEG":  # With its own quantisation tables, it loses next to nothing.
                image.save(jpeg := io.BytesIO(), "JPEG", quality="keep", comment=b"")
                return Photo(jpeg.getvalue(), image.width, image.height, simulated=True)
        return to_photo(ImageOps.exif_transpose(image), settings, simulated=True)
    except Exception as error:  # Pillow's decoders raise many kinds
        raise BadCommand(
            f"That is not a whole picture of at most {MAX_PIXELS // 10**6} megapixels; send {', '.join(formats)}."
        ) from error


def _is_plain(image: "Image", content: bytes) -> bool:
    """Baseline, with no metadata and nothing after its end."""
    segments = [name for name, _ in getattr(image, "applist", ())]
    ends_once = content.find(b"\xff\xd9") == len(content) - 2
    return segments == ["APP0"] and ends_once and "progressive" not in image.info


def _as_rgb(image: "Image") -> "Image":
    from PIL import Image

    if image.mode.startswith("I;16"):  # a plain conversion would clip it to white
        image = image.convert("I").point(lambda value: value / 257)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
