/* How GDAL is to treat servers, where the user has not said. The modules `remote` and `gdal` both
 * include this, so that a URL behaves alike whichever of them reads it. */
#ifndef HT_MODULES_REMOTE_SETTINGS_H
#define HT_MODULES_REMOTE_SETTINGS_H

#include <cpl_conv.h>

/* The user's own settings come from the environment or from ~/.gdal/gdalrc, and win. */
static inline void ht_gdal_set_network_defaults(void)
{
    static const char *const defaults[][2] = {
        /* A server has stalled if it sends less than a byte a second for this many seconds. */
        {"GDAL_HTTP_LOW_SPEED_TIME", "20"}, {"GDAL_HTTP_LOW_SPEED_LIMIT", "1"},
        {"GDAL_HTTP_CONNECTTIMEOUT", "20"}, {"GDAL_HTTP_MAX_RETRY", "3"},
        {"GDAL_HTTP_RETRY_DELAY", "0.5"},
    };
    CPLLoadConfigOptionsFromPredefinedFiles();
    for (size_t i = 0; i < sizeof defaults / sizeof *defaults; i++)
        if (!CPLGetConfigOption(defaults[i][0], NULL))
            CPLSetConfigOption(defaults[i][0], defaults[i][1]);
}

#endif
