/* The tracers' advection in the elements. See physics/tracers.h. */
#pragma once

#include "cpu/elements/paired.h"
#include "cpu/faces/tracers.h"

#if IS_GAS
/* What a source adds to a node, or takes from it, is of the node's own gas. */
static void add_source_transport(const struct cpu *cpu, int32_t batch)
{
    real *transport = transport_of(cpu, cpu->view.first_large + batch * LANES);
    real *masses = cpu->work.mass_sources;
    for (int node = 0; node < cpu->nodes; node++)
        masses[node] *= node_volume(&cpu->view, batch, node);
    add_transport(cpu, &transport[0], -sum_of(cpu->nodes, masses));
    for (int k = 0; k < cpu->view.tracers.width; k++) {
        const real *values = components_of(cpu->view.tracers, batch, k, 1);
        real sum = R(0);
        for (int node = 0; node < cpu->nodes; node++)
            sum += masses[node] * values[node];
        add_transport(cpu, &transport[1 + k], -sum);
    }
}

/* Turns the faces' mass fluxes in cpu->work.inflows into speeds times the step. Returns a bit for each face that gas
 * enters in some lane. */
POINTWISE unsigned set_inflows(int lines, const struct cpu *cpu, const struct stage *stage, int32_t batch)
{
    const scalar lift = (scalar)stage->step * cpu->inverse_weights[0];
    const scalar fastest = (scalar)stage->parameters.fastest_rate;
    real *restrict inflows = cpu->work.inflows;
    unsigned entered = 0;
    for (int face = 0; face < FACES; face++, inflows += lines) {
        real least = R(0);
        for (int node = 0; node < lines; node++)
            least = real_min(least, inflows[node]);
        if (!any_lane(least < R(0)))
            continue;
        entered |= 1U << face;
        const int32_t *own = node_table(cpu, face, 0);
        for (int node = 0; node < lines; node++) {
            const real per_mass =
                inverse_jacobian_at(&cpu->view, batch, own[node]) * reciprocal(cpu->work.points[own[node]].density);
            inflows[node] = lift * inflow_speed(inflows[node], per_mass, fastest);
        }
    }
    return entered;
}

/* On a curved mesh the points' velocities become those in reference space. */
static void turn_velocities(const struct cpu *cpu, int32_t batch)
{
    const real *inverse_jacobians = inverse_jacobians_of(&cpu->view, batch);
    for (int node = 0; node < cpu->nodes; node++) {
        const struct vector velocity = scale(inverse_jacobians[node], cpu->work.points[node].velocity);
        UNROLL
        for (int k = 0; k < DIMENSION; k++)
            cpu->work.points[node].velocity.at[k] = along(velocity, normal_of(vector_of(metrics_of(cpu, k)[node])));
    }
}

/* rows[direction][i][j] is the derivative, times what makes a velocity the step's distance against the flow. */
struct tracer_rows {
    real at[DIMENSION][MAX_POINTS * MAX_POINTS];
};

POINTWISE real change_at(int points, const struct tracer_rows *rows, struct vector velocity, const int places[3],
                         const real *layer, const real *column)
{
    const real *firsts[] = {&layer[places[1] * points], &layer[places[0]], column};
    real change = R(0);
    UNROLL
    for (int k = 0; k < DIMENSION; k++) {
        const real *row = &rows->at[k][places[k] * points];
        real slope = row[0] * firsts[k][0];
        for (int j = 1; j < points; j++)
            slope += row[j] * firsts[k][j * integer_power(points, k)];
        change = k ? change + velocity.at[k] * slope : velocity.at[k] * slope;
    }
    return change;
}

static void set_tracer_changes(struct cpu *cpu, const struct tracer_rows *rows, const real *restrict values)
{
    const int points = cpu->points;
    const int size = points * points;
    for (int first = 0; first < cpu->nodes; first += size)
        for (int i = 0; i < size; i++)
            cpu->work.nodal_values[first + i] =
                change_at(points, rows, cpu->work.points[first + i].velocity,
                          (const int[]){i % points, i / points, first / size}, &values[first], &values[i]);
}

/* At degree 3 a layer of nodes stays in the registers. */
static void set_short_tracer_changes(struct cpu *cpu, const struct tracer_rows *restrict rows,
                                     const real *restrict values)
{
    enum { SIZE = SHORT_LINE * SHORT_LINE };
    real *restrict changes = cpu->work.nodal_values;
    const struct point *at = cpu->work.points;
    for (int level = 0; level < SHORT_LINES / SHORT_LINE; level++, at += SIZE, changes += SIZE) {
        real layer[SIZE];
        UNROLL
        for (int i = 0; i < SIZE; i++)
            layer[i] = values[level * SIZE + i];
        UNROLL
        for (int i = 0; i < SIZE; i++)
            changes[i] = change_at(SHORT_LINE, rows, at[i].velocity,
                                   (const int[]){i % SHORT_LINE, i / SHORT_LINE, level}, layer, &values[i]);
    }
}

POINTWISE void advect_with(int points, struct cpu *cpu, const struct stage *stage, int32_t batch)
{
    const int lines = integer_power(points, DIMENSION - 1);
    const struct stage_weights weights = weights_of(stage);
    const unsigned entered = set_inflows(lines, cpu, stage, batch);
    real *changes = cpu->work.nodal_values;
    struct tracer_rows rows;
    for (int k = 0; k < DIMENSION; k++) {
        const real factor =
            -weights.step *
            (cpu->view.cartesian ? area_of(cpu, batch, k) * inverse_jacobian_at(&cpu->view, batch, 0) : R(1));
        for (int i = 0; i < points * points; i++)
            rows.at[k][i] = factor * OPERATOR(cpu->view.derivative)[i];
    }
    for (int k = 0; k < cpu->view.tracers.width; k++) {
        const real *values = components_of(cpu->view.tracers, batch, k, 1);
        /* A first stage writes to the other buffer, and so leaves its input saved. */
        real *next = components_of(cpu->tracers.starts ? cpu->view.saved_tracers : cpu->view.tracers, batch, k, 1);
        const struct plane upwind = {NULL, &cpu->tracers.upwind[k * lines], cpu->view.tracers.width};
        (points == SHORT_LINE ? set_short_tracer_changes : set_tracer_changes)(cpu, &rows, values);
        for (int face = 0; face < FACES; face++) {
            const int32_t *own = node_table(cpu, face, 0);
            const real *inflows = &cpu->work.inflows[face * lines];
            real entering[MAX_FACE_NODES];
            if (!(entered >> face & 1))
                continue;
            gather_plane(lines, cpu, upwind, &cpu->routes.fluxes[batch * FACES + face], FLUX_SIDES, entering);
            for (int node = 0; node < lines; node++)
                changes[own[node]] += inflows[node] * (entering[node] - values[own[node]]);
        }
        real *restrict increments = weights.paired ? pair_tracer(cpu, stage, batch, k, changes)
                                                   : components_of(cpu->view.tracer_increments, batch, k, 1);
        for (int node = 0; node < lines * points; node++) {
            const struct registers after = value_after_stage(
                weights, values[node], reads_register(weights) ? increments[node] : R(0), changes[node]);
            if (writes_register(weights))
                increments[node] = after.k.at[0];
            next[node] = after.u.at[0];
        }
    }
}

/* cpu->work.points holds the state before the stage, and is spoiled. */
static void advect_tracers(struct cpu *cpu, const struct stage *stage, int32_t batch)
{
    if (cpu->config->source_adds_mass)
        add_source_transport(cpu, batch);
    if (!cpu->view.cartesian)
        turn_velocities(cpu, batch);
    if (cpu->points == SHORT_LINE)
        advect_with(SHORT_LINE, cpu, stage, batch);
    else
        advect_with(cpu->points, cpu, stage, batch);
}
#else
static void advect_tracers(struct cpu *cpu, const struct stage *stage, int32_t batch) {}
#endif
