/* Reads a layer of features once, from first to last, which every driver does well, and hands each
 * geometry to the core. Blocks are later drawn from those, with the rasteriser of gdal_rasterize.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include <gdal_alg.h>
#include <ogr_api.h>

#include "modules/gdal/internal.h"

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(OGRFeatureH, OGR_F_Destroy, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(OGRGeometryH, OGR_G_DestroyGeometry, NULL)

/* In place of a field's index. */
enum { NO_FIELD = -1, FEATURE_ID = -2 };

typedef struct scanner {
    ht_gdal_scan *scan;
    ht_gdal_call *call;
    OGRLayerH layer;
    int field;
    OGRCoordinateTransformationH change; /* NULL if the layer is in the grid's system */
    OGREnvelope near;                    /* a box around the grid, in the layer's system */
    double to_pixels[6];
} scanner;

/* ---- The layer and the field ---- */

static OGRLayerH find_layer(GDALDatasetH dataset, const char *wanted, GError **error)
{
    OGRLayerH found = wanted ? GDALDatasetGetLayerByName(dataset, wanted) : NULL;
    if (found)
        return found;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int i = 0; i < GDALDatasetGetLayerCount(dataset); i++) {
        OGRLayerH layer = GDALDatasetGetLayer(dataset, i);
        if (!layer || OGR_L_GetGeomType(layer) == wkbNone)
            continue; /* a plain table, such as the styles that QGIS saves */
        g_ptr_array_add(names, (void *)OGR_L_GetName(layer));
        found = layer;
    }
    if (!wanted && names->len == 1)
        return found;
    g_autofree char *list = ht_gdal_some_names(names);
    if (names->len == 0)
        ht_gdal_fail(error, HT_FAILED, "it holds no geometries");
    else if (wanted)
        ht_gdal_fail(error, HT_REFUSED, "it has no layer called %s; it has %s", wanted, list);
    else
        ht_gdal_fail(error, HT_REFUSED, "it holds %u layers; set `layer` to one of %s", names->len,
                     list);
    return NULL;
}

static OGRFieldType type_of(OGRLayerH layer, int field)
{
    return OGR_Fld_GetType(OGR_FD_GetFieldDefn(OGR_L_GetLayerDefn(layer), field));
}

static bool is_number(OGRFieldType type)
{
    return type == OFTInteger || type == OFTInteger64 || type == OFTReal;
}

/* `problem` is about the attribute. The message goes on to list those that would do. */
static bool refuse_attribute(const scanner *self, const char *problem, GError **error)
{
    OGRFeatureDefnH fields = OGR_L_GetLayerDefn(self->layer);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, "fid");
    for (int i = 0; i < OGR_FD_GetFieldCount(fields); i++)
        if (is_number(type_of(self->layer, i)))
            g_ptr_array_add(names, (void *)OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(fields, i)));
    g_autofree char *list = ht_gdal_some_names(names);
    return ht_gdal_fail(error, HT_REFUSED, "the attribute %s %s; these hold numbers: %s",
                        self->scan->options->attribute, problem, list);
}

static bool find_field(scanner *self, GError **error)
{
    const char *name = self->scan->options->attribute;
    self->field = name ? OGR_FD_GetFieldIndex(OGR_L_GetLayerDefn(self->layer), name) : NO_FIELD;
    if (!name)
        return true;
    if (self->field < 0) {
        self->field = FEATURE_ID;
        return !g_ascii_strcasecmp(name, "fid") ||
               !g_ascii_strcasecmp(name, OGR_L_GetFIDColumn(self->layer)) ||
               refuse_attribute(self, "does not exist", error);
    }
    OGRFieldType type = type_of(self->layer, self->field);
    self->scan->whole_numbers = type != OFTReal;
    return is_number(type) || type == OFTString || refuse_attribute(self, "is no number", error);
}

/* Codes such as "0042" are often stored as text. Any other text is refused, where gdal_rasterize
 * would take it for 0. */
static bool parse_code(const scanner *self, const char *text, double *value, GError **error)
{
    g_autofree char *digits = g_strstrip(g_utf8_make_valid(text, (gssize)strnlen(text, 40)));
    gint64 number = 0;
    bool is_code = g_ascii_string_to_signed(digits, 10, INT64_MIN, INT64_MAX, &number, NULL);
    *value = is_code ? (double)number : NAN;
    if (is_code || !*digits)
        return true;
    g_autofree char *problem =
        g_strdup_printf("holds text, such as \"%s\"", g_strdelimit(digits, "\r\n", ' '));
    return refuse_attribute(self, problem, error);
}

static bool read_value(const scanner *self, OGRFeatureH feature, double *value, GError **error)
{
    ht_gdal_scan *scan = self->scan;
    if (self->field < 0)
        *value = self->field == NO_FIELD ? 1 : (double)OGR_F_GetFID(feature);
    else if (!OGR_F_IsFieldSetAndNotNull(feature, self->field))
        *value = NAN;
    else if (type_of(self->layer, self->field) != OFTString)
        *value = OGR_F_GetFieldAsDouble(feature, self->field);
    else if (!parse_code(self, OGR_F_GetFieldAsString(feature, self->field), value, error))
        return false;
    if (scan->whole_numbers && fabs(*value) >= 0x1p53)
        return refuse_attribute(self, "has numbers too long to keep all their digits", error);
    scan->lowest = fmin(scan->lowest, *value);
    scan->highest = fmax(scan->highest, *value);
    scan->needs_double |= !isnan(*value) && (float)*value != *value;
    return true;
}

/* ---- Geometries ---- */

/* The box around four corners after an affine map. */
static OGREnvelope map_box(const double map[6], const OGREnvelope *box)
{
    OGREnvelope result = {INFINITY, -INFINITY, INFINITY, -INFINITY};
    for (int corner = 0; corner < 4; corner++) {
        double x = 0, y = 0;
        GDALApplyGeoTransform((double *)map, corner & 1 ? box->MaxX : box->MinX,
                              corner & 2 ? box->MaxY : box->MinY, &x, &y);
        result = (OGREnvelope){fmin(result.MinX, x), fmax(result.MaxX, x), fmin(result.MinY, y),
                               fmax(result.MaxY, y)};
    }
    return result;
}

/* Features that are far from the grid are not reprojected, since its projection may not reach them.
 * A grid that crosses the antimeridian, or has no box in the layer's system, is near to all. */
static void find_near(scanner *self, OGRSpatialReferenceH from, OGRSpatialReferenceH to)
{
    const ht_gdal_place *grid = &self->scan->grid;
    OGREnvelope own = map_box(grid->ground,
                              &(OGREnvelope){0, (double)grid->width, 0, (double)grid->height}),
                box = {0};
    g_auto(OGRCoordinateTransformationH) back = OCTNewCoordinateTransformation(to, from);
    if (!back || !OCTTransformBounds(back, own.MinX, own.MinY, own.MaxX, own.MaxY, &box.MinX,
                                     &box.MinY, &box.MaxX, &box.MaxY, 21))
        return;
    double margin = fmax(box.MaxX - box.MinX, box.MaxY - box.MinY);
    if (box.MinX < box.MaxX && isfinite(margin))
        self->near = (OGREnvelope){box.MinX - margin, box.MaxX + margin, box.MinY - margin,
                                   box.MaxY + margin};
}

/* A GeoPackage must name a system, so it has stand-ins for none. */
static bool is_undefined(OGRSpatialReferenceH system)
{
    const char *name = system ? OSRGetName(system) : NULL;
    return !system || OSRIsLocal(system) || (name && g_str_has_prefix(name, "Undefined "));
}

static bool prepare_change(scanner *self, GError **error)
{
    OGRSpatialReferenceH from = OGR_L_GetSpatialRef(self->layer);
    g_auto(OGRSpatialReferenceH) to = ht_gdal_horizontal(self->scan->grid.system);
    if (is_undefined(from) || !to || OSRIsSame(from, to))
        return true;
    self->change = OCTNewCoordinateTransformation(from, to);
    if (!self->change)
        return ht_gdal_check(self->call, false, "cannot reproject it", error);
    find_near(self, from, to);
    ht_gdal_forgive(self->call);
    return true;
}

static bool hand_over(const scanner *self, OGRGeometryH geometry, double value, GError **error)
{
    const ht_gdal_place *grid = &self->scan->grid;
    OGREnvelope box;
    OGR_G_GetEnvelope(geometry, &box);
    box = map_box(self->to_pixels, &box);
    double left = fmax(floor(box.MinX) - 1, 0), right = fmin(box.MaxX + 2, (double)grid->width);
    double top = fmax(floor(box.MinY) - 1, 0), bottom = fmin(box.MaxY + 2, (double)grid->height);
    if (!(left < right && top < bottom))
        return true;
    OGR_G_FlattenTo2D(geometry);
    int64_t bytes = OGR_G_WkbSize(geometry);
    g_autofree unsigned char *wkb = g_malloc(bytes);
    OGR_G_ExportToWkb(geometry, wkbNDR, wkb);
    return self->scan->take(
        self->scan->user, &(ht_gdal_shape){wkb, bytes, value},
        (int32_t[]){(int32_t)left, (int32_t)top, (int32_t)right, (int32_t)bottom}, error);
}

static bool read_feature(const scanner *self, OGRFeatureH feature, GError **error)
{
    double value = NAN;
    if (!read_value(self, feature, &value, error))
        return false;
    g_auto(OGRGeometryH) geometry = OGR_F_StealGeometry(feature);
    if (!geometry || OGR_G_IsEmpty(geometry))
        return true;
    OGREnvelope box;
    OGR_G_GetEnvelope(geometry, &box);
    if (box.MaxX < self->near.MinX || box.MinX > self->near.MaxX || box.MaxY < self->near.MinY ||
        box.MinY > self->near.MaxY)
        return true;
    if (OGR_G_HasCurveGeometry(geometry, FALSE)) {
        g_auto(OGRGeometryH) curved = geometry;
        geometry = OGR_G_GetLinearGeometry(curved, 0, NULL);
    }
    if (geometry && (!self->change || OGR_G_Transform(geometry, self->change) == OGRERR_NONE))
        return hand_over(self, geometry, value, error);
    g_autofree char *what =
        g_strdup_printf("cannot reproject feature %" PRId64, (int64_t)OGR_F_GetFID(feature));
    return ht_gdal_check(self->call, false, what, error);
}

static bool read_features(const scanner *self, GError **error)
{
    for (;;) {
        g_auto(OGRFeatureH) feature = OGR_L_GetNextFeature(self->layer);
        if (!ht_gdal_check(self->call, true, "cannot read it", error))
            return false;
        if (!feature)
            return true;
        if (!read_feature(self, feature, error))
            return false;
    }
}

bool ht_gdal_scan_features(ht_gdal_scan *scan, GError **error)
{
    HT_GDAL_CALL(call);
    g_auto(GDALDatasetH) dataset = ht_gdal_open_vector(scan->name);
    if (!dataset && !call.failure)
        return ht_gdal_fail(error, HT_REFUSED,
                            "it was to hold polygons, and GDAL finds none in it");
    if (!ht_gdal_check(&call, dataset != NULL, "cannot open it", error))
        return false;
    scan->lowest = scan->highest = NAN;
    scan->whole_numbers = true;
    scanner self = {scan, &call, find_layer(dataset, scan->options->layer, error),
                    .near = {-INFINITY, INFINITY, -INFINITY, INFINITY}};
    if (!self.layer || !find_field(&self, error) || !prepare_change(&self, error))
        return false;
    G_GNUC_UNUSED g_auto(OGRCoordinateTransformationH) change = self.change;
    if (!GDALInvGeoTransform((double *)scan->grid.ground, self.to_pixels))
        return ht_gdal_fail(error, HT_FAILED, "the pixels of the main input have no area");
    return read_features(&self, error);
}

/* ---- Drawing ---- */

typedef struct block_map {
    double to_pixels[6];
    const int64_t *start;
} block_map;

/* A vertex is first placed on the whole grid, so that all blocks round it alike. */
static int to_block(void *user, int backwards G_GNUC_UNUSED, int count, double *x, double *y,
                    double *z G_GNUC_UNUSED, int *found)
{
    block_map *map = user;
    for (int i = 0; i < count; i++) {
        double column = 0, row = 0;
        GDALApplyGeoTransform(map->to_pixels, x[i], y[i], &column, &row);
        x[i] = column - (double)map->start[HT_X];
        y[i] = row - (double)map->start[HT_Y];
        found[i] = TRUE;
    }
    return TRUE;
}

bool ht_gdal_burn(const ht_gdal_shape *shapes, int count, const double ground[6],
                  const ht_view *view, GError **error)
{
    HT_GDAL_CALL(call);
    block_map map = {.start = view->region.start};
    bool done = GDALInvGeoTransform((double *)ground, map.to_pixels);
    g_autoptr(GPtrArray) geometries = g_ptr_array_new_with_free_func(OGR_G_DestroyGeometry);
    g_autofree double *values = g_new(double, count);
    for (int i = 0; i < count && done; i++) {
        OGRGeometryH geometry = NULL;
        done =
            OGR_G_CreateFromWkbEx(shapes[i].wkb, NULL, &geometry, shapes[i].bytes) == OGRERR_NONE;
        g_ptr_array_add(geometries, geometry);
        values[i] = shapes[i].value;
    }
    g_auto(GDALDatasetH) block = ht_gdal_wrap(view);
    done = done && GDALRasterizeGeometries(block, 1, (int[]){1}, count, geometries->pdata, to_block,
                                           &map, values, NULL, NULL, NULL) == CE_None;
    return ht_gdal_check(&call, done, "cannot rasterise it", error);
}
