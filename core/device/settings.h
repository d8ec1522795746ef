/* The part of a profile that is chosen, not measured: the defaults of config/devices.ini, and what
 * `halotile tune` has stored for the user. */
#ifndef HT_DEVICE_SETTINGS_H
#define HT_DEVICE_SETTINGS_H

#include <jansson.h>

#include "base/error.h"
#include "base/profile.h"

/* Applies the defaults, and leaves alone any setting that they do not name. */
void ht_settings_default(ht_profile *profile);

/* Applies the user's stored settings. If the file is faulty, this fails and changes nothing. */
bool ht_settings_load(ht_profile *profile, GError **error);

/* Stores only what differs from `untuned`, so that better defaults still reach the user. */
bool ht_settings_store(const ht_profile *tuned, const ht_profile *untuned, GError **error);

/* The user's file, for the caller to free. */
char *ht_settings_path(void);

/* The settings as a JSON object, under the keys that the files use. */
json_t *ht_settings_report(const ht_profile *profile);

#endif
