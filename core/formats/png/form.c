/* PNG has gray and RGB of 8 or 16 bits, with or without alpha. It also has gray and indices of up
 * to 8 bits, but without alpha, and can name one colour as transparent. Samples stay as they are
 * where one of those forms fits; otherwise they are converted to the next that looks the same. */
#include "formats/png/form.h"

#include <math.h>

#include "base/type.h"
#include "formats/png/provenance.h"
#include "formats/target.h"

enum { DEFAULT_LEVEL = 6, HIGHEST_LEVEL = 9 };

static int colours_of(const ht_image *image)
{
    return image->bands - (image->alpha >= 0);
}

/* ---- Refusals ---- */

static const char *find_tiff_key(const ht_output_options *options)
{
    if (options->pyramid || options->pyramid_kernel)
        return options->pyramid ? "pyramid" : "pyramid_kernel";
    if (options->compression && options->compression != HT_COMPRESSION_DEFLATE)
        return "compression";
    if (options->tile_width)
        return "tile";
    if (options->quality)
        return "quality";
    if (options->predictor == HT_PREDICTOR_FLOAT)
        return "predictor";
    return options->bigtiff == HT_BIGTIFF_YES ? "bigtiff" : NULL;
}

static bool refuse(GError **error, const char *what, const char *remedy)
{
    return ht_fail(error, HT_REFUSED, "a PNG cannot hold %s; %s, or name the output .tif", what,
                   remedy);
}

static bool check_shape(const ht_write_request *request, GError **error)
{
    const ht_image *image = &request->targets->image;
    if (request->target_count > 1)
        return refuse(error, "several pages", "choose one with pages in [source]");
    if (image->depth > 1 || image->frames > 1)
        return refuse(error, "a stack of planes", "make one plane of it with `project`");
    if (MAX(image->width, image->height) > INT32_MAX)
        return refuse(error, "a side of more than 2^31 - 1 pixels", "crop it");
    if (image->colour == HT_CMYK || image->colour == HT_LAB)
        return refuse(error, image->colour == HT_LAB ? "Lab" : "CMYK",
                      "convert it to RGB with `colorspace`");
    g_autofree char *bands = g_strdup_printf("%d bands besides alpha", colours_of(image));
    return colours_of(image) == 1 || (colours_of(image) == 3 && image->colour != HT_PALETTE) ||
           refuse(error, bands, "choose one or three with `bands`");
}

static bool check_samples(const ht_target *target, GError **error)
{
    const ht_image *image = &target->image;
    if (image->type != HT_UINT8 && image->type != HT_UINT16)
        return refuse(error, ht_facts(image->type)->name,
                      "set type in [output] to uint8 or uint16, after a `stretch` or with rescale");
    if (target->palette && image->type != HT_UINT8)
        return refuse(error, "a palette of more than 256 colours",
                      "set type = uint8 in [output] for its own palette, or palette = rgb in "
                      "[source] for the source's");
    return !image->scaled || image->stays_packed ||
           refuse(error, "the scale and offset of the samples",
                  "set unscale = no in [source] to keep them as stored");
}

static const char *find_label_key(const ht_output_options *options, const ht_image *image)
{
    if (ht_output_is_packed(options) && image->scaled)
        return options->scale.count ? "`scale`" : "`offset`";
    if (ht_output_colours_channels(options, image))
        return "a `palette` for channels";
    return options->names.count ? "`names`" : options->unit.count ? "`unit`" : NULL;
}

bool ht_png_check(const ht_write_request *request, GError **error)
{
    const char *key = find_tiff_key(request->options);
    if (key)
        return ht_fail(error, HT_REFUSED,
                       "%s does not go with a PNG, which is one image under deflate; remove it, or "
                       "name the output .tif",
                       key);
    if ((key = find_label_key(request->options, &request->targets->image)))
        return refuse(error, key, "remove that key");
    return check_shape(request, error) && check_samples(request->targets, error);
}

/* ---- The header ---- */

static void find_nodata(ht_png_form *form)
{
    const ht_target *target = form->target;
    const double *pixel = target->nodata_pixel;
    form->has_nodata = pixel || target->image.has_nodata;
    double largest =
        target->bits < 8 ? ldexp(1, target->bits) - 1 : ht_type_white(target->image.type);
    for (int i = 0; form->has_nodata && i < colours_of(&target->image); i++) {
        double value = pixel ? pixel[i] : target->image.nodata;
        form->has_nodata = value >= 0 && value <= largest;
        form->nodata[i] = form->has_nodata ? (uint16_t)value : 0;
    }
}

/* A depth that has widened gets black for its new entries. */
static uint8_t palette_entry(const ht_target *target, int index, int colour)
{
    int size = 1 << target->palette_bits;
    return index < size ? target->palette[colour * size + index] >> 8 : 0;
}

/* Returns the factor that turns a sample of under 8 bits into a byte that is as bright, or 1. */
static double gain_of(const ht_png_form *form)
{
    int bits = form->target->bits;
    return form->converts && bits < 8 ? UINT8_MAX / (ldexp(1, bits) - 1) : 1;
}

static void choose_samples(ht_png_form *form, bool hides)
{
    const ht_target *target = form->target;
    ht_png_header *header = &form->header;
    header->alpha = hides || target->image.alpha >= 0;
    bool indexed = target->palette && !header->alpha;
    header->colours = target->palette && !indexed ? 3 : colours_of(&target->image);
    bool packs =
        !header->alpha && header->colours == 1 && target->bits < 8 && 8 % target->bits == 0;
    header->bits = packs ? target->bits : 8 * ht_facts(target->image.type)->bytes;
    form->converts = header->alpha || (target->bits < 8 && !packs && !indexed);

    header->palette_size = indexed ? 1 << header->bits : 0;
    for (int index = 0; index < header->palette_size; index++)
        for (int colour = 0; colour < 3; colour++)
            header->palette[index][colour] = palette_entry(target, index, colour);
    header->has_key = form->has_nodata && !header->alpha;
    for (int i = 0; i < 3; i++)
        header->key[i] = (uint16_t)rint(form->nodata[i] * gain_of(form));
}

static void choose_geometry(ht_png_header *header, const ht_target *target)
{
    enum { ANY_DENSITY = 10000 };               /* where only the shape of a pixel is known */
    bool transposed = target->orientation >= 5; /* those from 5 to 8 swap x and y */
    header->width = transposed ? target->image.height : target->image.width;
    header->height = transposed ? target->image.width : target->image.height;
    double size[2], aspect = target->image.aspect;
    header->density_in_metres = ht_target_pixel_metres(target, size);
    if (header->density_in_metres) {
        header->density[transposed] = 1 / size[0];
        header->density[!transposed] = 1 / size[1];
    } else if (aspect > 0 && aspect != 1) {
        header->density[transposed] = ANY_DENSITY * aspect;
        header->density[!transposed] = ANY_DENSITY;
    }
}

void ht_png_form_choose(ht_png_form *form, const ht_write_request *request, bool hides)
{
    const ht_target *target = request->targets;
    int level = request->options->level;
    *form = (ht_png_form){.target = target,
                          .header.level = level ? MIN(level, HIGHEST_LEVEL) : DEFAULT_LEVEL};
    find_nodata(form);
    choose_samples(form, hides);
    choose_geometry(&form->header, target);
    if (ht_target_same_colours(target)) {
        form->header.profile = target->origin->image.profile;
        form->header.profile_bytes = target->origin->image.profile_bytes;
    }
    if (request->provenance && *request->provenance)
        form->header.texts[0] =
            (ht_png_text){.key = HT_PNG_PROVENANCE_KEY, .text = request->provenance};
}

/* ---- Rows ---- */

static unsigned load(const void *samples, int64_t index, bool wide)
{
    return wide ? ((const uint16_t *)samples)[index] : ((const uint8_t *)samples)[index];
}

static void store(void *samples, int64_t index, bool wide, double value)
{
    if (wide)
        ((uint16_t *)samples)[index] = (uint16_t)rint(fmin(value, UINT16_MAX));
    else
        ((uint8_t *)samples)[index] = (uint8_t)rint(fmin(value, UINT8_MAX));
}

void ht_png_form_convert(const ht_png_form *form, void *to, const void *pixels, const uint8_t *mask)
{
    const ht_image *image = &form->target->image;
    const ht_png_header *header = &form->header;
    bool wide = image->type == HT_UINT16, indices = form->target->palette;
    double gain = gain_of(form), opaque = ht_type_white(image->type);
    for (int64_t x = 0, at = 0; x < header->width; x++) {
        int64_t first = x * image->bands;
        double opacity =
            image->alpha < 0 ? 1 : load(pixels, first + image->alpha, wide) / image->white;
        double straight = image->premultiplied && opacity > 0 ? gain / opacity : gain;
        bool is_nodata = form->has_nodata;
        for (int band = 0, colour = 0; band < image->bands; band++) {
            if (band == image->alpha)
                continue;
            unsigned sample = load(pixels, first + band, wide);
            is_nodata &= sample == form->nodata[colour++];
            for (int i = 0; indices && i < 3; i++)
                store(to, at++, wide, palette_entry(form->target, (int)sample, i));
            if (!indices)
                store(to, at++, wide, sample * straight);
        }
        if (header->alpha)
            store(to, at++, wide, is_nodata || (mask && !mask[x]) ? 0 : opacity * opaque);
    }
}
