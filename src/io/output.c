#include "io/output.h"

#include "base/clock.h"
#include "base/ranks.h"
#include "io/checkpoint.h"
#include "io/folder.h"
#include "io/image.h"
#include "io/probes.h"
#include "io/snapshot.h"
#include "io/summary.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

/* Until a checkpoint has been timed, the disk is taken to be slow. */
static const double ASSUMED_BYTES_PER_SECOND = 1e8;

void output_init(struct output *output)
{
    *output = (struct output){.frames = json_object(), .warnings = json_array(), .checkpoint_step = -1};
}

void output_release(struct output *output)
{
    history_close(&output->history);
    json_decref(output->frames);
    json_decref(output->warnings);
}

void output_warn(struct output *output, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    json_array_append_new(output->warnings, json_text(text));
}

/* Whether a step has reached a multiple of `every`. A time that round-off leaves just short of one counts. */
static bool crosses(double every, double before, double after)
{
    return every > 0 && floor(after / every * (1 + 1e-12)) > floor(before / every * (1 + 1e-12));
}

/* Returns the number of the series' next frame if one is due now, and otherwise -1. */
static int next_frame(ashlar_simulation *simulation, const char *series, double every, double previous_time)
{
    json_t *frames = simulation->output.frames;
    if (!json_is_array(json_object_get(frames, series)))
        json_object_set_new(frames, series, json_array());
    json_t *times = json_object_get(frames, series);
    const size_t count = json_array_size(times);
    const bool is_last = simulation->unphysical ||
                         (ashlar_finished(simulation) && entry_at(frames, series, count - 1) != simulation->time);
    if (count > 0 && !is_last && !crosses(every, previous_time, simulation->time))
        return -1;
    json_array_append_new(times, json_real(simulation->time));
    return (int)count;
}

static struct path snapshot_path(const struct config *config, size_t frame)
{
    return folder_path(config, "solution_%04zu.vtkhdf", frame);
}

/* ParaView takes the frames' times from this list. */
static ashlar_status write_series(const ashlar_simulation *simulation)
{
    const json_t *times = json_object_get(simulation->output.frames, "solution");
    json_t *files = json_array();
    for (size_t frame = 0; frame < json_array_size(times); frame++) {
        const struct path path = snapshot_path(&simulation->config, frame);
        if (access(path.text, F_OK) == 0)
            json_array_append_new(
                files, json_pack("{sssO}", "name", strrchr(path.text, '/') + 1, "time", json_array_get(times, frame)));
    }
    char *text = NULL;
    TRY(json_finish(json_pack("{ssso}", "file-series-version", "1.0", "files", files), &text));
    const ashlar_status status = write_whole(folder_path(&simulation->config, "solution.vtkhdf.series").text, text);
    free(text);
    return status;
}

static ashlar_status write_snapshot(ashlar_simulation *simulation, int frame)
{
    const struct config *config = &simulation->config;
    TRY(snapshot_write(simulation, snapshot_path(config, (size_t)frame).text));
    for (int i = 0; i < config->output.line_count; i++) {
        const struct line_config *line = &config->output.lines[i];
        TRY(line_write(simulation, line, folder_path(config, "line_%s_%04d.csv", line->name, frame).text));
    }
    return agree(simulation->comm, rank_of(simulation->comm) == 0 ? write_series(simulation) : ASHLAR_OK);
}

static ashlar_status write_frames(ashlar_simulation *simulation, double previous_time)
{
    const struct config *config = &simulation->config;
    int frame = next_frame(simulation, "solution", config->output.every, previous_time);
    if (frame >= 0)
        TRY(write_snapshot(simulation, frame));
    for (int i = 0; i < config->output.image_count; i++) {
        const struct image_config *image = &config->output.images[i];
        frame = next_frame(simulation, image->series, image->every, previous_time);
        if (frame >= 0)
            TRY(image_write(simulation, image, folder_path(config, "%s_%04d.png", image->series, frame).text));
    }
    return ASHLAR_OK;
}

static bool row_is_due(const ashlar_simulation *simulation)
{
    return simulation->steps % simulation->config.analysis_steps == 0 || ashlar_finished(simulation);
}

static ashlar_status start_history(ashlar_simulation *simulation, const char *earlier, json_t *row)
{
    struct history *history = &simulation->output.history;
    char *path = NULL;
    TRY(pool_print(&simulation->pool, &path, "%s", folder_path(&simulation->config, "history.csv").text));
    TRY(history_open(history, path, earlier, simulation->steps, row));
    return history->last_step < 0 || row_is_due(simulation) ? history_append(history, row) : ASHLAR_OK;
}

static ashlar_status write_row(ashlar_simulation *simulation, bool first, const char *earlier)
{
    json_t *row = json_object();
    ashlar_status status = summary_history_row(simulation, row);
    if (status == ASHLAR_OK && rank_of(simulation->comm) == 0)
        status = first ? start_history(simulation, earlier, row) : history_append(&simulation->output.history, row);
    json_decref(row);
    return agree(simulation->comm, status);
}

static ashlar_status write_checkpoint(ashlar_simulation *simulation)
{
    struct output *output = &simulation->output;
    const double start = clock_seconds();
    if (output->checkpoint_step == simulation->steps)
        return ASHLAR_OK;
    const struct config *config = &simulation->config;
    const struct path path = folder_path(config, "checkpoint_%lld.h5", (long long)simulation->steps);
    TRY(checkpoint_write(simulation, path.text));
    output->checkpoint = path;
    TRY(agree(simulation->comm,
              rank_of(simulation->comm) == 0
                  ? remove_files(config->options.output, CHECKPOINT_PATTERN, config->output.keep_checkpoints)
                  : ASHLAR_OK));
    output->checkpoint_step = simulation->steps;
    output->checkpoint_clock = clock_seconds();
    output->checkpoint_seconds = output->checkpoint_clock - start;
    return ASHLAR_OK;
}

ashlar_status ashlar_checkpoint(ashlar_simulation *simulation, const char *path)
{
    TRY(simulation_check_intact(simulation));
    if (simulation->unphysical)
        return FAIL(ASHLAR_UNPHYSICAL, "%s: an unphysical state is not saved as a checkpoint", simulation->config.path);
    if (!path && !simulation->config.options.output)
        return BAD_INPUT(__func__, "there is no output folder; give a path, or set the option 'output'");
    return path ? checkpoint_write(simulation, path) : write_checkpoint(simulation);
}

static void count_time(struct output *output, double start)
{
    output->seconds += clock_seconds() - start;
    output->longest_seconds = fmax(output->longest_seconds, clock_seconds() - start);
}

ashlar_status output_start(ashlar_simulation *simulation, const struct checkpoint *restart)
{
    const struct config *config = &simulation->config;
    struct output *output = &simulation->output;
    const double start = output->checkpoint_clock = clock_seconds();
    const double nodes = (double)simulation->mesh.global_elements * simulation->mesh.nodes;
    output->checkpoint_seconds = nodes * config->equations->variables * sizeof(double) / ASSUMED_BYTES_PER_SECOND;
    if (restart->header) {
        output->restarted_from = restart->path;
        json_object_update(output->frames, json_object_get(restart->header, "frames"));
    }
    TRY(probes_check(simulation));
    TRY(images_check(simulation));
    if (!config->options.output)
        return ASHLAR_OK;

    struct resumption resumed = {0};
    TRY(folder_open(simulation->comm, config, restart, output, &resumed));
    if (resumed.in_place) {
        output->checkpoint = restart->path;
        output->checkpoint_step = restart->steps;
    }
    TRY(write_row(simulation, true, restart->header ? resumed.history.text : NULL));
    TRY(write_frames(simulation, simulation->time));
    if (ashlar_finished(simulation))
        TRY(write_checkpoint(simulation));
    count_time(output, start);
    return ASHLAR_OK;
}

/* The checkpoint comes last, so that a restart from it finds the rest written. */
ashlar_status output_after_step(ashlar_simulation *simulation, double previous_time, bool checkpoint_wanted)
{
    const struct config *config = &simulation->config;
    const double start = clock_seconds();
    if (!config->options.output)
        return ASHLAR_OK;
    if (row_is_due(simulation))
        TRY(write_row(simulation, false, NULL));
    TRY(write_frames(simulation, previous_time));
    if (checkpoint_wanted || simulation->steps % config->output.checkpoint_steps == 0 || ashlar_finished(simulation))
        TRY(write_checkpoint(simulation));
    count_time(&simulation->output, start);
    return ASHLAR_OK;
}

/* Saves the state, and says after the current message where it went. */
static ashlar_status save_and_fail(ashlar_simulation *simulation, ashlar_status status, bool as_checkpoint)
{
    if (!simulation->config.options.output)
        return status;
    char cause[800];
    snprintf(cause, sizeof cause, "%s", ashlar_error_message());
    const struct path snapshot =
        snapshot_path(&simulation->config, json_array_size(json_object_get(simulation->output.frames, "solution")));
    if ((as_checkpoint ? write_checkpoint(simulation) : write_frames(simulation, simulation->time)) != ASHLAR_OK)
        return FAIL(status, "%s. The state could not be saved: %s", cause, ashlar_error_message());
    return FAIL(status, "%s. That state is in %s", cause,
                as_checkpoint ? simulation->output.checkpoint.text : snapshot.text);
}

ashlar_status output_before_giving_up(ashlar_simulation *simulation, ashlar_status status)
{
    error_record(NULL, "%s. The run stops after step %lld", ashlar_error_message(), (long long)simulation->steps);
    return save_and_fail(simulation, status, true);
}

ashlar_status output_after_failure(ashlar_simulation *simulation)
{
    return save_and_fail(simulation, ASHLAR_UNPHYSICAL, false);
}
