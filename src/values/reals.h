/* The exact results of operations on f32 and f64. Private to this folder. */
#pragma once

#include "values/numbers.h"

/* An operation on the sources, which rounds as the processor is set to. */
typedef double RealFunction(double a, double b, double c, Type type);

RealFunction real_sum, real_difference, real_fused_sum, real_quotient, real_reciprocal, real_root;

/* The function of the sources, rounded, flushed and saturated as the operation says. */
uint64_t rounded(Numbers *in, RealFunction *function);
uint64_t multiply_reals(Numbers *in);

/* What the bits stand for, after any .ftz. */
double real_of(const Numbers *in, uint64_t bits, Type type);

uint64_t with_sign(Numbers *in, uint64_t magnitude, uint64_t sign);
uint64_t extreme_real(Numbers *in);
uint64_t compare_reals(const Numbers *in);
uint64_t test_real(const Numbers *in);

uint64_t convert_real(Numbers *in);
uint64_t convert_integer_to_real(Numbers *in);
uint64_t convert_real_to_integer(const Numbers *in);
