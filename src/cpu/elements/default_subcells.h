/* The subcells of the default scheme without gravity, a few lines at a time. Roots and quotients make long chains of
 * dependent operations, and only short loops let those overlap. So each part of the Riemann solver has its own. */
#pragma once

#include "cpu/elements/sweep.h"

#if CONSERVES_ENERGY
static inline bool leaves_field_out(const struct blend *blend)
{
    return MAGNETIC_FIELD > 0 && any_lane((blend->alpha > R(0)) & (blend->field < R(1)));
}

/* One variable at a time, so that a line stays in registers. */
POINTWISE void set_edges(int points, const scalar *restrict stencils, const struct blend *blend,
                         const struct point *restrict at, ptrdiff_t stride, struct state *restrict edges)
{
    const int last = points - 1;
    const real slopes = blend->slopes;
    const real end_slopes = blend->end_slopes;
    UNROLL
    for (int v = 0; v < VARIABLES; v++) {
        real own = primitives_of(at[stride]).at[v];
        real before = own - primitives_of(at[0]).at[v];
#pragma GCC unroll 2
        for (int i = 1; i < last; i++) {
            const scalar *stencil = &stencils[i * STENCIL_SIZE];
            const real next = primitives_of(at[(i + 1) * stride]).at[v];
            const real after = next - own;
            const real slope = mc_slope(stencil, before, after);
            if (i == 1)
                edges[0].at[v] = primitives_of(at[0]).at[v] + end_slopes * end_change(stencils, before, after);
            edges[2 * i - 1].at[v] = own + slopes * stencil[STENCIL_TO_EDGES] * slope;
            edges[2 * i].at[v] = own + slopes * stencil[STENCIL_TO_EDGES + 1] * slope;
            if (i == last - 1)
                edges[2 * last - 1].at[v] = next - end_slopes * end_change(stencils, after, before);
            before = after;
            own = next;
        }
    }
}

NOT_INLINED static void reconstruct_short_line(const scalar *stencils, const struct blend *blend,
                                               const struct point *at, ptrdiff_t stride, struct state *edges)
{
    set_edges(SHORT_LINE, stencils, blend, at, stride, edges);
}

/* Sets cpu->work.edges. */
static void reconstruct_lines(struct cpu *cpu, const struct blend *blend, int direction, struct range lines)
{
    const int points = cpu->points;
    const int stride = integer_power(points, direction);
    const int32_t *starts = &node_table(cpu, 2 * direction, 0)[lines.first];
    for (int line = 0; line < lines.count; line++) {
        const struct point *at = &cpu->work.points[starts[line]];
        struct state *edges = &cpu->work.edges[2 * line * (points - 1)];
        if (points == SHORT_LINE)
            reconstruct_short_line(OPERATOR(cpu->view.stencils), blend, at, stride, edges);
        else
            set_edges(points, OPERATOR(cpu->view.stencils), blend, at, stride, edges);
    }
}

/* The faces between the subcells of some lines, and which fluxes some lane needs there. */
struct subcell_faces {
    bool needs_contact, needs_llf, needs_gas;
    struct packed_normal normals[MAX_SUBCELL_FACES]; /* unless the mesh is Cartesian */
    contact_fan fans[MAX_SUBCELL_FACES];
    real fastest[MAX_SUBCELL_FACES];
};

struct riemann_problem {
    struct point left, right;
    struct normal n;
};

POINTWISE struct riemann_problem problem_at(const struct cpu *cpu, struct constants c, struct sweep sweep,
                                            const struct subcell_faces *faces, int face)
{
    return (struct riemann_problem){
        point_of_primitives(c, cpu->work.edges[2 * face]), point_of_primitives(c, cpu->work.edges[2 * face + 1]),
        sweep.axis == ANY_DIRECTION ? unit_of(&faces->normals[face]) : unit_normal(sweep.axis)};
}

POINTWISE void find_waves(const struct cpu *cpu, struct constants c, struct sweep sweep, int count,
                          struct subcell_faces *faces)
{
    if (faces->needs_contact) {
        struct signal_speeds speeds[MAX_SUBCELL_FACES];
        NEVER_UNROLL
        for (int face = 0; face < count; face++) {
            const struct riemann_problem p = problem_at(cpu, c, sweep, faces, face);
            speeds[face] = contact_solver_speeds(c, p.left, p.right, p.n);
        }
        NEVER_UNROLL
        for (int face = 0; face < count; face++) {
            const struct riemann_problem p = problem_at(cpu, c, sweep, faces, face);
            faces->fans[face] = contact_fan_between(p.left, p.right, speeds[face], p.n);
        }
    }
    if (faces->needs_llf || faces->needs_gas) {
        NEVER_UNROLL
        for (int face = 0; face < count; face++) {
            const struct riemann_problem p = problem_at(cpu, c, sweep, faces, face);
            faces->fastest[face] = fastest_between(c, p.left, p.right, p.n);
        }
    }
}

POINTWISE struct state default_flux(struct constants c, const struct blend *blend, const struct subcell_faces *faces,
                                    int face, struct riemann_problem p)
{
    struct state flux =
        faces->needs_contact ? flux_in_contact_fan(c, p.left, p.right, faces->fans[face], p.n) : zero_state();
    if (faces->needs_llf)
        flux = hybrid_flux(flux, blend->llf_weight, lax_friedrichs(c, p.left, p.right, p.n, faces->fastest[face]));
    if (MAGNETIC_FIELD > 0 && faces->needs_gas)
        flux = with_gas_alone(c, *blend, flux, p.left, p.right, faces->fastest[face], p.n);
    return flux;
}

/* The nonconservative terms join the volume term's, in cpu->work.couplings. */
POINTWISE void add_subcell_lines(struct cpu *cpu, struct constants c, const struct blend *blend, struct sweep sweep,
                                 struct range lines, struct subcell_faces *faces)
{
    const int points = cpu->points;
    const int stride = integer_power(points, sweep.direction);
    const int32_t *starts = &node_table(cpu, 2 * sweep.direction, 0)[lines.first];
    reconstruct_lines(cpu, blend, sweep.direction, lines);
    if (sweep.axis == ANY_DIRECTION)
        for (int line = 0; line < lines.count; line++)
            for (int i = 0; i + 1 < points; i++)
                faces->normals[line * (points - 1) + i] = subcell_normal(cpu, points, sweep, starts[line], i);
    find_waves(cpu, c, sweep, lines.count * (points - 1), faces);
    for (int line = 0, face = 0; line < lines.count; line++) {
        NEVER_UNROLL
        for (int i = 0, node = starts[line]; i + 1 < points; i++, face++, node += stride) {
            const struct riemann_problem p = problem_at(cpu, c, sweep, faces, face);
            const struct state flux = default_flux(c, blend, faces, face, p);
            const real weight = blend->alpha * (sweep.axis == ANY_DIRECTION ? faces->normals[face].area : sweep.area);
            const real leaving = weight * cpu->inverse_weights[i];
            const real entering = -weight * cpu->inverse_weights[i + 1];
            struct state *restrict residual = &sweep.residual[node];
            residual[0] = state_add(residual[0], leaving, flux);
            residual[stride] = state_add(residual[stride], entering, flux);
            if (!HAS_NONCONSERVATIVE_TERMS || !cpu->work.coupled)
                continue;
            struct coupling *couplings = &cpu->work.couplings[node];
            couplings[0] = add_coupling(couplings[0], blend->field * leaving, sweep.at[node + stride], p.n);
            couplings[stride] = add_coupling(couplings[stride], blend->field * entering, sweep.at[node], p.n);
        }
    }
}

static void add_default_subcells(struct cpu *cpu, const struct constants *constants, int32_t batch,
                                 const struct blend *blend)
{
    const struct constants c = *constants;
    const mask whole = (blend->alpha > R(0)) & (blend->field > R(0));
    const int most = MAX_SUBCELL_FACES / (cpu->points - 1);
    struct subcell_faces faces;
    faces.needs_contact = any_lane(whole & (blend->llf_weight < R(1)));
    faces.needs_llf = any_lane(whole & (blend->llf_weight > R(0)));
    faces.needs_gas = leaves_field_out(blend);
    for (int direction = 0; direction < DIMENSION; direction++)
        for (struct range lines = {0}; lines.first < cpu->face_nodes; lines.first += lines.count) {
            lines.count = smaller(most, cpu->face_nodes - lines.first);
            ONE_SWEEP(direction, add_subcell_lines(cpu, c, blend, sweep, lines, &faces));
        }
}
#endif
