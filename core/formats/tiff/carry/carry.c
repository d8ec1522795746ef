/* Copies the source's tags that are still true of the output, and then lets each convention correct
 * its own. The first directory of an image gets them all, and the others get only a few. */
#include "formats/tiff/carry/carry.h"

#include <math.h>
#include <string.h>

#include "formats/target.h"
#include "formats/tiff/carry/pictures.h"
#include "formats/tiff/container/provenance.h"
#include "formats/tiff/meta/descriptions.h"

static bool is_georeferencing(int tag)
{
    switch (tag) {
    case HT_TAG_PIXEL_SCALE:
    case HT_TAG_TIEPOINTS:
    case HT_TAG_TRANSFORMATION:
    case HT_TAG_GEO_KEYS:
    case HT_TAG_GEO_DOUBLES:
    case HT_TAG_GEO_TEXT:
    case HT_TAG_RPC: return true;
    default: return false;
    }
}

/* Whether the tag is needed to show the image, or to place it on paper or on the ground. */
static bool is_essential(int tag)
{
    switch (tag) {
    case TIFFTAG_ORIENTATION:
    case TIFFTAG_XRESOLUTION:
    case TIFFTAG_YRESOLUTION:
    case TIFFTAG_RESOLUTIONUNIT:
    case TIFFTAG_XPOSITION:
    case TIFFTAG_YPOSITION:
    case TIFFTAG_PAGENUMBER:
    case TIFFTAG_WHITEPOINT:
    case TIFFTAG_PRIMARYCHROMATICITIES:
    case TIFFTAG_ICCPROFILE: return true;
    default: return is_georeferencing(tag);
    }
}

/* Readers know these makers' files by their Software tag, and then expect the maker's pages. */
static bool claims_a_format(const char *software)
{
    static const char *const makers[] = {"PerkinElmer-QPI", "Philips", "MedScan", "SI.", "Faas"};
    for (size_t i = 0; i < G_N_ELEMENTS(makers); i++)
        if (g_str_has_prefix(software, makers[i]))
            return true;
    return false;
}

/* Whether the source's thumbnails are still pictures of the output. */
static bool looks_the_same(const ht_target *target)
{
    return ht_target_same_samples(target) && ht_target_same_bands(target) && !target->joined;
}

static bool tag_holds(const ht_tiff_tag *tag, const ht_tiff_layout *layout,
                      const ht_tiff_output *image)
{
    if (image->storage.essential && !is_essential(tag->tag))
        return false;
    if (is_georeferencing(tag->tag))
        return !image->target->lineage.resliced;
    switch (tag->tag) {
    case TIFFTAG_DOCUMENTNAME:
    case TIFFTAG_PAGENAME:
    case TIFFTAG_DATETIME:
    case TIFFTAG_TIFF_RSID:
    case TIFFTAG_GEO_METADATA: return !image->target->joined;
    case TIFFTAG_SOFTWARE: return !claims_a_format(tag->data);
    case TIFFTAG_ICCPROFILE:
    case TIFFTAG_WHITEPOINT:
    case TIFFTAG_PRIMARYCHROMATICITIES:
        return ht_target_same_colours(image->target) &&
               (image->target->image.colour != HT_PALETTE ||
                image->storage.photometric == PHOTOMETRIC_PALETTE);
    case TIFFTAG_XPOSITION:
    case TIFFTAG_YPOSITION: return ht_target_same_grid(image->target);
    case TIFFTAG_XRESOLUTION:
    case TIFFTAG_YRESOLUTION:
    case TIFFTAG_RESOLUTIONUNIT: return !ht_target_has_new_pixel(image->target);
    case TIFFTAG_PAGENUMBER: return ht_tiff_number(tag, 1, 0) == (double)layout->image_count;
    case TIFFTAG_ORIENTATION: return !image->target->lineage.oriented;
    case TIFFTAG_XMLPACKET:
    case TIFFTAG_COLORMAP:
    case HT_TAG_IMAGEJ_COUNTS:
    case HT_TAG_IMAGEJ_METADATA: return false; /* they are made anew, if they hold */
    default: return true;
    }
}

/* Edits the text in place, so that the packet's padding and the rest of it stay as they are. */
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

/* Copies a tag that may hold a picture. */
static void carry_tag(ht_tiff_ifd *directory, const ht_tiff_tag *tag, const ht_target *target)
{
    if (looks_the_same(target))
        ht_tiff_ifd_copy(directory, tag);
    else
        ht_tiff_copy_without_pictures(directory, tag);
}

static void carry_xmp(ht_tiff_ifd *directory, const ht_target *target)
{
    const ht_tiff_tag *xmp =
        ht_tiff_find(&ht_tiff_origin_metadata(target)->tags, TIFFTAG_XMLPACKET);
    if (!xmp || ht_tiff_type_bytes(xmp->type) != 1)
        return;
    g_autoptr(GString) packet = g_string_new_len(xmp->data, xmp->count);
    if (!ht_target_same_frame(target)) {
        set_xmp_number(packet, "tiff:ImageWidth", target->image.width);
        set_xmp_number(packet, "tiff:ImageLength", target->image.height);
        set_xmp_number(packet, "exif:PixelXDimension", target->image.width);
        set_xmp_number(packet, "exif:PixelYDimension", target->image.height);
    }
    if (target->lineage.oriented)
        set_xmp_number(packet, "tiff:Orientation", ORIENTATION_TOPLEFT);
    carry_tag(directory, &(ht_tiff_tag){xmp->tag, xmp->type, (int64_t)packet->len, packet->str},
              target);
}

static ht_tiff_ifd *carry_all(const ht_tiff_tags *tags, const ht_target *target)
{
    ht_tiff_ifd *copy = ht_tiff_ifd_new();
    for (int i = 0; i < tags->count; i++)
        carry_tag(copy, &tags->entries[i], target);
    return copy;
}

static void carry_exif(ht_tiff_ifd *directory, const ht_target *target)
{
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(target);
    if (source->gps.count)
        ht_tiff_ifd_add_child(directory, TIFFTAG_GPSIFD, carry_all(&source->gps, target));
    if (!source->exif.count)
        return;
    ht_tiff_ifd *exif = carry_all(&source->exif, target);
    if (ht_tiff_find(&source->exif, EXIFTAG_PIXELXDIMENSION) && !ht_target_same_frame(target)) {
        ht_tiff_ifd_set_long(exif, EXIFTAG_PIXELXDIMENSION, target->image.width);
        ht_tiff_ifd_set_long(exif, EXIFTAG_PIXELYDIMENSION, target->image.height);
    }
    if (ht_tiff_is_swapped(source))
        ht_tiff_ifd_remove(exif, EXIFTAG_MAKERNOTE); /* only its maker could swap it */
    ht_tiff_ifd_add_child(directory, TIFFTAG_EXIFIFD, exif);
}

static void update_resolution(ht_tiff_ifd *directory, const ht_tiff_layer *layer)
{
    const ht_target *target = layer->image->target;
    const ht_tiff_tags *tags = &ht_tiff_origin_metadata(target)->tags;
    double across = ht_tiff_number(ht_tiff_find(tags, TIFFTAG_XRESOLUTION), 0, 0);
    double down = ht_tiff_number(ht_tiff_find(tags, TIFFTAG_YRESOLUTION), 0, across);
    if (!(across > 0 && down > 0) || ht_target_has_new_pixel(target) ||
        (ht_target_same_spacing(target) && layer->level == 0))
        return;
    double x = ldexp(1 / across, layer->level), y = ldexp(1 / down, layer->level);
    ht_target_respace(target, &x, &y);
    ht_tiff_ifd_set_rational(directory, TIFFTAG_XRESOLUTION, 1 / x);
    ht_tiff_ifd_set_rational(directory, TIFFTAG_YRESOLUTION, 1 / y);
}

/* This is for an output that loses the description which stated the size of a pixel. Not every
 * reader knows OME's, so the size goes into the resolution tags. */
static void add_voxel_resolution(ht_tiff_ifd *directory, const ht_tiff_layer *layer)
{
    const ht_target *target = layer->image->target;
    double size[2];
    if (!target->origin->image.voxel[0] || !ht_target_pixel_metres(target, size))
        return;
    ht_tiff_ifd_set_rational(directory, TIFFTAG_XRESOLUTION, 0.01 / ldexp(size[0], layer->level));
    ht_tiff_ifd_set_rational(directory, TIFFTAG_YRESOLUTION, 0.01 / ldexp(size[1], layer->level));
    ht_tiff_ifd_set_shorts(directory, TIFFTAG_RESOLUTIONUNIT, 1, RESUNIT_CENTIMETER);
}

/* Later pages of a stack, and the levels of a pyramid, get only what it takes to show them. */
static bool is_for_every_directory(int tag)
{
    return tag == TIFFTAG_XRESOLUTION || tag == TIFFTAG_YRESOLUTION ||
           tag == TIFFTAG_RESOLUTIONUNIT || tag == TIFFTAG_ORIENTATION;
}

void ht_tiff_carry_description(ht_tiff_ifd *directory, const char *text, const ht_target *target)
{
    g_autofree char *kept =
        looks_the_same(target) ? g_strdup(text) : ht_tiff_text_without_pictures(text);
    if (kept)
        ht_tiff_ifd_set_text(directory, TIFFTAG_IMAGEDESCRIPTION, kept);
}

static void carry_description(ht_tiff_ifd *directory, const ht_tiff_layout *layout,
                              const ht_tiff_output *image)
{
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(image->target);
    if (image->storage.kind == HT_TIFF_IMAGEJ)
        ht_tiff_carry_imagej(directory, layout, image);
    else if (source->kind == HT_TIFF_APERIO && image->storage.kind != HT_TIFF_OME)
        ht_tiff_carry_aperio(directory, image);
    else if (image->storage.kind != HT_TIFF_OME &&
             !ht_tiff_carry_shaped(directory, layout, image->pixels) && source->description &&
             !image->storage.essential && !ht_tiff_is_imagej(source->description) &&
             !ht_tiff_is_ome(source->description))
        ht_tiff_carry_description(directory, source->description, image->target);
}

static void carry(ht_tiff_ifd *directory, const ht_tiff_layout *layout, const ht_tiff_layer *layer,
                  bool leads)
{
    const ht_tiff_output *image = layer->image;
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(image->target);
    for (int i = 0; i < source->tags.count; i++) {
        const ht_tiff_tag *tag = &source->tags.entries[i];
        if (!(leads || is_for_every_directory(tag->tag)) || !tag_holds(tag, layout, image))
            continue;
        if (tag->tag == TIFFTAG_PHOTOSHOP || tag->tag == TIFFTAG_RICHTIFFIPTC)
            carry_tag(directory, tag, image->target);
        else
            ht_tiff_ifd_copy(directory, tag);
    }
    update_resolution(directory, layer);
    if (source->kind != image->storage.kind)
        add_voxel_resolution(directory, layer);
    if (!leads)
        return;

    if (!image->storage.essential) {
        carry_xmp(directory, image->target);
        carry_exif(directory, image->target);
    }
    if (!image->target->lineage.resliced)
        ht_tiff_carry_geo(directory, image->target);
    ht_tiff_carry_gdal(directory, image);
    carry_description(directory, layout, image);
}

void ht_tiff_carry(ht_tiff_ifd *directory, const ht_tiff_layout *layout, const ht_tiff_layer *layer,
                   int64_t page)
{
    bool leads = layer->level == 0 && page == 0;
    carry(directory, layout, layer, leads);
    ht_tiff_carry_plane(directory, layout, layer, page);
    if (!leads || layer->image != layout->images)
        return;
    if (layout->first_stack && layout->first_stack->storage.kind == HT_TIFF_OME)
        ht_tiff_carry_ome(directory, layout);
    const char *provenance = layout->request->provenance;
    if (provenance && *provenance)
        ht_tiff_store_provenance(directory, provenance);
}
