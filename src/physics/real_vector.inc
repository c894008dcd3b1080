/* `real` as a CPU vector. No lane's result depends on another lane. */
#pragma once

#include "physics/vector_width.h"

#include <stdint.h>

#if SINGLE_PRECISION
typedef uint32_t scalar_bits;
#define MANTISSA_BITS 23
#define X86_SUFFIX _ps
#else
typedef uint64_t scalar_bits;
#define MANTISSA_BITS 52
#define X86_SUFFIX _pd
#endif

typedef scalar real __attribute__((vector_size(VECTOR_BYTES)));
typedef scalar_bits real_bits __attribute__((vector_size(VECTOR_BYTES)));
typedef __typeof__((real){0} < (real){0}) mask;

enum { LANES = VECTOR_BYTES / sizeof(scalar) };

/* Unlike adding zero, subtracting it changes no number, so the compiler drops it. */
POINTWISE real splat(scalar value) { return value - (real){0}; }

POINTWISE real divide(real a, real b) { return a / b; }
POINTWISE real real_abs(real a) { return (real)((real_bits)a & ~(real_bits)splat((scalar)-0.0)); }

#ifdef __SSE2__
#include <immintrin.h>
#if VECTOR_BYTES == 64
#define X86(name) JOIN(_mm512_##name, X86_SUFFIX)
#elif VECTOR_BYTES == 32
#define X86(name) JOIN(_mm256_##name, X86_SUFFIX)
#else
#define X86(name) JOIN(_mm_##name, X86_SUFFIX)
#endif
#endif

/* No other processor has both extensions. Its division is faster than the steps below. */
#if defined __SSE4A__ && defined __AVX512VP2INTERSECT__
#define IS_ZEN_5
#endif

#if VECTOR_BYTES == 64 && !SINGLE_PRECISION && !defined IS_ZEN_5
/* Division limits the speed of the means and the face fluxes. A 14-bit estimate and two Newton steps avoid it. */
POINTWISE real reciprocal(real a)
{
    real x = _mm512_rcp14_pd(a);
    UNROLL
    for (int step = 0; step < 2; step++)
        x = _mm512_fmadd_pd(x, _mm512_fnmadd_pd(a, x, splat(1)), x);
    return x;
}
#else
POINTWISE real reciprocal(real a) { return 1 / a; }
#endif

#if VECTOR_BYTES == 32
POINTWISE real choose(mask condition, real a, real b) { return X86(blendv)(b, a, (real)condition); }
POINTWISE bool all_lanes(mask condition) { return X86(movemask)((real)condition) == (1 << LANES) - 1; }
#else
/* For AVX-512, gcc makes one instruction of the sum and two of the `or`. */
POINTWISE real choose(mask condition, real a, real b)
{
    const mask from_a = (mask)a & condition;
    const mask from_b = (mask)b & ~condition;
    return (real)(VECTOR_BYTES == 64 ? from_a + from_b : from_a | from_b);
}

POINTWISE bool all_lanes(mask condition)
{
#if VECTOR_BYTES == 64
    return !_mm512_cmpeq_epi32_mask((__m512i)condition, _mm512_setzero_si512());
#else
    bool all = true;
    for (int lane = 0; lane < LANES; lane++)
        all &= condition[lane] != 0;
    return all;
#endif
}
#endif

POINTWISE bool any_lane(mask condition) { return !all_lanes(~condition); }

#ifdef __SSE2__
POINTWISE real real_min(real a, real b) { return X86(min)(a, b); }
POINTWISE real real_max(real a, real b) { return X86(max)(a, b); }
POINTWISE real real_sqrt(real a) { return X86(sqrt)(a); }
#else
POINTWISE real real_min(real a, real b) { return choose(a < b, a, b); }
POINTWISE real real_max(real a, real b) { return choose(a > b, a, b); }
POINTWISE real real_sqrt(real a)
{
    for (int lane = 0; lane < LANES; lane++)
        a[lane] = SCALAR_MATH(sqrt)(a[lane]);
    return a;
}
#endif

/* With a = n log 2 + r, this is 2^n times a series in r. It is inline like real_log, and never overflows or gives 0. */
POINTWISE real real_exp(real a)
{
    const scalar bound = SINGLE_PRECISION ? 87 : 708;
    a = real_min(splat(bound), real_max(splat(-bound), a));

    /* Adding this rounds to an integer, and leaves that in the mantissa. */
    const scalar magic = (scalar)(UINT64_C(3) << (MANTISSA_BITS - 1));
    const real rounded = a * (scalar)M_LOG2E + magic;
    const real n = rounded - magic;
    const real r = a - n * (scalar)0.693359375 + n * (scalar)2.1219444005469058e-4;
    real series = splat(1);
    UNROLL
    for (int term = SINGLE_PRECISION ? 7 : 13; term > 0; term--)
        series = series * (r * (scalar)(1.0 / term)) + 1;
    return series * (real)((real_bits)splat(1) + ((real_bits)rounded << MANTISSA_BITS));
}

/* For positive normal numbers; the kernels check that their states are. It is inline because a library call would
 * spill every vector register. With a = 2^e m and m within a factor sqrt(2) of 1,
 * log a = e log 2 + 2 atanh((m - 1)/(m + 1)). */
POINTWISE real real_log(real a)
{
    const real_bits one = (real_bits)splat(1);
    const real_bits biased_exponent = ((real_bits)a + one - (real_bits)splat((scalar)M_SQRT1_2)) >> MANTISSA_BITS;
    const real mantissa = (real)((real_bits)a + one - (biased_exponent << MANTISSA_BITS));

    /* An integer placed in the mantissa of 2^MANTISSA_BITS is added to it, which converts it. */
    const real_bits magic = (real_bits)splat((scalar)((scalar_bits)1 << MANTISSA_BITS));
    const real exponent = (real)(magic | biased_exponent) - (real)(magic | (one >> MANTISSA_BITS));

    const real ratio = (mantissa - 1) / (mantissa + 1);
    const real z = ratio * ratio;
    const real z2 = z * z;
    real even = splat(0);
    real odd = splat(0);
    for (int term = SINGLE_PRECISION ? 4 : 8; term >= 0; term -= 2) {
        even = even * z2 + (scalar)(2.0 / (2 * term + 1));
        odd = odd * z2 + (scalar)(2.0 / (2 * term + 3));
    }
    return exponent * (scalar)M_LN2 + ratio * (even + z * odd);
}

/* For a base that is not negative. */
POINTWISE real real_pow(real a, real b) { return real_exp(b * real_log(a)); }

POINTWISE real root(real a) { return real_sqrt(a); }
