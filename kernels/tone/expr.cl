/* The operations of expressions. Their operands are variables, so a macro may repeat them. */

#define TRUTH(condition) ((condition) ? splat(1) : splat(0))
#define STRICT(a, b, result) (is_valid(a) && is_valid(b) ? (result) : INVALID)

#define ADD(a, b) (a + b)
#define SUBTRACT(a, b) (a - b)
#define MULTIPLY(a, b) (a * b)
#define DIVIDE(a, b) (b == 0 ? INVALID : a / b)
#define SQUARE(a) (a * a)
#define POWER(a, b) STRICT(a, b, pow(a, b))
#define HYPOT(a, b) STRICT(a, b, hypot(a, b))
#define ATAN2(a, b) STRICT(a, b, atan2(a, b))
#define SIGN(a) (a > 0 ? splat(1) : a < 0 ? splat(-1) : a)
#define MINIMUM(a, b) (a < b || a != a ? a : b)
#define MAXIMUM(a, b) (a > b || a != a ? a : b)
#define LIMIT(a, low, high) MINIMUM(MAXIMUM(a, low), high)

#define LESS(a, b) STRICT(a, b, TRUTH(a < b))
#define AT_MOST(a, b) STRICT(a, b, TRUTH(a <= b))
#define MORE(a, b) STRICT(a, b, TRUTH(a > b))
#define AT_LEAST(a, b) STRICT(a, b, TRUTH(a >= b))
#define EQUAL(a, b) STRICT(a, b, TRUTH(a == b))
#define UNEQUAL(a, b) STRICT(a, b, TRUTH(a != b))

#define VALID(a) TRUTH(is_valid(a))
#define CHOOSE(a, yes, no) (is_valid(a) ? (a != 0 ? (yes) : (no)) : INVALID)
#define NOT(a) CHOOSE(a, splat(0), splat(1))
#define AND(a, b) CHOOSE(a, CHOOSE(b, splat(1), splat(0)), splat(0))
#define OR(a, b) CHOOSE(a, splat(1), CHOOSE(b, splat(1), splat(0)))

/* Operations on bits take whole numbers in two's complement. From EXACT_BELOW on, a number may have
 * been rounded, so it is as invalid as a fraction is. No other number is converted to an integer.
 */
#if REAL_BITS == 64
#define EXACT_BELOW 0x1p53
#define INTEGERS_OF(v) HT_CONVERT(long, v)
#else
#define EXACT_BELOW 0x1p24f
#define INTEGERS_OF(v) to_whole(v)
#endif
#define IS_EXACT(a) (fabs(a) < EXACT_BELOW && a == nearest(a))
#define BITS(a) INTEGERS_OF(IS_EXACT(a) ? a : splat(0))
#define ON_BITS(a, b, bits) (IS_EXACT(a) && IS_EXACT(b) ? to_real(bits) : INVALID)
#define BIT_AND(a, b) ON_BITS(a, b, BITS(a) & BITS(b))
#define BIT_OR(a, b) ON_BITS(a, b, BITS(a) | BITS(b))
#define BIT_XOR(a, b) ON_BITS(a, b, BITS(a) ^ BITS(b))
#define BIT_NOT(a) (IS_EXACT(a) ? -1 - a : INVALID)
/* A shift scales by a power of two, which is exact. 64 places leave no bit of any operand. */
#define SHIFTED(a, b, sign) ldexp(a, sign to_whole(b >= 0 && b < 64 ? b : splat(64)))
#define SHIFT(a, b, result) (IS_EXACT(a) && IS_EXACT(b) && b >= 0 ? (result) : INVALID)
#define SHIFT_RIGHT(a, b) SHIFT(a, b, floor(SHIFTED(a, b, -)))
#define SHIFT_LEFT(a, b)                                                                           \
    SHIFT(a, b, fabs(SHIFTED(a, b, +)) < EXACT_BELOW ? SHIFTED(a, b, +) : INVALID)

/* With the sign of b. fmod is slow, so it is kept for quotients too large to be exact. */
static inline real modulo(real a, real b)
{
    real quotient = nearest(a / b), rest = fma(-quotient, b, a);
    if (any_lane(fabs(quotient) > 0x1p20f || fabs(b) == INFINITY))
        rest = fabs(quotient) > 0x1p20f || fabs(b) == INFINITY ? fmod(a, b) : rest;
    return (rest < 0 && b > 0) || (rest > 0 && b < 0) ? rest + b : rest;
}
