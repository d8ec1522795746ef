/* The checked build of a pass, which tests its reads, stores and scratch. See prelude/checks.cl. */
#ifndef HT_CODEGEN_CHECKS_H
#define HT_CODEGEN_CHECKS_H

#include <halotile/plugin.h>

#define HT_FAULTS(F)                                                                               \
    F(READ_X) F(READ_Y) F(READ_Z) F(READ_BAND) F(PUT_X) F(PUT_Y) F(PUT_BAND) F(SCRATCH) F(KINDS)
#define HT_FAULT_ENUMERATOR(name) HT_FAULT_##name,
enum { HT_FAULTS(HT_FAULT_ENUMERATOR) };

/* A checked pass has its number above the public flags, and scratch with room for guard zones. */
enum { HT_CHECK_SHIFT = 20, HT_MOST_CHECKED = 4095, HT_GUARD_FACTOR = 4, HT_GUARD_BYTES = 256 };

/* `number` is from 1 to HT_MOST_CHECKED, and comes back with each fault. */
static inline void ht_pass_check(ht_pass *pass, int number)
{
    pass->flags |= (unsigned)number << HT_CHECK_SHIFT;
    pass->scratch = pass->scratch * HT_GUARD_FACTOR + HT_GUARD_BYTES;
}

#endif
