#include "run/simulation.h"

#include "base/clock.h"
#include "base/file_bytes.h"
#include "case/case.h"
#include "case/sections.h"
#include "io/checkpoint.h"
#include "measure/analysis.h"
#include "mesh/import/import.h"

#include <string.h>

ashlar_status simulation_create_backend(ashlar_simulation *simulation)
{
    TRY(halo_init(&simulation->halo, &simulation->mesh.layout_pool, &simulation->mesh));
    return simulation->placement.create(&simulation->config, &simulation->mesh, &simulation->backend);
}

ashlar_status simulation_rebuild(ashlar_simulation *simulation, const double *shapes)
{
    if (simulation->backend)
        simulation->backend->methods->destroy(simulation->backend);
    simulation->backend = NULL;
    TRY(mesh_move(&simulation->mesh, shapes));
    return agree(simulation->comm, simulation_create_backend(simulation));
}

static ashlar_status build_mesh(ashlar_simulation *simulation, const struct checkpoint *restart, trees_editor *edit)
{
    const struct config *config = &simulation->config;
    struct mesh *mesh = &simulation->mesh;
    TRY(mesh_plant(mesh, simulation->comm, &config->mesh, config->degree, simulation->placement.budget));
    if (edit)
        TRY(agree(simulation->comm, edit(&mesh->pool, &mesh->trees)));
    TRY(mesh_grow(mesh));
    if (restart->header)
        TRY(checkpoint_restore_forest(restart, mesh));
    TRY(mesh_lay_out(mesh));
    return agree(simulation->comm, simulation_create_backend(simulation));
}

static ashlar_status adapt_to_initial_state(ashlar_simulation *simulation)
{
    enum { MOST_PASSES = 11 };
    const struct adapt_config *adapt = &simulation->config.adapt;
    enum adaptation outcome = MESH_CHANGED;
    for (int pass = 0; pass < MOST_PASSES && outcome == MESH_CHANGED; pass++) {
        TRY(agree(simulation->comm, simulation_set_initial_state(simulation)));
        if (!adapt->enabled || adapt->at_start == START_NONE)
            break;
        TRY(simulation_adapt(simulation, adapt->at_start == START_REFINE_COARSEN, &outcome));
    }
    return ASHLAR_OK;
}

ashlar_status simulation_note_totals(ashlar_simulation *simulation)
{
    struct analysis start;
    TRY(analyse(simulation, 0, &start));
    memcpy(simulation->totals_start, start.totals, sizeof start.totals);
    return ASHLAR_OK;
}

static ashlar_status set_state(ashlar_simulation *simulation, const struct checkpoint *restart)
{
    TRY(restart->header ? checkpoint_restore_state(restart, simulation) : adapt_to_initial_state(simulation));
    const ashlar_status status = simulation_plan_step(simulation);
    if (status == ASHLAR_UNPHYSICAL && restart->header)
        return BAD_INPUT(restart->path.text,
                         "at this degree and precision the checkpoint's state is unphysical; keep its own");
    if (status == ASHLAR_UNPHYSICAL)
        return BAD_INPUT(simulation->config.initial.origins[0],
                         "the initial state is lost in round-off: its pressure is "
                         "too small beside its other energies, or a value is too large for this precision");
    TRY(status);
    TRY(agree(simulation->comm, simulation_check_formulas(simulation)));
    return restart->header ? ASHLAR_OK : simulation_note_totals(simulation);
}

static ashlar_status set_up(ashlar_simulation *simulation, const ashlar_case *input, trees_editor *edit,
                            struct checkpoint *restart)
{
    struct config *config = &simulation->config;
    struct ini ini;
    TRY(agree(simulation->comm, case_open(input, &simulation->pool, &ini, config)));
    if (config->mesh.type == MESH_FILE)
        TRY(mesh_import(&simulation->pool, simulation->comm, &config->mesh));
    TRY(agree(simulation->comm, config_finish(&ini, config)));
    simulation->parameters = config->parameters;
    /* It holds the mesh file's full path, which only the first rank need see. */
    TRY(share_text(&simulation->pool, simulation->comm, &config->text));
    TRY(output_check_folder(simulation));
    TRY(checkpoint_find(simulation, restart));
    if (restart->header)
        TRY(checkpoint_match_case(restart, config));
    TRY(placement_choose(simulation->comm, config, &simulation->placement));
    if (simulation->placement.warning[0])
        add_warning(simulation->output.warnings, "%s", simulation->placement.warning);
    TRY(build_mesh(simulation, restart, edit));
    TRY(set_state(simulation, restart));
    if (restart->header)
        TRY(checkpoint_compare_case(restart, simulation));
    TRY(simulation_check_reach(simulation));
    return output_start(simulation, restart);
}

ashlar_status simulation_create(MPI_Comm comm, const ashlar_case *input, trees_editor *edit, ashlar_simulation **result)
{
    const double start = clock_seconds();
    struct pool pool = {0};
    ashlar_simulation *simulation = NULL;
    *result = NULL;
    MPI_Comm own = MPI_COMM_NULL;
    TRY(copy_communicator(comm, &own));
    ashlar_status status = agree(own, check_pointer("ashlar_create", "input", input));
    if (status == ASHLAR_OK)
        status = case_check_same(own, input);
    if (status == ASHLAR_OK)
        status = agree(own, ALLOCATE(&pool, simulation, 1));
    if (status != ASHLAR_OK) {
        MPI_Comm_free(&own);
        pool_free(&pool);
        return status;
    }
    simulation->pool = pool;
    simulation->comm = own;
    simulation->deadline = INFINITY;
    output_init(&simulation->output);
    struct checkpoint restart = {0};
    status = set_up(simulation, input, edit, &restart);
    checkpoint_release(&restart);
    simulation->profile.setup_seconds = clock_seconds() - start - simulation->output.seconds;
    if (status == ASHLAR_OK)
        *result = simulation;
    else
        ashlar_destroy(simulation);
    return status;
}

ashlar_status ashlar_create(MPI_Comm comm, const ashlar_case *input, ashlar_simulation **result)
{
    NEED(result);
    return simulation_create(comm, input, NULL, result);
}

void ashlar_destroy(ashlar_simulation *simulation)
{
    if (!simulation)
        return;
    if (simulation->backend)
        simulation->backend->methods->destroy(simulation->backend);
    output_release(&simulation->output);
    mesh_destroy(&simulation->mesh);
    int ended = 0;
    MPI_Finalized(&ended);
    if (!ended)
        MPI_Comm_free(&simulation->comm);
    pool_free(&simulation->pool);
}

double ashlar_time(const ashlar_simulation *simulation) { return simulation->time; }
int64_t ashlar_steps(const ashlar_simulation *simulation) { return simulation->steps; }
double ashlar_step_size(const ashlar_simulation *simulation) { return simulation->step_size; }

void ashlar_request_stop(ashlar_simulation *simulation) { simulation->stop_requested = 1; }

void ashlar_stop_within(ashlar_simulation *simulation, double seconds)
{
    simulation->deadline = clock_seconds() + seconds;
}
