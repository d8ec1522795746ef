/* Finds what a microscope's file calls its channels, in which colours it shows them, and the time
 * between its frames. OME states names and colours. ImageJ has only a label for each page, which
 * counts as a channel's name if all the pages of that channel have the same one. */
#include <string.h>

#include "formats/tiff/meta/descriptions.h"
#include "formats/tiff/meta/imagej_entries.h"
#include "formats/tiff/read/builder.h"
#include "text/units.h"

typedef struct finder {
    const ht_tiff_builder *builder;
    ht_band_label *labels;
} finder;

/* Returns the first line of a label, which is UTF-16, or NULL. The other lines hold a camera's or a
 * scanner's notes on that one page. */
static char *first_line(ht_bytes label, bool big_endian)
{
    g_autofree gunichar2 *units = g_new(gunichar2, label.count / 2 + 1);
    glong length = 0;
    for (; length < label.count / 2; length++) {
        const uint8_t *at = label.data + 2 * length;
        units[length] = at[big_endian] | at[!big_endian] << 8;
        if (units[length] == '\n')
            break;
    }
    return length ? g_utf16_to_utf8(units, length, NULL, NULL, NULL) : NULL;
}

static char *find_name(const ht_tiff_opened *opened, const ht_bytes *entries, int64_t channel)
{
    const ht_tiff_series *series = opened->series;
    g_autofree char *name = NULL;
    for (int64_t plane = channel; plane < ht_tiff_series_planes(series);
         plane += series->channels) {
        g_autofree char *own = first_line(entries[ht_tiff_axes_page(series->axes, -1, plane)],
                                          opened->metadata.big_endian);
        if (!own || (name && strcmp(name, own) != 0))
            return NULL;
        if (!name)
            name = g_steal_pointer(&own);
    }
    /* Bio-Formats labels a page with its position, as in "c:1/3 - cells.czi". */
    return name && g_regex_match_simple("^[czt]:\\d+/\\d+", name, 0, 0) ? NULL
                                                                        : g_steal_pointer(&name);
}

static void note_names(void *user, uint32_t kind, const ht_bytes *entries, int64_t count)
{
    const finder *self = user;
    const ht_tiff_opened *opened = self->builder->opened;
    if (kind != HT_IMAGEJ_LABELS || count < ht_tiff_series_planes(opened->series))
        return;
    for (int64_t channel = 0; channel < opened->series->channels; channel++)
        self->labels[channel].name =
            ht_tiff_file_keep(self->builder->file, find_name(opened, entries, channel));
}

static void add_imagej_labels(const ht_tiff_builder *builder, ht_band_label *labels)
{
    const ht_tiff_metadata *metadata = &builder->opened->metadata;
    ht_tiff_imagej_visit(metadata, note_names, &(finder){builder, labels});
    g_autoptr(GArray) colours = ht_tiff_imagej_colours(metadata);
    const char *unit =
        ht_tiff_file_keep(builder->file, ht_tiff_imagej_unit(metadata->description, "vunit", ""));
    for (int band = 0; band < builder->opened->image.image.bands; band++) {
        /* "Gray Value" is ImageJ's word for no unit. */
        labels[band].unit = *unit && g_ascii_strcasecmp(unit, "Gray Value") != 0 ? unit : NULL;
        labels[band].has_colour = band < (int)colours->len;
        for (int i = 0; labels[band].has_colour && i < 3; i++)
            labels[band].colour[i] = g_array_index(colours, uint32_t, band) >> (16 - 8 * i);
    }
}

static void find_labels(const ht_tiff_builder *builder, const ht_tiff_stack *stack)
{
    ht_input *input = &builder->opened->image;
    int bands = input->image.bands;
    /* The samples of a colour have no labels, and `axes` may have made other channels. */
    if (bands != stack->channels || bands != builder->opened->series->channels)
        return;
    g_autofree ht_band_label *labels = g_new0(ht_band_label, bands);
    if (ht_tiff_is_imagej(builder->opened->metadata.description))
        add_imagej_labels(builder, labels);
    else if (stack->labels)
        memcpy(labels, stack->labels, bands * sizeof *labels);
    for (int band = 0; band < bands && !input->labels; band++)
        if (labels[band].name || labels[band].unit || labels[band].has_colour)
            input->labels = ht_tiff_file_keep(builder->file, g_steal_pointer(&labels));
}

void ht_tiff_find_labels(const ht_tiff_builder *builder)
{
    const ht_tiff_stack *stack = builder->opened->series->stack;
    if (!stack)
        return;
    double stated = stack->spacing[HT_T] * ht_unit_seconds(stack->units[HT_T]);
    builder->opened->image.frame_seconds = stated > 0 ? stated : stack->mean_frame_seconds;
    find_labels(builder, stack);
}
