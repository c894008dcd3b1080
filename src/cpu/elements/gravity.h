/* Gravity in the elements. See physics/gravity.h.
 *     dm/dt -= rho grad phi,   dE/dt -= m . grad phi */
#pragma once

#include "cpu/elements/sweep.h"

#if HAS_GRAVITY
/* Along most axes of a box the potential is constant, and every term is zero. */
POINTWISE bool has_gravity_along(const struct cpu *cpu, struct sweep sweep)
{
    return cpu->view.potential.width && cpu->gravity_axes[sweep.batch] >> sweep.direction & 1;
}

POINTWISE void add_forces_on_lines(int points, struct cpu *cpu, struct constants c, struct sweep sweep,
                                   struct range lines, const struct log_means *means)
{
    const int stride = integer_power(points, sweep.direction);
    const int32_t *starts = node_table(cpu, 2 * sweep.direction, 0);
    const real *potential = item_of(cpu->view.potential, sweep.batch);
    real split[MAX_POINTS * MAX_POINTS];
    for (int i = 0; i < points * points; i++)
        split[i] = weight_for(sweep, OPERATOR(cpu->view.split)[i]);
    struct vector *restrict forces = cpu->work.forces;
    real work_defect = R(0);
    for (int line = lines.first; line < lines.first + lines.count; line++)
        for (int i = 0, a = starts[line]; i < points - 1; i++, a += stride) {
            const struct point own = sweep.at[a];
            struct vector force = forces[a];
            real work = R(0);
            for (int j = i + 1, b = a + stride; j < points; j++, b += stride) {
                const struct gravity_pair gravity_pair =
                    gravity_between(c, own, sweep.at[b], potential[b] - potential[a], *means++, cpu->work.smooth);
                const struct normal n = normal_between(sweep, a, b);
                force = add_along(force, split[i * points + j] * gravity_pair.first, n);
                forces[b] = add_along(forces[b], -split[j * points + i] * gravity_pair.second, n);
                work += split[i * points + j] * gravity_work_defect(gravity_pair, own, sweep.at[b], n);
            }
            forces[a] = force;
            work_defect +=
                OPERATOR(cpu->view.node_weights)[a] * work; /* by summation by parts, b has the same factor */
        }
    cpu->work.work_defect += CONSERVES_ENERGY ? work_defect : R(0);
}

/* The volume term calls this while it has the lines' means. */
static void add_forces(struct cpu *cpu, const struct constants *constants, int32_t batch, int direction,
                       struct range lines, const struct log_means *means)
{
    const struct constants c = *constants;
    if (cpu->points == SHORT_LINE)
        ONE_SWEEP(direction, add_forces_on_lines(SHORT_LINE, cpu, c, sweep, lines, means));
    else
        ONE_SWEEP(direction, add_forces_on_lines(cpu->points, cpu, c, sweep, lines, means));
}

/* Moves those sums to cpu->work.residual. */
static void add_gravity(struct cpu *cpu)
{
    const struct point *points = cpu->work.points;
    struct state *restrict residual = cpu->work.residual;
    struct vector *restrict forces = cpu->work.forces;
    const int nodes = cpu->nodes;
    real pressure = R(0);
    for (int node = 0; node < nodes; node++)
        pressure += OPERATOR(cpu->view.node_weights)[node] * points[node].pressure;
    const real work_defect = cpu->work.work_defect / pressure;
    for (int node = 0; node < nodes; node++) {
        residual[node] = with_added_energy(with_gravity(residual[node], points[node], forces[node]),
                                           work_defect * points[node].pressure);
        forces[node] = zero_vector();
    }
    cpu->work.work_defect = R(0);
}

/* With self-gravity, from the outward mass fluxes in cpu->work.inflows. */
static void add_potential_jumps(struct cpu *cpu, int32_t batch)
{
    const scalar lift = cpu->inverse_weights[0];
    const int count = cpu->face_nodes;
    for (int face = 0; face < FACES; face++) {
        const int32_t *nodes = node_table(cpu, face, 0);
        const real *jumps = components_of(cpu->view.potential_jumps, batch, face, 1);
        for (int i = 0; i < count; i++)
            cpu->work.residual[nodes[i]] = with_potential_jump(
                cpu->work.residual[nodes[i]], cpu->work.points[nodes[i]].density, cpu->work.inflows[face * count + i],
                scale(R(face % 2 ? 1 : -1), batch_metric(cpu->view.cartesian, cpu, batch, face / 2, nodes[i])),
                lift * jumps[i]);
    }
}
#else
POINTWISE bool has_gravity_along(const struct cpu *cpu, struct sweep sweep) { return false; }
static void add_forces(struct cpu *cpu, const struct constants *c, int32_t batch, int direction, struct range lines,
                       const struct log_means *means)
{
}
static void add_gravity(struct cpu *cpu) {}
static void add_potential_jumps(struct cpu *cpu, int32_t batch) {}
#endif
