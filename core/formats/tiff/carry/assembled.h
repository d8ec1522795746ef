/* Images that no one TIFF described: those that are joined from several files, and a microscope's
 * images in other formats. The writer follows the convention of its origin, so such an image needs
 * a stand-in for that, which states the axes and measures of the whole. */
#ifndef HT_FORMATS_TIFF_CARRY_ASSEMBLED_H
#define HT_FORMATS_TIFF_CARRY_ASSEMBLED_H

#include "formats/format.h"

/* `adapted` is what ht_tiff_adapt_targets made of the request's targets. Returns those, each with a
 * stand-in if it needs one. `memory` is as for that function. */
const ht_target *ht_tiff_adapt_assembled(const ht_write_request *request, const ht_target *adapted,
                                         GPtrArray *memory);

#endif
