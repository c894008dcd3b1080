/* Fluxes on interfaces and boundaries. Each lane is a different face.
 *     F* = area (flux(left, right, n) + the nonconservative terms of each side) */
#pragma once

#include "cpu/conditioning.h"
#include "cpu/formulas.h"
#include "cpu/halo.h"
#include "cpu/viscous_fluxes.h"

/* The fluxes between cpu->work.left and cpu->work.right. Each surface flux is compiled once, so a face gets the same
 * bits whichever pass and rank computes it. This is face_flux without its switch, which would double the time of the
 * build.
 */
#define DEFINE_SURFACE_FLUX(name, needs_logarithms)                                                                  \
    static void surface_flux_##name(const struct cpu *cpu, const struct constants *constants,                        \
                                    const struct face_normal *normal, struct state *to_left, struct state *to_right) \
    {                                                                                                                \
        const struct constants c = *constants;                                                                       \
        const int count = cpu->face_nodes;                                                                           \
        const int step = normal_step(cpu);                                                                           \
        for (int node = 0; node < count; node++, normal += step) {                                                   \
            const struct point left = point_for_flux(FLUX_##name, c, cpu->work.left[node]);                          \
            const struct point right = point_for_flux(FLUX_##name, c, cpu->work.right[node]);                        \
            __attribute__((unused)) const struct log_means ln = means_for_flux(FLUX_##name, c, left, right);         \
            const struct normal n = unit_of(normal);                                                                 \
            const struct face_flux result =                                                                          \
                for_both_sides(flux_##name(ARGUMENTS_##needs_logarithms), left, right, n, normal->area);             \
            to_left[node] = result.left;                                                                             \
            if (FLUX_SIDES > 1)                                                                                      \
                to_right[node] = result.right;                                                                       \
        }                                                                                                            \
    }
SURFACE_FLUXES(DEFINE_SURFACE_FLUX)

#define SURFACE_FLUX_ENTRY(name, needs_logarithms) surface_flux_##name,
static __typeof__(surface_flux_llf) *const surface_fluxes[] = {SURFACE_FLUXES(SURFACE_FLUX_ENTRY)};

static void set_fluxes(const struct cpu *cpu, const struct constants *c, int32_t slot)
{
    surface_fluxes[cpu->config->surface_flux](cpu, c, normals_of(cpu, slot), fluxes_of(cpu, slot, false),
                                              fluxes_of(cpu, slot, true));
}

/* Those with an element or a mortar on both sides. */
static void compute_inner_faces(struct cpu *cpu, const struct constants *c, struct range slots)
{
    for (int32_t slot = slots.first; slot < slots.first + slots.count; slot += LANES) {
        prefetch_now(normals_of(cpu, slot), mesh_normals_per_face(cpu->mesh) * sizeof(struct face_normal));
        gather_traces(cpu, solution_of(cpu), slot, false, cpu->work.left);
        gather_traces(cpu, solution_of(cpu), slot, true, cpu->work.right);
        set_fluxes(cpu, c, slot);
        if (cpu->viscous.enabled)
            add_viscous_face_fluxes(cpu, slot);
    }
}

static void pack_halo_pass(struct backend *backend, const struct stage *stage)
{
    struct cpu *cpu = cpu_of(backend);
    const struct faces *faces = &cpu->mesh->faces;
    refresh_values(cpu, &stage->parameters);
    for (int32_t i = 0; cpu->shocks.values && i < faces->sent_count; i++)
        ((struct element_values *)backend->values.sent)[i] = cpu->shocks.values[faces->sent[i].index];
    pack_halo(cpu, solution_of(cpu), backend->traces);
}

static void halo_interfaces_pass(struct backend *backend, const struct stage *stage)
{
    struct cpu *cpu = cpu_of(backend);
    if (!cpu->viscous.enabled)
        take_halo(cpu, solution_of(cpu), backend->traces);
    for (int i = 0; cpu->viscous.enabled && i < STRESS_LAYERS; i++)
        take_halo(cpu, cpu->viscous.stresses[i], backend->stresses[i]);
    const struct constants c = constants_of(&stage->parameters);
    compute_inner_faces(cpu, &c, cpu->mesh->faces.halo_interfaces);
}

static void evaluate_boundary_states(struct cpu *cpu, const struct constants *c, int section, double time)
{
    const struct formula *formula = &cpu->mesh->config->boundaries[section].state;
    const struct range slots = cpu->mesh->faces.boundaries[section];
    const int64_t total = (int64_t)divide_up(slots.count, LANES) * cpu->face_nodes;
    struct state *given = entry_of(cpu, cpu->traces, slots.first);
    load_time(cpu, time);
    for (int64_t first = 0; first < total; first += BLOCK_NODES) {
        const int count = total - first < BLOCK_NODES ? (int)(total - first) : BLOCK_NODES;
        load_positions(cpu, count, &cpu->geometry.boundary_positions[section][first]);
        formula_run_block(formula, &cpu->work.formulas, count * LANES);
        for (int node = 0; node < count; node++)
            given[first + node] = conserved_of(point_of_primitives(*c, formula_result(cpu, formula, node)));
    }
}

static void compute_boundary(struct cpu *cpu, const struct constants *c, struct boundary_rule rule, int32_t slot)
{
    gather_traces(cpu, solution_of(cpu), slot, false, cpu->work.left);
    const struct face_normal *normal = normals_of(cpu, slot);
    const struct state *given = entry_of(cpu, cpu->traces, slot);
    for (int node = 0; node < cpu->face_nodes; node++, normal += normal_step(cpu))
        if (has_boundary_flux(rule))
            fluxes_of(cpu, slot, false)[node] =
                state_scale(normal->area, boundary_flux(*c, rule, cpu->work.left[node], given[node], unit_of(normal)));
        else
            cpu->work.right[node] = outer_state(*c, rule, cpu->work.left[node], given[node], unit_of(normal));
    if (!has_boundary_flux(rule))
        set_fluxes(cpu, c, slot);
}

static void boundaries_pass(struct backend *backend, const struct stage *stage)
{
    struct cpu *cpu = cpu_of(backend);
    const struct constants c = constants_of(&stage->parameters);
    for (int section = 0; section < cpu->mesh->config->boundary_count; section++) {
        const struct boundary_config *boundary = &cpu->mesh->config->boundaries[section];
        const struct range slots = cpu->mesh->faces.boundaries[section];
        if (boundary->state.outputs && (boundary->state.uses & USES_TIME || !cpu->boundaries_evaluated))
            evaluate_boundary_states(cpu, &c, section, stage->time);
        for (int32_t slot = slots.first; slot < slots.first + slots.count; slot += LANES)
            compute_boundary(cpu, &c, boundary->rule, slot);
    }
    cpu->boundaries_evaluated = true;
}
