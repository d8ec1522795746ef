"""Draws the pictures of docs/recipes.md, by running the commands on that page.

    /usr/bin/python3 tools/gallery.py [--into FOLDER] [RECIPE...]

It runs $HALOTILE, or else the halotile on PATH, and needs the packages of `tools/setup --tests`.

Each recipe has a function here, which writes the inputs that the page's command names, runs the
command, and returns the panels of the picture by their captions.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

import scenes
from scenes import HEIGHT, WIDTH, Array

DOCS = Path(__file__).resolve().parents[1] / "docs"
GAP, CAPTION_HEIGHT = 6, 28
NODATA_COLOUR = (205, 220, 232)

Panels = dict[str, Array]


@dataclass
class Job:
    """One command of the page, and the folder in which it runs."""

    command: str
    folder: Path

    def write(self, name: str, image: Array, metres: float = 0, **options: Any) -> None:
        """With `metres`, the file is a GeoTIFF in UTM with pixels of that size."""
        if metres:
            keys = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32632)
            options["extratags"] = [
                (33550, "d", 3, (metres, metres, 0)),
                (33922, "d", 6, (0, 0, 0, 6e5, 5.2e6, 0)),
                (34735, "H", len(keys), keys),
            ]
        tifffile.imwrite(self.folder / name, image, **options)

    def run(self) -> None:
        program = os.environ.get("HALOTILE", "halotile")
        program = os.path.abspath(program) if "/" in program else program
        subprocess.run([program, *shlex.split(self.command)[1:]], cwd=self.folder, check=True)

    def read(self, name: str) -> Array:
        return np.asarray(tifffile.imread(self.folder / name))

    def spread(self, name: str, column: str, labels: Array) -> Array:
        """Gives each pixel of a label that label's value in a table."""
        table: Any = np.genfromtxt(self.folder / name, delimiter=",", names=True)
        values = np.full(labels.max() + 1, np.nan)
        values[table["label"].astype(int)] = table[column]
        return np.asarray(values[labels])

    def picture(self, name: str) -> Array:
        """An 8-bit or bilevel output as RGB, with its mask applied. Pillow has all the codecs."""
        with Image.open(self.folder / name) as image:
            rgb = np.array(image.convert("RGB"))
        with tifffile.TiffFile(self.folder / name) as tiff:
            for page in tiff.pages:
                if page.is_mask and not page.is_reduced:
                    rgb[page.asarray() == 0] = NODATA_COLOUR
        return rgb


def shown(image: Array, black: float | None = None, white: float | None = None) -> Array:
    """As 8-bit RGB. By default 0.5% of the samples clip at each end, as in a viewer."""
    low, high = np.nanpercentile(image, [0.5, 99.5])
    low, high = low if black is None else black, high if white is None else white
    levels = np.atleast_3d(np.clip((image - float(low)) / (high - low), 0, 1) * 255)
    return np.asarray(np.where(np.isnan(levels), NODATA_COLOUR, levels).round(), "uint8")


def coloured(labels: Array) -> Array:
    """As 8-bit RGB, with a colour for each label, on black."""
    colours = np.random.default_rng(0).integers(60, 256, (labels.max() + 1, 3), "uint8")
    colours[0] = 0
    return np.asarray(colours[labels])


# ---- The recipes ----


def relief(job: Job) -> Panels:
    job.write("dem.tif", heights := scenes.island(), metres=30)
    job.run()
    return {"dem.tif": shown(heights), "relief.tif": job.picture("relief.tif")}


def landform(job: Job) -> Panels:
    job.write("dem.tif", heights := scenes.island(), metres=30)
    job.run()
    panels = {"dem.tif": shown(heights), "land.tif (slope)": shown(job.read("land.tif"))}
    others = ["land.aspect.tif", "land.tpi.tif", "land.tri.tif"]
    return panels | {name: shown(job.read(name)) for name in others}


def microrelief(job: Job) -> Panels:
    job.write("lidar.tif", heights := scenes.earthworks(), metres=1)
    job.run()
    return {"lidar.tif": shown(heights), "view.tif": job.picture("view.tif")}


def catchments(job: Job) -> Panels:
    job.write("dem.tif", heights := scenes.island(), metres=30)
    job.run()
    streams = shown(heights)
    streams[(job.read("basins.streams.tif") == 255) & np.isfinite(heights)] = 0, 120, 255
    return {
        "dem.tif": shown(heights),
        "basins.tif": coloured(job.read("basins.tif")),
        "basins.streams.tif, on the input": streams,
    }


def wetness(job: Job) -> Panels:
    job.write("dem.tif", heights := scenes.island(), metres=30)
    job.run()
    return {"dem.tif": shown(heights), "wetness.tif": shown(job.read("wetness.tif"))}


def ndvi(job: Job) -> Panels:
    bands, classes = scenes.cloudy_farmland()
    job.write("scene_B04.tif", bands[..., 2], metres=10)
    job.write("scene_B08.tif", bands[..., 3], metres=10)
    job.write("scene_SCL.tif", classes, metres=20)
    job.run()
    return {
        "scene_B04.tif (red)": shown(bands[..., 2], 0, 4000),
        "scene_B08.tif (near infrared)": shown(bands[..., 3], 0, 5500),
        "ndvi.map.tif (the cloud is nodata)": job.picture("ndvi.map.tif"),
    }


def composite(job: Job) -> Panels:
    hazy = (scenes.farmland()[..., :4] + [900, 600, 400, 200]).astype("uint16")
    job.write("scene.tif", hazy, metres=10, photometric="minisblack", planarconfig="contig")
    job.run()
    return {
        "scene.tif, bands 3, 2 and 1": shown(hazy[..., 2::-1], 0, 4000),
        "view.tif": job.picture("view.tif"),
    }


def pansharpen(job: Job) -> Panels:
    rgb = scenes.farmland()[..., 2::-1]
    coarse = rgb.reshape(HEIGHT // 4, 4, WIDTH // 4, 4, 3).mean((1, 3)).astype("uint16")
    job.write("scene_MS.tif", coarse, metres=40)
    job.write("scene_PAN.tif", pan := rgb.mean(-1).astype("uint16"), metres=10)
    job.run()
    return {
        "scene_MS.tif, enlarged 4 times": shown(coarse, 0, 2000),
        "scene_PAN.tif": shown(pan, 0, 2000),
        "sharp.tif": shown(job.read("sharp.tif"), 0, 2000),
    }


def radar(job: Job) -> Panels:
    job.write("backscatter.tif", intensity := scenes.backscatter(), metres=10)
    job.run()
    return {
        "backscatter.tif": shown(intensity, 0, 0.3),
        "decibels.view.tif": job.picture("decibels.view.tif"),
    }


def zonal(job: Job) -> Panels:
    job.write("scene.tif", infrared := scenes.farmland()[..., 3].astype("uint16"), metres=10)
    zones = json.dumps(scenes.parcels(west=6e5, north=5.2e6, metres=10))
    convert = ["ogr2ogr", "-a_srs", "EPSG:32632", "zones.gpkg", "/vsistdin/"]
    subprocess.run(convert, input=zones, text=True, cwd=job.folder, check=True)
    job.run()
    labels = job.read("zones.tif").clip(0)
    return {
        "scene.tif": shown(infrared, 0, 5500),
        "zones.tif": coloured(labels),
        "source_mean of zones.csv": shown(job.spread("zones.csv", "source_mean", labels), 0, 5500),
    }


def clean(job: Job) -> Panels:
    job.write("classes.tif", classes := scenes.speckled_classes(), metres=10)
    job.run()
    return {"classes.tif": coloured(classes), "clean.tif": coloured(job.read("clean.tif"))}


def cells(job: Job) -> Panels:
    job.write("in.tif", image := scenes.hazy_cells())
    job.run()
    return {"in.tif": shown(image, 0), "out.tif": shown(job.read("out.tif"), 0)}


def nuclei(job: Job) -> Panels:
    def two_colours(channels: Array) -> Array:
        return shown(np.moveaxis(channels, 0, -1) @ [[0.1, 0.4, 1], [0.3, 1, 0.1]], 0)

    stack, flat = scenes.cell_stack()
    job.write("stack.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    job.write("flat.tif", flat)
    job.run()
    return {
        "stack.tif, plane 4 of 7": two_colours(stack[3]),
        "cells.tif": two_colours(job.read("cells.tif")),
        "cells.mask.tif": shown(job.read("cells.mask.tif")),
    }


def count(job: Job) -> Panels:
    job.write("nuclei.tif", image := scenes.nuclei_and_spots()[0])
    job.run()
    return {
        "nuclei.tif": shown(image),
        "labels.tif": coloured(job.read("labels.tif")),
        "labels.outlines.tif": job.picture("labels.outlines.tif"),
    }


def foci(job: Job) -> Panels:
    job.write("fish.tif", image := scenes.nuclei_and_spots(), imagej=True, metadata={"axes": "CYX"})
    job.run()
    labels = job.read("cells.tif")
    return {
        "fish.tif": shown(np.moveaxis(image, 0, -1) @ [[0.1, 0.3, 0.8], [1, 0.9, 0.1]]),
        "cells.tif": coloured(labels),
        "spots_sum of cells.csv": shown(job.spread("cells.csv", "spots_sum", labels), 0),
    }


def spots(job: Job) -> Panels:
    job.write("fish.tif", image := scenes.molecules())
    job.run()
    marked = shown(image)
    marked[abs(ndimage.distance_transform_edt(job.read("spots.tif") == 0) - 5) < 0.6] = 255, 200, 0
    return {
        "fish.tif": shown(image),
        "spots.response.tif": shown(job.read("spots.response.tif"), 0),
        "spots.tif, as rings on the input": marked,
    }


def vessels(job: Job) -> Panels:
    job.write("retina.tif", image := scenes.retina())
    job.run()
    outputs = ["vessels.tif", "vessels.mask.tif"]
    return {"retina.tif": shown(image)} | {name: shown(job.read(name)) for name in outputs}


def stains(job: Job) -> Panels:
    job.write("slide.tif", slide := scenes.tissue())
    job.run()
    outputs = ["stains.first.tif", "stains.second.tif"]
    return {"slide.tif": slide} | {name: job.picture(name) for name in outputs}


def timelapse(job: Job) -> Panels:
    job.write("movie.tif", movie := scenes.calcium_movie(), imagej=True, metadata={"axes": "TYX"})
    job.run()
    return {
        "mean of movie.tif": shown(movie.mean(0)),
        "mean of dff.steady.tif": shown(job.read("dff.steady.tif").mean(0)),
        "maximum of dff.tif": shown(job.read("dff.tif").max(0), 0.2, 1.2),
    }


def scan(job: Job) -> Panels:
    job.write("page.tif", page := scenes.page(), resolution=(600, 600))
    job.run()
    return {"page.tif": page} | {name: job.picture(name) for name in ["clean.tif", "clean.g4.tif"]}


def web(job: Job) -> Panels:
    job.write("master.tif", light := scenes.sunlit_coffee(), photometric="rgb")
    job.run()
    return {
        "master.tif, with 1 as white": shown(light ** (1 / 2.2), 0, 1),
        "small.tif": job.picture("small.tif"),
    }


def contrast(job: Job) -> Panels:
    job.write("radiograph.tif", image := scenes.casting())
    job.run()
    return {"radiograph.tif": shown(image), "view.tif": job.picture("view.tif")}


RECIPES: dict[str, Callable[[Job], Panels]] = {
    recipe.__name__: recipe
    for recipe in [
        *(relief, landform, microrelief, catchments, wetness),
        *(ndvi, composite, pansharpen, radar, zonal, clean),
        *(cells, nuclei, count, spots, foci, vessels, stains, timelapse),
        *(scan, web, contrast),
    ]
}


# ---- The pictures ----


def draw(panels: Panels, path: Path) -> None:
    """Lays the panels out in rows of up to three, each under its caption."""
    columns, rows = min(len(panels), 3), (len(panels) + 2) // 3
    across, down = WIDTH + GAP, CAPTION_HEIGHT + HEIGHT + GAP
    sheet = Image.new("RGB", (GAP + columns * across, rows * down), "white")
    font = ImageFont.truetype("DejaVuSans.ttf", 16)
    for index, (caption, rgb) in enumerate(panels.items()):
        left, top = GAP + index % 3 * across, index // 3 * down
        kernel = Image.Resampling.NEAREST if len(rgb) < HEIGHT else Image.Resampling.LANCZOS
        panel = Image.fromarray(rgb).resize((WIDTH, HEIGHT), kernel)
        sheet.paste(panel, (left, top + CAPTION_HEIGHT))
        ImageDraw.Draw(sheet).text((left, top + 5), caption, "black", font)
    sheet.save(path, quality=80, subsampling=0, optimize=True)


def command_of(name: str) -> str:
    """The command that stands right above the recipe's picture."""
    page = (DOCS / "recipes.md").read_text().replace("\\\n", "")
    found = re.search(
        rf"^(halotile run {name} .*)\n```\n\n!\[.*\(gallery/{name}\.jpg\)", page, re.M
    )
    if not found:
        raise SystemExit(f"docs/recipes.md has no command followed by gallery/{name}.jpg")
    return found[1]


def main() -> None:
    parser = argparse.ArgumentParser(description="Draws the pictures of docs/recipes.md.")
    parser.add_argument("--into", type=Path, default=DOCS / "gallery", metavar="FOLDER")
    parser.add_argument("recipes", nargs="*", default=list(RECIPES), metavar="RECIPE")
    arguments = parser.parse_args()
    if unknown := set(arguments.recipes) - set(RECIPES):
        parser.error(f"there is no scene for {', '.join(sorted(unknown))}")
    arguments.into.mkdir(parents=True, exist_ok=True)
    for name in arguments.recipes:
        with tempfile.TemporaryDirectory() as folder:
            panels = RECIPES[name](Job(command_of(name), Path(folder)))
        draw(panels, arguments.into / f"{name}.jpg")


if __name__ == "__main__":
    main()
