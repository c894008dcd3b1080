/* The commands. Each returns the exit status. */
#pragma once

#include "base/json.h"
#include "cli/arguments.h"

ashlar_status command_run(const struct arguments *arguments);
ashlar_status command_check(const struct arguments *arguments);
ashlar_status command_converge(const struct arguments *arguments);
ashlar_status command_bench(const struct arguments *arguments);
ashlar_status command_examples(const struct arguments *arguments);
ashlar_status command_keys(const struct arguments *arguments);
ashlar_status command_info(const struct arguments *arguments);

/* Takes the steps that are left. `setup` is the simulation's description. `warned` counts the warnings that
 * have been shown. */
ashlar_status step_with_progress(ashlar_simulation *simulation, const json_t *setup, size_t *warned);
