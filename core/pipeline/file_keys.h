/* The keys that say how a file is read or written: those of [source] and of any other section that
 * reads a file, and those of [output]. */
#ifndef HT_PIPELINE_FILE_KEYS_H
#define HT_PIPELINE_FILE_KEYS_H

#include "base/options.h"
#include "text/ini.h"

/* These refuse unknown keys, but leave `file` and `input` to the caller. Clear the options
 * afterwards, whether or not parsing fails. */
bool ht_source_keys_parse(const ht_section *section, ht_source_options *options, GError **error);
bool ht_output_keys_parse(const ht_section *section, ht_output_options *options, GError **error);
void ht_source_keys_clear(ht_source_options *options);
void ht_output_keys_clear(ht_output_options *options);

/* These add every parsed value to `sum`. So a key that spells out its default changes nothing. */
void ht_source_keys_digest(GChecksum *sum, const ht_source_options *options);
void ht_output_keys_digest(GChecksum *sum, const ht_output_options *options);

#endif
