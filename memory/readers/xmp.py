"""XMP, the metadata that pictures and PDFs may carry as XML."""

import contextlib
import re
from collections import defaultdict
from xml.etree.ElementTree import ParseError

from memory.readers.documents.zip_xml import local

DATES = ("DateTimeOriginal", "DateCreated", "CreateDate", "DateTimeDigitized")
MAX_BYTES = 4_000_000
# These describe other files and earlier steps, with dates and titles of their own.
NESTED = ("History", "Pantry", "Ingredients", "DerivedFrom")
_PACKET = re.compile(rb"<(\w+:)?RDF[\s>].*</(\w+:)?RDF>", re.DOTALL)
_ROOT = re.compile(rb"<(\w+:)?x[ma]pmeta[\s>].*</(\w+:)?x[ma]pmeta>", re.DOTALL)


def properties(packet: bytes | str | None) -> defaultdict[str, list[str]]:
    """The values of each property, by its name without the namespace. Damaged XMP has none."""
    from defusedxml.ElementTree import fromstring

    found = defaultdict[str, list[str]](list)
    data = (packet.encode() if isinstance(packet, str) else packet or b"")[:MAX_BYTES]
    with contextlib.suppress(ParseError, ValueError):
        match = _ROOT.search(data) or _PACKET.search(data)
        elements = [fromstring(match[0])] if match else []
        while elements:
            element = elements.pop()
            for name, value in element.items():
                found[local(name)].append(value)
            values = [element, *(item for item in element.iterfind("*/*") if local(item.tag) == "li")]
            found[local(element.tag)] += [text for value in values if (text := (value.text or "").strip())]
            elements += [child for child in reversed(element) if local(child.tag) not in NESTED]
    return found


def dates(found: defaultdict[str, list[str]]) -> list[str]:
    return [value for name in DATES for value in found[name]]


def position(found: defaultdict[str, list[str]]) -> tuple[float, float] | None:
    """From degrees and minutes, such as "45,45.6N"."""
    with contextlib.suppress(IndexError, ValueError):
        return _degrees(found["GPSLatitude"][0]), _degrees(found["GPSLongitude"][0])
    return None


def _degrees(text: str) -> float:
    degrees = sum(float(part) / 60.0**place for place, part in enumerate(text.rstrip("NSEW").split(",")))
    return -degrees if text.endswith(("S", "W")) else degrees
