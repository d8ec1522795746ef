"""Files as real software wrote them, with GDAL's reading of each as the reference."""

import numpy as np
import pytest
import tifffile
from osgeo import gdal

from support import CORPUS, assert_same, halotile
from support.reading import copy, info, open_gdal

pytestmark = pytest.mark.corpus

FILES = sorted(path for path in CORPUS.glob("*") if path.suffix in (".tif", ".svs"))
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)

# GDAL would turn these into RGBA.
AS_STORED = (tifffile.PHOTOMETRIC.SEPARATED, tifffile.PHOTOMETRIC.CIELAB)
# Their second directories are thumbnails that carry no flag.
ONE_PAGE = ("imagetiff-dscf0013.tif", "libvips-cmu-1-small-region.svs")
LARGE = 100_000_000


def full_pages(path):
    """A GDAL dataset and the photometric of each full page, in the order of a stack's axes."""
    with tifffile.TiffFile(path) as tiff:
        pages = [page for page in tiff.pages if not page.is_reduced and not page.is_mask]
        if tiff.is_ome:
            series = tiff.series[0]
            axes = series.get_axes(False)[:3]
            numbers = np.arange(len(series.pages)).reshape(series.get_shape(False)[:3])
            order = numbers.transpose([axes.index(axis) for axis in "TZC"]).ravel()
            pages = [tiff.pages.get(series.pages[int(number)].index) for number in order]
        for page in pages[: 1 if path.name in ONE_PAGE else None]:
            raw = "GTIFF_RAW:" if page.photometric in AS_STORED else ""
            dataset = open_gdal(f"{raw}GTIFF_DIR:off:{page.offset}:{path}")
            yield dataset, page.photometric if "PhotometricInterpretation" in page.tags else 1


def windows(dataset):
    """All of it; or, of a very large one, its middle row of tiles and its last."""
    width, height = dataset.RasterXSize, dataset.RasterYSize
    if width * height < LARGE:
        return [(0, 0, width, height)]
    return [(0, height // 2, width, 512), (0, height - 512, width, 512)]


def colours_of(dataset):
    table = dataset.GetRasterBand(1).GetColorTable()
    return np.array([table.GetColorEntry(n)[:3] for n in range(table.GetCount())], "uint8")


def compare_pixels(result, original, photometric):
    assert windows(result) == windows(original)
    for window in windows(original):
        pixels, expected = result.ReadAsArray(*window), original.ReadAsArray(*window)
        if photometric == tifffile.PHOTOMETRIC.PALETTE and result.RasterCount == 3:
            expected = np.moveaxis(colours_of(original)[expected], -1, 0)
        elif photometric == tifffile.PHOTOMETRIC.PALETTE:
            assert_same(colours_of(result), colours_of(original))
        elif photometric == tifffile.PHOTOMETRIC.YCBCR:
            expected = expected[:3]
        assert_same(pixels, expected)


def ground_of(dataset):
    points = [(p.GCPPixel, p.GCPLine, p.GCPX, p.GCPY, p.GCPZ) for p in dataset.GetGCPs()]
    return (
        dataset.GetGeoTransform(),
        dataset.GetProjection(),
        points,
        dataset.GetGCPProjection(),
        dataset.GetMetadataItem("AREA_OR_POINT"),
    )


def compare_validity(result, original):
    band, expected = result.GetRasterBand(1), original.GetRasterBand(1)
    assert repr(band.GetNoDataValue()) == repr(expected.GetNoDataValue())
    if gdal.GMF_PER_DATASET in (band.GetMaskFlags(), expected.GetMaskFlags()):
        assert_same(band.GetMaskBand().ReadAsArray(), expected.GetMaskBand().ReadAsArray())


@each_file
def test_an_empty_pipeline_changes_nothing(path, tmp_path):
    original = open_gdal(path)
    large = original.RasterXSize * original.RasterYSize >= LARGE
    output = copy(path, folder=tmp_path, compression="zstd" if large else None)
    for (result, shown_as), (page, photometric) in zip(
        full_pages(output), full_pages(path), strict=True
    ):
        compare_pixels(result, page, photometric)
        assert (shown_as == 0) == (photometric == 0), "min-is-white"
    result = open_gdal(output)
    assert ground_of(result) == ground_of(original)
    compare_validity(result, original)


@each_file
@pytest.mark.slow
def test_a_blur_runs(path, tmp_path):
    """The output has the same images, and is no rougher."""
    images, output = info(path)["images"], tmp_path / "blurred.tif"
    large = images[0]["width"] * images[0]["height"] >= LARGE
    settings = ["--set", "source.level=3"] if large else []
    if images[0]["colour"] == "palette":
        settings += ["--set", "source.palette=rgb"]
    halotile("run", "-e", "gaussian sigma=1", path, "-o", output, *settings)
    blurred = info(output)["images"]
    keys = ["depth", "frames"] + ([] if large else ["width", "height"])
    assert [[i[key] for key in keys] for i in blurred] == [[i[key] for key in keys] for i in images]
    if not settings and images[0]["photometric"] != "palette":
        (result, _), (original, _) = next(full_pages(output)), next(full_pages(path))
        before = roughness(original)
        assert roughness(result) < before or before == 0 or images[0]["bits"] == 1


def roughness(dataset):
    """The sum of squared steps along the first band's rows, between valid pixels."""
    band = dataset.GetRasterBand(1)
    pixels = band.ReadAsArray()
    if band.GetMetadataItem("PIXELTYPE", "IMAGE_STRUCTURE") == "SIGNEDBYTE":
        pixels = pixels.view("int8")
    pixels = np.where(band.GetMaskBand().ReadAsArray() > 0, pixels, np.nan)[:2000]
    return np.nansum(np.diff(pixels.astype("float64")) ** 2)
