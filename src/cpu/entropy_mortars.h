/* The fluxes of entropy-stable mortars. Each lane is a different mortar. See physics/entropy_mortars.h. */
#pragma once

#include "cpu/background.h"
#include "cpu/viscous_fluxes.h"

#if CONSERVES_ENERGY
#if HAS_GRAVITY
/* Interpolates `heats` over the atmosphere's shape. */
static void interpolate_heats(struct cpu *cpu, struct atmosphere atmosphere, int32_t mortar, const struct state *heats)
{
    const int nodes = cpu->face_nodes;
    const real *heights = heights_of(cpu, mortar);
    for (int node = 0; node < nodes; node++)
        cpu->work.left[node] = stratified_heat(inverse_of(stratification_at(atmosphere, heights[node])), heats[node]);
    interpolate_to_small(cpu, mortar, cpu->traces);
    for (int child = 0; child < CHILDREN; child++) {
        struct state *small = entry_of(cpu, cpu->traces, small_slot(cpu, mortar, child));
        for (int node = 0; node < nodes; node++)
            small[node] =
                stratified_heat(stratification_at(atmosphere, heights[(1 + child) * nodes + node]), small[node]);
    }
}
#endif

/* What the dissipation needs, from the large face's states in cpu->work.left. */
static void interpolate_for_dissipation(struct cpu *cpu, const struct constants *constants, int32_t mortar)
{
    const struct constants c = *constants;
    const int nodes = cpu->face_nodes;
    struct state *large = cpu->work.left;
    struct state *heats = cpu->work.upper_edges;
#if HAS_GRAVITY
    const real *heights = heights_of(cpu, mortar);
    struct atmosphere atmosphere = {R(0)};
    if (heights)
        atmosphere =
            fit_atmosphere(c, (struct node_set){(real *)large, 1, nodes, 0, VARIABLES, 1}, NULL, NULL, heights);
#endif
    for (int node = 0; node < nodes; node++) {
        const struct point q = point_of(c, large[node]);
        large[node] = thermal_variables_of(c, q);
        heats[node] = with_heat_alone(c, q);
    }
    interpolate_to_small(cpu, mortar, cpu->entropy_mortars.variables);
    add_background(cpu, mortar, 0, -1, heats);
#if HAS_GRAVITY
    if (heights) {
        interpolate_heats(cpu, atmosphere, mortar, heats);
        return;
    }
#endif
    memcpy(large, heats, nodes * sizeof *large);
    interpolate_to_small(cpu, mortar, cpu->traces);
}

static void set_face_points(struct cpu *cpu, const struct constants *c, int32_t slot, struct point *points)
{
    gather_traces(cpu, solution_of(cpu), slot, false, cpu->work.left);
    for (int node = 0; node < cpu->face_nodes; node++)
        points[node] = with_logarithms(point_of(*c, cpu->work.left[node]));
}

/* The viscous fluxes pass as through any mortar. */
static void start_mortar_fluxes(struct cpu *cpu, int32_t mortar)
{
    struct state *small[CHILDREN];
    const size_t bytes = cpu->face_nodes * sizeof(struct state);
    for (int child = 0; child < CHILDREN; child++) {
        const int32_t slot = small_slot(cpu, mortar, child);
        small[child] = memset(fluxes_of(cpu, slot, false), 0, bytes);
        if (cpu->viscous.enabled)
            add_viscous_face_fluxes(cpu, slot);
    }
    struct state *large = fluxes_of(cpu, large_slot(cpu, mortar), true);
    if (cpu->viscous.enabled)
        project_to_large(cpu, small, large);
    else
        memset(large, 0, bytes);
}

static void set_dissipation(const struct cpu *cpu, const struct constants *c, int32_t slot, const struct point *large,
                            const struct point *small, struct state *dissipation)
{
    const struct state *outer = entry_of(cpu, cpu->traces, slot);
    const struct state *variables = entry_of(cpu, cpu->entropy_mortars.variables, slot);
    const struct face_normal *normal = normals_of(cpu, slot);
    real signal = R(0);
    for (int i = 0; i < cpu->face_nodes; i++, normal += normal_step(cpu)) {
        for (int j = 0; j < cpu->face_nodes && (i == 0 || !cpu->geometry.cells); j++)
            signal = real_max(j ? signal : R(0), fastest_signal(*c, large[j], unit_of(normal)));
        dissipation[i] =
            mortar_dissipation(*c, small[i], outer[i], variables[i],
                               normal->area * real_max(signal, fastest_signal(*c, small[i], unit_of(normal))));
    }
}

/* Adds a small face's terms to its own flux, and to the sums of the large face. Returns its unpaid_work. */
static real add_node_pairs(struct cpu *cpu, const struct constants *constants, int32_t mortar, int child,
                           const struct state *dissipation, struct state *sums)
{
    const struct constants c = *constants;
    const int points = cpu->points;
    const int nodes = cpu->face_nodes;
    const int flux = cpu->config->volume_flux;
    const struct point *large = cpu->work.points;
    const struct point *small = &large[nodes];
    const struct metric *defects =
        cpu->entropy_mortars.defects ? &cpu->entropy_mortars.defects[(size_t)(mortar / LANES) * nodes] : NULL;
    const real *heights = heights_of(cpu, mortar);
    real unpaid = R(0);
    struct coupling *couplings = cpu->work.couplings;
    struct state *fluxes = fluxes_of(cpu, small_slot(cpu, mortar, child), false);
    const struct face_normal *normal = normals_of(cpu, small_slot(cpu, mortar, child));
    for (int i = 0; i < nodes; i++, normal += normal_step(cpu)) {
        const scalar *along_first = &cpu->operators.to_half[child % 2][i % points * points];
        const real weight = splat(cpu->operators.face_weights[i]);
        const struct vector outward = scale(normal->area, vector_of(normal->unit));
        struct state sum = state_add(fluxes[i], R(1), dissipation[i]);
        struct coupling own = no_coupling();
        for (int second = 0, j = 0; j < nodes; second++)
            for (int first = 0; first < points; first++, j++) {
                const scalar share =
                    along_first[first] *
                    (DIMENSION == 3 ? cpu->operators.to_half[child / 2][i / points * points + second] : 1);
                if (share == 0 && !defects)
                    continue;
                const struct normal n =
                    normal_of(add(scale(splat(share), outward), defects ? vector_of(defects[j]) : zero_vector()));
                const struct state shared = pair_flux(flux, c, small[i], large[j], n, share, dissipation[i]);
                sum = state_add(sum, R(1), shared);
                sums[j] = state_add(sums[j], weight, state_add(shared, splat(share), dissipation[i]));
                own = add_coupling(own, splat(c.coupling_weight), large[j], n);
                couplings[j] = add_coupling(couplings[j], c.coupling_weight * weight, small[i], n);
#ifdef HAS_CLEANING
                if (cpu->background.in_elements) {
                    const struct vector jump =
                        subtract(background_at(cpu, mortar, 0, j), background_at(cpu, mortar, 1 + child, i));
                    sum = without_pair_imbalance(c, sum, small[i], n.direction, jump, share, dissipation[i]);
                    sums[j] =
                        without_imbalance(c, sums[j], large[j], imbalance_between(scale(-weight, n.direction), jump));
                }
#endif
                if (!heights)
                    continue;
#if HAS_GRAVITY
                const struct pulls pulls =
                    gravity_between(small[i], large[j], heights[j] - heights[(1 + child) * nodes + i], false);
                sum = with_gravity(sum, small[i], scale(pulls.first, n.direction));
                sums[j] = with_gravity(sums[j], large[j], scale(-weight * pulls.second, n.direction));
                unpaid += weight * unpaid_work(pulls, small[i], large[j], n);
#endif
            }
        fluxes[i] = with_coupling(c, sum, small[i], own);
    }
    return unpaid;
}

/* cpu->work.points holds the large face's points, and then a small one's. */
static void set_entropy_stable_fluxes(struct cpu *cpu, const struct constants *c, int32_t mortar)
{
    const int nodes = cpu->face_nodes;
    struct point *points = cpu->work.points;
    start_mortar_fluxes(cpu, mortar);
    struct state *sums = memset(cpu->work.right, 0, nodes * sizeof *sums);
    struct state *dissipation = memset(cpu->work.subcell_fluxes[0], 0, nodes * sizeof *dissipation);
    set_face_points(cpu, c, large_slot(cpu, mortar), points);
    real unpaid = R(0);
    for (int child = 0; child < CHILDREN; child++) {
        set_face_points(cpu, c, small_slot(cpu, mortar, child), &points[nodes]);
        add_background(cpu, mortar, 1 + child, 1, entry_of(cpu, cpu->traces, small_slot(cpu, mortar, child)));
        if (dissipates(cpu->config->surface_flux))
            set_dissipation(cpu, c, small_slot(cpu, mortar, child), points, &points[nodes], dissipation);
        unpaid += add_node_pairs(cpu, c, mortar, child, dissipation, sums);
    }
    struct state *large = fluxes_of(cpu, large_slot(cpu, mortar), true);
    real pressure = R(0);
    for (int j = 0; j < nodes; j++)
        pressure += cpu->operators.face_weights[j] * points[j].pressure;
    unpaid /= pressure;
    for (int j = 0; j < nodes; j++) {
        large[j] = with_added_energy(large[j], -unpaid * points[j].pressure);
        large[j] = state_add(large[j], splat(1 / cpu->operators.face_weights[j]),
                             with_coupling(*c, sums[j], points[j], cpu->work.couplings[j]));
        cpu->work.couplings[j] = no_coupling();
    }
}
#else
static void interpolate_for_dissipation(struct cpu *cpu, const struct constants *c, int32_t mortar) {}
static void set_entropy_stable_fluxes(struct cpu *cpu, const struct constants *c, int32_t mortar) {}
#endif
