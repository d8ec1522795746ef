/* Matches the words of the `device` option against the devices. The best device is a GPU before a
 * CPU, a discrete one before an integrated one, and then the one with most compute units times
 * megahertz. */
#include <string.h>

#include "device/internal.h"

static bool is_better(const ht_device *a, const ht_device *b)
{
    if (a->profile.gpu != b->profile.gpu)
        return a->profile.gpu;
    if (a->integrated != b->integrated)
        return b->integrated;
    return a->compute_units * a->megahertz > b->compute_units * b->megahertz;
}

static bool contains(const char *text, const char *lower_case_word)
{
    g_autofree char *lower_case = g_ascii_strdown(text, -1);
    return strstr(lower_case, lower_case_word) != NULL;
}

static bool matches(const ht_device *device, const char *word)
{
    guint64 number = 0;
    if (g_str_equal(word, "all") || g_str_equal(word, ""))
        return true;
    if (g_str_equal(word, "gpu") || g_str_equal(word, "cpu"))
        return device->profile.gpu == g_str_equal(word, "gpu");
    if (g_ascii_string_to_unsigned(word, 10, 0, 99, &number, NULL))
        return device->number == (int)number; /* a larger number is a model, as in 4090 */
    return contains(device->name, word) || contains(device->platform_name, word) ||
           g_str_equal(device->profile.vendor, word);
}

static bool asks_for_best(const char *word)
{
    return !*word || g_str_equal(word, "gpu") || g_str_equal(word, "cpu");
}

/* Marks the best match for "gpu", "cpu" or an empty word, and every match for any other word.
 * Returns false if none matches. */
static bool mark(const GPtrArray *devices, const char *word, bool *chosen)
{
    bool only_best = asks_for_best(word);
    const ht_device *best = NULL;
    for (guint i = 0; i < devices->len; i++) {
        const ht_device *device = devices->pdata[i];
        if (device->flaw || !matches(device, word))
            continue;
        chosen[i] |= !only_best;
        if (!best || is_better(device, best))
            best = device;
    }
    if (best)
        chosen[best->number] = true;
    return best != NULL;
}

static void refuse(const GPtrArray *devices, const char *word, bool from_variable, GError **error)
{
    g_autofree char *lower_case = g_ascii_strdown(word, -1);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < devices->len; i++) {
        const ht_device *device = devices->pdata[i];
        if (device->flaw && matches(device, lower_case)) {
            ht_fail(error, HT_FAILED, "%s", device->flaw);
            return;
        }
        g_string_append_printf(list, "%s%d (%s, %s)", i ? ", " : "", device->number,
                               device->profile.gpu ? "gpu" : "cpu", device->name);
    }
    ht_fail(error, HT_REFUSED, "no OpenCL device matches '%s'%s; choose from %s", word,
            from_variable ? " in HALOTILE_DEVICE" : "", list->str);
}

static const char *choice_or_default(const char *choice)
{
    const char *text = choice ? choice : g_getenv("HALOTILE_DEVICE");
    return text ? text : "";
}

static bool *choose_unflawed(const GPtrArray *devices, const char *choice, GError **error)
{
    g_auto(GStrv) words = g_strsplit(choice_or_default(choice), ",", -1);
    g_autofree bool *chosen = g_new0(bool, devices->len);
    bool any = false;
    for (char **word = words; *word; word++) {
        g_autofree char *lower_case = g_ascii_strdown(g_strstrip(*word), -1);
        if (!*lower_case)
            continue;
        if (!mark(devices, lower_case, chosen)) {
            refuse(devices, *word, !choice, error);
            return NULL;
        }
        any = true;
    }
    if (any || mark(devices, "", chosen))
        return g_steal_pointer(&chosen);
    refuse(devices, "", false, error);
    return NULL;
}

bool *ht_devices_choose(const GPtrArray *devices, const char *choice, GError **error)
{
    for (;;) {
        g_autofree bool *chosen = choose_unflawed(devices, choice, error);
        bool all_sound = true;
        for (guint i = 0; chosen && i < devices->len; i++) {
            ht_device *device = devices->pdata[i];
            if (chosen[i] && !ht_device_try(device, error))
                return NULL;
            all_sound &= !(chosen[i] && device->flaw);
        }
        if (all_sound)
            return g_steal_pointer(&chosen);
    }
}

/* Lists the chosen devices. With `only_best`, adds the others of the same kind and driver, so that
 * ranks spread over the GPUs of a host. */
static GPtrArray *list_candidates(const GPtrArray *devices, const bool *chosen, bool only_best)
{
    GPtrArray *candidates = g_ptr_array_new();
    for (guint i = 0; i < devices->len; i++)
        if (chosen[i])
            g_ptr_array_add(candidates, devices->pdata[i]);
    const ht_device *best = candidates->pdata[0];
    for (guint i = 0; only_best && i < devices->len; i++) {
        const ht_device *device = devices->pdata[i];
        if (device != best && !device->flaw && device->platform == best->platform &&
            device->profile.gpu == best->profile.gpu && device->integrated == best->integrated)
            g_ptr_array_add(candidates, devices->pdata[i]);
    }
    return candidates;
}

char *ht_devices_for_rank(const char *choice, int rank, int ranks, bool *gpu, GError **error)
{
    g_autoptr(GPtrArray) devices = ht_devices_find(error);
    g_autofree bool *chosen = devices ? ht_devices_choose(devices, choice, error) : NULL;
    if (!chosen)
        return NULL;
    g_autofree char *word = g_ascii_strdown(choice_or_default(choice), -1);
    bool only_best = asks_for_best(g_strstrip(word));
    g_autoptr(GPtrArray) candidates = list_candidates(devices, chosen, only_best);
    GString *numbers = g_string_new(NULL);
    guint step = only_best ? candidates->len : (guint)ranks;
    for (guint i = rank % candidates->len; i < candidates->len; i += step) {
        const ht_device *device = candidates->pdata[i];
        g_string_append_printf(numbers, "%d,", device->number);
        *gpu |= device->profile.gpu;
    }
    return g_string_free(numbers, FALSE);
}
