/* The loops of a stage: a function that computes one block of pixels, and then either a loop over
 * all blocks (CPU) or a kernel with a work-item for each (GPU). Every stage but a raw one ends with
 * a copy of this file, where the macros of its head pass are still defined. */

HT_INLINE void HT_STAGE(block)(HT_PARAMETERS, HT_POSITION)
{
#ifdef HT_OWN_SCRATCH
    HT_SET_GUARDS
#endif
#if defined(HT_WEAVE)
    /* Interleaves up to four bands in registers, so that one store writes whole pixels. */
    HT_VECTOR(HT_RESULT) bands[4] = {0};
#pragma unroll
    for (int band = 0; band < HT_STRIDE; band++)
        bands[band] = HT_STAGE(result)(HT_ARGUMENTS, ht_x, ht_y, ht_z, band, 0);
    HT_STORE_WIDE(
        HT_RESULT, LANES * HT_STRIDE, HT_ADDRESS(0, HT_RESULT, HT_STRIDE, ht_x, ht_y, ht_z, 0),
        __builtin_shufflevector(__builtin_shufflevector(bands[0], bands[1], HT_PAIR),
                                __builtin_shufflevector(bands[2], bands[3], HT_PAIR), HT_WEAVE));
#elif !HT_HEADED
    for (int band = 0; band < HT_STRIDE; band++)
        HT_STAGE(finish)(HT_ARGUMENTS, ht_x, ht_y, ht_z, ht_band + band, 0);
#elif defined(HT_STATES)
    for (int plane = 0; plane < HT_FIELD(PLANES); plane++) {
        int z = ht_z + plane, first = HT_FIELD(FIRST) && (!HT_FOLDS_Z || plane == 0);
        real state[HT_STATES], flaw = 0;
        for (int k = 0; k < HT_STATES; k++)
            state[k] = first ? splat(0)
                             : to_real(HT_STAGE(load0)(HT_ARGUMENTS, ht_x, ht_y, z,
                                                       k * HT_LAYERS + ht_band, 0, 0, 0));
        HT_PASS(body)(HT_ARGUMENTS, ht_x, ht_y, z, ht_band, 0, &flaw, state, first);
        for (int k = 0; k < HT_STATES; k++)
            HT_STAGE(finish)(HT_ARGUMENTS, ht_x, ht_y, z, k * HT_LAYERS + ht_band, state[k]);
    }
#elif HT_RETURNS
    /* All samples are computed before any is stored, so that the compiler can reuse their loads. */
    const int across = BLOCK_X / LANES;
    real samples[BLOCK_X / LANES * BLOCK_Y];
#pragma unroll
    for (int i = 0; i < across * BLOCK_Y; i++)
        samples[i] = HT_PASS(sample)(HT_ARGUMENTS, ht_x + i % across * LANES, ht_y + i / across,
                                     ht_z, ht_band, 0);
#pragma unroll
    for (int i = 0; i < across * BLOCK_Y; i++) {
        int x = ht_x + i % across * LANES, y = ht_y + i / across;
        HT_STAGE(finish)(HT_ARGUMENTS, x, y, ht_z, ht_band, samples[i]);
    }
#else
    real flaw = 0;
    HT_PASS(body)(HT_ARGUMENTS, ht_x, ht_y, ht_z, ht_band, 0, &flaw, 0, 0);
#endif
#ifdef HT_OWN_SCRATCH
    HT_TEST_GUARDS
#endif
}

HT_INLINE void HT_STAGE(nth_block)(HT_PARAMETERS, int column, int row, int layer)
{
    int x = HT_FIELD(X) + column * BLOCK_X, y = HT_FIELD(Y) + row * BLOCK_Y;
#if defined(HT_STATES) && HT_FRAMES
    const int first = HT_FIELD(FIRST);
    for (int frame = 0; frame < HT_FIELD(FRAMES); frame++) {
        HT_FIELD(T) = HT_FIELD(START_T) + frame;
        HT_FIELD(FIRST) = first && (HT_FOLDS_Z || frame == 0);
        HT_STAGE(block)(HT_ARGUMENTS, x, y, HT_FIELD(Z), layer);
    }
    HT_FIELD(FIRST) = first;
#else
    HT_STAGE(block)(HT_ARGUMENTS, x, y, HT_FIELD(Z) + layer / HT_LAYERS, layer % HT_LAYERS);
#endif
}

#if HT_SERIAL
static __attribute__((HT_INLINING)) void HT_STAGE(run)(HT_MEMORY, global const int *record)
{
    HT_READ_RECORD(record)
#ifdef HT_STATES
    int layers = HT_LAYERS;
#else
    int layers = HT_LAYERS * HT_BLOCK_PLANES * HT_BLOCK_FRAMES;
#endif
    /* A tall window stays in the first-level cache only if it moves down a narrow strip. Bands that
     * are read from interleaved pixels take turns at each row, while that is in the cache. */
    const int strip = HT_FIELD(STRIP), together = HT_UNWEAVES ? HT_LAYERS : 1;
    for (int counted = 0; counted < layers; counted += together) {
        const int layer = HT_ENTER_FRAME(counted);
        for (int start = 0; start < HT_FIELD(COLUMNS); start += strip) {
            int end = min(start + strip, HT_FIELD(COLUMNS));
            for (int row = 0; row < HT_FIELD(ROWS); row++)
#pragma nounroll
                for (int band = 0; band < together; band++)
#pragma nounroll
                    for (int column = start; column < end; column++)
                        HT_STAGE(nth_block)(HT_ARGUMENTS, column, row, layer + band);
        }
    }
}
#else
HT_KERNEL
{
    HT_READ_RECORD((global const int *)ht_arena + ht_at)
    int column = get_global_id(0), row = get_global_id(1);
    const int layer = HT_ENTER_FRAME((int)get_global_id(2));
    if (column < HT_FIELD(COLUMNS) && row < HT_FIELD(ROWS))
        HT_STAGE(nth_block)(HT_ARGUMENTS, column, row, layer);
}
#endif
