/* The logarithmic mean (b - a)/(log b - log a) of positive numbers, from logarithms that are computed once per node.
 * Close numbers take a series in z = ((b - a)/(b + a))^2, after Ismail and Roe (2009). Both branches share one
 * division, and no intermediate is larger than a + b, so single precision does not overflow. */
#pragma once

#include "physics/real.h"

#define SERIES_RANGE (SINGLE_PRECISION ? 0.1 : 0.01)

/* A constant `known_close` lets the compiler drop the other branch. It changes no result. */
POINTWISE mask are_close(real difference, real sum, bool known_close)
{
    return known_close ? in_all_lanes(true) : real_abs(difference) < R(SERIES_RANGE) * sum;
}

/* Any two numbers that are this near to one reference are close. */
POINTWISE mask is_near_for_series(real a, real reference)
{
    return real_abs(a - reference) < R(0.99 * SERIES_RANGE) * reference;
}

POINTWISE real log_mean(real a, real b, real log_a, real log_b, bool known_close)
{
    const real sum = a + b;
    const real difference = b - a;
    const mask close = are_close(difference, sum, known_close);
    const real quotient = divide(difference, choose(close, sum, log_b - log_a));
    const real z = square(quotient);
    const real series = R(0.5) - z * (R(1.0 / 6) + z * (R(2.0 / 45) + z * R(22.0 / 945)));
    return choose(close, sum * series, quotient);
}

POINTWISE real inverse_log_mean(real a, real b, real log_a, real log_b, bool known_close)
{
    const real sum = a + b;
    const real difference = b - a;
    const mask close = are_close(difference, sum, known_close);
    const real inverse = reciprocal(choose(close, sum, difference));
    const real z = square(difference * inverse);
    const real series = R(2) + z * (R(2.0 / 3) + z * (R(2.0 / 5) + z * R(2.0 / 7)));
    return inverse * choose(close, series, log_b - log_a);
}

/* The same two from a number's inverse too, by a series in w = (b - a)^2/(a b). Close numbers then need no division. */
struct mean_operand {
    real value, inverse, log;
};

POINTWISE real series_variable(struct mean_operand a, struct mean_operand b)
{
    return (b.value - a.value) * (a.inverse - b.inverse);
}

POINTWISE mask is_in_series_range(real w)
{
    return w < R(4 * SERIES_RANGE * SERIES_RANGE / (1 - SERIES_RANGE * SERIES_RANGE));
}

POINTWISE real log_mean_of(struct mean_operand a, struct mean_operand b, bool known_close)
{
    const real w = series_variable(a, b);
    const real series =
        (a.value + b.value) * (R(0.5) - w * (R(1.0 / 24) - w * (R(11.0 / 1440) - w * R(191.0 / 120960))));
    return known_close ? series : choose(is_in_series_range(w), series, divide(b.value - a.value, b.log - a.log));
}

POINTWISE real inverse_log_mean_of(struct mean_operand a, struct mean_operand b, bool known_close)
{
    const real w = series_variable(a, b);
    const real series = (a.inverse + b.inverse) * (R(0.5) - w * (R(1.0 / 12) - w * (R(1.0 / 60) - w * R(1.0 / 280))));
    return known_close ? series : choose(is_in_series_range(w), series, divide(b.log - a.log, b.value - a.value));
}
