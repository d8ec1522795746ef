/* For checked passes: offsets are tested before they are used, and a body must give its result.
 * The compiler drops the tests that it can prove, which in most bodies is all of them. */
#ifndef HT_WITHIN_1

/* A tile's first fault is three ints: its pass and kind, the offset, and the limit that it broke.
 * They take the fields that the first stage's record has only for a border, which start at zero. */
HT_INLINE global int *ht_fault(global uchar *arena)
{
    global int *record = (global int *)arena;
    while (record[HT_RECORD_CODE] < 0)
        record += record[HT_RECORD_LENGTH];
    return record + HT_RECORD_AXIS;
}

static __attribute__((noinline, cold)) void ht_note_fault(global uchar *arena, int what, int offset,
                                                          int limit)
{
    global int *fault = ht_fault(arena);
    if (atomic_cmpxchg(fault, 0, what) == 0) {
        fault[1] = offset;
        fault[2] = limit;
    }
}

HT_INLINE int ht_within(global uchar *arena, int what, int offset, int low, int high)
{
    int allowed = offset < low ? low : offset > high ? high : offset;
    if (allowed != offset)
        ht_note_fault(arena, what, offset, allowed);
    return allowed;
}

#define HT_WHAT(kind) (HT_CHECKED_PASS * HT_FAULT_KINDS + HT_FAULT_##kind)
#define HT_WITHIN_1(kind, offset, low, high) ht_within(ht_arena, HT_WHAT(kind), offset, low, high)

/* What follows a body that returns. No comparison holds for an invalid sample, so one may slip
 * through tests that cover every number, and its result is invalid too. */
#define HT_FALL_OFF                                                                                \
    if (!MAY_BE_INVALID || !any_lane(!is_valid(in(0, 0) + *ht_flaw)))                              \
        ht_note_fault(ht_arena, HT_WHAT(NO_RETURN), 0, 0);                                         \
    return splat(MAY_BE_INVALID ? NAN : 0);

/* What stands for a body that must put `due` samples. */
#define HT_COUNT_PUT_1 ++*ht_puts
#define HT_COUNTING_BODY(due)                                                                      \
    HT_INLINE void HT_PASS(body)(HT_BODY_PARAMETERS)                                               \
    {                                                                                              \
        int ht_puts = 0;                                                                           \
        HT_PASS(counted)                                                                           \
        (HT_ARGUMENTS, ht_x, ht_y, ht_z, ht_band, ht_carried, ht_flaw, state, first, &ht_puts);    \
        if (ht_puts < (due))                                                                       \
            ht_note_fault(ht_arena, HT_WHAT(FEW_PUTS), ht_puts, due);                              \
    }

/* Runs `action` for each byte of the guard zones, at `ht_byte` from the block's scratch. */
#define HT_EACH_GUARD(action)                                                                      \
    for (int ht_n = -HT_FRONT_GUARD; ht_n < HT_BACK_GUARD; ht_n++) {                               \
        HT_BODY_SCRATCH                                                                            \
        int ht_byte = ht_n < 0 ? ht_n : HT_OWN_SCRATCH + ht_n;                                     \
        action;                                                                                    \
    }
#define HT_GUARD_BYTE (uchar)(0xa5 + 37 * ht_byte)
#define HT_SET_GUARDS HT_EACH_GUARD(scratch[ht_byte] = HT_GUARD_BYTE)
#define HT_TEST_GUARDS                                                                             \
    HT_EACH_GUARD(if (scratch[ht_byte] != HT_GUARD_BYTE)                                           \
                      ht_note_fault(ht_arena, HT_WHAT(SCRATCH), ht_byte, HT_OWN_SCRATCH))
#endif
