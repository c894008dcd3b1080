/* The volume term of a batch of elements, for each volume flux and kind of geometry.
 *     volume term_i = sum over directions and j of split_ij F#(u_i, u_j) . {Ja}, or of weak_ij F(u_j) . Ja_j */
#pragma once

#include "cpu/gather.h"

/* The nodes of a batch, and the direction that is being worked on. On a Cartesian mesh `axis` is that direction,
 * fluxes take the unit normal, and `area` scales them. */
struct sweep {
    int direction, axis;
    real area;
    const struct metric *metrics;
    const struct point *at;
    struct state *residual;
};

POINTWISE struct sweep sweep_of(const struct cpu *cpu, int32_t batch, int direction, int axis, real area)
{
    return (struct sweep){direction,
                          axis,
                          area,
                          axis == ANY_DIRECTION ? metrics_of(cpu, batch, direction) : NULL,
                          cpu->work.points,
                          cpu->work.residual};
}

#define ALONG_AXIS(axis, statement)                                               \
    do {                                                                          \
        const struct sweep sweep = sweep_of(cpu, batch, axis, axis, areas[axis]); \
        statement;                                                                \
    } while (0)

/* Runs a statement with a `sweep` for each direction of `batch`. On a Cartesian mesh each axis gets code of its own. */
#define EACH_SWEEP(statement)                                                                    \
    do {                                                                                         \
        if (cpu->geometry.cells) {                                                               \
            ALONG_AXIS(0, statement);                                                            \
            ALONG_AXIS(1, statement);                                                            \
            if (DIMENSION == 3)                                                                  \
                ALONG_AXIS(DIMENSION - 1, statement);                                            \
        } else {                                                                                 \
            for (int direction = 0; direction < DIMENSION; direction++) {                        \
                const struct sweep sweep = sweep_of(cpu, batch, direction, ANY_DIRECTION, R(1)); \
                statement;                                                                       \
            }                                                                                    \
        }                                                                                        \
    } while (0)

POINTWISE struct normal normal_at(struct sweep sweep, int node)
{
    return sweep.axis == ANY_DIRECTION ? normal_of(vector_of(sweep.metrics[node])) : unit_normal(sweep.axis);
}

POINTWISE struct normal normal_between(struct sweep sweep, int a, int b)
{
    if (sweep.axis != ANY_DIRECTION)
        return unit_normal(sweep.axis);
    return normal_of(vector_mean(vector_of(sweep.metrics[a]), vector_of(sweep.metrics[b])));
}

POINTWISE real weight_for(struct sweep sweep, scalar weight)
{
    return sweep.axis == ANY_DIRECTION ? splat(weight) : weight * sweep.area;
}

/* A logarithmic mean is a long chain of dependent operations. In a loop of their own many such chains overlap. */
static void set_log_means(const struct cpu *cpu, const struct constants *constants, const struct node_pair *pairs,
                          int count, struct log_means *restrict means)
{
    const struct constants c = *constants;
    const struct point *at = cpu->work.points;
    if (cpu->work.smooth)
        for (int i = 0; i < count; i++)
            means[i] = log_means_of(c, at[pairs[i].a], at[pairs[i].b], true);
    else
        for (int i = 0; i < count; i++)
            means[i] = log_means_of(c, at[pairs[i].a], at[pairs[i].b], false);
}

POINTWISE void add_flux_differences(int flux, struct cpu *cpu, struct constants c, struct sweep sweep)
{
    enum { RUN = 24 };
    const struct node_pair *pairs = cpu->operators.pairs[sweep.direction];
    for (int left = cpu->operators.pair_count; left > 0; left -= RUN, pairs += RUN) {
        const int count = smaller(left, RUN);
        struct log_means means[RUN];
        prefetch_some(&cpu->work.prefetch, count);
        if (uses_logarithms(flux))
            set_log_means(cpu, &c, pairs, count, means);
        for (int i = 0; i < count; i++) {
            const struct node_pair pair = pairs[i];
            const struct state shared = volume_flux_given_means(
                flux, c, sweep.at[pair.a], sweep.at[pair.b],
                uses_logarithms(flux) ? means[i] : (struct log_means){R(0)}, normal_between(sweep, pair.a, pair.b));
            sweep.residual[pair.a] = state_add(sweep.residual[pair.a], weight_for(sweep, pair.to_a), shared);
            sweep.residual[pair.b] = state_add(sweep.residual[pair.b], weight_for(sweep, pair.to_b), shared);
        }
    }
}

/* Degree 3 has code of its own for the default flux, with each line of nodes written out. A node's sum then stays in
 * registers. Doing so for every flux would double the time of the build. */
enum { SHORT_LINE = 4, LINE_PAIRS = 6, SHORT_LINES = DIMENSION == 2 ? 4 : 16 };

POINTWISE void set_means_on_lines(bool near, struct cpu *cpu, struct constants c, int direction,
                                  struct log_means *restrict means)
{
    const int stride = integer_power(SHORT_LINE, direction);
    const int32_t *starts = node_table(cpu, 2 * direction, 0);
    for (int line = 0; line < SHORT_LINES; line++) {
        const struct point *at = &cpu->work.points[starts[line]];
        prefetch_some(&cpu->work.prefetch, LINE_PAIRS / 2);
        UNROLL
        for (int i = 0; i < SHORT_LINE; i++) {
            UNROLL
            for (int j = i + 1; j < SHORT_LINE; j++)
                *means++ = log_means_of(c, at[i * stride], at[j * stride], near);
        }
    }
}

static void set_line_means(struct cpu *cpu, const struct constants *c, int direction, struct log_means *means)
{
    if (cpu->work.smooth)
        set_means_on_lines(true, cpu, *c, direction, means);
    else
        set_means_on_lines(false, cpu, *c, direction, means);
}

POINTWISE void add_short_lines(int flux, struct cpu *cpu, struct constants c, struct sweep sweep)
{
    const int stride = integer_power(SHORT_LINE, sweep.direction);
    const int32_t *starts = node_table(cpu, 2 * sweep.direction, 0);
    real weights[SHORT_LINE * SHORT_LINE];
    for (int i = 0; i < SHORT_LINE * SHORT_LINE; i++)
        weights[i] = weight_for(sweep, (scalar)cpu->mesh->basis.split[i]);
    struct log_means all_means[SHORT_LINES * LINE_PAIRS];
    const struct log_means *means = all_means;
    set_line_means(cpu, &c, sweep.direction, all_means);
    for (int line = 0; line < SHORT_LINES; line++) {
        const int first = starts[line];
        const struct point *restrict at = &sweep.at[first];
        struct state *restrict residual = &sweep.residual[first];
        struct state shared[SHORT_LINE][SHORT_LINE];
        prefetch_some(&cpu->work.prefetch, LINE_PAIRS / 2);
        UNROLL
        for (int i = 0; i < SHORT_LINE; i++) {
            struct state sum = residual[i * stride];
            UNROLL
            for (int j = 0; j < i; j++)
                sum = state_add(sum, weights[i * SHORT_LINE + j], shared[j][i]);
            UNROLL
            for (int j = i + 1; j < SHORT_LINE; j++) {
                shared[i][j] = volume_flux_given_means(flux, c, at[i * stride], at[j * stride], *means++,
                                                       normal_between(sweep, first + i * stride, first + j * stride));
                sum = state_add(sum, weights[i * SHORT_LINE + j], shared[i][j]);
            }
            residual[i * stride] = sum;
        }
    }
}

/* Sets or adds the weak derivative of the fluxes on a line of nodes, for the variables from `first` on. */
POINTWISE void add_weak_line(int points, int first, bool adding, const struct cpu *cpu, const struct state *fluxes,
                             struct state *sums, int stride)
{
    for (int i = 0; i < points; i++) {
        struct state sum = adding ? sums[i * stride] : zero_state();
        for (int j = 0; j < points; j++)
            sum = state_add(sum, splat(cpu->operators.weak[i * points + j]), fluxes[j]);
        UNROLL
        for (int v = first; v < VARIABLES; v++)
            sums[i * stride].at[v] = sum.at[v];
    }
}

/* Its loops are short, so degree 3 gains from a constant `points`. */
POINTWISE void add_weak_form(int points, struct cpu *cpu, struct constants c, struct sweep sweep)
{
    const int stride = integer_power(points, sweep.direction);
    const int32_t *starts = node_table(cpu, 2 * sweep.direction, 0);
    for (int line = 0; line < integer_power(points, DIMENSION - 1); line++) {
        struct state fluxes[MAX_POINTS];
        prefetch_some(&cpu->work.prefetch, points * (points - 1) / 2);
        for (int j = 0, node = starts[line]; j < points; j++, node += stride) {
            const struct state flux = physical_flux(c, sweep.at[node], normal_at(sweep, node));
            fluxes[j] = sweep.axis == ANY_DIRECTION ? flux : state_scale(sweep.area, flux);
        }
        add_weak_line(points, 0, true, cpu, fluxes, &sweep.residual[starts[line]], stride);
    }
}

POINTWISE void add_couplings(struct cpu *cpu, struct sweep sweep)
{
    struct coupling *couplings = cpu->work.couplings;
    const struct node_pair *end = cpu->operators.pairs[sweep.direction] + cpu->operators.pair_count;
    for (const struct node_pair *pair = cpu->operators.pairs[sweep.direction]; pair < end; pair++) {
        const int a = pair->a;
        const int b = pair->b;
        const struct normal n = normal_between(sweep, a, b);
        couplings[a] = add_coupling(couplings[a], weight_for(sweep, pair->to_a), sweep.at[a], sweep.at[b], n);
        couplings[b] = add_coupling(couplings[b], weight_for(sweep, pair->to_b), sweep.at[b], sweep.at[a], n);
    }
}

/* Sets cpu->work.points, and returns which lanes are physical at every node. */
static mask set_points(struct cpu *cpu, const struct constants *constants, int32_t batch, bool logarithms)
{
    const struct constants c = *constants;
    const struct state *state = element_batch(cpu, cpu->state, batch);
    struct point *points = cpu->work.points;
    const int nodes = cpu->nodes;
    mask physical = in_all_lanes(true);
    for (int node = 0; node < nodes; node++) {
        points[node] = point_of(c, state[node]);
        physical &= is_physical(points[node]);
    }
    /* Where the flow is smooth nothing reads the logarithms, so leaving them out changes no bit in any lane. */
    mask smooth = in_all_lanes(true);
    for (int node = 1; logarithms && node < nodes; node++)
        smooth &= is_near(points[node], points[0]);
    cpu->work.smooth = all_lanes(smooth);
    if (!cpu->work.smooth)
        for (int node = 0; node < nodes; node++)
            points[node] = with_logarithms(points[node]);
    return physical;
}

static void add_nonconservative(struct cpu *cpu, int32_t batch, const real *areas)
{
    EACH_SWEEP(add_couplings(cpu, sweep));
    for (int node = 0; node < cpu->nodes; node++) {
        cpu->work.residual[node] =
            with_coupling(cpu->work.residual[node], cpu->work.points[node], cpu->work.couplings[node]);
        cpu->work.couplings[node] = no_coupling();
    }
}

/* These add to cpu->work.residual, from cpu->work.points. */
typedef void volume_function(struct cpu *cpu, const struct constants *constants, int32_t batch, const real *areas);

static void volume_weak(struct cpu *cpu, const struct constants *constants, int32_t batch, const real *areas)
{
    const struct constants c = *constants;
    if (cpu->points == 4)
        EACH_SWEEP(add_weak_form(4, cpu, c, sweep));
    else
        EACH_SWEEP(add_weak_form(cpu->points, cpu, c, sweep));
}

#define DEFINE_VOLUME(name, needs_logarithms)                                                                       \
    static void volume_##name(struct cpu *cpu, const struct constants *constants, int32_t batch, const real *areas) \
    {                                                                                                               \
        const struct constants c = *constants;                                                                      \
        if ((needs_logarithms) && strcmp(#name, DEFAULT_VOLUME_FLUX) == 0 && cpu->points == SHORT_LINE)             \
            EACH_SWEEP(add_short_lines(FLUX_##name, cpu, c, sweep));                                                \
        else                                                                                                        \
            EACH_SWEEP(add_flux_differences(FLUX_##name, cpu, c, sweep));                                           \
    }
VOLUME_FLUXES(DEFINE_VOLUME)

static volume_function *volume_for(int flux)
{
#define VOLUME_ENTRY(name, needs_logarithms) volume_##name,
    static volume_function *const functions[] = {volume_weak, VOLUME_FLUXES(VOLUME_ENTRY)};
    return functions[flux - WEAK_FORM];
}
