/* Stores and finds the pipeline's text. */
#include "formats/tiff/provenance.h"

#include <string.h>

#define HEADING "; halotile made this file with the pipeline below.\n"

enum { PRIVATE_TAG = 65260 };

void ht_tiff_store_provenance(ht_write_directory *first, const char *text)
{
    g_autofree char *headed = g_strconcat(HEADING, text, NULL);
    ht_write_tag_text(first, TIFFTAG_TARGETPRINTER, headed);
}

bool ht_tiff_load_provenance(ht_tiff_file *file, const ht_tiff_directory *first, const char **text,
                             GError **error)
{
    ht_tiff_tag standard, private;
    if (!ht_tiff_directory_load(file, first, TIFFTAG_TARGETPRINTER, &standard, error) ||
        !ht_tiff_directory_load(file, first, PRIVATE_TAG, &private, error))
        return false;
    if (standard.data && g_str_has_prefix(standard.data, HEADING))
        *text = (const char *)standard.data + strlen(HEADING);
    else
        *text = ht_tiff_type_bytes(private.type) == 1 ? private.data : NULL;
    return true;
}
