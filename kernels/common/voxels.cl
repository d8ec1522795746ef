/* Whole voxels to other places. A row of `map` leads from an output's indices to one of its
 * input's. */

#define INDEX(axis, column)                                                                        \
    (map[5 * (axis)] + (column)*map[5 * (axis) + 1] + y * map[5 * (axis) + 2] +                    \
     z * map[5 * (axis) + 3] + t * map[5 * (axis) + 4])

//! [pass rows]
/* Rows stay rows and keep their direction. */
return ht_voxel_row(x + map[0], INDEX(1, 0), INDEX(2, 0), INDEX(3, 0));

//! [pass voxels]
return ht_voxel(INDEX(0, xs), INDEX(1, xs), INDEX(2, xs), INDEX(3, xs));
