"""A slide is its tissue: levels are levels, and the label and macro pictures reach no output."""

import numpy as np
import openslide
import pytest
import tifffile

from support import assert_same, random_image
from support.makers import array_of
from support.reading import copy, info, pages_of

pytestmark = pytest.mark.sanitize

TISSUE = random_image((128, 192), bands=3)
LEVEL, MACRO, LABEL = TISSUE[::2, ::2], random_image((40, 200), bands=3), TISSUE[:24, :32]
TILED = {"tile": (32, 32)}
SECRET = "SmFuZSBEb2U="


def write(path, *pages, **options):
    with tifffile.TiffWriter(path, **options) as tiff:
        for picture, keys in pages:
            tiff.write(picture, **{"metadata": None, **keys})
    return path


def ndpi_tags(power):
    return {"extratags": [(271, "s", 0, "Hamamatsu"), (65420, "I", 1, 1), (65421, "f", 1, power)]}


def ndpi(path):
    pictures = [(TISSUE, 20), (LEVEL, 10), (MACRO, -1), (LABEL[..., 0], -2)]
    return write(path, *((picture, ndpi_tags(power)) for picture, power in pictures))


def scn(path):
    def image(view, *levels):
        dimensions = "".join(
            f'<dimension sizeX="{picture.shape[1]}" sizeY="{picture.shape[0]}" r="{r}" ifd="{n}"/>'
            for r, (n, picture) in enumerate(levels)
        )
        return f"<image><pixels>{dimensions}</pixels><view {view}/></image>"

    whole = 'sizeX="2000000" sizeY="400000"'
    images = image(whole, (0, MACRO), (1, MACRO[::2, ::2]))
    images += image('sizeX="48000" sizeY="32000"', (2, TISSUE), (3, LEVEL))
    text = f"<scn><collection {whole}><barcode>{SECRET}</barcode>{images}</collection></scn>"
    rest = [(picture, TILED) for picture in (MACRO[::2, ::2], TISSUE, LEVEL)]
    return write(path, (MACRO, {"description": text, **TILED}), *rest)


def bif(path):
    xmp = f'<Metadata><iScan ScanRes="0.25" Barcode1D="{SECRET}"/></Metadata>'.encode()
    return write(
        path,
        (MACRO, {"description": "Label_Image", "extratags": [(700, "B", len(xmp), xmp)]}),
        (LABEL[..., 0], {"description": "Probability_Image"}),
        (TISSUE, {"description": "level=0 mag=40", **TILED}),
        (LEVEL, {"description": "level=1 mag=20", **TILED}),
    )


def philips(path):
    spacing = '<Attribute Name="DICOM_PIXEL_SPACING">"{0}" "{0}"</Attribute>'.format
    text = f'<DataObject ObjectType="DPUfsImport">{spacing(0.00025) * 2}{spacing(0.0005)}'
    text += f'<Attribute Name="PIM_DP_IMAGE_DATA">{SECRET}</Attribute></DataObject>'
    return write(
        path,
        (TISSUE, {"description": text, "software": "Philips DP v1.0", **TILED}),
        (LEVEL, {"subfiletype": 1, **TILED}),
        (MACRO, {"description": "Macro -offset=(0,0)"}),
        (LABEL, {"description": "Label"}),
    )


def qpi_page(picture, kind, **keys):
    root = "PerkinElmer-QPI-ImageDescription"
    text = f"<{root}><ImageType>{kind}</ImageType></{root}>"
    return picture, {"description": text, "software": "PerkinElmer-QPI", **keys}


def qptiff(path, channels=(TISSUE,)):
    return write(
        path,
        *(qpi_page(each, "FullResolution", **TILED) for each in channels),
        qpi_page(TISSUE[::8, ::8], "Thumbnail"),
        *(qpi_page(each[::2, ::2], "ReducedResolution", **TILED) for each in channels),
        qpi_page(MACRO, "Overview"),
        qpi_page(LABEL, "Label"),
    )


def ome(path):
    return write(
        path,
        (LABEL, {"metadata": {"Name": "label image"}}),
        (TISSUE, {"metadata": {"Name": "tissue"}, "subifds": 1, **TILED}),
        (LEVEL, {"subfiletype": 1, **TILED}),
        (MACRO, {"metadata": {"Name": "slide.vsi Macro"}, "subfiletype": 1}),
        (TISSUE[::8, ::8], {"metadata": {"Name": "thumbnail"}}),
        ome=True,
    )


@pytest.mark.parametrize(
    ("maker", "others", "step"),
    [
        (ndpi, ["macro", "other"], None),
        (scn, ["macro", "macro"], 0.25),
        (bif, ["label", "other"], 0.25),
        (philips, ["macro", "label"], 0.25),
        (qptiff, ["thumbnail", "macro", "label"], None),
        (ome, ["label", "macro", "thumbnail"], None),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_only_the_tissue_is_read(tmp_path, maker, others, step):
    path = maker(tmp_path / "slide.tif")
    with tifffile.TiffFile(path) as tiff:
        assert getattr(tiff, f"is_{maker.__name__.replace('qptiff', 'qpi')}")
    report = info(path)
    assert report["kind"] == maker.__name__
    assert [other["kind"] for other in report["others"]] == others
    assert_same(np.stack(pages_of(copy(path, level=1))), LEVEL[None])
    output = copy(path)
    assert_same(np.stack(pages_of(output)), TISSUE[None])
    assert SECRET.encode() not in output.read_bytes()
    if step:
        with tifffile.TiffFile(output) as tiff:
            assert tiff.pages[0].get_resolution("micrometer") == pytest.approx((1 / step,) * 2)


def test_openslide_takes_no_output_for_its_makers(tmp_path):
    for maker in (ndpi, scn, bif, philips):
        output = copy(maker(tmp_path / "slide.tif"), "--set", "output.tile=32")
        assert openslide.OpenSlide.detect_format(str(output)) == "generic-tiff"


def test_the_channels_of_a_qptiff_are_bands(tmp_path):
    channels = np.moveaxis(TISSUE, -1, 0)
    path = qptiff(tmp_path / "slide.tif", channels)
    assert_same(array_of(copy(path), "CYX"), array_of(path, "CYX"))
    assert_same(array_of(copy(path, level=1), "CYX"), channels[:, ::2, ::2])


def test_the_focal_planes_of_an_ndpi_are_slices(tmp_path):
    pages = [(TISSUE, 20), (LEVEL, 10), (~TISSUE, 20), (~LEVEL, 10), (MACRO, -1)]
    path = write(tmp_path / "slide.tif", *((each, ndpi_tags(power)) for each, power in pages))
    assert [image["depth"] for image in info(path)["images"]] == [2]
    assert_same(np.stack(pages_of(copy(path, level=1))), np.stack([LEVEL, ~LEVEL]))


def test_a_map_of_labelled_cells_is_no_slide_label(tmp_path):
    pages = [(TISSUE, "cells"), (TISSUE[..., 0], "label")]
    pages = [(picture, {"metadata": {"Name": name}}) for picture, name in pages]
    assert len(info(write(tmp_path / "in.tif", *pages, ome=True))["images"]) == 2
