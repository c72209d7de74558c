"""A quick guess at whether a picture is worth OCR."""

import numpy as np
from PIL import Image

WIDTH = 640
TILE_HEIGHT, TILE_WIDTH = 16, 32
MIN_CONTRAST = 28
MIN_TILES = 6


def seems_to_hold_text(image: Image.Image) -> bool:
    """Looks for runs of tiles in which thin strokes of one tone lie on a plain background of another."""
    grey = image.convert("L")
    grey.thumbnail((WIDTH, WIDTH), Image.Resampling.BOX)
    return any(_text_tiles(grey.reduce(factor)) >= MIN_TILES for factor in (1, 2, 4))


def may_hold_text(image: Image.Image) -> bool:
    """A far looser test, at full size too: one run of such tiles is enough."""
    grey = image.convert("L")
    return any(_text_tiles(grey.reduce(factor)) for factor in (1, 2, 3, 4, 6, 8))


def _text_tiles(grey: Image.Image) -> int:
    rows, columns = grey.height // TILE_HEIGHT, grey.width // TILE_WIDTH
    if not rows or columns < 3:
        return 0
    pixels = np.asarray(grey, dtype=np.int16)[: rows * TILE_HEIGHT, : columns * TILE_WIDTH]
    tiles = pixels.reshape(rows, TILE_HEIGHT, columns, TILE_WIDTH).swapaxes(1, 2)
    ranked = np.sort(tiles.reshape(rows, columns, -1))
    dark, middle, light = (ranked[..., int(share * ranked.shape[-1])] for share in (0.02, 0.5, 0.98))
    contrast = light - dark
    plain_background = np.minimum(light - middle, middle - dark) < 0.15 * contrast
    ink = tiles > ((dark + light) // 2)[..., None, None]
    strokes = (ink[..., 1:] != ink[..., :-1]).sum(axis=-1).max(axis=-1) >= 6
    is_text = (contrast > MIN_CONTRAST) & plain_background & strokes
    return int((is_text[:, :-2] & is_text[:, 1:-1] & is_text[:, 2:]).sum())
