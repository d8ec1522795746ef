/* ImageJ's binary tag of labels, LUTs and selections: a header that lists kinds of entries and how
 * many, then the entries. A second tag has the size of each. Numbers and UTF-16 are in the file's
 * byte order. */
#ifndef HT_FORMATS_TIFF_META_IMAGEJ_ENTRIES_H
#define HT_FORMATS_TIFF_META_IMAGEJ_ENTRIES_H

#include "codec/codec.h"
#include "formats/tiff/meta/metadata.h"

enum {
    HT_IMAGEJ_MAGIC = 0x494a494a,      /* IJIJ */
    HT_IMAGEJ_INFO = 0x696e666f,       /* info */
    HT_IMAGEJ_LABELS = 0x6c61626c,     /* labl: one for each page */
    HT_IMAGEJ_RANGES = 0x72616e67,     /* rang: two doubles for each channel */
    HT_IMAGEJ_LUTS = 0x6c757473,       /* luts: one for each channel */
    HT_IMAGEJ_PROPERTIES = 0x70726f70, /* prop */
};

typedef void ht_tiff_imagej_visitor(void *user, uint32_t kind, const ht_bytes *entries,
                                    int64_t count);

/* Calls `visit` for each kind of entry, and stops at the first that is damaged. */
void ht_tiff_imagej_visit(const ht_tiff_metadata *source, ht_tiff_imagej_visitor *visit,
                          void *user);

/* Returns the colour at the top of each channel's LUT, as uint32_t 0xRRGGBB, for the caller to
 * free. */
GArray *ht_tiff_imagej_colours(const ht_tiff_metadata *source);

#endif
