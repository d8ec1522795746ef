/* Macros that let one kernel text compile for scalars or for vectors. A lane is one element of a
 * vector, and neighbouring lanes hold neighbouring pixels of a row. Each stage defines LANES, and
 * HT_SUFFIX as the suffix of its vector types: 8 for float8, and nothing for float. */

/* Whether a * b + c is fused depends on the code around it. Tiles of one image may run different
 * builds of a pass, and those must give the same bits. */
#pragma OPENCL FP_CONTRACT OFF
#if HT_HAS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
/* A loop that cannot be unrolled is no fault, and some drivers warn of it in spite of -w. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

#define HT_INLINE static inline __attribute__((always_inline))
#define HT_JOIN_NOW(a, b) a##b
#define HT_JOIN(a, b) HT_JOIN_NOW(a, b)
#define HT_VECTOR(type) HT_JOIN(type, HT_SUFFIX)

/* The list 0, n, 2 n and so on, with an entry for each lane. */
#define HT_STEPS_1(n) 0
#define HT_STEPS_2(n) 0, n
#define HT_STEPS_4(n) HT_STEPS_2(n), 2 * n, 3 * n
#define HT_STEPS_8(n) HT_STEPS_4(n), 4 * n, 5 * n, 6 * n, 7 * n
#define HT_STEPS_16(n) HT_STEPS_8(n), 8 * n, 9 * n, 10 * n, 11 * n, 12 * n, 13 * n, 14 * n, 15 * n
#define HT_STEPS(n) HT_JOIN(HT_STEPS_, LANES)(n)

/* Each of these has a scalar form (_0) and a vector form (_1), and HT_SEVERAL chooses. */
#define HT_CONVERT(type, v) HT_JOIN(HT_CONVERT_, HT_SEVERAL)(type, v)
#define HT_LOAD(type, at) HT_JOIN(HT_LOAD_, HT_SEVERAL)(type, at)
#define HT_STORE(type, at, v) HT_JOIN(HT_STORE_, HT_SEVERAL)(type, at, v)
#define HT_ANY(condition) HT_JOIN(HT_ANY_, HT_SEVERAL)(condition)

#define HT_CONVERT_0(type, v) ((type)(v))
#define HT_LOAD_0(type, at) (*(at))
#define HT_STORE_0(type, at, v) (*(at) = (v))
#define HT_ANY_0(condition) ((condition) != 0)
#if HT_POCL && __clang_major__ >= 14
/* PoCL's `any` branches on each lane. */
#define HT_ANY_1(condition) (__builtin_reduce_or(condition) < 0)
#else
#define HT_ANY_1(condition) any(condition)
#endif

#if HT_POCL
/* PoCL's vload, vstore and convert functions work on part of a vector at a time. Clang's own vector
 * operations become one instruction each. */
#define HT_WIDE(type, lanes) type __attribute__((ext_vector_type(lanes)))
#define HT_UNALIGNED(type, lanes)                                                                  \
    typedef HT_WIDE(type, lanes) ht_wide;                                                          \
    typedef ht_wide __attribute__((aligned(1))) ht_unaligned
#define HT_LOAD_WIDE(type, lanes, at)                                                              \
    ({                                                                                             \
        HT_UNALIGNED(type, lanes);                                                                 \
        *(global const ht_unaligned *)(at);                                                        \
    })
#define HT_STORE_WIDE(type, lanes, at, v)                                                          \
    do {                                                                                           \
        HT_UNALIGNED(type, lanes);                                                                 \
        *(global ht_unaligned *)(at) = (v);                                                        \
    } while (0)
#define HT_CONVERT_1(type, v) __builtin_convertvector(v, HT_VECTOR(type))
#define HT_LOAD_1(type, at) HT_LOAD_WIDE(type, LANES, at)
#define HT_STORE_1(type, at, v) HT_STORE_WIDE(type, LANES, at, v)
#else
#define HT_CONVERT_1(type, v) HT_JOIN(convert_, HT_VECTOR(type))(v)
#define HT_LOAD_1(type, at) HT_VECTOR(vload)(0, at)
#define HT_STORE_1(type, at, v) HT_VECTOR(vstore)(v, 0, at)
#endif

/* Lets a vector be indexed by a variable. */
#define HT_LANES_OF(type)                                                                          \
    union {                                                                                        \
        HT_VECTOR(type) all;                                                                       \
        type lane[LANES];                                                                          \
    }
#define HT_EACH(k, count) _Pragma("unroll") for (int k = 0; k < (count); k++)
#define HT_EACH_LANE HT_EACH(i, LANES)
