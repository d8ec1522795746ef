/* What the kernels that sort have in common. A key orders like its sample, with invalid ones last.
 */

#if REAL_BITS == 64
#define key_type ulong
#else
#define key_type uint
#endif

static key_type key_of(scalar sample)
{
#if REAL_IS_INTEGER
    return (key_type)sample - (key_type)REAL_LOWEST;
#else
    const key_type sign = (key_type)1 << (REAL_BITS - 1);
    key_type bits = HT_JOIN(as_, key_type)(sample);
    return sample < 0 ? -bits : bits | sign;
#endif
}

static scalar sample_of(key_type key)
{
#if REAL_IS_INTEGER
    return (scalar)(key + (key_type)REAL_LOWEST);
#else
    const key_type sign = (key_type)1 << (REAL_BITS - 1);
    return HT_JOIN(as_, scalar)(key & sign ? key ^ sign : -key);
#endif
}

#if MAY_BE_INVALID
#define IS_VALID_KEY(key) ((key) <= key_of(REAL_HIGHEST))
#else
#define IS_VALID_KEY(key) true
#endif

static int count_bits(ulong bits)
{
#if HT_POCL
    return __builtin_popcountl(bits);
#else
    return popcount(bits);
#endif
}

/* Where the set bit lies that has `skipped` others below it. */
static int find_bit(ulong bits, int skipped)
{
#if HT_POCL && defined(__BMI2__)
    bits = __builtin_ia32_pdep_di(1UL << skipped, bits);
#else
    for (; skipped; skipped--)
        bits &= bits - 1;
#endif
    return count_bits(~bits & (bits - 1));
}
