/* Rewrites an Aperio slide's description, which is a heading and then "|Key = value" for each fact.
 * The pixel size and the magnification follow a change of scale. */
#include <math.h>
#include <string.h>

#include "formats/target.h"
#include "formats/tiff/carry/carry.h"

static void add_fact(GString *text, const char *key, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(text, "|%s%s", key,
                           g_ascii_formatd(digits, sizeof digits, "%.9g", value));
}

static void update_fact(GString *text, const char *fact, const ht_tiff_output *image)
{
    const ht_target *target = image->target;
    static const char size[] = "MPP = ", power[] = "AppMag = ";
    double across = 1, down = 1;
    ht_target_respace(target, &across, &down);
    bool is_size = g_str_has_prefix(fact, size), is_power = g_str_has_prefix(fact, power);
    bool is_place = g_str_has_prefix(fact, "Left = ") || g_str_has_prefix(fact, "Top = ");
    if ((is_place && !ht_target_same_grid(target)) ||
        (image->storage.essential && !is_size && !is_power))
        return;
    if (is_size && ht_target_has_new_pixel(target)) {
        if (target->image.voxel[HT_X] == target->image.voxel[HT_Y])
            add_fact(text, size, 1e6 * target->image.voxel[HT_X]);
        return;
    }
    if ((!is_size && !is_power) || (across == 1 && down == 1)) {
        g_string_append_printf(text, "|%s", fact);
        return;
    }
    /* One number serves both axes. Sizes that were rounded to whole pixels differ a little. */
    if (fabs(across - down) > 0.01 * across)
        return;
    double factor = (across + down) / 2, value = g_ascii_strtod(strchr(fact, '=') + 1, NULL);
    add_fact(text, is_size ? size : power, is_size ? value * factor : value / factor);
}

char *ht_tiff_aperio_facts(const ht_tiff_output *image)
{
    GString *text = g_string_new("");
    g_auto(GStrv) facts = g_strsplit(ht_tiff_origin_metadata(image->target)->description, "|", -1);
    for (char **fact = facts + 1; *fact; fact++)
        update_fact(text, *fact, image);
    return g_string_free(text, FALSE);
}

/* A file that is not laid out as Aperio's are gets the facts without the heading. */
void ht_tiff_carry_aperio(ht_tiff_ifd *directory, const ht_tiff_output *image)
{
    const ht_target *target = image->target;
    const ht_tiff_storage *storage = &image->storage;
    const char *old = ht_tiff_origin_metadata(target)->description;
    g_autofree char *facts = ht_tiff_aperio_facts(image);
    if (storage->kind != HT_TIFF_APERIO) {
        if (*facts)
            ht_tiff_ifd_set_text(directory, TIFFTAG_IMAGEDESCRIPTION, facts + 1);
        return;
    }
    g_autoptr(GString) text = g_string_new_len(old, (gssize)strcspn(old, "\r\n|"));
    g_autofree char *codec = g_ascii_strup(ht_compression_name(storage->scheme), -1);
    g_string_append_printf(text, "\r\n%" PRId64 "x%" PRId64 " (%" PRId64 "x%" PRId64 ") %s",
                           target->image.width, target->image.height, storage->block_width,
                           storage->block_height, codec);
    g_string_append(text, facts);
    ht_tiff_ifd_set_text(directory, TIFFTAG_IMAGEDESCRIPTION, text->str);
}
