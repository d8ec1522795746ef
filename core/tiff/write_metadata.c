#include "tiff/write_metadata.h"

void ht_write_metadata(ht_write_directory *directory, const ht_write_layout *layout,
                       const ht_write_layer *layer, int64_t page)
{
    const char *provenance = layout->request->provenance;
    if (layer == layout->images->pixels && page == 0 && provenance && *provenance)
        ht_write_tag_text(directory, HT_TAG_PROVENANCE, provenance);
}
