"""Parses colour names, and converts colours to the ring's output levels."""

import difflib
import re

from body.errors import BadCommand

Color = tuple[int, int, int]
Frame = tuple[Color, ...]

BLACK: Color = (0, 0, 0)
COMMON_NAMES = ("red", "orange", "gold", "green", "teal", "blue", "purple", "pink", "white")


def parse_color(text: str) -> Color:
    """Reads a CSS colour name, #rrggbb or #rgb."""
    name = "".join(text.split()).lower()
    if re.fullmatch(r"#[0-9a-f]{3}", name):
        name = "#" + "".join(digit * 2 for digit in name[1:])
    if re.fullmatch(r"#[0-9a-f]{6}", name):
        red, green, blue = bytes.fromhex(name[1:])
        return red, green, blue

    from PIL import ImageColor

    if name not in ImageColor.colormap:
        names = dict.fromkeys([*difflib.get_close_matches(name[:40], ImageColor.colormap), *COMMON_NAMES])
        raise BadCommand(f"There is no colour {text[:40]!r}; give #rrggbb or a CSS name such as {', '.join(names)}.")
    return ImageColor.getrgb(name)[:3]


def to_hex(color: Color) -> str:
    return "#" + bytes(color).hex()


def dim(color: Color, level: float) -> Color:
    red, green, blue = color
    return round(red * level), round(green * level), round(blue * level)


def output_levels(gamma: float, brightness: float) -> list[int]:
    """What to send for each of the 256 values of a channel, so that fades look even and the current stays capped."""
    return [round(255 * brightness * (value / 255) ** gamma) for value in range(256)]
