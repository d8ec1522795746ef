/* Filters that flood a relief: each says where the outlets are, and flood.h does the rest. */
#include <math.h>

#include "../common/classes.h"
#include "../common/nearest.h"
#include "../common/parts.h"
#include "flood.h"

static const ht_image *build_fillsinks(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    return ht_flood_image(step, &(ht_flood){.outlets = HT_AT_EDGES,
                                            .diagonal = true,
                                            .per_plane = true,
                                            .like = step->inputs[0],
                                            .flags = HT_SELECTS,
                                            .relief = step->inputs[0]});
}

static const ht_filter fillsinks = {
    .name = "fillsinks",
    .summary = "Raise each depression of a terrain model until it overflows",
    .help = "Each sample becomes the least height at which water can leave it, by steps to any of "
            "8 neighbours, for the image's edge or an invalid sample. A filled depression is "
            "exactly flat, with no added slope. Each plane and band is filled alone. The date line "
            "of a global grid counts as an edge. To get the depth of each depression, subtract the "
            "input from the result.",
    .build = build_fillsinks,
};

/* A flood with the step's `connectivity` and `scope`. */
static ht_flood flood_of(ht_step *step, ht_outlets outlets)
{
    return (ht_flood){.outlets = outlets,
                      .diagonal = step->arg(step, "connectivity")->number,
                      .per_plane = step->arg(step, "scope")->number};
}

/* The input with most bands and planes, to which the others are repeated, or else `usual`. */
static const ht_image *largest_input(const ht_step *step, const ht_image *usual)
{
    for (int i = 0; i < step->input_count; i++) {
        const ht_image *other = step->inputs[i];
        if (other->bands * other->depth * other->frames >
            usual->bands * usual->depth * usual->frames)
            usual = other;
    }
    return usual;
}

static const ht_image *build_reconstruct(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    const ht_image *marker = step->inputs[0], *mask = step->inputs[1];
    ht_flood flood = flood_of(step, HT_AT_MARKER);
    flood.upside_down = step->arg(step, "by")->number == 0;
    flood.like = largest_input(step, mask);
    flood.relief = mask;
    flood.second = marker;
    /* A sample of either input may end up in the result. */
    const bool alike = marker->type == mask->type && marker->widened == mask->widened;
    flood.flags = alike ? HT_SELECTS : HT_WIDENS;
    return ht_flood_image(step, &flood);
}

static const ht_filter reconstruct = {
    .name = "reconstruct",
    .summary = "Spread a marker as far as a mask lets it: morphological reconstruction",
    .help = "By dilation, the marker is dilated and cut down to the mask until nothing changes. "
            "With masks, that keeps the objects which the marker touches. With an image as the "
            "mask and that image less h as the marker, it cuts up to h off each peak. By erosion, "
            "high and low change places.\n\nThe result is that of scikit-image's "
            "`reconstruction`, but a marker that lies beyond the mask is cut to it, not refused. "
            "It has the inputs' type, or holds floats if their types differ. Where either input "
            "is invalid, so is the result, and nothing spreads through there.",
    .inputs = "marker, mask",
    .min_inputs = 2,
    .params = (const ht_param[]){{.name = "by",
                                  .kind = HT_CHOICE,
                                  .preset = "dilation",
                                  .choices = "dilation, erosion",
                                  .help = "whether high or low values spread"},
                                 HT_CONNECTIVITY_PARAM("full"),
                                 HT_VOLUME_PARAM,
                                 {0}},
    .build = build_reconstruct,
};

static const ht_image *flood_labels(ht_step *step, ht_flood *flood)
{
    flood->flags = HT_NEW_MEANING;
    const bool by_plane = flood->second ? ht_has_labels_by_plane(flood->second) : flood->per_plane;
    return ht_mark_as_labels(ht_flood_image(step, flood), by_plane);
}

static const ht_image *build_watershed(ht_step *step)
{
    ht_flood flood = flood_of(step, HT_AT_SEEDS);
    flood.like = largest_input(step, step->inputs[0]);
    flood.relief = step->inputs[0];
    flood.second = step->inputs[1];
    flood.mask = step->input_count > 2 ? step->inputs[2] : NULL;
    return flood_labels(step, &flood);
}

static const ht_filter watershed = {
    .name = "watershed",
    .summary = "Grow labelled seeds uphill until they meet",
    .help = "Each pixel gets the label of the seed that it can reach over the lowest pass. Seeds "
            "are the nonzero labels of the second input, as from `label`. Pixels where the "
            "optional mask is 0, and those that no seed can reach, become 0. The result is "
            "uint32, and is invalid where the relief or the mask is.\n\nThe regions are the trees "
            "of a minimum spanning forest. Steps between neighbours are ordered by their higher "
            "sample, then their lower sample, then their position. On a smooth relief, over 99% "
            "of the pixels agree with scikit-image's `watershed`. On a noisy one, or one of 8 "
            "bits, a few percent along the borders differ. A plateau is not divided "
            "down its middle, as it is there, but goes mostly to one seed. To avoid both, blur the "
            "relief first.",
    .inputs = "relief, seeds, mask",
    .min_inputs = 2,
    .max_inputs = 3,
    .params = (const ht_param[]){HT_CONNECTIVITY_PARAM("faces"), HT_VOLUME_PARAM, {0}},
    .build = build_watershed,
};

/* Each peak of the distance gets an outlet `depth` below its top. Kruskal's algorithm takes that
 * outlet unless the peak has met a higher one by then, so one flood finds the seeds and grows them.
 */
static const ht_image *build_split(ht_step *step)
{
    ht_flood flood = flood_of(step, HT_AT_PEAKS);
    const double *voxel = step->inputs[0]->voxel;
    ht_nearest request = {step->inputs[0], flood.per_plane, .limit = INFINITY};
    for (int axis = 0; axis < 3 && voxel[0] > 0; axis++)
        request.steps[axis] = voxel[axis] / voxel[0];
    flood.like = flood.relief = ht_exact_distance(step, &request);
    flood.upside_down = true;
    flood.depth = (float)step->arg(step, "depth")->number;
    return flood.relief ? flood_labels(step, &flood) : NULL;
}

static const ht_filter split = {
    .name = "split",
    .summary = "Number the objects of a mask, and part those that touch",
    .help = "It takes each nonzero pixel's distance to the background, and grows the peaks of that "
            "distance by a watershed. A peak counts if it stands at least `depth` above the neck "
            "that joins it to a higher one. The highest peak of an object always counts, so no "
            "object is lost. Raise `depth` if single objects are cut up, and use `fillholes` "
            "first, since a hole is background too.\n\nThe result is uint32. Labels count from 1, "
            "in the order in which a scan along x, then y, then z meets their peaks, and start "
            "again in each band and time point. Parts touch, with no line between them. If a "
            "microscope's file states its voxel size, distances follow that, in units of the step "
            "along x. Invalid samples stay invalid.",
    .params =
        (const ht_param[]){
            {.name = "depth",
             .quantity = HT_LENGTH_X,
             .preset = "1",
             .min = 0,
             .max = 1e9,
             .help = "how much narrower a neck must be than both parts, as a radius in pixels"},
            HT_CONNECTIVITY_PARAM("full"),
            HT_VOLUME_PARAM,
            {0}},
    .build = build_split,
};

HT_PLUGIN(&fillsinks, &reconstruct, &watershed, &split);
