"""Reading a file's structure: pages, levels, masks, stacks and georeferencing."""

import numpy as np
import pytest
import tifffile
from osgeo import gdal, osr

from support import assert_same, random_image, read_image, write_image
from support.raw_tiff import Page, gray_page, pack_bits, write_raw
from support.reading import copy, info, open_gdal, pages_of, refusal, write_gdal

pytestmark = pytest.mark.sanitize


@pytest.fixture
def path(tmp_path):
    return tmp_path / "input.tif"


def sizes(items):
    return [(item["height"], item["width"]) for item in items]


def axes_of(image):
    return image["frames"], image["depth"], image["bands"]


def test_levels_masks_and_thumbnails_are_not_pages(path):
    first, second = random_image(), random_image(seed=1)
    valid = random_image(seed=2) // 128
    mask_tags = {"NewSubfileType": 4, "PhotometricInterpretation": 4, "BitsPerSample": 1}
    write_raw(
        path,
        gray_page(random_image((9, 9)), NewSubfileType=1),
        gray_page(first),
        Page(101, 67, [pack_bits(valid, 1)], mask_tags),
        gray_page(first[::4, ::4], NewSubfileType=1),
        gray_page(first[::2, ::2], NewSubfileType=1),
        gray_page(second),
    )
    report = info(path)
    assert [image["mask"] for image in report["images"]] == [True, False]
    assert sizes(report["images"][0]["levels"]) == [(34, 51), (17, 26)]
    assert report["others"] == [{"kind": "thumbnail", "width": 9, "height": 9}]
    output = open_gdal(copy(path, pages=1))
    assert_same(output.GetRasterBand(1).GetMaskBand().ReadAsArray(), valid * 255)
    assert_same(output.ReadAsArray(), first)
    assert_same(read_image(copy(path, pages=2)), second)
    assert_same(read_image(copy(path, pages=1, level=2)), first[::4, ::4])


def test_levels_in_sub_directories(path):
    stack = random_image((3, 64, 96))
    with tifffile.TiffWriter(path, ome=True) as tiff:
        tiff.write(stack, subifds=1, photometric="minisblack", metadata={"axes": "ZYX"})
        tiff.write(stack[:, ::2, ::2], subfiletype=1, photometric="minisblack")
    assert_same(read_image(copy(path, level=1)), stack[:, ::2, ::2])


def test_a_missing_level_is_refused(path):
    assert "no pyramid level 1" in refusal(write_image(path, random_image()), 2, level=1)


def test_a_level_lies_on_the_same_ground(path):
    def edit(dataset):
        dataset.SetGeoTransform((500, 10, 0, 900, 0, -10))
        dataset.BuildOverviews("NEAREST", [2])

    output = open_gdal(copy(write_gdal(path, random_image((64, 96)), edit=edit), level=1))
    assert output.GetGeoTransform() == (500, 20, 0, 900, 0, -20)


def test_a_slide_has_one_page(path):
    image, head = random_image((128, 192), bands=3), "Aperio Image Library v12\r\n"
    with tifffile.TiffWriter(path) as tiff:
        for picture, text, options in [
            (image, "192x128|MPP = 0,25|AppMag = 40", {"tile": (32, 32)}),
            (image[::2, ::2], "192x128 -> 96x64", {}),
            (image[::4, ::4], "192x128 -> 48x32", {"tile": (32, 32)}),
            (image[:16, :24], "label 24x16", {"subfiletype": 1}),
            (image[:20], "macro 192x20", {"subfiletype": 9}),
        ]:
            tiff.write(picture, description=head + text, metadata=None, **options)
    report = info(path)
    assert [other["kind"] for other in report["others"]] == ["thumbnail", "label", "macro"]
    assert sizes(report["images"][0]["levels"]) == [(32, 48)]
    assert report["images"][0]["spacing"]["x"] == {"step": 0.25, "unit": "µm"}
    (page,) = pages_of(copy(path))
    assert_same(page, image)


@pytest.mark.parametrize("tags, pages", [({"Make": "Camera"}, 1), ({}, 2)])
def test_a_cameras_thumbnail_needs_no_flag(path, tags, pages):
    write_raw(
        path, gray_page(random_image((480, 640)), **tags), gray_page(random_image((120, 160)))
    )
    assert len(pages_of(copy(path))) == pages


def test_a_thumbnail_that_cannot_be_decoded_does_no_harm(path):
    image = random_image()
    write_raw(
        path, gray_page(image), Page(8, 8, [b"?"], {"NewSubfileType": 1, "Compression": 34712})
    )
    assert_same(read_image(copy(path)), image)


def test_pages_of_different_size_and_type(path):
    images = [random_image(), random_image((5, 3), "float32"), random_image((1, 1), "int16")]
    write_raw(path, *map(gray_page, images))
    assert "page 2" in refusal(path, 2, axes="z")
    for result, image in zip(pages_of(copy(path)), images, strict=True):
        assert_same(result, image)


def test_the_pages_and_axes_keys(path):
    stack = random_image((6, 19, 23))
    with tifffile.TiffWriter(path) as tiff:
        for number, plane in enumerate(stack):
            storage = [{}, {"tile": (16, 16), "compression": "zlib"}, {"rowsperstrip": 3}]
            tiff.write(plane, metadata=None, **storage[number % 3])
    assert "page 7, but the file has 6" in refusal(path, 2, pages="5-7")
    assert_same(np.array(pages_of(copy(path, pages="3, 1, 5-"))), stack[[2, 0, 4, 5]])
    assert_same(np.array(pages_of(copy(path, axes="z"))), stack)
    assert_same(np.array(pages_of(copy(path, axes="t", pages="2-"))), stack[1:])


@pytest.mark.exhaustive
@pytest.mark.parametrize("axes", ["auto", "none"])
def test_70000_pages(path, axes):
    count = 70_000
    record = np.dtype(
        [("count", "<u2"), ("entries", "<u4", (5, 3)), ("next", "<u4"), ("pixel", "<u4")]
    )
    records = np.zeros(count, record)
    starts = 8 + record.itemsize * np.arange(count)
    records["count"] = 5
    records["entries"] = [
        (tag | 4 << 16, 1, value)
        for tag, value in [(256, 1), (257, 1), (258, 32), (273, 0), (279, 4)]
    ]
    records["entries"][:, 3, 2] = starts + record.fields["pixel"][1]
    records["next"][:-1] = starts[1:]
    records["pixel"] = np.arange(count)
    path.write_bytes(b"II*\0\x08\0\0\0" + records.tobytes())
    with tifffile.TiffFile(copy(path, "--set", "output.tile=strips", axes=axes)) as tiff:
        assert len(tiff.pages) == count
        for number in [*range(0, count, 997), count - 1]:
            assert tiff.pages[number].asarray().item() == number


def test_an_imagej_hyperstack(path):
    stack = random_image((2, 3, 4, 19, 23), "uint16")
    metadata = {"axes": "TZCYX", "spacing": 1.5, "unit": "\\u00B5m", "finterval": 30}
    tifffile.imwrite(path, stack, imagej=True, resolution=(4, 2), metadata=metadata)
    (image,) = info(path)["images"]
    assert axes_of(image) == (2, 3, 4)
    assert [tuple(axis.values()) for axis in image["spacing"].values()] == [
        (0.25, "µm"),
        (0.5, "µm"),
        (1.5, "µm"),
        (30, "sec"),
    ]
    assert_same(read_image(copy(path)), stack)


def test_an_imagej_stack_with_one_directory(path):
    stack = random_image((5, 2, 19, 23), "uint16")
    tifffile.imwrite(path, stack, imagej=True, truncate=True, byteorder=">")
    whole = path.read_bytes()
    path.write_bytes(whole[:-2000])
    assert "7 of its stack's 10 planes" in refusal(path)
    path.write_bytes(whole)
    assert_same(read_image(copy(path)), stack)


@pytest.mark.parametrize("count", [1, 2])
def test_pages_taken_out_of_an_imagej_stack(path, count):
    page = gray_page(random_image(), ImageDescription="ImageJ=1.54f\nimages=9\nslices=9\n")
    images = info(write_raw(path, *[page] * count))["images"]
    assert [axes_of(image) for image in images] == [(1, 1, 1)] * count


@pytest.mark.parametrize("axes", ["TZC", "CZT", "ZTC"])
def test_ome_stacks_in_any_order(path, axes):
    stack = random_image((2, 3, 4, 19, 23), "int16")
    write_image(
        path, stack.transpose(*["TZC".index(axis) for axis in axes], 3, 4), axes=axes + "YX"
    )
    assert axes_of(info(path)["images"][0]) == (2, 3, 4)
    with tifffile.TiffFile(copy(path)) as tiff:
        series = tiff.series[0]
        assert_same(series.asarray().transpose([series.axes.index(a) for a in "TZCYX"]), stack)


def test_ome_series_are_separate_images(path):
    stacks = [random_image((2, 19, 23)), random_image((5, 8, 9), "uint16", bands=3)]
    with tifffile.TiffWriter(path, ome=True) as tiff:
        tiff.write(stacks[0], metadata={"axes": "CYX", "PhysicalSizeX": 0.2})
        tiff.write(stacks[1], photometric="rgb", metadata={"axes": "TYXS"})
    images = info(path)["images"]
    assert [axes_of(image) for image in images] == [(1, 1, 2), (5, 1, 3)]
    assert images[0]["spacing"] == {"x": {"step": 0.2, "unit": "µm"}}
    assert_same(read_image(copy(path, pages=2)), stacks[1])


def ome_file(path, planes, attributes, elements):
    description = (
        '<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="here">'
        '<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYZCT" Type="uint8" '
        f'SizeX="23" SizeY="19" {attributes}>{elements}</Pixels></Image></OME>'
    )
    first = gray_page(planes[0], ImageDescription=description)
    return write_raw(path, first, *map(gray_page, planes[1:]))


def test_ome_planes_are_found_by_their_directories(path):
    planes = random_image((3, 19, 23))
    elements = '<TiffData IFD="2"/><TiffData IFD="0" FirstZ="1" PlaneCount="2"/>'
    ome_file(path, planes, 'SizeZ="3" SizeC="1" SizeT="1"', elements)
    assert_same(read_image(copy(path)), planes[[2, 0, 1]])


def test_one_file_of_an_ome_set_can_give_its_own_planes(path):
    planes = random_image((3, 19, 23))
    elements = "".join(
        f'<TiffData FirstT="{t}" IFD="0" PlaneCount="3"><UUID>{uuid}</UUID></TiffData>'
        for t, uuid in enumerate(["there", "here"])
    )
    ome_file(path, planes, 'SizeZ="3" SizeC="1" SizeT="2"', elements)
    output = copy(path, axes="none")
    assert axes_of(info(output)["images"][0]) == (1, 3, 1)
    assert_same(read_image(output), planes)


def test_an_ome_description_that_does_not_fit_leaves_plain_pages(path):
    ome_file(path, random_image((3, 19, 23)), 'SizeZ="2" SizeC="2" SizeT="1"', "<TiffData/>")
    report = info(path)
    assert (report["kind"], len(report["images"])) == ("plain", 3)


@pytest.mark.parametrize(
    "system, transform, point, unit",
    [
        ("EPSG:32632", (5e5, 10, 0, 5e6, 0, -10), False, 1),
        ("EPSG:32632", (5e5, 8, 3, 5e6, 2, -9), True, 1),
        ("EPSG:2263", (1e6, 3, 0, 2e5, 0, -3), True, 1200 / 3937),
        ("EPSG:4326", (7, 0.25, 0, 48, 0, -0.25), False, 6378137 * np.pi / 180),
        ("+proj=longlat +R=3396190", (7, 0.25, 0, 48, 0, 0.25), False, 3396190 * np.pi / 180),
    ],
)
def test_georeferencing(path, system, transform, point, unit):
    def edit(dataset):
        reference = osr.SpatialReference()
        reference.SetFromUserInput(system)
        dataset.SetSpatialRef(reference)
        dataset.SetGeoTransform(transform)
        dataset.SetMetadataItem("AREA_OR_POINT", "Point" if point else "Area")

    ground = info(write_gdal(path, random_image(), edit=edit))["images"][0]["georeferencing"]
    assert ground["transform"] == pytest.approx(transform, rel=1e-14)
    assert ground["unit_metres"] == pytest.approx(unit, rel=1e-12)
    assert ground["in_degrees"] == (unit > 1000)


def test_control_points_scale_and_alpha_are_reported(path):
    def edit(dataset):
        dataset.SetGCPs([gdal.GCP(n, n * n, 0, n, 2 * n) for n in range(3)], "")
        dataset.GetRasterBand(2).SetScale(0.5)
        dataset.GetRasterBand(2).SetOffset(-3)

    write_gdal(path, random_image(bands=2), "ALPHA=PREMULTIPLIED", edit)
    (image,) = info(path)["images"]
    assert image["georeferencing"] == {"control_points": 3}
    assert (image["scale"], image["offset"]) == ([1, 0.5], [0, -3])
    assert image["alpha"] == {"band": 2, "premultiplied": True}


def test_provenance_is_shown_as_valid_text(path):
    write_raw(path, Page(1, 1, [b"\0"], {65260: b"[median] ; \xff"}))
    assert info(path)["provenance"] == "[median] ; \ufffd"
