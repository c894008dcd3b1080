/* Seeded properties of every flux, on the vectors that the CPU backend uses. The build compiles this for each
 * instance. */
#pragma once

#define VECTORISED 1

#include "physics/pointwise.h"
#include "tests/support/random.h"

#include <criterion/criterion.h>

/* The extra step expands the instance's name before Criterion pastes it. */
#define NAMED_TEST(suite, name) Test(suite, name)
#define FLUX_TEST(name) NAMED_TEST(fluxes, JOIN(name##_, INSTANCE_ID))
#define NAME_OF(name, needs_logarithms) #name,

enum { TRIALS = 300 };

static const char *const flux_names[] = {SURFACE_FLUXES(NAME_OF)};
static const double TOLERANCE = SINGLE_PRECISION ? 1e-4 : 1e-12;

struct problem {
    struct constants c;
    struct state left, right;
    struct vector normal;
};

static real random_real(uint64_t *seed, double least, double most)
{
    real value = R(0);
    for (int lane = 0; lane < LANES; lane++)
        value[lane] = (scalar)random_between(seed, least, most);
    return value;
}

/* Jumps range from tiny to large, and flows from rest to supersonic. */
static struct problem random_problem(uint64_t *seed)
{
    struct parameters parameters = {
        .lmars_speed = 1.5, .reference_pressure = 1.3, .cleaning_speed = random_between(seed, 0, 2)};
    for (int k = 0; k < GASES; k++) {
        parameters.gamma[k] = random_between(seed, 1.1, 1.9);
        parameters.gas_constant[k] = random_between(seed, 0.3, 3);
    }
    struct vector normal = zero_vector();
    for (int k = 0; k < DIMENSION; k++) {
        parameters.velocity[k] = random_between(seed, -1, 1);
        normal.at[k] = random_real(seed, -1, 1);
    }
    const double jump = pow(10, random_between(seed, -4, -0.2));
    struct state left;
    struct state right;
    for (int v = 0; v < VARIABLES; v++) {
        left.at[v] = random_real(seed, -2, 2);
#if IS_GAS
        if (v < GASES || v == PRESSURE)
            left.at[v] = random_real(seed, 0.5, 2);
#endif
        right.at[v] = left.at[v] * random_real(seed, 1 - jump, 1 + jump);
    }
    const struct constants c = constants_of(&parameters);
    return (struct problem){c, conserved_of(point_of_primitives(c, left)), conserved_of(point_of_primitives(c, right)),
                            scale(R(1) / real_sqrt(squared_length(normal)), normal)};
}

static struct state flux_of(int flux, struct problem p)
{
    return two_point_flux(flux, p.c, point_for_flux(flux, p.c, p.left), point_for_flux(flux, p.c, p.right),
                          normal_of(p.normal));
}

static bool agree_closely(struct state a, struct state b)
{
    bool close = true;
    for (int v = 0; v < VARIABLES; v++)
        for (int lane = 0; lane < LANES; lane++)
            close &= fabs((double)a.at[v][lane] - b.at[v][lane]) <= TOLERANCE * (10 + fabs((double)a.at[v][lane]));
    return close;
}

static void check_every_flux(bool (*holds)(int flux, struct problem p, uint64_t *seed))
{
    uint64_t seed = 5;
    for (int flux = 0; flux < FLUX_COUNT; flux++)
        for (int trial = 0; trial < TRIALS; trial++)
            if (!holds(flux, random_problem(&seed), &seed))
                cr_assert_fail("%s, trial %d", flux_names[flux], trial);
}

static bool is_consistent(int flux, struct problem p, uint64_t *seed)
{
    p.right = p.left;
    return agree_closely(flux_of(flux, p), physical_flux(p.c, point_of(p.c, p.left), normal_of(p.normal)));
}

/* Either side of a face may evaluate it. A volume flux is symmetric even without turning the normal. */
static bool is_symmetric(int flux, struct problem p, uint64_t *seed)
{
    const struct problem swapped = {p.c, p.right, p.left, p.normal};
    const struct problem mirrored = {p.c, p.right, p.left, scale(R(-1), p.normal)};
    return agree_closely(flux_of(flux, p), state_scale(R(-1), flux_of(flux, mirrored))) &&
           (flux >= FLUX_llf || agree_closely(flux_of(flux, p), flux_of(flux, swapped)));
}

/* The volume term doubles its normals. Along an axis, a flux may leave out what is zero there. */
static bool is_linear_in_the_normal(int flux, struct problem p, uint64_t *seed)
{
    if (flux >= FLUX_llf)
        return true;
    const struct point left = point_for_flux(flux, p.c, p.left);
    const struct point right = point_for_flux(flux, p.c, p.right);
    struct state sum = zero_state();
    for (int k = 0; k < DIMENSION; k++)
        sum = state_add(sum, p.normal.at[k], two_point_flux(flux, p.c, left, right, times(2, unit_normal(k))));
    return agree_closely(sum, state_scale(R(2), flux_of(flux, p))) &&
           agree_closely(sum, two_point_flux(flux, p.c, left, right, times(2, normal_of(p.normal))));
}

static struct vector rotated(struct vector a, int plane, double angle)
{
    const int second = (plane + 1) % DIMENSION;
    const struct vector before = a;
    a.at[plane] = R(cos(angle)) * before.at[plane] - R(sin(angle)) * before.at[second];
    a.at[second] = R(sin(angle)) * before.at[plane] + R(cos(angle)) * before.at[second];
    return a;
}

/* A vector's first component has a name that ends in x. */
static struct state rotated_state(struct state u, int plane, double angle)
{
    static const char *const names[] = {CONSERVED_NAMES};
    if (IS_GAS)
        for (int v = 0; v + COMPONENTS <= VARIABLES; v++)
            if (strcmp(names[v] + 1, "x") == 0)
                u = with_vector(u, v, rotated(vector_in(u, v), plane, angle));
    return u;
}

static bool rotates_with_the_frame(int flux, struct problem p, uint64_t *seed)
{
    const int plane = random_integer(seed, 0, DIMENSION - 1);
    const double angle = random_between(seed, 0, 2 * M_PI);
    struct problem turned = {p.c, rotated_state(p.left, plane, angle), rotated_state(p.right, plane, angle),
                             rotated(p.normal, plane, angle)};
    struct vector velocity = zero_vector();
    for (int k = 0; k < DIMENSION; k++)
        velocity.at[k] = splat(p.c.velocity[k]);
    for (int k = 0; k < DIMENSION; k++)
        turned.c.velocity[k] = rotated(velocity, plane, angle).at[k][0];
    return agree_closely(flux_of(flux, turned), rotated_state(flux_of(flux, p), plane, angle));
}

static bool axis_is_a_shortcut(int flux, struct problem p, uint64_t *seed)
{
    const int axis = random_integer(seed, 0, DIMENSION - 1);
    p.normal = add_along(zero_vector(), R(1), unit_normal(axis));
    return agree_closely(flux_of(flux, p), two_point_flux(flux, p.c, point_for_flux(flux, p.c, p.left),
                                                          point_for_flux(flux, p.c, p.right), unit_normal(axis)));
}

FLUX_TEST(consistency) { check_every_flux(is_consistent); }
FLUX_TEST(symmetry) { check_every_flux(is_symmetric); }
FLUX_TEST(linear_in_the_normal) { check_every_flux(is_linear_in_the_normal); }
FLUX_TEST(rotation) { check_every_flux(rotates_with_the_frame); }
FLUX_TEST(axes) { check_every_flux(axis_is_a_shortcut); }

#if EVOLVES_ENTROPY ? GASES == 1 : GASES > 1
#if EVOLVES_ENTROPY
enum { CONSERVING_FLUX = FLUX_etec };
#else
enum { CONSERVING_FLUX = FLUX_chandrashekar };
#endif

/* Tadmor's condition. The entropy potential of a mixture is its gas constant per volume times the flow. Where
 * entropy is evolved it is 0. */
FLUX_TEST(entropy_conservation)
{
    uint64_t seed = 9;
    for (int trial = 0; trial < TRIALS; trial++) {
        const struct problem p = random_problem(&seed);
        const struct point left = point_of(p.c, p.left);
        const struct point right = point_of(p.c, p.right);
        const struct state jump =
            state_jump(diagnose(p.c, left).entropy_variables, diagnose(p.c, right).entropy_variables);
#if EVOLVES_ENTROPY
        real production = R(0);
#else
        real production =
            left.gas_constant * dot(left.velocity, p.normal) - right.gas_constant * dot(right.velocity, p.normal);
#endif
        for (int v = 0; v < VARIABLES; v++)
            production += jump.at[v] * flux_of(CONSERVING_FLUX, p).at[v];
        cr_assert_leq(fabs((double)production[0]), 100 * TOLERANCE, "trial %d", trial);
    }
}
#elif IS_GAS && GASES == 1
FLUX_TEST(log_mean_over_24_decades)
{
    uint64_t seed = 7;
    double worst = 0;
    for (int trial = 0; trial < 20000; trial++) {
        const scalar a = (scalar)pow(10, random_between(&seed, -12, 12));
        const double nearby = a * (1 + pow(10, random_between(&seed, -16, 1)));
        const scalar b = (scalar)(trial % 4 ? nearby : pow(10, random_between(&seed, -12, 12)));
        const long double ratio = ((long double)b - a) / a;
        const long double exact =
            a == b ? a : a * ratio / (fabsl(ratio) < 0.5 ? log1pl(ratio) : logl((long double)b / a));
        const real log_a = real_log(splat(a));
        const real log_b = real_log(splat(b));
        const struct mean_operand first = {splat(a), reciprocal(splat(a)), log_a};
        const struct mean_operand second = {splat(b), reciprocal(splat(b)), log_b};
        const long double errors[] = {log_mean(splat(a), splat(b), log_a, log_b, false)[0] / exact - 1,
                                      inverse_log_mean(splat(a), splat(b), log_a, log_b, false)[0] * exact - 1,
                                      log_mean_of(first, second, false)[0] / exact - 1,
                                      inverse_log_mean_of(first, second, false)[0] * exact - 1};
        for (int i = 0; i < 4; i++) {
            cr_assert(isfinite(errors[i]), "%g, %g", (double)a, (double)b);
            worst = fmax(worst, (double)fabsl(errors[i]));
        }
    }
    /* A logarithm near 28 is rounded by 16 epsilons, and the smallest difference of two is 0.2 or 0.02. */
    cr_expect_leq(worst, SINGLE_PRECISION ? 2e-5 : 4e-13, "%g", worst);
}
#endif

#if CONSERVES_ENERGY && GASES == 1
/* The entropy variables go from those of the outer state to their opposite, and so the production changes its sign. */
FLUX_TEST(a_mortars_dissipation_fades_out)
{
    enum { SAMPLES = 200 };
    uint64_t seed = 8;
    for (int trial = 0; trial < 20; trial++) {
        const struct problem p = random_problem(&seed);
        const struct point q = with_logarithms(point_of(p.c, p.left));
        const struct state own = thermal_state_of(p.c, q);
        struct state w = primitives_of(q);
        w.at[DENSITY] *= R(1.1);
        const struct point outer = with_logarithms(point_of_primitives(p.c, w));
        const struct state variables = thermal_entropy_variables(p.c, q);
        const struct state jump = state_jump(variables, thermal_entropy_variables(p.c, outer));
        double before = 1;
        for (int i = 0; i <= SAMPLES; i++) {
            const struct state flux = mortar_dissipation(p.c, q, thermal_state_of(p.c, outer),
                                                         state_add(variables, R(1 - 2.0 * i / SAMPLES), jump), R(2));
            const double fraction = -flux.at[DENSITY][0] / (0.1 * own.at[DENSITY][0]);
            cr_assert_float_eq(fraction, before, 0.03, "trial %d, sample %d", trial, i);
            before = fraction;
        }
        cr_assert_eq(before, 0);
    }
}
#endif
