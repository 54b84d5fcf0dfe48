"""The developer's settings, shared by the kernels and the reference."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Always planes, rows, columns, however the pixels lie in memory.
Pixels = NDArray[np.float32]


def _floats(values: ArrayLike) -> Pixels:
    return np.array(values, np.float32)


def _bell(radius: int, sigma: float) -> Pixels:
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return _floats(taps / taps.sum())


BLACK_LEVEL = 512.0
WHITE_LEVEL = 16383.0
SITE_GAINS = _floats([[2.1, 1.0], [1.0, 1.6]]) / np.float32(WHITE_LEVEL - BLACK_LEVEL)
DENOISE_TAPS = _bell(2, 1.5)
NOISE_VARIANCE = 0.001
EXPOSURE_GAIN = 1.6
COLOUR_MATRIX = _floats([[1.7, -0.6, -0.1], [-0.2, 1.5, -0.3], [0.05, -0.5, 1.45]])
DARKEST = 1e-4
TONE_KNEE = 0.35
LUMINANCE = _floats([0.2126, 0.7152, 0.0722])
BLUR_TAPS = _bell(8, 4.0)
CONTRAST_BOOST = 0.9
SHARPEN_AMOUNT = 0.8
SHARPEN_THRESHOLD = 0.004
SPOILT = -1000.0


def as_opencl() -> str:
    """Every setting above, as declarations in OpenCL C."""
    declarations = []
    for name, value in globals().items():
        if isinstance(value, float):
            declarations.append(f"#define {name} ({value!r}f)\n")
        elif isinstance(value, np.ndarray):
            items = ", ".join(f"{item!r}f" for item in value.ravel().tolist())
            declarations.append(f"__constant float {name}[] = {{{items}}};\n")
    return "".join(declarations)
