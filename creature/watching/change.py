"""Whether the scene has really changed, judged on a thumbnail in about a millisecond and with no model."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image

COLUMNS, ROWS = 48, 36
DARKEST_SCENE = 20  # of 255, which nine tenths of the picture must stay below to count as dark
# A cell has changed when its brightness, against that of the whole picture, is off by about a quarter.
LOG_STEP, SHADOW_FLOOR = 0.22, 16
SMALL_SHARE = 0.005
# After a large change, such as a person sitting down, small movements in that area are ignored for a while.
LARGE_SHARE, MARGIN_CELLS, MOVING_AREA_FRAMES = 0.035, 3, 30

Cells = NDArray[np.bool_]
# The part of the picture that changed: left, top, right and bottom, from 0 to 1.
Change = tuple[float, float, float, float]


class ChangeDetector:
    """Compares each frame with the last one that changed, so that a slow change adds up."""

    def __init__(self) -> None:
        self._reference: NDArray[np.float32] | None = None
        self._moving_area: Cells = np.zeros((ROWS, COLUMNS), bool)
        self._unchanged_frames = 0

    def see(self, jpeg: bytes) -> Change | None:
        with Image.open(io.BytesIO(jpeg)) as image:
            image.draft("RGB", (COLUMNS * 2, ROWS * 2))
            pixels = np.asarray(image.convert("RGB").resize((COLUMNS, ROWS), Image.Resampling.BOX), np.float32)
        if np.percentile(pixels.max(axis=2), 90) < DARKEST_SCENE:
            return None
        if self._reference is None:
            self._reference = pixels
            return (0, 0, 1, 1)
        changed = _differing(pixels, self._reference)
        if changed.mean() < LARGE_SHARE and (changed & ~self._moving_area).mean() < SMALL_SHARE:
            self._unchanged_frames += 1
            self._moving_area &= self._unchanged_frames < MOVING_AREA_FRAMES
            return None
        if changed.mean() >= LARGE_SHARE:
            self._moving_area = _widened(changed)
        self._reference, self._unchanged_frames = pixels, 0
        rows, columns = np.nonzero(changed)
        left, right = np.percentile(columns, [2, 98])
        top, bottom = np.percentile(rows, [2, 98])
        return (left / COLUMNS, top / ROWS, (right + 1) / COLUMNS, (bottom + 1) / ROWS)


def _differing(pixels: NDArray[np.float32], earlier: NDArray[np.float32]) -> Cells:
    """Exposure, white balance and contrast move all cells together, so they are taken out first."""
    gain = np.median((pixels + 1) / (earlier + 1), axis=(0, 1))
    reference = np.log(np.minimum(earlier * gain, 255) + SHADOW_FLOOR)
    residual = np.log(pixels + SHADOW_FLOOR) - reference
    residual -= np.median(residual, axis=(0, 1))
    steady = np.abs(residual).max(axis=2) <= LOG_STEP
    if steady.mean() > 0.5:
        for channel in range(3):
            before = reference[..., channel] - reference[..., channel][steady].mean()
            slope = (before * residual[..., channel])[steady].sum() / ((before[steady] ** 2).sum() + 1)
            residual[..., channel] -= slope * before + residual[..., channel][steady].mean()
    return np.asarray(np.abs(residual).max(axis=2) > LOG_STEP)


def _widened(cells: Cells) -> Cells:
    side = 2 * MARGIN_CELLS + 1
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(cells, MARGIN_CELLS), (side, side))
    return np.asarray(windows.any(axis=(2, 3)))
