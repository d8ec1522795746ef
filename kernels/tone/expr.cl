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

/* With the sign of b. fmod is slow, so it is kept for quotients too large to be exact. */
static inline real modulo(real a, real b)
{
    real quotient = nearest(a / b), rest = fma(-quotient, b, a);
    if (any_lane(fabs(quotient) > 0x1p20f || fabs(b) == INFINITY))
        rest = fabs(quotient) > 0x1p20f || fabs(b) == INFINITY ? fmod(a, b) : rest;
    return (rest < 0 && b > 0) || (rest > 0 && b < 0) ? rest + b : rest;
}
