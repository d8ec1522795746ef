/* Knows other formats by their endings. */
#include "formats/formats.h"

#include <string.h>

#include "formats/png/table.h"
#include "formats/tiff/table.h"
#include "io/path.h"

/* Each has a space before it and after it. */
static const char foreign[] =
    /* Pictures */
    " apng avif bmp cr2 cr3 dds dib dng dpx exr gif hdr heic heif ico j2c j2k jfif jp2 jpc jpe jpeg"
    " jpf jpg jph jpx jxl jxr nef pam pbm pcx pfm pgm pnm ppm psb psd qoi ras sgi tga v vips webp "
    "xcf"
    /* Maps */
    " adf asc bil bip bsq bt dem dt0 dt1 dt2 ecw envi ers flt geojson gpkg grb grb2 grd grib grib2"
    " hgt img kea kml kmz las laz mbtiles mrf nitf ntf pix pmtiles rst sdat shp sid vrt xyz"
    /* Arrays, microscopes and scanners */
    " cdf czi dcm dicom dm3 dm4 fit fits fts h5 hdf hdf4 hdf5 he5 ics ims lif mat mha mhd mrc mrxs"
    " n5 nc nc4 nd2 nii npy npz nrrd oib oir raw vms vsi zarr"
    /* Documents, films and archives */
    " avi bz2 csv eps gz htm html json mkv mov mp4 pdf ps svg tar txt webm xml xz zip zst ";

const ht_format *ht_format_to_read(const char *path G_GNUC_UNUSED)
{
    return &ht_tiff_format;
}

const ht_format *ht_format_to_write(const char *path, GError **error)
{
    g_autofree char *whole = g_ascii_strdown(path ? ht_path_extension(path) : "", -1);
    const char *last = *whole ? strrchr(whole, '.') + 1 : whole;
    g_autofree char *word = g_strconcat(" ", last, " ", NULL);
    if (!strstr(foreign, word))
        return g_str_equal(last, "png") ? &ht_png_format : &ht_tiff_format;
    ht_fail(error, HT_REFUSED,
            "%s: halotile does not write .%s files; end the name in .tif, .ome.tif or .png", path,
            last);
    return NULL;
}

char *ht_formats_provenance(const char *path, bool *whole)
{
    char *text = ht_tiff_format.provenance(path, whole);
    return text ? text : ht_png_format.provenance(path, whole);
}
