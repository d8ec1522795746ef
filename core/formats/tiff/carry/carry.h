/* Carrying a source's metadata into an output, and bringing it up to date. */
#ifndef HT_FORMATS_TIFF_CARRY_CARRY_H
#define HT_FORMATS_TIFF_CARRY_CARRY_H

#include "formats/tiff/container/ifd.h"
#include "formats/tiff/write/layout.h"

/* Adds the metadata that belongs in one directory of a layer of pixels. It never adds more after
 * the sweep than before it, when the room for the directories was measured. */
void ht_tiff_carry(ht_tiff_ifd *directory, const ht_tiff_layout *layout, const ht_tiff_layer *layer,
                   int64_t page);

/* There is one of these for each convention, in a file of its name. They edit a directory that has
 * the source's tags as they were. */
void ht_tiff_carry_geo(ht_tiff_ifd *directory, const ht_target *target);
void ht_tiff_carry_gdal(ht_tiff_ifd *directory, const ht_tiff_output *image);
void ht_tiff_carry_imagej(ht_tiff_ifd *directory, const ht_tiff_layout *layout,
                          const ht_tiff_output *image);
void ht_tiff_carry_aperio(ht_tiff_ifd *directory, const ht_tiff_output *image);
/* This one describes the whole file, in its first directory. */
void ht_tiff_carry_ome(ht_tiff_ifd *directory, const ht_tiff_layout *layout);
/* This one is for the first page of a layer. It returns whether tifffile's description takes the
 * place of the source's. That is so if the source's is tifffile's too, or if the axes of a stack
 * would otherwise be lost. */
bool ht_tiff_carry_shaped(ht_tiff_ifd *directory, const ht_tiff_layout *layout,
                          const ht_tiff_layer *layer);
/* This one is for every directory of pixels, after the others. */
void ht_tiff_carry_plane(ht_tiff_ifd *directory, const ht_tiff_layout *layout,
                         const ht_tiff_layer *layer, int64_t page);

/* Stores a description, less any pictures in it if the pixels have changed. */
void ht_tiff_carry_description(ht_tiff_ifd *directory, const char *text, const ht_target *target);
/* Returns what still holds of an Aperio description, as "|Key = value" for each fact. */
char *ht_tiff_aperio_facts(const ht_tiff_output *image);

/* Whether the unit that the source's ImageJ description states is still that of every band. */
bool ht_tiff_imagej_keeps_unit(const ht_target *target);

/* Whether the source has RPCs that cannot follow the target's geometry. */
bool ht_tiff_loses_rpcs(const ht_target *target);

#endif
