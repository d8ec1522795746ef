/* The values of the keys of [output] that label an image: lists of texts, and palettes. Whether or
 * not parsing fails, the caller frees what it has left in the list. */
#ifndef HT_PIPELINE_LABEL_KEYS_H
#define HT_PIPELINE_LABEL_KEYS_H

#include "base/options.h"
#include "text/ini.h"

/* Commas and line breaks separate the texts, except within quotes. */
bool ht_text_list_parse(const ht_key *key, ht_text_list *list, GError **error);
void ht_text_list_clear(ht_text_list *list);

/* Takes colours alone, or each after its value, as in "1: #2e7d32" and "1 46 125 50". */
bool ht_palette_list_parse(const ht_key *key, ht_palette_list *list, GError **error);

#endif
