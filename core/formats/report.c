/* Each part is built from the ht_input alone, and leaves out whatever is unknown. */
#include "formats/report.h"

json_t *ht_labels_report(const ht_input *input)
{
    json_t *labels = json_array();
    for (int band = 0; input->labels && band < input->image.bands; band++) {
        const ht_band_label *own = &input->labels[band];
        const uint8_t *rgb = own->colour;
        json_t *colour =
            own->has_colour ? json_sprintf("#%02x%02x%02x", rgb[0], rgb[1], rgb[2]) : NULL;
        json_array_append_new(labels, json_pack("{so* so* so*}", "name", json_string(own->name),
                                                "unit", json_string(own->unit), "colour", colour));
    }
    return labels;
}
