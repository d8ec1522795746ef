/* A raster remembers how to open its dataset, and borrows an open one from handles.c for each read,
 * since no dataset of GDAL's is safe on two threads. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include <cpl_minixml.h>

#include "modules/gdal/internal.h"

struct ht_gdal_raster {
    char *name;
    char **open_options, **siblings;
    char *aliases; /* NULL, or a folder under /vsimem: see alias_files */
    ht_gdal_form form;
    ht_gdal_facts facts;
    bool one_handle;
    GMutex turn; /* held during a read, if there is one handle */
};

static GDALDatasetH open_again(const ht_gdal_raster *self)
{
    return GDALOpenEx(self->name, GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, NULL,
                      (const char *const *)self->open_options, (const char *const *)self->siblings);
}

/* ---- Side files ---- */

/* Makes /vsisparse/FOLDER/NAME another name of the file at `path`. */
static void alias_file(const char *folder, const char *name, const char *path)
{
    VSIStatBufL status = {0};
    int64_t size = VSIStatL(path, &status) == 0 ? status.st_size : 0;
    g_autofree char *escaped = g_markup_escape_text(path, -1);
    char *text = CPLStrdup(CPLSPrintf(
        "<VSISparseFile><Length>%" PRId64 "</Length><SubfileRegion><Filename>%s</Filename>"
        "<RegionLength>%" PRId64 "</RegionLength></SubfileRegion></VSISparseFile>",
        size, escaped, size));
    g_autofree char *alias = g_build_filename(folder, name, NULL);
    VSIFCloseL(VSIFileFromMemBuffer(alias, (GByte *)text, strlen(text), TRUE));
}

/* GDAL finds some side files, such as an .aux.xml, only in lower case. So it is shown a folder in
 * which the image and each of them has the name that it expects. */
static void alias_files(ht_gdal_raster *self, const ht_gdal_request *request)
{
    self->aliases = ht_gdal_scratch_name();
    VSIMkdir(self->aliases, 0700);
    alias_file(self->aliases, self->siblings[0], request->name);
    for (int i = 0; request->side_paths[i]; i++)
        alias_file(self->aliases, request->side_names[i], request->side_paths[i]);
    self->name = g_strdup_printf("/vsisparse/%s/%s", self->aliases, self->siblings[0]);
}

/* GDAL passes over an .aux.xml that it cannot parse, and with it the nodata value and the place. */
static bool check_xml(ht_gdal_call *call, const char *path, GError **error)
{
    CPLXMLNode *tree = CPLParseXMLFile(path);
    CPLDestroyXMLNode(tree);
    g_autofree char *what = g_strdup_printf("its side file %s cannot be read", path);
    return tree || ht_gdal_check(call, false, what, error);
}

static GDALDatasetH open_with_sides(ht_gdal_raster *self, ht_gdal_call *call,
                                    const ht_gdal_request *request, GError **error)
{
    self->siblings = CSLAddString(NULL, CPLGetFilename(request->name));
    bool as_expected = true;
    for (int i = 0; request->side_paths[i]; i++) {
        const char *path = request->side_paths[i], *name = request->side_names[i];
        if (g_str_has_suffix(name, ".aux.xml") && !check_xml(call, path, error))
            return NULL;
        self->siblings = CSLAddString(self->siblings, name);
        as_expected &= g_str_equal(CPLGetFilename(path), name);
    }
    if (as_expected)
        self->name = g_strdup(request->name);
    else
        alias_files(self, request);
    GDALDatasetH dataset = open_again(self);
    if (!dataset)
        ht_gdal_check(call, false, "GDAL cannot open it to read its side files", error);
    return dataset;
}

/* ---- Opening ---- */

/* To count the overviews of a VRT, GDAL opens its parts, so this dataset is not used for reading:
 * a part that has failed once may afterwards be skipped without an error. */
static void list_levels(ht_gdal_raster *self, GDALDatasetH dataset)
{
    GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
    for (int i = 0; i < GDALGetOverviewCount(band); i++) {
        GDALRasterBandH level = GDALGetOverview(band, i);
        int64_t size[2] = {level ? GDALGetRasterBandXSize(level) : 0,
                           level ? GDALGetRasterBandYSize(level) : 0};
        g_array_append_vals(self->facts.levels, size, 2);
    }
}

static GDALDatasetH open_level(ht_gdal_raster *self, ht_gdal_call *call, int level, GError **error)
{
    int last = (int)self->facts.levels->len / 2;
    if (level > last) {
        ht_gdal_fail(error, HT_REFUSED, "there is no pyramid level %d; the last is level %d", level,
                     last);
        return NULL;
    }
    self->open_options = CSLSetNameValue(NULL, "OVERVIEW_LEVEL", CPLSPrintf("%d", level - 1));
    ht_gdal_forgive(call);
    GDALDatasetH dataset = open_again(self);
    if (!dataset)
        ht_gdal_check(call, false, "cannot open that pyramid level", error);
    return dataset;
}

/* GDAL also makes masks of alpha and of nodata values, which halotile handles by itself. */
static bool has_own_mask(GDALDatasetH dataset)
{
    return !(GDALGetMaskFlags(GDALGetRasterBand(dataset, 1)) & ~GMF_PER_DATASET);
}

static bool describe(ht_gdal_raster *self, ht_gdal_call *call, GDALDatasetH dataset, GError **error)
{
    ht_gdal_facts *facts = &self->facts;
    const char *turn = GDALGetMetadataItem(dataset, "EXIF_Orientation", NULL);
    int64_t orientation = turn ? g_ascii_strtoll(turn, NULL, 10) : 1;
    facts->width = GDALGetRasterXSize(dataset);
    facts->height = GDALGetRasterYSize(dataset);
    facts->orientation = orientation >= 1 && orientation <= 8 ? (int)orientation : 1;
    facts->has_mask = has_own_mask(dataset);
    facts->has_several_nodata = self->form.nodata != NULL;
    facts->system = ht_gdal_dataset_system(dataset);
    facts->bits = ht_gdal_stated_bits(dataset, &self->form);
    facts->model = ht_gdal_describe(call, dataset, &self->form, error);
    return facts->model != NULL;
}

static bool open_raster(ht_gdal_raster *self, const ht_gdal_request *request, GError **error)
{
    HT_GDAL_CALL(call);
    const ht_source_options *options = request->options;
    g_auto(GDALDatasetH) full =
        request->side_paths
            ? open_with_sides(self, &call, request, error)
            : ht_gdal_find(&call, request->name, options->layer, &self->name, error);
    if (!full || !ht_gdal_choose_form(full, options, &self->form, error) ||
        !ht_gdal_check_lengths(&call, full, error))
        return false;
    list_levels(self, full);
    g_auto(GDALDatasetH) level = NULL;
    if (options->level > 0 && !(level = open_level(self, &call, options->level, error)))
        return false;
    self->one_handle = ht_gdal_wants_one_handle(full);
    self->facts.driver = GDALGetDriverShortName(GDALGetDatasetDriver(full));
    self->facts.blocking = ht_gdal_choose_blocking(level ? level : full, &self->form);
    if (!describe(self, &call, level ? level : full, error))
        return false;
    if (self->one_handle && !level)
        ht_gdal_leave_handle(self, g_steal_pointer(&full));
    return true;
}

ht_gdal_raster *ht_gdal_raster_open(const ht_gdal_request *request, const ht_gdal_facts **facts,
                                    GError **error)
{
    ht_gdal_raster *self = g_new0(ht_gdal_raster, 1);
    g_mutex_init(&self->turn);
    self->facts.levels = g_array_new(FALSE, FALSE, sizeof(int64_t));
    *facts = &self->facts;
    if (!open_raster(self, request, error))
        g_clear_pointer(&self, ht_gdal_raster_close);
    return self;
}

void ht_gdal_raster_close(ht_gdal_raster *raster)
{
    HT_GDAL_CALL(call);
    ht_gdal_close_handles(raster);
    if (raster->aliases)
        VSIRmdirRecursive(raster->aliases);
    CSLDestroy(raster->open_options);
    CSLDestroy(raster->siblings);
    g_clear_pointer(&raster->facts.model, g_bytes_unref);
    g_array_unref(raster->facts.levels);
    g_free((char *)raster->facts.system);
    g_free(raster->form.colours);
    g_free(raster->form.nodata);
    g_free(raster->aliases);
    g_free(raster->name);
    g_mutex_clear(&raster->turn);
    g_free(raster);
}

/* ---- Reading ---- */

static char *sample_at(const ht_view *view, int64_t x, int64_t y, int64_t band)
{
    return (char *)view->data + x * view->stride[HT_X] + y * view->stride[HT_Y] +
           band * view->stride[HT_BAND];
}

static bool read_colours(GDALDatasetH dataset, const ht_gdal_form *form, const ht_view *view)
{
    const ht_region *region = &view->region;
    int width = (int)ht_extent(region, HT_X), height = (int)ht_extent(region, HT_Y);
    g_autofree uint16_t *indices = g_new(uint16_t, (size_t)width * height);
    if (GDALRasterIO(GDALGetRasterBand(dataset, 1), GF_Read, (int)region->start[HT_X],
                     (int)region->start[HT_Y], width, height, indices, width, height, GDT_UInt16, 0,
                     0) != CE_None)
        return false;
    for (int64_t y = 0; y < height; y++)
        for (int64_t x = 0; x < width; x++)
            for (int band = 0; band < form->bands; band++)
                *(uint8_t *)sample_at(view, x, y, band) =
                    form->colours[indices[y * width + x]][band];
    return true;
}

static void mark_nodata(const ht_view *view, int64_t band, double nodata)
{
    for (int64_t y = 0; y < ht_extent(&view->region, HT_Y); y++)
        for (int64_t x = 0; x < ht_extent(&view->region, HT_X); x++) {
            void *at = sample_at(view, x, y, band);
            if (view->type == HT_FLOAT32 && *(float *)at == nodata)
                *(float *)at = NAN;
            else if (view->type == HT_FLOAT64 && *(double *)at == nodata)
                *(double *)at = NAN;
        }
}

static bool read_samples(GDALDatasetH dataset, const ht_gdal_form *form, const ht_view *view)
{
    const ht_region *region = &view->region;
    int width = (int)ht_extent(region, HT_X), height = (int)ht_extent(region, HT_Y);
    int count = (int)ht_extent(region, HT_BAND);
    g_autofree int *bands = g_new(int, count);
    for (int i = 0; i < count; i++)
        bands[i] = (int)region->start[HT_BAND] + i + 1;
    if (GDALDatasetRasterIOEx(dataset, GF_Read, (int)region->start[HT_X], (int)region->start[HT_Y],
                              width, height, view->data, width, height, form->type, count, bands,
                              view->stride[HT_X], view->stride[HT_Y], view->stride[HT_BAND],
                              NULL) != CE_None)
        return false;
    for (int i = 0; form->nodata && i < count; i++)
        mark_nodata(view, i, form->nodata[bands[i] - 1]);
    return true;
}

static bool read_mask(GDALDatasetH dataset, const ht_region *whole, const ht_view *view)
{
    const ht_region *region = &view->region;
    int size[2] = {GDALGetRasterXSize(dataset), GDALGetRasterYSize(dataset)}, first[2], count[2];
    double start[2], span[2];
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        double ratio = size[axis] / (double)whole->end[axis];
        start[axis] = (double)region->start[axis] * ratio;
        span[axis] = fmin((double)region->end[axis] * ratio, size[axis]) - start[axis];
        first[axis] = (int)start[axis];
        count[axis] = (int)fmin(ceil(start[axis] + span[axis]), size[axis]) - first[axis];
    }
    GDALRasterIOExtraArg exact = {.nVersion = 1,
                                  .bFloatingPointWindowValidity = TRUE,
                                  .dfXOff = start[HT_X],
                                  .dfYOff = start[HT_Y],
                                  .dfXSize = span[HT_X],
                                  .dfYSize = span[HT_Y]};
    int width = (int)ht_extent(region, HT_X), height = (int)ht_extent(region, HT_Y);
    if (!has_own_mask(dataset) ||
        GDALRasterIOEx(GDALGetMaskBand(GDALGetRasterBand(dataset, 1)), GF_Read, first[HT_X],
                       first[HT_Y], count[HT_X], count[HT_Y], view->data, width, height, GDT_Byte,
                       1, view->stride[HT_Y], &exact) != CE_None)
        return false;
    for (int64_t y = 0; y < height; y++) {
        uint8_t *row = (uint8_t *)sample_at(view, 0, y, 0);
        for (int x = 0; x < width; x++)
            row[x] = row[x] ? UINT8_MAX : 0;
    }
    return true;
}

/* Reads the mask if `whole` is given. A dataset that has failed is not used again. */
static bool read_view(ht_gdal_raster *self, const ht_region *whole, const ht_view *view,
                      GError **error)
{
    HT_GDAL_CALL(call);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) turn =
        self->one_handle ? g_mutex_locker_new(&self->turn) : NULL;
    g_auto(GDALDatasetH) dataset = ht_gdal_take_handle(self, self->one_handle);
    if (!dataset && (dataset = open_again(self)))
        ht_gdal_forgive(&call);
    bool read = dataset && (whole                ? read_mask(dataset, whole, view)
                            : self->form.colours ? read_colours(dataset, &self->form, view)
                                                 : read_samples(dataset, &self->form, view));
    if (!ht_gdal_check(&call, read, whole ? "cannot read its mask" : "cannot read it", error))
        return false;
    ht_gdal_leave_handle(self, g_steal_pointer(&dataset));
    return true;
}

bool ht_gdal_raster_read(ht_gdal_raster *raster, const ht_view *view, GError **error)
{
    return read_view(raster, NULL, view, error);
}

bool ht_gdal_raster_read_mask(ht_gdal_raster *raster, const ht_region *whole, const ht_view *view,
                              GError **error)
{
    return read_view(raster, whole, view, error);
}
