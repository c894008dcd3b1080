/* The time loop: stages, steps and their size. */
#include "run/simulation.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "solver/integrators.h"

#include <float.h>
#include <math.h>

/* On a GPU a stamp costs about as much as a small kernel, so only some steps are timed in detail. */
enum { PROFILE_EVERY = 8 };

/* For the summary, and for MPI to shut down. */
static const double EXIT_SECONDS = 0.5;

static void run_pass(ashlar_simulation *simulation, enum pass pass, enum activity activity, const struct stage *stage)
{
    simulation->backend->methods->passes[pass](simulation->backend, stage);
    profile_stamp(&simulation->profile, simulation->backend, activity);
}

void simulation_run_stage(ashlar_simulation *simulation, const struct stage *stage)
{
    simulation->backend->methods->passes[PASS_PACK_HALO](simulation->backend, stage);
    halo_start(&simulation->halo, &simulation->mesh, simulation->backend->traces);
    halo_start(&simulation->halo, &simulation->mesh, simulation->backend->values);
    profile_stamp(&simulation->profile, simulation->backend, ACTIVITY_HALO);
    run_pass(simulation, PASS_BOUNDARIES, ACTIVITY_BOUNDARIES, stage);
    if (simulation->config.equations->viscous) {
        halo_finish(&simulation->halo);
        profile_stamp(&simulation->profile, simulation->backend, ACTIVITY_HALO);
        run_pass(simulation, PASS_GRADIENTS, ACTIVITY_GRADIENTS, stage);
        for (int i = 0; i < STRESS_LAYERS; i++)
            halo_start(&simulation->halo, &simulation->mesh, simulation->backend->stresses[i]);
    }
    run_pass(simulation, PASS_INTERFACES, ACTIVITY_INTERFACES, stage);
    halo_finish(&simulation->halo);
    run_pass(simulation, PASS_HALO_INTERFACES, ACTIVITY_HALO, stage);
    run_pass(simulation, PASS_PROLONG2MORTARS, ACTIVITY_PROLONG2MORTARS, stage);
    run_pass(simulation, PASS_MORTAR_FLUX, ACTIVITY_MORTAR_FLUX, stage);
    run_pass(simulation, PASS_ELEMENTS, ACTIVITY_ELEMENTS, stage);
}

void simulation_evaluate_rate(ashlar_simulation *simulation)
{
    const struct stage stage = {.number = 1, .time = simulation->time, .step = 1, .parameters = simulation->parameters};
    simulation_run_stage(simulation, &stage);
}

/* Whether one more step, its output and a checkpoint might not fit before the deadline. */
static bool time_is_short(const ashlar_simulation *simulation)
{
    const struct output *output = &simulation->output;
    const double needed = 2 * (simulation->longest_step + simulation->longest_adaptation + output->longest_seconds +
                               output->checkpoint_seconds);
    return clock_seconds() + needed + EXIT_SECONDS >= simulation->deadline;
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

ashlar_status simulation_plan_step(ashlar_simulation *simulation)
{
    const struct config *config = &simulation->config;
    struct survey survey = {0};
    ashlar_status status = simulation->backend->methods->survey(simulation->backend, &simulation->parameters, &survey);
    if (status == ASHLAR_OK)
        status = take_mpi_failure();

    /* One message per step carries all that the ranks must agree on. */
    enum { RATE, DIFFUSION, UNPHYSICAL, FAILED, STOP, CHECKPOINT };
    double largest[] = {
        [RATE] = survey.signal_rate,
        [DIFFUSION] = survey.diffusion_rate,
        [UNPHYSICAL] = survey.unphysical || !isfinite(survey.signal_rate),
        [FAILED] = status != ASHLAR_OK,
        [STOP] = simulation->stop_requested || time_is_short(simulation),
        [CHECKPOINT] = clock_seconds() - simulation->output.checkpoint_clock >= 60 * config->output.checkpoint_minutes,
    };
    MPI_Allreduce(MPI_IN_PLACE, largest, COUNT_OF(largest), MPI_DOUBLE, MPI_MAX, simulation->comm);
    if (largest[FAILED] > 0)
        return agree(simulation->comm, status);
    simulation->stopping = largest[STOP] > 0;
    simulation->checkpoint_due = largest[CHECKPOINT] > 0;
    simulation->unphysical = largest[UNPHYSICAL] > 0;
    if (simulation->unphysical)
        return simulation_explain_failure(simulation);

    const double rate = largest[RATE];
    simulation->step_size =
        config->time.fixed_step > 0 ? config->time.fixed_step : stable_step(config, rate, largest[DIFFUSION]);
    simulation->parameters.cleaning_speed = config->glm_scale * rate / simulation->mesh.unit_speed_rate;
    return ASHLAR_OK;
}

ashlar_status simulation_check_reach(const ashlar_simulation *simulation)
{
    const struct time_config *time = &simulation->config.time;
    const double steps = (time->end - simulation->time) / simulation->step_size;
    if (!(steps > 1 / DBL_EPSILON) || (double)time->max_steps <= 1 / DBL_EPSILON)
        return ASHLAR_OK;
    return BAD_INPUT(
        time->step_origin,
        "a step of %.3g cannot reach the end at t = %g: it would be lost in the time's round-off on the way. "
        "Check time.dt, time.cfl, time.end and the units; for a run without an end, set time.max_steps",
        simulation->step_size, time->end);
}

bool ashlar_finished(const ashlar_simulation *simulation)
{
    return !simulation || time_reaches(simulation->time, simulation->config.time.end) ||
           simulation->steps >= simulation->config.time.max_steps;
}

static ashlar_status advance(ashlar_simulation *simulation)
{
    const double start = clock_seconds();
    const double end = simulation->config.time.end;
    const double step = fmin(simulation->step_size, end - simulation->time);
    if (simulation->time + step == simulation->time) {
        simulation->unphysical = true;
        return simulation_explain_failure(simulation);
    }
    if (simulation->steps % PROFILE_EVERY == 1 || simulation->steps == 0)
        profile_start(&simulation->profile, simulation->backend);
    const struct integrator *integrator = &integrators[simulation->config.time.integrator];
    for (int s = 0; s < integrator->stage_count; s++) {
        const struct stage stage = {
            .number = s + 1,
            .time = simulation->time + integrator->stages[s].when * step,
            .keep = integrator->stages[s].keep,
            .convex = integrator->convex,
            .step = integrator->stages[s].step * step,
            .advance = integrator->stages[s].advance,
            .parameters = simulation->parameters,
        };
        simulation_run_stage(simulation, &stage);
    }
    simulation->time = time_reaches(simulation->time + step, end) ? end : simulation->time + step;
    simulation->steps++;

    const ashlar_status status = simulation_plan_step(simulation);
    simulation->lost = status == ASHLAR_SYSTEM_ERROR;
    profile_stamp(&simulation->profile, simulation->backend, ACTIVITY_STEP_SIZE);
    profile_finish(&simulation->profile, simulation->backend);
    simulation->longest_step = fmax(simulation->longest_step, clock_seconds() - start);
    simulation->profile.loop_seconds += clock_seconds() - start;
    simulation->profile.node_stages +=
        (double)simulation->mesh.global_elements * simulation->mesh.nodes * integrator->stage_count;
    return status;
}

/* A pass belongs to the start of the next step, so that a restart from any checkpoint makes the same passes. */
static ashlar_status adapt_if_due(ashlar_simulation *simulation)
{
    const struct adapt_config *adapt = &simulation->config.adapt;
    if (!adapt->enabled || simulation->steps == 0 || simulation->steps % adapt->every_steps != 0)
        return ASHLAR_OK;
    const double start = clock_seconds();
    enum adaptation outcome = MESH_UNCHANGED;
    ashlar_status status = simulation_adapt(simulation, true, &outcome);
    if (status != ASHLAR_OK && !simulation->lost)
        return output_before_giving_up(simulation, outcome == MESH_TOO_LARGE ? ASHLAR_SYSTEM_ERROR : status);
    if (status == ASHLAR_OK && outcome == MESH_CHANGED)
        status = simulation_plan_step(simulation);
    const double seconds = clock_seconds() - start;
    simulation->longest_adaptation = fmax(simulation->longest_adaptation, seconds);
    simulation->profile.adapt_seconds += seconds;
    simulation->profile.loop_seconds += seconds;
    return status;
}

static ashlar_status step_and_write(ashlar_simulation *simulation)
{
    const double previous_time = simulation->time;
    ashlar_status status = adapt_if_due(simulation);
    if (status == ASHLAR_OK)
        status = advance(simulation);
    if (status != ASHLAR_OK)
        return status == ASHLAR_UNPHYSICAL ? output_after_failure(simulation) : status;
    TRY(output_after_step(simulation, previous_time, simulation->stopping || simulation->checkpoint_due));
    if (!simulation->stopping || ashlar_finished(simulation))
        return ASHLAR_OK;

    simulation->stop_requested = 0;
    const char *checkpoint = simulation->output.checkpoint.text;
    return FAIL(ASHLAR_STOPPED, "%s: stopped after step %lld, at t = %.6g. %s%s", simulation->config.path,
                (long long)simulation->steps, simulation->time,
                *checkpoint ? "To continue, add --restart " : "Without an output folder there is no checkpoint.",
                checkpoint);
}

ashlar_status ashlar_step(ashlar_simulation *simulation)
{
    TRY(simulation_check_intact(simulation));
    if (simulation->unphysical)
        return simulation_explain_failure(simulation);
    if (ashlar_finished(simulation))
        return ASHLAR_OK;
    const ashlar_status status = step_and_write(simulation);
    simulation->failed = status == ASHLAR_SYSTEM_ERROR || status == ASHLAR_BAD_INPUT;
    return status;
}
