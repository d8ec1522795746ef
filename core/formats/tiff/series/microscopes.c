/* Zeiss LSM, Olympus FluoView (which Andor writes too), MetaMorph STK and NIH Image. An output
 * keeps none of their tags, so their stacks are written as ImageJ's. */
#include "formats/tiff/series/microscopes.h"

#include <math.h>
#include <string.h>

enum {
    TAG_METAMORPH_SETTINGS = 33628,
    TAG_METAMORPH_PLANES = 33629,
    TAG_FLUOVIEW = 34361,
    TAG_NIH_IMAGE = 43314
};

static void add_if_it_fits(ht_tiff_contents *contents, ht_tiff_stack *stack, ht_tiff_page **pages,
                           int64_t count)
{
    if (!ht_tiff_axes_fit(&stack->axes, count) || !ht_tiff_add_stack(contents, stack, pages, count))
        contents->disputed = true;
}

/* ---- Zeiss LSM ---- */

/* Offsets in Zeiss's CZ_LSMINFO structure. In older files it ends before the last two. */
enum {
    LSM_SIZE = 4,
    LSM_X = 8,
    LSM_Y = 12,
    LSM_Z = 16,
    LSM_C = 20,
    LSM_T = 24,
    LSM_VOXEL = 40,
    LSM_SCAN_TYPE = 88,
    LSM_INTERVAL = 112,
    LSM_POSITIONS = 264,
    LSM_TILES = 268
};

static double lsm_field(const ht_tiff_file *file, uint64_t start, int offset, int type)
{
    bool is_there = offset < ht_tiff_file_number(file, start + LSM_SIZE, TIFF_SLONG);
    return is_there ? ht_tiff_file_number(file, start + offset, type) : 0;
}

static void add_lsm_axes(const ht_tiff_file *file, uint64_t start, bool channels_are_samples,
                         ht_tiff_axes *axes)
{
    static const char *const by_scan_type[] = {"TCZ", "TCZ", "TCZ", "ZCT", "CTZ", "ZCT",
                                               "CTZ", "ZTC", "TZC", "ZCT", "TCZ"};
    size_t scan_type = (size_t)lsm_field(file, start, LSM_SCAN_TYPE, TIFF_SHORT);
    ht_tiff_axes_add(axes, 'M', lsm_field(file, start, LSM_TILES, TIFF_SLONG));
    ht_tiff_axes_add(axes, 'P', lsm_field(file, start, LSM_POSITIONS, TIFF_SLONG));
    for (const char *name = by_scan_type[scan_type < G_N_ELEMENTS(by_scan_type) ? scan_type : 0];
         *name; name++) {
        int offset = *name == 'Z' ? LSM_Z : *name == 'T' ? LSM_T : LSM_C;
        if (*name != 'C' || !channels_are_samples)
            ht_tiff_axes_add(axes, *name, lsm_field(file, start, offset, TIFF_SLONG));
    }
}

static bool group_lsm(ht_tiff_contents *contents, ht_tiff_entry info, const GPtrArray *full)
{
    ht_tiff_file *file = &contents->file;
    uint64_t start = info.position;
    double magic = info.count ? ht_tiff_file_number(file, start, TIFF_LONG) : 0;
    if (magic != 0x0300494c && magic != 0x0400494c)
        return false;
    contents->maker = "lsm";
    ht_tiff_page **pages = (ht_tiff_page **)full->pdata;
    int64_t count = full->len;
    int samples = pages[0]->samples;
    /* A line scan has z or t down its pages. */
    if (lsm_field(file, start, LSM_X, TIFF_SLONG) != (double)pages[0]->width ||
        lsm_field(file, start, LSM_Y, TIFF_SLONG) != (double)pages[0]->height)
        return contents->disputed = true;
    ht_tiff_stack *stack = ht_tiff_new_stack(contents, HT_TIFF_IMAGEJ);
    add_lsm_axes(file, start, samples > 1, &stack->axes);
    for (int axis = 0; axis < 3; axis++)
        ht_tiff_stack_step(stack, axis,
                           1e6 * lsm_field(file, start, LSM_VOXEL + 8 * axis, TIFF_DOUBLE), "µm");
    ht_tiff_stack_step(stack, 3, lsm_field(file, start, LSM_INTERVAL, TIFF_DOUBLE), "s");
    /* Zeiss tags its channels as the colours of RGB, however many they are. */
    if (ht_tiff_split_samples(file, &pages, &count))
        ht_tiff_axes_add(&stack->axes, 'C', samples);
    add_if_it_fits(contents, stack, pages, count);
    return true;
}

/* ---- Olympus FluoView ---- */

/* FluoView's header lists ten dimensions, fastest first. The second enum has offsets in one of
 * them. */
enum { FLUOVIEW_FIRST = 284, FLUOVIEW_BYTES = 100, FLUOVIEW_COUNT = 10 };
enum { FLUOVIEW_SIZE = 16, FLUOVIEW_STEP = 28, FLUOVIEW_UNIT = 36 };

static char fluoview_letter(const char *name)
{
    static const char *const names[][2] = {{"X", "X"},  {"Y", "Y"},          {"Z", "Z"},
                                           {"T", "T"},  {"Time", "T"},       {"Ch", "C"},
                                           {"XY", "R"}, {"Wavelength", "C"}, {"Montage", "M"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_ascii_strcasecmp(name, names[i][0]) == 0)
            return *names[i][1];
    return 'Q';
}

static bool group_fluoview(ht_tiff_contents *contents, ht_tiff_entry header, const GPtrArray *full)
{
    static const char stepped[] = "XYZT";
    const ht_tiff_file *file = &contents->file;
    if (header.count == 0)
        return false;
    contents->maker = "fluoview";
    ht_tiff_stack *stack = ht_tiff_new_stack(contents, HT_TIFF_IMAGEJ);
    for (int64_t i = FLUOVIEW_COUNT - 1; i >= 0; i--) {
        uint64_t start = header.position + FLUOVIEW_FIRST + i * FLUOVIEW_BYTES;
        g_autofree char *name = ht_tiff_file_text(file, start, FLUOVIEW_SIZE);
        g_autofree char *unit =
            ht_tiff_file_text(file, start + FLUOVIEW_UNIT, FLUOVIEW_BYTES - FLUOVIEW_UNIT);
        char letter = fluoview_letter(name);
        if (strchr(stepped, letter))
            ht_tiff_stack_step(stack, (int)(strchr(stepped, letter) - stepped),
                               ht_tiff_file_number(file, start + FLUOVIEW_STEP, TIFF_DOUBLE), unit);
        double size = ht_tiff_file_number(file, start + FLUOVIEW_SIZE, TIFF_SLONG);
        if (i >= 2 && size > 1)
            ht_tiff_axes_add(&stack->axes, letter, size);
    }
    add_if_it_fits(contents, stack, (ht_tiff_page **)full->pdata, full->len);
    return true;
}

/* ---- MetaMorph STK ---- */

/* MetaMorph's settings are pairs of words: a key, and a value or the offset of one. Returns 0 if
 * the key is not there. */
static uint64_t stk_setting(const ht_tiff_file *file, ht_tiff_entry settings, int key)
{
    for (int64_t i = 0; settings.type == TIFF_LONG && i < MIN(settings.count, 1024); i++)
        if (ht_tiff_file_number(file, settings.position + 8 * i, TIFF_LONG) == key)
            return (uint64_t)ht_tiff_file_number(file, settings.position + 8 * i + 4, TIFF_LONG);
    return 0;
}

static void read_stk_pixel_size(const ht_tiff_file *file, ht_tiff_entry settings,
                                ht_tiff_stack *stack)
{
    enum { IS_CALIBRATED = 3, X_STEP = 4, UNIT = 6 };
    uint64_t text = stk_setting(file, settings, UNIT);
    if (!text || !stk_setting(file, settings, IS_CALIBRATED))
        return;
    double length = ht_tiff_file_number(file, text, TIFF_LONG);
    g_autofree char *unit = ht_tiff_file_text(file, text + 4, (int64_t)MIN(length, 32));
    for (int axis = 0; axis < 2; axis++) {
        uint64_t step = stk_setting(file, settings, X_STEP + axis);
        ht_tiff_stack_step(stack, axis, step ? ht_tiff_file_number(file, step, TIFF_RATIONAL) : 0,
                           unit);
    }
}

/* Each plane has six words: its distance along z as a fraction, the day and the millisecond when it
 * was taken, and two more. The planes follow each other, as in ImageJ's largest stacks. */
static bool group_stk(ht_tiff_contents *contents, const ht_tiff_directory *first,
                      ht_tiff_page *page, GError **error)
{
    enum { DAY = 8, MILLISECOND = 12, PLANE_BYTES = 24, DAY_SECONDS = 86400 };
    const ht_tiff_file *file = &contents->file;
    ht_tiff_entry planes = ht_tiff_directory_find(first, TAG_METAMORPH_PLANES);
    double distance = 0, seconds[2] = {0};
    for (int64_t i = 0; planes.type == TIFF_RATIONAL && i < 2; i++) {
        uint64_t start = planes.position + i * (planes.count - 1) * PLANE_BYTES;
        distance = MAX(distance, fabs(ht_tiff_file_number(file, start, TIFF_SRATIONAL)));
        seconds[i] = ht_tiff_file_number(file, start + DAY, TIFF_LONG) * DAY_SECONDS +
                     ht_tiff_file_number(file, start + MILLISECOND, TIFF_LONG) / 1000;
    }
    bool in_time = distance == 0 && seconds[1] > seconds[0];
    contents->maker = "stk";
    ht_tiff_stack *stack = ht_tiff_new_stack(contents, HT_TIFF_IMAGEJ);
    ht_tiff_axes_add(&stack->axes, in_time ? 'T' : 'Z', (double)planes.count);
    read_stk_pixel_size(file, ht_tiff_directory_find(first, TAG_METAMORPH_SETTINGS), stack);
    ht_tiff_stack_step(stack, 2, distance, "µm");
    if (in_time)
        ht_tiff_stack_step(stack, 3, (seconds[1] - seconds[0]) / (double)(planes.count - 1), "s");
    return ht_tiff_add_run(contents, stack, page, error);
}

/* ---- All of them ---- */

static bool group_nih_image(ht_tiff_contents *contents, ht_tiff_entry header, const GPtrArray *full)
{
    if (header.count == 0 || full->len == 1)
        return false;
    ht_tiff_stack *stack = ht_tiff_new_stack(contents, HT_TIFF_PLAIN);
    ht_tiff_axes_add(&stack->axes, 'I', full->len);
    return ht_tiff_add_stack(contents, stack, (ht_tiff_page **)full->pdata, full->len);
}

bool ht_tiff_group_microscope(ht_tiff_contents *contents, const ht_tiff_directory *first,
                              const GPtrArray *full, GError **error)
{
    if (full->len == 1 && ht_tiff_directory_find(first, TAG_METAMORPH_PLANES).count > 1)
        return group_stk(contents, first, full->pdata[0], error);
    if (!contents->apart &&
        !group_lsm(contents, ht_tiff_directory_find(first, HT_TAG_ZEISS_LSM), full) &&
        !group_fluoview(contents, ht_tiff_directory_find(first, TAG_FLUOVIEW), full) &&
        !group_nih_image(contents, ht_tiff_directory_find(first, TAG_NIH_IMAGE), full) &&
        !ht_tiff_group_micromanager(contents, full))
        ht_tiff_group_scanimage(contents, full);
    return true;
}
