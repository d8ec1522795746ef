"""Time series whose drift is known. A drift has a row of x and y for each frame."""

import numpy as np
from scipy import fft, ndimage

MARGIN = 40


def cells(shape, size=3, seed=0):
    """Blobs of height 1, on a scene that is MARGIN larger than `shape` all round."""
    seeds = np.random.default_rng(seed).random(np.add(shape, 2 * MARGIN)) < 0.02 / size**2
    return ndimage.gaussian_filter(seeds * 2 * np.pi * size**2, size, mode="wrap")


def wander(frames, step=2, seed=0):
    drift = np.cumsum(np.random.default_rng(seed).normal(0, step, (frames, 2)), 0)
    return drift - drift[0]


def film(scene, drift):
    """The scene, or one for each frame, as a camera sees it that loses its margin."""
    spectra = np.broadcast_to(fft.fft2(scene), (len(drift), *scene.shape[-2:]))
    moved = [ndimage.fourier_shift(*pair) for pair in zip(spectra, drift[:, ::-1], strict=True)]
    return fft.ifft2(moved).real[:, MARGIN:-MARGIN, MARGIN:-MARGIN]


def expose(light, seed=0):
    return np.random.default_rng(seed).poisson(np.maximum(light, 0)).astype("uint16")


def recording():
    """Frames that drift and fade above a dark level of 100, and their drift. The cell at x = 40,
    y = 30 is half as bright again in frames 12 to 14."""
    y, x = np.ogrid[-MARGIN : 72 + MARGIN, -MARGIN : 90 + MARGIN]
    firing = ndimage.gaussian_filter(1.0 * (np.hypot(x - 40, y - 30) < 6), 1)
    frames = np.arange(30)[:, None, None]
    light = (8000 + 9000 * cells((72, 90), 2)) * (1 + 0.5 * firing * (abs(frames - 13) <= 1))
    drift = wander(30, 0.7)
    return expose(film(light * np.exp(-frames / 40), drift)) + np.uint16(100), drift


def assert_dff_of_recording(dff):
    """A low percentile of noise lies below its mean, so a cell at rest is a little above 0."""
    trace = dff[:, 28:33, 38:43].mean((1, 2))
    np.testing.assert_allclose(trace, 0.5 * (abs(np.arange(30) - 13) <= 1), atol=0.05)
    assert np.nanpercentile(abs(dff[:, 45:60, 15:-15]), 99) < 0.07
