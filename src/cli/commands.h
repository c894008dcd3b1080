/* The commands. Each returns the exit status. */
#pragma once

#include "cli/arguments.h"

ashlar_status command_run(const struct arguments *arguments);
ashlar_status command_check(const struct arguments *arguments);
ashlar_status command_converge(const struct arguments *arguments);
ashlar_status command_bench(const struct arguments *arguments);
ashlar_status command_examples(const struct arguments *arguments);
ashlar_status command_keys(const struct arguments *arguments);
ashlar_status command_info(const struct arguments *arguments);
