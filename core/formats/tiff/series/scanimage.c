/* ScanImage's stacks. It lists its settings as MATLAB assignments, one to a line: in a header of
 * its own and the Software tag since 2016, and in the description before that. */
#include <math.h>
#include <string.h>

#include "formats/tiff/series/microscopes.h"

/* Returns NULL unless the file is ScanImage's. */
static char *load_settings(ht_tiff_contents *contents)
{
    enum { MAGIC_AT = 16, LENGTH_AT = 24, TEXT_AT = 32, MAGIC = 0x07030301, MOST_BYTES = 1 << 20 };
    ht_tiff_file *file = &contents->file;
    if (file->bigtiff && ht_tiff_file_number(file, MAGIC_AT, TIFF_LONG) == MAGIC) {
        double length = ht_tiff_file_number(file, LENGTH_AT, TIFF_LONG);
        return ht_tiff_file_text(file, TEXT_AT, (int64_t)MIN(length, MOST_BYTES));
    }
    /* An output carries those tags as a record, though it may have only some of the pages. */
    if (contents->provenance)
        return NULL;
    const char *software = ht_tiff_page_text(file, ht_tiff_page_at(contents, 0), TIFFTAG_SOFTWARE);
    const char *description = contents->description ? contents->description : "";
    if (software && g_str_has_prefix(software, "SI."))
        return g_strdup(software);
    bool is_older = g_str_has_prefix(description, "state.") || strstr(description, "scanimage.SI");
    return is_older ? g_strdup(description) : NULL;
}

/* Returns the value of the first setting whose name ends in the pattern `names`, or "". */
static char *setting(const char *settings, const char *names)
{
    g_autofree char *pattern = g_strdup_printf("\\.(?:%s) ?= ?([^\\r\\n]*)", names);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, settings, 0, &match) ? g_match_info_fetch(match, 1) : g_strdup("");
}

/* Returns 0 if the setting is not there. */
static double number(const char *settings, const char *names)
{
    g_autofree char *value = setting(settings, names);
    return g_ascii_strtod(value, NULL);
}

static bool says(const char *settings, const char *names, const char *word)
{
    g_autofree char *value = setting(settings, names);
    return g_str_has_prefix(value, word);
}

/* The saved channels are listed, as in [1;3], though the oldest versions give their count. Returns
 * 0 if the file has neither. */
static double count_channels(const char *settings)
{
    g_autofree char *list = setting(settings, "channelSave|channelsSave");
    int count = 0;
    for (const char *at = list; *at; at++)
        count += g_ascii_isdigit(at[0]) && !g_ascii_isdigit(at[1]);
    return count ? count : number(settings, "numberOfChannelsSave");
}

/* What ScanImage repeats, from the slowest on: volumes, slices, frames at each slice, and
 * channels. */
typedef struct recording {
    double slices; /* 0 if it is not said */
    double repeats, channels;
    double flyback; /* frames after each fast volume, taken while the focus returns */
} recording;

static recording read_recording(const char *settings)
{
    recording found = {.slices = number(settings, "actualNumSlices"),
                       .channels = count_channels(settings)};
    if (!(found.slices >= 1))
        found.slices = number(settings, "numSlices|stackNumSlices|numberOfZSlices");
    if (says(settings, "hStackManager\\.enable", "false"))
        found.slices = 1;
    bool fast = says(settings, "hFastZ\\.enable|fastZEnable", "true");
    double averaged = number(settings, "logAverageFactor|loggingAverageFactor");
    found.repeats =
        number(settings, "framesPerSlice|acqNumFrames|numberOfFrames") / fmax(averaged, 1);
    if (fast && !(isfinite(found.repeats) && found.repeats >= 1))
        found.repeats = 1;
    if (fast && found.slices > 1 && says(settings, "discardFlybackFrames", "true"))
        found.flyback = fmax(number(settings, "numDiscardFlybackFrames"), 0);
    return found;
}

static ht_tiff_axes axes_of(const char *names, const double *sizes)
{
    ht_tiff_axes axes = {0};
    for (int i = 0; names[i]; i++)
        ht_tiff_axes_add(&axes, names[i], sizes[i]);
    return axes;
}

/* Returns the pages without those of flyback frames, which it marks as no part of any image. */
static GPtrArray *drop_flyback(const GPtrArray *full, const recording *found)
{
    double wanted = found->slices * found->repeats * found->channels;
    double period = wanted + found->flyback * found->channels;
    bool drops = found->flyback > 0 && fmod(full->len, period) == 0;
    GPtrArray *kept = g_ptr_array_new();
    for (guint i = 0; i < full->len; i++) {
        if (drops && fmod(i, period) >= wanted)
            ((ht_tiff_page *)full->pdata[i])->role = HT_ROLE_OTHER;
        else
            g_ptr_array_add(kept, full->pdata[i]);
    }
    return kept;
}

static bool find_axes(const recording *found, int64_t pages, ht_tiff_axes *axes)
{
    double slices = found->slices, repeats = found->repeats, channels = found->channels;
    bool in_time = slices == 1 || !isfinite(repeats) || repeats < 1;
    if (!in_time && slices > 1) {
        *axes = axes_of("TZTC", (double[]){INFINITY, slices, repeats, channels});
        if (ht_tiff_axes_fit(axes, pages))
            return true;
    }
    /* One volume, perhaps stopped early. */
    if (!in_time) {
        *axes = axes_of("ZTC", (double[]){slices > 1 ? slices : INFINITY, repeats, channels});
        if (ht_tiff_axes_fit(axes, pages))
            return true;
    }
    *axes = axes_of("TC", (double[]){INFINITY, channels});
    return !(slices > 1) && ht_tiff_axes_fit(axes, pages);
}

bool ht_tiff_group_scanimage(ht_tiff_contents *contents, const GPtrArray *full)
{
    g_autofree char *settings = load_settings(contents);
    recording found = settings ? read_recording(settings) : (recording){0};
    if (!(found.channels >= 1))
        return false;
    contents->maker = "scanimage";
    ht_tiff_stack *stack = ht_tiff_new_stack(contents, HT_TIFF_IMAGEJ);
    g_autoptr(GPtrArray) pages = drop_flyback(full, &found);
    if (found.slices != 1)
        ht_tiff_stack_step(stack, 2, number(settings, "stackZStepSize|zStepSize"), "µm");
    const char *rate =
        found.slices > 1 && found.repeats == 1 ? "scanVolumeRate" : "scanFrameRate|frameRate";
    double averaged = fmax(number(settings, "logAverageFactor|loggingAverageFactor"), 1);
    ht_tiff_stack_step(stack, 3, (found.slices > 1 ? 1 : averaged) / number(settings, rate), "s");
    if (!find_axes(&found, pages->len, &stack->axes) ||
        !ht_tiff_add_stack(contents, stack, (ht_tiff_page **)pages->pdata, pages->len))
        contents->disputed = true;
    return true;
}
