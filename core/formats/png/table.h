/* PNG, which halotile writes and does not read. writer.c fills in the table. */
#ifndef HT_FORMATS_PNG_TABLE_H
#define HT_FORMATS_PNG_TABLE_H

#include "formats/format.h"

extern const ht_format ht_png_format;

#endif
