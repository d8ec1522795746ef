/* The interface between halotile and its filters.
 *
 * A plugin is a shared object that includes this header, links nothing of halotile's and makes no
 * OpenCL call. It lists its filters with HT_PLUGIN. A filter's `build` function turns parameters
 * and the descriptions of its inputs into passes, each a piece of OpenCL C. The core does the
 * rest: tiles, halos, borders, types, invalid samples, devices and files.
 *
 * `build` is called several times for one image, and from any thread. It must keep no state and
 * give the same passes for the same arguments. All that it gets from the core belongs to the core
 * and lasts until it returns; all that it hands over is copied.
 *
 * Files are laid out before any pixel is read, from a call in which all statistics are 0. So
 * statistics may decide constants, tables and further passes, but never the result's description:
 * its size, bands, type and nodata, and whether it may be invalid.
 *
 * Structs grow only at their end, and zero is always the default: use designated initialisers.
 * Names that start with ht_ or HT_ are halotile's, in C and in kernels. Use only those given here.
 * Bands, inputs and pixels count from 0, here and in kernels.
 *
 * THE KERNEL DIALECT
 *
 * A source is OpenCL C 1.2: the body of a function that returns one output sample. A source with
 * several bodies starts each with a line `//! [pass NAME]`. Text above the first such line is
 * shared: macros, and functions whose first line starts with `static`. A first line of the form
 * `#line 1 "FILE"` names the source in build errors.
 *
 *   real, scalar         the type of work (float or double): LANES samples side by side, and one
 *   whole                LANES ints
 *   x, y, z, t, band     the position of the (first) output sample; `xs` is x for each lane
 *   width, height, depth the size of the output; BANDS is its band count, IN_BANDS the input's
 *   in(dx, dy)           the first input, in this band and plane
 *   in_from(n, dx, dy)   input n, a literal number
 *   in_any(n, dx, dy, dz, b)   input n in any plane of the halo and any band
 *   ht_in(n, dx, dy, dz, dt, b)    the same in any time point of the halo
 *   in_pixel(xs, ys)     HT_RESAMPLE: the input at absolute positions, `whole`s, by the border rule
 *   in_row(x, y)         HT_RESAMPLE: LANES neighbours that start at a position inside the input
 *   ht_voxel(xs, ys, zs, ts), ht_voxel_row(x, y, z, t)    those two in any plane, under `stack_map`
 *   in_table(xs, y)      a last input that is an ht_statistics.table, at absolute positions
 *   put(dx, dy, v)       stores one `real` of a block, in place of `return`; dx steps by LANES
 *   put_band(b, v)       stores one band of a pixel, under HT_ALL_BANDS
 *   ht_planes, ht_put_plane(k, v)    HT_RUNS_Z, HT_RUNS_T: the run's length, and a plane's store
 *   state[k], first      HT_FOLD: the accumulators, and whether this plane is the first
 *   scratch              `global uchar *`: this block's own memory, aligned to 64 bytes
 *   LANES, BLOCK_X, BLOCK_Y    the lanes, and the size of a block in pixels
 *   GROUP_X, GROUP_Y     HT_RAW: the size of the work-group
 *   MAY_BE_INVALID       1 if an input may hold invalid samples, which are NaN
 *   REAL_IS_INTEGER, REAL_BITS, REAL_LOWEST, REAL_HIGHEST    what `real` is
 *   HT_CPU, HT_GPU, HT_NVIDIA, HT_AMD, HT_INTEL, HT_APPLE, HT_POCL, HT_MESA    1 or 0
 *   HT_SERIAL            1 if cpu_block holds, so that work-items do not run side by side
 *   HT_EACH(k, count)    an unrolled `for`, with k from 0 up to a constant
 *
 * These mean the same for one lane and for many, as does `condition ? a : b` on `real`s:
 *
 *   splat(s)             a `real` with s in every lane
 *   lesser(a, b), greater(a, b)    minimum and maximum; they pass over an invalid operand
 *   is_valid(v), INVALID           a condition, and the invalid `real`
 *   any_lane(condition)            an int, for `if`
 *   nearest(v)           v rounded half to even
 *   to_whole(v), to_real(w)        conversions; the first truncates
 *   lookup(table, w)     a table's entries at w, clamped to the table, as a `real`
 *   lanes_at(table, i)   LANES entries from i on, as a `real`; wholes_at gives a `whole`
 *
 * A pass also runs on up to one block of meaningless samples past the right and bottom of a tile,
 * so it must be safe on any values. Tables are padded for that: one entry for each column or row
 * is enough. Floating-point contraction is off, so call `fma` where it is wanted.
 */
#ifndef HALOTILE_PLUGIN_H
#define HALOTILE_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It rises whenever this interface gains anything. halotile loads each version up to its own. */
#define HT_PLUGIN_ABI 2

#ifndef HT_TYPE_DEFINED
#define HT_TYPE_DEFINED
typedef enum ht_type {
    HT_UINT8 = 1,
    HT_INT8,
    HT_UINT16,
    HT_INT16,
    HT_UINT32,
    HT_INT32,
    HT_UINT64,
    HT_INT64,
    HT_FLOAT16,
    HT_FLOAT32,
    HT_FLOAT64
} ht_type;
#endif

/* ---- Images ---- */

typedef enum ht_colour {
    HT_GRAY, /* also any set of bands that is no colour model */
    HT_RGB,
    HT_PALETTE, /* indices */
    HT_CMYK,
    /* Floats are in Lab's own units. In integers, L runs from 0 to white, and a and b from -128
     * to 128 over the type's range: neutral is 128 in uint8, and 0 in a signed type. */
    HT_LAB
} ht_colour;

/* What the samples of one band measure. */
typedef struct ht_units {
    double scale, offset; /* the physical value is sample * scale + offset */
    double metres;        /* the length of one physical unit, or 0 unless it is known to be one */
    bool integers_only;   /* the file's readers, such as ImageJ, would not apply these to floats */
    /* In place of scale and offset there may be a curve: the physical value of each sample. */
    int curve_count;
    const float *curve;
} ht_units;

/* The coordinate system of a georeferenced image. */
typedef struct ht_system {
    bool has_unit;  /* the file names its unit, so that `unit_metres` is no guess */
    bool projected; /* it is a map projection */
    bool utm;       /* it is known to be a zone of UTM */
    /* NULL, or GeoTIFF's GeoKeyDirectory, GeoDoubleParams and GeoAsciiParams, as libgeotiff reads
     * them. */
    const uint16_t *keys;
    const double *numbers;
    const char *text;
    int64_t key_words, number_count;
} ht_system;

/* Describes an image, and stands for it as the input of a pass. Only the core makes these. */
typedef struct ht_image {
    int64_t width, height, depth, frames; /* along x, y, z and t */
    int bands;
    ht_type holds;        /* a type that holds every valid sample exactly */
    bool may_be_invalid;  /* samples may be nodata, NaN or masked */
    bool scaled;          /* samples are packed: see `units`, and HT_ANY_SCALE */
    bool foreign_profile; /* the file has a colour profile other than sRGB */

    /* The corner of pixel (x, y) lies at X = ground[0] + x ground[1] + y ground[2] and
     * Y = ground[3] + x ground[4] + y ground[5]. A unit is `unit_metres` long. If X and Y are
     * longitude and latitude, that is on the equator, and it is `unit_degrees`; else that is 0. */
    bool georeferenced;
    double ground[6], unit_metres, unit_degrees;

    /* A filter may change the rest on the result of one of its own passes. */
    ht_type type; /* nominal: what an output stores unless told otherwise */
    double white; /* full scale */
    ht_colour colour;
    int alpha;          /* the band that is alpha, or -1 */
    bool premultiplied; /* colours are multiplied by alpha */
    bool categorical;   /* a mean of samples means nothing: pyramids take the nearest */
    bool has_nodata;    /* an output of the nominal type stores invalid samples as `nodata` */
    double nodata;

    /* The rest is new in version 2. A filter may change the first four on its own results. */
    bool classes; /* samples name classes, so that a filter which mixes them is refused */
    bool angles;  /* samples are directions, which must not be mixed either */
    bool widened; /* values may not fit `type`, so an output stores floats unless told otherwise */
    int bits;     /* 0, or the depth of the file, such as 12, while samples are known to fit it */

    /* With `classes`: labels start again in each plane, so one number names several objects. A
     * filter that makes labels sets this too. */
    bool labels_by_plane;

    bool control_points; /* control points or RPCs alone locate it, so pixels have no one size */
    bool loose_page;     /* it is one of several alike pages, which may be the planes of a stack */
    bool stays_packed;   /* `unscale = no`: the user's numbers are stored samples too */
    const ht_units *units; /* one for each band */
    double aspect;         /* a pixel's height over its width, or 0 if the file does not say */
    double voxel[3];       /* a microscope's steps along x, y and z in metres, or 0 if unknown */
    double ground_turn;    /* X comes round to the same place after this many units, or 0 */
    ht_system system;

    /* A filter that converts colours may set `linear`, and clear `profile` and `foreign_profile`.
     * An output carries the profile only while it is here, and `linear` is not set. */
    bool linear;         /* a step has made the samples linear light, with the primaries of sRGB */
    const void *profile; /* NULL, or the file's ICC profile */
    int64_t profile_bytes;

    /* From one time point to the next, or 0 if unknown. A filter may correct this and `voxel` on
     * the result of a pass that has a `stack_map`. */
    double frame_seconds;
} ht_image;

/* ---- Parameters ---- */

typedef enum ht_param_kind {
    HT_NUMBER,
    HT_INTEGER,
    HT_FLAG,   /* yes or no */
    HT_CHOICE, /* one of `choices` */
    HT_LIST,   /* numbers; several lines make a matrix */
    HT_TEXT,
    HT_STEP, /* the name of a step, for its description alone */
    HT_FILE  /* a small TIFF, read for the filter as numbers; in version 1 it has one band */
} ht_param_kind;

/* What a number measures, from version 2. The user may then give it a unit, as in `0.2um`, and the
 * core converts it by the pixel size of the step's first input. An integer is rounded to the
 * nearest, and `min` and `max` apply to what comes out. */
typedef enum ht_quantity {
    HT_NO_QUANTITY,
    HT_LENGTH, /* in the plane: `number` counts columns, and `number_y` rows */
    HT_LENGTH_X,
    HT_LENGTH_Y,
    HT_LENGTH_Z,
    HT_DURATION, /* in time points */
    /* An area or a volume, in pixels. It is not rounded, and `dimensions` says which it is. */
    HT_SIZE,
    /* A length or a list of them that has nothing to do with pixels, such as a wavelength. With a
     * unit it is in metres, and without one it is as typed. */
    HT_METRES
} ht_quantity;

typedef struct ht_param {
    const char *name;
    ht_param_kind kind;
    const char *preset;  /* the default, as a user would type it */
    bool optional;       /* with no preset, it may still be left out */
    bool pairs;          /* HT_LIST: it holds points, so "0,0 9,5" has no decimal comma */
    double min, max;     /* inclusive; both 0: any finite number; both infinite: a list takes inf */
    const char *choices; /* as "square, disk" */
    const char *help;    /* one line, with the unit */
    /* An HT_LENGTH called NAME that may be 0 is that by default if NAME_z or NAME_t is given. */
    int64_t quantity; /* an ht_quantity */
} ht_param;

/* A parameter's value in one step. */
typedef struct ht_arg {
    bool given;            /* the user set it; if not, the rest is the preset, or zero */
    double number;         /* also 0 or 1 for a flag, and the index of a choice */
    const char *text;      /* as typed; a choice as declared */
    const double *numbers; /* HT_LIST and HT_FILE: `count` numbers, row after row */
    int64_t count, columns, rows, planes;
    const ht_image *image; /* HT_STEP */

    /* The rest is new in version 2. */
    double voxel[3];    /* HT_FILE: as in ht_image */
    int64_t bands;      /* HT_FILE: the numbers of one band follow those of the one before */
    double number_y;    /* HT_LENGTH */
    double unit;        /* 0, or the length of the unit as typed, in metres */
    int64_t dimensions; /* 0 if it has no unit, 2 for an area, 3 for a volume, and else 1 */
} ht_arg;

/* ---- Passes ---- */

typedef enum ht_pass_kind {
    HT_WINDOW,   /* reads within `halo`; with none it is a point pass, fused into a neighbour */
    HT_RESAMPLE, /* reads its one input within `halo` of where `map` leads */
    HT_FOLD_Z,   /* runs on one plane after another, updating `state` */
    HT_FOLD_T,
    HT_RAW /* as a window, but the body is a __kernel's, and a whole work-group makes each block:
              it may declare local memory and use barriers and get_local_id */
} ht_pass_kind;

/* An axis that wraps has no edge, so there a window pass sees the image repeat, whatever rule it
 * names. Axes wrap under `border = wrap`, and by default x does if the grid goes round the globe.
 */
typedef enum ht_border {
    HT_BORDER_STEP, /* what the pipeline chose for this step: one of the next four, or wrap */
    HT_BORDER_REFLECT,
    HT_BORDER_MIRROR,
    HT_BORDER_NEAREST,
    HT_BORDER_CONSTANT,    /* zero */
    HT_BORDER_EXTRAPOLATE, /* linear, through the edge sample; not for HT_RESAMPLE */
    HT_BORDER_INVALID,
    HT_BORDER_WRAP /* the image repeats */
} ht_border;

/* What the core does for a pass whose inputs hold invalid samples. Whatever a filter does, it must
 * give the same bits with and without MAY_BE_INVALID where it reads no invalid sample: tiles that
 * have none take the faster build. */
typedef enum ht_policy {
    /* An invalid neighbour reads as the centre, and the result is invalid if a centre that it read
     * is. A block shrinks to one `real` for this. A resample pass sees NaN. */
    HT_CENTRE,
    /* The pass is a weighted sum within each band. The core renormalises it over the valid
     * samples, and weights colours by alpha. The kernel sees no NaN, and other bands. */
    HT_AVERAGE,
    /* The same for a sum whose weights cancel: invalid samples count as the centre. */
    HT_DIFFERENCE,
    /* The kernel sees NaN and leaves it out, as `lesser` does. Invalid samples of the first input
     * stay invalid. */
    HT_SKIP,
    /* The kernel sees NaN, and what it returns stands. */
    HT_OWN
} ht_policy;

enum {
    /* The body is right for any LANES. Without this it is scalar, and may branch on samples. */
    HT_LANES = 1 << 0,
    /* Each result is one of the samples read, so `real` may be the input's own integer type. */
    HT_SELECTS = 1 << 1,
    /* The body makes all bands of a pixel, with put_band. */
    HT_ALL_BANDS = 1 << 2,
    /* The result is half-way, like one axis of a separable filter, and only later passes of the
     * same policy read it. The policy spans them all, and so does the border: beyond the image's
     * edge this pass is computed, not extended. */
    HT_PARTIAL = 1 << 3,
    /* Blocks start at multiples of their size in the image, whatever the tile: for running sums. */
    HT_ALIGNED = 1 << 4,
    /* Alpha passes through unchanged, and the kernel sees colours that are not premultiplied. */
    HT_KEEP_ALPHA = 1 << 5,
    /* The result is another quantity than the input: nodata, scale and band names do not carry. */
    HT_NEW_MEANING = 1 << 6,
    /* The result may be invalid where no input is. */
    HT_MAKES_INVALID = 1 << 7,
    /* The result may leave the range of the nominal type, or need fractions. An output then stores
     * floats, unless the step turns one colour picture into another. */
    HT_WIDENS = 1 << 8,
    /* The result is the same quantity on another scale, as after a gain or a tone curve: nodata and
     * band names carry, but the unit, the packing and the palette of a class map do not. */
    HT_NEW_UNITS = 1 << 9,
    /* For the last pass of an HT_AVERAGE resampling with negative weights. Beside invalid or
     * transparent samples, the core keeps the result within the range of the others. */
    HT_OVERSHOOTS = 1 << 10,
    /* The result may be infinite where no input is, so that later passes may make NaN of it. */
    HT_MAKES_INFINITE = 1 << 11,
    /* With HT_NEW_MEANING: the result is still in the unit of the first input, as heights in feet
     * are once the sea is masked out. */
    HT_SAME_UNIT = 1 << 12,
    /* The body of this window makes a run of planes along z or t at once, as a running sum would.
     * It starts at `z` or `t`, and `scratch` is for each plane of the run and its halo. Where a run
     * starts depends on the tile, and the result must not. The policy cannot be HT_CENTRE. */
    HT_RUNS_Z = 1 << 13,
    HT_RUNS_T = 1 << 14
};

typedef struct ht_size {
    int x, y;
} ht_size;

typedef struct ht_named {
    const char *name;
    double value;
} ht_named;

/* `global const TYPE *name` in the kernel, where HT_FLOAT64 becomes the precision of work. */
typedef struct ht_table {
    const char *name;
    ht_type type;
    int64_t count;
    const void *data;
} ht_table;

#define HT_MAX_INPUTS 64
#define HT_MAX_NAMED 16
#define HT_MAX_TABLES 8

typedef struct ht_pass {
    const char *name;   /* which body of the source, if it has several */
    const char *source; /* default: the filter's */
    ht_pass_kind kind;
    ht_policy policy;
    unsigned flags;
    /* Default: the step's inputs. One band or one plane is repeated to fit the others. */
    const ht_image *inputs[HT_MAX_INPUTS];

    struct {
        int x, y, z;
    } halo;
    ht_border border;
    /* Outputs made at once, as `real`s across and rows down: where lanes are vectors, and where
     * each work-item has one lane. For HT_RAW, the pixels that one work-group makes. */
    ht_size cpu_block, gpu_block;
    ht_size group;   /* HT_RAW: the work-group wanted; a device may allow less */
    int64_t scratch; /* bytes for each output pixel; default: the filter's */

    ht_named defines[HT_MAX_NAMED];   /* integer macros: a new value means a new build */
    ht_named constants[HT_MAX_NAMED]; /* floating-point variables: no new build */
    ht_table tables[HT_MAX_TABLES];

    /* The result is described like the first input, but for these. */
    int bands;
    /* For each band, the one that it carries, counted on through all the inputs, or -1. */
    const int *band_origins;
    ht_type type;  /* a new nominal type, with its own white */
    ht_type holds; /* a promise that every valid result is a value of this type */

    /* Folds: accumulators for each band, zero at first. State k of band b is band k * bands + b of
     * the result. The kernel sees NaN, whatever the policy. */
    int states;

    /* HT_RESAMPLE: the result's size, and where its point (x, y) lies in the input:
     * at map[0] + x map[1] + y map[2], map[3] + x map[4] + y map[5]. Pixel 0 spans 0 to 1.
     * Georeferencing and pixel spacing follow the map. */
    int64_t width, height;
    double map[6];

    /* The rest is new in version 2. */
    int halo_t; /* as `halo`, along t */

    /* HT_RESAMPLE across planes: with a `depth` and `frames`, this takes the place of `map`. Row i
     * gives the input's x, y, z or t as row[0] + x row[1] + y row[2] + z row[3] + t row[4]. */
    int64_t depth, frames;
    double stack_map[4][5];

    /* NULL, or a promise that the pass is nothing but the sum of its one input's samples in the
     * halo, times these. They run along x, then y, then z, through the whole window. The planner
     * may then use Fourier transforms in place of the body. Band b takes set b % `weight_sets`,
     * where 0 counts as 1. The pass must leave one of its tables unused. */
    const double *weights;
    int64_t weight_sets;
} ht_pass;

/* ---- Whole-image statistics ---- */

struct ht_statistics;

typedef struct ht_reduce {
    const ht_image *input;
    /* One bin for each value if the input holds integers of up to 16 bits; else 65,536 bins from
     * the minimum to the maximum, which takes a second sweep. */
    bool histogram;
    bool per_plane; /* summaries for each plane, not for the whole stack */
    int bins;       /* a promise that samples are integers below this, for a smaller histogram */
    ht_size cell;   /* a summary for each cell of this size, not one for the whole plane */

    /* From version 2. With `digest`, the core need not hold all histograms at once. It gathers
     * them in parts, and calls this for each summary: number `at` of `part`, which also has the
     * cells around it, and number `index` of the whole. It may fill in `entries` floats, which
     * start as 0. It is not called while the core only checks a pipeline. */
    int entries;
    void (*digest)(void *user, const struct ht_statistics *part, int64_t at, int64_t index,
                   float *entries);
    void *user;
} ht_reduce;

/* The valid samples of one band, less the colours of fully transparent pixels. It is the same to
 * the bit for every tiling. */
typedef struct ht_summary {
    int64_t count;
    double min, max, mean, deviation; /* 0 if there are none */
    int bins;
    double low, step; /* bin i counts samples from low + i step up to the next bin */
    const uint64_t *histogram;
} ht_summary;

typedef struct ht_statistics {
    int64_t planes, rows, columns; /* plane t * depth + z; the rows and columns of cells */
    int bands;
    const ht_summary *const *summaries; /* [plane][row][column][band] */

    /* From version 2. After a digest, histograms are gone, and so are the summaries of cells. Its
     * entries are in the order above; or, if they are too many for memory, in `table`, with those
     * of a row of cells side by side. A window pass with no halo may take that as its last input,
     * and read the entries of a pixel's cell and of the cells around it. */
    const float *entries;
    const ht_image *table;
} ht_statistics;

/* ---- Whole-image filters, from version 2 ----
 *
 * Some results have no bounded halo, as when objects are numbered. Such a filter works in three
 * moves, all inside `build`. It *surveys* each block of a grid with a C function, which leaves a
 * small note of the block's rim. It *solves* the notes in plain C. Then it adds a pass that
 * *paints* each block from the solution, and kernels may go on from that image. The grid depends on
 * the memory, the threads and the tile size, and the result must not. */

typedef struct ht_grid_request {
    const ht_image *image;   /* default: the step's first input */
    bool per_plane;          /* each plane is a volume of its own */
    int64_t bytes_per_pixel; /* the most that a pass on it takes: inputs, scratch and result */
    int64_t pixels, width;   /* of a block, if the filter has a wish; the default is 1024 x 1024 */
    int spans[2]; /* nonzero if each block must span the whole width, or the whole height */
} ht_grid_request;

/* A volume is the planes along z of one band and one time point, and has nothing to do with any
 * other. Blocks count along x, then y, then z, then through the volumes: z for single planes, then
 * t, then bands. Those at the far edges are cut short. A side may be as short as 1. */
typedef struct ht_grid {
    const ht_image *image;
    /* The core only checks the pipeline. No function is run and there are no notes, so the filter
     * skips its solving. It still asks for each survey of all blocks, so that plans show them. */
    bool checking;
    int64_t size[3];  /* of a volume along x, y and z, in pixels */
    int64_t block[3]; /* of a full block */
    int64_t count[3]; /* of blocks in a volume */
    int64_t volumes, blocks_in_volume, blocks;
} ht_grid;

/* How a C function gets an input. A sample beyond the volume's edge counts as an invalid one. */
typedef enum ht_reading {
    HT_AS_MASK = 1, /* uint8_t: 1 if nonzero, 0 if zero, or HT_MASK_INVALID */
    HT_AS_LABELS,   /* uint32_t, and 0 if invalid; a negative or fractional sample fails the job */
    HT_AS_FLOAT,    /* float, and NaN if invalid */
    HT_AS_DOUBLE    /* double, for an image whose `holds` a float cannot hold */
} ht_reading;

#define HT_MASK_INVALID 2
#define HT_MAX_HOST_INPUTS 16

/* One block, as a C function gets it. Blocks run on several threads at once, in any order. */
typedef struct ht_block ht_block;
struct ht_block {
    const ht_grid *grid;
    void *user;
    int64_t index, volume;
    int64_t x, y, z; /* of its first pixel, in its volume */
    int64_t width, height, depth;

    /* Each input's sample at that pixel, with the halo around it. `row` and `plane` are the steps
     * along y and z, in samples. The function may overwrite them, and read 64 samples past the end.
     */
    void *in[HT_MAX_HOST_INPUTS];
    int64_t row, plane;
    void *scratch; /* aligned to 64 bytes, and not cleared */
    void *out;     /* a painting pass fills this, with the next two steps */
    int64_t out_row, out_plane;

    /* A survey of all blocks may call this once, for zeroed memory that is aligned to 16 bytes. It
     * returns NULL if the job has failed, and the function then returns false. */
    void *(*note)(ht_block *block, int64_t bytes);
    /* Stops the job with a message. Returns false. */
    bool (*fail)(ht_block *block, const char *format, ...);
};

/* C in place of a kernel: a survey, or a painting pass. */
typedef struct ht_host_pass {
    const char *name; /* for plans, if the filter has several */
    const ht_grid *grid;
    struct {
        const ht_image *image; /* one band or one plane is repeated to fit the grid */
        int64_t as;            /* an ht_reading */
    } inputs[HT_MAX_HOST_INPUTS];
    struct {
        int x, y, z;
    } halo;
    int64_t scratch; /* bytes for each pixel of a full block with its halo */
    bool (*run)(ht_block *block);
    void
        *user; /* for a painting pass, it and all that it leads to must come from `keep` or notes */

    /* A survey may visit only these blocks, each once. It then makes no new notes. */
    const int64_t *blocks;
    int64_t block_count;
    bool last_use; /* no later pass reads a survey's inputs, so they may not need to be stored */

    /* A painting pass may run many times on a block, and must change nothing but `out`. Its result
     * is described like the grid's image, with `flags` and `type` as in ht_pass. */
    ht_type stores; /* the type of `out` */
    ht_type type;
    unsigned flags;
    /* Where an input may be invalid, so may the result: floats as NaN, and integers as a marker. */
    bool has_marker;
    double marker;
} ht_host_pass;

/* The notes of a survey. They last until the image is done, and the filter may write to them. */
typedef struct ht_notes ht_notes;
struct ht_notes {
    /* A block's note, or NULL if it made none. `bytes` may be NULL. Notes that do not fit the
     * memory are kept on disk, and this call is how the core knows which are in use: ask anew for
     * each visit to a block. An address stays good all the same. It is safe on any thread. */
    void *(*of)(const ht_notes *notes, int64_t block, int64_t *bytes);
};

/* ---- Filters ---- */

/* What a filter may declare of a step. By default its inputs are upright and in physical values, as
 * a viewer and a GIS show them, and a result of the same quantity is packed again as its file was.
 * The first two spare that work, and keep every bit of the stored samples. */
enum {
    /* The step has no direction: to turn or mirror its input is to turn or mirror its result. */
    HT_ANY_ORIENTATION = 1 << 0,
    /* The step gives the same on packed samples: the result is packed alike, as by a mean or a
     * median, or does not depend on the scale and offset, as with a stretch. */
    HT_ANY_SCALE = 1 << 1,
    /* The step mixes samples, so a class map is refused. Any pass of HT_AVERAGE or HT_DIFFERENCE
     * implies this. */
    HT_MIXES_VALUES = 1 << 2
};

/* Transforms a plane of HT_FLOAT32 or HT_FLOAT64 in place, with no scaling. Each row has room for
 * width / 2 + 1 complex numbers, and starts with its real samples. Sides with no prime factor above
 * 5 are fastest. It is safe on any thread, and returns false if memory runs out. */
typedef bool ht_fourier(void *plane, ht_type type, int64_t width, int64_t height, bool inverse);

/* One use of a filter in a pipeline. After a refusal, `pass` and `gather` return NULL. */
typedef struct ht_step ht_step;
struct ht_step {
    int input_count;
    const ht_image *const *inputs; /* they agree in size and georeferencing */
    const char *const *input_names;
    ht_border border;

    const ht_arg *(*arg)(ht_step *step, const char *name);
    /* Adds a pass and returns its result. */
    ht_image *(*pass)(ht_step *step, const ht_pass *pass);
    /* While the core only checks a pipeline, before it reads any pixel, every count is 0. */
    const ht_statistics *(*gather)(ht_step *step, const ht_reduce *reduce);
    /* Zeroed memory that the core frees. If it is past the job's ceiling: a refusal and NULL. */
    void *(*allocate)(ht_step *step, int64_t count, size_t size);
    /* Stops the job with a message, at the line of `param` if that is not NULL. Returns NULL. */
    ht_image *(*refuse)(ht_step *step, const char *param, const char *format, ...);
    void (*warn)(ht_step *step, const char *format, ...);
    /* From version 2. Call it before any pass is added. It may change `inputs`. */
    void (*declare)(ht_step *step, unsigned traits);
    /* For x and y of the upright input: the pixels after which it repeats, or 0 if it does not. */
    int64_t periods[2];

    /* For whole-image filters. Each returns NULL if the job has failed, and so should `build`. */
    const ht_grid *(*grid)(ht_step *step, const ht_grid_request *request);
    const ht_notes *(*survey)(ht_step *step, const ht_host_pass *pass);
    ht_image *(*paint)(ht_step *step, const ht_host_pass *pass);
    /* Zeroed memory that lasts until the image is done. Past the budget for notes, it is on disk.
     */
    void *(*keep)(ht_step *step, int64_t count, size_t size);

    /* Appends rows to each table that has `by = step` and this step as its input. `columns` names
     * them, as "t, dx, dy", and is the same in every call. `values` holds `count` rows, one after
     * another, with NaN for an empty cell. Call it from `build` as often as you like, and at least
     * once even while the core only checks: `count` may be 0. Returns false if the job has failed.
     */
    bool (*rows)(ht_step *step, const char *columns, const double *values, int64_t count);

    /* Records values that the step has chosen, such as a threshold, for the log and the report.
     * Give them in the units in which the user would set them. */
    void (*chose)(ht_step *step, const char *name, const double *values, int64_t count);

    /* The first input's step along x, y or z in metres, or along t in seconds, for an `axis` from 0
     * to 3. If that is unknown, this refuses `param`, which may be NULL, and returns 0. */
    double (*spacing)(ht_step *step, int axis, const char *param);

    /* Fourier transforms on the host, or NULL after a refusal. The function lasts for good. */
    ht_fourier *(*fourier)(ht_step *step);
};

/* A macro for some devices. Of those with one name, the last that matches holds. */
typedef struct ht_define {
    const char *vendor; /* nvidia, amd, intel, apple, pocl or mesa; NULL: any */
    const char *kind;   /* gpu or cpu; NULL: either */
    const char *name, *value;
} ht_define;

typedef struct ht_filter {
    const char *name;
    const char *summary;        /* one line */
    const char *help;           /* more, if there is more to say */
    const char *inputs;         /* their roles, as "image, flat, dark"; default "image" */
    int min_inputs, max_inputs; /* default 1, and min_inputs */
    const ht_param *params;     /* ends with an entry that has no name */
    const char *source;
    int64_t scratch;          /* bytes for each pixel, for each pass that uses `scratch` */
    const ht_define *defines; /* ends with an entry that has no name */
    /* Returns the result: that of a pass, or an input. Returns NULL after a refusal. */
    const ht_image *(*build)(ht_step *step);
} ht_filter;

/* What a plugin exports. The sizes let later versions read the structs of this one. */
typedef struct ht_plugin {
    uint32_t abi;
    uint32_t plugin_size, filter_size, param_size, define_size, pass_size, reduce_size;
    const ht_filter *const *filters; /* ends with NULL */
    uint32_t grid_request_size, host_pass_size;
} ht_plugin;

/* Once in a plugin, at file scope: HT_PLUGIN(&one_filter, &another); */
#define HT_PLUGIN(...)                                                                             \
    static const ht_filter *const ht_plugin_filters[] = {__VA_ARGS__, NULL};                       \
    const ht_plugin ht_plugin_entry = {                                                            \
        HT_PLUGIN_ABI,           sizeof(ht_plugin),   sizeof(ht_filter), sizeof(ht_param),         \
        sizeof(ht_define),       sizeof(ht_pass),     sizeof(ht_reduce), ht_plugin_filters,        \
        sizeof(ht_grid_request), sizeof(ht_host_pass)}

extern __attribute__((visibility("default"))) const ht_plugin ht_plugin_entry;

#ifdef __cplusplus
}
#endif
#endif
