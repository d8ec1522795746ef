"""The inputs of the gallery: made-up scenes, and two CC0 photographs that come with scikit-image.

Every scene has a fixed seed, so that it comes out the same each time.
"""

import textwrap
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage, spatial
from skimage import data, graph

Array = NDArray[Any]
Random = np.random.Generator

SHAPE = HEIGHT, WIDTH = 300, 400
Y, X = np.indices(SHAPE).astype(float)


def blur(image: Array, sigma: float) -> Array:
    return np.asarray(ndimage.gaussian_filter(image.astype(float), sigma))


def blotches(random: Random, *sizes: float, shape: tuple[int, ...] = SHAPE) -> Array:
    """Smooth noise with a deviation of 1. Each size, in pixels, counts in proportion to itself."""
    total = sum(
        (size**2 * blur(random.normal(size=shape), size) for size in sizes), np.zeros(shape)
    )
    return np.asarray((total - total.mean()) / total.std())


def bump(distance: Array, width: float, steepness: int = 2) -> Array:
    return np.asarray(np.exp(-(np.abs(distance / width) ** steepness)))


def distance_from(x: float, y: float) -> Array:
    return np.asarray(np.hypot(X - x, Y - y))


def turned(degrees: float, x: float = 0, y: float = 0) -> tuple[Array, Array]:
    """Each pixel's position along and across a direction, measured from a point."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return (X - x) * cos + (Y - y) * sin, (Y - y) * cos - (X - x) * sin


def ellipse(x: float, y: float, length: float, width: float, degrees: float) -> Array:
    along, across = turned(degrees, x, y)
    return bump(np.hypot(along / length, across / width), 1, 8)


def scatter(random: Random, count: int, apart: float) -> Array:
    """Rows of x and y: those of `count` random points that keep their distance from the others."""
    kept = np.empty((0, 2))
    for point in random.uniform(0, (WIDTH, HEIGHT), (count, 2)):
        if (np.hypot(*(kept - point).T) > apart).all():
            kept = np.vstack([kept, point])
    return kept


def expose(random: Random, light: Array, hot_fraction: float = 0.002) -> Array:
    """What a camera records: shot noise, and some hot pixels."""
    counts = random.poisson(np.maximum(light, 0))
    return np.where(random.random(light.shape) < hot_fraction, 4095, counts).astype("uint16")


# ---- Terrain ----


def erode(heights: Array, sea: Array, hardness: Array) -> Array:
    """One round of river erosion: the more ground drains through a pixel, the gentler it is."""
    moves = np.array([(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx])
    lengths = np.hypot(*moves.T)
    drops = [heights - np.roll(heights, -move, (0, 1)) for move in moves]
    way = np.argmax(np.array(drops) / lengths[:, None, None], 0).ravel()
    ocean = sea.size  # one index past the last pixel stands for all of the sea
    downhill = (np.arange(ocean) + moves[way] @ (WIDTH, 1)) % ocean
    jumps = [np.append(np.where(sea.ravel(), ocean, downhill), ocean)]
    for _ in range(9):  # jumps[k] leads 2**k pixels downstream
        jumps.append(jumps[-1][jumps[-1]])
    area = np.ones(ocean + 1)
    for jump in jumps:
        area += np.bincount(jump, area, ocean + 1)
    rise = np.append(lengths[way] * (hardness * ~sea).ravel() / area[:-1] ** 0.42, 0)
    for jump in jumps:
        rise += rise[jump]
    return np.asarray(rise[:-1].reshape(SHAPE))


@cache
def island() -> Array:
    """Heights in metres, on a grid of 30 m. The sea is NaN."""
    random = np.random.default_rng(4)
    inland = 1 - np.hypot(X / 200 - 1, Y / 150 - 1) ** 2 + 0.1 * blotches(random, 3, 7, 16)
    inland[[0, -1]] = inland[:, [0, -1]] = -1
    sea = ~ndimage.binary_fill_holes(inland > 0.05)
    costs = np.exp(1.3 * blotches(random, 1, 2, 5))
    heights = graph.MCP_Geometric(costs).find_costs(np.argwhere(sea))[0]
    heights *= 30 / heights.max()
    hardness = np.maximum(inland, 0.05) * np.exp(0.25 * blotches(random, 1, 3, 8))
    for _ in range(12):
        heights = (heights + erode(heights, sea, hardness)) / 2
    return np.where(sea, np.nan, 40 * blur(heights, 1)).astype("float32")


def earthworks() -> Array:
    """A hillside with a ring fort, barrows, old fields and hollow ways, on a grid of 1 m."""
    random = np.random.default_rng(1)
    ring = distance_from(120, 125) + blotches(random, 12)
    heights = 80 + 0.02 * X + 9 * bump(ring, 130) + 0.7 * blotches(random, 30)
    gate = 1 - bump(Y - 125, 5, 4) * (X > 120)
    for radius, height in [(46, 0.7), (54, -0.8), (63, 0.4), (70, -0.4)]:
        heights += height * gate * bump(ring - radius, 3)
    for x, y in [(45, 255), (80, 245), (62, 222)]:
        heights += 0.7 * bump(distance_from(x, y), 6) - 0.3 * bump(distance_from(x, y) - 11, 2)
    along, across = turned(12, 310, 90)
    fields = bump(along, 72, 30) * bump(across, 62, 30)
    furrows = np.where(along < 0, np.sin(across / 1.5), np.sin(along / 1.5))
    heights += fields * (0.12 * furrows + 0.4 * bump(along, 2))
    for offset in (0, 9, 22):
        way = Y - 300 + 0.25 * X + offset * np.sin(X / 110) ** 2 - 2 * blotches(random, 14) - 12
        heights -= 0.6 * bump(way, 2.5)
    heights += 0.03 * blotches(random, 1, 2)
    return np.where(blotches(random, 1.5) > 2.9, np.nan, heights).astype("float32")


# ---- Satellite ----

# Reflectances in blue, green, red and near infrared, times 10,000; then radar backscatter.
CROP, SOIL = np.array([280, 650, 330, 4600, 0.11]), np.array([950, 1350, 1750, 2400, 0.02])
WOOD, WATER = np.array([200, 380, 220, 2700, 0.2]), np.array([480, 560, 380, 200, 0.003])
ROAD, ROOF = np.array([1500, 1600, 1700, 1900, 0.01]), np.array([1300, 1500, 2500, 2700, 2.5])


def plough(random: Random, size: tuple[int, ...]) -> Array:
    """Splits a rectangle again and again into fields, each somewhere between soil and crop."""
    axis = int(size[1] * random.uniform(0.6, 1.6) > size[0])
    if size[axis] < random.uniform(35, 75):
        grown = random.beta(0.6, 0.5)
        field = np.tile((grown * CROP + (1 - grown) * SOIL) * random.uniform(0.8, 1.2), (*size, 1))
        field[0] = field[:, 0] = WOOD  # hedges
        return field
    cut = int(size[axis] * random.uniform(0.35, 0.65))
    sizes = [(side, size[1]) if axis == 0 else (size[0], side) for side in (cut, size[axis] - cut)]
    return np.concatenate([plough(random, part) for part in sizes], axis)


@cache
def farmland() -> Array:
    """Fields, woods, a river and a village, with the five bands of CROP."""
    random = np.random.default_rng(2)
    land = ndimage.rotate(plough(random, (420, 500)), 14, reshape=False, order=1)[60:360, 50:450]
    land *= 1 + 0.04 * blotches(random, 1, 3)[..., None]
    river = abs(Y - 235 + 0.2 * X - 26 * np.sin(X / 33) - 4 * blotches(random, 15))
    woods = blotches(random, 2, 6, 16) + 1.8 * bump(river, 16) > 1.3
    land[woods] = WOOD * (1 + 0.18 * blotches(random, 0.8)[woods, None])
    land[river < 7] = WATER
    along, across = turned(-14, 130, 95)
    village = np.hypot(along, 1.4 * across) + 8 * blotches(random, 6) < 48
    land[village] = (CROP + WOOD) / 2
    land[village & (along % 9 < 5) & (across % 8 < 4) & (blotches(random, 1.5) > -0.8)] = ROOF
    land[(abs(along + 2) < 1.2) | (abs(across + 2) < 1.2)] = ROAD
    return np.asarray(ndimage.gaussian_filter(land, (0.5, 0.5, 0)))


def cloudy_farmland() -> tuple[Array, Array]:
    """The four optical bands under a cloud, and Sentinel-2's classes at half the resolution."""
    puffs = 0.1 * blotches(np.random.default_rng(3), 2, 4, 8)
    cloud = np.clip(4 * (bump(distance_from(315, 65), 48) + puffs - 0.45), 0, 1)
    shadow = ndimage.shift(cloud, (22, -26), order=0)
    bands = farmland()[..., :4] * (1 - 0.65 * shadow[..., None])
    bands += (5000 - bands) * cloud[..., None]
    classes = np.select([cloud > 0.05, shadow > 0.05], [9, 3], 4)
    return bands.astype("uint16"), classes[::2, ::2].astype("uint8")


def backscatter() -> Array:
    speckle = np.random.default_rng(0).gamma(4.4, 1 / 4.4, SHAPE)
    return np.asarray(farmland()[..., 4] * speckle, "float32")


def parcels(west: float, north: float, metres: float) -> dict[str, Any]:
    """GeoJSON of a honeycomb over the scene, with each polygon's number as its `id`."""
    angles = np.radians(np.arange(0, 361, 60) % 360)
    features = []
    for number, (column, row) in enumerate(np.ndindex(9, 6), 1):
        x = 30 + 42 * column + 26 * np.cos(angles)
        y = 25 + 47 * (row + column % 2 / 2) + 26 * np.sin(angles)
        ring = np.column_stack([west + metres * x, north - metres * y]).tolist()
        geometry = {"type": "Polygon", "coordinates": [ring]}
        features.append({"type": "Feature", "properties": {"id": number}, "geometry": geometry})
    return {"type": "FeatureCollection", "features": features}


def speckled_classes() -> Array:
    """The farmland, classified pixel by pixel from noisy bands."""
    seen = farmland()[..., :4] + np.random.default_rng(8).normal(0, 330, (*SHAPE, 4))
    kinds = np.array([CROP, SOIL, WOOD, WATER])[:, :4]
    return np.asarray(1 + ((seen[..., None, :] - kinds) ** 2).sum(-1).argmin(-1), "uint8")


# ---- Microscopy ----


def hazy_cells() -> Array:
    random = np.random.default_rng(5)
    light = 70 + 170 * bump(distance_from(110, 90), 190) + 12 * blotches(random, 30)
    for x, y in scatter(random, 130, 24):
        cell = ellipse(x, y, random.uniform(8, 12), random.uniform(6, 8), random.uniform(0, 180))
        light += random.uniform(35, 90) * cell
    return expose(random, light)


def cell_stack() -> tuple[Array, Array]:
    """A stack (z, channel, y, x) of nuclei and cell bodies, and its flat field."""
    random = np.random.default_rng(6)
    light = np.zeros((7, 2, *SHAPE))
    chromatin, fibres = 1 + 0.15 * blotches(random, 1.2), 1 + 0.2 * blotches(random, 1, 2)
    for x, y in scatter(random, 150, 42):
        degrees = random.uniform(0, 180)
        nucleus = ellipse(x, y, random.uniform(11, 15), random.uniform(8, 11), degrees)
        body = blur(ellipse(x, y, 28, 17, degrees), 2) * (1 - 0.8 * nucleus)
        focus = random.uniform(150, 260) * bump(np.arange(7) - random.uniform(0, 6), 1.6)
        light += np.multiply.outer(focus, np.array([nucleus * chromatin, 0.6 * body * fibres]))
    flat = 0.25 + 0.75 * bump(distance_from(180, 140), 170)
    return expose(random, (light + 90) * flat), (3000 * flat).astype("uint16")


def calcium_movie() -> Array:
    """Frames (t, y, x) of cells that drift and fade, and of which some fire once."""
    random = np.random.default_rng(13)
    frames = np.arange(40)
    cells = [ellipse(x, y, 9, 7, random.uniform(0, 180)) for x, y in scatter(random, 120, 26)]
    since = frames[:, None] - random.uniform(-80, 40, len(cells)).round()
    glow = random.uniform(80, 200, len(cells)) * (1 + 1.5 * (since >= 0) * np.exp(-abs(since) / 3))
    light = np.tensordot(glow, cells, 1) + 150 + 15 * blotches(random, 3, 10)
    drift = np.cumsum(random.normal((0.3, 0.5), 0.5, (len(frames), 2)), 0)
    moved = [ndimage.shift(light[t], drift[t], order=1, mode="mirror") for t in frames]
    return expose(random, moved * np.exp(-frames / 60)[:, None, None], 0) + np.uint16(100)


def nuclei_and_spots() -> Array:
    """Two channels: nuclei, of which some touch, and a few spots in and around each."""
    random = np.random.default_rng(9)
    nuclei, spots = np.zeros((2, *SHAPE))
    for x, y in scatter(random, 70, 22):
        shape = ellipse(x, y, random.uniform(11, 14), random.uniform(9, 11), random.uniform(0, 180))
        nuclei = np.maximum(nuclei, random.uniform(250, 400) * shape)
        for dx, dy in random.normal(0, 8, (random.integers(0, 9), 2)):
            spots += 300 * bump(distance_from(x + dx, y + dy), 2)
    return expose(random, np.array([nuclei, spots]) + 60, hot_fraction=0)


def molecules() -> Array:
    """Spots of light in three cells that glow by themselves."""
    random = np.random.default_rng(7)
    places = [(105, 95, 100, 60, 25), (295, 120, 100, 62, -60), (150, 235, 110, 48, 5)]
    cells = blur(np.max([ellipse(*place) for place in places], 0), 5)
    light = 150 + cells * (330 + 70 * blotches(random, 16))
    for x, y in scatter(random, 330, 8):
        if cells[int(y), int(x)] > 0.8:
            light += random.uniform(150, 330) * bump(distance_from(x, y), 2)
    return expose(random, light, hot_fraction=0)


def retina() -> Array:
    """The green band of a fundus photograph. CC0, by Mikael Häggström."""
    return np.asarray(Image.fromarray(data.retina()[260:860, 330:1130, 1]).reduce(2))


def tissue() -> Array:
    """Glands in connective tissue, stained with haematoxylin and eosin."""
    random = np.random.default_rng(8)
    centres = scatter(random, 200, 112)
    warped = np.dstack([X + 4 * blotches(random, 18), Y + 4 * blotches(random, 18)])
    radius, gland = spatial.KDTree(centres).query(warped)
    angle = np.arctan2(*np.moveaxis(warped - centres[gland], -1, 0))
    spokes = np.cos(26 * angle + 1.5 * blotches(random, 4))
    inside, lumen = bump(radius, 47, 40), bump(radius + blotches(random, 2), 11, 8)
    lining = bump(radius - 38 + 1.5 * blotches(random, 2), 6, 4) * np.clip(2 * spokes + 1, 0, 1)
    goblets = bump(radius - 22, 9, 4) * np.clip(np.cos(9 * angle + blotches(random, 5)) + 0.5, 0, 1)
    loose = np.zeros(SHAPE)
    for x, y in scatter(random, 700, 9):
        if radius[int(y), int(x)] > 51:
            loose += ellipse(x, y, random.uniform(2.8, 5), 2.5, random.uniform(0, 180))
    fibres = np.clip(0.33 + 0.1 * np.sin(radius + 2.5 * blotches(random, 3)), 0, 1)
    filled = (1 - lumen) * (1 - 0.9 * goblets) * (1 + 0.17 * blotches(random, 0.8))
    haematoxylin = (0.04 + 0.1 * inside + 0.7 * lining + 0.85 * loose) * filled
    eosin = (0.2 * inside + fibres * (1 - inside)) * (1 - 0.7 * (lining + loose)) * filled
    density = np.dstack([haematoxylin, eosin]) @ [[0.644, 0.717, 0.267], [0.093, 0.954, 0.283]]
    return np.asarray(np.clip(252 * 10**-density, 0, 255), "uint8")


# ---- Scans and photographs ----

PAGE_TEXT = (
    "The survey of the northern valleys began in the spring, as soon as the passes were free of "
    "snow. Each party carried a theodolite, two chains and a barometer, and was to fix the height "
    "of every summit that could be seen from three stations. The sheets were drawn in the winter "
    "that followed, at a scale of six inches to the mile, and bound in eleven volumes. Their "
    "margins still hold the notes of those who walked the ground."
)


def page() -> Array:
    """Part of a yellowed page at 600 dpi, 3 degrees askew, in the shadow of its binding."""
    random = np.random.default_rng(9)
    sheet = Image.new("L", (4 * WIDTH, 4 * HEIGHT))
    font = ImageFont.truetype("DejaVuSerif.ttf", 62)
    ImageDraw.Draw(sheet).text((130, 120), textwrap.fill(PAGE_TEXT, 41), 255, font, spacing=30)
    ink = blur(np.asarray(sheet.rotate(3, Image.Resampling.BICUBIC)) / 255, 1.2)
    light = (1 - 0.4 * bump(X, 110)) * (0.9 + 0.04 * blotches(random, 25))
    gray = np.kron(light, np.ones((4, 4))) * (1 - 0.78 * ink) + random.normal(0, 0.015, ink.shape)
    return np.asarray(np.clip(gray[..., None] * [250, 232, 190], 0, 255), "uint8")


def sunlit_coffee() -> Array:
    """Linear light, with a sunbeam laid over a photograph. CC0, by Rachel Michetti."""
    photograph = data.coffee()[:, 33:566] / 255
    y, x = np.indices(photograph.shape[:2])
    light = 0.5 + 5 * bump(x + 0.6 * y - 430, 170)
    return np.asarray(photograph**2.2 * light[..., None], "float32")


def casting() -> Array:
    """A radiograph of a gear wheel, with pores and a crack in both its thin and its thick parts."""
    random = np.random.default_rng(10)
    radius, angle = distance_from(200, 150), np.arctan2(Y - 150, X - 200)
    wheel = radius < 136 + 7 * np.clip(2 * np.cos(28 * angle), -1, 1)
    thickness = wheel * (0.7 + 0.6 * (radius > 108) + 0.9 * (radius < 52)) * (radius > 17)
    for turn in np.radians(range(0, 360, 72)):
        thickness *= distance_from(200 + 80 * np.cos(turn), 150 + 80 * np.sin(turn)) > 17
    flaws = bump(turned(35, 200, 150)[1] + 2.5 * blotches(random, 2, 6), 0.9) * (X > 200)
    flaws += np.clip(blotches(random, 1.6) + 0.5 * blotches(random, 15) - 2, 0, 1)
    passed = np.exp(-blur(thickness * (1 - 0.14 * flaws), 0.6))
    return expose(random, 40000 * ndimage.zoom(passed, 2, order=1), hot_fraction=0)
