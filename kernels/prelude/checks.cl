/* Support for checked passes, which test each offset before they use it and make sure that the body
 * gives a result. The compiler drops the tests that it can prove, which in most bodies is all of
 * them. core/base/checks.h describes the host's side. */
#ifndef HT_WITHIN_1

/* Finds where the tile's first fault is noted. A fault is three ints: its pass and kind, the
 * offset, and the limit that the offset broke. They are kept in three fields of the first stage's
 * record that only border records use, and which start at zero. */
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

/* Runs if a body reaches its end with no `return`. That is a fault, unless the input is invalid:
 * every comparison with NaN is false, so an invalid sample can slip past branches that cover every
 * number. Its result is then invalid too. */
#define HT_FALL_OFF                                                                                \
    if (!MAY_BE_INVALID || !any_lane(!is_valid(in(0, 0) + *ht_flaw)))                              \
        ht_note_fault(ht_arena, HT_WHAT(NO_RETURN), 0, 0);                                         \
    return splat(MAY_BE_INVALID ? NAN : 0);

/* Wraps a body that must put `due` samples, and notes a fault if it puts fewer. */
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

/* Runs `action` for each byte of the guard zones before and after a block's scratch. `ht_byte` is
 * the byte's offset from the start of the scratch. */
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
