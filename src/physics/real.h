/* The number type of pointwise code. Before including this, a translation unit defines
 *   SINGLE_PRECISION  1 for float, 0 for double
 *   VECTORISED        1 if a `real` is a CPU vector of independent lanes, 0 if it is one `scalar`
 *
 * Pointwise code does not branch on data: it compares to get a `mask`, joins masks with & and |, and calls choose().
 * It writes every constant as R(...), so that single precision never widens. */
#pragma once

#include "base/portable.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>

#if SINGLE_PRECISION
typedef float scalar;
#define SCALAR_MAX FLT_MAX
#define SCALAR_MIN FLT_MIN
#define SCALAR_EPSILON FLT_EPSILON
#define SCALAR_MATH(name) name##f
#else
typedef double scalar;
#define SCALAR_MAX DBL_MAX
#define SCALAR_MIN DBL_MIN
#define SCALAR_EPSILON DBL_EPSILON
#define SCALAR_MATH(name) name
#endif

#if VECTORISED
#include "physics/real_vector.inc"
#else
#include "physics/real_scalar.inc"
#endif

#define R(constant) splat((scalar)(constant))

POINTWISE mask in_all_lanes(bool value) { return R(value) > R(0); }
POINTWISE real square(real a) { return a * a; }
POINTWISE real mean(real a, real b) { return R(0.5) * (a + b); }
POINTWISE real clamp(real a, real least, real most) { return real_min(real_max(a, least), most); }
POINTWISE mask is_positive_and_finite(real a) { return (a > R(0)) & (a <= R(SCALAR_MAX)); }
