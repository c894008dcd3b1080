/* The fluxes of entropy-stable mortars. Each lane is a different mortar. See physics/entropy_mortars.h. */
#pragma once

#include "cpu/elements/background.h"
#include "cpu/elements/viscous_divergence.h"
#include "cpu/elements/volume.h"
#include "cpu/layout/prefetch_list.h"

#if CONSERVES_ENERGY
#if HAS_GRAVITY
/* Interpolates `thermal_states` over the atmosphere's shape. */
static void interpolate_thermal_states(struct cpu *cpu, struct atmosphere atmosphere, int32_t mortar,
                                       const struct state *thermal_states)
{
    const int nodes = cpu->face_nodes;
    const real *heights = heights_of(cpu, mortar);
    for (int node = 0; node < nodes; node++)
        cpu->work.left[node] =
            stratified_thermal_state(inverse_of(stratification_at(atmosphere, heights[node])), thermal_states[node]);
    interpolate_to_small(cpu, mortar, cpu->view.traces);
    for (int child = 0; child < CHILDREN; child++) {
        struct state *small = entry_of(cpu, cpu->view.traces, small_slot(cpu, mortar, child));
        for (int node = 0; node < nodes; node++)
            small[node] = stratified_thermal_state(stratification_at(atmosphere, heights[(1 + child) * nodes + node]),
                                                   small[node]);
    }
}
#endif

/* What the dissipation needs, from the large face's states in cpu->work.left. */
static void interpolate_for_dissipation(struct cpu *cpu, const struct constants *constants, int32_t mortar)
{
    const struct constants c = *constants;
    const int nodes = cpu->face_nodes;
    struct state *large = cpu->work.left;
    struct state *thermal_states = cpu->work.upper_edges;
    plan_mortar_prefetch(cpu, mortar, false);
#if HAS_GRAVITY
    const real *heights = heights_of(cpu, mortar);
    struct atmosphere atmosphere = {R(0)};
    if (heights)
        atmosphere =
            fit_atmosphere(c, (struct node_set){(real *)large, 1, nodes, 0, VARIABLES, 1}, NULL, NULL, heights);
#endif
    for (int node = 0; node < nodes; node++) {
        prefetch_some(&cpu->work.prefetch);
        const struct point q = with_logarithms(point_of(c, large[node]));
        large[node] = thermal_entropy_variables(c, q);
        thermal_states[node] = thermal_state_of(c, q);
    }
    interpolate_to_small(cpu, mortar, cpu->view.thermal_variables);
    add_background(cpu, mortar, 0, -1, thermal_states);
#if HAS_GRAVITY
    if (heights) {
        interpolate_thermal_states(cpu, atmosphere, mortar, thermal_states);
        return;
    }
#endif
    memcpy(large, thermal_states, nodes * sizeof *large);
    interpolate_to_small(cpu, mortar, cpu->view.traces);
}

/* Returns whether all are near the large face's first point. */
static bool set_face_points(struct cpu *cpu, const struct constants *constants, int32_t slot, struct point *points)
{
    const struct constants c = *constants;
    const int nodes = cpu->face_nodes;
    mask near = in_all_lanes(true);
    gather_traces(cpu, slot, false, cpu->work.left);
    for (int node = 0; node < nodes; node++) {
        points[node] = point_of(c, cpu->work.left[node]);
        near &= is_near(points[node], cpu->work.points[0]);
    }
    for (int node = 0; node < nodes; node++)
        points[node] = with_logarithms(points[node]);
    return all_lanes(near);
}

/* The viscous fluxes pass as through any mortar. */
static void start_mortar_fluxes(struct cpu *cpu, int32_t mortar)
{
    real *small[CHILDREN];
    const size_t bytes = cpu->face_nodes * sizeof(struct state);
    for (int child = 0; child < CHILDREN; child++) {
        const int32_t slot = small_slot(cpu, mortar, child);
        small[child] = memset(fluxes_of(cpu, slot, false), 0, bytes);
        if (cpu->view.stresses.width)
            add_viscous_face_fluxes(cpu, slot);
    }
    struct state *large = fluxes_of(cpu, large_slot(cpu, mortar), true);
    if (cpu->view.stresses.width)
        project_to_large(cpu, small, large);
    else
        memset(large, 0, bytes);
}

static void set_dissipation(const struct cpu *cpu, const struct constants *c, int32_t slot, const struct point *large,
                            const struct point *small, struct state *dissipation)
{
    const struct state *outer = entry_of(cpu, cpu->view.traces, slot);
    const struct state *variables = entry_of(cpu, cpu->view.thermal_variables, slot);
    const struct packed_normal *normal = normals_of(cpu, slot);
    real signal = R(0);
    for (int i = 0; i < cpu->face_nodes; i++, normal += normal_step(cpu)) {
        if (i == 0 || !cpu->view.cartesian)
            for (int j = 0; j < cpu->face_nodes; j++)
                signal = real_max(j ? signal : R(0), fastest_signal(*c, large[j], unit_of(normal)));
        dissipation[i] =
            mortar_dissipation(*c, small[i], outer[i], variables[i],
                               normal->area * real_max(signal, fastest_signal(*c, small[i], unit_of(normal))));
    }
}

/* A node of a small face, and its pairs. */
struct small_node {
    int32_t mortar;
    int child, node;
    const struct mortar_pair *first, *end;
    const struct metric *defects;
    struct vector outward;
    real weight;
};

POINTWISE struct small_node small_node_of(const struct cpu *cpu, int32_t mortar, int child, int node)
{
    const struct entropy_mortar_data *data = &cpu->entropy_mortars;
    const int32_t *first = &data->first_pairs[child * cpu->face_nodes + node];
    const struct packed_normal *normal = &normals_of(cpu, small_slot(cpu, mortar, child))[node * normal_step(cpu)];
    return (struct small_node){mortar,
                               child,
                               node,
                               &data->pairs[first[0]],
                               &data->pairs[first[1]],
                               (const struct metric *)item_of(cpu->view.mortar_defects, mortar / LANES),
                               scale(normal->area, vector_of(normal->unit)),
                               splat(OPERATOR(cpu->view.face_weights)[node])};
}

/* B_ij over w_i. */
POINTWISE struct normal normal_of_pair(struct small_node small, struct mortar_pair pair)
{
    const struct vector normal = scale(splat(pair.entry), small.outward);
    return normal_of(small.defects ? add(normal, vector_of(small.defects[pair.node])) : normal);
}

/* The next three return the small node's flux with their terms, and add to the large face's sums in cpu->work.right. */
POINTWISE struct state with_pair_fluxes(struct cpu *cpu, struct constants c, struct small_node small, struct state sum,
                                        const struct log_means *means, struct state dissipation)
{
    const struct point *large = cpu->work.points;
    const struct point own = large[cpu->face_nodes + small.node];
    const int flux = cpu->config->volume_flux;
    struct state *restrict sums = cpu->work.right;
    for (const struct mortar_pair *pair = small.first; pair < small.end; pair++) {
        const struct state shared = pair_flux(flux, c, own, large[pair->node], *means++, normal_of_pair(small, *pair),
                                              pair->entry, dissipation);
        sum = state_add(sum, R(1), shared);
        sums[pair->node] =
            state_add(sums[pair->node], small.weight, state_add(shared, splat(pair->entry), dissipation));
    }
    return sum;
}

POINTWISE struct state with_pair_couplings(struct cpu *cpu, struct constants c, struct small_node small,
                                           struct state sum, struct state dissipation)
{
    const struct point *large = cpu->work.points;
    const struct point own = large[cpu->face_nodes + small.node];
    struct coupling *restrict couplings = cpu->work.couplings;
    struct coupling coupling = no_coupling();
    for (const struct mortar_pair *pair = small.first; pair < small.end; pair++) {
        const int j = pair->node;
        const struct normal n = normal_of_pair(small, *pair);
        coupling = add_coupling(coupling, splat(c.coupling_weight), large[j], n);
        couplings[j] = add_coupling(couplings[j], c.coupling_weight * small.weight, own, n);
#ifdef HAS_CLEANING
        if (!cpu->view.background.width)
            continue;
        const struct vector jump = subtract(background_at(cpu, small.mortar, 0, j),
                                            background_at(cpu, small.mortar, 1 + small.child, small.node));
        sum = without_pair_b0_error(c, sum, own, n.direction, jump, pair->entry, dissipation);
        cpu->work.right[j] =
            without_b0_error(c, cpu->work.right[j], large[j], b0_error_of(scale(-small.weight, n.direction), jump));
#endif
    }
    return with_coupling(c, sum, own, coupling);
}

POINTWISE struct state with_pair_gravity(struct cpu *cpu, struct constants c, struct small_node small, struct state sum,
                                         const struct log_means *means)
{
#if HAS_GRAVITY
    const struct point *large = cpu->work.points;
    const struct point own = large[cpu->face_nodes + small.node];
    const real *heights = heights_of(cpu, small.mortar);
    const real *own_heights = cpu->config->self_gravity.enabled ? cpu->work.own_heights : NULL;
    const int place = (1 + small.child) * cpu->face_nodes + small.node;
    for (const struct mortar_pair *pair = small.first; pair < small.end; pair++, means++) {
        const int j = pair->node;
        const struct normal n = normal_of_pair(small, *pair);
        struct gravity_pair gravity_pair = {R(0)};
        if (heights) {
            gravity_pair = gravity_between(c, own, large[j], heights[j] - heights[place], *means, false);
            sum = with_gravity(sum, own, scale(gravity_pair.first, n.direction));
            cpu->work.work_defect += small.weight * gravity_work_defect(gravity_pair, own, large[j], n);
        }
        if (own_heights)
            gravity_pair = gravity_between(c, own, large[j], own_heights[j] - own_heights[place], *means, false);
        cpu->work.right[j] =
            with_gravity(cpu->work.right[j], large[j], scale(-small.weight * gravity_pair.second, n.direction));
    }
#endif
    return sum;
}

/* The means have a loop of their own, as in the volume term. */
POINTWISE void set_pair_means(bool near, const struct cpu *cpu, struct constants c, struct small_node small,
                              struct log_means *restrict means)
{
    const struct point *large = cpu->work.points;
    for (const struct mortar_pair *pair = small.first; pair < small.end; pair++)
        *means++ = log_means_of(c, large[cpu->face_nodes + small.node], large[pair->node], near);
}

static void add_node_pairs(struct cpu *cpu, const struct constants *constants, int32_t mortar, int child, bool near,
                           const struct state *dissipation)
{
    const struct constants c = *constants;
    struct state *fluxes = fluxes_of(cpu, small_slot(cpu, mortar, child), false);
    const bool coupled =
        (MAGNETIC_FIELD > 0 && cpu->view.background.width) || has_nonconservative_terms(cpu, c, 2 * cpu->face_nodes);
    for (int i = 0; i < cpu->face_nodes; i++) {
        const struct small_node small = small_node_of(cpu, mortar, child, i);
        struct log_means means[MAX_FACE_NODES];
        prefetch_some(&cpu->work.prefetch);
        if (near)
            set_pair_means(true, cpu, c, small, means);
        else
            set_pair_means(false, cpu, c, small, means);
        fluxes[i] = with_pair_fluxes(cpu, c, small, state_add(fluxes[i], R(1), dissipation[i]), means, dissipation[i]);
        if (coupled)
            fluxes[i] = with_pair_couplings(cpu, c, small, fluxes[i], dissipation[i]);
        if (cpu->view.potential.width)
            fluxes[i] = with_pair_gravity(cpu, c, small, fluxes[i], means);
    }
}

/* With self-gravity. Nothing reads the result of a large face that another rank has. */
static void set_own_heights(struct cpu *cpu, int32_t mortar)
{
    real *small[CHILDREN];
    for (int child = 0; child < CHILDREN; child++)
        small[child] = &cpu->work.own_heights[(1 + child) * cpu->face_nodes];
    const struct plane potential = {cpu->view.potential.data, cpu->view.traces.data, 1};
    gather_plane_traces(cpu->face_nodes, cpu, potential, large_slot(cpu, mortar), false, cpu->work.own_heights);
    interpolate_face(cpu->points, 1, cpu, cpu->work.own_heights, small);
}

/* cpu->work.points holds the large face's points, and then a small one's. */
static void set_entropy_stable_fluxes(struct cpu *cpu, const struct constants *c, int32_t mortar)
{
    const int nodes = cpu->face_nodes;
    struct point *points = cpu->work.points;
    plan_mortar_prefetch(cpu, mortar, true);
    start_mortar_fluxes(cpu, mortar);
    if (cpu->config->self_gravity.enabled)
        set_own_heights(cpu, mortar);
    struct state *sums = memset(cpu->work.right, 0, nodes * sizeof *sums);
    struct state *dissipation = memset(cpu->work.subcell_fluxes[0], 0, nodes * sizeof *dissipation);
    const bool large_is_near = set_face_points(cpu, c, large_slot(cpu, mortar), points);
    for (int child = 0; child < CHILDREN; child++) {
        const bool near = set_face_points(cpu, c, small_slot(cpu, mortar, child), &points[nodes]);
        add_background(cpu, mortar, 1 + child, 1, entry_of(cpu, cpu->view.traces, small_slot(cpu, mortar, child)));
        if (dissipates(cpu->config->surface_flux))
            set_dissipation(cpu, c, small_slot(cpu, mortar, child), points, &points[nodes], dissipation);
        add_node_pairs(cpu, c, mortar, child, near && large_is_near, dissipation);
    }
    struct state *large = fluxes_of(cpu, large_slot(cpu, mortar), true);
    real pressure = R(0);
    for (int j = 0; j < nodes; j++)
        pressure += OPERATOR(cpu->view.face_weights)[j] * points[j].pressure;
    const real work_defect = cpu->work.work_defect / pressure;
    cpu->work.work_defect = R(0);
    for (int j = 0; j < nodes; j++) {
        large[j] = with_added_energy(large[j], -work_defect * points[j].pressure);
        large[j] = state_add(large[j], splat(1 / OPERATOR(cpu->view.face_weights)[j]),
                             with_coupling(*c, sums[j], points[j], cpu->work.couplings[j]));
        cpu->work.couplings[j] = no_coupling();
    }
}
#else
static void interpolate_for_dissipation(struct cpu *cpu, const struct constants *c, int32_t mortar) {}
static void set_entropy_stable_fluxes(struct cpu *cpu, const struct constants *c, int32_t mortar) {}
#endif
