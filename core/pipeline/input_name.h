/* What the name of an input stands for. Most names are files, but a name may also be a folder that
 * is one image, a URL, or a part of a file, and other files may be read along with it. */
#ifndef HT_PIPELINE_INPUT_NAME_H
#define HT_PIPELINE_INPUT_NAME_H

#include "formats/format.h"

/* The format that claims the name whatever its ending, or NULL if none does. */
const ht_format *ht_input_claimant(const char *name);

/* Whether the name is a folder that no format claims, and so one to search for inputs. */
bool ht_input_is_plain_folder(const char *name);

/* The name without slashes at its end, for the caller to free. */
char *ht_input_trim(const char *name);

/* A plain path that stands for the input when outputs and second inputs are named after it. It
 * holds no credentials, and need not exist. The caller frees it.
 *
 *     https://me:pw@host/a%20b.tif?sig=1    /host/a b.tif
 *     NETCDF:"data/a.nc":rain               data/a_rain.tif
 *     /vsizip/data/a.zip/b.tif              data/a/b.tif */
char *ht_input_plain_path(const char *name);

/* Adds the input's name and version to a digest: its format's stamp, or else its size and time. The
 * folder is left out, since a tree may be moved or mounted elsewhere on another machine. */
void ht_input_digest(GChecksum *sum, const char *name);

/* Whether the file only describes a set of others, as x.companion.ome does. */
bool ht_input_is_metadata(const char *name);

/* Finds the companions of each input: the files that are read along with it, such as side files.
 * Returns an array with an array of paths for each input, for the caller to free. An input that is
 * itself part of another, as the members of a multi-file OME-TIFF are, gets NULL instead. No server
 * is asked, so a URL has no companions. */
GPtrArray *ht_input_companions(const char *const *names, guint count);

#endif
