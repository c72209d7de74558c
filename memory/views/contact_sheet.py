"""Several pictures on one, each with its time. It is drawn when asked for, so no copy of a picture is ever stored."""

import io
import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont, ImageOps

TILE, MARGIN, COLUMNS = (300, 225), 6, 4


def contact_sheet(thumbnails: Sequence[tuple[bytes, str]]) -> bytes:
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
