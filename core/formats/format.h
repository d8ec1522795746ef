/* A format is a table of functions that read images from somewhere, write them there, or both. The
 * rest of the core knows a format only by this table, and finds one through formats.h. */
#ifndef HT_FORMATS_FORMAT_H
#define HT_FORMATS_FORMAT_H

#include <jansson.h>

#include "base/dataset.h"
#include "base/options.h"
#include "io/shared.h"

typedef struct ht_format ht_format;

/* A format's own metadata starts with this struct. A writer looks further only if `format` is its
 * own, and otherwise makes do with the rest of the ht_input. */
struct ht_metadata {
    const ht_format *format;
};

/* Where an input lies, or where an output goes. */
typedef struct ht_location {
    const ht_format *format;
    const char *path; /* a file; it is NULL for a buffer, or an output that is only planned */
    /* NULL, or whatever else the format takes, such as an ht_buffer. A location may have both: a
     * preview's panel is an object, and its path is that of the sheet. */
    const void *object;
} ht_location;

/* The object of a location whose files are to be joined into one image: see ht_join_location. */
typedef struct ht_file_set {
    const char *const *paths;
    int64_t count;
} ht_file_set;

/* An open input, which is a list of images. A format's own reader starts with this struct. */
typedef struct ht_reader {
    const ht_format *format;
    int64_t count; /* of images; at least 1 */
} ht_reader;

/* An output on its way. A format's own writer starts with this struct. */
typedef struct ht_writer {
    const ht_format *format;
} ht_writer;

/* What to write, and where. All that it points to outlives the writer. */
typedef struct ht_write_request {
    const char *path; /* as in ht_location */
    const void *object;
    /* The keys of [output]. The targets already reflect `type`, `rescale` and `nodata`. */
    const ht_output_options *options;
    const ht_target *targets; /* one for each image */
    int64_t target_count;
    const char *provenance; /* the pipeline's text, to be stored in the file */
    const char *tmp_dir;    /* NULL: temporary files go beside the output */
    bool overwrite, sync;
    const ht_log *log;
    /* NULL, or the MPI ranks that write the file together. All of them begin and finish it, and
     * between them they bring each sample once. The first rank alone commits it. */
    ht_comm *comm;
} ht_write_request;

/* The endings of a format's file names. Each list is NULL or ends in NULL, and its endings have a
 * dot and are matched in any letter case. */
typedef struct ht_endings {
    const char *const *usual; /* the first is the one that halotile chooses for an output */
    const char *const *rare;  /* an output may keep one of these from its input */
    /* These promise a vendor's variant of the format, which can be read and not written. */
    const char *const *vendor;
    const char *ome; /* NULL, or the one ending that asks for OME metadata, such as ".ome.tif" */
} ht_endings;

/* A function is NULL where the format cannot do that, or has nothing to do or say. Every error
 * names the file. */
struct ht_format {
    const char *name; /* for messages, such as "TIFF" */
    ht_endings endings;

    /* ---- Reading ---- */

    /* `main` is NULL, or the reader of a job's main input, of any format, whose planes those of
     * this input are to be paired with. */
    ht_reader *(*open)(const ht_location *location, const ht_source_options *options,
                       const ht_reader *main, GError **error);
    /* The input belongs to the reader. */
    const ht_input *(*image)(const ht_reader *reader, int64_t index);
    /* What `halotile info` shows: an object whose "images" has one object for each image. */
    json_t *(*report)(const ht_reader *reader);
    /* Adds to a cache key the numbers that tell this version of this file from any other. */
    void (*identify)(const ht_reader *reader, GArray *key);
    /* Fails if the file has been written to since it was opened. */
    bool (*unchanged)(const ht_reader *reader, GError **error);
    void (*close)(ht_reader *reader);
    /* A guess at the bytes of a file's pixels, which costs much less than opening it. */
    double (*guess_bytes)(const char *path);

    /* ---- What a path stands for, without opening it as a reader ---- */

    /* Whether the path is this format's whatever its ending, as a URL or a folder may be. */
    bool (*claims)(const char *path);
    /* If the path holds several inputs, as a plate holds wells, adds their paths in order, for the
     * array to free. Otherwise it adds nothing. */
    bool (*list)(const char *path, GPtrArray *inputs, GError **error);
    /* Adds the paths of the other files that are read along with this one, such as its side files
     * or the rest of a set, for the array to free. */
    void (*companions)(const char *path, GPtrArray *paths);
    /* A text that changes whenever the input does, for the caller to free, or NULL if the size and
     * time of the file will do. It is the same if the input has only been moved. */
    char *(*stamp)(const char *path);

    /* ---- Writing: create, begin, fill the sinks, finish, commit, and in any case free ---- */

    /* What the destination asks of the image, which the job needs before it builds the graph. */
    ht_demand (*demand)(const ht_location *location);
    /* Lays the output out, and touches no disk. Keys that do not suit a target are HT_REFUSED. */
    ht_writer *(*create)(const ht_write_request *request, GError **error);
    /* The sink of an image's pixels, or of its mask. It belongs to the writer, and is NULL for a
     * mask that the format has no place for. Images may be written in any order, or at once. */
    const ht_sink *(*sink)(const ht_writer *writer, int64_t image, bool mask);
    /* The bits in which it will store each sample of an image. Without this function, they are
     * those of the type. */
    int (*depth)(const ht_writer *writer, int64_t image);
    /* What `halotile plan` shows of the file, with "bytes" as the most disk that it takes. */
    json_t *(*explain)(const ht_writer *writer);
    bool (*begin)(ht_writer *writer, GError **error);
    bool (*finish)(ht_writer *writer, GError **error);
    /* Gives the finished file its name. Until then, `free` leaves nothing behind. */
    bool (*commit)(ht_writer *writer, GError **error);
    void (*free)(ht_writer *writer);
    /* The provenance that an output was written with, for the caller to free, or NULL if the file
     * is not of this format or has none. Sets *whole to whether none of the file is cut off. */
    char *(*provenance)(const char *path, bool *whole);
};

/* For a sink that is given a sample beyond its target's `bits`. It leaves the file unnamed. */
static inline bool ht_fail_as_too_wide(GError **error, int bits)
{
    return ht_fail(error, HT_FAILED,
                   "a sample does not fit %d bits: a filter has gone past the range that it "
                   "declares; set `type` in [output]",
                   bits);
}

static inline void ht_reader_close(ht_reader *reader)
{
    reader->format->close(reader);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_reader, ht_reader_close)

static inline void ht_writer_free(ht_writer *writer)
{
    writer->format->free(writer);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_writer, ht_writer_free)

#endif
