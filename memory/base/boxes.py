"""Boxes in a picture: left, top, right and bottom, as shares of its width and height."""

from collections.abc import Iterable

Box = tuple[float, float, float, float]


def rounded(sides: Iterable[float]) -> Box:
    left, top, right, bottom = (round(float(side), 3) for side in sides)
    return left, top, right, bottom


def area(box: Box) -> float:
    return max(0.0, box[2] - box[0]) * max(0.0, box[3] - box[1])


def shared_area(one: Box, other: Box) -> float:
    return area((max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3])))


def overlap(one: Box, other: Box) -> float:
    """Intersection over union."""
    shared = shared_area(one, other)
    return shared and shared / (area(one) + area(other) - shared)


def gap(one: Box, other: Box) -> float:
    return max(0.0, one[0] - other[2], other[0] - one[2], one[1] - other[3], other[1] - one[3])
