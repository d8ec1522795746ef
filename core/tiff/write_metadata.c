#include "tiff/write_metadata.h"

#include <math.h>
#include <string.h>

#include "tiff/stack.h"
#include "tiff/write_lineage.h"

/* Whether the samples are still in the colour space that the source's profile describes. */
static bool same_colours(const ht_write_image *image)
{
    const ht_tiff_target *target = image->target;
    if (target->image.colour != target->origin->image.colour ||
        (target->image.colour == HT_PALETTE && image->format.photometric != PHOTOMETRIC_PALETTE))
        return false;
    for (int band = 0; band < ht_write_colour_samples(&image->format); band++) {
        int source = ht_write_source_band(target, band);
        if (source >= 0 && source != band)
            return false;
    }
    return true;
}

static bool tag_holds(const ht_tiff_tag *tag, const ht_write_layout *layout,
                      const ht_write_image *image)
{
    switch (tag->tag) {
    case TIFFTAG_ICCPROFILE:
    case TIFFTAG_WHITEPOINT:
    case TIFFTAG_PRIMARYCHROMATICITIES: return same_colours(image);
    case TIFFTAG_XPOSITION:
    case TIFFTAG_YPOSITION: return ht_write_same_grid(image->target);
    case TIFFTAG_PAGENUMBER: return ht_tiff_number(tag, 1, 0) == (double)layout->image_count;
    case TIFFTAG_ORIENTATION: return !image->target->lineage.oriented;
    case TIFFTAG_COLORMAP:
    case HT_TAG_IMAGEJ_COUNTS:
    case HT_TAG_IMAGEJ_METADATA: return false; /* they are made anew, if they hold */
    default: return true;
    }
}

/* In place, so that the packet's padding and the rest of its text stay as they are. */
static void set_xmp_number(GString *packet, const char *name, int64_t value)
{
    g_autofree char *pattern = g_strdup_printf("[<\\s]%s(?:>|\\s*=\\s*[\"'])\\s*(\\d+)", name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start, end;
    if (!g_regex_match_full(regex, packet->str, (gssize)packet->len, 0, 0, &match, NULL) ||
        !g_match_info_fetch_pos(match, 1, &start, &end))
        return;
    g_autofree char *digits = g_strdup_printf("%" PRId64, value);
    g_string_insert(g_string_erase(packet, start, end - start), start, digits);
}

static void update_xmp(ht_write_directory *directory, const ht_tiff_target *target)
{
    const ht_tiff_tag *xmp = ht_tiff_find(&target->origin->metadata->tags, TIFFTAG_XMLPACKET);
    if (!xmp || !xmp->count || ht_tiff_type_bytes(xmp->type) != 1 ||
        (ht_write_same_frame(target) && !target->lineage.oriented))
        return;
    g_autoptr(GString) packet = g_string_new_len(xmp->data, xmp->count);
    set_xmp_number(packet, "tiff:ImageWidth", target->image.width);
    set_xmp_number(packet, "tiff:ImageLength", target->image.height);
    set_xmp_number(packet, "exif:PixelXDimension", target->image.width);
    set_xmp_number(packet, "exif:PixelYDimension", target->image.height);
    if (target->lineage.oriented)
        set_xmp_number(packet, "tiff:Orientation", ORIENTATION_TOPLEFT);
    ht_write_tag(directory, xmp->tag, TIFF_BYTE, (int64_t)packet->len, packet->str);
}

static ht_write_directory *copy_all(const ht_tiff_tags *tags)
{
    ht_write_directory *copy = ht_write_directory_new();
    for (int i = 0; i < tags->count; i++)
        ht_write_tag_copy(copy, &tags->entries[i]);
    return copy;
}

static void carry_exif(ht_write_directory *directory, const ht_tiff_target *target)
{
    const ht_tiff_metadata *source = target->origin->metadata;
    if (source->gps.count)
        ht_write_tag_child(directory, TIFFTAG_GPSIFD, copy_all(&source->gps));
    if (!source->exif.count)
        return;
    ht_write_directory *exif = copy_all(&source->exif);
    if (ht_tiff_find(&source->exif, EXIFTAG_PIXELXDIMENSION) && !ht_write_same_frame(target)) {
        ht_write_tag_long(exif, EXIFTAG_PIXELXDIMENSION, target->image.width);
        ht_write_tag_long(exif, EXIFTAG_PIXELYDIMENSION, target->image.height);
    }
    if (ht_write_is_swapped(source))
        ht_write_tag_remove(exif, EXIFTAG_MAKERNOTE); /* only its maker could swap it */
    ht_write_tag_child(directory, TIFFTAG_EXIFIFD, exif);
}

static void update_resolution(ht_write_directory *directory, const ht_write_layer *layer)
{
    const ht_tiff_target *target = layer->image->target;
    const ht_tiff_tags *tags = &target->origin->metadata->tags;
    double across = ht_tiff_number(ht_tiff_find(tags, TIFFTAG_XRESOLUTION), 0, 0);
    double down = ht_tiff_number(ht_tiff_find(tags, TIFFTAG_YRESOLUTION), 0, across);
    if (!(across > 0 && down > 0) || (ht_write_same_spacing(target) && layer->level == 0))
        return;
    double x = ldexp(1 / across, layer->level), y = ldexp(1 / down, layer->level);
    ht_write_respace(target, &x, &y);
    ht_write_tag_rational(directory, TIFFTAG_XRESOLUTION, 1 / x);
    ht_write_tag_rational(directory, TIFFTAG_YRESOLUTION, 1 / y);
}

/* Later pages of a stack, and the levels of a pyramid, get only what it takes to show them. */
static bool is_for_every_directory(int tag)
{
    return tag == TIFFTAG_XRESOLUTION || tag == TIFFTAG_YRESOLUTION ||
           tag == TIFFTAG_RESOLUTIONUNIT || tag == TIFFTAG_ORIENTATION;
}

static void carry_description(ht_write_directory *directory, const ht_write_layout *layout,
                              const ht_write_image *image)
{
    const ht_tiff_metadata *source = image->target->origin->metadata;
    if (image->format.kind == HT_TIFF_IMAGEJ)
        ht_write_imagej(directory, image);
    else if (image->format.kind == HT_TIFF_APERIO)
        ht_write_aperio(directory, image);
    else if (image->format.kind != HT_TIFF_OME &&
             !ht_write_shaped(directory, layout, image->pixels) && source->description &&
             !ht_tiff_is_imagej(source->description) && !ht_tiff_is_ome(source->description))
        ht_write_tag_text(directory, TIFFTAG_IMAGEDESCRIPTION, source->description);
}

static void carry(ht_write_directory *directory, const ht_write_layout *layout,
                  const ht_write_layer *layer, bool leads)
{
    const ht_write_image *image = layer->image;
    const ht_tiff_metadata *source = image->target->origin->metadata;
    for (int i = 0; i < source->tags.count; i++) {
        const ht_tiff_tag *tag = &source->tags.entries[i];
        if ((leads || is_for_every_directory(tag->tag)) && tag_holds(tag, layout, image))
            ht_write_tag_copy(directory, tag);
    }
    update_resolution(directory, layer);
    if (!leads)
        return;

    update_xmp(directory, image->target);
    carry_exif(directory, image->target);
    ht_write_geo(directory, image->target);
    ht_write_gdal(directory, image);
    carry_description(directory, layout, image);
}

void ht_write_metadata(ht_write_directory *directory, const ht_write_layout *layout,
                       const ht_write_layer *layer, int64_t page)
{
    const ht_tiff_image *origin = layer->image->target->origin;
    bool leads = layer->level == 0 && page == 0;
    if (origin && origin->metadata) {
        carry(directory, layout, layer, leads);
        ht_write_plane(directory, layout, layer, page);
    }
    if (!leads || layer->image != layout->images)
        return;
    if (layout->first_stack && layout->first_stack->format.kind == HT_TIFF_OME)
        ht_write_ome(directory, layout);
    const char *provenance = layout->request->provenance;
    if (provenance && *provenance)
        ht_write_tag_text(directory, HT_TAG_PROVENANCE, provenance);
}
