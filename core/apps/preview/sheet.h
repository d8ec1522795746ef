/* Lays out panels and their labels. */
#ifndef HT_APPS_PREVIEW_SHEET_H
#define HT_APPS_PREVIEW_SHEET_H

#include "apps/preview/panel.h"

/* Writes a PNG of the panels, whose ranges are chosen and whose first is the main input. Those with
 * a setting get a row for each name. `notes` are lines for the top. Errors name no file. */
bool ht_sheet_write(const GPtrArray *panels, const GPtrArray *notes, int fd, GError **error);

#endif
