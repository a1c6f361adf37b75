/* The processor does the arithmetic, in doubles. A sum, product, quotient or root of floats that is rounded
   to a double and then to a float is the same as one rounded once, since a double has over twice the digits.
 */
#include "values/reals.h"

#include <fenv.h>
#include <float.h>
#include <math.h>

_Static_assert(FLT_EVAL_METHOD == 0, "a double must be rounded as a double");
_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold any integer");

typedef union {
    uint32_t bits;
    float real;
} Single;

typedef union {
    uint64_t bits;
    double real;
} Double;

static bool flushes(const Numbers *in, Type type)
{
    return type == TYPE_F32 && has_modifier(in->operation, MOD_FTZ);
}

double real_of(const Numbers *in, uint64_t bits, Type type)
{
    double real = type == TYPE_F64 ? (Double){bits}.real : (Single){(uint32_t)bits}.real;
    return flushes(in, type) && fabs(real) < FLT_MIN ? copysign(0, real) : real;
}

/* The result's type must hold the real exactly. */
static uint64_t result_of(Numbers *in, double real)
{
    Type type = part_type(in->operation->types[0]);
    if (has_modifier(in->operation, MOD_SAT))
        real = real > 0 ? MIN(real, 1) : 0;
    if (isnan(real))
        return undefined(in);
    return type == TYPE_F64 ? (Double){.real = real}.bits : (Single){.real = (float)real}.bits;
}

/* Rounding */

static int rounding_of(const Operation *operation)
{
    return has_modifier(operation, MOD_RZ)   ? FE_TOWARDZERO
           : has_modifier(operation, MOD_RM) ? FE_DOWNWARD
           : has_modifier(operation, MOD_RP) ? FE_UPWARD
                                             : FE_TONEAREST;
}

/* The mode belongs to the thread, and is FE_TONEAREST everywhere else. What is computed under another must go
   from one volatile to another, or the compiler may move it past the change. */
static void switch_rounding(int from, int to)
{
    if (from != to)
        fesetround(to);
}

static double apply(const Numbers *in, RealFunction *function, int mode)
{
    Type type = part_type(in->operation->types[0]);
    volatile double a = real_of(in, in->a, in->type);
    volatile double b = real_of(in, in->b, in->type);
    volatile double c = real_of(in, in->c, in->type);
    switch_rounding(FE_TONEAREST, mode);
    double wide = function(a, b, c, type);
    volatile double result = type == TYPE_F64 ? wide : (float)wide;
    switch_rounding(mode, FE_TONEAREST);
    return result;
}

/* The ISA does not say whether .ftz flushes a result that only rounding makes normal. */
uint64_t rounded(Numbers *in, RealFunction *function)
{
    double real = apply(in, function, rounding_of(in->operation));
    if (!flushes(in, part_type(in->operation->types[0])) || !(fabs(real) <= FLT_MIN))
        return result_of(in, real);
    if (fabs(real) < FLT_MIN)
        return result_of(in, copysign(0, real));
    return apply(in, function, FE_TOWARDZERO) == real ? result_of(in, real) : undefined(in);
}

/* Arithmetic */

double real_sum(double a, double b, G_GNUC_UNUSED double c, G_GNUC_UNUSED Type type)
{
    return a + b;
}

double real_difference(double a, double b, G_GNUC_UNUSED double c, G_GNUC_UNUSED Type type)
{
    return a - b;
}

static double real_product(double a, double b, G_GNUC_UNUSED double c, G_GNUC_UNUSED Type type)
{
    return a * b;
}

double real_fused_sum(double a, double b, double c, Type type)
{
    return type == TYPE_F64 ? fma(a, b, c) : fmaf((float)a, (float)b, (float)c);
}

double real_quotient(double a, double b, G_GNUC_UNUSED double c, G_GNUC_UNUSED Type type)
{
    return a / b;
}

double real_reciprocal(double a, G_GNUC_UNUSED double b, G_GNUC_UNUSED double c, G_GNUC_UNUSED Type type)
{
    return 1 / a;
}

double real_root(double a, G_GNUC_UNUSED double b, G_GNUC_UNUSED double c, G_GNUC_UNUSED Type type)
{
    return sqrt(a);
}

/* A sum is the same with and without fusing if the product loses nothing. */
uint64_t multiply_reals(Numbers *in)
{
    uint64_t product = rounded(in, real_product);
    if (!in->computation->may_be_fused)
        return product;
    double real = real_of(in, product, in->type);
    bool is_exact =
        apply(in, real_product, FE_DOWNWARD) == real && apply(in, real_product, FE_UPWARD) == real;
    return is_exact ? product : undefined(in);
}

uint64_t with_sign(Numbers *in, uint64_t magnitude, uint64_t sign)
{
    return result_of(in, copysign(real_of(in, magnitude, in->type), sign >> (in->bits - 1) & 1 ? -1 : 1));
}

/* Comparison */

/* Here -0 is less than +0. */
static double extreme_of_two(const Operation *operation, double a, double b)
{
    if (isnan(a) || isnan(b))
        return has_modifier(operation, MOD_KEEPS_NAN) ? NAN : isnan(a) ? b : a;
    bool is_first_less = a < b || (a == b && signbit(a));
    return is_first_less == (operation->opcode == OP_MIN) ? a : b;
}

uint64_t extreme_real(Numbers *in)
{
    uint64_t kept = low_bits(in->bits - has_modifier(in->operation, MOD_ABS));
    double extreme = extreme_of_two(in->operation, real_of(in, in->a & kept, in->type),
                                    real_of(in, in->b & kept, in->type));
    if (in->computation->source_count > 2)
        extreme = extreme_of_two(in->operation, extreme, real_of(in, in->c & kept, in->type));
    uint64_t result = result_of(in, extreme);
    return has_modifier(in->operation, MOD_XORSIGN) ? with_sign(in, result, in->a ^ in->b) : result;
}

uint64_t compare_reals(const Numbers *in)
{
#define BOTH(test) (MODIFIER_BIT(MOD_##test) | MODIFIER_BIT(MOD_##test##U))
    const ModifierSet if_less = BOTH(NE) | BOTH(LT) | BOTH(LE) | MODIFIER_BIT(MOD_NUM);
    const ModifierSet if_equal = BOTH(EQ) | BOTH(LE) | BOTH(GE) | MODIFIER_BIT(MOD_NUM);
    const ModifierSet if_greater = BOTH(NE) | BOTH(GT) | BOTH(GE) | MODIFIER_BIT(MOD_NUM);
#undef BOTH
    const ModifierSet if_unordered = MODIFIER_BIT(MOD_EQU) | MODIFIER_BIT(MOD_NEU) | MODIFIER_BIT(MOD_LTU) |
                                     MODIFIER_BIT(MOD_LEU) | MODIFIER_BIT(MOD_GTU) | MODIFIER_BIT(MOD_GEU) |
                                     MODIFIER_BIT(MOD_NAN);
    double a = real_of(in, in->a, in->type);
    double b = real_of(in, in->b, in->type);
    bool holds = in->operation->modifiers & (a < b    ? if_less
                                             : a == b ? if_equal
                                             : a > b  ? if_greater
                                                      : if_unordered);
    return combined(in, holds != (in->computation->result == 1), in->c);
}

/* To PTX, a zero is normal. */
uint64_t test_real(const Numbers *in)
{
    const Operation *operation = in->operation;
    double magnitude = fabs(real_of(in, in->a, in->type));
    if (isnan(magnitude))
        return has_modifier(operation, MOD_NOTANUMBER);
    if (isinf(magnitude))
        return has_either(operation, MOD_NUMBER, MOD_INFINITE);
    bool is_subnormal = magnitude > 0 && magnitude < (in->type == TYPE_F64 ? DBL_MIN : FLT_MIN);
    return has_either(operation, MOD_NUMBER, MOD_FINITE) ||
           has_modifier(operation, is_subnormal ? MOD_SUBNORMAL : MOD_NORMAL);
}

/* Conversions */

static double real_copy(double a, G_GNUC_UNUSED double b, G_GNUC_UNUSED double c, G_GNUC_UNUSED Type type)
{
    return a;
}

static double whole_part(const Numbers *in)
{
    double real = real_of(in, in->a, in->type);
    return has_modifier(in->operation, MOD_RNI)   ? nearbyint(real)
           : has_modifier(in->operation, MOD_RMI) ? floor(real)
           : has_modifier(in->operation, MOD_RPI) ? ceil(real)
                                                  : trunc(real);
}

uint64_t convert_real(Numbers *in)
{
    return rounds_to_whole(in->operation) ? result_of(in, whole_part(in)) : rounded(in, real_copy);
}

uint64_t convert_integer_to_real(Numbers *in)
{
    int mode = rounding_of(in->operation);
    volatile long double exact = in->sign ? (long double)sign_extended(in->a, in->bits) : (long double)in->a;
    switch_rounding(FE_TONEAREST, mode);
    volatile double real = in->operation->types[0] == TYPE_F64 ? (double)exact : (float)exact;
    switch_rounding(mode, FE_TONEAREST);
    return result_of(in, real);
}

/* A NaN gives 0 unless either type has 64 bits, and then only the result's top bit. */
uint64_t convert_real_to_integer(const Numbers *in)
{
    Type to = in->operation->types[0];
    unsigned bits = type_bits(to);
    double whole = whole_part(in);
    if (isnan(whole))
        return in->bits < 64 && bits < 64 ? 0 : extended(UINT64_C(1) << (bits - 1), bits, type_is_signed(to));
    return saturated(to, fabs(whole) < 0x1p63 ? (int64_t)whole : (__int128)CLAMP(whole, -0x1p64, 0x1p64));
}
