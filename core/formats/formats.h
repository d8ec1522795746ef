/* The list of formats, and which of them a file's name or contents call for. */
#ifndef HT_FORMATS_FORMATS_H
#define HT_FORMATS_FORMATS_H

#include "formats/format.h"

/* The format that reads this file. If none can, the one that explains best why not. */
const ht_format *ht_format_to_read(const char *path);

/* The format that an output's name promises. It refuses the ending of a format that halotile does
 * not write. An ending that names no format, as in `out.part`, means the default format, and so
 * does a NULL path. */
const ht_format *ht_format_to_write(const char *path, GError **error);

/* Opens an input. All readers are opened through this call, which adds a TIFF's side files, and
 * puts the input on another grid if the keys ask for that. So the reader's format may not be the
 * location's. The rest is as for ht_format.open. */
ht_reader *ht_formats_open(const ht_location *location, const ht_source_options *options,
                           const ht_reader *main, GError **error);

/* As ht_format.companions, for a file of any format, and with its side files. It is cheap for a
 * TIFF. */
void ht_formats_companions(const char *path, GPtrArray *paths);

/* Commits the writer that `request` made, and warns of older side files that would now pass for the
 * output's. */
bool ht_formats_commit(ht_writer *writer, const ht_write_request *request, GError **error);

/* The location of files that `join` makes one image of. The reader keeps its own copy of the set.
 */
ht_location ht_join_location(const ht_file_set *files);

/* ---- The names of files. The caller frees each string. ---- */

/* Whether a file of this name is taken as an input when a folder is searched. */
bool ht_formats_is_input_name(const char *path);

/* The formats that ht_formats_is_input_name looks for, in words for a message. */
char *ht_formats_input_names(void);

/* Whether this name has a usual ending of the default format, and so cannot mean a folder. */
bool ht_formats_is_file_name(const char *path);

/* The name that a batch gives to the output of `input`. It keeps an ending that halotile can write:
 * a.svs gives a.svs, a.ndpi and a.jp2 give a.tif, and a.dat gives a.dat.tif. */
char *ht_formats_output_name(const char *input);

/* The path of the output called `name` that goes with a main output, in the same format. For the
 * name "mask", a.png gives a.mask.png, a.ome.tiff gives a.mask.ome.tif, and a.part a.mask.tif. */
char *ht_formats_named_output(const char *main_output, const char *name);

/* ---- Earlier outputs ---- */

/* As ht_format.provenance, for a file of any format. */
char *ht_formats_provenance(const char *path, bool *whole);

#endif
