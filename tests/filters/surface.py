"""What the terrain filters should give, by their definitions."""

import numpy as np
from scipy import ndimage

from support import assert_close, random_image

METRES_IN_A_DEGREE = 6378137 * np.pi / 180
PLAIN = (0, 1, 0, 0, 0, -1)
STEPS = {
    "hillshade": "hillshade azimuth=100 altitude=30 z=2",
    "multi": "hillshade multi=yes",
    "slope": "slope",
    "percent": "slope unit=percent z=3",
    "aspect": "aspect",
    "tpi": "tpi",
    "tri": "tri",
    "roughness": "roughness",
    "skyview": "skyview radius=5 directions=7 z=2",
}


def only(*names):
    return {name: STEPS[name] for name in names}


def hills(shape, dtype="float32", relief=40):
    """Smooth enough for every slope from flat to steep, and far above zero."""
    noise = ndimage.gaussian_filter(random_image(shape, "float64"), 1.5)
    return (1000 + relief * noise).astype(dtype)


class Ground:
    """The definitions, in float64. Invalid heights are NaN."""

    def __init__(self, heights, transform=PLAIN, degrees=False, reach=5, metres=None):
        self.heights, self.reach = heights.astype(float), reach
        self.padded = np.pad(self.heights, reach, "reflect", reflect_type="odd")
        y, x = np.indices(heights.shape) + 0.5
        latitude = np.radians(transform[3] + x * transform[4] + y * transform[5])
        # For each pixel, the metres east and north of one column and of one row.
        self.metres = np.zeros((*heights.shape, 2, 2)) + np.reshape(transform, (2, 3))[:, 1:].T
        if degrees:
            self.metres *= METRES_IN_A_DEGREE
            self.metres[..., 0] *= np.cos(latitude)[..., None]
        if metres is not None:
            self.metres = metres
        self.window = np.stack([self.at(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)], -1)
        horn = np.array([[-1, 0, 1, -2, 0, 2, -1, 0, 1], [-1, -2, -1, 0, 0, 0, 1, 2, 1]]) / 8
        rises = np.linalg.inv(self.metres) @ (self.window @ horn.T)[..., None]
        self.east, self.north = rises[..., 0, 0], rises[..., 1, 0]

    def at(self, dx, dy):
        rows, columns = self.heights.shape
        there = self.padded[self.reach + dy :, self.reach + dx :][:rows, :columns]
        return np.where(np.isnan(there + self.heights), self.heights, there)

    def shade(self, azimuth, altitude, z=1):
        slope = np.arctan(z * np.hypot(self.east, self.north))
        facing = np.arctan2(-self.east, -self.north) - np.radians(azimuth)
        up = np.radians(altitude)
        return np.maximum(
            np.sin(up) * np.cos(slope) + np.cos(up) * np.sin(slope) * np.cos(facing), 0
        )

    def skyview(self, radius, directions, z):
        hidden = 0
        for angle in np.arange(directions) * 2 * np.pi / directions:
            horizon = 0
            for along in range(1, radius + 1):
                dx, dy = round(along * np.cos(angle)), round(along * np.sin(angle))
                distance = np.linalg.norm(np.array([dx, dy]) @ self.metres, axis=-1)
                rise = z * (self.at(dx, dy) - self.heights)
                horizon = np.maximum(horizon, np.arctan2(rise, distance))
            hidden += np.sin(horizon)
        return 1 - hidden / directions

    def expected(self):
        steepness = np.hypot(self.east, self.north)
        aspect = np.degrees(np.arctan2(-self.east, -self.north)) % 360
        lights = [
            np.cos(np.radians(aspect - a)) ** 2 * self.shade(a, 45) for a in range(225, 361, 45)
        ]
        apart = self.heights[..., None] - self.window
        return {
            "hillshade": 1 + 254 * self.shade(100, 30, 2),
            "multi": 1 + 127 * sum(lights),
            "slope": np.degrees(np.arctan(steepness)),
            "percent": 300 * steepness,
            "aspect": np.where(steepness > 0, aspect, np.nan),
            "tpi": apart.sum(-1) / 8,
            "tri": np.linalg.norm(apart, axis=-1),
            "roughness": np.ptp(self.window, axis=-1),
            "skyview": self.skyview(5, 7, 2),
        }


def check(results, expected, tolerance=1e-5):
    for name, result in results.items():
        exact = expected[name]
        if result.dtype == np.uint8:
            exact = np.nan_to_num(exact)
        if name == "aspect":
            assert not ((result < 0) | (result >= 360)).any()
            exact = exact + 360 * np.round(np.nan_to_num(result - exact) / 360)
        assert_close(result, exact, tolerance)
