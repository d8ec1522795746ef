/* Fills in the table from the reader and the writer, and lists the endings of TIFF files. */
#include "formats/tiff/table.h"

#include "formats/tiff/container/provenance.h"
#include "formats/tiff/read/reader.h"
#include "formats/tiff/set/locate.h"
#include "formats/tiff/write/writer.h"

static const char *const usual_endings[] = {".tif", ".tiff", NULL};
static const char *const rare_endings[] = {".btf",  ".tf2",   ".tf8",     ".svs",
                                           ".gtif", ".gtiff", ".geotiff", NULL};
static const char *const vendor_endings[] = {".ndpi", ".scn",  ".bif", ".qptiff",
                                             ".lsm",  ".ptif", ".stk", NULL};

const ht_format ht_tiff_format = {
    .name = "TIFF",
    .endings = {usual_endings, rare_endings, vendor_endings, .ome = ".ome.tif"},

    .open = ht_tiff_open,
    .image = ht_tiff_image,
    .report = ht_tiff_report,
    .identify = ht_tiff_identify,
    .unchanged = ht_tiff_unchanged,
    .close = ht_tiff_close,
    .guess_bytes = ht_tiff_guess_bytes,

    .claims = ht_tiff_claims,
    .companions = ht_tiff_companions,
    .stamp = ht_tiff_file_stamp,

    .create = ht_tiff_create,
    .sink = ht_tiff_sink,
    .depth = ht_tiff_depth,
    .explain = ht_tiff_explain,
    .begin = ht_tiff_begin,
    .finish = ht_tiff_finish,
    .commit = ht_tiff_commit,
    .free = ht_tiff_free,
    .provenance = ht_tiff_read_provenance,
};
