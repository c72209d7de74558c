"""Drawings: rendered by resvg, and their text taken from the markup. Nothing outside the file is opened."""

import io
import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, tostring

import resvg_py
from defusedxml.ElementTree import XMLParser
from PIL import Image

from memory.errors import Unreadable
from memory.readers import limits
from memory.readers.documents import plain, zip_xml
from memory.readers.images import ocr
from memory.readers.images.photo import on_white
from memory.readers.result import ResultBuilder

NAMESPACE = "http://www.w3.org/2000/svg"
TEXT_ELEMENTS = ("text", "title", "desc", "foreignObject", "flowRoot")
LINE_ELEMENTS = ("div", "p", "br", "flowPara")
FONTS: dict[str, Any] = dict.fromkeys(("font_family", "serif_family", "sans_serif_family"), "DejaVu Sans")


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    if path.stat().st_size > limits.WHOLE_BYTES:
        raise Unreadable(f"the drawing is larger than {limits.WHOLE_BYTES // 1_000_000} MB")
    root = _parse(plain.text_of(path, limits.WHOLE_BYTES, builder).lstrip())
    builder.set_title(zip_xml.title(list(root)))
    builder.result.taken_at = zip_xml.date(
        [part for own in zip_xml.named(list(root), "metadata") for part in own.iter()]
    )
    text_elements = [element for element in root.iter() if zip_xml.local(element.tag) in TEXT_ELEMENTS]
    lines = [" ".join(_words(element).split()) for element in text_elements]
    try:
        image = _render(root)
    except ValueError as error:
        if not any(lines):
            raise
        builder.report(f"the drawing could not be rendered ({error})")
    else:
        builder.add_frame(image)
        if builder.ocr and all(zip_xml.local(element.tag) in ("title", "desc") for element in text_elements):
            lines.append(ocr.text_in(image, builder))  # its letters may be outlines
    builder.add_text("\n".join(dict.fromkeys(filter(None, lines))))


def _parse(text: str) -> Element:
    references = text.count("&")

    def declare(name: str, is_parameter: bool, value: str | None, *source: object) -> None:
        # Illustrator names its namespaces and styles by entities, so those that cannot multiply are let through.
        if is_parameter or value is None or "&" in value or len(value) * references > limits.WHOLE_BYTES:
            raise Unreadable("it declares XML entities that could expand without limit or name other files")

    parser = XMLParser()
    parser.parser.EntityDeclHandler = declare
    parser.feed(text)
    root: Element = parser.close()
    return root


def _words(element: Element) -> str:
    apart = zip_xml.local(element.tag) in LINE_ELEMENTS or {"x", "y", "dy"} & element.attrib.keys()
    inner = "".join(_words(child) + (child.tail or "") for child in element if zip_xml.local(child.tag) != "style")
    return (" " if apart else "") + (element.text or "") + inner


def _render(root: Element) -> Image.Image:
    for element in root.iter():
        # resvg would open any file that a picture names.
        allowed = "data:image/[\\w+.-]+[;,]" if zip_xml.local(element.tag) == "image" else "#[\\w.:-]+$"
        for key, value in list(element.items()):
            if zip_xml.local(key) == "href" and not re.match(allowed, value):
                del element.attrib[key]
    if root.tag == "svg":
        root.set("xmlns", NAMESPACE)
    markup, side = tostring(root, encoding="unicode"), limits.FRAME_SIDE
    png = resvg_py.svg_to_bytes(svg_string=markup, width=side, height=side, dpi=96, **FONTS)
    return on_white(Image.open(io.BytesIO(png), formats=["PNG"]))
