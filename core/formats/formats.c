/* Every question about formats is answered by a loop over one list, so that a new format needs only
 * its own folder and a line in that list. GDAL's format is not in it: that one reads whatever is
 * left. */
#include "formats/formats.h"

#include <string.h>

#include "formats/gdal/table.h"
#include "formats/png/table.h"
#include "formats/tiff/sides/sides.h"
#include "formats/tiff/table.h"
#include "formats/zarr/table.h"
#include "io/path.h"
#include "io/url.h"
#include "text/words.h"

/* The first is the default, for a name whose ending means nothing. */
static const ht_format *const formats[] = {
    &ht_tiff_format,
    &ht_png_format,
    &ht_zarr_format,
};

/* The endings of well-known formats. An output with one of them is refused unless a format in the
 * list writes it, since other programs would be misled. Each has a space on both sides. */
static const char well_known[] =
    /* Pictures */
    " apng avif bmp cr2 cr3 dds dib dng dpx exr gif hdr heic heif ico j2c j2k jfif jp2 jpc jpe jpeg"
    " jpf jpg jph jpx jxl jxr nef pam pbm pcx pfm pgm pnm ppm psb psd qoi ras sgi tga v vips webp "
    "xcf"
    /* Maps */
    " adf asc bil bip bsq bt dem dt0 dt1 dt2 ecw envi ers flt geojson gpkg grb grb2 grd grib grib2"
    " hgt img kea kml kmz las laz mbtiles mrf nitf ntf pix pmtiles rst sdat shp sid vrt xyz"
    /* Arrays, microscopes and scanners */
    " cdf czi dcm dicom dm3 dm4 fit fits fts h5 hdf hdf4 hdf5 he5 ics ims lif mat mha mhd mrc mrxs"
    " n5 nc nc4 nd2 nii npy npz nrrd oib oir raw vms vsi"
    /* Documents, films and archives */
    " avi bz2 csv eps gz htm html json mkv mov mp4 pdf ps svg tar txt webm xml xz zip zst ";

static bool is_among(const char *ending, const char *const *endings)
{
    for (; ending && endings && *endings; endings++)
        if (g_ascii_strcasecmp(ending, *endings) == 0)
            return true;
    return false;
}

static bool writes(const ht_format *format, const char *ending)
{
    return format->create &&
           (is_among(ending, format->endings.usual) || is_among(ending, format->endings.rare));
}

static bool reads(const ht_format *format, const char *ending)
{
    return format->open &&
           (is_among(ending, format->endings.usual) || is_among(ending, format->endings.rare) ||
            is_among(ending, format->endings.vendor));
}

/* `ending` may be NULL. Returns NULL if no format passes the test. */
static const ht_format *find(bool (*test)(const ht_format *, const char *), const char *ending)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (test(formats[i], ending))
            return formats[i];
    return NULL;
}

/* Of a.ome.tif, this is ".tif". It is NULL for a name that has none. */
static const char *last_ending(const char *path)
{
    return strrchr(ht_path_extension(path), '.');
}

/* `layer` and `attribute` would otherwise be ignored without a word. */
static bool check_keys(const ht_location *location, const ht_source_options *options,
                       GError **error)
{
    return location->format != &ht_tiff_format || (!options->layer && !options->attribute) ||
           ht_fail(error, HT_REFUSED, "%s: a TIFF has no %s; leave that key out", location->path,
                   options->layer ? "`layer`" : "`attribute`");
}

ht_reader *ht_formats_open(const ht_location *location, const ht_source_options *options,
                           const ht_reader *main, GError **error)
{
    static const ht_source_options defaults = {0};
    options = options ? options : &defaults;
    if (!check_keys(location, options, error))
        return NULL;
    ht_reader *reader = location->format == &ht_tiff_format
                            ? ht_tiff_open_with_sides(location, options, main, error)
                            : location->format->open(location, options, main, error);
    if (!reader || !ht_source_is_warped(options))
        return reader;
    return ht_warp_open(reader, location->path ? location->path : "the input buffer", options, main,
                        error);
}

const ht_format *ht_format_to_read(const char *path)
{
    if (ht_gdal_format.claims(path))
        return &ht_gdal_format;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i]->claims && formats[i]->claims(path))
            return formats[i];
    g_autofree char *name = ht_path_public(path);
    const ht_format *format = find(reads, last_ending(name));
    return format ? format : ht_gdal_takes(path) ? &ht_gdal_format : formats[0];
}

void ht_formats_companions(const char *path, GPtrArray *paths)
{
    const ht_format *format = ht_format_to_read(path);
    if (format->companions)
        format->companions(path, paths);
    if (format != &ht_tiff_format)
        return;
    g_autoptr(GArray) sides = ht_tiff_sides_that_matter(path, false);
    for (guint i = 0; i < sides->len; i++)
        g_ptr_array_add(paths, g_strdup(g_array_index(sides, ht_side, i).path));
}

/* The side files of a replaced file go with it. Those that are left belong to a file that was
 * deleted by itself, or perhaps to another image with the same stem. */
static void warn_of_side_files(const ht_writer *writer, const ht_write_request *request)
{
    bool has_place = writer->format == &ht_tiff_format && request->targets->image.georeferenced;
    g_autoptr(GArray) sides = ht_tiff_sides_that_matter(request->path, true);
    for (guint i = 0; i < sides->len; i++) {
        const ht_side *side = &g_array_index(sides, ht_side, i);
        if (!(has_place && ht_side_only_places(side)))
            ht_say(request->log, HT_WARNING,
                   "%s was there already, and will be read as a side file of %s; remove it unless "
                   "it is true of the new image",
                   side->path, request->path);
    }
}

bool ht_formats_commit(ht_writer *writer, const ht_write_request *request, GError **error)
{
    if (writer->format->commit && !writer->format->commit(writer, error))
        return false;
    if (request->path && (writer->format == &ht_tiff_format || writer->format == &ht_png_format))
        warn_of_side_files(writer, request);
    return true;
}

/* Such as ".tif, .ome.tif or .png". */
static char *list_output_endings(void)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (formats[i]->create)
            g_ptr_array_add(all, (void *)formats[i]->endings.usual[0]);
        if (formats[i]->endings.ome)
            g_ptr_array_add(all, (void *)formats[i]->endings.ome);
    }
    return ht_names_join(all);
}

const ht_format *ht_format_to_write(const char *path, GError **error)
{
    const char *ending = path ? last_ending(path) : NULL;
    const ht_format *format = find(writes, ending);
    if (format || !ending)
        return format ? format : formats[0];
    g_autofree char *lower = g_ascii_strdown(ending + 1, -1);
    g_autofree char *word = g_strconcat(" ", lower, " ", NULL);
    if (!strstr(well_known, word))
        return formats[0];
    g_autofree char *choices = list_output_endings();
    ht_fail(error, HT_REFUSED, "%s: halotile does not write .%s files; end the name in %s", path,
            lower, choices);
    return NULL;
}

/* Where the ending of a companion file of an OME-TIFF starts, or NULL if this is none. */
static const char *companion_ending(const char *name)
{
    static const char *const endings[] = {".companion.ome", ".ome.xml", ".ome"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        size_t length = strlen(name), own = strlen(endings[i]);
        if (length > own && g_ascii_strcasecmp(name + length - own, endings[i]) == 0)
            return name + length - own;
    }
    return NULL;
}

/* GDAL's formats are left out, since folders of TIFFs have stray previews and VRTs in them. */
bool ht_formats_is_input_name(const char *path)
{
    g_autofree char *name = ht_path_public(path);
    const char *companion = companion_ending(name);
    return find(reads, strrchr(name, '.')) ||
           (companion && g_ascii_strcasecmp(companion, ".companion.ome") == 0);
}

char *ht_formats_input_names(void)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i]->open)
            g_ptr_array_add(all, (void *)formats[i]->name);
    return ht_names_join(all);
}

bool ht_formats_is_file_name(const char *path)
{
    return is_among(strrchr(path, '.'), formats[0]->endings.usual);
}

char *ht_formats_output_name(const char *input)
{
    g_autofree char *name = ht_path_public(input);
    const char *companion = companion_ending(name), *ending = strrchr(name, '.');
    if (companion)
        return g_strdup_printf("%.*s%s", (int)(companion - name), name, formats[0]->endings.ome);
    const ht_format *format = find(reads, ending);
    if (format && writes(format, ending))
        return g_steal_pointer(&name);
    size_t stem = format || reads(&ht_gdal_format, ending) ? (size_t)(ending - name) : strlen(name);
    return g_strdup_printf("%.*s%s", (int)stem, name, formats[0]->endings.usual[0]);
}

char *ht_formats_named_output(const char *main_output, const char *name)
{
    const char *extension = ht_path_extension(main_output);
    const ht_format *format = find(writes, last_ending(main_output));
    const ht_endings *endings = &(format ? format : formats[0])->endings;
    bool is_ome = endings->ome && ht_path_is_ome(main_output);
    return g_strdup_printf("%.*s.%s%s", (int)(extension - main_output), main_output, name,
                           is_ome ? endings->ome : endings->usual[0]);
}

char *ht_formats_provenance(const char *path, bool *whole)
{
    char *text = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(formats) && !text; i++)
        if (formats[i]->provenance)
            text = formats[i]->provenance(path, whole);
    return text;
}
