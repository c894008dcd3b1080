/* The time loop: stages, steps and their size. */
#include "solver/solver.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "solver/integrators.h"

#include <float.h>
#include <math.h>

/* On a GPU a stamp costs about as much as a small kernel, so only some steps are timed in detail. */
enum { PROFILE_EVERY = 8 };

static void run_pass(struct solver *solver, enum pass pass, enum activity activity, const struct stage *stage)
{
    solver->backend->methods->passes[pass](solver->backend, stage);
    profile_stamp(&solver->profile, solver->backend, activity);
}

void solver_run_stage(struct solver *solver, const struct stage *stage)
{
    solver->backend->methods->passes[PASS_PACK_HALO](solver->backend, stage);
    halo_start(&solver->halo, &solver->mesh, solver->backend->traces);
    halo_start(&solver->halo, &solver->mesh, solver->backend->values);
    profile_stamp(&solver->profile, solver->backend, ACTIVITY_HALO);
    run_pass(solver, PASS_BOUNDARIES, ACTIVITY_BOUNDARIES, stage);
    if (solver->config.equations->viscous) {
        halo_finish(&solver->halo);
        profile_stamp(&solver->profile, solver->backend, ACTIVITY_HALO);
        run_pass(solver, PASS_GRADIENTS, ACTIVITY_GRADIENTS, stage);
        for (int i = 0; i < STRESS_LAYERS; i++)
            halo_start(&solver->halo, &solver->mesh, solver->backend->stresses[i]);
    }
    run_pass(solver, PASS_INTERFACES, ACTIVITY_INTERFACES, stage);
    halo_finish(&solver->halo);
    run_pass(solver, PASS_HALO_INTERFACES, ACTIVITY_HALO, stage);
    run_pass(solver, PASS_PROLONG2MORTARS, ACTIVITY_PROLONG2MORTARS, stage);
    run_pass(solver, PASS_MORTAR_FLUX, ACTIVITY_MORTAR_FLUX, stage);
    run_pass(solver, PASS_ELEMENTS, ACTIVITY_ELEMENTS, stage);
}

void solver_evaluate_rate(struct solver *solver)
{
    const struct stage stage = {.number = 1, .time = solver->time, .step = 1, .parameters = solver->parameters};
    solver_run_stage(solver, &stage);
}

static double stable_step(const struct config *config, double signal_rate, double diffusion_rate)
{
    const struct parameters *parameters = &config->parameters;
    const double step = config->time.cfl * 2 / ((config->degree + 1) * signal_rate);
    if (parameters->viscosity == 0)
        return step;
    const double diffusivity = fmax(4.0 / 3, parameters->gamma[0] / parameters->prandtl) * parameters->viscosity;
    return fmin(step, config->time.cfl * 10 / (pow(config->degree + 1, 4) * diffusivity * diffusion_rate));
}

ashlar_status solver_plan_step(struct solver *solver)
{
    const struct config *config = &solver->config;
    struct survey survey = {0};
    ashlar_status status = solver->backend->methods->survey(solver->backend, &solver->parameters, &survey);
    if (status == ASHLAR_OK)
        status = take_mpi_failure();

    /* One message per step carries all that the ranks must agree on. */
    enum { RATE, DIFFUSION, UNPHYSICAL, FAILED, STOP, CHECKPOINT };
    double largest[] = {
        [RATE] = survey.signal_rate,
        [DIFFUSION] = survey.diffusion_rate,
        [UNPHYSICAL] = survey.unphysical || !isfinite(survey.signal_rate),
        [FAILED] = status != ASHLAR_OK,
        [STOP] = solver->casts(solver->owner, VOTE_STOP),
        [CHECKPOINT] = solver->casts(solver->owner, VOTE_CHECKPOINT),
    };
    MPI_Allreduce(MPI_IN_PLACE, largest, COUNT_OF(largest), MPI_DOUBLE, MPI_MAX, solver->comm);
    if (largest[FAILED] > 0)
        return agree(solver->comm, status);
    solver->carried[VOTE_STOP] = largest[STOP] > 0;
    solver->carried[VOTE_CHECKPOINT] = largest[CHECKPOINT] > 0;
    solver->unphysical = largest[UNPHYSICAL] > 0;
    if (solver->unphysical)
        return solver_explain_failure(solver);

    const double rate = largest[RATE];
    solver->step_size =
        config->time.fixed_step > 0 ? config->time.fixed_step : stable_step(config, rate, largest[DIFFUSION]);
    solver->parameters.cleaning_speed = config->glm_scale * rate / solver->mesh.unit_speed_rate;
    return ASHLAR_OK;
}

ashlar_status solver_check_reach(const struct solver *solver)
{
    const struct time_config *time = &solver->config.time;
    const double steps = (time->end - solver->time) / solver->step_size;
    if (!(steps > 1 / DBL_EPSILON) || (double)time->max_steps <= 1 / DBL_EPSILON)
        return ASHLAR_OK;
    return BAD_INPUT(
        time->step_origin,
        "a step of %.3g cannot reach the end at t = %g: it would be lost in the time's round-off on the way. "
        "Check time.dt, time.cfl, time.end and the units; for a run without an end, set time.max_steps",
        solver->step_size, time->end);
}

ashlar_status solver_step(struct solver *solver)
{
    const double start = clock_seconds();
    const double end = solver->config.time.end;
    const double step = fmin(solver->step_size, end - solver->time);
    if (solver->time + step == solver->time) {
        solver->unphysical = true;
        return solver_explain_failure(solver);
    }
    if (solver->steps % PROFILE_EVERY == 1 || solver->steps == 0)
        profile_start(&solver->profile, solver->backend);
    const struct integrator *integrator = &integrators[solver->config.time.integrator];
    for (int s = 0; s < integrator->stage_count; s++) {
        const struct stage stage = {
            .number = s + 1,
            .time = solver->time + integrator->stages[s].when * step,
            .keep = integrator->stages[s].keep,
            .convex = integrator->convex,
            .step = integrator->stages[s].step * step,
            .advance = integrator->stages[s].advance,
            .parameters = solver->parameters,
        };
        solver_run_stage(solver, &stage);
    }
    solver->time = time_reaches(solver->time + step, end) ? end : solver->time + step;
    solver->steps++;

    const ashlar_status status = solver_plan_step(solver);
    solver->lost = status == ASHLAR_SYSTEM_ERROR;
    profile_stamp(&solver->profile, solver->backend, ACTIVITY_STEP_SIZE);
    profile_finish(&solver->profile, solver->backend);
    solver->profile.longest_step = fmax(solver->profile.longest_step, clock_seconds() - start);
    solver->profile.loop_seconds += clock_seconds() - start;
    solver->profile.node_stages += (double)solver->mesh.global_elements * solver->mesh.nodes * integrator->stage_count;
    return status;
}
