"""Files as real software wrote them, with GDAL's reading of each as the reference."""

import numpy as np
import pytest
import tifffile
from osgeo import gdal
from scipy import ndimage

from support import CORPUS, assert_close, assert_same, halotile
from support.reading import copy, info, open_gdal

pytestmark = pytest.mark.corpus

FILES = sorted(path for path in CORPUS.glob("*") if path.suffix in (".tif", ".svs"))
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)

# GDAL would turn these into RGBA.
AS_STORED = (tifffile.PHOTOMETRIC.SEPARATED, tifffile.PHOTOMETRIC.CIELAB)
# Their second directories are thumbnails that carry no flag.
ONE_PAGE = ("imagetiff-dscf0013.tif", "libvips-cmu-1-small-region.svs")
LARGE = 100_000_000
CORNER = 600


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
@pytest.mark.exhaustive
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
@pytest.mark.exhaustive
def test_a_blur_is_that_of_scipy(path, tmp_path):
    """The output has the same images, and the first page's top left corner is compared."""
    images, output = info(path)["images"], tmp_path / "blurred.tif"
    large = images[0]["width"] * images[0]["height"] >= LARGE
    source = {"level": 3} if large else {}
    if images[0]["colour"] == "palette":
        source["palette"] = "rgb"
    settings = [f"--set=source.{key}={value}" for key, value in source.items()]
    blur = ["-e", "gaussian sigma=1 border=reflect", "--set=output.compression=none"]
    halotile("run", *blur, path, "-o", output, *settings)
    blurred = info(output)["images"]
    keys = ["depth", "frames"] + ([] if large else ["width", "height"])
    assert [[i[key] for key in keys] for i in blurred] == [[i[key] for key in keys] for i in images]

    # The test above vouches for a copy, in which GDAL sees the samples that were blurred.
    samples, valid, opacity = corner_of(copy(path, folder=tmp_path, **source), CORNER + 4)
    weights = valid * opacity
    total, share = (
        ndimage.gaussian_filter(array, (0, 1, 1))[:, :CORNER, :CORNER]
        for array in (np.where(valid, samples, 0) * weights, weights)
    )
    result, still_valid, _ = corner_of(output, CORNER)
    assert_same(still_valid, valid[:, :CORNER, :CORNER])
    seen = still_valid & (share > 0)
    tolerance = 2**-11 if images[0]["type"] == "float16" else 1e-5
    assert_close(result[seen], total[seen] / share[seen], tolerance)


def test_a_map_of_the_world_has_no_seam(corpus, tmp_path):
    source, output = corpus / "rasterio-world-byte.tif", tmp_path / "blurred.tif"
    halotile("run", "-e", "gaussian sigma=1", source, "-o", output)
    samples = open_gdal(source).ReadAsArray().astype(float)
    expected = ndimage.gaussian_filter(samples, 1, mode=("reflect", "wrap"))
    assert_close(open_gdal(output).ReadAsArray(), expected)


def corner_of(path, side):
    """The first page's samples, which are valid, and their weights by alpha, as (band, y, x)."""
    (page, photometric), whole = next(full_pages(path)), open_gdal(path)
    window = (0, 0, min(page.RasterXSize, side), min(page.RasterYSize, side))
    samples = page.ReadAsArray(*window).reshape(-1, window[3], window[2])
    if photometric == tifffile.PHOTOMETRIC.CIELAB:
        samples[1:3] ^= 1 << (8 * samples.itemsize - 1)  # from two's complement, to be averaged
    band = page.GetRasterBand(1)
    if band.GetMetadataItem("PIXELTYPE", "IMAGE_STRUCTURE") == "SIGNEDBYTE":
        samples = samples.view("int8")
    valid = ~np.isnan(samples)
    if band.GetNoDataValue() is not None:
        valid &= samples != band.GetNoDataValue()
    if whole.GetRasterBand(1).GetMaskFlags() == gdal.GMF_PER_DATASET:
        valid &= whole.GetRasterBand(1).GetMaskBand().ReadAsArray(*window) > 0
    # Associated alpha is already in the colours.
    opacity = np.ones(samples.shape)
    with tifffile.TiffFile(path) as tiff:
        if tiff.pages[0].extrasamples[-1:] == (tifffile.EXTRASAMPLE.UNASSALPHA,):
            opacity[:-1] = samples[-1]
    return samples, valid, opacity
