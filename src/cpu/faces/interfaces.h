/* Fluxes on interfaces. Each lane is a different face.
 *     F* = area (flux(left, right, n) + the nonconservative terms of each side) */
#pragma once

#include "cpu/elements/viscous_divergence.h"
#include "cpu/faces/tracers.h"
#include "cpu/layout/classes.h"

POINTWISE bool are_coupled(struct constants c, struct point left, struct point right)
{
    return HAS_NONCONSERVATIVE_TERMS && any_lane(may_couple(c, left) | may_couple(c, right));
}

POINTWISE void store_flux(struct constants c, struct state common, struct point left, struct point right,
                          const struct packed_normal *normal, struct state *to_left, struct state *to_right)
{
    struct face_flux result = {common, common};
    if (are_coupled(c, left, right))
        result = for_both_sides(c, common, left, right, unit_of(normal), R(1));
    const real area = normal->area;
    *to_left = state_scale(area, result.left);
    if (FLUX_SIDES > 1 && to_right)
        *to_right = state_scale(area, result.right);
}

/* The fluxes between cpu->work.left and cpu->work.right. Each surface flux is compiled once, so a face gets the same
 * bits whichever pass and rank computes it. This is face_flux without its switch, which would double the time of the
 * build. */
#define DEFINE_SURFACE_FLUX(name, needs_logarithms)                                                                    \
    static void surface_flux_##name(struct cpu *cpu, const struct constants *constants,                                \
                                    const struct packed_normal *normal, struct state *to_left, struct state *to_right) \
    {                                                                                                                  \
        const struct constants c = *constants;                                                                         \
        const int count = cpu->face_nodes;                                                                             \
        const int step = normal_step(cpu);                                                                             \
        for (int node = 0; node < count; node++, normal += step) {                                                     \
            prefetch_some(&cpu->work.prefetch);                                                                        \
            const struct point left = point_for_flux(FLUX_##name, c, cpu->work.left[node]);                            \
            const struct point right = point_for_flux(FLUX_##name, c, cpu->work.right[node]);                          \
            __attribute__((unused)) const struct log_means ln = means_for_flux(FLUX_##name, c, left, right);           \
            const struct normal n = unit_of(normal);                                                                   \
            store_flux(c, flux_##name(ARGUMENTS_##needs_logarithms), left, right, normal, &to_left[node],              \
                       &to_right[node]);                                                                               \
        }                                                                                                              \
    }
SURFACE_FLUXES(DEFINE_SURFACE_FLUX)

#define SURFACE_FLUX_ENTRY(name, needs_logarithms) surface_flux_##name,
static __typeof__(surface_flux_llf) *const surface_fluxes[] = {SURFACE_FLUXES(SURFACE_FLUX_ENTRY)};

static void set_fluxes(struct cpu *cpu, const struct constants *c, int flux, int32_t slot)
{
    surface_fluxes[flux](cpu, c, normals_of(cpu, slot), fluxes_of(cpu, slot, false), fluxes_of(cpu, slot, true));
}

/* With the default flux the traces go straight from the elements into registers. The right side gets fluxes of
 * its own only if nonconservative terms make them differ. */
static void set_llf_fluxes(struct cpu *cpu, const struct constants *constants, int32_t slot)
{
    const struct constants c = *constants;
    struct lane_sources sources[2];
    for (int right = 0; right < 2; right++)
        find_traces(cpu, slot, right, &sources[right]);
    const struct packed_normal *normal = normals_of(cpu, slot);
    struct state *to_left = fluxes_of(cpu, slot, false);
    bool differ = false;
    const int count = cpu->face_nodes;
    const int step = normal_step(cpu);
    for (int node = 0; node < count; node++, normal += step) {
        prefetch_some(&cpu->work.prefetch);
        prefetch_now(normal + 3 * step, sizeof *normal);
        const struct point left = point_of(c, gather_node(&sources[0], node));
        const struct point right = point_of(c, gather_node(&sources[1], node));
        if (!differ && are_coupled(c, left, right)) {
            differ = true;
            for (int earlier = 0; earlier < node; earlier++)
                to_left[count + earlier] = to_left[earlier];
        }
        store_flux(c, flux_llf(c, left, right, unit_of(normal)), left, right, normal, &to_left[node],
                   differ ? &to_left[count + node] : NULL);
    }
    if (FLUX_SIDES > 1)
        cpu->repeats_left[flux_place(cpu, slot, true)] = !differ;
}

/* Those with an element or a mortar on both sides. */
NOT_INLINED static void compute_inner_faces(struct cpu *cpu, const struct constants *c, int32_t slot)
{
    if (cpu->config->surface_flux == FLUX_llf) {
        set_llf_fluxes(cpu, c, slot);
    } else {
        gather_traces(cpu, slot, false, cpu->work.left);
        gather_traces(cpu, slot, true, cpu->work.right);
        set_fluxes(cpu, c, cpu->config->surface_flux, slot);
    }
    if (cpu->view.stresses.width)
        add_viscous_face_fluxes(cpu, slot);
    if (cpu->tracers.moving && slot < cpu->mesh->faces.first_buffered)
        upwind_tracers(cpu, slot);
}

static void halo_interfaces_pass(struct cpu *cpu, const struct constants *c, enum group group,
                                 const struct stage *stage)
{
    const struct range slots = cpu->mesh->faces.halo_interfaces;
    for (int32_t slot = slots.first; slot < slots.first + slots.count; slot += LANES)
        if (needs_fluxes(cpu, slot))
            compute_inner_faces(cpu, c, slot);
}
