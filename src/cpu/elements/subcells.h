/* Shock capturing: blends the volume term, gravity included, with finite volumes on the subcells around the nodes.
 *     volume term_i = (1 - alpha) DG_i + alpha (F*_(i + 1/2) - F*_(i - 1/2)) / w_i */
#pragma once

#include "cpu/elements/default_subcells.h"
#include "cpu/elements/shock_sensor.h"
#include "cpu/elements/volume.h"
#include "cpu/faces/interfaces.h"

#if CONSERVES_ENERGY
/* A Cartesian batch has one for all its lines. */
static void set_subcell_normals(struct cpu *cpu, int32_t batch, int direction, int i)
{
    const struct sweep sweep = sweep_of(cpu, batch, direction, cpu->view.cartesian ? direction : ANY_DIRECTION);
    const int32_t *starts = node_table(cpu, 2 * direction, 0);
    for (int line = 0; line < cpu->view.normals.points; line++)
        cpu->work.subcell_normals[line] = subcell_normal(cpu, cpu->points, sweep, starts[line], i);
}

/* Constant subcells with llf at degree 3. With a line written out, what a node gives to both of its fluxes is computed
 * once. */
POINTWISE void add_constant_subcells(struct cpu *cpu, struct constants c, real alpha, struct sweep sweep)
{
    const int stride = integer_power(SHORT_LINE, sweep.direction);
    const int32_t *starts = node_table(cpu, 2 * sweep.direction, 0);
    real weights[SHORT_LINE];
    for (int i = 0; i < SHORT_LINE; i++)
        weights[i] = alpha * cpu->inverse_weights[i];
    for (int line = 0; line < SHORT_LINES; line++) {
        const struct point *restrict at = &sweep.at[starts[line]];
        struct state *restrict residual = &sweep.residual[starts[line]];
        struct state entering = zero_state();
        UNROLL
        for (int i = 0; i + 1 < SHORT_LINE; i++) {
            const struct packed_normal normal = subcell_normal(cpu, SHORT_LINE, sweep, starts[line], i);
            const struct normal n = sweep.axis == ANY_DIRECTION ? unit_of(&normal) : unit_normal(sweep.axis);
            const struct point left = at[i * stride];
            const struct point right = at[(i + 1) * stride];
            const struct face_flux flux = for_both_sides(c, flux_llf(c, left, right, n), left, right, n, normal.area);
            residual[i * stride] =
                state_add(residual[i * stride], weights[i], i > 0 ? state_jump(entering, flux.left) : flux.left);
            entering = flux.right;
        }
        residual[(SHORT_LINE - 1) * stride] =
            state_add(residual[(SHORT_LINE - 1) * stride], -weights[SHORT_LINE - 1], entering);
    }
}

#ifdef HAS_CLEANING
POINTWISE void add_fluxes_of_field(const struct cpu *cpu, struct constants c, real fraction, struct sweep sweep)
{
    const int points = cpu->points;
    const int stride = integer_power(points, sweep.direction);
    const int32_t *starts = node_table(cpu, 2 * sweep.direction, 0);
    const real factor = fraction * weight_for(sweep, 1);
    struct state *restrict residual = sweep.residual;
    for (int line = 0; line < cpu->face_nodes; line++)
        for (int i = 0, a = starts[line]; i < points - 1; i++, a += stride) {
            const struct point own = sweep.at[a];
            struct state sum = residual[a];
            for (int j = i + 1, b = a + stride; j < points; j++, b += stride) {
                const struct state flux =
                    with_flux_of_field(c, zero_state(), own, sweep.at[b], normal_between(sweep, a, b));
                sum = state_add(sum, factor * OPERATOR(cpu->view.split)[i * points + j], flux);
                residual[b] = state_add(residual[b], factor * OPERATOR(cpu->view.split)[j * points + i], flux);
            }
            residual[a] = sum;
        }
}

/* Gives back this fraction of the field's volume flux, which the subcells leave out. */
static void restore_field_flux(struct cpu *cpu, const struct constants *constants, int32_t batch, real fraction)
{
    const struct constants c = *constants;
    EACH_SWEEP(add_fluxes_of_field(cpu, c, fraction, sweep));
}
#endif

/* The edges between the nodes i and i + 1 of all lines of a batch that have one direction. */
struct subcell_edges {
    const int32_t *starts;
    int i, stride;
    const real *potential, *background; /* at the batch's nodes, or NULL */
    struct blend blend;
};

/* The primitive variables so many nodes further along the line, less those at the node. */
static struct state neighbour_of(const struct cpu *cpu, struct subcell_edges edges, int node, int offset)
{
    const struct point *at = cpu->work.points;
    const int other = node + offset * edges.stride;
    if (edges.i + 1 + offset < 0 || edges.i + 1 + offset >= cpu->points)
        return zero_state();
#if HAS_GRAVITY
    if (edges.potential)
        return state_jump(primitives_of(at[node]),
                          extrapolated_primitives(at[node], at[other], edges.potential[other] - edges.potential[node]));
#endif
    return state_jump(primitives_of(at[node]), primitives_of(at[other]));
}

/* Replaces the nodal states in cpu->work.left and right. */
static void reconstruct(struct cpu *cpu, const struct constants *c, struct subcell_edges edges)
{
    const scalar *stencil = &OPERATOR(cpu->view.stencils)[(edges.i + 1) * STENCIL_SIZE];
    if (edges.i > 0)
        memcpy(cpu->work.left, cpu->work.upper_edges, cpu->face_nodes * sizeof *cpu->work.left);
    if (edges.i + 2 == cpu->points)
        return;
    for (int line = 0; line < cpu->face_nodes; line++) {
        const int node = edges.starts[line] + (edges.i + 1) * edges.stride;
        const struct point q = cpu->work.points[node];
        const struct state below = neighbour_of(cpu, edges, node, -1);
        const struct state above = neighbour_of(cpu, edges, node, 1);
        const struct edge_deltas delta =
            cpu->config->shocks.reconstruction == SUBCELLS_LINEAR
                ? linear_deltas(stencil, below, above)
                : weno_deltas(*c, stencil, q,
                              (struct neighbourhood){neighbour_of(cpu, edges, node, -2), below, above,
                                                     neighbour_of(cpu, edges, node, 2)});
        cpu->work.right[line] = conserved_of(point_at_edge(*c, q, edges.blend.slopes, delta.at[0]));
        cpu->work.upper_edges[line] = conserved_of(point_at_edge(*c, q, edges.blend.slopes, delta.at[1]));
    }
}

/* The same for the first subcell of the lines, or the last. */
static void reconstruct_end(struct cpu *cpu, const struct constants *c, struct subcell_edges edges, bool last)
{
    const int inward = last ? -1 : 1;
    edges.i = 0; /* so that neighbour_of takes the node for an inner one */
    for (int line = 0; line < cpu->face_nodes; line++) {
        const int node = edges.starts[line] + last * (cpu->points - 1) * edges.stride;
        const struct state delta = end_delta(OPERATOR(cpu->view.stencils), neighbour_of(cpu, edges, node, inward),
                                             neighbour_of(cpu, edges, node + inward * edges.stride, inward));
        (last ? cpu->work.right : cpu->work.left)[line] =
            conserved_of(point_at_edge(*c, cpu->work.points[node], edges.blend.end_slopes, delta));
    }
}

/* These leave what each side gets in cpu->work.subcell_fluxes, from the states in cpu->work.left and right. */
static void set_subcell_fluxes(struct cpu *cpu, struct constants c, struct subcell_edges edges)
{
#ifdef HAS_CLEANING
    if (edges.background) {
        for (int line = 0; line < cpu->face_nodes; line++) {
            const struct packed_normal *normal = &cpu->work.subcell_normals[line * normal_step(cpu)];
            const int a = edges.starts[line] + edges.i * edges.stride;
            const struct face_flux flux = flux_over_background(
                c, edges.blend, cpu->work.left[line], cpu->work.right[line], vector_at(edges.background, cpu->nodes, a),
                vector_at(edges.background, cpu->nodes, a + edges.stride), unit_of(normal), normal->area);
            cpu->work.subcell_fluxes[0][line] = flux.left;
            cpu->work.subcell_fluxes[1][line] = flux.right;
        }
        return;
    }
#endif
    struct constants uncoupled = c;
    uncoupled.coupling_weight = 0;
    surface_fluxes[cpu->config->shocks.flux](cpu, &uncoupled, cpu->work.subcell_normals, cpu->work.subcell_fluxes[0],
                                             cpu->work.subcell_fluxes[FLUX_SIDES - 1]);
    if (cpu->config->shocks.flux != FLUX_llf && any_lane(edges.blend.llf_weight > R(0))) {
        surface_flux_llf(cpu, &uncoupled, cpu->work.subcell_normals, cpu->work.llf_fluxes[0],
                         cpu->work.llf_fluxes[FLUX_SIDES - 1]);
        for (int line = 0; line < cpu->face_nodes; line++)
            cpu->work.subcell_fluxes[0][line] =
                hybrid_flux(cpu->work.subcell_fluxes[0][line], edges.blend.llf_weight, cpu->work.llf_fluxes[0][line]);
    }
    if (FLUX_SIDES == 1)
        return;
    for (int line = 0; line < cpu->face_nodes; line++) {
        const struct packed_normal *normal = &cpu->work.subcell_normals[line * normal_step(cpu)];
        const struct point *at = &cpu->work.points[edges.starts[line] + edges.i * edges.stride];
        struct state shared = state_scale(reciprocal(normal->area), cpu->work.subcell_fluxes[0][line]);
        if (leaves_field_out(&edges.blend)) {
            const struct point left = point_of(c, cpu->work.left[line]);
            const struct point right = point_of(c, cpu->work.right[line]);
            const struct normal n = unit_of(normal);
            shared = with_gas_alone(c, edges.blend, shared, left, right, fastest_between(c, left, right, n), n);
        }
        const struct face_flux flux =
            for_both_subcells(c, edges.blend, shared, at[0], at[edges.stride], unit_of(normal), normal->area);
        cpu->work.subcell_fluxes[0][line] = flux.left;
        cpu->work.subcell_fluxes[1][line] = flux.right;
    }
}

static void set_balanced_subcell_fluxes(struct cpu *cpu, const struct constants *c, struct subcell_edges edges)
{
#if HAS_GRAVITY
    const struct point *at = cpu->work.points;
    const int stride = edges.stride;
    const scalar edge = OPERATOR(cpu->view.subcell_edges)[edges.i];
    struct hydrostatic_scaling scalings[MAX_FACE_NODES];
    for (int line = 0; line < cpu->face_nodes; line++) {
        const int a = edges.starts[line] + edges.i * stride;
        scalings[line] =
            hydrostatic_scaling_of(at[a], at[a + stride], edges.potential[a + stride] - edges.potential[a]);
        cpu->work.left[line] = scale_gas(*c, scalings[line].left, cpu->work.left[line]);
        cpu->work.right[line] = scale_gas(*c, scalings[line].right, cpu->work.right[line]);
    }
    set_subcell_fluxes(cpu, *c, edges);
    const struct packed_normal *normal = cpu->work.subcell_normals;
    for (int line = 0; line < cpu->face_nodes; line++, normal += normal_step(cpu)) {
        const int a = edges.starts[line] + edges.i * stride;
        const struct face_flux scaled = {cpu->work.subcell_fluxes[0][line],
                                         cpu->work.subcell_fluxes[FLUX_SIDES - 1][line]};
        const struct face_flux result =
            with_subcell_gravity(*c, scaled, at[a], at[a + stride], scalings[line],
                                 edges.potential[a + stride] - edges.potential[a], edge, unit_of(normal), normal->area);
        cpu->work.subcell_fluxes[0][line] = result.left;
        cpu->work.subcell_fluxes[1][line] = result.right;
    }
#endif
}

static void add_subcells(struct cpu *cpu, const struct constants *c, int32_t batch, struct blend blend)
{
    const real alpha = blend.alpha;
    struct state *residual = cpu->work.residual;
    const struct state *state = states_of(cpu->view.state, batch);
    const real *potential = item_of(cpu->view.potential, batch);
    const real *background = MAGNETIC_FIELD > 0 ? item_of(cpu->view.background, batch) : NULL;
    const struct state *to_left = cpu->work.subcell_fluxes[0];
    const struct state *to_right = cpu->work.subcell_fluxes[FLUX_SIDES > 1 || potential];
    const int lines = cpu->face_nodes;
    for (int direction = 0, stride = 1; direction < DIMENSION; direction++, stride *= cpu->points)
        for (int i = 0; i + 1 < cpu->points; i++) {
            const int32_t *starts = node_table(cpu, 2 * direction, 0);
            const struct subcell_edges edges = {starts, i, stride, potential, background, blend};
            for (int line = 0; line < lines; line++) {
                const int a = starts[line] + i * stride;
                cpu->work.left[line] = background ? conserved_of(cpu->work.points[a]) : state[a];
                cpu->work.right[line] = background ? conserved_of(cpu->work.points[a + stride]) : state[a + stride];
            }
            if (cpu->config->shocks.reconstruction != SUBCELLS_CONSTANT)
                reconstruct(cpu, c, edges);
            if (has_end_slopes(&cpu->config->shocks) && (i == 0 || i + 2 == cpu->points))
                reconstruct_end(cpu, c, edges, i > 0);
            set_subcell_normals(cpu, batch, direction, i);
            if (potential)
                set_balanced_subcell_fluxes(cpu, c, edges);
            else
                set_subcell_fluxes(cpu, *c, edges);
            const real leaving = alpha * cpu->inverse_weights[i];
            const real entering = -alpha * cpu->inverse_weights[i + 1];
            for (int line = 0; line < lines; line++) {
                struct state *left = &residual[starts[line] + i * stride];
                left[0] = state_add(left[0], leaving, to_left[line]);
                left[stride] = state_add(left[stride], entering, to_right[line]);
            }
        }
}

#ifdef HAS_CLEANING
static void blend_over_background(struct cpu *cpu, const struct constants *c, int32_t batch, struct blend blend)
{
    const struct state *state = states_of(cpu->view.state, batch);
    restore_field_flux(cpu, c, batch, blend.alpha);
    for (int node = 0; node < cpu->nodes; node++)
        cpu->work.points[node] = point_of(
            *c, plus_background(state[node],
                                scale(R(-1), vector_at(item_of(cpu->view.background, batch), cpu->nodes, node))));
    add_subcells(cpu, c, batch, blend);
    set_points(cpu, c, batch, false);
}
#endif

/* In a lane whose alpha is 0 this multiplies by 1 and adds 0, so its bits do not depend on the other lanes.
 * Returns the fraction of the nonconservative volume terms that the subcells leave. */
static real blend_subcells(struct cpu *cpu, const struct constants *c, int32_t batch, enum indicator_modes modes)
{
    const struct blend blend = blend_of_batch(cpu, c, batch, modes);
    VALUE_AT(cpu->view.alphas, batch, 0, 0) = blend.alpha;
    if (!any_lane(blend.alpha > R(0)))
        return R(1);
    struct state *residual = cpu->work.residual;
    for (int node = 0; node < cpu->nodes; node++)
        residual[node] = state_scale(R(1) - blend.alpha, residual[node]);
#ifdef HAS_CLEANING
    if (cpu->view.background.width) {
        blend_over_background(cpu, c, batch, blend);
        return R(1);
    }
    if (leaves_field_out(&blend))
        restore_field_flux(cpu, c, batch, blend.alpha * (R(1) - blend.field));
#endif
    const struct shock_config *shocks = &cpu->config->shocks;
    const bool is_constant =
        !shocks->blending.graded && shocks->flux == FLUX_llf && shocks->reconstruction == SUBCELLS_CONSTANT;
    if (!cpu->view.potential.width && cpu->shocks.is_default)
        add_default_subcells(cpu, c, batch, &blend);
    else if (!cpu->view.potential.width && is_constant && GASES == 1 && cpu->points == SHORT_LINE)
        EACH_SWEEP(add_constant_subcells(cpu, *c, blend.alpha, sweep));
    else
        add_subcells(cpu, c, batch, blend);
    return R(1) - blend.alpha * blend.field;
}
#else
static real blend_subcells(struct cpu *cpu, const struct constants *c, int32_t batch, enum indicator_modes modes)
{
    return R(1);
}
#endif
