/* Numbers the peaks in raster order by counting those of each row. Blocks come from left to right,
 * so a second visit can hand out each row's numbers in turn. */
#include <string.h>

#include "note.h"

typedef struct numbering {
    const ht_grid *grid;
    const ht_notes *notes;
    int64_t first_block;
    int64_t *rows; /* for each row of the volume: its peaks, and later the last number given */
} numbering;

static ht_flood_note *note_of(const numbering *self, int64_t block)
{
    return self->notes->of(self->notes, self->first_block + block, NULL);
}

/* Drops the peaks that drain to another, and returns the number of those that are left. */
static int64_t count_peaks(const numbering *self)
{
    const ht_grid *grid = self->grid;
    const int64_t rows = grid->size[1] * grid->size[2];
    memset(self->rows, 0, rows * sizeof *self->rows);
    for (int64_t block = 0; block < grid->blocks_in_volume; block++) {
        ht_flood_note *note = note_of(self, block);
        int64_t kept = 0;
        for (const ht_peak *peak = note->peaks; peak < note->peaks + note->peak_count; peak++)
            if (ht_basin_label(note, peak->basin) == peak->position + 1) {
                self->rows[peak->position / grid->size[0]]++;
                note->peaks[kept++] = *peak;
            }
        note->peak_count = kept;
    }
    int64_t total = 0;
    for (int64_t row = 0; row < rows; row++) {
        total += self->rows[row];
        self->rows[row] = total - self->rows[row];
    }
    return total;
}

static int64_t block_at(const ht_grid *grid, int64_t position)
{
    const int64_t x = position % grid->size[0], row = position / grid->size[0];
    const int64_t y = row % grid->size[1], z = row / grid->size[1];
    return (z / grid->block[2] * grid->count[1] + y / grid->block[1]) * grid->count[0] +
           x / grid->block[0];
}

static uint32_t number_at(const ht_flood_note *note, int64_t position)
{
    const ht_peak *peak = note->peaks;
    for (int64_t count = note->peak_count; count > 1; count -= count / 2)
        peak += peak[count / 2].position <= position ? count / 2 : 0;
    return peak->number;
}

static void relabel(const numbering *self, int64_t block)
{
    const ht_flood_note *note = note_of(self, block), *other = note;
    int64_t other_block = block;
    for (int64_t basin = 0; basin < note->basin_count; basin++) {
        const int64_t position = ht_basin_label(note, basin) - 1;
        if (position < 0)
            continue;
        const int64_t home = block_at(self->grid, position);
        if (home != block && home != other_block)
            other = note_of(self, other_block = home);
        note->basins[basin].owner = ~(ht_end)number_at(home == block ? note : other, position);
    }
}

bool ht_number_peaks(ht_step *step, const ht_grid *grid, const ht_notes *notes)
{
    numbering self = {grid, notes,
                      .rows = step->keep(step, grid->size[1] * grid->size[2], sizeof(int64_t))};
    if (!self.rows)
        return false;
    for (; self.first_block < grid->blocks; self.first_block += grid->blocks_in_volume) {
        if (count_peaks(&self) >= HT_INVALID_LABEL) {
            step->refuse(step, NULL, "there are more objects than uint32 can number");
            return false;
        }
        for (int64_t block = 0; block < grid->blocks_in_volume; block++) {
            const ht_flood_note *note = note_of(&self, block);
            for (ht_peak *peak = note->peaks; peak < note->peaks + note->peak_count; peak++)
                peak->number = (uint32_t)++self.rows[peak->position / grid->size[0]];
        }
        for (int64_t block = 0; block < grid->blocks_in_volume; block++)
            relabel(&self, block);
    }
    return true;
}
