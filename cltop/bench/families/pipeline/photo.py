"""The raw photo: the same for every run of one size."""

import numpy as np

from .recipe import BLACK_LEVEL, SITE_GAINS, WHITE_LEVEL, Pixels

SEED = 6
PATCHES = 12  # along each side
NOISE = 0.04


def raw_photo(width: int, height: int) -> Pixels:
    """An RGGB mosaic of 14-bit counts: colour patches with hard edges, under a ramp of light that runs
    from black to clipped, with ripples that get finer to the right, and noise."""
    random = np.random.default_rng(SEED)
    colours = random.uniform(0.1, 1, (3, PATCHES, PATCHES)).astype(np.float32)
    x, y = np.arange(width), np.arange(height)
    ripples = (1 + 0.3 * np.sin(x * x / width)).astype(np.float32)
    light = (1.5 * (y / height) ** 2).astype(np.float32)
    mosaic = random.random((1, height, width), np.float32)
    mosaic -= 0.5
    mosaic *= NOISE
    for row, column in np.ndindex(2, 2):
        sites = mosaic[0, row::2, column::2]
        patch_rows = colours[row + column][:, x[column::2] * PATCHES // width] * ripples[column::2]
        sites += patch_rows[y[row::2] * PATCHES // height] * light[row::2, None]
        sites /= SITE_GAINS[row, column]
    mosaic += BLACK_LEVEL
    return mosaic.round(out=mosaic).clip(0, WHITE_LEVEL, out=mosaic)
