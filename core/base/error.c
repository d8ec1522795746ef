/* Formats errors and log messages. Every error has the one domain "halotile", so callers look only
 * at its code. */
#include "base/error.h"

GQuark ht_error_domain(void)
{
    return g_quark_from_static_string("halotile");
}

bool ht_fail(GError **error, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(ht_error_domain(), code, format, arguments));
    va_end(arguments);
    return false;
}

bool ht_fail_within(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *context = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_prefix_error(error, "%s: ", context);
    return false;
}

void ht_say(const ht_log *log, ht_level level, const char *format, ...)
{
    if (!log->emit)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    log->emit(log->user, level, text);
}
