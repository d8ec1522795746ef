/* Whole pixels to other places. `map` leads from an output's index to its input's. */

//! [pass rows]
/* Rows stay rows and keep their direction. */
int column = x + map[0], row = map[3] + y * map[5];
#if GOES_OUTSIDE
if (column < 0 || column > map[6] - LANES || row < 0 || row >= map[7])
    return in_pixel(xs + map[0], row);
#endif
return in_row(column, row);

//! [pass pixels]
return in_pixel(map[0] + xs * map[1] + y * map[2], map[3] + xs * map[4] + y * map[5]);
