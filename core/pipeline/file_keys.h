/* The keys that say how a file is read or written. */
#ifndef HT_PIPELINE_FILE_KEYS_H
#define HT_PIPELINE_FILE_KEYS_H

#include "base/options.h"
#include "text/ini.h"

/* Each refuses unknown keys, but leaves `file` and `input` to the caller. */
bool ht_source_keys_parse(const ht_section *section, ht_source_options *options, GError **error);
bool ht_output_keys_parse(const ht_section *section, ht_output_options *options, GError **error);

#endif
