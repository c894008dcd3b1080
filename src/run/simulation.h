/* A running case. */
#pragma once

#include "run/output.h"
#include "solver/halo.h"
#include "solver/placement.h"
#include "solver/profile.h"

#include <signal.h>

struct ashlar_simulation {
    struct pool pool;
    MPI_Comm comm;
    struct config config;
    struct placement placement;
    struct mesh mesh;
    struct backend *backend;
    struct halo halo;

    struct parameters parameters;
    double time, step_size;
    int64_t steps;
    bool unphysical;
    bool failed; /* the latest step, or its output */
    bool lost;   /* the device, MPI or a change of the mesh failed half-way, and there is no state */
    double totals_start[MAX_VARIABLES];
    struct profile profile;

    struct output output;
    volatile sig_atomic_t stop_requested;              /* on this rank */
    double deadline, longest_step, longest_adaptation; /* on this rank's clock */
    bool stopping, checkpoint_due;                     /* as the ranks agreed after the last step */
};

/* ashlar_create, with a chance to change the trees before the forest grows on them. */
typedef ashlar_status trees_editor(struct pool *pool, struct trees *trees);
ashlar_status simulation_create(MPI_Comm comm, const ashlar_case *input, trees_editor *edit,
                                ashlar_simulation **result);

/* config->initial or config->exact, or the caller's function where that stands for them. */
void evaluate_state(const struct config *config, const struct formula *formula, struct formula_points points,
                    double *values);

/* Collective. Takes the state's totals for those at the start. */
ashlar_status simulation_note_totals(ashlar_simulation *simulation);

/* Samples [initial] at the nodes. */
ashlar_status simulation_set_initial_state(ashlar_simulation *simulation);

/* Refuses boundary states and sources that are unusable at the start, while their lines can still be named. */
ashlar_status simulation_check_formulas(ashlar_simulation *simulation);

/* Collective. Sets the step size and the cleaning speed from the state, or finds that it is unphysical. */
ashlar_status simulation_plan_step(ashlar_simulation *simulation);

/* Refuses a step that is too small ever to reach the end. */
ashlar_status simulation_check_reach(const ashlar_simulation *simulation);

/* Collective. Says where and when the state became unphysical. */
ashlar_status simulation_explain_failure(ashlar_simulation *simulation);

/* Collective. */
void simulation_run_stage(ashlar_simulation *simulation, const struct stage *stage);

/* Collective. Leaves du/dt in the backend's FIELD_INCREMENT. */
void simulation_evaluate_rate(ashlar_simulation *simulation);

/* For the mesh as it is laid out now. */
ashlar_status simulation_create_backend(ashlar_simulation *simulation);

/* Collective. Lays the forest out as it is shared now, with shapes as for mesh_move. The new backend has no state. */
ashlar_status simulation_rebuild(ashlar_simulation *simulation, const double *shapes);

/* Collective. Gives the nodes coordinates[node][3], and keeps their state. */
ashlar_status simulation_move_nodes(ashlar_simulation *simulation, const char *origin, const double *coordinates);

enum adaptation { MESH_UNCHANGED, MESH_CHANGED, MESH_TOO_LARGE };

/* Collective. One pass of adaptation. */
ashlar_status simulation_adapt(ashlar_simulation *simulation, bool coarsens, enum adaptation *outcome);

static inline ashlar_status simulation_check_intact(const ashlar_simulation *simulation)
{
    if (!simulation)
        return BAD_INPUT(NULL, "the simulation is NULL");
    TRY(check_communicator(simulation->comm));
    return simulation->lost
               ? FAIL(ASHLAR_SYSTEM_ERROR, "the state was lost in an earlier failure; restart from a checkpoint")
               : ASHLAR_OK;
}
