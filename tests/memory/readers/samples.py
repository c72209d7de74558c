"""Small files, made as the tests need them."""

import io
import zipfile

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def places(reading):
    return [(section.where, section.text) for section in reading.sections]


def lettered(text, size=(500, 120), at=(20, 30), ink="black", ground="white", mode="RGB"):
    image = Image.new(mode, size, ground)
    ImageDraw.Draw(image).text(at, text, fill=ink, font=ImageFont.load_default(36))
    return image


def encoded(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def zipped(parts, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def docx(body, prologue="", **options):
    return zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": f"{prologue}<d>{body}</d>"}, **options)


def links(**targets):
    entries = (
        f'<Relationship Id="{id}" Type="{RELATIONS}/{kind}" Target="{to}"/>' for id, (kind, to) in targets.items()
    )
    return f"<Relationships>{''.join(entries)}</Relationships>"


def sound(samples, format, codec):
    with av.open(file := io.BytesIO(), "w", format=format) as container:
        stream = container.add_stream(codec, 16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.rate, frame.pts = 16_000, 0
        container.mux([*stream.encode(frame), *stream.encode()])
    return file.getvalue()


def film(colours, format="mp4", codec="libx264", rotation=0, seconds_each=3, fields=None, options=None):
    """A scene for each colour, with a white corner at the top left."""
    with av.open(file := io.BytesIO(), "w", format=format, options=options) as container:
        container.metadata.update(fields or {})
        stream = container.add_stream(codec, 5, width=128, height=64)
        if rotation:
            stream.set_display_rotation(rotation)
        for colour in colours:
            image = Image.new("RGB", (128, 64), colour)
            image.paste("white", (0, 0, 24, 24))
            for _ in range(5 * seconds_each):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(image))))
        container.mux(stream.encode())
    return file.getvalue()
