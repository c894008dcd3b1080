#include "io/folder.h"

#include "base/ranks.h"
#include "base/words.h"
#include "io/checkpoint.h"

#include <errno.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FRAMES "solution_[0-9]*.vtkhdf|solution.vtkhdf.series|image_*_[0-9]*.png|line_*_[0-9]*.csv"
#define RESULT_NAMES "@(case.ini|summary.json|history.csv|" CHECKPOINT_PATTERN "|" FRAMES ")"

struct path folder_path(const struct config *config, const char *format, ...)
{
    char name[2 * NAME_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    return path_join(config->options.output, name);
}

static bool holds_the_case(const struct config *config)
{
    return same_file(config->path, folder_path(config, "case.ini").text);
}

static ashlar_status check(const struct config *config)
{
    const char *folder = config->options.output;
    struct listing results;
    TRY(list_folder(folder, RESULT_NAMES, &results));
    ashlar_status status = ASHLAR_OK;
    if (holds_the_case(config))
        status = BAD_INPUT(folder, "the run would overwrite its own case file; choose another --output, or rename it");
    else if (results.count > 0 && !config->options.overwrite)
        status = BAD_INPUT(folder,
                           "this folder holds another run's results (%s); add '--restart auto' to continue it or "
                           "--overwrite to replace them, or choose another --output",
                           results.entries[0]->d_name);
    listing_free(&results);
    return status;
}

ashlar_status folder_check(MPI_Comm comm, const struct config *config)
{
    const bool fresh = config->options.output && !config->options.restart;
    return agree(comm, fresh && rank_of(comm) == 0 ? check(config) : ASHLAR_OK);
}

static ashlar_status set_aside(struct output *output, struct path path, bool warning)
{
    char aside[sizeof path.text + 32];
    int number = 0;
    do
        snprintf(aside, sizeof aside, "%s.superseded%.0d", path.text, number++);
    while (access(aside, F_OK) == 0);
    if (rename(path.text, aside) != 0)
        return FAIL(ASHLAR_SYSTEM_ERROR, "%s: cannot rename it: %s", path.text, strerror(errno));
    if (warning)
        output_warn(output, "%s is not part of the run that is continued; it is now %s", path.text, aside);
    return ASHLAR_OK;
}

/* Otherwise they would be overwritten, or listed among the continued run's. */
static ashlar_status set_aside_frames(const struct config *config, struct output *output)
{
    struct listing found;
    TRY(list_folder(config->options.output, "@(" FRAMES ")", &found));
    ashlar_status status = ASHLAR_OK;
    for (int i = 0; i < found.count && status == ASHLAR_OK; i++)
        status = set_aside(output, path_join(config->options.output, found.entries[i]->d_name), false);
    if (found.count > 0)
        output_warn(output, "the frames in %s are not part of the run that is continued; they are now *.superseded",
                    config->options.output);
    listing_free(&found);
    return status;
}

/* Checkpoints past the restart would be taken for newer ones. From another folder, all of them are another run's. */
static ashlar_status set_aside_checkpoints(const struct config *config, int64_t after_step, struct output *output)
{
    struct listing found;
    TRY(list_folder(config->options.output, CHECKPOINT_PATTERN, &found));
    ashlar_status status = ASHLAR_OK;
    for (int i = 0; i < found.count && status == ASHLAR_OK; i++) {
        const char *name = found.entries[i]->d_name;
        if (strtoll(strchr(name, '_') + 1, NULL, 10) > after_step)
            status = set_aside(output, path_join(config->options.output, name), true);
    }
    listing_free(&found);
    return status;
}

static ashlar_status prepare_restart(const struct config *config, const struct checkpoint *restart,
                                     struct output *output, struct resumption *resumed)
{
    struct path source = restart->path;
    const char *source_folder = dirname(source.text);
    const struct path own_history = folder_path(config, "history.csv");
    resumed->in_place = same_file(source_folder, config->options.output);
    resumed->history = path_join(source_folder, "history.csv");
    /* A checkpoint without a history beside it is taken for a copy of one from the output folder. */
    if (access(resumed->history.text, R_OK) != 0) {
        resumed->history = own_history;
    } else if (!resumed->in_place && access(own_history.text, F_OK) == 0) {
        TRY(set_aside(output, own_history, true));
        TRY(set_aside_frames(config, output));
    }
    return set_aside_checkpoints(config, resumed->in_place ? restart->steps : -1, output);
}

static ashlar_status prepare(const struct config *config, const struct checkpoint *restart, struct output *output,
                             struct resumption *resumed)
{
    const char *folder = config->options.output;
    TRY(make_folder(folder));
    TRY(remove_files(folder, RESULT_NAMES ".partial*", 0));
    if (!holds_the_case(config))
        TRY(write_whole(folder_path(config, "case.ini").text, config->text));
    return restart->header ? prepare_restart(config, restart, output, resumed)
                           : remove_files(folder, "@(summary.json|" CHECKPOINT_PATTERN "|" FRAMES ")", 0);
}

ashlar_status folder_open(MPI_Comm comm, const struct config *config, const struct checkpoint *restart,
                          struct output *output, struct resumption *resumed)
{
    TRY(agree(comm, rank_of(comm) == 0 ? prepare(config, restart, output, resumed) : ASHLAR_OK));
    MPI_Bcast(&resumed->in_place, 1, MPI_C_BOOL, 0, comm);
    return ASHLAR_OK;
}
