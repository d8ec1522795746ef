/* Takes one sample from a stage's head, the pass that reads a window, through the point passes that
 * follow it, and stores the result. Each stage has a copy of this file. HT_LAST is the sample
 * function of the last point pass, and is undefined if the stage has none. */

HT_INLINE HT_VECTOR(HT_RESULT) HT_STAGE(result)(HT_PARAMETERS, HT_POSITION, HT_CARRIED carried)
{
#ifdef HT_LAST
    return HT_CONVERT(HT_RESULT, HT_LAST(HT_ARGUMENTS, ht_x, ht_y, ht_z, ht_band, carried));
#else
    return HT_CONVERT(HT_RESULT, carried);
#endif
}

HT_INLINE void HT_STAGE(finish)(HT_PARAMETERS, HT_POSITION, HT_CARRIED carried)
{
    HT_VECTOR(HT_RESULT) made = HT_STAGE(result)(HT_ARGUMENTS, ht_x, ht_y, ht_z, ht_band, carried);
    HT_STAGE(store)(HT_ARGUMENTS, ht_x, ht_y, ht_z, ht_band, made);
}
