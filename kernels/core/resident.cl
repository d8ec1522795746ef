/* Copies a box between the arena and a resident spill, with a work-group for each row. A step is
 * the rows from one plane to the next. */

#define MOVE(bytes, type)                                                                          \
    kernel void move_##bytes(int stores, int columns, int start, int pitch, int step, int spill_x, \
                             int spill_row, int spill_pitch, int spill_step, global type *arena,   \
                             global type *spill)                                                   \
    {                                                                                              \
        const int row = get_global_id(1), plane = get_global_id(2);                                \
        global type *own = arena + start + (plane * step + row) * pitch;                           \
        global type *kept =                                                                        \
            spill + ((long)plane * spill_step + spill_row + row) * spill_pitch + spill_x;          \
        global const type *restrict from = stores ? own : kept;                                    \
        global type *restrict to = stores ? kept : own;                                            \
        for (int x = get_global_id(0); x < columns; x += get_global_size(0))                       \
            to[x] = from[x];                                                                       \
    }

MOVE(1, uchar)
MOVE(2, ushort)
MOVE(4, uint)
MOVE(8, ulong)
