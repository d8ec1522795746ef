/* ht_columns_names and print_row go through the columns in the same order, so change both. */
#include "table/columns.h"

#include <math.h>

#include "table/csv.h"
#include "table/outline.h"
#include "table/record.h"
#include "table/shape.h"
#include "table/sorter.h"
#include "table/sums.h"

enum { MOST_FIXED_COLUMNS = 24, COLUMNS_OF_BAND = 6 };

/* A rare unit of a map is converted to metres. */
static void take_map_unit(ht_columns *self, const ht_image *image)
{
    const double *ground = image->ground;
    const double length = image->unit_degrees ? image->unit_degrees : image->unit_metres;
    self->pixel_size = fabs(ground[1] * ground[5] - ground[2] * ground[4]);
    if (!image->unit_degrees && !image->system.has_unit) {
        self->unit = "unknown";
    } else if (fabs(length - 0.3048) < 1e-6) {
        self->unit = length > 0.3048003 ? "us-ft" : "ft";
    } else {
        self->unit = image->unit_degrees ? "degree" : "m";
        self->pixel_size *= length * length;
    }
}

ht_columns ht_columns_of(const ht_image *image, ht_table_rows by, bool has_page, int band_count)
{
    ht_columns self = {.by = by,
                       .axes = by == HT_BY_LABEL ? 2 + (image->depth > 1) : 0,
                       .has_page = has_page,
                       .has_time = by != HT_BY_IMAGE && image->frames > 1,
                       .has_plane = by == HT_BY_PLANE && image->depth > 1,
                       .has_ground = by == HT_BY_LABEL && image->georeferenced,
                       .pixel_size = 1,
                       .unit = "pixel",
                       .band_count = band_count};
    memcpy(self.ground, image->ground, sizeof self.ground);
    double micrometres = 1;
    for (int axis = 0; axis < self.axes; axis++)
        micrometres *= image->voxel[axis] * 1e6;
    if (self.axes == 2 && image->georeferenced) {
        take_map_unit(&self, image);
    } else if (micrometres > 0) {
        self.pixel_size = micrometres;
        self.unit = "um";
    }
    return self;
}

typedef struct fixed_column {
    const char *name;
    bool is_there;
    ht_cell_kind kind;
} fixed_column;

/* Lists the columns that come before those of the measured bands, and returns their number. */
static int list_fixed(const ht_columns *columns, fixed_column present[MOST_FIXED_COLUMNS])
{
    const bool flat = columns->axes == 2, deep = columns->axes == 3, shaped = flat || deep;
    const fixed_column fixed[] = {{"page", columns->has_page, HT_CELL_INTEGER},
                                  {"label", shaped, HT_CELL_INTEGER},
                                  {"t", columns->has_time, HT_CELL_INTEGER},
                                  {"z", columns->has_plane, HT_CELL_INTEGER},
                                  {"pixels", true, HT_CELL_INTEGER},
                                  {"area", flat, HT_CELL_NUMBER},
                                  {"volume", deep, HT_CELL_NUMBER},
                                  {"unit", shaped, HT_CELL_TEXT},
                                  {"x", shaped, HT_CELL_NUMBER},
                                  {"y", shaped, HT_CELL_NUMBER},
                                  {"z", deep, HT_CELL_NUMBER},
                                  {"ground_x", columns->has_ground, HT_CELL_NUMBER},
                                  {"ground_y", columns->has_ground, HT_CELL_NUMBER},
                                  {"left", shaped, HT_CELL_INTEGER},
                                  {"top", shaped, HT_CELL_INTEGER},
                                  {"front", deep, HT_CELL_INTEGER},
                                  {"width", shaped, HT_CELL_INTEGER},
                                  {"height", shaped, HT_CELL_INTEGER},
                                  {"depth", deep, HT_CELL_INTEGER},
                                  {"perimeter", flat, HT_CELL_NUMBER},
                                  {"major", shaped, HT_CELL_NUMBER},
                                  {"minor", shaped, HT_CELL_NUMBER}};
    int count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        if (fixed[i].is_there)
            present[count++] = fixed[i];
    return count;
}

GPtrArray *ht_columns_names(const ht_columns *columns, const GPtrArray *bands)
{
    static const char *const endings[COLUMNS_OF_BAND] = {"mean", "min",    "max",
                                                         "sum",  "stddev", "valid"};
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    fixed_column fixed[MOST_FIXED_COLUMNS];
    for (int i = 0, count = list_fixed(columns, fixed); i < count; i++)
        g_ptr_array_add(names, g_strdup(fixed[i].name));
    for (guint band = 0; band < bands->len; band++)
        for (int i = 0; i < COLUMNS_OF_BAND; i++)
            g_ptr_array_add(names, g_strjoin("_", bands->pdata[band], endings[i], NULL));
    return names;
}

ht_cell_kind ht_columns_kind(const ht_columns *columns, int column)
{
    if (columns->by == HT_BY_STEP)
        return columns->has_page && column == 0 ? HT_CELL_INTEGER : HT_CELL_NUMBER;
    fixed_column fixed[MOST_FIXED_COLUMNS];
    const int count = list_fixed(columns, fixed);
    if (column < count)
        return fixed[column].kind;
    /* The last column of each band counts its valid samples. */
    return (column - count) % COLUMNS_OF_BAND == COLUMNS_OF_BAND - 1 ? HT_CELL_INTEGER
                                                                     : HT_CELL_NUMBER;
}

/* Numbers in records vary in length, so these are usual figures. */
int64_t ht_columns_record_bytes(const ht_columns *columns)
{
    enum { BYTES_PER_AXIS = 15, BYTES_PER_BAND = 30 };
    return (int64_t)sizeof(ht_record_head) + (int64_t)BYTES_PER_AXIS * columns->axes +
           (int64_t)BYTES_PER_BAND * columns->band_count +
           (int64_t)sizeof(double) * columns->given_count;
}

/* ---- Rows ---- */

typedef struct row {
    ht_shape shape;
    ht_outline outline;
    ht_sums *sums; /* by band */
} row;

static void merge_parts(row *self, int axes, const uint8_t *at, const uint8_t *end)
{
    while (at < end) {
        const int tag = (int)ht_record_get(&at);
        if (tag == HT_PART_SHAPE)
            ht_shape_merge(&self->shape, axes, &at);
        else if (tag == HT_PART_OUTLINE)
            for (int i = 0; i < HT_OUTLINE_KINDS; i++)
                self->outline.counts[i] += (int64_t)ht_record_get(&at);
        else
            ht_sums_merge(&self->sums[tag - HT_PART_SUMS], &at);
    }
}

static char *print_shape(const ht_columns *columns, const row *self, char *to)
{
    const ht_shape *shape = &self->shape;
    const ht_ellipse ellipse = ht_shape_ellipse(shape, columns->axes);
    to = ht_csv_real(to, (double)shape->pixels * columns->pixel_size);
    to = g_stpcpy(to, columns->unit);
    *to++ = ',';
    for (int axis = 0; axis < columns->axes; axis++)
        to = ht_csv_real(to, ellipse.centre[axis]);
    for (const double *of = columns->ground; columns->has_ground && of < columns->ground + 6;
         of += 3)
        to = ht_csv_real(to, of[0] + (ellipse.centre[0] + 0.5) * of[1] +
                                 (ellipse.centre[1] + 0.5) * of[2]);
    for (int axis = 0; axis < columns->axes; axis++)
        to = ht_csv_integer(to, shape->start[axis]);
    for (int axis = 0; axis < columns->axes; axis++)
        to = ht_csv_integer(to, shape->end[axis] - shape->start[axis]);
    if (columns->axes == 2)
        to = ht_csv_real(to, ht_outline_length(&self->outline));
    return ht_csv_real(ht_csv_real(to, ellipse.major), ellipse.minor);
}

/* It leaves the row empty. */
static char *print_row(const ht_columns *columns, ht_record_head head, row *self, char *to)
{
    const uint32_t high = head.key >> 32, low = (uint32_t)head.key;
    if (columns->has_page)
        to = ht_csv_integer(to, head.page + 1);
    if (columns->by == HT_BY_LABEL)
        to = ht_csv_integer(to, high);
    if (columns->has_time)
        to = ht_csv_integer(to, columns->by == HT_BY_LABEL ? low : high);
    if (columns->has_plane)
        to = ht_csv_integer(to, low);
    to = ht_csv_integer(to, self->shape.pixels);
    if (columns->axes)
        to = print_shape(columns, self, to);
    for (int band = 0; band < columns->band_count; band++)
        to = ht_sums_print(&self->sums[band], to);
    to[-1] = '\n';
    *self = (row){.sums = self->sums};
    return to;
}

static char *print_given(const ht_columns *columns, const uint8_t *record, char *to)
{
    if (columns->has_page)
        to = ht_csv_integer(to, ht_record_head_at(record).page + 1);
    for (int i = 0; i < columns->given_count; i++) {
        double value;
        memcpy(&value, record + sizeof(ht_record_head) + i * sizeof value, sizeof value);
        to = ht_csv_real(to, value);
    }
    to[-1] = '\n';
    return to;
}

void ht_columns_print(const ht_columns *pages, const GByteArray *records, GString *text)
{
    g_autofree ht_sums *sums = g_new0(ht_sums, pages->band_count);
    g_autofree char *line =
        g_malloc_n(MOST_FIXED_COLUMNS + COLUMNS_OF_BAND * pages->band_count + pages->given_count,
                   HT_MOST_CELL_BYTES);
    row self = {.sums = sums};
    for (guint at = 0; at < records->len;) {
        const uint8_t *record = records->data + at;
        const ht_record_head head = ht_record_head_at(record);
        const ht_columns *columns = &pages[head.page];
        at += head.bytes;
        if (columns->by == HT_BY_STEP) {
            g_string_append_len(text, line, print_given(columns, record, line) - line);
            continue;
        }
        merge_parts(&self, columns->axes, record + sizeof head, record + head.bytes);
        if (at == records->len || ht_record_order(head, ht_record_head_at(records->data + at)))
            g_string_append_len(text, line, print_row(columns, head, &self, line) - line);
    }
}
