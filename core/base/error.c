/* Formats errors and log messages. Every error has the one domain "halotile", so callers look only
 * at its code. */
#include "base/error.h"

#include "base/secrets.h"

GQuark ht_error_domain(void)
{
    return g_quark_from_static_string("halotile");
}

G_GNUC_PRINTF(1, 0) static char *compose(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    return ht_without_secrets(text);
}

bool ht_fail(GError **error, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = compose(format, arguments);
    va_end(arguments);
    g_set_error_literal(error, ht_error_domain(), code, text);
    return false;
}

bool ht_fail_within(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *context = compose(format, arguments);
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
    g_autofree char *text = compose(format, arguments);
    va_end(arguments);
    log->emit(log->user, level, text);
}
