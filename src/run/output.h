/* What is written when: the history, frames and checkpoints. */
#pragma once

#include "io/history.h"
#include "run/folder.h"

struct checkpoint;

struct output {
    json_t *frames;             /* for each series, like "solution" or "image_rho", the times of its frames */
    json_t *warnings, *changes; /* for the description and the summary; the second are a restart's */
    json_t *run_id;
    struct folder folder;
    struct history history;
    struct path restarted_from, checkpoint; /* empty until there is one */
    int64_t checkpoint_step;
    bool was_asked_to_save;                     /* into the folder, by the caller */
    double checkpoint_clock;                    /* when that was written, or the run began */
    double checkpoint_seconds, longest_seconds; /* what a checkpoint takes, and the longest output so far */
    double seconds;                             /* spent on all output */
};

void output_init(struct output *output);
void output_release(struct output *output);

/* The rest are collective. This one refuses a folder that may not be used, before any long work. */
ashlar_status output_check_folder(ashlar_simulation *simulation);

/* Prepares the folder and writes the first state, unless a restart has it already. */
ashlar_status output_start(ashlar_simulation *simulation, const struct checkpoint *restart);

/* After the caller has changed the state or the nodes. At the start of a run, that becomes its first state. */
ashlar_status output_after_change(ashlar_simulation *simulation);

/* Writes what the step from `previous_time` has made due. */
ashlar_status output_after_step(ashlar_simulation *simulation, double previous_time, bool checkpoint_wanted);

/* Writes a checkpoint, adds its name to the error message, and returns `status`. */
ashlar_status output_before_giving_up(ashlar_simulation *simulation, ashlar_status status);

/* Writes a snapshot to look at, and adds its name to the error message. */
ashlar_status output_after_failure(ashlar_simulation *simulation);
