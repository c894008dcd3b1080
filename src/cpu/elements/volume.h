/* The volume term of a batch of elements, for each volume flux and kind of geometry.
 *     volume term_i = sum over directions and j of split_ij F#(u_i, u_j) . {Ja}, or of weak_ij F(u_j) . Ja_j */
#pragma once

#include "cpu/elements/gravity.h"
#include "cpu/elements/weak_matrix.h"

/* At a time, so that they stay in the first-level cache. */
enum { MAX_MEANS = 96 };

POINTWISE int pairs_on_line(int points) { return points * (points - 1) / 2; }

POINTWISE void set_means(int points, bool near, struct cpu *cpu, struct constants c, int direction, struct range lines,
                         struct log_means *restrict means)
{
    const int stride = integer_power(points, direction);
    const int32_t *starts = node_table(cpu, 2 * direction, 0);
    for (int line = lines.first; line < lines.first + lines.count; line++) {
        const struct point *at = &cpu->work.points[starts[line]];
        if (points == SHORT_LINE) {
            prefetch_some(&cpu->work.prefetch);
            UNROLL
            for (int i = 0; i < SHORT_LINE - 1; i++) {
                UNROLL
                for (int j = i + 1; j < SHORT_LINE; j++)
                    *means++ = log_means_of(c, at[i * stride], at[j * stride], near);
            }
            continue;
        }
        for (int i = 0; i < points - 1; i++) {
            prefetch_some(&cpu->work.prefetch);
            for (int j = i + 1; j < points; j++)
                *means++ = log_means_of(c, at[i * stride], at[j * stride], near);
        }
    }
}

/* A logarithmic mean is a long chain of dependent operations. In a loop of their own many such chains overlap. */
static void set_log_means(struct cpu *cpu, const struct constants *c, int direction, struct range lines,
                          struct log_means *means)
{
    if (cpu->points == SHORT_LINE && cpu->work.smooth)
        set_means(SHORT_LINE, true, cpu, *c, direction, lines, means);
    else if (cpu->points == SHORT_LINE)
        set_means(SHORT_LINE, false, cpu, *c, direction, lines, means);
    else if (cpu->work.smooth)
        set_means(cpu->points, true, cpu, *c, direction, lines, means);
    else
        set_means(cpu->points, false, cpu, *c, direction, lines, means);
}

/* What a pair's flux adds to its first node, and to its second. */
struct pair_weights {
    real first, second;
};

POINTWISE void add_line(int flux, int points, struct cpu *cpu, struct constants c, struct sweep sweep, int first,
                        const struct pair_weights *weights, const struct log_means *means)
{
    const ptrdiff_t stride = integer_power(points, sweep.direction);
    const ptrdiff_t end = first + points * stride;
    for (ptrdiff_t a = first; a + stride != end; a += stride) {
        if (a == first || points != SHORT_LINE)
            prefetch_some(&cpu->work.prefetch);
        const struct point own = sweep.at[a];
        const struct normal own_normal = normal_at(sweep, a);
        struct state sum = sweep.residual[a];
        for (ptrdiff_t b = a + stride; b != end; b += stride, weights++) {
            const struct state shared = volume_flux_given_means(
                flux, c, own, sweep.at[b], uses_logarithms(flux) ? *means++ : (struct log_means){R(0)},
                pair_normal(own_normal, normal_at(sweep, b)));
            sum = state_add(sum, weights->first, shared);
            sweep.residual[b] = state_add(sweep.residual[b], weights->second, shared);
        }
        sweep.residual[a] = sum;
    }
}

POINTWISE void add_flux_differences(int flux, struct cpu *cpu, struct constants c, struct sweep sweep, struct range all)
{
    const int points = cpu->points;
    const int pairs = pairs_on_line(points);
    const int32_t *starts = node_table(cpu, 2 * sweep.direction, 0);
    const scalar *split = OPERATOR(cpu->view.split);
    struct pair_weights weights[MAX_POINTS * (MAX_POINTS - 1) / 2];
    for (int i = 0, pair = 0; i < points; i++)
        for (int j = i + 1; j < points; j++)
            weights[pair++] = (struct pair_weights){pair_weight(sweep, split[i * points + j]),
                                                    pair_weight(sweep, split[j * points + i])};
    for (struct range lines = all; lines.first < all.first + all.count; lines.first += lines.count) {
        struct log_means means[MAX_MEANS];
        lines.count = smaller(MAX_MEANS / pairs, all.first + all.count - lines.first);
        if (uses_logarithms(flux) || has_gravity_along(cpu, sweep))
            set_log_means(cpu, &c, sweep.direction, lines, means);
        if (has_gravity_along(cpu, sweep))
            add_forces(cpu, &c, sweep.batch, sweep.direction, lines, means);
        if (flux == WEAK_FORM)
            continue;
        for (int i = 0; i < lines.count; i++)
            add_line(flux, points, cpu, c, sweep, starts[lines.first + i], weights, &means[i * pairs]);
    }
}

/* With the line written out, each node is summed once. Only the default flux gets this, for the time of the build.
 * The first direction sets the residual. */
POINTWISE void add_short_lines(int flux, struct cpu *cpu, struct constants c, struct sweep sweep, struct range lines)
{
    const int stride = integer_power(SHORT_LINE, sweep.direction);
    const int32_t *starts = node_table(cpu, 2 * sweep.direction, 0);
    real weights[SHORT_LINE * SHORT_LINE];
    for (int i = 0; i < SHORT_LINE * SHORT_LINE; i++)
        weights[i] = pair_weight(sweep, (scalar)cpu->mesh->basis.split[i]);
    struct log_means all_means[SHORT_LINES * SHORT_PAIRS];
    const struct log_means *means = all_means;
    set_log_means(cpu, &c, sweep.direction, lines, all_means);
    if (has_gravity_along(cpu, sweep))
        add_forces(cpu, &c, sweep.batch, sweep.direction, lines, all_means);
    for (int line = lines.first; line < lines.first + lines.count; line++) {
        const int first = starts[line];
        const struct point *restrict at = &sweep.at[first];
        struct state *restrict residual = &sweep.residual[first];
        struct state shared[SHORT_LINE][SHORT_LINE];
        if (DIMENSION == 3 && sweep.axis == ANY_DIRECTION)
            for (int i = 0; i < SHORT_LINE; i++)
                prefetch_now(&sweep.metrics[starts[line + 1] + i * stride], sizeof(struct metric));
        prefetch_some(&cpu->work.prefetch);
        UNROLL
        for (int i = 0; i < SHORT_LINE; i++) {
            struct state sum = sweep.direction > 0 ? residual[i * stride] : zero_state();
            UNROLL
            for (int j = 0; j < i; j++)
                sum = state_add(sum, weights[i * SHORT_LINE + j], shared[j][i]);
            UNROLL
            for (int j = i + 1; j < SHORT_LINE; j++) {
                shared[i][j] = volume_flux_given_means(
                    flux, c, at[i * stride], at[j * stride], *means++,
                    pair_normal(normal_at(sweep, first + i * stride), normal_at(sweep, first + j * stride)));
                sum = state_add(sum, weights[i * SHORT_LINE + j], shared[i][j]);
            }
            residual[i * stride] = sum;
            if (DIMENSION == 3 && i == 0)
                prefetch_some(&cpu->work.prefetch);
        }
    }
}

static void add_weak_line(const struct cpu *cpu, const struct state *fluxes, const struct weak_line *to){
    WITH_CONSTANT_POINTS(apply_weak_matrix(points, cpu, VARIABLES, (const real *)fluxes, VARIABLES, *to))}

/* Its loops are short, so degree 3 gains from a constant `points`. */
POINTWISE void add_weak_form(int points, struct cpu *cpu, struct constants c, struct sweep sweep)
{
    const int stride = integer_power(points, sweep.direction);
    const int32_t *starts = node_table(cpu, 2 * sweep.direction, 0);
    for (int line = 0; line < integer_power(points, DIMENSION - 1); line++) {
        struct state fluxes[MAX_POINTS];
        prefetch_some(&cpu->work.prefetch);
        for (int j = 0, node = starts[line]; j < points; j++, node += stride)
            fluxes[j] = physical_flux(c, sweep.at[node], normal_at(sweep, node));
        prefetch_some(&cpu->work.prefetch);
        const struct weak_line to = {(real *)&sweep.residual[starts[line]], (ptrdiff_t)stride * VARIABLES,
                                     weight_for(sweep, 1), true};
        if (points == SHORT_LINE)
            apply_weak_matrix(SHORT_LINE, cpu, VARIABLES, (const real *)fluxes, VARIABLES, to);
        else
            add_weak_line(cpu, fluxes, &to);
    }
}

POINTWISE void add_couplings(int points, struct cpu *cpu, real fraction, struct sweep sweep)
{
    const int stride = integer_power(points, sweep.direction);
    const int32_t *starts = node_table(cpu, 2 * sweep.direction, 0);
    real weights[MAX_POINTS * MAX_POINTS];
    for (int i = 0; i < points * points; i++)
        weights[i] = weight_for(sweep, (scalar)cpu->mesh->basis.split[i]) * fraction;
    struct coupling *restrict couplings = cpu->work.couplings;
    for (int line = 0; line < integer_power(points, DIMENSION - 1); line++)
        for (int i = 0, a = starts[line]; i < points; i++, a += stride) {
            struct coupling sum = couplings[a];
            for (int j = 0, b = starts[line]; j < points; j++, b += stride)
                if (j != i)
                    sum = add_coupling(sum, weights[i * points + j], sweep.at[b], normal_between(sweep, a, b));
            couplings[a] = sum;
        }
}

/* Sets cpu->work.points, and returns which lanes are physical at every node. */
static mask set_points(struct cpu *cpu, const struct constants *constants, int32_t batch, bool logarithms)
{
    const struct constants c = *constants;
    const struct state *state = states_of(cpu->view.state, batch);
    struct point *points = cpu->work.points;
    const int nodes = cpu->nodes;
    const struct point first = point_of(c, state[0]);
    mask physical = in_all_lanes(true);
    mask smooth = in_all_lanes(true);
    for (int node = 0; node < nodes; node++) {
        if (node % 2)
            prefetch_some(&cpu->work.prefetch);
        const struct point q = point_of(c, state[node]);
        points[node] = q;
        physical &= is_physical(q);
        smooth &= is_near(q, first);
    }
    /* Where the flow is smooth nothing reads the logarithms, so leaving them out changes no bit in any lane. */
    cpu->work.smooth = !logarithms || all_lanes(smooth);
    if (!cpu->work.smooth)
        for (int node = 0; node < nodes; node++)
            points[node] = with_logarithms(points[node]);
    return physical;
}

/* Among the first of cpu->work.points. */
POINTWISE bool has_nonconservative_terms(const struct cpu *cpu, struct constants c, int count)
{
    mask coupled = in_all_lanes(false);
    if (HAS_NONCONSERVATIVE_TERMS)
        for (int node = 0; node < count; node++)
            coupled |= may_couple(c, cpu->work.points[node]);
    return any_lane(coupled);
}

/* Adds this fraction of the volume term's, and those that cpu->work.couplings holds. */
static void add_nonconservative(struct cpu *cpu, const struct constants *constants, int32_t batch, real fraction)
{
    if (!HAS_NONCONSERVATIVE_TERMS || !cpu->work.coupled)
        return;
    const struct constants c = *constants;
    if (cpu->points == SHORT_LINE)
        EACH_SWEEP(add_couplings(SHORT_LINE, cpu, fraction, sweep));
    else
        EACH_SWEEP(add_couplings(cpu->points, cpu, fraction, sweep));
    for (int node = 0; node < cpu->nodes; node++) {
        cpu->work.residual[node] =
            with_coupling(c, cpu->work.residual[node], cpu->work.points[node], cpu->work.couplings[node]);
        cpu->work.couplings[node] = no_coupling();
    }
}

static void clear_residual(struct cpu *cpu) { memset(cpu->work.residual, 0, cpu->nodes * sizeof(struct state)); }

/* These set cpu->work.residual and add to cpu->work.forces, from cpu->work.points. */
typedef void volume_function(struct cpu *cpu, const struct constants *constants, int32_t batch);

static void volume_weak(struct cpu *cpu, const struct constants *constants, int32_t batch)
{
    const struct constants c = *constants;
    clear_residual(cpu);
    if (cpu->points == SHORT_LINE)
        EACH_SWEEP(add_weak_form(SHORT_LINE, cpu, c, sweep));
    else
        EACH_SWEEP(add_weak_form(cpu->points, cpu, c, sweep));
    if (cpu->view.potential.width) /* which keeps its pairs */
        EACH_SWEEP_BY_PLANES(cpu->points, add_flux_differences(WEAK_FORM, cpu, c, sweep, lines));
}

#define DEFINE_VOLUME(name, needs_logarithms)                                                             \
    static void volume_##name(struct cpu *cpu, const struct constants *constants, int32_t batch)          \
    {                                                                                                     \
        const struct constants c = *constants;                                                            \
        if ((needs_logarithms) && strcmp(#name, DEFAULT_VOLUME_FLUX) == 0 && cpu->points == SHORT_LINE) { \
            EACH_SWEEP_BY_PLANES(SHORT_LINE, add_short_lines(FLUX_##name, cpu, c, sweep, lines));         \
            return;                                                                                       \
        }                                                                                                 \
        clear_residual(cpu);                                                                              \
        EACH_SWEEP_BY_PLANES(cpu->points, add_flux_differences(FLUX_##name, cpu, c, sweep, lines));       \
    }
VOLUME_FLUXES(DEFINE_VOLUME)

static volume_function *volume_for(int flux)
{
#define VOLUME_ENTRY(name, needs_logarithms) volume_##name,
    static volume_function *const functions[] = {volume_weak, VOLUME_FLUXES(VOLUME_ENTRY)};
    return functions[flux - WEAK_FORM];
}
