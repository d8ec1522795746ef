/* An Aperio slide's description: a heading, then "|Key = value" for each fact. */
#include <math.h>
#include <string.h>

#include "formats/tiff/write_lineage.h"
#include "formats/tiff/write_metadata.h"

static void add_fact(GString *text, const char *key, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(text, "|%s%s", key,
                           g_ascii_formatd(digits, sizeof digits, "%.9g", value));
}

static void update_fact(GString *text, const char *fact, const ht_write_image *image)
{
    const ht_target *target = image->target;
    static const char size[] = "MPP = ", power[] = "AppMag = ";
    double across = 1, down = 1;
    ht_write_respace(target, &across, &down);
    bool is_size = g_str_has_prefix(fact, size), is_power = g_str_has_prefix(fact, power);
    bool is_place = g_str_has_prefix(fact, "Left = ") || g_str_has_prefix(fact, "Top = ");
    if ((is_place && !ht_write_same_grid(target)) ||
        (image->format.essential && !is_size && !is_power))
        return;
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

char *ht_write_aperio_facts(const ht_write_image *image)
{
    GString *text = g_string_new("");
    g_auto(GStrv) facts = g_strsplit(image->target->origin->metadata->description, "|", -1);
    for (char **fact = facts + 1; *fact; fact++)
        update_fact(text, *fact, image);
    return g_string_free(text, FALSE);
}

/* A file that is not laid out as Aperio's are gets the facts without the heading. */
void ht_write_aperio(ht_write_directory *directory, const ht_write_image *image)
{
    const ht_target *target = image->target;
    const ht_write_format *format = &image->format;
    const char *old = target->origin->metadata->description;
    g_autofree char *facts = ht_write_aperio_facts(image);
    if (format->kind != HT_TIFF_APERIO) {
        if (*facts)
            ht_write_tag_text(directory, TIFFTAG_IMAGEDESCRIPTION, facts + 1);
        return;
    }
    g_autoptr(GString) text = g_string_new_len(old, (gssize)strcspn(old, "\r\n|"));
    g_autofree char *codec = g_ascii_strup(ht_write_compression_name(format), -1);
    g_string_append_printf(text, "\r\n%" PRId64 "x%" PRId64 " (%" PRId64 "x%" PRId64 ") %s",
                           target->image.width, target->image.height, format->block_width,
                           format->block_height, codec);
    g_string_append(text, facts);
    ht_write_tag_text(directory, TIFFTAG_IMAGEDESCRIPTION, text->str);
}
