/* The checked build of a pass tests each read and store before it makes it, and notes the first
 * fault for the host. Passes of .cl filters are always checked, and the plugin tester checks those
 * of any filter. This header holds what both sides must agree on: the kernel's side is
 * kernels/prelude/checks.cl, and the host's is exec/fault.c. */
#ifndef HT_BASE_CHECKS_H
#define HT_BASE_CHECKS_H

#include <halotile/plugin.h>

// clang-format off
#define HT_FAULTS(F)                                                                               \
    F(READ_X) F(READ_Y) F(READ_Z) F(READ_T) F(READ_BAND) F(PUT_X) F(PUT_Y) F(PUT_PLANE)            \
    F(PUT_BAND) F(SCRATCH) F(NO_RETURN) F(FEW_PUTS) F(KINDS)
// clang-format on
#define HT_FAULT_ENUMERATOR(name) HT_FAULT_##name,
enum { HT_FAULTS(HT_FAULT_ENUMERATOR) };

/* Private flags of ht_pass, in bits far above those of plugin.h. */
enum {
    HT_CHECKED = 1 << 29,
    HT_GUARDED = 1 << 30 /* its scratch lies between guard zones, which is slow */
};

/* A guarded pass gets this many times its scratch, and this many bytes more, for each pixel. */
enum { HT_GUARD_FACTOR = 4, HT_GUARD_BYTES = 256 };

/* In the message about a fault, this stands between the filter's file and what its pass did. */
#define HT_IS_FAULTY " is faulty: "

/* Makes a pass checked, with guard zones around its scratch. */
static inline void ht_pass_guard(ht_pass *pass)
{
    pass->flags |= HT_CHECKED | HT_GUARDED;
    pass->scratch = pass->scratch * HT_GUARD_FACTOR + HT_GUARD_BYTES;
}

#endif
