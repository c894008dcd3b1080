/* What the CPU backend keeps beside the fields. */
#pragma once

#include "backend/fields.h"
#include "cpu/layout/classes.h"
#include "cpu/layout/gather.h"
#include "cpu/layout/halo.h"
#include "cpu/layout/viscous_places.h"

static void fold_weak_matrix(struct cpu *cpu)
{
    const int points = cpu->points;
    for (int i = 0; i < points; i++)
        for (int j = 0, mirror = points - 1; j <= mirror; j++, mirror--) {
            const double *row = &cpu->mesh->basis.weak[i * points];
            cpu->folded_weak[i * points + mirror] = (scalar)((row[j] - row[mirror]) / 2);
            cpu->folded_weak[i * points + j] = (scalar)((row[j] + row[mirror]) / 2);
        }
}

static void list_line_terms(struct cpu *cpu)
{
    const int points = cpu->points;
    for (int k = 0, stride = 1; k < DIMENSION; k++, stride *= points)
        for (int i = 0; i < points; i++)
            for (int j = 0; j < points; j++)
                if (j != i)
                    cpu->viscous.line_terms[k][i][j - (j > i)] = (struct line_term){
                        (scalar)cpu->mesh->basis.weak[i * points + j], (j - i) * stride * (int)sizeof(struct state),
                        (j - i) * stride * (int)sizeof(struct metric)};
}

static void prepare_for_shocks(struct cpu *cpu)
{
    const struct shock_config *shocks = &cpu->config->shocks;
    cpu->shocks.floors = floors_of(&cpu->config->limiter);
    for (int modes = 0; modes < MODAL_ENERGIES; modes++)
        cpu->shocks.blend_rules[modes] = blend_rule_of(&shocks->blending, cpu->points, modes);
    cpu->shocks.is_default =
        shocks->flux == contact_flux_of(cpu->config->equations) && shocks->reconstruction == SUBCELLS_LINEAR;
    group_modes(cpu->points, cpu->nodes, cpu->shocks.grouped_modes, cpu->shocks.mode_group_ends);
}

static ashlar_status prepare_for_viscosity(struct cpu *cpu)
{
    struct pool *pool = &cpu->base.pool;
    list_line_terms(cpu);
    TRY(allocate_viscous_places(cpu));
    for (int k = 0; k < DIMENSION; k++)
        TRY(ALLOCATE(pool, cpu->work.viscous_fluxes[k], k < 2 ? cpu->points * cpu->points : cpu->nodes));
#if HAS_VISCOSITY
    TRY(ALLOCATE(pool, cpu->work.stresses, cpu->nodes));
#endif
    TRY(ALLOCATE(pool, cpu->work.outer_values, FACES * cpu->face_nodes));
    return ALLOCATE(pool, cpu->work.face_terms, DIMENSION * cpu->nodes);
}

static ashlar_status prepare_for_gravity(struct cpu *cpu)
{
    TRY(ALLOCATE(&cpu->base.pool, cpu->gravity_axes, cpu->batches));
    for (int32_t batch = 0; batch < cpu->batches; batch++) {
        const real *potential = item_of(cpu->view.potential, batch);
        for (int k = 0, stride = 1; k < DIMENSION; k++, stride *= cpu->points) {
            mask varies = in_all_lanes(cpu->config->self_gravity.enabled);
            for (int outer = 0; outer < cpu->nodes; outer += stride * cpu->points)
                for (int node = outer + stride; node < outer + stride * cpu->points; node++)
                    varies |= potential[node] != potential[node - stride];
            cpu->gravity_axes[batch] |= any_lane(varies) << k;
        }
    }
    return ALLOCATE(&cpu->base.pool, cpu->work.forces, cpu->nodes);
}

/* Without defects, a pair whose entry is 0 has no flux. */
static ashlar_status list_mortar_pairs(struct cpu *cpu)
{
    struct entropy_mortar_data *data = &cpu->entropy_mortars;
    const int nodes = cpu->face_nodes;
    TRY(ALLOCATE(&cpu->base.pool, data->pairs, CHILDREN * nodes * nodes));
    for (int small = 0, count = 0; small < CHILDREN * nodes; data->first_pairs[++small] = count)
        for (int j = 0; j < nodes; j++) {
            const scalar entry = mortar_entry(&cpu->view, cpu->view.to_half, small / nodes, small % nodes, j);
            if (entry != 0 || cpu->view.mortar_defects.width)
                data->pairs[count++] = (struct mortar_pair){j, entry};
        }
    return ASHLAR_OK;
}

/* The next backend takes the rest of the memory. */
static void keep_only_fields(struct cpu *cpu, struct pool *heir)
{
    struct pool *pool = &cpu->base.pool;
    heir->idle = pool->idle;
    pool->idle = NULL;
    for (int field = 0; field < FIRST_ADDED_FIELD; field++)
        if (!is_passed_on(&cpu->base.fields[field], field) &&
            array_of(&cpu->base, field)->data != cpu->view.fixed_potential.data)
            pool_pass_on(pool, array_of(&cpu->base, field)->data, heir);
    pool_pass_on(pool, cpu->fluxes, heir);
    pool_pass_on(pool, cpu->viscous.results, heir);
    pool_pass_on(pool, cpu->base.scratch, heir);
}

static ashlar_status allocate_storage(struct cpu *cpu, struct backend *earlier)
{
    struct pool *pool = &cpu->base.pool;
    const struct config *config = cpu->config;
    const int tracers = config->equations->tracers;
    pool->grows = config->adapt.enabled;
    if (earlier)
        keep_only_fields(cpu_of(earlier), pool);
    TRY(backend_lay_out(&cpu->base, earlier));
    TRY(allocate_channels(cpu));
    TRY(schedule_create(pool, config, cpu->mesh, LANES, &cpu->schedule));
    TRY(plan_routes(cpu));
    TRY(ALLOCATE(pool, cpu->reads, cpu->batches + 1));
    const size_t face_values = (size_t)cpu->schedule.place_count * cpu->face_nodes;
    TRY(ALLOCATE(pool, cpu->fluxes, face_values * FLUX_SIDES));
    TRY(ALLOCATE(pool, cpu->repeats_left, cpu->schedule.place_count * FLUX_SIDES));
    TRY(ALLOCATE(pool, cpu->tracers.upwind, face_values * tracers));
    TRY(ALLOCATE(pool, cpu->work.straight_metrics, cpu->view.cartesian ? 0 : DIMENSION * cpu->nodes));
    TRY(ALLOCATE(pool, cpu->work.points, cpu->nodes));
    TRY(ALLOCATE(pool, cpu->work.residual, cpu->nodes));
    TRY(ALLOCATE(pool, cpu->work.couplings, cpu->nodes));
    TRY(ALLOCATE(pool, cpu->work.nodal_values, cpu->nodes));
    if (tracers || config->self_gravity.enabled)
        TRY(ALLOCATE(pool, cpu->work.inflows, FACES * cpu->face_nodes));
    if (tracers && config->source_adds_mass)
        TRY(ALLOCATE(pool, cpu->work.mass_sources, cpu->nodes));
    for (int i = 0; i < cpu->points; i++)
        cpu->inverse_weights[i] = (scalar)(1 / cpu->mesh->basis.weights[i]);
    fold_weak_matrix(cpu);
    prepare_for_shocks(cpu);
    if (may_pair(config))
        TRY(prepare_for_pairing(cpu));
    if (config->equations->viscous)
        TRY(prepare_for_viscosity(cpu));
    if (has_gravity(config))
        TRY(prepare_for_gravity(cpu));
    return config->mortars == MORTARS_ENTROPY_STABLE ? list_mortar_pairs(cpu) : ASHLAR_OK;
}
