/* A graph is a pipeline applied to one image: each node is an image, and is either a leaf that is
 * read from somewhere, or the result of a pass over earlier nodes. A graph knows no device and no
 * tile, and holds no open file, so it can serve any later image that is described alike. */
#ifndef HT_GRAPH_GRAPH_H
#define HT_GRAPH_GRAPH_H

#include "base/lineage.h"
#include "base/map.h"
#include "base/options.h"
#include "base/raster.h"
#include "base/type.h"
#include "graph/body.h"

enum { HT_FROM_SPILL = -1 };

/* Describes the stored samples of a leaf. The executor finds the ht_source that holds them. */
typedef struct ht_feed {
    int step;  /* the step whose input they are, or HT_FROM_SPILL, as for a painted image too */
    bool mask; /* they are that input's mask, and not its pixels */
    ht_region whole;
    ht_type type;
    ht_blocking blocking;

    /* An invalid sample is NaN, or equals `nodata`. */
    bool has_nodata;
    double nodata;
    bool valid;    /* no sample is NaN */
    bool resident; /* it is a spill that stays in the memory of the one device */

    /* For an ht_statistics.table: the entries of one summary, and the pixels that it stands for. */
    int entries;
    ht_size cell;
} ht_feed;

/* Whether it can hold invalid samples. */
static inline bool ht_feed_is_suspect(const ht_feed *feed)
{
    return feed->has_nodata || !feed->valid;
}

typedef struct ht_node {
    ht_image image; /* It comes first, because a filter holds a node by its image. */
    int index;      /* in its graph; a node comes after its inputs */
    const char *step;

    ht_lineage lineage;
    double print_metres[2]; /* a pixel's width and height by the printing resolution, or 0 */
    bool declares_invalid;  /* it may be invalid for a better reason than that floats can be NaN */
    bool within_input;      /* no valid sample lies outside the range of its input's samples */
    /* Float32 would lose some of its samples, or of those that it was made from. Every pass that
     * reads it works in float64, and gives a result that is precise too. */
    bool precise;

    /* What the file states and no step has yet needed to apply: see shown.h. */
    int orientation;       /* 0, or the orientation that would turn the image upright */
    double physical_white; /* 0, or `white` of [source] */
    const struct ht_node *upright, *physical; /* the image with either applied, once it is made */
    const struct ht_node *packed; /* NULL, or the image whose packing suits this one's values */

    const ht_feed *feed; /* NULL unless it is a leaf. The remaining fields are for a pass. */

    ht_pass pass; /* with its own copies of all that it points to, and defaults filled in */
    int input_count;
    ht_body body;
    const ht_define *vendor_defines;
    unsigned wraps; /* the axes along which its inputs repeat, whatever `pass.border`: see wrap.h */

    /* Of a resample pass: a bit for each axis along which `stack_map` says what it reads. That is x
     * and y, and z or t unless each plane comes from the input's of the same number. */
    unsigned maps;

    double weighed_taps; /* how many of `pass.weights` are not 0, in the mean of its sets */

    bool wide;   /* it works in float64 */
    bool marks;  /* it only turns a feed's invalid samples into NaN */
    bool spares; /* it marks, and may leave a sample valid that equals the feed's nodata value */
    bool is_stored_mask; /* it holds what HT_AS_MASK gives of its input */
    bool fills;          /* its result is valid whatever it reads */
} ht_node;

typedef struct ht_graph {
    GPtrArray *nodes;
    GPtrArray *memory; /* blocks that are freed with the graph */
    GPtrArray *large;  /* of GBytes: the last few large tables, which passes may have in common */
    ht_precision precision;
} ht_graph;

ht_graph *ht_graph_new(ht_precision precision);
void ht_graph_free(ht_graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_graph, ht_graph_free)

/* Each returns a copy that lasts as long as the graph, or NULL for NULL. */
void *ht_graph_keep(ht_graph *graph, const void *data, size_t bytes);
const char *ht_graph_keep_text(ht_graph *graph, const char *text);

#define HT_PLAIN_UNITS ((ht_units){.scale = 1})

/* Gives the image a copy of `units`, or plain ones for NULL, and works out whether it is scaled. */
void ht_graph_set_units(ht_graph *graph, ht_image *image, const ht_units *units);

/* Adds a copy of `like`, which shares what `like` points to. */
ht_node *ht_graph_add(ht_graph *graph, const ht_node *like);

/* Adds a pass that is known to be sound, and describes its result. */
ht_node *ht_graph_add_pass(ht_graph *graph, const char *step, const ht_pass *pass,
                           const ht_body *body);

/* The same for a body in kernels/core. These all have lanes. */
ht_node *ht_graph_add_core(ht_graph *graph, const char *step, ht_pass pass);

/* Whether any sample of `result` may depend on the input that this step reads. */
bool ht_graph_reads(const ht_graph *graph, const ht_node *result, int step);

/* Works out `may_be_invalid` again, from the node's inputs. */
void ht_node_update_validity(ht_node *node);

/* Declares that the node's result is never invalid, and returns the node. */
ht_node *ht_node_make_valid(ht_node *node);

/* Whether all that the pass reads, borders included, is `within_input` of its own origin. */
bool ht_node_reads_within_input(const ht_node *node);

/* Whether the kernel can meet NaN. */
bool ht_node_reads_invalid(const ht_node *node);

/* The band that a nodata value does not apply to, or -1: alpha, unless the value is transparent. */
static inline ht_named ht_spared_band(const ht_image *image)
{
    return (ht_named){"ALPHA", image->nodata != 0 ? image->alpha : -1};
}

static inline const ht_node *ht_node_of(const ht_image *image)
{
    return (const ht_node *)image;
}

static inline const ht_node *ht_node_input(const ht_node *node, int input)
{
    return ht_node_of(node->pass.inputs[input]);
}

/* Whether an integer type can store its result. */
static inline bool ht_node_holds_integers(const ht_node *node)
{
    return !node->image.may_be_invalid && !ht_facts(node->image.holds)->is_float;
}

/* The least type in which the node's samples can be stored with nothing lost. */
ht_type ht_lossless_type(const ht_node *node);

/* Whether it is an ht_statistics.table. */
static inline bool ht_node_is_table(const ht_node *node)
{
    return node->feed && node->feed->entries;
}

/* The halo along x, y, z or t. */
static inline int ht_pass_halo(const ht_pass *pass, int axis)
{
    const int halo[HT_GRID_AXES] = {pass->halo.x, pass->halo.y, pass->halo.z, pass->halo_t};
    return halo[axis];
}

static inline bool ht_pass_has_halo(const ht_pass *pass)
{
    return pass->halo.x || pass->halo.y || pass->halo.z || pass->halo_t;
}

static inline bool ht_node_has_halo(const ht_node *node)
{
    return ht_pass_has_halo(&node->pass);
}

/* The samples in its window. */
static inline double ht_pass_taps(const ht_pass *pass)
{
    double taps = 1;
    for (int axis = 0; axis < HT_GRID_AXES; axis++)
        taps *= 2.0 * ht_pass_halo(pass, axis) + 1;
    return taps;
}

/* The axis along which its body makes runs of planes, or -1. */
static inline int ht_pass_run_axis(const ht_pass *pass)
{
    return pass->flags & HT_RUNS_Z ? HT_Z : pass->flags & HT_RUNS_T ? HT_T : -1;
}

/* Whether it is computed beyond the image's edge, rather than extended there. */
static inline bool ht_node_goes_beyond(const ht_node *node)
{
    return node->pass.flags & HT_PARTIAL && node->pass.kind != HT_RESAMPLE;
}

/* Whether it reads its inputs beyond the image's edge, where they must have been extended. */
static inline bool ht_node_reads_beyond(const ht_node *node)
{
    return node->pass.kind != HT_RESAMPLE && (ht_node_has_halo(node) || ht_node_goes_beyond(node));
}

static inline bool ht_node_is_fold(const ht_node *node)
{
    return node->pass.kind == HT_FOLD_Z || node->pass.kind == HT_FOLD_T;
}

static inline ht_axis ht_fold_axis(const ht_node *fold)
{
    return fold->pass.kind == HT_FOLD_Z ? HT_Z : HT_T;
}

#endif
