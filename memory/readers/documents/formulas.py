"""A formula of Word or PowerPoint (Office Math) on one line: `1/2`, `x^2`, `√(a+b)`."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from memory.readers.documents.zip_xml import local

# Each structure, by the names of its parts.
LAYOUTS = {
    "f": "{num}/{den}",
    "sSup": "{e}^{sup}",
    "sSub": "{e}_{sub}",
    "sSubSup": "{e}_{sub}^{sup}",
    "sPre": "_{sub}^{sup} {e}",
    "limLow": "{e}_{lim}",
    "limUpp": "{e}^{lim}",
}
SEPARATORS = {"func": " ", "mr": ", ", "m": "; ", "eqArr": "; "}
SIMPLE = re.compile(r"[\d.,]+|[^\W\d]+|.?|\([^()]*\)")


def one_line(element: Element) -> str:
    name = local(element.tag)
    if name == "t":
        return element.text or ""
    parts = [(local(child.tag), one_line(child)) for child in element if not local(child.tag).endswith(("Pr", "del"))]
    texts = [text for _, text in parts]
    grouped = defaultdict(str, {part: text if SIMPLE.fullmatch(text) else f"({text})" for part, text in parts})
    if name == "f" and _option(element, "type", "") == "noBar":
        return " over ".join(texts)
    if name in LAYOUTS:
        return LAYOUTS[name].format_map(grouped)
    if name == "rad":
        return f"root({grouped['deg']}, {grouped['e']})" if grouped["deg"] else f"√{grouped['e']}"
    if name == "nary":
        bounds = "".join(mark + grouped[part] for mark, part in (("_", "sub"), ("^", "sup")) if grouped[part])
        return f"{_option(element, 'chr', '∫')}{bounds} {dict(parts).get('e', '')}"
    if name == "d":
        inside = _option(element, "sepChr", "|").join(texts)
        return _option(element, "begChr", "(") + inside + _option(element, "endChr", ")")
    if name in ("acc", "bar"):
        return "".join(texts) + _option(element, "chr", "\u0302" if name == "acc" else "\u0305")
    line = ""
    for part, text in parts:
        # "1" before "1/2" is not eleven halves, nor is "x^2" before "3" a power of 23.
        gap = (
            " " if line[-1:].isalnum() and text[:1].isalnum() and (part != "r" or re.search(r"[/^_]\w+$", line)) else ""
        )
        line += (line and SEPARATORS.get(name, gap)) + text
    return line


def _option(element: Element, name: str, default: str) -> str:
    options = (option for child in element if local(child.tag).endswith("Pr") for option in child)
    return next((value for option in options if local(option.tag) == name for value in option.attrib.values()), default)
